"""The five parts, from what is known of the study and what each chapter says that it did."""

from collections.abc import Sequence
from typing import get_args

from analysis.chapters.methods.materials import materials
from analysis.chapters.methods.participants import participants
from analysis.chapters.methods.procedure import procedure
from analysis.dataset import Dataset
from analysis.report.blocks import Chapter, Topic
from analysis.report.glossary import Glossary
from models.base import Predictions
from stimuli.support.prose import joined, plural

KINDS = {"vectors": "word vectors", "language-model": "a language model"}
REVISION_CHARACTERS = 12


def methods_parts(dataset: Dataset, chapters: Sequence[Chapter], glossary: Glossary) -> dict[str, str]:
    """A paragraph under each heading. A part with nothing to say is left out."""
    first: dict[Topic, list[str]] = {
        "participants": participants(dataset),
        "materials": materials(dataset),
        "procedure": procedure(dataset),
        "models": _models(dataset.runs),
        "analysis": _scoring(dataset),
    }
    last: dict[Topic, list[str]] = {"analysis": [_software(dataset)]}
    parts = {}
    for topic in get_args(Topic):
        theirs = [glossary.prose(text) for one in chapters for text in one.methods.get(topic, [])]
        if sentences := [*first[topic], *theirs, *last.get(topic, [])]:
            parts[topic.capitalize()] = " ".join(sentences)
    return parts


def _models(runs: Sequence[Predictions]) -> list[str]:
    """The one place in the prose where a model has its full source."""
    if not runs:
        return []
    named = []
    for run in runs:
        facts = run.provenance | run.provenance.get("settings", {})
        about = [KINDS.get(run.kind, ""), facts.get("source") or run.name]
        if isinstance(revision := facts.get("revision"), str):
            about.append(f"revision {revision[:REVISION_CHARACTERS]}")
        about = [text for text in about if text and text != run.short_name]
        named.append(run.short_name + (f" ({', '.join(about)})" if about else ""))
    return [f"We used {plural(len(runs), 'model')}: {joined(named)}."]


def _scoring(dataset: Dataset) -> list[str]:
    task, items = dataset.study.task, dataset.items
    keyless, sentences = int(items[task.key].eq("").sum()) * dataset.measure.binary, []
    if dataset.people.norms and dataset.measure.binary:
        sentences.append("Each norm was taken as the share of people who gave the key.")
    if task.typed and keyless < len(items) and (dataset.models or not dataset.people.norms):
        sentences.append("An answer was right if it matched the key or a listed synonym.")
    if keyless and dataset.answered:
        sentences.append(
            f"For the {plural(keyless, 'test item')} without a key, we scored agreement: an answer scored 1 "
            "if it was the commonest among the included participants, 1/k if it was one of k tied commonest "
            f"answers, and otherwise 0{', by the same rule for people and models' * bool(dataset.models)}."
        )
    return sentences


def _software(dataset: Dataset) -> str:
    versions = dataset.provenance["versions"]
    return (
        f"The analysis used yoked {versions['yoked']} on Python {versions['python']}, with random seed "
        f"{dataset.provenance['seed']}."
    )
