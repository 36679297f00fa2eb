"""The results in words, with their statistics."""

import math
from typing import Any

import pandas as pd

from analysis.settings import AnalysisSettings
from analysis.stats.estimate import ALPHA
from analysis.tasks.verification.gaps import AT_THE_END, EQUIVALENT, INCONCLUSIVE, NO_CLAIM, OVER_TRAINING
from analysis.tasks.verification.networks import TrainingDesign
from stimuli.support.prose import joined, plural


def with_interval(value: float, low: float, high: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:+z.2f} " + ("[no interval]" if math.isnan(low) else f"[{low:+z.2f}, {high:+z.2f}]")


def _quoted(names: pd.Series) -> str:
    return joined((f"“{name}”" for name in names), "or")


def design_title(design: TrainingDesign) -> str:
    return "The paper's design" if design.name == "paper" else design.name[:1].upper() + design.name[1:]


def design_size(design: TrainingDesign) -> str:
    return f"{plural(design.size, 'network')}, {plural(design.last_step, 'step')}"


def scores_sentence(design: TrainingDesign) -> str:
    table = design.by_quantifier.set_index("quantifier").loc[list(design.pair)]
    scores = (
        f"{row['accuracy']:.1%} on “{name}” (majority baseline {row['majority']:.1%}, length-only "
        f"{row['length_only']:.1%})"
        for name, row in table.iterrows()
    )
    return f"Accuracy at the last step is {' and '.join(scores)}."


def unbeaten_sentence(design: TrainingDesign) -> str:
    """Empty if the networks beat the baselines on every quantifier."""
    unbeaten = design.by_quantifier["quantifier"][~design.by_quantifier["beats_baselines"]]
    if unbeaten.empty:
        return ""
    words = "any quantifier" if len(unbeaten) == len(design.by_quantifier) else _quoted(unbeaten)
    return f"The networks have not beaten the baselines on {words}, so accuracy there does not show learning."


def gap_sentences(design: TrainingDesign, settings: AnalysisSettings) -> list[str]:
    first, second = design.pair
    if not design.learned:
        return [
            f"In no condition does “{first}” or “{second}” beat its baselines, so no claim is made that "
            "they are, or are not, equally easy to learn."
        ]
    wording = {
        NO_CLAIM: "no claim (neither word beats its baselines)",
        EQUIVALENT: f"equivalent within {settings.equivalence_margin:g} points",
        INCONCLUSIVE: INCONCLUSIVE,
    } | {f"{name} ahead": f"“{name}” ahead" for name in design.pair}
    ends = design.gaps[design.gaps["measure"] == AT_THE_END].groupby("verdict", sort=False)["condition"]
    verdicts = "; ".join(f"{wording[verdict]} in {joined(group)}" for verdict, group in ends)
    sentences = [f"At the last step, by condition: {verdicts}.", *_steps_sentences(design)]
    testing = design.by_quantifier[design.by_quantifier["quantifier"].isin(design.pair)]
    if not (slow := testing["quantifier"][testing["steps_to_criterion"].isna()]).empty:
        sentences.append(
            f"Most networks do not reach a balanced accuracy of {100 * settings.criterion:g}% on "
            f"{_quoted(slow)} in this time."
        )
    return sentences


def _steps_sentences(design: TrainingDesign) -> list[str]:
    gaps = design.gaps[design.gaps["measure"] == OVER_TRAINING].sort_values("conservative_words")
    steps = design.set_steps[design.set_steps["measure"] == OVER_TRAINING]
    sizes, changes = (joined(map("{:+z.1f}".format, values)) for values in (gaps["gap"], steps["change"]))
    counts, reliable = joined(map(str, gaps["conservative_words"])), steps["p_holm"].lt(ALPHA).sum()
    return [
        f"Averaged over training, the gap ({design.contrast}) is {sizes} points with {counts} conservative "
        "training words.",
        f"From one set of words to the next it changes by {changes}, with {reliable or 'none'} of "
        f"{len(steps)} reliable over seeds.",
        "Each count is one fixed set of words, so this holds for these sets alone, and not for conservative "
        "words in general.",
    ]


def design_sentences(design: TrainingDesign, settings: AnalysisSettings) -> list[str]:
    sentences = [scores_sentence(design), unbeaten_sentence(design), *gap_sentences(design, settings)]
    return [sentence for sentence in sentences if sentence]


def form_sentences(form: Any, gaps: pd.DataFrame) -> list[str]:
    """`form` is a row of `accuracy_by_form`."""
    sentences = [
        f"Accuracy is {form.accuracy:.1%} (majority baseline {form.majority:.1%}) over "
        f"{plural(form.people, 'person', 'people')}."
    ]
    sentences += [
        f"The gap, {row.contrast}, is {with_interval(row.gap, row.low, row.high)} points "
        f"({row.compared}), generalising over {row.over}."
        for row in gaps[gaps["form"] == form.form].itertuples()
    ]
    return sentences
