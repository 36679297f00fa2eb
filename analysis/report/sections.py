"""The sections that the report has whatever its task."""

from dataclasses import replace

import pandas as pd

from analysis.correlation import Correlation
from analysis.findings import Findings
from analysis.machines import chance_text
from analysis.report.blocks import Block, Picture, Points, Section, Table, Text
from analysis.report.figures import people_figure
from analysis.summary import people_sentence, summary
from analysis.views.base import TaskPart
from stimuli.errors import plural

MAX_ROWS_SHOWN = 1000


def report_sections(findings: Findings, part: TaskPart) -> list[Section]:
    if not findings.answered and part.reports_models:
        sections = [_overview(findings, part), *part.sections, _provenance(findings)]
    elif not findings.answered:
        sections = [_overview(findings, part), _factors(findings, part), *part.sections]
        sections += [_details(findings), _provenance(findings)]
    else:
        sections = [
            _overview(findings, part),
            _people(findings),
            _factors(findings, part),
            *part.sections,
            _regression(findings, part),
            _details(findings),
            _provenance(findings),
        ]
    return [section for section in sections if section.blocks]


def _pooled(table: Table, warning: str) -> Table:
    """A table over all test items is folded away, under a warning, where that mixes unlike things."""
    return replace(table, caption=f"{table.caption} {warning}", folded=True) if warning else table


def _interval(found: Correlation) -> str:
    return str(found).removeprefix("r = ").removeprefix("r ")


def _overview(findings: Findings, part: TaskPart) -> Section:
    blocks: list[Block] = [Text(f"{people_sentence(findings)} {part.pooling}".strip(), "lead")]
    if findings.measure == "agreement":
        blocks.append(
            Text(
                "Where an item has no key, an answer counts if it is the commonest that people gave (for a "
                "person, the commonest among the others; ties all count). This measures agreement, not "
                "accuracy."
            )
        )
    blocks += [
        Text(f"Missing model {name}: {reason}", "warning") for name, reason in findings.missing.items()
    ]
    blocks += [Points(heading, sentences) for heading, sentences in part.headlines.items()]
    if findings.machines and (findings.answered or not part.reports_models):
        cell = findings.study.task.cell_name
        shown = pd.DataFrame(
            {
                "model": machine.run.name,
                "method": machine.method,
                "covered": f"{len(machine.scores):,} of {len(findings.items):,}",
                findings.measure: machine.scores.mean(),
                "chance": chance_text(machine.run.provenance),
                "people": machine.human_accuracy,
                "r by item": _interval(machine.by_item),
                f"r by {cell}": _interval(machine.by_cell),
            }
            for machine in findings.machines
        )
        if not any(machine.by_cell.n for machine in findings.machines):
            shown = shown.iloc[:, :-1]
        data = pd.DataFrame(summary(findings)["models"])
        for name in ("r", "r_domain_pair"):
            data[[f"{name}_low", f"{name}_high"]] = [ends or [None, None] for ends in data.pop(f"{name}_ci")]
        caption = (
            f"Each model's {findings.measure} on the test items it has the words for, people's on the same "
            "items, and Pearson's correlation between the two, with a 95% interval."
        )
        if not findings.answered:
            shown = shown.loc[:, :"chance"]
            caption = "Each model's accuracy on the test items it has the words for."
        if any(run.is_skipgram_sweep for run in findings.runs):
            caption += " A sweep stands here by its best setting. Its own section counts every item."
        blocks.append(_pooled(Table("models", caption, data, shown, grouped=True), part.pooling))
    blocks += [Text(note, "note") for note in findings.notes]
    return Section("Summary", blocks)


def _people(findings: Findings) -> Section:
    people = findings.people.participants
    excluded = people[~people["included"]]
    accuracy = people["accuracy"][people["included"]].dropna()
    blocks: list[Block] = [Text(f"{len(excluded):,} of {plural(len(people), 'participant')} excluded.")]
    if not excluded.empty:
        table = excluded[["participant", "reason"]]
        blocks.append(
            Table("exclusions", "Who was excluded, and why.", table, table[:MAX_ROWS_SHOWN], len(table) > 12)
        )
    if not accuracy.empty:
        deviation = f", SD {accuracy.std():.2f}" if len(accuracy) > 1 else ""
        blocks += [
            Text(
                f"Among those included, {findings.measure} on test trials has mean {accuracy.mean():.2f}, "
                f"median {accuracy.median():.2f}{deviation} and range {accuracy.min():.2f} to "
                f"{accuracy.max():.2f}. Always giving the one answer that scores most often would score "
                f"{findings.majority:.2f}."
            ),
            Picture(
                "people",
                f"People's {findings.measure}, by participant and by item.",
                lambda: people_figure(accuracy, findings.items["human"], findings.measure, findings.majority),
            ),
        ]
    return Section("People", blocks)


def _factors(findings: Findings, part: TaskPart) -> Section:
    table = findings.accuracy_by_factor(without=part.factors)
    if table.empty:
        return Section("")
    chances = [f"People, majority baseline {findings.majority:.2f}"] if findings.answered else []
    chances += [f"{run.name}, chance {chance_text(run.provenance)}" for run in findings.runs]
    caption = (
        f"Mean item {findings.measure} in each group of items, for a model over those that it covers. "
        f"{'; '.join(chances)}."
    )
    # One column a model keeps the page readable; the file has every method.
    main = [
        machine.label for machine in findings.machines if machine.method == findings.main_method(machine.run)
    ]
    columns = ["people", *main] if findings.answered else _model_columns(findings)
    shown = table[["factor", "level", "items", *columns]].assign(factor=table["factor"].str.replace("_", " "))
    caption = f"{caption} {part.pooling}".strip()
    return Section("By kind of item", [Table("by_factor", caption, table, shown, grouped=True)])


def _model_columns(findings: Findings) -> list[str]:
    """With no people there is room for each model's coverage and, if it is the only one, all its methods."""
    columns = []
    for machine in findings.machines:
        if len(findings.runs) == 1 or machine.method == findings.main_method(machine.run):
            columns += [f"{machine.run.name}: covered", machine.label]
    return list(dict.fromkeys(columns))


def _regression(findings: Findings, part: TaskPart) -> Section:
    fit = findings.logit
    blocks: list[Block] = []
    if fit.terms is not None:
        caption = (
            f"Logistic regression of people's {findings.measure} on {fit.trials:,} trials (log-likelihood "
            f"{fit.log_likelihood:.1f}), with odds ratios and their 95% intervals. It treats trials as "
            "independent, so its standard errors are too small where people or items differ."
        )
        blocks.append(_pooled(Table("logit", caption, fit.terms), part.pooling))
    return Section("Regression", [*blocks, *(Text(note, "note") for note in fit.notes)])


def _details(findings: Findings) -> Section:
    task, people = findings.study.task, findings.people
    items = findings.items.set_index("item")
    shown = items[["label", "expected", "people", "human", "answers"]]
    shown = shown.rename(columns={"label": "item", "human": findings.measure, "answers": "people's answers"})
    if not findings.answered:
        shown = shown[["item", "expected"]]
    for machine in findings.machines:
        guesses = _commonest_responses(machine.answers)
        items = items.assign(
            **{f"{machine.label}: answer": guesses, f"{machine.label}: score": machine.scores}
        )
        if machine.method == findings.main_method(machine.run):
            shown = shown.assign(**{machine.label: guesses})
    whose = "people's and models'" if findings.answered else "the models'"
    blocks: list[Block] = [
        Table(
            "items",
            f"Each test item, with {whose} commonest answers.",
            items.reset_index(),
            shown[:MAX_ROWS_SHOWN],
            True,
        ),
    ]
    if findings.answered:
        everyone = people.participants
        blocks.append(Table("participants", "Each participant.", everyone, everyone[:MAX_ROWS_SHOWN], True))
    if not (cells := findings.accuracy_by(*task.cells).reset_index()).empty:
        cells = cells if findings.answered else cells.drop(columns="people")
        name = f"by_{task.cell_name.replace(' ', '_')}"
        blocks.append(Table(name, f"Mean item {findings.measure} by {task.cell_name}.", cells, folded=True))
    if findings.answered:
        first = people.trials[["participant", "item", "kind", "response", "correct"]][:MAX_ROWS_SHOWN]
        blocks.append(Table("trials", "Each answer, scored.", people.trials, first, True))
    return Section("Details", blocks)


def _commonest_responses(answers: pd.DataFrame) -> pd.Series:
    """For each item. A tie goes to the response that came first."""
    votes = answers.groupby(["item", "response"], sort=False)["item"].transform("size")
    ranked = answers.assign(votes=votes).sort_values("votes", ascending=False, kind="stable")
    return ranked.drop_duplicates("item").set_index("item")["response"]


def _provenance(findings: Findings) -> Section:
    provenance = findings.provenance
    rows = [("seed", provenance["seed"]), *provenance["versions"].items()]
    rows += [(entry["file"], f"SHA-256 {entry['sha256']}") for entry in provenance["inputs"]]
    rows += [
        (run.name, f"predictions SHA-256 {run.provenance['predictions_sha256']}") for run in findings.runs
    ]
    table = pd.DataFrame(rows, columns=["what", "value"]).astype(str)
    return Section(
        "Provenance", [Table("provenance", "Versions, the seed and the inputs.", table, folded=True)]
    )
