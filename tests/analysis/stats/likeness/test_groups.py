"""Items that come in groups, and models that come in ensembles."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from analysis.stats.groups import item_groups, nouns
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import Sampling
from tests.analysis.stats.likeness.crowds import World, binary_model


def means_of(human, **groups):
    items = np.arange(len(human))
    observed = pd.DataFrame({"participant": 0, "item": items, "unit": items, "value": human})
    return HumanItemMeans(Sampling(observed, pd.DataFrame(groups).astype(str)), binary=False)


@pytest.mark.parametrize("seed", range(5))
def test_copies_of_an_item_count_as_one(seed):
    human, model = np.random.default_rng(seed).normal(size=(2, 30))
    found = means_of(human.repeat(8), verb=np.arange(30).repeat(8)).correlation(model.repeat(8))
    assert found.df == pytest.approx(28, abs=1)
    assert found.p == pytest.approx(stats.pearsonr(human, model).pvalue, abs=0.06)
    assert found.over == "1 person, 240 items and 30 verbs"


@pytest.mark.parametrize("seed", range(5))
def test_the_design_effect_is_that_of_the_matrices_written_out(seed):
    rng = np.random.default_rng(seed)
    groups = {"first": rng.integers(7, size=90), "second": rng.integers(11, size=90)}
    x, y = (sum(rng.normal(size=11)[codes] for codes in groups.values()) + rng.normal(size=90) for _ in "xy")
    controls = np.column_stack([np.ones(90), rng.normal(size=(90, 2))])
    rest = np.eye(90) - controls @ np.linalg.pinv(controls)
    same = [*(np.equal.outer(codes, codes) * 1.0 for codes in groups.values()), np.eye(90)]
    forms = [rest @ (one / one.sum(axis=0)) @ rest for one in same]
    expected = [[np.trace(form @ one) for one in same] for form in forms]
    variances = np.linalg.solve(expected, [y @ form @ y for form in forms]).clip(0)
    covariance, x = sum(variance * one for variance, one in zip(variances, same, strict=True)), rest @ x
    plain = (x @ covariance @ x) / (x @ x) / (np.trace(rest @ covariance) / 87)
    cover = means_of(y, **groups).sampling.cover(np.ones(90, bool), sparse.csr_array(controls))
    assert cover.components.design_effect(y, x).factor == pytest.approx(max(plain, 1))


def test_too_few_groups_limit_the_claim_and_leave_the_interval():
    human, model = np.random.default_rng(0).normal(size=(2, 40))
    few, none = (
        means_of(human, **groups).correlation(model) for groups in ({"verb_class": np.arange(40) % 4}, {})
    )
    assert few.over == "1 person, but not beyond these items and their 4 verb classes"
    assert (few.low, few.high) == (none.low, none.high)


def test_which_groupings_count():
    at = np.arange(40)
    related = pd.DataFrame(
        {
            "five": at % 5,
            "renamed": -(at % 5),
            "one": 0,
            "own": at,
            "lopsided": np.where(at < 30, 0, at),
            "blank": "",
            "partly": np.where(at < 20, (at % 2).astype(str), ""),
        }
    )
    groups = item_groups(related.astype(str))
    assert (groups.counts, groups.too_few) == ({"five": 5}, {"lopsided": 11, "partly": 2})
    assert [nouns(name)[1] for name in ("story", "item_set", "verbs", "key")] == [
        "stories",
        "item sets",
        "verbs",
        "keys",
    ]


def test_an_ensembles_interval_holds_the_variation_between_its_seeds():
    """Each seed has a likeness to people of its own, which more items would never average away."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(200):
        human = rng.normal(size=500)
        members = rng.normal(0, 0.3, (6, 1)) * human + rng.normal(size=500)
        means = means_of(human)
        rows.append([means.correlation(one).p < 0.05 for one in (members, members.mean(axis=0))])
    with_seeds, without = np.mean(rows, axis=0)
    assert with_seeds < 0.085
    assert without > 0.3
    assert means.correlation(members).over == "1 person, 500 items and 6 seeds"


@pytest.mark.parametrize("right", [0.08, 0.45, 0.9])
def test_an_oracle_that_is_right_or_wrong_reaches_the_best_that_its_accuracy_allows(right):
    rng, shares = np.random.default_rng(1), []
    for seed in range(12):
        trials, ease = World(items=240, per_list=10).study(rng)
        means = HumanItemMeans(Sampling(trials), seed, splits=25)
        shares.append(means.share_of_best((ease > np.quantile(ease, 1 - right)) * 1.0).value)
    assert np.mean(shares) == pytest.approx(1, abs=0.06)
    assert means.best(binary_model(ease, rng)) < 0.9 * means.ceiling(means.everywhere).value
