"""Each measure against another implementation, or a case worked by hand."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import sparse, stats
from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa
from statsmodels.stats.multitest import multipletests

from analysis.stats.ceiling import noise_ceiling
from analysis.stats.consistency import HumanAnswers, error_consistency, human_consistency
from analysis.stats.estimate import holm
from analysis.stats.likeness import HumanItemMeans, steiger_error
from analysis.stats.sampling import Sampling
from tests.analysis.stats.likeness.crowds import World, binary_model, graded_model


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_reliability_is_cronbachs_alpha_when_everyone_answers_everything(rng):
    trials, _ = World(lists=1, per_list=20).study(rng)
    alpha, _ = pingouin.cronbach_alpha(trials.pivot(index="item", columns="participant", values="value"))
    found = noise_ceiling(trials, rng)
    assert found.reliability == pytest.approx(alpha, abs=0.01)
    assert found.ceiling == pytest.approx(np.sqrt(alpha), abs=0.01)


def test_people_are_split_within_their_list(rng):
    trials, _ = World(items=400, lists=20, per_list=2).study(rng)
    one, other = (noise_ceiling(trials, rng, splits=1).reliability for _ in range(2))
    assert abs(one - other) < 0.03  # With two people a list, every split has the same pairs.


def test_ceiling_is_undefined_when_people_disagree(rng):
    trials = pd.DataFrame({"participant": [0] * 6 + [1] * 6, "unit": [*range(6)] * 2})
    found = noise_ceiling(trials.assign(value=[1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1]), rng)
    assert found.reliability < 0
    assert np.isnan(found.ceiling)
    assert "do not agree" in found.undefined


def test_a_key_that_people_voted_on_gives_no_false_ceiling(rng):
    """Every item is a coin toss, but both halves have helped to make the commonest answer."""
    votes = rng.random((6, 2000)) < 0.5
    majority = votes.sum(axis=0)
    correct = np.where(majority == 3, 0.5, votes == (majority > 3))
    person, item = np.indices(votes.shape).reshape(2, -1)
    trials = pd.DataFrame({"participant": person, "unit": item, "value": correct.ravel() * 1.0})
    assert noise_ceiling(trials, rng, 25).reliability < -0.3
    assert abs(noise_ceiling(trials.assign(vote=votes.ravel().astype(str)), rng, 25).reliability) < 0.1


def test_r_keeps_its_sign_and_its_ceiling_is_on_the_covered_items(rng):
    trials, ease = World(per_list=30).study(rng)
    means, at = HumanItemMeans(Sampling(trials), 1), np.abs(ease) < 0.6
    human = trials.groupby("item")["value"].mean().to_numpy()
    found = means.correlation(np.where(at, -ease, np.nan))
    assert (found.value, found.n) == (pytest.approx(stats.pearsonr(-ease[at], human[at])[0]), at.sum())
    assert found.value < 0
    assert means.ceiling(at).value < means.ceiling(means.everywhere).value - 0.1


def test_order_of_trials_does_not_matter(rng):
    trials, ease = World().study(rng)
    one, other = (
        HumanItemMeans(Sampling(table), 1) for table in (trials, trials.sample(frac=1, random_state=1))
    )
    assert one.correlation(ease).low == pytest.approx(other.correlation(ease).low)
    assert one.ceiling(one.everywhere).low == pytest.approx(other.ceiling(one.everywhere).low)


def test_difference_is_on_shared_items(rng):
    trials, ease = World().study(rng)
    means, first, second = HumanItemMeans(Sampling(trials), 1), ease.copy(), graded_model(ease, rng)
    first[:10] = second[-5:] = np.nan
    one, other = (stats.pearsonr(x[10:-5], means.sampling.human[10:-5])[0] for x in (first, second))
    *_, found = means.difference(first, second)
    assert (found.n, found.value) == (45, pytest.approx(one - other))
    assert means.difference(first, first)[2].p == 1


def test_steigers_own_example():
    """Case A of Steiger (1980): r = .4 and .5, with .1 between them and n = 103, gives z = -0.89."""
    assert (np.arctanh(0.4) - np.arctanh(0.5)) / steiger_error(0.4, 0.5, 0.1, 103) == pytest.approx(
        -0.89, abs=0.005
    )


def test_holm_skips_tests_that_were_not_made():
    p = pd.Series([0.04, np.nan, 0.001, 0.03, 0.6])
    assert holm(p).dropna().tolist() == pytest.approx(multipletests(p.dropna(), method="holm")[1])


def test_partial_correlation_is_pingouins(rng):
    trials, ease = World().study(rng)
    means = HumanItemMeans(Sampling(trials), 1)
    covariates = pd.get_dummies(np.arange(60) % 4, prefix="domain").assign(zipf=graded_model(ease, rng)) * 1.0
    found = means.correlation(ease, sparse.csr_array(covariates.assign(one=1.0).to_numpy()))
    table = covariates.assign(x=ease, y=means.sampling.human)
    assert found.value == pytest.approx(
        pingouin.partial_corr(table, "x", "y", list(covariates)[1:])["r"].item()
    )


def test_kappas_are_statsmodels(rng):
    trials, ease = World().study(rng)
    model, uneven = binary_model(ease, rng), trials.sample(frac=0.8, random_state=1)
    expected = cohens_kappa(pd.crosstab(uneven["value"].to_numpy(), model[uneven["item"]]).to_numpy()).kappa
    assert error_consistency(Sampling(uneven), model).value == pytest.approx(expected)
    between = human_consistency(Sampling(trials), np.ones(60, bool))
    assert between.value == pytest.approx(
        fleiss_kappa(pd.crosstab(trials["item"], trials["value"]).to_numpy())
    )


def test_overlap_worked_by_hand(rng):
    given = pd.Series(["key", "cat", "cat", "dog", "key", "key", "dog", ""])
    trials = pd.DataFrame({"participant": [*range(4)] * 2, "item": [*"aaaabbbb"], "value": given == "key"})
    ensemble = pd.DataFrame(
        {"unit": [*"aabbc"], "given": ["cat", "key", "emu", "", "key"], "value": [0, 1, 0, 0, 1]}
    )
    found = HumanAnswers(Sampling(trials.assign(unit=trials["item"])), given).overlap(ensemble)
    assert found["same_answer"] == pytest.approx((0.5 + 2 * 0.5) / 8)
    assert found["same_answer_people"] == pytest.approx(4 / 24)
    assert found["same_answer_chance"] == pytest.approx((3 / 8 + 2 / 8) / 4)
    assert found["same_error"] == pytest.approx(2 / 4)
    assert found["same_error_people"] == pytest.approx(2 / 6)
    # The model errs on item a for half of its vote and on b for half. Only "cat" was also another's error.
    assert found["same_error_chance"] == pytest.approx((0.5 + 0.5) / 4)
