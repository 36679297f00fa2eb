"""A methods paragraph, filled in from this run's numbers."""

from collections.abc import Iterable, Sequence

from analysis.findings import Findings
from analysis.parts import Part
from analysis.report.flow import participant_flow
from stimuli.support.prose import plural


def methods_paragraph(findings: Findings, parts: Sequence[Part]) -> str:
    """The first of `parts` is the task's, which says how its models answered."""
    task, *others = parts
    versions = findings.provenance["versions"]
    sentences = [
        *(_people(findings) if findings.answered else [_items_alone(findings)]),
        *_models(findings),
        *task.methods,
        *_statistics(findings),
        *(sentence for part in others for sentence in part.methods),
        f"The analysis used yoked {versions['yoked']} on Python {versions['python']}, with random seed "
        f"{findings.provenance['seed']}.",
    ]
    return " ".join(sentences)


def _series(phrases: Iterable[str], word: str = "and") -> str:
    *rest, last = phrases
    return f"{', '.join(rest)} {word} {last}" if rest else last


def _items_alone(findings: Findings) -> str:
    return f"The study had {plural(len(findings.items), 'test item')}, and no participants."


def _people(findings: Findings) -> list[str]:
    counts, tests = findings.counts, findings.people.tests
    who = "SIMULATED participant" if findings.people.simulated else "participant"
    sentences = [
        f"In all, {plural(counts['participants'], who)} gave {plural(counts['responses'], 'response')} to "
        f"{plural(counts['items'], 'item')}."
    ]
    if repeats := counts["responses"] - len(findings.people.trials):
        sentences.append(
            f"Only a person's first answer to an item counted, which set aside {plural(repeats, 'repeat')}."
        )
    if rules := _rules(findings):
        sentences.append(f"Participants were excluded if they {_series(rules, 'or')}.")
    lost = participant_flow(findings)[0].lost
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in lost.items())
    excluded = f"We excluded {sum(lost.values()):,} ({reasons})" if lost else "Nobody was excluded"
    sentences.append(
        f"{excluded}, leaving {plural(counts['included'], 'participant')} and "
        f"{plural(len(tests), 'scored trial')} on {plural(tests['item'].nunique(), 'test item')}."
    )
    keyless = int(findings.items[findings.study.task.key].eq("").sum())
    if findings.study.task.typed and keyless < len(findings.items):
        sentences.append("An answer was right if it matched the key or a listed synonym.")
    if keyless:
        sentences.append(
            f"For the {plural(keyless, 'test item')} without a key, we scored agreement with the included "
            "participants' commonest answer, judging each person by the others alone and counting all ties."
        )
    return sentences


def _rules(findings: Findings) -> list[str]:
    """Those that could exclude somebody here."""
    rules, trials = findings.study.rules, findings.people.trials
    phrases = []
    if rules.max_catch_errors >= 0 and trials["kind"].eq("catch").any():
        phrases.append(f"made more than {plural(rules.max_catch_errors, 'error')} on catch trials")
    if rules.max_unanswered >= 0:
        limit = f"more than {plural(rules.max_unanswered, 'question')}" if rules.max_unanswered else ""
        phrases.append(f"left {limit or 'any question'} unanswered")
    if rules.flags:
        phrases.append(f"were flagged as {_series(rules.flags, 'or')}")
    phrases += [
        f"did not answer {_series(answers, 'or')} to “{question}”"
        for question, answers in rules.require.items()
        if answers
    ]
    return phrases


def _models(findings: Findings) -> list[str]:
    sentences = []
    if machines := findings.main_machines:
        covered = (f"{len(machine.scores):,} for {machine.run.name}" for machine in machines)
        sentences.append(
            f"Each model was scored{' in the same way' if findings.answered else ''} on as many of the "
            f"{plural(len(findings.items), 'test item')} as it could answer: {_series(covered)}."
        )
    if findings.missing:
        sentences.append(f"We could not run {_series(findings.missing)}.")
    return sentences


def _statistics(findings: Findings) -> list[str]:
    sentences = []
    if any(not machine.by_item.undefined for machine in findings.machines):
        by_cell = any(not machine.by_cell.undefined for machine in findings.machines)
        units = f"item and by {findings.study.task.cell_name}" if by_cell else "item"
        sentences.append(
            f"People's and models' scores were correlated by {units} (Pearson's r, with 95% intervals from "
            "Fisher's z)."
        )
    if (terms := findings.logit.terms) is not None:
        factors = dict.fromkeys(term.partition("[")[0].replace("_", " ") for term in terms["term"][1:])
        sentences.append(
            f"A plain logistic regression of {findings.measure} on {_series(factors or ['an intercept'])} "
            f"treated the {plural(findings.logit.trials, 'trial')} as independent."
        )
    return sentences
