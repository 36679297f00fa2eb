"""What the measures of likeness add to the results."""

from typing import Any

import pandas as pd

from analysis.findings import Findings
from analysis.likeness import sentences
from analysis.likeness.exclusions import changes
from analysis.likeness.order import in_content_order
from analysis.likeness.results import Likeness, likeness, with_everyone
from analysis.likeness.sections import TITLE, likeness_sections, titled
from analysis.parts import Part


def likeness_part(findings: Findings) -> Part:
    if findings.people.tests.empty:
        return Part()
    findings = in_content_order(findings)
    forms = {form: likeness(stratum) for form, stratum in findings.strata.items()}
    everyone = {
        form: likeness(with_everyone(found.findings))
        for form, found in forms.items()
        if _has_excluded(found.findings)
    }
    headlines = []
    for form, found in forms.items():
        own = sentences.headlines(found, everyone.get(form), brief=len(forms) > 1)
        headlines += [titled(form, " ".join(own))] if form else own
    if not findings.machines:
        headlines.insert(0, "No model was run, so there is none to compare with people.")
    summary = [
        {"form": form or None, **_summary(found), "no_exclusions": _again(found, everyone.get(form))}
        for form, found in forms.items()
    ]
    return Part(
        sections=likeness_sections(forms, everyone),
        summary={"likeness": summary},
        headlines={TITLE: headlines},
        methods=sentences.methods(list(forms.values()), repeated=bool(everyone)),
    )


def _has_excluded(findings: Findings) -> bool:
    trials = findings.people.trials
    return bool((~trials["included"] & trials["kind"].eq("test")).any())


def _summary(found: Likeness) -> dict[str, Any]:
    models = found.models
    return {
        "participants": found.participants,
        "items": found.items,
        "reliability": found.split_half.reliability,
        **found.ceiling.columns("ceiling"),
        "undefined": found.split_half.undefined,
        **found.human_kappa.columns("kappa_people"),
        "models": _records(models.ranked.merge(models.mistakes)) if models else [],
        "differences": _records(models.pairs) if models else [],
        "controls": models.controls.names if models else [],
        "predictors": _records(models.predictors) if models else [],
    }


def _again(found: Likeness, everyone: Likeness | None) -> dict[str, Any] | None:
    if everyone is None:
        return None
    changed = changes(found.models, everyone.models) if found.models and everyone.models else []
    return {**_summary(everyone), "changes": changed}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))
