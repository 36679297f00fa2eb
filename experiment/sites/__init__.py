"""The folders that yoked can serve."""

from pathlib import Path

from experiment.sites.base import Site
from experiment.sites.study import StudySite


def open_site(folder: Path) -> Site:
    return StudySite(folder)
