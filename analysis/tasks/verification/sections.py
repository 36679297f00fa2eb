"""The report on people's verification of quantifiers, and on each design's networks."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from analysis.dataset import Dataset
from analysis.report.blocks import Block, Picture, Section, Table, Text
from analysis.settings import AnalysisSettings
from analysis.stats.correlation import r_text
from analysis.stats.estimate import POINTS, Estimate
from analysis.stats.logit import LogitFit
from analysis.tasks.verification.figures import agreement_figure, beside_figure, gap_figure, learning_figure
from analysis.tasks.verification.gaps import families
from analysis.tasks.verification.networks import TrainingDesign
from analysis.tasks.verification.sentences import (
    design_size,
    design_title,
    gap_sentences,
    unbeaten_sentence,
    with_interval,
)
from stimuli.support.files import file_stem
from stimuli.tasks.verification.task import FORM_TITLES


def people_sections(
    dataset: Dataset,
    designs: Sequence[TrainingDesign],
    gaps: pd.DataFrame,
    beside: pd.DataFrame,
    correlations: pd.DataFrame,
    logits: Mapping[str, LogitFit],
) -> list[Section]:
    blocks: list[Block] = []
    if not gaps.empty:
        caption = (
            "People's conservativity gap in points of accuracy, with a 95% interval over people. It is "
            "positive where the conservative quantifiers are easier."
        )
        blocks.append(Table("people_gaps", caption, gaps, _shown_gaps(gaps)))
        if gaps["form"].eq("english").any():
            caution = "People know the English words already, so that gap measures verifying, not learning."
            blocks.append(Text(caution, "note"))
    if designs and not gaps.empty:
        caption = (
            "People's gap beside the networks' in each condition, with 95% intervals. Networks answer the "
            "same items wherever they know both words. A hollow point means that neither word beats its "
            "baselines, so that the gap says nothing about learning."
        )
        blocks.append(Picture("people_and_networks", caption, lambda: beside_figure(gaps, beside, designs)))
    if not beside.empty:
        caption = "The networks' gap on the people's items, in each condition."
        blocks.append(Table("network_gaps", caption, beside, _shown_gaps(beside), folded=True, grouped=True))
    if not correlations.empty:
        shown = correlations[["form", "model", "by"]].assign(
            form=correlations["form"].map(FORM_TITLES),
            r=[
                r_text(Estimate(row.r, row.low, row.high, row.p, row.n, row.undefined))
                for row in correlations.itertuples()
            ],
        )
        caption = "People's accuracy correlated with each model's, within each form."
        blocks.append(Table("correlations", caption, correlations, shown, grouped=True))
    forms = [
        # With one form, the report's own regression is this one.
        Section(
            FORM_TITLES[form], _form(dataset, form) + (_regression(form, fit) if len(logits) > 1 else []), 3
        )
        for form, fit in logits.items()
    ]
    if not blocks and any(form.blocks for form in forms):
        blocks.append(Text("A gap needs answers to both conservative and non-conservative quantifiers."))
    return [Section("Conservativity in people", blocks), *forms]


def _regression(form: str, fit: LogitFit) -> list[Block]:
    notes: list[Block] = [Text(note, "note") for note in fit.notes]
    if fit.terms is None:
        return notes
    caption = (
        f"Logistic regression of people's accuracy on conservativity. It treats the {fit.trials:,} trials as "
        "independent, so its standard errors are too small where people or items differ."
    )
    return [Table(f"logit_{form}", caption, fit.terms), *notes]


def _shown_gaps(gaps: pd.DataFrame) -> pd.DataFrame:
    return gaps.drop(columns=["low", "high"]).assign(
        form=gaps["form"].map(FORM_TITLES),
        gap=[with_interval(row.gap, row.low, row.high) for row in gaps.itertuples()],
    )


def _form(dataset: Dataset, form: str) -> list[Block]:
    items = dataset.items[dataset.items["form"].eq(form) & dataset.items["people"].gt(0)].set_index("item")
    items = items[items["quantifier"] != ""]
    if items.empty:
        return []
    models = [each for each in dataset.main_models if each.scores.index.isin(items.index).any()]
    scores = pd.DataFrame({"people": items["human"]} | {m.run.name: m.scores for m in models}, items.index)
    keys = [items["conservativity"], items["quantifier"]]
    table = scores.groupby(keys).mean()
    true_share = items["expected"].eq("true").groupby(keys).mean()
    table.insert(0, "majority_baseline", true_share.where(true_share > 0.5, 1 - true_share))
    table.insert(0, "items", scores.groupby(keys).size())
    caption = "Mean item accuracy by quantifier, for people and for each model."
    blocks: list[Block] = [Table(f"quantifiers_{form}", caption, table.reset_index(), grouped=True)]
    if models:
        caption = "People's accuracy against each model's. A point's area shows how many coincide."
        blocks.append(Picture(f"agreement_{form}", caption, lambda: agreement_figure(items, models)))
    return blocks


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


def network_sections(designs: Sequence[TrainingDesign], settings: AnalysisSettings) -> list[Section]:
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


def _design(design: TrainingDesign, settings: AnalysisSettings) -> Section:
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


def _transfer_note(design: TrainingDesign) -> list[Block]:
    if not (
        design.learned and "all" in design.pair and design.by_quantifier["quantifier"].eq("not all").any()
    ):
        return []
    note = (
        "“Not all” is the negation of “all”, so a gap may be transfer from that one training word rather "
        "than a bias towards conservativity. The design without negations tests this."
    )
    return [Text(note, "note")]


def _learning(rows: pd.DataFrame, design: TrainingDesign) -> pd.DataFrame:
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


def _further_tables(design: TrainingDesign, stem: str) -> list[Block]:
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
