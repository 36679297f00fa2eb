"""The report on people's verification of quantifiers, with the networks beside them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from analysis.conservativity.designs import Design
from analysis.conservativity.sentences import correlation_of, with_interval
from analysis.findings import Findings
from analysis.forms import FORMS
from analysis.regression import Fit
from analysis.report.blocks import Block, Picture, Section, Table, Text
from analysis.views.verification_figures import agreement_figure, beside_figure


def people_sections(
    findings: Findings,
    designs: Sequence[Design],
    gaps: pd.DataFrame,
    beside: pd.DataFrame,
    correlations: pd.DataFrame,
    logits: Mapping[str, Fit],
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
            form=correlations["form"].map(FORMS),
            r=[str(correlation_of(row)) for row in correlations.itertuples()],
        )
        caption = "People's accuracy correlated with each model's, within each form."
        blocks.append(Table("correlations", caption, correlations, shown, grouped=True))
    forms = [
        # With one form, the report's own regression is this one.
        Section(FORMS[form], _form(findings, form) + (_regression(form, fit) if len(logits) > 1 else []), 3)
        for form, fit in logits.items()
    ]
    if not blocks and any(form.blocks for form in forms):
        blocks.append(Text("A gap needs answers to both conservative and non-conservative quantifiers."))
    return [Section("Conservativity in people", blocks), *forms]


def _regression(form: str, fit: Fit) -> list[Block]:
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
        form=gaps["form"].map(FORMS),
        gap=[with_interval(row.gap, row.low, row.high) for row in gaps.itertuples()],
    )


def _form(findings: Findings, form: str) -> list[Block]:
    items = findings.items[findings.items["form"].eq(form) & findings.items["people"].gt(0)].set_index("item")
    items = items[items["quantifier"] != ""]
    if items.empty:
        return []
    machines = [each for each in findings.main_machines if each.scores.index.isin(items.index).any()]
    scores = pd.DataFrame({"people": items["human"]} | {m.run.name: m.scores for m in machines}, items.index)
    keys = [items["conservativity"], items["quantifier"]]
    table = scores.groupby(keys).mean()
    true_share = items["expected"].eq("true").groupby(keys).mean()
    table.insert(0, "majority_baseline", true_share.where(true_share > 0.5, 1 - true_share))
    table.insert(0, "items", scores.groupby(keys).size())
    caption = "Mean item accuracy by quantifier, for people and for each model."
    blocks: list[Block] = [Table(f"quantifiers_{form}", caption, table.reset_index(), grouped=True)]
    if machines:
        caption = "People's accuracy against each model's. A point's area shows how many coincide."
        blocks.append(Picture(f"agreement_{form}", caption, lambda: agreement_figure(items, machines)))
    return blocks
