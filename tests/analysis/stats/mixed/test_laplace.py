import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from analysis.stats.mixed.crossed import Crossed, RandomEffect
from analysis.stats.mixed.laplace import Likelihood

TRIALS = 400


def plain_log_likelihood(y, x, effects, parameters, binary):
    """With Z written out in full."""
    z = np.hstack(
        [
            np.eye(one.levels)[one.codes] * one.values[:, None] * sd
            for one, sd in zip(effects, parameters[2:], strict=False)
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
@pytest.mark.parametrize("names", ["p i", "i p p/ p/", "p p/ i i/ i/", "p p:f i g", "p i i:f g g/ p:f"])
def test_the_likelihood_and_its_gradient_are_those_of_the_plain_formula(binary, names):
    """People on two lists, items in groups, and a factor. A slash marks a slope."""
    random = np.random.default_rng(1)
    person, factor = random.integers(90, size=TRIALS), random.integers(3, size=TRIALS)
    item = 2 * random.integers(5, size=TRIALS) + person % 2
    codes = {"p": person, "i": item, "g": item // 3, "p:f": 3 * person + factor, "i:f": 3 * item + factor}
    effects = [
        RandomEffect(
            np.unique(codes[name.strip("/")], return_inverse=True)[1],
            random.normal(size=TRIALS) if "/" in name else np.ones(TRIALS),
        )
        for name in names.split()
    ]
    x = np.c_[np.ones(TRIALS), random.normal(size=TRIALS)]
    y = random.integers(2, size=TRIALS).astype(float) if binary else random.normal(size=TRIALS)
    parameters = random.uniform(0.3, 1, 2 + len(effects) + (not binary))

    def plain(at):
        return plain_log_likelihood(y, x, effects, at, binary)

    value, gradient = Likelihood(y, x, Crossed(effects), binary)(parameters)
    assert value == pytest.approx(plain(parameters), abs=1e-6)
    assert gradient == pytest.approx(optimize.approx_fprime(parameters, plain, 1e-6), abs=2e-3)
