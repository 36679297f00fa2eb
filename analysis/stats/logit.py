"""The plain logistic regression of Linzen et al. (2016), which treats trials as independent."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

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

    @property
    def summary(self) -> dict[str, Any] | None:
        if self.terms is None:
            return None
        terms = self.terms.to_dict("records")
        return {"log_likelihood": self.log_likelihood, "trials": self.trials, "terms": terms}


def fit_logit(trials: pd.DataFrame, levels: Mapping[str, Sequence[str]]) -> LogitFit:
    """Regresses `correct` on the factors in `levels`. The first level present of each is its reference."""
    usable = [factor for factor in levels if trials[factor][trials[factor] != ""].nunique() > 1]
    if not usable:
        return _no_fit(f"it needs scored answers with two or more values of {' or '.join(levels)}")
    complete = trials[trials[usable].ne("").all(axis=1)]
    notes = []
    if dropped := len(trials) - len(complete):
        notes.append(f"{plural(dropped, 'trial')} without {' or '.join(usable)} left out of the regression.")
    design, references, aliased = _design(complete, {factor: levels[factor] for factor in usable})
    outcome = complete["correct"]
    if reason := why_no_logit(design, outcome, complete[usable]):
        return _no_fit(reason)
    notes.append(f"Reference levels: {listed(references)}.")
    if aliased:
        notes.append(f"Left out, because the other terms determine them: {listed(aliased)}.")

    from statsmodels.discrete.discrete_model import Logit

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Convergence is checked below, and reported in plain words.
        result = Logit(outcome, design).fit(disp=False, maxiter=100)
    if not result.mle_retvals["converged"]:
        return _no_fit("the fit did not converge")
    odds = np.exp(result.conf_int())
    terms = pd.DataFrame(
        {"estimate": result.params, "se": result.bse, "p": result.pvalues}
        | {"odds_ratio": np.exp(result.params), "low": odds[0], "high": odds[1]}
    )
    return LogitFit(terms.rename_axis("term").reset_index(), float(result.llf), len(complete), notes)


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


def _design(
    trials: pd.DataFrame, levels: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Treatment coding, the reference levels, and the columns dropped as linear combinations of others."""
    columns, references = {"Intercept": pd.Series(1.0, trials.index)}, []
    for factor, order in levels.items():
        found = trials[factor].unique().tolist()
        present = [level for level in dict.fromkeys([*order, *found]) if level in found]
        references += [f"{factor} = {level}" for level in present[:1]]
        columns |= {f"{factor}[{level}]": trials[factor].eq(level).astype(float) for level in present[1:]}
    design = pd.DataFrame(columns)
    distinct = design.drop_duplicates()
    kept: list[str] = []
    for column in design:
        if len(distinct) and np.linalg.matrix_rank(distinct[[*kept, column]].to_numpy()) > len(kept):
            kept.append(column)
    return design[kept or ["Intercept"]], references, [column for column in design if column not in kept]


def is_separated(design: pd.DataFrame, outcome: pd.Series) -> bool:
    """Whether some direction raises the likelihood for ever, found by linear programming."""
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
