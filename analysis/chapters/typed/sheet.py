"""typed-answers.csv: every distinct wrong answer, updated without touching the researcher's notes.

Whether one looks like a slip of the finger is a hint: only the researcher decides.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pandas as pd
from rapidfuzz.distance import OSA

from analysis.dataset import Dataset
from stimuli.answers.decisions import ACCEPT, REJECT, REQUIRED, ItemAnswer, decisions_in, read_sheet
from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import acceptances, commonest_answers, normalised
from stimuli.study import Study
from stimuli.support.files import file_digest
from stimuli.support.prose import plural
from stimuli.support.tables import column_name, find_header, read_rows, unescape_formula, write_table
from stimuli.support.text import alternatives, fold, fold_answer

TYPO, INFLECTION = "typo", "inflection"
ENDINGS = ("s", "es", "'s", "ed", "ing")
# These also make unrelated words (corn, corner), so they never excuse an answer.
DERIVATIONS = ("er", "est", "ly")
SHORTEST_WORD, LONG_WORD = 3, 8
REAL_WORD_ZIPF = 2.5  # About once in three million words. Most misspellings are rarer.
FAR = 10


@dataclass(frozen=True)
class Hint:
    counts_as: str
    likely: str = ""
    why: str = ""


def hint(answer: str, right: Sequence[str], terms: Sequence[str], lexicon: Lexicon, language: str) -> Hint:
    """For a normalised wrong answer, given the `right` ones and the `terms` that were on the screen."""
    forms = {form: word for word in right for form in lexicon.forms(word)}
    if not forms:
        return Hint("")
    shown = [fold_answer(term) for term in terms]
    form = min(forms, key=lambda form: _distance(answer, form))
    meant = forms[form]
    if answer in map(lexicon.canonical, shown):
        return Hint(meant, why="repeats a word of the item")
    if lexicon.find(answer):
        return Hint(meant, why="another word of the study")
    if any(character.isdigit() for character in form):  # One digit or sign makes another number.
        return Hint(meant)
    language = re.split("[-_]", language.lower())[0]  # A tag such as de-AT names a region too.
    english = language == "en"
    for other, word in forms.items():
        if _letters(answer) == _letters(other) != "":
            if not english and _accent_makes_a_word(answer, other, language):
                return Hint(word, why=f"'{other}' but for accents, and a word itself")
            return Hint(word, TYPO, f"'{other}' but for spaces, punctuation or accents")
    if english and _about_word_forms(shown, forms):
        if any(_same_stem(answer, other, ENDINGS + DERIVATIONS) for other in forms):
            return Hint(meant, why="the wrong form of the word, in an item about word forms")
    elif english and (related := next((one for one in forms if _same_stem(answer, one, ENDINGS)), None)):
        return Hint(forms[related], INFLECTION, f"another form of '{related}'")
    rivals = {*shown, *(other for word in lexicon.words for other in lexicon.forms(word.text))}
    return Hint(meant, *_typo(answer, form, rivals.difference(forms), language))


def _typo(answer: str, form: str, rivals: Collection[str], language: str) -> tuple[str, str]:
    distance = _distance(answer, form)
    if len(form) < SHORTEST_WORD or distance > (2 if len(form) >= LONG_WORD else 1):
        return "", ""
    near = f"{plural(distance, 'keystroke')} from '{form}'"
    zipf = _zipf(answer, language)
    if zipf is None:
        return "", f"{near}, but no list of words in '{language}' tells whether it is a word itself"
    if _is_one_word(answer) and zipf >= REAL_WORD_ZIPF:
        return "", f"{near}, but a word itself"
    if as_near := sorted(rival for rival in rivals if _distance(answer, rival) <= distance):
        return "", f"{near}, but as near to '{as_near[0]}'"
    return TYPO, near


def _accent_makes_a_word(answer: str, form: str, language: str) -> bool:
    """As schon is beside schön. A spelling under a tenth as common is taken for the accent left off."""
    given, right = (_zipf(text, language) or 0 for text in (answer, form))
    return _is_one_word(answer) and _is_one_word(form) and given >= max(REAL_WORD_ZIPF, right - 1)


def _is_one_word(text: str) -> bool:
    """Letters and marks alone: `isalpha` refuses the vowel signs of Indic scripts."""
    return all(unicodedata.category(character)[0] in "LM" for character in text)


def _zipf(text: str, language: str) -> float | None:
    """None if wordfreq lacks the language, for which it would take another, or lacks its tokeniser."""
    from wordfreq import available_languages, zipf_frequency

    try:
        return zipf_frequency(text, language) if language in available_languages() else None
    except ImportError:
        return None


def _distance(first: str, second: str) -> int:
    return OSA.distance(first, second, score_cutoff=FAR)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", text)))


def _about_word_forms(terms: Sequence[str], right: Collection[str]) -> bool:
    """Whether the first two terms share a stem, or the last term and a right answer."""
    pairs = [*pairwise(terms[:2]), *((terms[-1], form) for form in right)]
    return any(_same_stem(*pair, ENDINGS + DERIVATIONS) for pair in pairs)


def _same_stem(first: str, second: str, endings: Sequence[str]) -> bool:
    return not _stems(first, endings).isdisjoint(_stems(second, endings))


def _stems(word: str, endings: Sequence[str]) -> set[str]:
    """The word, and what it would be without a regular English ending."""
    stems = {word}
    for ending in endings:
        if (stem := word.removesuffix(ending)) == word or len(stem) < 2:
            continue
        if not (ending == "s" and stem.endswith("s")):
            stems.add(stem)
        if ending[0] in "ei":
            stems.add(stem + "e")
            if stem[-1] == stem[-2]:
                stems.add(stem[:-1])
            if stem[-1] == "i":
                stems.add(stem[:-1] + "y")
    return {stem for stem in stems if len(stem) >= SHORTEST_WORD or stem == word}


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
    language, rows = dataset.study.language, []
    for (item, answer), people, models, lowest in _tally(trials, dataset).itertuples():
        about, decision = described[item], decisions.get((item, answer), "")
        if not answer or answer in task.accepted(about[task.key], lexicon) or not (lowest < 1 or decision):
            continue
        right = alternatives(about[task.key]) or [one for one in commonest.get(item, []) if one != answer]
        found = hint(answer, right, [about[term] for term in task.required], lexicon, language)
        # One of the commonest answers is not wrong, though it may be a slip for another that it ties with.
        if answer in commonest.get(item, []) and not (found.likely or decision):
            continue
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
    if MARK not in old and (orphans := _given_by_nobody(new) - _given_by_nobody(old)):
        dataset.notes.append(
            f"{path.name} keeps {plural(len(orphans), 'row')} that you wrote in, whose answer nobody in this "
            "analysis gave (people is 0). If somebody withdrew or was erased, delete theirs."
        )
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


def _given_by_nobody(sheet: pd.DataFrame) -> set[ItemAnswer]:
    rows = sheet.reindex(columns=["item", "answer", "people", "models"], fill_value="").to_numpy()
    return {(item, answer) for item, answer, *counts in rows if set(counts) <= {"", "0"}}


def _own_headers(path: Path) -> dict[str, str]:
    """The headers as the researcher spelled them."""
    if not path.exists():
        return {}
    rows = read_rows(path, REQUIRED)
    headers = map(unescape_formula, rows[find_header(rows, REQUIRED)][1])
    return {column_name(header): header for header in headers}
