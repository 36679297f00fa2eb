"""The random effects that a design calls for, and the tests that follow."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pingouin
import pytest

from analysis.stats.mixed import design as limits
from analysis.stats.mixed.design import Specification, build_design
from analysis.stats.mixed.model import LINEAR, fit_mixed

pytestmark = pytest.mark.slow


def latin_square(cells, people=12, sets=24):
    rng = np.random.default_rng(0)
    person, item_set = np.indices((people, sets)).reshape(2, -1)
    table = pd.DataFrame(cells).iloc[(person + item_set) % len(cells)].reset_index(drop=True)
    version = table.sum(axis=1)
    table = table.assign(
        participant=person, item_set=item_set.astype(str), item=item_set.astype(str) + version
    )
    table["value"] = sum(
        rng.normal(size=len(table))[table.groupby(by).ngroup()]
        for by in (["participant"], ["participant", "a"], ["item_set"], ["item"], ["participant", "item"])
    )
    return table


def by_design(*terms, groups=("item_set",)):
    return Specification(
        list(terms), groups=groups, varying=("participant", "item_set", "item"), by_design=True
    )


def words(table, specification):
    return [term.words for term in build_design(table, "value", specification).random.terms]


TWO, THREE = ([{"a": level} for level in levels] for levels in ("xy", "xyz"))
CROSSED = [{"a": a, "b": b} for a in "xy" for b in "uv"]


def test_each_design_has_the_variation_that_can_be_told_apart():
    assert words(latin_square(TWO), by_design(("a",))) == [
        "people",
        "item sets",
        "a (y) by participant",
        "a (y) by item set",
    ]
    assert words(latin_square(THREE), by_design(("a",))) == [
        "people",
        "items",
        "item sets",
        "a by participant",
    ]
    full = words(latin_square(CROSSED), by_design(("a",), ("b",), ("a", "b")))
    assert ("a (y) × b (v) by item set" in full, "items" in full, len(full)) == (True, False, 8)
    assert "items" in words(latin_square(CROSSED), by_design(("a",), ("b",)))
    assert words(latin_square(TWO), replace(by_design(("a",)), by_design=False)) == ["people", "items"]


@pytest.mark.parametrize("levels", ["xy", "xyz"])
def test_a_factor_between_groups_has_the_f_of_the_groups_means(levels):
    rng = np.random.default_rng(1)
    person, item = np.indices((10, 60)).reshape(2, -1)
    table = pd.DataFrame({"participant": person, "item": item, "verb": (item % 12).astype(str)})
    table["a"] = np.array([*levels])[item % len(levels)]
    table["value"] = rng.normal(size=12)[item % 12] + rng.normal(size=60)[item] + rng.normal(size=600)
    fit = fit_mixed(
        build_design(table, "value", replace(by_design(("a",), groups=("verb",)), varying=())), LINEAR
    )
    means = table.groupby(["verb", "a"], as_index=False)["value"].mean()
    _, _, df, f, p, _ = pingouin.anova(means, "value", "a").iloc[0]
    (test,) = fit.tests.itertuples()
    assert (test.denominator_df, test.f, test.p) == pytest.approx((df, f, p), rel=0.01)
    assert test.over == "10 people, 60 items and 12 verbs, if the effect is the same for every participant"
    if len(levels) == 2:
        assert fit.terms["p"][1] == pytest.approx(p, rel=0.01)


def test_a_model_that_cannot_be_fitted_is_simplified_in_order_and_says_so(monkeypatch):
    table, whole = latin_square(CROSSED), by_design(("a",), ("b",), ("a", "b"))
    monkeypatch.setattr(limits, "MAX_SLOPES", 2)
    fit = fit_mixed(build_design(table, "value", whole), LINEAR)
    assert fit.summary["simplified"]
    assert (
        "no random effects for variation in interactions, so its p values may be too small" in fit.warnings[0]
    )
    assert ["the same for every" in over for over in fit.tests["over"]] == [False, False, True]
    monkeypatch.setattr(limits, "MAX_SLOPES", 1)
    assert list(fit_mixed(build_design(table, "value", whole), LINEAR).variances["group"]) == [
        "participant",
        "item",
        "item_set",
        "residual",
    ]
