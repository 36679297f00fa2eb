"""The values that Mhasawade, Szabó, Tosik & Wang (2018) report, set beside ours."""

from collections.abc import Sequence

import pandas as pd

from analysis.report.blocks import Section, Table, Text
from analysis.tasks.verification.gaps import families, stepwise_tests
from analysis.tasks.verification.networks import TrainingDesign
from analysis.tasks.verification.sentences import design_size
from stimuli.tasks.verification.quantifiers import PAPER

ACCURACY = {
    "all": {"mean": "91.17%", "median": "91.2%", "range": "87.87% to 95.07%"},
    "only": {"mean": "91.16%", "median": "91.2%", "range": "88.0% to 94.0%"},
}
SIGNIFICANT = {
    ("all", "only"): "0 of 305",
    ("not all", "most AB"): "not all ahead (183 tests)",
    ("not only", "most BA"): "not only ahead (183 tests)",
}
LAST_TESTED_STEP = 3001


def beside_the_paper(designs: Sequence[TrainingDesign]) -> Section:
    """Empty unless a design is the paper's, since the comparison would otherwise mislead."""
    design = next(filter(_is_the_papers, designs), None)
    if design is None:
        return Section("")
    rows = []
    for name, reported in ACCURACY.items():
        networks = design.networks[design.networks["quantifier"] == name]
        here, majority = (_described(networks[score]) for score in ("accuracy", "majority"))
        rows += [(f"“{name}”", what, reported[what], here[what], majority[what]) for what in reported]
    curves = design.run.tables["curves"]
    means = design.by_quantifier.set_index("quantifier")
    for family in families(
        stepwise_tests(curves[curves["step"] <= LAST_TESTED_STEP], design.pair)
    ).itertuples():
        pair = (family.first, family.second)
        group = f"“{family.first}” against “{family.second}”"
        found = f"{family.first_ahead + family.second_ahead} of {family.tests}"
        if family.first_ahead or family.second_ahead:
            found += f" ({family.first} ahead in {family.first_ahead})"
        rows.append((group, "significant t-tests", SIGNIFICANT[pair], found, ""))
        if pair != design.pair:
            ours, base = (
                " against ".join(f"{means.loc[name, score]:.2%}" for name in pair)
                for score in ("accuracy", "majority")
            )
            rows.append((group, "mean", "", ours, base))
    table = pd.DataFrame(rows, columns=["quantifier", "measure", "paper", "here", "majority_baseline"])
    context = (
        "Mhasawade et al. (2018) trained 450 networks, tested the differences up to step 3,001, and give "
        f"accuracy at the end of training. Here: {design_size(design)}. They give no baseline; a constant "
        "answer is enough to equal the majority baseline."
    )
    caption = "Test accuracy over networks at the last step, and t-tests after Bonferroni's correction."
    return Section(
        "Beside the paper",
        [Text(context), Table("paper_networks", caption, table, grouped=True, of_people=False)],
    )


def _is_the_papers(design: TrainingDesign) -> bool:
    same_words = set(design.by_quantifier["quantifier"]) == {quantifier.name for quantifier in PAPER}
    return design.run.provenance["design"] == "paper" and design.pair == tuple(ACCURACY) and same_words


def _described(scores: pd.Series) -> dict[str, str]:
    return {
        "mean": f"{scores.mean():.2%}",
        "median": f"{scores.median():.1%}",
        "range": f"{scores.min():.2%} to {scores.max():.2%}",
    }
