"""typed-answers.csv: every distinct wrong answer, updated without touching the researcher's notes."""

from pathlib import Path

import pandas as pd

from analysis.chapters.typed.slips import INFLECTION, TYPO, hint
from analysis.dataset import Dataset
from stimuli.answers.decisions import ACCEPT, REJECT, REQUIRED, ItemAnswer, decisions_in, read_sheet
from stimuli.answers.scoring import acceptances, commonest_answers, normalised
from stimuli.study import Study
from stimuli.support.files import file_digest
from stimuli.support.tables import column_name, find_header, read_rows, unescape_formula, write_table
from stimuli.support.text import alternatives, fold

COLUMNS = ["item", "kind", "answer", "counts_as", "people", "models", "likely", "why", "decision"]


def decided(study: Study) -> dict[ItemAnswer, str]:
    task, lexicon = study.task, study.lexicon
    rejected = [
        (item, task.normalise(answer, lexicon)) for item, answer in lexicon.decisions.current().rejected
    ]
    return dict.fromkeys(rejected, REJECT) | dict.fromkeys(acceptances(task, lexicon), ACCEPT)


def wrong_answers(dataset: Dataset) -> pd.DataFrame:
    """Likely slips come first. Excluded people are counted too, since a slip may be what excluded them."""
    task, lexicon = dataset.study.task, dataset.study.lexicon
    everyone = dataset.people.trials
    trials = everyone[everyone["kind"] != "practice"]
    items = pd.concat([dataset.items, trials.drop_duplicates("item")]).drop_duplicates("item")
    described = items.set_index("item")[["kind", task.key, *task.required]].to_dict("index")
    commonest = commonest_answers(everyone[everyone["included"] & everyone[task.key].eq("")], task, lexicon)
    decisions, accepted = decided(dataset.study), acceptances(task, lexicon)
    rows = []
    for (item, answer), people, models, lowest in _tally(trials, dataset).itertuples():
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


def _tally(trials: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """For each item and answer: how many people and models gave it, and the lowest score it got."""
    task, lexicon = dataset.study.task, dataset.study.lexicon

    def given(answers: pd.DataFrame) -> pd.DataFrame:
        return answers[["item", "correct"]].assign(answer=normalised(answers["response"], task, lexicon))

    tables = [given(trials).assign(people=1, models=0)]
    tables += [
        given(model.answers).drop_duplicates(["item", "answer"]).assign(people=0, models=1)
        for model in dataset.models
    ]
    return (
        pd.concat(tables)
        .groupby(["item", "answer"])
        .agg({"people": "sum", "models": "sum", "correct": "min"})
    )


MARK = "people_are"


def update_sheet(dataset: Dataset) -> None:
    """Lists the wrong answers in the study's file, and adds that file to the provenance."""
    study, path = dataset.study, dataset.study.decisions_path
    if path is None:
        return
    listing = wrong_answers(dataset)
    # Read again, as late as can be: it may have been edited while the models ran.
    old = read_sheet(path)
    if decisions_in(old, path) != study.lexicon.decisions.current():
        dataset.notes.append(f"{path.name} changed during this run. Run again to apply its new decisions.")
        return
    new = _merged(old, listing, study)
    if dataset.people.simulated:
        new[MARK] = "SIMULATED"
    if new.to_dict("list") != old.to_dict("list") and (path.exists() or not new.empty):
        try:
            write_table(new.rename(columns=_own_headers(path)), path)
        except PermissionError:
            dataset.notes.append(
                f"{path.name} is open in another program or read-only. Its decisions apply, but it was not "
                "brought up to date."
            )
    if path.exists():
        dataset.provenance["inputs"].append({"file": path.name, "sha256": file_digest(path)})


def _merged(old: pd.DataFrame, listing: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Rows keep their order and new ones follow. A row with nothing written in it goes with its answer."""
    columns = [name for name in dict.fromkeys([*(old.columns if len(old) else ()), *COLUMNS]) if name != MARK]
    columns += [name for name in old.columns if name not in (*columns, MARK)]
    theirs = [name for name in columns if name not in COLUMNS]
    fresh = {(row["item"], row["answer"]): row for row in listing.astype(str).to_dict("records")}
    rows, listed = [], set()
    for row in old.to_dict("records"):
        pair = fold(row["item"]), study.task.normalise(row["answer"], study.lexicon)
        written = any(row[name].strip() for name in ("decision", *theirs))
        if written:
            kept = {name: row[name] for name in REQUIRED}
            rows.append(row | fresh.get(pair, {"people": "0", "models": "0"}) | kept)
        elif pair in fresh and pair not in listed:
            rows.append(fresh[pair] | {"decision": ""})
        listed.add(pair)
    rows += [row for pair, row in fresh.items() if pair not in listed]
    return pd.DataFrame(rows, columns=columns, dtype=str).fillna("")


def _own_headers(path: Path) -> dict[str, str]:
    """The headers as the researcher spelled them."""
    if not path.exists():
        return {}
    rows = read_rows(path, REQUIRED)
    headers = map(unescape_formula, rows[find_header(rows, REQUIRED)][1])
    return {column_name(header): header for header in headers}
