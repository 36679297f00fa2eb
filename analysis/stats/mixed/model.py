"""A fitted mixed model, with its tests and contrasts as tables."""

import math
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from analysis.stats.logit import why_no_logit
from analysis.stats.mixed.design import GROUPS, Coded, MixedDesign, NoFit, column_name, label
from analysis.stats.mixed.laplace import CrossedFit, fit_crossed
from stimuli.support.prose import listed, plural

ALPHA = 0.05
# In log odds. Beyond this, nearly every participant or item is always right or always wrong.
IMPLAUSIBLE_DEVIATION = 8
MIN_TIMES_PER_TERM = 4


@dataclass(frozen=True)
class MixedFit:
    design: MixedDesign
    binary: bool
    log_likelihood: float
    converged: bool
    terms: pd.DataFrame
    """`term, estimate, se, p`, and the exponentiated estimate with its interval, `low` to `high`."""
    variances: pd.DataFrame
    """`group, term, sd, variance`"""
    tests: pd.DataFrame
    """`predictor, chi_square, df, p`"""
    contrasts: pd.DataFrame
    """`factor, level, against`, then as `terms`, with p and the interval corrected within each factor."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def singular(self) -> bool:
        return bool(self.variances["sd"].eq(0).any())

    @property
    def reliable(self) -> bool:
        return self.converged and not (self.binary and _separating(self.variances))

    @property
    def ratio(self) -> str:
        return _ratio(self.binary)

    @property
    def summary(self) -> dict[str, Any]:
        trials = self.design.trials
        tables = ("terms", "variances", "tests", "contrasts")
        return {
            "log_likelihood": self.log_likelihood,
            "trials": len(trials),
            **{f"{group}s": trials[group].nunique() for group in GROUPS},
            "converged": self.converged,
            "singular": self.singular,
            **{name: getattr(self, name).to_dict("records") for name in tables},
        }


def _ratio(binary: bool) -> str:
    return "odds_ratio" if binary else "time_ratio"


def fit_mixed(design: MixedDesign, binary: bool, tests: bool = True) -> MixedFit:
    """Logistic if `binary`, and otherwise linear. Raises NoFit if the trials cannot support the model."""
    kept = design.independent()
    names = [column_name(design.columns[at]) for at in kept]
    _require_support(design, kept, binary)
    full = _estimate(design, kept, binary, standard_errors=True)
    terms = _wald(np.eye(len(kept)), full, binary)
    terms.insert(0, "term", names)
    rows = [
        (group, column_name(column), deviation)
        for group, deviations in zip(GROUPS, full.deviations, strict=True)
        for column, deviation in zip([(), *design.slopes[group]], deviations, strict=True)
    ]
    rows += [] if binary else [("residual", "", full.residual)]
    variances = pd.DataFrame(rows, columns=["group", "term", "sd"])
    variances["variance"] = variances["sd"] ** 2

    ratios, untested = _likelihood_ratios(design, binary, {kept: full}, tests)
    contrasts, inestimable = _contrasts(design, kept, full, binary)
    notes = list(design.notes)
    if aliased := [column_name(column) for at, column in enumerate(design.columns) if at not in kept]:
        notes.append(f"Left out, because the other terms determine them: {listed(aliased)}.")
    if inestimable:
        notes.append(
            f"{plural(inestimable, 'contrast')} cannot be estimated: some combinations of levels never occur."
        )
    warnings = _warnings(full, variances, binary) + untested
    return MixedFit(
        design,
        binary,
        full.log_likelihood,
        full.converged,
        terms,
        variances,
        ratios,
        contrasts,
        warnings,
        notes,
    )


def _require_support(design: MixedDesign, kept: tuple[int, ...], binary: bool) -> None:
    outcome = design.trials[design.outcome]
    if binary:
        x = design.matrix[:, kept]
        factors = design.trials[list(design.levels)]
        if reason := why_no_logit(pd.DataFrame(x / np.abs(x).max(axis=0)), outcome, factors):
            raise NoFit(reason)
    elif len(outcome) < MIN_TIMES_PER_TERM * (len(kept) + 1):
        times = plural(len(outcome), "response time")
        raise NoFit(f"too little data. {times} cannot support {plural(len(kept), 'term')}")
    elif any(outcome.groupby(design.trials[group]).nunique().max() == 1 for group in GROUPS):
        raise NoFit("the times do not vary within participants, or within items")


def _estimate(design: MixedDesign, kept: tuple[int, ...], binary: bool, standard_errors: bool) -> CrossedFit:
    outcome = design.trials[design.outcome].to_numpy(dtype=float)
    try:
        with np.errstate(all="ignore"):
            found = fit_crossed(outcome, design.matrix[:, kept], design.groupings, binary, standard_errors)
    except np.linalg.LinAlgError:
        found = None
    if found is None or not np.isfinite(found.log_likelihood) or not (found.covariance.diagonal() > 0).all():
        raise NoFit("the fit did not converge")
    return found


def _effect(term: str) -> str:
    return "intercepts" if term == "Intercept" else f"slopes of {term}"


def _separating(variances: pd.DataFrame) -> list[str]:
    intercepts = variances[variances["term"] == "Intercept"]
    return list(intercepts["group"][intercepts["sd"] > IMPLAUSIBLE_DEVIATION])


def _warnings(full: CrossedFit, variances: pd.DataFrame, binary: bool) -> list[str]:
    found = []
    if not full.converged:
        found.append("The fit did not converge. Do not rely on these numbers; try fewer terms or slopes.")
    if zero := [f"{row.group}s' {_effect(row.term)}" for row in variances.itertuples() if row.sd == 0]:
        found.append(
            f"The fit is singular: the variance is estimated as zero for {listed(zero)}. The estimates are "
            "those of a model without that variation."
        )
    if binary and (wide := _separating(variances)):
        found.append(
            f"The answers are all but separated by {' and '.join(wide)}: nearly every one is always right or "
            "always wrong. Do not rely on these numbers."
        )
    return found


def _wald(weights: np.ndarray, fit: CrossedFit, binary: bool, family: int = 1) -> pd.DataFrame:
    """A row for each weighted sum of the coefficients. Intervals hold jointly over `family` of them."""
    estimate = weights @ fit.coefficients
    se = np.sqrt(np.einsum("ij,ij->i", weights @ fit.covariance, weights))
    margin = ndtri(1 - ALPHA / 2 / family) * se
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp([estimate, estimate - margin, estimate + margin])
    p = 2 * ndtr(-np.abs(estimate / se))
    return pd.DataFrame(
        {"estimate": estimate, "se": se, "p": p, _ratio(binary): ratio, "low": low, "high": high}
    )


def _likelihood_ratios(
    design: MixedDesign, binary: bool, fits: dict[tuple[int, ...], CrossedFit], wanted: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Type II: each term is tested beside all that do not contain it, with the same random effects."""

    def log_likelihood(kept: tuple[int, ...]) -> float:
        try:
            fits[kept] = fits.get(kept) or _estimate(design, kept, binary, standard_errors=False)
        except NoFit:
            return np.nan
        return fits[kept].log_likelihood if fits[kept].converged else np.nan

    rows, warnings = [], []
    for term in design.terms if wanted else ():
        higher = [other for other in design.terms if set(other) > set(term)]
        larger, smaller = design.independent(higher), design.independent([*higher, term])
        df = len(larger) - len(smaller)
        gain = 2 * (log_likelihood(larger) - log_likelihood(smaller)) if df else np.nan
        # A larger model that fits worse has stopped short of its maximum.
        chi_square = max(gain, 0) if gain > -0.01 else np.nan
        if np.isnan(chi_square):
            reason = "a model that it needs did not converge" if df else "the other terms determine it"
            warnings.append(f"No likelihood-ratio test of {label(term)}: {reason}.")
        rows.append((label(term), chi_square, df, float(chdtrc(df, chi_square))))
    return pd.DataFrame(rows, columns=["predictor", "chi_square", "df", "p"]), warnings


def _contrasts(
    design: MixedDesign, kept: tuple[int, ...], fit: CrossedFit, binary: bool
) -> tuple[pd.DataFrame, int]:
    """Differences of marginal means, and how many of them the data do not determine."""
    in_terms_of_kept = np.linalg.solve(design.gram[np.ix_(kept, kept)], design.gram[list(kept)])
    tables, inestimable = [], 0
    for factor, levels in design.levels.items():
        means = np.array(
            [[_weight(design, one, factor, level) for one in design.columns] for level in levels]
        )
        earlier, later = np.array(list(combinations(range(len(levels)), 2))).T
        weights = means[later] - means[earlier]
        estimable = np.isclose(weights[:, kept] @ in_terms_of_kept, weights, atol=1e-6).all(axis=1)
        inestimable += int((~estimable).sum())
        if estimable.any():
            table = _wald(weights[estimable][:, kept], fit, binary, int(estimable.sum()))
            names = np.array(levels, dtype=object)
            pairs = {"factor": factor, "level": names[later[estimable]], "against": names[earlier[estimable]]}
            table = table.assign(p=_holm(table["p"]), p_uncorrected=table["p"])
            tables.append(pd.concat([pd.DataFrame(pairs), table], axis=1))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(), inestimable


def _holm(p: pd.Series) -> pd.Series:
    """Written out, because importing pingouin takes longer than all the fits of a small study."""
    return (p.sort_values() * np.arange(len(p), 0, -1)).cummax().clip(upper=1)


def _weight(design: MixedDesign, column: Coded, factor: str, level: str) -> float:
    """A column's mean at one level of a factor, with other factors balanced and numbers at their means."""
    return math.prod(
        0 if own is None else own == level if name == factor else 1 / len(design.levels[name])
        for name, own in column
    )
