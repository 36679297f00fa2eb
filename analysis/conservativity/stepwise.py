"""The paper's paired t-tests at every evaluation, with Bonferroni's correction."""

import pandas as pd

from analysis.conservativity.inference import ALPHA, POINTS, ROUNDING

TRAINING_PAIRS = (("not all", "most AB"), ("not only", "most BA"))


def stepwise_tests(curves: pd.DataFrame, testing: tuple[str, str]) -> pd.DataFrame:
    """A row a test. Each pair of quantifiers is a family: its conditions times its evaluations."""
    families = [_family(curves, *pair) for pair in dict.fromkeys([testing, *TRAINING_PAIRS])]
    return pd.concat([family for family in families if not family.empty], ignore_index=True)


def _family(curves: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    from scipy import stats

    keys = ["condition", "step", "network"]
    one, other = (curves.loc[curves["quantifier"] == name, [*keys, "accuracy"]] for name in (first, second))
    pairs = one.merge(other, on=keys)
    pairs["gap"] = POINTS * (pairs["accuracy_x"] - pairs["accuracy_y"])
    tests = pairs.groupby(["condition", "step"])["gap"].agg(networks="count", gap="mean", se="sem")
    tests["t"] = tests["gap"] / tests["se"].where(tests["se"] > ROUNDING)
    tests["p"] = 2 * stats.t.sf(tests["t"].abs(), tests["networks"] - 1)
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
