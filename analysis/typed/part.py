from analysis.findings import Findings
from analysis.parts import Part


def typed_part(findings: Findings) -> Part:
    return Part()
