"""The study folder as it can be published: without its secrets, and with its models' predictions."""

import copy
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, get_args
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import tomli_w

from experiment.base import Files
from experiment.export.people import decided_answers
from experiment.recruiters import Outcome
from experiment.settings import Settings
from experiment.wording import PAGES
from stimuli.answers import decisions
from stimuli.lists.files import INPUTS_FILE, list_numbers, read_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import file_stem, find_file, read_bytes
from stimuli.support.tables import read_table, table_file_text

MARK = "(withheld)"
EMAIL = r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"


class Redactor:
    """With `contacts`, the study's contact, its address and every email address go too."""

    def __init__(self, settings: Settings, contacts: bool) -> None:
        recruiter, experiment = settings.recruiter, settings.experiment
        query = dict(parse_qsl(urlsplit(recruiter.completion_url).query))
        secrets = [recruiter.completion_url, query.get("credit_token", ""), experiment.database]
        secrets += map(recruiter.chosen_code, get_args(Outcome))
        secrets += [experiment.contact.strip(), experiment.url.rstrip("/")] if contacts else []
        patterns = [rf"(?<![^\W_]){re.escape(text)}(?![^\W_])" for text in filter(None, secrets)]
        patterns = sorted(patterns, key=len, reverse=True) + ([EMAIL] if contacts else [])
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self(inner) for inner in value]
        return self._pattern.sub(MARK, value) if self._pattern and isinstance(value, str) else value


# Only what is named here is published, so a new section or key stays private until it is added.
PUBLIC = (
    "format",
    "title",
    "task",
    "seed",
    "design",
    "exclusions",
    "questions",
    "wording",
    "models",
    "analysis",
)
PUBLIC_EXPERIMENT = ("per_list", "timeout_minutes", "wave")
DOWNLOADS = ("hf:", "gensim:")


def materials(study: Study, settings: Settings, responses: pd.DataFrame) -> Files:
    redact = Redactor(settings, contacts=True)
    files: Files = {}
    keys = (*PUBLIC, *study.task.sections)
    public = {key: copy.deepcopy(value) for key, value in study.settings.items() if key in keys}
    public["experiment"] = settings.experiment.model_dump(include=set(PUBLIC_EXPERIMENT))
    public["wording"] = redact(public.get("wording", {}))
    for question in public.get("questions", []):
        question["text"] = redact(question["text"])

    usual = [find_file(study.folder / name) for name in study.task.item_files]
    for path in study.item_files:
        name = path.name if path in usual else public.setdefault("items", f"items/{path.name}")
        files[name] = read_bytes(path)
    lists = [f"lists/list_{number}.csv" for number in list_numbers(study)]
    for name in (study.words_path.name, f"lists/{INPUTS_FILE}", *lists):
        if (study.folder / name).is_file():
            files[name] = read_bytes(study.folder / name)
    shown = [study.task.instructions(table.to_dict("records")) for table in read_lists(study).values()]
    for name in dict.fromkeys((*PAGES, *shown)):
        files[f"pages/{name}.md"] = redact(study.page(name)) + "\n"

    # Not their documents, in which the researcher may have written anything.
    for path in sorted(study.plans_folder.glob("plan-[0-9]*.json")):
        files[f"{study.plans_folder.name}/{path.name}"] = read_bytes(path)

    entries = list(_model_entries(public, study))
    for number, entry in enumerate(entries, 1):
        files |= _without_paths(entry, study, f"models/{number}")
    predictions = _predictions(study, entries, public.get("models", {}))
    if study.decisions_path:
        tables = [name for name in predictions if name.startswith("predictions/") and name.endswith(".csv")]
        answers = [responses, *(read_table(study.folder / name, ("item", "response")) for name in tables)]
        files[decisions.FILE] = table_file_text(decided_answers(study, answers))
    return (
        {"study.toml": tomli_w.dumps({key: value for key, value in public.items() if value != {}})}
        | files
        | predictions
    )


def _model_entries(settings: dict[str, Any], study: Study) -> Iterator[dict[str, Any]]:
    models = settings.get("models", {})
    for entries in models.values() if isinstance(models, dict) else [None]:
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise UserError(f"{study.settings_path}, [models]: start each model with [[models.KIND]].")
        yield from entries


def _without_paths(entry: dict[str, Any], study: Study, folder: str) -> Files:
    """Vectors, corpora and networks keep their name alone. Prompts and tables are small, and come along."""
    files: Files = {}

    def brought(written: str) -> str:
        path, name = study.folder / Path(written).expanduser(), PureWindowsPath(written).name
        if not path.is_file():
            return name
        files[f"{folder}/{name}"] = read_bytes(path)
        return f"{folder}/{name}"

    for key in ("source", "corpus"):
        if isinstance(entry.get(key), str) and not entry[key].startswith(DOWNLOADS):
            entry[key] = PureWindowsPath(entry[key]).name
    if "file" in entry:
        entry["file"] = brought(str(entry["file"]))
    if isinstance(entry.get("prompts"), list):
        entry["prompts"] = [brought(str(prompt)) for prompt in entry["prompts"]]
    return files


def _predictions(study: Study, entries: list[dict[str, Any]], models: dict[str, Any]) -> Files:
    """The cached answers of the study's models, but not of those that were only tried in a command."""
    sources = {entry.get("source") for entry in entries}
    files: Files = {}
    for path in sorted((study.folder / "predictions").glob("*.json")):
        try:
            provenance = json.loads(path.read_bytes())
            settings, stem = provenance["settings"], file_stem(provenance["model"])
            hashes = {f"predictions/{stem}.csv": provenance["predictions_sha256"]}
            hashes |= {f"sweeps/{stem}/{name}.csv": of["sha256"] for name, of in provenance["tables"].items()}
            found = {name: (study.folder / name).read_bytes() for name in hashes}
        except (OSError, ValueError, KeyError, TypeError):
            continue  # As in the cache itself, a damaged entry is one that was never made.
        if "source" in settings:
            names = {"", *(entry.get("name") for entry in entries)}
            wanted = settings["source"] in sources and settings.get("name", "") in names
        elif "corpus" in settings:
            wanted = ("skipgram" if "sweep" in settings else "language_lstm") in models
        else:
            wanted = provenance["kind"] == "lstm" and any(kind.endswith("lstm") for kind in models)
        if wanted and all(hashlib.sha256(found[name]).hexdigest() == hashes[name] for name in hashes):
            files |= {f"predictions/{stem}.json": path.read_bytes(), **found}
    return files
