"""The gap between the two testing quantifiers: in each condition, across conditions, and at each step."""

import math
from itertools import pairwise

import pandas as pd

from analysis.stats.estimate import (
    ALPHA,
    POINTS,
    ROUNDING,
    Estimate,
    difference_of,
    holm,
    mean_of,
    slope_of,
    t_margin,
    t_p,
)

AT_THE_END, OVER_TRAINING = "at the last step", "over training"
# Networks that end at the ceiling on both words may still have learned one of them sooner.
MEASURES = {AT_THE_END: "accuracy", OVER_TRAINING: "mean_accuracy"}
NO_CLAIM, EQUIVALENT, INCONCLUSIVE = "no claim", "equivalent", "inconclusive"


def network_gaps(networks: pd.DataFrame, pair: tuple[str, str]) -> pd.DataFrame:
    """For each network and measure, the first quantifier's score minus the second's, in points."""
    first, second = (networks[networks["quantifier"] == name].set_index("network") for name in pair)
    columns = {name: POINTS * (first[score] - second[score]) for name, score in MEASURES.items()}
    return first[["condition", "conservative_words"]].assign(**columns).sort_values("condition")


def conditions_learned(by_condition: pd.DataFrame, pair: tuple[str, str]) -> set[str]:
    """Those in which at least one of the pair beats its baselines."""
    beaten = by_condition["quantifier"].isin(pair) & by_condition["beats_baselines"]
    return set(by_condition["condition"][beaten])


def condition_gaps(
    gaps: pd.DataFrame, pair: tuple[str, str], learned: set[str], margin: float
) -> pd.DataFrame:
    rows, conditions = [], gaps["condition"].nunique()
    for measure in MEASURES:
        for condition, group in gaps.groupby("condition"):
            gap = mean_of(group[measure])
            tested = condition in learned
            rows.append(
                {
                    "measure": measure,
                    "condition": condition,
                    "conservative_words": int(group["conservative_words"].iloc[0]),
                    "networks": gap.n,
                    **gap.row("gap"),
                    "equivalence_p": gap.equivalence_p(margin) if tested else math.nan,
                    "verdict": _verdict(gap, pair, margin, conditions) if tested else NO_CLAIM,
                }
            )
    return pd.DataFrame(rows)


def _verdict(gap: Estimate, pair: tuple[str, str], margin: float, conditions: int) -> str:
    # Uncorrected, one study in four would find a word ahead in one of five conditions by chance.
    margin_of_error = t_margin(gap.se, gap.df, 1 - ALPHA / conditions)
    if gap.equivalence_p(margin) < ALPHA:
        return EQUIVALENT
    if abs(gap.value) - margin_of_error > ROUNDING:
        return f"{pair[0] if gap.value > 0 else pair[1]} ahead"
    return INCONCLUSIVE


STEP_COLUMNS = ["measure", "from", "to", "removed", "added", "change", "low", "high", "p"]


def set_steps(gaps: pd.DataFrame, networks: pd.DataFrame) -> pd.DataFrame:
    """How the gap changes from each set of training words to the one with a conservative word more.

    Conditions have networks of their own, so the interval is Welch's. Holm corrects each measure's steps.
    """
    training = networks[networks["role"] == "training"]
    words = training.groupby("condition")["quantifier"].agg(set)
    order = gaps.groupby("condition")["conservative_words"].first().sort_values().index
    rows = []
    for measure in MEASURES:
        for before, after in pairwise(order):
            change = difference_of(*(gaps[measure][gaps["condition"] == name] for name in (after, before)))
            swap = (words[before] - words[after], words[after] - words[before])
            named = (", ".join(sorted(names)) for names in swap)
            rows.append([measure, before, after, *named, *change.row("change").values()])
    table = pd.DataFrame(rows, columns=STEP_COLUMNS)
    return table.assign(p_holm=table.groupby("measure")["p"].transform(holm))


def slopes(gaps: pd.DataFrame) -> pd.DataFrame:
    """The straight line through these sets of words. Its interval is over seeds, and not over words."""
    fits = {measure: slope_of(gaps[measure], gaps["conservative_words"]) for measure in MEASURES}
    return pd.DataFrame(
        {"measure": name, "networks": fit.n, **fit.row("slope")} for name, fit in fits.items()
    )


TRAINING_PAIRS = (("not all", "most AB"), ("not only", "most BA"))


def stepwise_tests(curves: pd.DataFrame, testing: tuple[str, str]) -> pd.DataFrame:
    """A row a test. Each pair of quantifiers is a family: its conditions times its evaluations."""
    families = [_family(curves, *pair) for pair in dict.fromkeys([testing, *TRAINING_PAIRS])]
    return pd.concat([family for family in families if not family.empty], ignore_index=True)


def _family(curves: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    keys = ["condition", "step", "network"]
    one, other = (curves.loc[curves["quantifier"] == name, [*keys, "accuracy"]] for name in (first, second))
    pairs = one.merge(other, on=keys)
    pairs["gap"] = POINTS * (pairs["accuracy_x"] - pairs["accuracy_y"])
    tests = pairs.groupby(["condition", "step"])["gap"].agg(networks="count", gap="mean", se="sem")
    tests["t"] = tests["gap"] / tests["se"].where(tests["se"] > ROUNDING)
    tests["p"] = t_p(tests["t"], tests["networks"] - 1)
    tests["family"] = len(tests)
    tests["significant"] = tests["p"] * len(tests) < ALPHA
    return tests.reset_index().assign(first=first, second=second)


def families(tests: pd.DataFrame) -> pd.DataFrame:
    """For each pair, how many tests there were, and how many were significant in each direction."""
    marked = tests.assign(
        first_ahead=tests["significant"] & tests["gap"].gt(0),
        second_ahead=tests["significant"] & tests["gap"].lt(0),
    )
    table = marked.groupby(["first", "second"], sort=False).agg(
        conditions=("condition", "nunique"),
        evaluations=("step", "nunique"),
        tests=("step", "size"),
        first_ahead=("first_ahead", "sum"),
        second_ahead=("second_ahead", "sum"),
    )
    return table.assign(alpha=ALPHA / table["tests"]).reset_index()
