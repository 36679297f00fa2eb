"""The report's record of what produced it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from analysis.findings import Findings
from analysis.report.blocks import Block, Section, Table

# Results and warnings, which stand elsewhere in the report.
NOT_SETTINGS = ("model", "caveats", "sections", "tables")


def provenance_section(findings: Findings) -> Section:
    provenance = findings.provenance
    rows = [("Run", "seed", provenance["seed"])]
    rows += [("Versions", name, version) for name, version in provenance["versions"].items()]
    hashes = [(entry["file"], entry["sha256"]) for entry in provenance["inputs"]]
    if findings.answered:
        hashes.append((f"the {len(findings.people.trials):,} responses", findings.people.sha256))
    hashes += [
        (f"predictions of {run.name}", run.provenance["predictions_sha256"])
        for run in findings.runs
        if "predictions_sha256" in run.provenance
    ]
    rows += [("SHA-256 of the inputs", name, digest) for name, digest in hashes]
    table = pd.DataFrame(rows, columns=["group", "what", "value"]).astype(str)
    blocks: list[Block] = [
        Table("provenance", "The seed, versions and inputs.", table, grouped=True, latex=False)
    ]
    settings = [("Analysis", *entry) for entry in _flat(findings.settings.model_dump(mode="json"))]
    settings += [("Exclusions", *entry) for entry in _flat(findings.study.rules.model_dump(mode="json"))]
    for run in findings.runs:
        recorded = {key: value for key, value in run.provenance.items() if key not in NOT_SETTINGS}
        settings += [(run.name, name.removeprefix("settings."), text) for name, text in _flat(recorded)]
    caption = "The settings of the analysis and of each model, with any prompts."
    table = pd.DataFrame(settings, columns=["of", "setting", "value"])
    blocks.append(Table("settings", caption, table, folded=True, grouped=True, of_people=False, latex=False))
    return Section("Provenance", blocks)


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, list) and any(isinstance(entry, Mapping) for entry in value):
            value = dict(enumerate(value, 1))
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in ("", [], None):
            yield f"{prefix}{key}", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
