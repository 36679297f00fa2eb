import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from analysis.stats.mixed.crossed import Crossed, Grouping
from analysis.stats.mixed.laplace import Likelihood

TRIALS = 80


def plain_log_likelihood(y, x, groupings, parameters, binary):
    """With Z written out in full."""
    deviations = iter(parameters[2:])
    z = np.hstack(
        [
            np.eye(one.levels)[one.codes] * row[:, None] * next(deviations)
            for one in groupings
            for row in one.values
        ]
    )
    fixed = x @ parameters[:2]
    if not binary:
        covariance = z @ z.T + np.exp(2 * parameters[-1]) * np.eye(len(y))
        return stats.multivariate_normal.logpdf(y, fixed, covariance)
    mode = optimize.root(lambda u: z.T @ (y - expit(fixed + z @ u)) - u, np.zeros(z.shape[1]), tol=1e-12).x
    mean = expit(fixed + z @ mode)
    precision = np.eye(len(mode)) + z.T * mean * (1 - mean) @ z
    return stats.bernoulli.logpmf(y, mean).sum() - (mode @ mode + np.linalg.slogdet(precision)[1]) / 2


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("slopes", [(0, 0), (2, 0), (1, 2)])
def test_the_likelihood_and_its_gradient_are_those_of_the_plain_formula(binary, slopes):
    random = np.random.default_rng(1)
    groupings = [
        Grouping(
            random.integers(levels, size=TRIALS), np.r_[np.ones((1, TRIALS)), random.normal(size=(k, TRIALS))]
        )
        for levels, k in zip((9, 5), slopes, strict=True)
    ]
    x = np.c_[np.ones(TRIALS), random.normal(size=TRIALS)]
    y = random.integers(2, size=TRIALS).astype(float) if binary else random.normal(size=TRIALS)
    parameters = random.uniform(0.3, 1, 4 + sum(slopes) + (not binary))

    def plain(at):
        return plain_log_likelihood(y, x, groupings, at, binary)

    value, gradient = Likelihood(y, x, Crossed(*groupings), binary)(parameters)
    assert value == pytest.approx(plain(parameters), abs=1e-6)
    assert gradient == pytest.approx(optimize.approx_fprime(parameters, plain, 1e-6), abs=1e-3)
