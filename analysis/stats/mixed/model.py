"""A fitted mixed model, with its tests and contrasts as tables."""

import math
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, stdtrit

from analysis.stats.design_matrix import Coded, column_name, label
from analysis.stats.estimate import ALPHA, holm, t_p
from analysis.stats.logit import why_no_logit
from analysis.stats.mixed.design import MixedDesign, NoFit
from analysis.stats.mixed.laplace import CrossedFit, fit_crossed
from analysis.stats.mixed.random_terms import GROUPS, Depth, Stratum
from stimuli.support.prose import joined, listed, plural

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
    """`term, estimate, se, p`, any ratio that the family has, the effect's interval (`low` to `high`), and
    the `se_adjusted` and `df` that p and the interval rest on."""
    variances: pd.DataFrame
    """`group, term, sd, variance`"""
    tests: pd.DataFrame
    """`predictor, chi_square, df, p, f, denominator_df`, and what each test generalises `over`."""
    contrasts: pd.DataFrame
    """`factor, level, against`, then as `terms` and `over`. p and the interval are corrected by factor."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def singular(self) -> bool:
        return bool(self.variances["sd"].eq(0).any())

    @property
    def simplified(self) -> bool:
        return self.design.specification.by_design and self.design.depth < max(Depth)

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
            "simplified": self.simplified,
            **{name: getattr(self, name).to_dict("records") for name in tables},
        }


LEFT_OUT = {
    Depth.MAIN_EFFECTS: "variation in interactions",
    Depth.GROUPS: "variation in any effect",
    Depth.INTERCEPTS: "groups of items, or variation in any effect",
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
    design, full, simplified = _deepest(design, kept, binary)
    strata = [design.strata.of(tuple(dict(design.columns[at]))) for at in kept]
    terms = _wald(np.eye(len(kept)), full, family, strata)
    terms.insert(0, "term", names)
    rows = [
        (label(term.grouping), column_name(term.slope), deviation)
        for term, deviation in zip(design.random.terms, full.deviations, strict=True)
    ]
    rows += [] if binary else [("residual", "", full.residual)]
    variances = pd.DataFrame(rows, columns=["group", "term", "sd"])
    variances["variance"] = variances["sd"] ** 2

    ratios, untested = _likelihood_ratios(design, binary, {kept: full}, tests)
    contrasts, inestimable = _contrasts(design, kept, full, family)
    notes = list(design.notes)
    if zero := [one.words for one, sd in zip(design.random.terms, full.deviations, strict=True) if sd == 0]:
        notes.append(
            f"The fit is singular: the variance is estimated as zero for {joined(zero)}. The "
            "estimates are those of a model without that variation."
        )
    if aliased:
        notes.append(f"Left out, because the other terms determine them: {listed(aliased)}.")
    if inestimable:
        notes.append(
            f"{plural(inestimable, 'contrast')} cannot be estimated: some combinations of levels never occur."
        )
    warnings = simplified + _warnings(full, variances, binary) + untested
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


def _deepest(
    design: MixedDesign, kept: tuple[int, ...], binary: bool
) -> tuple[MixedDesign, CrossedFit, list[str]]:
    """The first model that converges, from the whole design down, and a warning if it is not the whole."""
    causes: list[str] = []
    while True:
        simpler = (replace(design, depth=depth) for depth in reversed(Depth) if depth < design.depth)
        try:
            full, cause = _estimate(design, kept, binary), "the fit did not converge"
        except NoFit as reason:
            full, cause = None, str(reason)
        if full and full.converged:
            break
        if not (following := next((one for one in simpler if one.random.terms != design.random.terms), None)):
            break
        design, causes = following, [*causes, cause]
    if full is None:
        raise NoFit(cause)
    warnings = [
        f"The model that the design calls for could not be fitted: {cause}. This one has no random effects "
        f"for {LEFT_OUT[design.depth]}, so its p values may be too small."
        for cause in causes[:1]
    ]
    return design, full, warnings


def _estimate(
    design: MixedDesign, kept: tuple[int, ...], binary: bool, near: CrossedFit | None = None
) -> CrossedFit:
    """One `near` another is wanted only for its likelihood."""
    outcome = design.table[design.outcome].to_numpy(dtype=float)
    try:
        with np.errstate(all="ignore"):
            found = fit_crossed(outcome, design.matrix[:, kept], design.crossed, binary, near is None, near)
    except np.linalg.LinAlgError:
        found = None
    if found is None or not np.isfinite(found.log_likelihood) or not (found.covariance.diagonal() > 0).all():
        raise NoFit("the fit did not converge")
    return found


def _separating(variances: pd.DataFrame) -> list[str]:
    intercepts = variances[variances["term"] == "Intercept"]
    return list(intercepts["group"][intercepts["sd"] > IMPLAUSIBLE_DEVIATION])


def _warnings(full: CrossedFit, variances: pd.DataFrame, binary: bool) -> list[str]:
    found = []
    if not full.converged:
        found.append("The fit did not converge. Do not rely on these numbers; try fewer terms or slopes.")
    if binary and (wide := _separating(variances)):
        found.append(
            f"The answers are all but separated by {' and '.join(wide)}: nearly every one is always right or "
            "always wrong. Do not rely on these numbers."
        )
    return found


def _wald(
    weights: np.ndarray, fit: CrossedFit, family: Family, strata: list[Stratum], jointly: int = 1
) -> pd.DataFrame:
    """A row for each weighted sum of the coefficients. Intervals hold `jointly` over so many of them."""
    estimate = weights @ fit.coefficients
    se = np.sqrt(np.einsum("ij,ij->i", weights @ fit.covariance, weights))
    adjusted, df = se * [one.widening for one in strata], np.array([one.df for one in strata])
    margin = stdtrit(df, 1 - ALPHA / 2 / jointly) * adjusted
    ends = np.array([estimate, estimate - margin, estimate + margin])
    with np.errstate(over="ignore"):
        effect, low, high = np.exp(ends) if family.ratio else ends
    table = pd.DataFrame({"estimate": estimate, "se": se, "p": t_p(estimate / adjusted, df)})
    return table.assign(**{family.effect: effect}, low=low, high=high, se_adjusted=adjusted, df=df)


def _likelihood_ratios(
    design: MixedDesign, binary: bool, fits: dict[tuple[int, ...], CrossedFit], wanted: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Type II: each term is tested beside all that do not contain it, with the same random effects."""

    def log_likelihood(kept: tuple[int, ...]) -> float:
        try:
            fits[kept] = fits.get(kept) or _estimate(design, kept, binary, near=fits[design.independent()])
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
        stratum = design.strata.of(term)
        f, p = small_sample_test(chi_square, df, stratum)
        rows.append((label(term), chi_square, df, p, f, stratum.df, design.strata.scope(term)))
    return pd.DataFrame(
        rows, columns=["predictor", "chi_square", "df", "p", "f", "denominator_df", "over"]
    ), warnings


def small_sample_test(chi_square: float, df: int, stratum: Stratum) -> tuple[float, float]:
    """F and its p, from χ² = N log(1 + F df / ν), which is exact for a balanced linear model.

    N is the stratum's size and ν its degrees of freedom. Where those are infinite, p is that of χ².
    """
    if not (df and math.isfinite(stratum.df)):
        return math.nan, float(chdtrc(df, chi_square))
    f = float(np.expm1(np.minimum(chi_square / stratum.size, 500))) * stratum.df / df
    return f, float(fdtrc(df, stratum.df, f))


def _contrasts(
    design: MixedDesign, kept: tuple[int, ...], fit: CrossedFit, family: Family
) -> tuple[pd.DataFrame, int]:
    """Differences of marginal means, and how many of them the data do not determine."""
    tables, inestimable = [], 0
    for factor, levels in design.levels.items():
        means = marginal_means(design, factor)
        earlier, later = np.array(list(combinations(range(len(levels)), 2))).T
        weights = means[later] - means[earlier]
        estimable = design.estimable(weights)
        inestimable += int((~estimable).sum())
        if estimable.any():
            count = int(estimable.sum())
            table = _wald(
                weights[estimable][:, kept], fit, family, [design.strata.of((factor,))] * count, count
            )
            names = np.array(levels, dtype=object)
            pairs = {"factor": factor, "level": names[later[estimable]], "against": names[earlier[estimable]]}
            table = table.assign(
                p=holm(table["p"]), p_uncorrected=table["p"], over=design.strata.scope((factor,))
            )
            tables.append(pd.concat([pd.DataFrame(pairs), table], axis=1))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(), inestimable


def marginal_means(design: MixedDesign, factor: str) -> np.ndarray:
    """For each level, the weights of the coefficients in its mean."""
    return np.array(
        [[_weight(design, one, factor, level) for one in design.columns] for level in design.levels[factor]]
    )


def _weight(design: MixedDesign, column: Coded, factor: str, level: str) -> float:
    """A column's mean at one level of a factor, with other factors balanced and numbers at their means."""
    return math.prod(
        0 if own is None else own == level if name == factor else 1 / len(design.levels[name])
        for name, own in column
    )
