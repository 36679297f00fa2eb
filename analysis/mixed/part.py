from analysis.findings import Findings
from analysis.parts import Part


def mixed_part(findings: Findings) -> Part:
    return Part()
