"""The folders that yoked can serve."""

from pathlib import Path

from experiment.psiturk.config import CONFIG_FILE
from experiment.sites.base import Site
from experiment.sites.study import StudySite


def open_site(folder: Path) -> Site:
    if (folder / CONFIG_FILE).is_file() and not (folder / "study.toml").exists():
        # Here, because the psiTurk package imports sites.base.
        from experiment.sites.psiturk import PsiturkSite

        return PsiturkSite(folder)
    return StudySite(folder)
