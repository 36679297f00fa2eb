import math

import pandas as pd
import pytest
from scipy import stats

from analysis.tasks.analogy.skipgram.paper import TABLE_2
from analysis.tasks.analogy.skipgram.sweep import METHODS, fisher_p, fisher_tests, paired_test, setting_scores


@pytest.mark.parametrize(("first", "second", "items"), [(56, 31, 180), (3, 0, 12), (52, 5, 180), (4, 4, 9)])
def test_fisher_sums_the_tables_that_are_no_likelier(first, second, items):
    total = first + second
    ways = [math.comb(items, count) * math.comb(items, total - count) for count in range(total + 1)]
    exact = sum(way for way in ways if way <= ways[first]) / sum(ways)
    assert fisher_p(first, second, items) == pytest.approx(exact, rel=1e-9)


def test_fisher_is_undefined_without_both_outcomes():
    assert math.isnan(fisher_p(0, 0, 12))
    assert math.isnan(fisher_p(12, 12, 12))


def test_part_of_a_point_for_a_tie_is_kept_and_has_no_exact_test():
    answers = pd.DataFrame(
        {"setting": 1, "method": method, "covered": True, "solvable": True, "correct": correct}
        for method in METHODS
        for correct in (1, 0.5, 0)
    )
    scores = setting_scores(pd.DataFrame({"vocabulary": [50]}, [1]), answers)
    assert list(scores.loc[1, ["offset_correct", "offset"]]) == [1.5, 0.5]
    assert fisher_tests(scores).isna().all(axis=None)


def test_table_2_agrees_with_itself_and_the_papers_text():
    offset = TABLE_2["offset"]
    assert (round(offset.mean(), 2), offset.min(), offset.max()) == (0.29, 0.23, 0.35)
    assert (offset - TABLE_2["baseline"] - TABLE_2["offset_minus_baseline"]).abs().max() < 0.0101


def test_the_paired_test_is_scipys():
    ours = paired_test(TABLE_2["multiplication"], TABLE_2["offset"])
    theirs = stats.ttest_rel(TABLE_2["multiplication"], TABLE_2["offset"])
    expected = (theirs.statistic, theirs.pvalue, theirs.df, *theirs.confidence_interval())
    assert (ours.t, ours.p, ours.df, ours.low, ours.high) == pytest.approx(expected)
    assert (ours.ahead, ours.behind) == (9, 1)
    assert ours.t == pytest.approx(3.39, abs=0.005)  # As the report says, where the paper has 2.45.


@pytest.mark.parametrize(
    ("first", "second", "why"),
    [([0, 0], [0, 0], "neither"), ([0.5], [0.2], "only one"), ([0.3, 0.8], [0.2, 0.7], "the same")],
)
def test_an_undefined_paired_test_says_why(first, second, why):
    test = paired_test(pd.Series(first, dtype=float), pd.Series(second, dtype=float))
    assert why in test.undefined
    assert math.isnan(test.t)
    assert math.isnan(test.p)
