"""An order of participants that depends on nothing but their answers."""

from dataclasses import replace

import pandas as pd

from analysis.findings import Findings
from stimuli.support.files import digest


def in_content_order(findings: Findings) -> Findings:
    """People renamed and ordered by their answers, so that seeded resampling ignores what they are called."""
    people = findings.people
    content = people.trials.filter(["item", "list", "included", "correct", "rt_ms"])
    content = content.astype({"rt_ms": float} if "rt_ms" in content else {}).astype(str).fillna("")
    # The text only breaks ties, since an export takes ids out of it.
    rows = zip(content.to_numpy().tolist(), people.trials["response"].fillna("").tolist(), strict=True)
    trials_of: dict[str, list[tuple[list[str], str]]] = {}
    for person, row in zip(people.trials["participant"].tolist(), rows, strict=True):
        trials_of.setdefault(person, []).append(row)
    hashes = {
        person: (digest(sorted(scored for scored, _ in own)), digest(sorted(own)))
        for person, own in trials_of.items()
    }
    labels = {person: f"{at:09d}" for at, person in enumerate(sorted(hashes, key=hashes.__getitem__))}

    def relabelled(table: pd.DataFrame) -> pd.DataFrame:
        table = table.assign(participant=table["participant"].map(labels).astype(str))
        return table.sort_values("participant", kind="stable", ignore_index=True)

    trials, participants = relabelled(people.trials), relabelled(people.participants)
    return replace(findings, people=replace(people, trials=trials, participants=participants))
