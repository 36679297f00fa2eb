"""The part of the report that belongs to one task. A new task is a module here and one entry below."""

from collections.abc import Callable

from analysis.findings import Findings
from analysis.report.blocks import Section
from analysis.views.analogy import analogy_sections

VIEWS: dict[str, Callable[[Findings], list[Section]]] = {"analogy": analogy_sections}
