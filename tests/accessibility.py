"""Checking a page with axe-core."""

from pathlib import Path

import pytest

AXE = Path(__file__).parents[1] / "node_modules" / "axe-core" / "axe.min.js"
needs_axe = pytest.mark.skipif(not AXE.is_file(), reason="needs axe-core: run `npm ci`, or `make test`")


def serious_faults(page):
    """The serious and critical faults on the page as it is now, each with its rule and its element."""
    # Evaluated by the browser's debugger, so the page's content policy stays in force.
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = page.evaluate(
        """async () => {
            const rules = {"target-size": {enabled: true}};
            return (await axe.run({rules, preload: false, resultTypes: ["violations"]})).violations;
        }"""
    )
    return [
        f"{violation['id']}: {node['html']}"
        for violation in violations
        for node in violation["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


def assert_accessible(page):
    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
