"""Maximum likelihood for logistic and linear models with two crossed groupings.

The likelihood is Laplace's approximation, as in lme4 (Bates et al., 2015), and is exact for a linear model:
log p(y | u) - |u|^2 / 2 - log det(H) / 2, at the random effects u that maximise the first two terms.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from analysis.stats.mixed.crossed import Crossed, Grouping, Precision, Scaled

MAX_ITERATIONS, MAX_MODE_STEPS, MAX_HALVINGS = 200, 60, 30
MODE_TOLERANCE = 1e-8
# These three are in units of about one standard error, in which the search is made.
TOLERANCE, CONVERGED, DIFFERENCE_STEP = 1e-4, 1e-2, 1e-3
# A standard deviation this far below the outcome's scale is zero.
SINGULAR = 2e-3


@dataclass(frozen=True)
class CrossedFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    deviations: list[np.ndarray]
    """For each grouping, the standard deviation of its intercept and of each slope."""
    residual: float
    """The residual standard deviation, NaN for a logistic model."""
    log_likelihood: float
    converged: bool


class Likelihood:
    """Of the coefficients, the standard deviations and, for a linear model, the residual one's log."""

    def __init__(self, y: np.ndarray, x: np.ndarray, crossed: Crossed, binary: bool) -> None:
        self.y, self.x, self.crossed, self.binary = y, x, crossed, binary
        self.mode = np.zeros(crossed.size)

    def _given(self, predictor: np.ndarray, variance: float) -> tuple[float, np.ndarray, np.ndarray]:
        """log p(y | u), its slope in each trial's linear predictor, and minus its curvature."""
        if self.binary:
            mean = expit(predictor)
            softplus = np.maximum(predictor, 0) - np.log(np.maximum(mean, 1 - mean))
            return self.y @ predictor - softplus.sum(), self.y - mean, mean * (1 - mean)
        errors = self.y - predictor
        value = -(errors @ errors / variance + len(errors) * np.log(2 * np.pi * variance)) / 2
        return value, errors / variance, np.full(len(errors), 1 / variance)

    def _at_mode(self, parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, Precision]:
        """Newton's method from the last mode, with steps halved until they help."""
        coefficients, rest = np.split(parameters, [self.x.shape[1]])
        z = Scaled(self.crossed, rest[: len(self.crossed.values)])
        variance = 1.0 if self.binary else np.exp(2 * np.clip(rest[-1], -30, 30))
        fixed, mode = self.x @ coefficients, self.mode
        value, slope, weights = self._given(fixed + z.times(mode), variance)
        precision = Precision(z, weights)
        for _ in range(MAX_MODE_STEPS):
            step = precision.solve(z.transposed_times(slope) - mode)
            if np.abs(step).max() < MODE_TOLERANCE:
                break
            floor = value - mode @ mode / 2 - 1e-10 * abs(value)
            for halvings in range(MAX_HALVINGS):
                moved = mode + step / 2**halvings
                value, slope, weights = self._given(fixed + z.times(moved), variance)
                if value - moved @ moved / 2 >= floor:
                    break
            mode = moved
            if self.binary:
                precision = Precision(z, weights)
        self.mode = mode
        value -= (mode @ mode + precision.log_determinant) / 2
        return value, fixed + z.times(mode), slope, weights, precision

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood and its exact gradient."""
        value, predictor, slope, weights, precision = self._at_mode(parameters)
        z, places = precision.z, self.crossed.places
        solved = precision.solved_rows()
        leverage = weights * np.einsum("kn,kn->n", solved, z.values)
        by_deviation = -weights * solved
        if self.binary:
            # The weights in det(H) move with the linear predictor, directly and through the mode.
            bend = leverage * (1 - 2 * expit(predictor))
            adjoint = precision.solve(z.transposed_times(bend))
            by_deviation -= adjoint[places] * slope / 2
            slope, by_residual = slope - (bend - weights * z.times(adjoint)) / 2, []
        else:
            by_residual = [(slope**2 / weights - 1 + leverage).sum()]
        by_deviation += self.mode[places] * slope
        by_deviation = np.einsum("kn,kn->k", by_deviation, self.crossed.values)
        return value, np.concatenate([self.x.T @ slope, by_deviation, by_residual])

    def covariance(self, parameters: np.ndarray) -> np.ndarray:
        """Of the coefficients, were the variances known."""
        *_, weights, precision = self._at_mode(parameters)
        weighted = self.x * weights[:, None]
        shared = np.column_stack([precision.z.transposed_times(column) for column in weighted.T])
        return np.linalg.inv(self.x.T @ weighted - shared.T @ precision.solve(shared))


# NumPy and SciPy each bring a pool of BLAS threads, which on matrices this small spend their time waiting
# for one another: with them, a fit takes up to ten times the processor time.
@ThreadpoolController().wrap(limits=1, user_api="blas")
def fit_crossed(
    y: np.ndarray, x: np.ndarray, groupings: list[Grouping], binary: bool, standard_errors: bool = True
) -> CrossedFit:
    """`x` must have full rank. Without `standard_errors`, the covariance is only approximate."""
    swapped = groupings[0].size < groupings[1].size
    ordered = groupings[::-1] if swapped else groupings
    # Columns of one size keep the arithmetic accurate whatever a covariate's unit.
    units = np.sqrt(np.mean(x**2, axis=0))
    x = np.asfortranarray(x / units)
    crossed = Crossed(*ordered)
    likelihood = Likelihood(y, x, crossed, binary)
    scale = 1.0 if binary else y.std()
    scales = scale / np.sqrt(np.mean(crossed.values**2, axis=1))
    coefficients = np.linalg.solve(x.T @ x, x.T @ (4 * (y - 0.5) if binary else y))
    start = np.concatenate([coefficients, scales / 2, [] if binary else [np.log(scale)]])
    levels = np.repeat([one.levels for one in ordered], [len(one.values) for one in ordered])
    spread = np.diag([*(scales / np.sqrt(2 * levels)), *([] if binary else [(2 * len(y)) ** -0.5])])
    # Searching in units of rough standard errors makes the problem nearly round, so few steps are needed.
    axes = block_diag(np.linalg.cholesky(likelihood.covariance(start)), spread)

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = likelihood(start + axes @ position)
        return -value, -(axes.T @ gradient)

    # The likelihood is even in each standard deviation, so zero needs no bound.
    options = {"gtol": TOLERANCE, "ftol": 1e-14, "maxiter": MAX_ITERATIONS, "maxcor": 30}
    best = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    parameters, count = start + axes @ best.x, x.shape[1]
    converged = bool(np.abs(best.jac).max() < CONVERGED)
    covariance = likelihood.covariance(parameters)
    if binary and standard_errors and converged:
        # As in glmer, the standard errors allow for the uncertainty of the variances.
        nudged = [loss(best.x + DIFFERENCE_STEP * axis)[1] for axis in np.eye(len(start))]
        hessian = (np.array(nudged) - best.jac) / DIFFERENCE_STEP
        converged = False
        with suppress(np.linalg.LinAlgError):
            root = np.linalg.solve(np.linalg.cholesky((hessian + hessian.T) / 2), axes.T)[:, :count]
            covariance, converged = root.T @ root, True
    deviations = np.abs(parameters[count : count + len(scales)])
    deviations[deviations < SINGULAR * scales] = 0
    by_grouping = np.split(deviations, [crossed.split])
    return CrossedFit(
        parameters[:count] / units,
        covariance / np.outer(units, units),
        by_grouping[::-1] if swapped else by_grouping,
        np.nan if binary else float(np.exp(parameters[-1])),
        -float(best.fun),
        converged,
    )
