"""Maximum likelihood for logistic and linear models with crossed random effects.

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

from analysis.stats.mixed.crossed import Crossed, Precision

MAX_ITERATIONS, MAX_MODE_STEPS, MAX_HALVINGS = 200, 60, 30
MODE_TOLERANCE = 1e-8
SLOW = 0.2
"""Where a step towards the mode is over this share of the last one, H is factored again."""
# These three are in units of about one standard error, in which the search is made.
TOLERANCE, CONVERGED, DIFFERENCE_STEP = 1e-4, 1e-2, 1e-3
# A standard deviation this far below the outcome's scale is zero.
SINGULAR = 2e-3


@dataclass(frozen=True)
class CrossedFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    deviations: np.ndarray
    """The standard deviation of each random effect."""
    residual: float
    """The residual standard deviation, NaN for a logistic model."""
    log_likelihood: float
    converged: bool
    fixed: np.ndarray
    """Each trial's Xb."""


class Likelihood:
    """Of the coefficients, the standard deviations and, for a linear model, the residual one's log."""

    def __init__(self, y: np.ndarray, x: np.ndarray, crossed: Crossed, binary: bool) -> None:
        self.y, self.x, self.crossed, self.binary = y, x, crossed, binary
        self.mode = np.zeros(crossed.size)
        self._precision: Precision | None = None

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
        """Newton's method from the last mode, with steps halved until they help.

        Factoring H costs many steps, so the last factors serve for as long as they make good progress.
        """
        coefficients, rest = np.split(parameters, [self.x.shape[1]])
        z, deviations = self.crossed.z, rest[: len(self.crossed.effects)]
        scales = deviations[self.crossed.owner]
        variance = 1.0 if self.binary else np.exp(2 * np.clip(rest[-1], -30, 30))
        fixed, mode = self.x @ coefficients, self.mode
        value, slope, weights = self._given(fixed + z @ (scales * mode), variance)
        precision, current, last = self._precision, False, np.inf
        if precision is None or not self.binary:
            precision, current = Precision(self.crossed, deviations, weights), True
        for _ in range(MAX_MODE_STEPS):
            gradient = scales * (z.T @ slope) - mode
            step = precision.solve(gradient)
            if not current and not MODE_TOLERANCE <= np.abs(step).max() <= SLOW * last:
                precision, current = Precision(self.crossed, deviations, weights), True
                step = precision.solve(gradient)
            if (last := np.abs(step).max()) < MODE_TOLERANCE:
                break
            floor = value - mode @ mode / 2 - 1e-10 * abs(value)
            for halvings in range(MAX_HALVINGS):
                moved = mode + step / 2**halvings
                value, slope, weights = self._given(fixed + z @ (scales * moved), variance)
                if value - moved @ moved / 2 >= floor:
                    break
            mode, current = moved, not self.binary
        if not current:
            precision = Precision(self.crossed, deviations, weights)
        self.mode, self._precision = mode, precision
        value -= (mode @ mode + precision.log_determinant) / 2
        return value, fixed + z @ (scales * mode), slope, weights, precision

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood and its exact gradient."""
        value, predictor, slope, weights, precision = self._at_mode(parameters)
        z, scales, leverage = self.crossed.z, precision.scales, weights * precision.leverages()
        by_column = np.zeros(self.crossed.size)
        if self.binary:
            # The weights in det(H) move with the linear predictor, directly and through the mode.
            bend = leverage * (1 - 2 * expit(predictor))
            adjoint = precision.solve(scales * (z.T @ bend))
            by_column -= adjoint * (z.T @ slope) / 2
            slope, by_residual = slope - (bend - weights * (z @ (scales * adjoint))) / 2, []
        else:
            by_residual = [(slope**2 / weights - 1 + leverage).sum()]
        by_column += self.mode * (z.T @ slope)
        by_deviation = np.bincount(self.crossed.owner, by_column) - precision.log_determinant_gradient() / 2
        return value, np.concatenate([self.x.T @ slope, by_deviation, by_residual])

    def covariance(self, parameters: np.ndarray) -> np.ndarray:
        """Of the coefficients, were the variances known."""
        *_, weights, precision = self._at_mode(parameters)
        return known_covariance(self.x, weights, precision)

    def rough_errors(self, parameters: np.ndarray) -> np.ndarray:
        """Of the standard deviations, as shares of themselves."""
        return np.asarray((2 * self._at_mode(parameters)[-1].levels_known()) ** -0.5)


def known_covariance(x: np.ndarray, weights: np.ndarray, precision: Precision) -> np.ndarray:
    """inv(X' inv(V) X), by Woodbury's identity."""
    weighted = x * weights[:, None]
    shared = precision.scales[:, None] * (precision.crossed.z.T @ weighted)
    return np.linalg.inv(x.T @ weighted - shared.T @ precision.solve(shared))


# NumPy and SciPy each bring a pool of BLAS threads, which on matrices this small spend their time waiting
# for one another: with them, a fit takes up to ten times the processor time.
@ThreadpoolController().wrap(limits=1, user_api="blas")
def fit_crossed(
    y: np.ndarray,
    x: np.ndarray,
    crossed: Crossed,
    binary: bool,
    standard_errors: bool = True,
    near: CrossedFit | None = None,
) -> CrossedFit:
    """`x` must have full rank. Without `standard_errors`, the covariance is only approximate.

    The search starts `near` another fit with the same random effects, if there is one.
    """
    # Columns of one size keep the arithmetic accurate whatever a covariate's unit.
    units = np.sqrt(np.mean(x**2, axis=0))
    x = np.asfortranarray(x / units)
    likelihood, count = Likelihood(y, x, crossed, binary), x.shape[1]
    scale = 1.0 if binary else y.std()
    scales = scale / np.sqrt([np.mean(effect.values**2) for effect in crossed.effects])
    # Zero is a stationary point, so no standard deviation may start there.
    deviations = np.maximum(near.deviations, scales / 10) if near else scales / np.sqrt(2 * len(scales))
    coefficients = np.linalg.solve(x.T @ x, x.T @ (near.fixed if near else 4 * (y - 0.5) if binary else y))
    residual = [] if binary else [np.log(near.residual if near else scale)]
    start = np.concatenate([coefficients, deviations, residual])
    errors = np.minimum(deviations * likelihood.rough_errors(start), scales / 4)
    # Searching in units of rough standard errors makes the problem nearly round, so few steps are needed.
    axes = block_diag(
        np.linalg.cholesky(likelihood.covariance(start)),
        np.diag(errors),
        *[(2 * len(y)) ** -0.5] * len(residual),
    )

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = likelihood(start + axes @ position)
        return -value, -(axes.T @ gradient)

    # The likelihood is even in each standard deviation, so zero needs no bound.
    tolerance = TOLERANCE if standard_errors else CONVERGED / 2
    options = {"gtol": tolerance, "ftol": 1e-14, "maxiter": MAX_ITERATIONS, "maxcor": 30}
    best = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options)
    parameters = start + axes @ best.x
    converged = bool(np.abs(best.jac).max() < CONVERGED)
    covariance = likelihood.covariance(parameters)
    deviations = np.abs(parameters[count : count + len(scales)])
    deviations[deviations < SINGULAR * scales] = 0
    if binary and standard_errors and converged:
        # As in glmer, the standard errors allow for the uncertainty of the variances. One at zero adds none.
        free = np.flatnonzero(np.r_[np.ones(count), deviations])
        nudged = [loss(best.x + DIFFERENCE_STEP * axis)[1] for axis in np.eye(len(start))[free]]
        hessian = (np.array(nudged) - best.jac)[:, free] / DIFFERENCE_STEP
        converged = False
        with suppress(np.linalg.LinAlgError):
            root = np.linalg.solve(np.linalg.cholesky((hessian + hessian.T) / 2), axes.T[free, :count])
            covariance, converged = root.T @ root, True
    return CrossedFit(
        parameters[:count] / units,
        covariance / np.outer(units, units),
        deviations,
        np.nan if binary else float(np.exp(parameters[-1])),
        -float(best.fun),
        converged,
        x @ parameters[:count],
    )
