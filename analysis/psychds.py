"""Analysing what `yoked export --format psychds` wrote, so that it gives the study's own numbers."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.findings import Findings
from analysis.machines import ModelRun
from analysis.request import Request
from stimuli.errors import UserError
from stimuli.files import digest, file_digest, file_stem
from stimuli.items import item_columns
from stimuli.study import Study
from stimuli.tables import numbers, read_table, require_columns, truths

RESPONSES = "data/description-responses_data.csv"
NUMBERS = ("list", "position", "rt_ms", "assigned", "keystrokes")
TRUTHS = ("simulated", "automated", "pasted", "left_tab")
PREDICTED_NUMBERS = ("member", "rank", "similarity", "probability", "forced_probability")
PREDICTED_TRUTHS = ("covered", "trivial")
MODEL_ORDER = ("vectors", "lstm", "sweep", "language-model", "own")


@dataclass(frozen=True)
class DataSet:
    folder: Path

    @property
    def materials(self) -> Path:
        return self.folder / "materials"

    def responses(self, study: Study) -> pd.DataFrame:
        """As the store gives them, with the study's current keys."""
        path, columns = self.folder / RESPONSES, ("participant", *item_columns(study.task), "response")
        table = read_table(path, columns).rename(columns={"item_row_id": "row_id"})
        require_columns(table, columns, path)
        table = _typed(table, NUMBERS, TRUTHS)
        for name in table.columns.intersection(NUMBERS):
            if table[name].mod(1).eq(0).all():
                table[name] = table[name].astype(int)
        return study.with_current_keys(table)

    def with_shipped(
        self, runs: list[ModelRun], missing: dict[str, str], study: Study, items: pd.DataFrame
    ) -> tuple[list[ModelRun], dict[str, str]]:
        """A model whose files were not published has its predictions, if they are of these very items."""
        asked = items[["item", *study.task.required, study.task.key]].sort_values("item").to_numpy().tolist()
        words = [asdict(word) for word in study.lexicon.words]
        inputs = {"items_sha256": digest(asked), "words_sha256": digest(words)}
        shipped = {name: run for name in missing if (run := self._shipped(name, inputs))}
        if shipped:
            runs = sorted([*runs, *shipped.values()], key=lambda run: _place(run, study))
        return runs, {name: reason for name, reason in missing.items() if name not in shipped}

    def _shipped(self, name: str, inputs: dict[str, str]) -> ModelRun | None:
        stem = file_stem(name)
        path = self.materials / "predictions" / f"{stem}.csv"
        with suppress(OSError, ValueError, KeyError, TypeError):
            provenance = json.loads(path.with_suffix(".json").read_bytes())
            expected = inputs | {"predictions_sha256": file_digest(path)}
            if all(provenance[key] == value for key, value in expected.items()):
                table = _typed(read_table(path, ("item", "response")), PREDICTED_NUMBERS, PREDICTED_TRUTHS)
                scores = {
                    title: _scores(self.materials / "sweeps" / stem / f"{Path(title).name}.csv", entry)
                    for title, entry in provenance["tables"].items()
                }
                return ModelRun(name, provenance["kind"], table, provenance, scores)
        return None


def opened(request: Request) -> tuple[Request, DataSet | None]:
    """If a data set stands for the study or for the answers, the request for its study, and the data set."""
    folder, files = request.folder, request.responses
    if len(files) == 1 and _is_data_set(files[0]):
        shared = DataSet(files[0])
        own = folder is not None and not _is_data_set(folder)
        return replace(request, folder=folder if own else shared.materials, responses=()), shared
    files = [path / RESPONSES if _is_data_set(path) else path for path in files]
    if not _is_data_set(folder or Path()) or (files and folder is None):
        return replace(request, responses=files), None
    shared = DataSet(folder or Path())
    if request.out.resolve().is_relative_to((shared.folder / "data").resolve()):
        raise UserError(f"--out {request.out}: Psych-DS keeps data/ for data files. Name another folder.")
    return replace(request, folder=shared.materials, responses=files), None if files else shared


def in_content_order(findings: Findings) -> Findings:
    """People renamed and ordered by their answers, so that seeded resampling ignores what they are called."""
    people = findings.people
    content = people.trials.filter(["item", "list", "included", "correct", "rt_ms"])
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
        return table.sort_values("participant", kind="stable", ignore_index=True)

    trials, participants = relabelled(people.trials), relabelled(people.participants)
    return replace(findings, people=replace(people, trials=trials, participants=participants))


def _is_data_set(path: Path) -> bool:
    return (path / "dataset_description.json").is_file() and (path / "materials" / "study.toml").is_file()


def _typed(table: pd.DataFrame, numeric: tuple[str, ...], flags: tuple[str, ...]) -> pd.DataFrame:
    converted = {name: numbers(table[name]) for name in table.columns.intersection(numeric)}
    converted |= {name: truths(table[name]) for name in table.columns.intersection(flags)}
    return table.assign(**converted).reset_index(drop=True)


def _scores(path: Path, entry: dict[str, Any]) -> pd.DataFrame:
    text = entry["text_columns"]
    table = pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""])
    return table.fillna(dict.fromkeys(text, ""))


def _place(run: ModelRun, study: Study) -> tuple[int, int]:
    """Models come by kind, and then as study.toml lists them."""
    section = {"vectors": "vectors", "language-model": "language"}.get(run.kind, "")
    entries = study.settings.get("models", {}).get(section, [])
    names = [str(entry.get("name") or entry["source"]).removeprefix("hf:") for entry in entries]
    name, kind = run.name.removeprefix("hf:"), "sweep" if run.is_skipgram_sweep else run.kind
    return MODEL_ORDER.index(kind), names.index(name) if name in names else len(names)
