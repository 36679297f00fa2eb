"""What the accepted answers change: every score again, as it was typed."""

from dataclasses import dataclass

import pandas as pd

from analysis.findings import Findings
from stimuli.answers.scoring import score
from stimuli.exclusions import exclusion_reasons


@dataclass(frozen=True)
class Effects:
    scores: pd.DataFrame
    """`who`, and their mean score `as_typed` and `with_decisions`. People come first, if there are any."""
    readmitted: int
    """How many people are included only because a catch answer was accepted."""


def effects(findings: Findings) -> Effects:
    study, trials = findings.study, findings.people.trials
    task, lexicon = study.task, study.lexicon.as_typed()
    crowd = included = trials[trials["included"]]
    rows = []
    if not included.empty:
        reasons = exclusion_reasons(included, study.rules, task, lexicon)
        crowd = included[included["participant"].map(reasons).eq("")]
        before = score(crowd[crowd["kind"] == "test"], task, lexicon, crowd).mean()
        rows.append(["people", before, findings.human_accuracy])
    for machine in findings.machines:
        by_item = score(machine.answers, task, lexicon, crowd).groupby(machine.answers["item"], sort=False)
        rows.append([machine.label, by_item.mean().mean(), machine.scores.mean()])
    readmitted = included["participant"].nunique() - crowd["participant"].nunique()
    return Effects(pd.DataFrame(rows, columns=["who", "as_typed", "with_decisions"]), readmitted)
