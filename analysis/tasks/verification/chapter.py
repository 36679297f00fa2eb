"""The results on quantifier verification: each design's networks, people beside them, and vague words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.report.blocks import Chapter, Section, Table, Topic
from analysis.tasks.verification import people
from analysis.tasks.verification.finding import finding, lead_design, score_lines
from analysis.tasks.verification.gaps import families
from analysis.tasks.verification.mhasawade import beside_the_paper
from analysis.tasks.verification.networks import TrainingDesign, analyse_designs
from analysis.tasks.verification.sections import best_picture, network_sections, people_sections
from analysis.tasks.verification.sentences import design_sentences, design_size, design_title, form_sentences
from analysis.tasks.verification.styles import quantifier_styles
from analysis.tasks.verification.vague.chapter import vague_chapter
from stimuli.tasks.verification.quantifiers import Quantifier, read_quantifiers
from stimuli.tasks.verification.task import FORM_TITLES


def verification_chapter(dataset: Dataset) -> Chapter:
    keyless = dataset.items["truth"] == ""
    if not keyless.any():
        return _conservativity_chapter(dataset, dataset.left_to_the_task)
    trials = dataset.people.trials
    trials = trials[~trials["item"].isin(dataset.items["item"][keyless])]
    with_keys = dataset.recompute(replace(dataset.people, trials=trials), dataset.items[~keyless])
    parts = [vague_chapter(dataset), _conservativity_chapter(with_keys, dataset.left_to_the_task)]
    leads = bool(keyless.mean() > 0.5)
    return replace(_joined(*(parts if leads else parts[::-1])), leads=leads)


def _joined(first: Chapter, second: Chapter) -> Chapter:
    return Chapter(
        first.sections + second.sections,
        first.summary | second.summary,
        first.headlines | second.headlines,
        {
            topic: first.methods.get(topic, []) + second.methods.get(topic, [])
            for topic in first.methods | second.methods
        },
        notes=first.notes + second.notes,
        terminal=first.terminal + second.terminal,
        finding=first.finding + second.finding,
        opening=first.opening + second.opening,
    )


def _conservativity_chapter(dataset: Dataset, nobody_answered: bool) -> Chapter:
    """Of the items that have a key."""
    settings, items, tests = dataset.settings, dataset.items, dataset.people.tests
    designs = analyse_designs(dataset.runs, settings)
    contrasts = people.contrasts(items, [design.pair for design in designs])
    gaps = people.people_gaps(tests, items, contrasts)
    beside = people.network_gaps_on_items(designs, dataset.models, items, contrasts)
    correlations = people.correlations(dataset)
    forms = people.accuracy_by_form(tests, items)
    logits = people.logits(tests, items)
    used = {*items["quantifier"], *(name for design in designs for name in design.networks["quantifier"])}
    kinds = properties(read_quantifiers(dataset.study), used - {""})
    styles = quantifier_styles((row["quantifier"], row["conservative"]) for row in kinds.to_dict("records"))
    alone = nobody_answered and bool(designs)
    opening = [best_picture(lead_design(designs), settings, styles)] if alone else []

    headlines = {
        f"{design_title(design)} ({design_size(design)})": design_sentences(design, settings)
        for design in designs
    }
    who = "SIMULATED people" if dataset.people.simulated else "People"
    for row in forms.itertuples():
        headlines[f"{who}: {FORM_TITLES[row.form]}"] = form_sentences(row, gaps)
    summary = {
        "criterion": settings.criterion,
        "equivalence_margin": settings.equivalence_margin,
        "quantifiers": kinds,
        "designs": [_design_summary(design) for design in designs],
        "forms": forms,
        "people_gaps": gaps,
        "network_gaps": beside,
        "correlations": correlations,
        "regressions": [
            {"form": form, "logit": fit.summary, "notes": fit.notes} for form, fit in logits.items()
        ],
    }
    sections = [
        *people_sections(dataset, designs, gaps, beside, correlations, logits, styles),
        *network_sections(designs, settings, styles, {picture.name for picture in opening}),
        beside_the_paper(designs),
        _quantifiers(kinds),
    ]
    return Chapter(
        sections,
        {"conservativity": summary},
        headlines,
        _methods(dataset, designs, not gaps.empty),
        terminal=score_lines(designs) if alone else [],
        finding=finding(designs, gaps, "Simulated people" if dataset.people.simulated else "People"),
        opening=[*opening],
    )


def _methods(dataset: Dataset, designs: Sequence[TrainingDesign], has_gaps: bool) -> dict[Topic, list[str]]:
    models, analysis = [], []
    if designs:
        sizes = "; ".join(f"{design.run.short_name}: {design_size(design)}" for design in designs)
        models.append(
            "Following Mhasawade et al. (2018), LSTMs were trained on several quantifiers with many examples "
            f"and on two testing quantifiers with few ({sizes}). Each condition had one fixed set of "
            "training quantifiers, and the sets differed in how many were conservative."
        )
        analysis.append(
            "With networks as the units, we tested the gap in accuracy between the testing quantifiers in "
            "each condition by paired t-tests with Bonferroni's correction over a design's conditions. Where "
            "either word beat its baselines, we tested the gap's equivalence to zero by two one-sided tests "
            f"against ±{dataset.settings.equivalence_margin:g} points. Neighbouring conditions were "
            "compared by Welch's t-tests with Holm's correction. These tests generalise over seeds and "
            "scenes, and not over words or architectures."
        )
    if has_gaps:
        analysis.append(
            "People's gap between conservative and non-conservative quantifiers was tested by Clark's "
            "(1973) min F′, over people and over quantifiers or, where those were fewer than five, over "
            "scenes."
        )
    return {"models": models, "analysis": analysis}


def _design_summary(design: TrainingDesign) -> dict[str, Any]:
    return {
        "design": design.run.provenance["design"],
        "model": design.run.name,
        "networks": design.size,
        "steps": design.last_step,
        "testing": list(design.pair),
        "quantifiers": design.by_quantifier,
        "t_tests": families(design.tests),
        "gaps": design.gaps,
        "set_steps": design.set_steps,
        "slopes": design.slopes,
    }


def _quantifiers(kinds: pd.DataFrame) -> Section:
    if kinds.empty:
        return Section("")
    caption = (
        "Each quantifier Q(A)(B), from the sizes of the four zones. It is conservative if the things that "
        "are B but not A never matter, and increasing (decreasing) in a set if a true sentence stays true "
        "when that set grows (shrinks)."
    )
    shown = kinds.rename(columns={"monotone_in_a": "monotone in A", "monotone_in_b": "monotone in B"})
    return Section("Quantifiers", [Table("quantifiers", caption, kinds, shown, folded=True, of_people=False)])


def properties(defined: Mapping[str, Quantifier], used: Collection[str]) -> pd.DataFrame:
    """A row for each quantifier in use, which may be the mirror image of one that the study defines."""
    known = dict(defined)
    if not set(used) <= set(known):
        mirrors = [quantifier.mirror(defined) for quantifier in defined.values()]
        known |= {mirror.name: mirror for mirror in mirrors}
    return pd.DataFrame(
        {
            "quantifier": name,
            "true_when": quantifier.expression + (", with A and B exchanged" if quantifier.mirrored else ""),
            "conservative": quantifier.conservative,
            "monotone_in_a": quantifier.monotone("A"),
            "monotone_in_b": quantifier.monotone("B"),
        }
        for name, quantifier in known.items()
        if name in used
    )
