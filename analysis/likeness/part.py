from analysis.findings import Findings
from analysis.parts import Part


def likeness_part(findings: Findings) -> Part:
    return Part()
