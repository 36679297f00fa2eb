"""The plain logistic regression of Linzen et al. (2016), which treats trials as independent."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.design_matrix import DesignMatrix, levels_in
from stimuli.support.prose import listed, plural

MIN_OUTCOMES_PER_TERM = 2
SEPARATION_SAMPLE = 3000


@dataclass(frozen=True)
class LogitFit:
    terms: pd.DataFrame | None = None
    """`term, estimate, se, p, odds_ratio, low, high`; None if there is no fit, and `notes` then say why."""
    log_likelihood: float = np.nan
    trials: int = 0
    notes: list[str] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)
    """Those that have a term."""

    @property
    def summary(self) -> dict[str, Any] | None:
        if self.terms is None:
            return None
        terms = self.terms.to_dict("records")
        return {"log_likelihood": self.log_likelihood, "trials": self.trials, "terms": terms}


def fit_logit(trials: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> LogitFit:
    """logit P(`value` = 1) = Xb by maximum likelihood, with Wald tests.

    X codes the factors in `levels`, and the first level present of each is its reference. There is no fit
    if no factor varies, or for a reason that `why_no_logit` gives.
    """
    usable = [factor for factor in levels if len(levels_in(trials[factor])) > 1]
    if not usable:
        return _no_fit(f"it needs scored answers with two or more values of {' or '.join(levels)}")
    complete = trials[trials[usable].ne("").all(axis=1)]
    notes = []
    if dropped := len(trials) - len(complete):
        notes.append(f"{plural(dropped, 'trial')} without {' or '.join(usable)} left out of the regression.")
    present = {factor: levels_in(complete[factor], levels[factor]) for factor in usable}
    coding = DesignMatrix(complete, [(factor,) for factor in usable], present)
    kept = coding.independent() or (0,)
    names, aliased = coding.names(kept)
    design, outcome = pd.DataFrame(coding.matrix[:, kept], complete.index, names), complete["value"]
    if reason := why_no_logit(design, outcome, complete[usable]):
        return _no_fit(reason)
    notes.append(f"Reference levels: {listed(f'{name} = {found[0]}' for name, found in present.items())}.")
    if aliased:
        notes.append(f"Left out, because the other terms determine them: {listed(aliased)}.")

    from statsmodels.discrete.discrete_model import Logit

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Convergence is checked below, and reported in plain words.
        result = Logit(outcome, design).fit(disp=False, maxiter=100)
    if not result.mle_retvals["converged"]:
        return _no_fit("the fit did not converge")
    varied = list(dict.fromkeys(name for at in kept for name, _ in coding.columns[at]))
    odds = np.exp(result.conf_int())
    terms = pd.DataFrame(
        {"estimate": result.params, "se": result.bse, "p": result.pvalues}
        | {"odds_ratio": np.exp(result.params), "low": odds[0], "high": odds[1]}
    )
    return LogitFit(terms.rename_axis("term").reset_index(), float(result.llf), len(complete), notes, varied)


def why_no_logit(design: pd.DataFrame, outcome: pd.Series, factors: pd.DataFrame) -> str:
    """Why no logistic model, plain or mixed, can be fitted. Empty if one can."""
    rarer = int(min(outcome.sum(), len(outcome) - outcome.sum()))
    if rarer < MIN_OUTCOMES_PER_TERM * design.shape[1]:
        answers = f"{outcome.sum():.0f} right and {(1 - outcome).sum():.0f} wrong answers"
        return f"too little data. {answers} cannot support {plural(design.shape[1], 'term')}"
    if is_separated(design, outcome):
        return f"{_separation(outcome, factors)}, so the estimates would be infinite (separation)"
    return ""


def _no_fit(reason: str) -> LogitFit:
    return LogitFit(notes=[f"No regression: {reason}."])


def is_separated(design: pd.DataFrame, outcome: pd.Series) -> bool:
    """Whether some direction raises the likelihood for ever (Albert & Anderson, 1984): a linear program."""
    signed = design.mul(2 * outcome - 1, axis=0).drop_duplicates().to_numpy()
    # With a covariate every row may differ. If a sample of full rank is not separated, nor is the whole.
    sample = signed[:: 1 + len(signed) // SEPARATION_SAMPLE]
    if (
        len(signed) > len(sample)
        and np.linalg.matrix_rank(sample) == signed.shape[1]
        and not _recedes(sample)
    ):
        return False
    return _recedes(signed)


def _recedes(signed: np.ndarray) -> bool:
    from scipy.optimize import linprog

    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(signed)), bounds=(-1, 1))
    return bool(-best.fun > 1e-6)


def _separation(outcome: pd.Series, factors: pd.DataFrame) -> str:
    causes = [
        f"every answer with {factor} = {level} is {'right' if mean else 'wrong'}"
        for factor in factors
        for level, mean in outcome.groupby(factors[factor]).mean().items()
        if mean in (0, 1)
    ]
    return listed(causes) or "a combination of the factors predicts some answers perfectly"
