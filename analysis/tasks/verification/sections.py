"""The report on people's verification of quantifiers, and on each design's networks."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import pandas as pd

from analysis.dataset import Dataset
from analysis.report.blocks import Block, Picture, Section, Table, Text
from analysis.settings import AnalysisSettings
from analysis.stats.correlation import r_text
from analysis.stats.estimate import POINTS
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
from analysis.tasks.verification.styles import Styles
from stimuli.support.files import file_stem
from stimuli.tasks.verification.task import FORM_TITLES


def people_sections(
    dataset: Dataset,
    designs: Sequence[TrainingDesign],
    gaps: pd.DataFrame,
    beside: pd.DataFrame,
    correlations: pd.DataFrame,
    logits: Mapping[str, LogitFit],
    styles: Styles,
) -> list[Section]:
    blocks: list[Block] = []
    if not gaps.empty:
        caption = (
            "People's conservativity gap in points of accuracy, with a 95% interval. It is positive where "
            "the conservative quantifiers are easier. No p is corrected."
        )
        blocks.append(Table("people_gaps", caption, gaps, _shown_gaps(gaps)))
        if gaps["form"].eq("english").any():
            caution = "People know the English words already, so that gap measures verifying, not learning."
            blocks.append(Text(caution, "note"))
    if designs and not gaps.empty:
        caption = (
            "People's gap beside the networks' at the last step, with uncorrected 95% intervals. Networks "
            "answer people's items wherever they were trained on both words, and their intervals are over "
            "seeds. A hollow point means that neither word beats its baselines, so that the gap says nothing "
            "about learning."
        )
        blocks.append(Picture("people_and_networks", caption, lambda: beside_figure(gaps, beside, designs)))
    if not beside.empty:
        caption = "The networks' gap on people's items, with 95% intervals over seeds. No p is corrected."
        blocks.append(Table("network_gaps", caption, beside, _shown_gaps(beside), folded=True, grouped=True))
    if not correlations.empty:
        caption = (
            "People's accuracy correlated with each model's within each form, with uncorrected 95% intervals."
        )
        shown = _shown_correlations(dataset, list(dict.fromkeys(correlations["form"])))
        blocks.append(Table("correlations", caption, correlations, shown, folded=True, grouped=True))
    forms = [
        # With one form, the report's own regression is this one.
        Section(
            FORM_TITLES[form],
            _form(dataset, form, styles) + (_regression(form, fit) if len(logits) > 1 else []),
            3,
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
        "independent, so its intervals and p values claim too much, and no conclusion rests on it."
    )
    return [Table(f"logit_{form}", caption, fit.terms, folded=True), *notes]


def _shown_gaps(gaps: pd.DataFrame) -> pd.DataFrame:
    return (
        gaps.drop(columns=["low", "high"])
        .rename(columns={"over": "generalises over"})
        .assign(
            form=gaps["form"].map(FORM_TITLES),
            gap=[with_interval(row.gap, row.low, row.high) for row in gaps.itertuples()],
        )
    )


def _stratum(dataset: Dataset, form: str) -> Dataset:
    return dataset.strata.get(form, dataset)


def _shown_correlations(dataset: Dataset, forms: Sequence[str]) -> pd.DataFrame:
    rows = [
        (FORM_TITLES[form], model.title, by, r_text(found), found.over or None)
        for form in forms
        for model in _stratum(dataset, form).main_models
        for by, found in (("quantifier", model.by_group), ("scene", model.by_unit))
    ]
    return pd.DataFrame(rows, columns=["form", "model", "by", "r", "interval over"]).dropna(axis=1, how="all")


def _form(whole: Dataset, form: str, styles: Styles) -> list[Block]:
    dataset = _stratum(whole, form)
    answered = dataset.items[dataset.items["form"].eq(form) & dataset.items["people"].gt(0)].set_index("item")
    items = answered[answered["quantifier"] != ""]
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
    shown = table.reset_index().rename(columns={model.run.name: model.title for model in models})
    blocks: list[Block] = [Table(f"quantifiers_{form}", caption, table.reset_index(), shown, grouped=True)]
    if models:
        caption = (
            "People's accuracy against each model's, with uncorrected 95% intervals. Non-conservative "
            "quantifiers are hollow, and a point's area shows how many of a quantifier's scenes coincide."
        )
        blocks.append(
            Picture(f"agreement_{form}", caption, lambda: agreement_figure(answered, models, styles))
        )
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


def network_sections(
    designs: Sequence[TrainingDesign], settings: AnalysisSettings, styles: Styles, elsewhere: Collection[str]
) -> list[Section]:
    """`elsewhere` names the figures that the report already has."""
    if not designs:
        return []
    guide = [
        "Each network gets many examples of several training quantifiers, and few of two testing "
        "quantifiers. A condition is one fixed set of training quantifiers, and the sets differ in how "
        "many are conservative. Tests and 95% intervals are over networks, which differ in their seeds and "
        "scenes: they hold for these words and this architecture.",
        "The majority baseline always gives the commoner answer of the training set; the length-only "
        "baseline does so for each size of scene. Networks beat the baselines if their gain over each has "
        "an interval above 1 point. Balanced accuracy averages the accuracy on true and on false scenes, so "
        "any constant answer scores 50%.",
    ]
    return [
        Section("Networks", [Text(text) for text in guide]),
        *(_design(design, settings, styles, elsewhere) for design in designs),
    ]


def _stem(design: TrainingDesign) -> str:
    return design.name.replace(" ", "_") if design.name != design.run.name else file_stem(design.name)


def best_picture(design: TrainingDesign, settings: AnalysisSettings, styles: Styles) -> Picture:
    """A gap between words that were not learned shows nothing, and the curves then show why."""
    return _gap_picture(design, settings) if design.learned else _learning_picture(design, styles)


def _learning_picture(design: TrainingDesign, styles: Styles) -> Picture:
    caption = (
        f"{design_title(design)}: median learning curves, after Figure 1 of Mhasawade et al. (2018). Bands "
        "hold the middle half of the networks. A panel's title has its conservative : non-conservative "
        "training words. The baseline is that of the testing words, whose lines are thick."
    )
    return picture(f"figure1_{_stem(design)}", caption, lambda: learning_figure(design, styles))


def _gap_picture(design: TrainingDesign, settings: AnalysisSettings) -> Picture:
    caption = (
        f"The networks' gap in accuracy, {design.contrast}. Above: its mean at each step, with a dot where "
        "the paired t-test is significant after Bonferroni's correction. Below: with uncorrected 95% "
        "intervals over seeds, and the equivalence margin in grey."
    )
    if len(design.learned) < design.gaps["condition"].nunique():
        caption += " A hollow point means that neither word beats its baselines."
    return picture(f"gap_{_stem(design)}", caption, lambda: gap_figure(design, settings.equivalence_margin))


def _design(
    design: TrainingDesign, settings: AnalysisSettings, styles: Styles, elsewhere: Collection[str]
) -> Section:
    stem = _stem(design)
    caveats = design.run.provenance.get("caveats", [])
    blocks: list[Block] = [
        Text(" ".join([f"{design.run.short_name}: {design_size(design)}.", *caveats]), "note")
    ]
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
        "points. Intervals and p are uncorrected, but a word is ahead only if p passes Bonferroni's "
        "correction for the conditions. No claim is made where neither word beats its baselines."
    )
    steps_caption = (
        "How the gap changes, in points, when one non-conservative training word gives way to a conservative "
        "one. Each step belongs to the words that it exchanges. Intervals are Welch's, over seeds."
    )
    blocks += [
        table(
            f"learning_{stem}", caption, design.by_quantifier, _learning(design.by_quantifier, design), True
        ),
        _learning_picture(design, styles),
        Text(" ".join(gap_sentences(design, settings))),
        *_transfer_note(design),
        _gap_picture(design, settings),
        table(f"gaps_{stem}", gap_caption, design.gaps, _gaps(design.gaps), not design.learned, True),
        table(
            f"set_steps_{stem}",
            steps_caption,
            design.set_steps,
            _steps(design.set_steps),
            not design.learned,
            True,
        ),
        *_further_tables(design, stem),
    ]
    shown = [block for block in blocks if not (isinstance(block, Picture) and block.name in elsewhere)]
    return Section(design_title(design), shown, level=3)


def _transfer_note(design: TrainingDesign) -> list[Block]:
    if not (
        design.learned and "all" in design.pair and design.by_quantifier["quantifier"].eq("not all").any()
    ):
        return []
    note = (
        "“Not all” is the negation of “all”, so a gap may be transfer from that one training word rather "
        "than a bias towards conservativity. The design without negations leaves that word out."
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


def _steps(steps: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "measure": steps["measure"],
            "conditions": steps["from"] + " to " + steps["to"],
            "change": [with_interval(row.change, row.low, row.high) for row in steps.itertuples()],
            "p (Holm)": steps["p_holm"],
            **steps[["removed", "added"]],
        }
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
            f"slopes_{stem}",
            "The slope of a straight line through these sets' gaps, in points. Its interval is over seeds "
            "alone. It is not the effect of a conservative word, since the steps between sets may differ.",
            design.slopes,
            folded=True,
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
