"""The sweep over contexts: Table 2 and section 5 of Linzen et al. (2016)."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from analysis.report.blocks import Block, Table, Text
from analysis.tasks.analogy.skipgram import paper
from analysis.tasks.analogy.skipgram.sweep import (
    CONTRASTS,
    METHODS,
    PairedTest,
    ScoredSweep,
    fisher_tests,
    paired_test,
)
from analysis.tasks.analogy.skipgram.wording import (
    COVERAGE,
    LETTERS,
    accuracy_columns,
    best_name,
    fisher_result,
    p_text,
    setting_columns,
    sweep_table,
    t_result,
)
from stimuli.support.prose import plural

METRICS = {
    "in_top_100": "answer in the top 100",
    "mean_rank": "… its mean rank there",
    "quantificational": "guess is a word of the study",
    "domain": "… with the right domain",
    "polarity": "… with the right polarity",
    "force": "… with the right force",
    "trivial": "nearest word is trivial",
}
OWN_DESIGN = (
    "The paper's values stand only beside its own 180 analogies and settings: windows of 2, 5 and 10, "
    "500 dimensions, words that occur 100 times or more, and its fixed values."
)


def contexts(sweep: ScoredSweep, measure: str) -> tuple[list[Block], dict[str, Any]]:
    """The section's blocks, and its numbers for summary.json."""
    scores = sweep.scores.join(fisher_tests(sweep.scores))
    test = paired_test(scores["multiplication"], scores["offset"])
    theirs = paper.table_2_for(sweep)
    whole = paper.is_whole_table_2(theirs, sweep)
    blocks: list[Block] = [_table_2(sweep, scores, theirs, measure)]
    if not whole:
        blocks.append(Text(OWN_DESIGN, "note"))
    blocks += [_tests(sweep, scores, test, whole), _fisher(sweep, scores)]
    beside = {"paper's mean": paper.MEAN_METRICS, "paper's best": paper.BEST_METRICS} if whole else {}
    blocks.append(_partial(sweep, "partial_metrics", "", measure, beside))
    numbers = {**_numbers(sweep, scores), "t_test": asdict(test), "person_place_object": None}
    if easy := sweep.easy:
        beside = {"paper's best": paper.EASY_BEST_METRICS} if whole else {}
        blocks += [
            _easy(easy, theirs),
            _partial(easy, "person_place_object_metrics", " on person, place and object", measure, beside),
        ]
        numbers["person_place_object"] = {
            "items": len(easy.items),
            "best_setting": easy.best,
            **_numbers(easy, easy.scores),
        }
    return blocks, numbers


def _numbers(sweep: ScoredSweep, scores: pd.DataFrame) -> dict[str, Any]:
    return {
        "mean": scores[[*METHODS, "offset_minus_baseline"]].mean().to_dict(),
        "partial_metrics": {"best": None} | {name: row.to_dict() for name, row in _metrics(sweep).items()},
        "settings": scores.reset_index(),
    }


def _metrics(sweep: ScoredSweep) -> dict[str, pd.Series]:
    best = {} if sweep.best is None else {"best": sweep.partial.T[sweep.best]}
    return {"mean": sweep.partial.mean(), **best}


def _table_2(sweep: ScoredSweep, scores: pd.DataFrame, theirs: pd.DataFrame, measure: str) -> Table:
    shown, data = accuracy_columns(sweep), scores.join(sweep.partial.drop(columns="accuracy"))
    if not theirs.empty:
        shown = shown.join(theirs[list(LETTERS)].rename(columns=LETTERS).add_prefix("paper's "))
        data = data.join(theirs[list(LETTERS)].add_prefix("paper_"))
    caption = (
        f"{measure.capitalize()} of the baseline (B), offset (O) and multiplication (M) methods on "
        f"{plural(len(sweep.items), 'item')}, after Table 2 of Linzen et al. (2016). {COVERAGE}"
    )
    return sweep_table(sweep, "table2", caption, data.reset_index(), shown)


def _tests(sweep: ScoredSweep, scores: pd.DataFrame, test: PairedTest, whole: bool) -> Table:
    rows = [
        (f"Fisher: {first} against {second}", fisher_result(scores, first, second), paper.TESTS[first])
        for first, second in CONTRASTS
    ]
    rows.append(("t: multiplication against offset", t_result(test), paper.TESTS["t"]))
    table = pd.DataFrame(rows, columns=["test", "here", "paper"]).iloc[:, : 3 if whole else 2]
    caption = (
        "The paper's tests of the methods: Fisher's exact test in each setting, and a paired t-test over "
        "settings with a 95% interval, all two-sided and uncorrected. Fisher's takes related items for "
        "independent, and the t-test does so with settings that share a corpus, a seed and their items. So "
        "the results describe these vectors on these items alone."
    )
    if whole:
        caption += " The paper's t cannot be recovered from its rounded Table 2, which gives 3.39."
    return sweep_table(sweep, "method_tests", caption, table, table)


def _fisher(sweep: ScoredSweep, scores: pd.DataFrame) -> Table:
    counts = {f"{method}_correct": f"{LETTERS[method]} solved" for method in METHODS}
    tests = {f"p_{one}_{other}": f"p, {LETTERS[one]} against {LETTERS[other]}" for one, other in CONTRASTS}
    shown = setting_columns(sweep).join([scores[list(counts)], scores[list(tests)].map(p_text)])
    data = scores[[*sweep.settings, "items", *counts, *tests]].reset_index()
    caption = (
        f"Fisher's exact tests in each setting, on these {plural(len(sweep.items), 'item')} alone. They take "
        "related items for independent."
    )
    return sweep_table(sweep, "fisher", caption, data, shown.rename(columns=counts | tests), folded=True)


def _partial(
    sweep: ScoredSweep, name: str, where: str, measure: str, beside: dict[str, dict[str, float]]
) -> Table:
    table = pd.DataFrame(_metrics(sweep) | {column: pd.Series(values) for column, values in beside.items()})
    table = table.reindex(sweep.partial.columns).dropna(how="all").rename_axis("measure").reset_index()
    best = (
        "No setting is best, since the offset method solved nothing."
        if sweep.best is None
        else f"The best ({best_name(sweep)}) is chosen on these items, which flatters it."
    )
    caption = f"The offset method's partial successes{where}: the mean over settings, and the best. {best}"
    if beside:
        caption += " The paper's best is window 5, nonpositional, static."
    shown = table.assign(measure=table["measure"].map({"accuracy": measure, **METRICS}))
    return sweep_table(sweep, name, caption, table, shown)


def _easy(easy: ScoredSweep, theirs: pd.DataFrame) -> Table:
    shown = accuracy_columns(easy)
    caption = f"The {plural(len(easy.items), 'item')} on person, place and object alone."
    if not theirs.empty:
        known = [paper.EASY_OFFSET.get(tuple(row)) for row in theirs[paper.CONTEXT].to_numpy()]
        shown["paper's O"] = pd.Series(known, theirs.index, float)
        caption += " The paper gives only its lowest (0.50) and its highest (0.83)."
    return sweep_table(easy, "person_place_object", caption, easy.scores.reset_index(), shown)
