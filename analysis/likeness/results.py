"""Every measure of likeness for one group of people and items, as tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.findings import Findings
from analysis.likeness.bootstrap import Estimate
from analysis.likeness.ceiling import Ceiling
from analysis.likeness.fit import Yardstick
from analysis.likeness.mistakes import Answers, error_consistency, human_consistency
from analysis.likeness.predictors import Controls, controls, predictor_table
from analysis.likeness.ranking import differences, ranking
from stimuli.answers.scoring import normalised, score


@dataclass(frozen=True)
class Comparison:
    ranked: pd.DataFrame
    pairs: pd.DataFrame
    predictors: pd.DataFrame
    mistakes: pd.DataFrame
    controls: Controls


@dataclass(frozen=True)
class Likeness:
    findings: Findings
    participants: int
    items: int
    answered_once: int
    """Items that one person alone answered, which no split can use."""
    split_half: Ceiling
    ceiling: Estimate
    human_kappa: Estimate
    models: Comparison | None


def likeness(findings: Findings) -> Likeness:
    """There must be a scored test trial."""
    study, tests = findings.study, findings.people.tests
    given = normalised(tests["response"], study.task, study.lexicon)
    trials = tests.filter(["participant", "list", "item", "correct"])
    if (keyless := tests[study.task.key] == "").any():
        trials = trials.assign(vote=given.where(keyless, ""))
    yardstick = Yardstick(trials, study.seed)
    bootstrap = yardstick.bootstrap
    return Likeness(
        findings,
        participants=len(bootstrap.lists),
        items=len(bootstrap.items),
        answered_once=int((bootstrap.counts == 1).sum()),
        split_half=yardstick.split_half(yardstick.everywhere),
        ceiling=yardstick.ceiling(yardstick.everywhere),
        human_kappa=human_consistency(bootstrap, yardstick.everywhere),
        models=_compared(findings, yardstick, Answers(bootstrap, given)) if findings.machines else None,
    )


def with_everyone(findings: Findings) -> Findings:
    """The same findings with nobody excluded."""
    people, study = findings.people, findings.study
    trials = people.trials.assign(included=True)
    keyless = trials[study.task.key] == ""
    if keyless.any():  # The commonest answers depend on who is included.
        trials.loc[keyless, "correct"] = score(trials[keyless], study.task, study.lexicon, trials[keyless])
    everyone = replace(people, trials=trials, participants=people.participants.assign(included=True))
    return findings.anew(everyone, findings.items)


def _compared(findings: Findings, yardstick: Yardstick, answers: Answers) -> Comparison:
    task, bootstrap = findings.study.task, yardstick.bootstrap
    scores = {(m.run.name, m.method): bootstrap.aligned(m.scores) for m in findings.machines}
    ranked = ranking(yardstick, scores)
    items = findings.items.set_index("item").loc[bootstrap.items]
    held = controls(items, task, findings.settings.frequency_language)
    mistakes = []
    for machine in findings.machines:
        own = scores[machine.run.name, machine.method]
        given = normalised(machine.answers["response"], task, findings.study.lexicon)
        overlap = answers.overlap(machine.answers[["item", "correct"]].assign(given=given))
        mistakes.append(
            {
                "model": machine.run.name,
                "method": machine.method,
                **error_consistency(bootstrap, own).columns("kappa"),
                **human_consistency(bootstrap, ~np.isnan(own)).columns("kappa_people"),
                # Of two options only one is wrong, so all errors are alike.
                **{name: value for name, value in overlap.items() if task.typed or "same_error" not in name},
            }
        )
    order = ranked[["model", "method"]]
    return Comparison(
        ranked,
        differences(yardstick, scores, ranked),
        order.merge(predictor_table(yardstick, findings.machines, task.key, held)),
        order.merge(pd.DataFrame(mistakes)),
        held,
    )
