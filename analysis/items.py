"""The test items of an analysis, and how people did on each."""

from collections import Counter

import pandas as pd

from analysis.people import People
from stimuli.answers.scoring import commonest_answers, normalised
from stimuli.exclusions import QUESTION_PREFIX
from stimuli.items import RESERVED, item_columns
from stimuli.study import Study

MAX_FACTOR_LEVELS = 12
# More levels are allowed where they are large, as the 14 sections of Google's analogies are.
MAX_LARGE_LEVELS, LARGE_LEVEL = 50, 20
ADDED = ("included", "label", "people", "human", "answers", "expected")


def analysed_items(people: People, study: Study, planned: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each test item that was planned or answered, with every column that describes the item."""
    answered = people.trials[people.trials["kind"] == "test"]
    standard = list(item_columns(study.task))
    further = answered.columns.difference([*standard, *RESERVED, *ADDED], sort=False)
    further = further[~further.str.startswith(QUESTION_PREFIX)]  # These describe the person.
    constant = answered.groupby("item")[list(further)].nunique().le(1).all()
    items = answered.drop_duplicates("item")[[*standard, *constant.index[constant]]]
    if planned is not None:
        items = pd.concat([planned[planned["kind"] == "test"], items]).drop_duplicates("item")
    return items.drop(columns=list(ADDED), errors="ignore").astype(str).fillna("").reset_index(drop=True)


def item_factors(items: pd.DataFrame, study: Study) -> list[str]:
    """The columns that split the items into a few groups."""
    task = study.task
    further = items.columns.difference([*item_columns(task), *ADDED], sort=False)
    levels = {column: items[column][items[column] != ""].nunique() for column in (*task.factors, *further)}
    most = max(min(MAX_FACTOR_LEVELS, len(items) // 2), min(MAX_LARGE_LEVELS, len(items) // LARGE_LEVEL))
    return [
        column for column, count in levels.items() if count > 1 and (count <= most or column in task.factors)
    ]


def with_human_results(items: pd.DataFrame, people: People, study: Study) -> pd.DataFrame:
    """Adds how many `people` answered, their accuracy (`human`), their `answers`, and what was `expected`."""
    task, tests = study.task, people.tests
    included = people.trials[people.trials["included"]]
    commonest = commonest_answers(included[included[task.key] == ""], task, study.lexicon)
    given = normalised(tests["response"], task, study.lexicon).replace("", "(blank)")
    answers = given.groupby(tests["item"]).agg(_top_three)
    by_item = tests.groupby("item")["correct"]
    rows = items.to_dict("records")
    return items.assign(
        label=[task.label(row) for row in rows],
        expected=[row[task.key] or "|".join(commonest.get(row["item"], [])) for row in rows],
        people=items["item"].map(by_item.count()).fillna(0).astype(int),
        human=items["item"].map(by_item.mean()).astype(float),
        answers=items["item"].map(answers).astype(str).fillna(""),
    )


def _top_three(answers: pd.Series) -> str:
    return ", ".join(f"{text} ({count})" for text, count in Counter(answers.tolist()).most_common(3))


def majority_baseline(items: pd.DataFrame, study: Study) -> float:
    """The accuracy of always giving the one answer that is right most often, weighted as people were."""
    right: Counter[str] = Counter()
    for expected, count in zip(items["expected"], items["people"], strict=True):
        right.update(dict.fromkeys(study.task.accepted(expected, study.lexicon), count))
    total = items["people"].sum()
    return max(right.values(), default=0) / total if total else float("nan")
