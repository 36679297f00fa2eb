"""A fitted mixed model, with its tests and contrasts as tables."""

import math
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from analysis.stats.design_matrix import Coded, column_name, label
from analysis.stats.estimate import ALPHA, holm
from analysis.stats.logit import why_no_logit
from analysis.stats.mixed.design import GROUPS, MixedDesign, NoFit
from analysis.stats.mixed.laplace import CrossedFit, fit_crossed
from stimuli.support.prose import listed, plural

# In log odds. Beyond this, nearly every participant or item is always right or always wrong.
IMPLAUSIBLE_DEVIATION = 8
MIN_VALUES_PER_TERM = 4


@dataclass(frozen=True)
class Family:
    binary: bool = False
    ratio: str = ""
    """What an exponentiated coefficient is called. Empty where the outcome is modelled as it is."""

    @property
    def effect(self) -> str:
        """The column of which `low` and `high` are the interval."""
        return self.ratio or "estimate"


LOGISTIC, LOG_TIME, LINEAR = Family(True, "odds_ratio"), Family(ratio="time_ratio"), Family()


@dataclass(frozen=True)
class MixedFit:
    design: MixedDesign
    family: Family
    log_likelihood: float
    converged: bool
    terms: pd.DataFrame
    """`term, estimate, se, p`, any ratio that the family has, and the effect's interval, `low` to `high`."""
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
        return self.converged and not (self.family.binary and _separating(self.variances))

    @property
    def summary(self) -> dict[str, Any]:
        trials = self.design.table
        tables = ("terms", "variances", "tests", "contrasts")
        return {
            "log_likelihood": self.log_likelihood,
            "trials": len(trials),
            **{f"{group}s": trials[group].nunique() for group in GROUPS},
            "converged": self.converged,
            "singular": self.singular,
            **{name: getattr(self, name).to_dict("records") for name in tables},
        }


def fit_mixed(design: MixedDesign, family: Family, tests: bool = True) -> MixedFit:
    """g(E y) = Xb + Zu, with u normal and independent, by maximum likelihood (Bates et al., 2015).

    g is the logit for a binary family and otherwise the identity. Terms and contrasts have Wald tests, and
    with `tests` each predictor has a likelihood-ratio test. `MixedFit` names the columns. Raises NoFit if
    there are too few trials for the terms, the outcome is separated or constant, or the search fails.
    """
    kept, binary = design.independent(), family.binary
    names, aliased = design.names(kept)
    _require_support(design, kept, family)
    full = _estimate(design, kept, binary, standard_errors=True)
    terms = _wald(np.eye(len(kept)), full, family)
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
    contrasts, inestimable = _contrasts(design, kept, full, family)
    notes = list(design.notes)
    if aliased:
        notes.append(f"Left out, because the other terms determine them: {listed(aliased)}.")
    if inestimable:
        notes.append(
            f"{plural(inestimable, 'contrast')} cannot be estimated: some combinations of levels never occur."
        )
    warnings = _warnings(full, variances, binary) + untested
    return MixedFit(
        design,
        family,
        full.log_likelihood,
        full.converged,
        terms,
        variances,
        ratios,
        contrasts,
        warnings,
        notes,
    )


def _require_support(design: MixedDesign, kept: tuple[int, ...], family: Family) -> None:
    outcome, noun = design.table[design.outcome], "response time" if family is LOG_TIME else "answer"
    if family.binary:
        x = design.matrix[:, kept]
        factors = design.table[list(design.levels)]
        if reason := why_no_logit(pd.DataFrame(x / np.abs(x).max(axis=0)), outcome, factors):
            raise NoFit(reason)
    elif len(outcome) < MIN_VALUES_PER_TERM * (len(kept) + 1):
        raise NoFit(
            f"too little data. {plural(len(outcome), noun)} cannot support {plural(len(kept), 'term')}"
        )
    elif any(outcome.groupby(design.table[group]).nunique().max() == 1 for group in GROUPS):
        raise NoFit(f"the {noun}s do not vary within participants, or within items")


def _estimate(design: MixedDesign, kept: tuple[int, ...], binary: bool, standard_errors: bool) -> CrossedFit:
    outcome = design.table[design.outcome].to_numpy(dtype=float)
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


def _wald(weights: np.ndarray, fit: CrossedFit, family: Family, jointly: int = 1) -> pd.DataFrame:
    """A row for each weighted sum of the coefficients. Intervals hold `jointly` over so many of them."""
    estimate = weights @ fit.coefficients
    se = np.sqrt(np.einsum("ij,ij->i", weights @ fit.covariance, weights))
    margin = ndtri(1 - ALPHA / 2 / jointly) * se
    ends = np.array([estimate, estimate - margin, estimate + margin])
    with np.errstate(over="ignore"):
        effect, low, high = np.exp(ends) if family.ratio else ends
    table = pd.DataFrame({"estimate": estimate, "se": se, "p": 2 * ndtr(-np.abs(estimate / se))})
    return table.assign(**{family.effect: effect}, low=low, high=high)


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
    design: MixedDesign, kept: tuple[int, ...], fit: CrossedFit, family: Family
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
            table = _wald(weights[estimable][:, kept], fit, family, int(estimable.sum()))
            names = np.array(levels, dtype=object)
            pairs = {"factor": factor, "level": names[later[estimable]], "against": names[earlier[estimable]]}
            table = table.assign(p=holm(table["p"]), p_uncorrected=table["p"])
            tables.append(pd.concat([pd.DataFrame(pairs), table], axis=1))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(), inestimable


def _weight(design: MixedDesign, column: Coded, factor: str, level: str) -> float:
    """A column's mean at one level of a factor, with other factors balanced and numbers at their means."""
    return math.prod(
        0 if own is None else own == level if name == factor else 1 / len(design.levels[name])
        for name, own in column
    )
