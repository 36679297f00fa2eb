"""The report on each design's networks."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from analysis.conservativity.designs import Design
from analysis.conservativity.inference import POINTS
from analysis.conservativity.sentences import (
    design_size,
    design_title,
    gap_sentences,
    unbeaten_sentence,
    with_interval,
)
from analysis.conservativity.stepwise import families
from analysis.report.blocks import Block, Picture, Section, Table, Text
from analysis.settings import AnalysisSettings
from analysis.views.verification_figures import gap_figure, learning_figure
from stimuli.support.files import file_stem

SAMPLE_ROWS = 30
PERCENTAGES = {
    "accuracy": "accuracy",
    "majority": "majority baseline",
    "length_only": "length-only baseline",
    "balanced_accuracy": "balanced accuracy",
}
# No person's answer is in these, so simulated people do not mark them.
table = partial(Table, of_people=False)
picture = partial(Picture, of_people=False)


def network_sections(designs: Sequence[Design], settings: AnalysisSettings) -> list[Section]:
    if not designs:
        return []
    guide = [
        "Each network learns several training quantifiers from many examples, and two testing quantifiers "
        "from few. Conditions differ in how many of the training quantifiers are conservative. Networks are "
        "the units of every test, and brackets hold 95% intervals.",
        "The majority baseline always gives the commoner answer of the training set; the length-only "
        "baseline does so for each size of scene. Networks beat the baselines if their gain over each has "
        "an interval above 1 point. Balanced accuracy averages the accuracy on true and on false scenes, so "
        "any constant answer scores 50%.",
    ]
    return [
        Section("Networks", [Text(text) for text in guide]),
        *(_design(design, settings) for design in designs),
    ]


def _design(design: Design, settings: AnalysisSettings) -> Section:
    stem = design.name.replace(" ", "_") if design.name != design.run.name else file_stem(design.name)
    blocks: list[Block] = [Text(f"{design.run.name}: {design_size(design)}.", "note")]
    blocks += [Text(caveat, "note") for caveat in design.run.provenance.get("caveats", [])]
    if unbeaten := unbeaten_sentence(design):
        blocks.append(Text(unbeaten, "warning"))
    caption = (
        "Mean test scores (%) at the last step, and the gain in points over the better baseline. The "
        f"criterion is a balanced accuracy of {POINTS * settings.criterion:g}%, and the steps to it are the "
        "median, counting the networks that never get there."
    )
    gap_caption = (
        f"The gap in accuracy, {design.contrast}, in points: at the last step, and averaged over all "
        f"evaluations. Equivalence is by two one-sided tests against ±{settings.equivalence_margin:g} "
        "points. A word is ahead if p passes Bonferroni's correction for the conditions. No claim is made "
        "where neither word beats its baselines."
    )
    blocks += [
        table(f"learning_{stem}", caption, design.by_quantifier, _learning(design.by_quantifier, design)),
        picture(
            f"figure1_{stem}",
            "Median learning curves, after Figure 1 of Mhasawade et al. (2018). Bands hold the middle half "
            "of the networks. Each panel gives its conservative : non-conservative training words.",
            lambda: learning_figure(design),
        ),
        Text(" ".join(gap_sentences(design, settings))),
        *_transfer_note(design),
        picture(
            f"gap_{stem}",
            f"The gap, {design.contrast}. Left: its mean during training, with a dot where the paired t-test "
            "is significant after Bonferroni's correction. Then by condition, with 95% intervals and the "
            "equivalence margin in grey; a hollow point means that neither word beats its baselines.",
            lambda: gap_figure(design, settings.equivalence_margin),
        ),
        table(f"gaps_{stem}", gap_caption, design.gaps, _gaps(design.gaps), not design.learned, True),
        *_further_tables(design, stem),
    ]
    return Section(design_title(design), blocks, level=3)


def _transfer_note(design: Design) -> list[Block]:
    if not (
        design.learned and "all" in design.pair and design.by_quantifier["quantifier"].eq("not all").any()
    ):
        return []
    note = (
        "“Not all” is the negation of “all”, so a gap may be transfer from that one training word rather "
        "than a bias towards conservativity. The design without negations tests this."
    )
    return [Text(note, "note")]


def _learning(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    shown = rows.filter(["condition", "quantifier"]).join(
        POINTS * rows[list(PERCENTAGES)].rename(columns=PERCENTAGES)
    )
    shown["gain"] = [with_interval(row.gain, row.gain_low, row.gain_high) for row in rows.itertuples()]
    shown["beats baselines"] = rows["beats_baselines"]
    shown["reach criterion"] = [f"{row.reached_criterion} of {row.networks}" for row in rows.itertuples()]
    shown["steps to criterion"] = [
        f"> {design.last_step:,}" if pd.isna(steps) else f"{steps:,.0f}"
        for steps in rows["steps_to_criterion"]
    ]
    return shown


def _gaps(gaps: pd.DataFrame) -> pd.DataFrame:
    return gaps[["measure", "condition", "conservative_words", "networks"]].assign(
        gap=[with_interval(row.gap, row.low, row.high) for row in gaps.itertuples()],
        **gaps[["p", "equivalence_p", "verdict"]],
    )


def _further_tables(design: Design, stem: str) -> list[Block]:
    counts = families(design.tests)
    by_condition = _learning(design.by_condition, design)
    by_condition["condition"] = "condition " + by_condition["condition"]
    sizes = ", ".join(f"{size:,}" for size in counts["tests"])
    blocks: list[Block] = [
        table(
            f"t_test_families_{stem}",
            f"How many paired t-tests are significant after Bonferroni's correction (of {sizes}).",
            counts,
            counts.assign(alpha=counts["alpha"].map("{:.6f}".format)),
            folded=True,
        ),
        table(
            f"slopes_{stem}", "The gap's slope on conservative training words.", design.slopes, folded=True
        ),
        table(
            f"conditions_{stem}", "Scores in each condition.", design.by_condition, by_condition, True, True
        ),
    ]
    long = {
        "t_tests": ("Each paired t-test.", design.tests),
        "curves": ("The median curves and their quartiles.", design.curves),
        "networks": ("Each network's scores and baselines.", design.networks),
    }
    return blocks + [
        table(f"{name}_{stem}", caption, rows, rows[:SAMPLE_ROWS], folded=True, latex=False)
        for name, (caption, rows) in long.items()
    ]
