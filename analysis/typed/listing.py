"""Every distinct wrong answer of people and models, with what has been decided about it."""

import pandas as pd

from analysis.findings import Findings
from analysis.typed.slips import INFLECTION, TYPO, hint
from stimuli.answers.decisions import ACCEPT, REJECT, ItemAnswer
from stimuli.answers.scoring import acceptances, commonest_answers, normalised
from stimuli.study import Study
from stimuli.support.text import alternatives

COLUMNS = ["item", "kind", "answer", "counts_as", "people", "models", "likely", "why", "decision"]


def decided(study: Study) -> dict[ItemAnswer, str]:
    task, lexicon = study.task, study.lexicon
    rejected = [
        (item, task.normalise(answer, lexicon)) for item, answer in lexicon.decisions.current().rejected
    ]
    return dict.fromkeys(rejected, REJECT) | dict.fromkeys(acceptances(task, lexicon), ACCEPT)


def wrong_answers(findings: Findings) -> pd.DataFrame:
    """Likely slips come first. Excluded people are counted too, since a slip may be what excluded them."""
    task, lexicon = findings.study.task, findings.study.lexicon
    everyone = findings.people.trials
    trials = everyone[everyone["kind"] != "practice"]
    items = pd.concat([findings.items, trials.drop_duplicates("item")]).drop_duplicates("item")
    described = items.set_index("item")[["kind", task.key, *task.required]].to_dict("index")
    commonest = commonest_answers(everyone[everyone["included"] & everyone[task.key].eq("")], task, lexicon)
    decisions, accepted = decided(findings.study), acceptances(task, lexicon)
    rows = []
    for (item, answer), people, models, lowest in _tally(trials, findings).itertuples():
        about, decision = described[item], decisions.get((item, answer), "")
        if not answer or answer in task.accepted(about[task.key], lexicon) or not (lowest == 0 or decision):
            continue
        right = alternatives(about[task.key]) or [one for one in commonest.get(item, []) if one != answer]
        found = hint(answer, right, [about[term] for term in task.required], lexicon)
        counts_as = accepted.get((item, answer), found.counts_as)
        rows.append(
            [item, about["kind"], answer, counts_as, people, models, found.likely, found.why, decision]
        )
    rank = {TYPO: 0, INFLECTION: 1, "": 2}
    rows.sort(key=lambda row: (rank[row[6]], -int(row[4]), row[0], row[2]))
    return pd.DataFrame(rows, columns=COLUMNS)


def _tally(trials: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """For each item and answer: how many people and models gave it, and the lowest score it got."""
    task, lexicon = findings.study.task, findings.study.lexicon

    def given(answers: pd.DataFrame) -> pd.DataFrame:
        return answers[["item", "correct"]].assign(answer=normalised(answers["response"], task, lexicon))

    tables = [given(trials).assign(people=1, models=0)]
    tables += [
        given(machine.answers).drop_duplicates(["item", "answer"]).assign(people=0, models=1)
        for machine in findings.machines
    ]
    return (
        pd.concat(tables)
        .groupby(["item", "answer"])
        .agg({"people": "sum", "models": "sum", "correct": "min"})
    )
