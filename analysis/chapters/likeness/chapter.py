"""What the measures of likeness add to the results."""

from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.chapters.likeness import sentences
from analysis.chapters.likeness.cautions import cautions
from analysis.chapters.likeness.results import Likeness, likeness, with_everyone
from analysis.chapters.likeness.sections import TITLE, likeness_sections, opening_figure, titled
from analysis.dataset import Dataset
from analysis.report.blocks import Chapter
from stimuli.support.files import digest


def likeness_chapter(dataset: Dataset) -> Chapter:
    if dataset.people.tests.empty:
        return Chapter()
    dataset = in_content_order(dataset)
    forms = {form: likeness(stratum) for form, stratum in dataset.strata.items()}
    everyone = {
        form: likeness(with_everyone(found.dataset))
        for form, found in forms.items()
        if _has_excluded(found.dataset)
    }
    headlines = []
    for form, found in forms.items():
        own = sentences.headlines(found, everyone.get(form), brief=len(forms) > 1)
        headlines += [titled(dataset, form, " ".join(own))] if form else own
    summary = [
        {"form": form or None, **_summary(found), "no_exclusions": _again(found, everyone.get(form))}
        for form, found in forms.items()
    ]
    return Chapter(
        sections=likeness_sections(dataset, forms, everyone),
        summary={"likeness": summary},
        headlines={TITLE: headlines},
        methods={"analysis": sentences.methods(dataset, list(forms.values()), repeated=bool(everyone))},
        finding=sentences.finding(dataset, forms),
        opening=opening_figure(dataset, forms),
        warnings=[
            titled(dataset, form, text)
            for form, found in forms.items()
            for text in cautions(found, everyone.get(form))
        ],
    )


def _has_excluded(dataset: Dataset) -> bool:
    trials = dataset.people.trials
    return bool((~trials["included"] & trials["kind"].eq("test")).any())


def _summary(found: Likeness) -> dict[str, Any]:
    models = found.models
    return {
        "participants": found.participants,
        "items": found.units,
        "reliability": found.split_half.reliability,
        **found.ceiling.columns("ceiling"),
        "undefined": found.split_half.undefined,
        **found.human_kappa.columns("kappa_people"),
        "models": models.ranked.merge(models.mistakes) if models else [],
        "differences": models.pairs if models else [],
        "controls": found.controls.names,
        "predictors": found.predictors,
    }


def _again(found: Likeness, everyone: Likeness | None) -> dict[str, Any] | None:
    if everyone is None:
        return None
    return {**_summary(everyone), "changes": sentences.changes(found, everyone)}


def in_content_order(dataset: Dataset) -> Dataset:
    """People renamed and ordered by their answers, so that seeded splits ignore what they are called."""
    if (people := dataset.people).norms:
        return dataset
    content = people.trials.filter(["item", "list", "included", dataset.measure.column, "rt_ms"])
    content = content.astype({"rt_ms": float} if "rt_ms" in content else {}).astype(str).fillna("")
    # The text only breaks ties, since an export takes ids out of it.
    rows = zip(content.to_numpy().tolist(), people.trials["response"].fillna("").tolist(), strict=True)
    trials_of: dict[str, list[tuple[list[str], str]]] = {}
    for person, row in zip(people.trials["participant"].tolist(), rows, strict=True):
        trials_of.setdefault(person, []).append(row)
    hashes = {
        person: (digest(sorted(scored for scored, _ in own)), digest(sorted(own)))
        for person, own in trials_of.items()
    }
    labels = {person: f"{at:09d}" for at, person in enumerate(sorted(hashes, key=hashes.__getitem__))}

    def relabelled(table: pd.DataFrame) -> pd.DataFrame:
        table = table.assign(participant=table["participant"].map(labels).astype(str))
        return table.sort_values("participant", kind="stable")

    trials, participants = relabelled(people.trials), relabelled(people.participants)
    return replace(dataset, people=replace(people, trials=trials, participants=participants))
