"""docs/reference.md has every command, flag, setting and key of summary.json, and no others."""

import json
import random
import re
import tomllib
from pathlib import Path
from typing import get_args

import click
import pytest

from analysis.load.importers.columns import ImportSettings
from analysis.settings import AnalysisSettings
from experiment.prolific.settings import Prolific
from experiment.recruiters import Recruiter
from experiment.settings import Experiment, Question
from experiment.wording import Wording
from models.registry import Models
from stimuli.exclusions import Rules
from stimuli.folder import SECTIONS, DesignSettings, Header
from stimuli.support.toml import Section
from stimuli.tasks import TASKS, task_sections
from stimuli.tasks.rating.settings import RatingSettings
from stimuli.tasks.reading.settings import ReadingSettings
from stimuli.tasks.verification.quantifiers import OwnQuantifier
from stimuli.tasks.verification.settings import VerificationSettings
from tests.analysis.preregistration import planning
from yoked.cli import main

REFERENCE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
CLASSES = {
    "design": DesignSettings,
    "quantifiers": OwnQuantifier,
    "verification": VerificationSettings,
    "rating": RatingSettings,
    "reading": ReadingSettings,
    "exclusions": Rules,
    "experiment": Experiment,
    "recruiter": Recruiter,
    "prolific": Prolific,
    "questions": Question,
    "wording": Wording,
    "models": Models,
    "analysis": AnalysisSettings,
    "import": ImportSettings,
}
# The reference describes each of these objects once, and says where it recurs.
SAME_SHAPE = {
    r"^likeness\.no_exclusions\.(?!changes)": "likeness.",
    r"^regression\.mixed_by_form\.(?!form)": "regression.",
    r"^regression\.mixed_rt\.(?!trimming)": "regression.mixed.",
    r"^conservativity\.regressions\.logit\.": "regression.logit.",
    r"^typed_answers\.(accepted|rejected|undecided_slips)\.": "typed_answers.wrong.",
    r"^skipgram\.person_place_object\.": "skipgram.",
    r"^skipgram\.partial_metrics\.best\.": "skipgram.partial_metrics.mean.",
    r"^skipgram\.by_size_and_context\.": "skipgram.by_size.",
    r"^preregistration\.under_frozen_rules\.(?!plan)": "preregistration.comparisons.",
    r"^(provenance\.(models|versions))\..*": r"\1",
}
LANGUAGE_MODEL = """
[[models.language]]
source = "hf:google/flan-t5-small"
answer_tokens = 1
prompts = []
prompt_texts.bare = "{item}"
"""
ANALOGIES = f"""
format = 1
design.lists = 1
{LANGUAGE_MODEL}
[[models.vectors]]
source = "missing.txt"

[[models.skipgram]]
corpus = "corpus.txt"
sweeps = ["contexts", "corpus size"]
grid = {{dims = [8], window = [2], positional = [false], sentences = [1000]}}
training = {{min_count = 1, subsample = 0, epochs = 5}}

[[models.language_lstm]]
corpus = "corpus.txt"
networks = 1
training = {{dims = 8, layers = 1}}
"""
VERIFICATION = f"""
format = 1
task = "verification"
design.lists = 3
verification = {{forms = ["english", "nonce"], quantifiers = ["all", "only"], scenes = 6, examples = 4}}
{LANGUAGE_MODEL}
[[models.quantifier_lstm]]
designs = ["balanced"]
runs = 1
networks = 2
steps = 2
training_items = 20
testing_items = 20
test_items = 20
"""
READING = """
format = 1
task = "reading"

[[models.language_lstm]]
corpus = "corpus.txt"
networks = 1
training = {dims = 8, layers = 1}
"""


def part(heading):
    return re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", REFERENCE, re.DOTALL | re.MULTILINE)[1]


def rows(text):
    """The cells of each table row that starts with code."""
    return [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in text.splitlines()
        if line.startswith("| `")
    ]


def code(cell):
    return re.findall(r"`([^`]+)`", cell)


def commands(group=main, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_commands_and_flags():
    described = {}
    for first, *_ in rows(part("Commands")):
        if name := re.match(r"`yoked ([a-z -]*[a-z])", first):
            flags = described[name[1]] = set()
        flags.update(re.findall(r"--[a-z-]+", first))
    assert described == {
        name: {
            flag
            for option in command.params
            if isinstance(option, click.Option)
            for flag in (*option.opts, *option.secondary_opts)
        }
        for name, command in commands()
    }


def tables(kind, name, prefix=""):
    """Each key's table, name and class. A list of sections is a table of its own; others have dotted keys."""
    for key, field in kind.model_fields.items():
        listed = [entry for entry in get_args(field.annotation) if is_section(entry)]
        if listed:
            yield from tables(listed[0], f"{name}.{key}")
        elif is_section(field.annotation):
            yield from tables(field.annotation, name, f"{prefix}{key}.")
        else:
            yield (name, prefix + key), kind


def is_section(kind):
    return isinstance(kind, type) and issubclass(kind, Section)


def described_settings():
    for heading, text in re.findall(r"^### ([^\n]*)(.*?)(?=^### |\Z)", part("study.toml"), re.S | re.M):
        for keys, defaults, *_ in rows(text):
            each = code(defaults) if defaults.startswith("`") else [None] * len(code(keys))
            for key, default in zip(code(keys), each, strict=True):
                yield (heading.strip("[]"), key), default, defaults


@pytest.fixture(scope="module")
def settings():
    assert set(CLASSES) == {*SECTIONS, *task_sections()}
    classes = [("The top", Header), *CLASSES.items(), *(("wording", task.wording) for task in TASKS.values())]
    return {key: owner for name, kind in classes for key, owner in tables(kind, name)}


def test_the_keys_of_study_toml(settings):
    assert sorted(key for key, *_ in described_settings()) == sorted(settings)


def test_the_defaults_of_study_toml(settings):
    """A default is TOML in backticks, or "required", or words for what an unset key means."""
    for (table, key), default, cell in described_settings():
        kind, name = settings[table, key], key.rpartition(".")[2]
        field = kind.model_fields[name]
        assert field.is_required() == (cell == "required"), (table, key)
        if default is None:
            assert field.is_required() or not field.default, (table, key)
            continue
        value = tomllib.loads(f"value = {default}")["value"]
        if kind is Prolific:  # Sums are written in pounds, and held in pence.
            value = getattr(kind(**{name: value}), name)
        assert value == field.default, (table, key)


def paths(value, parent=""):
    if isinstance(value, list):
        for entry in value:
            yield from paths(entry, parent)
    elif isinstance(value, dict):
        for key, entry in value.items():
            yield parent + key
            yield from paths(entry, f"{parent}{key}.")


def as_described(path):
    for pattern, described in SAME_SHAPE.items():
        path = re.sub(pattern, described, path)
    return path


def compared(yoked, folder):
    yoked("lists", folder)
    yoked("simulate", folder, "--participants", 18, "--careless", 0.3)
    yoked("compare", folder)
    return json.loads((folder / "results" / "summary.json").read_bytes())


@pytest.fixture
def analogies(yoked, folder):
    """A run with a missing model, a language model, both sweeps and an accepted answer."""
    header, *lines = (folder / "words.csv").read_text(encoding="utf-8").splitlines()
    words = [line.split(",") for line in lines if re.search(",(person|place|object|time),", line)]
    words = [word for word in words if "universal" in word]
    (folder / "words.csv").write_text("\n".join([header, *map(",".join, words)]), encoding="utf-8")
    sentences = random.Random(1).choices([f"{word} {' '.join(rest[:3])}" for word, *rest in words], k=2000)
    (folder / "corpus.txt").write_text("\n".join(sentences), encoding="utf-8")
    (folder / "study.toml").write_text(ANALOGIES, encoding="utf-8")
    (folder / "typed-answers.csv").write_text(
        "item,answer,counts_as,decision\neverybody:nobody::always,always,never,accept\n", encoding="utf-8"
    )
    return compared(yoked, folder)


@pytest.fixture
def verification(yoked, tmp_path):
    folder = tmp_path / "verification"
    yoked("new", folder, "--template", "conservativity")
    (folder / "study.toml").write_text(VERIFICATION, encoding="utf-8")
    return compared(yoked, folder)


@pytest.fixture
def keyless(yoked, tmp_path):
    rows = [f"few,Few are blue.,{'X' * blue:A<4},{blue < 2}" for blue in range(5)]
    answers, model, out = tmp_path / "answers.csv", tmp_path / "model.csv", tmp_path / "keyless"
    model.write_text("\n".join(["word,sentence,scene,response", *rows]))
    people = (f"p{person},{row}" for person in range(5) for row in rows)
    answers.write_text("\n".join(["participant,word,sentence,scene,response", *people]))
    yoked("compare", "--responses", answers, "--predictions", model, "--out", out)
    return {"acceptance": json.loads((out / "summary.json").read_bytes())["acceptance"]}


@pytest.fixture
def judged(yoked, tmp_path):
    """Each task's own part, from four people and a model that gives probabilities."""
    found, shares = {}, '"{""1"": 0.5, ""2"": 0.25}"'
    for task, columns, cells in (
        ("rating", "sentence,condition", "{},c{}"),
        ("choice", "context,option_1,option_2", "{},1,2"),
        ("cloze", "stem", "{}"),
    ):
        items = [cells.format(f"Item {number}", number % 2) for number in range(5)]
        answers, model, out = tmp_path / f"{task}.csv", tmp_path / "mine.csv", tmp_path / task
        rows = (f"p{who},{item},{1 + (who > at)}" for who in range(4) for at, item in enumerate(items))
        answers.write_text("\n".join([f"participant,{columns},response", *rows]))
        model.write_text(
            "\n".join([f"{columns},response,option_probabilities", *(f"{item},1,{shares}" for item in items)])
        )
        yoked("compare", "--responses", answers, "--task", task, "--predictions", model, "--out", out)
        found[task] = json.loads((out / "summary.json").read_bytes())[task]
    return found


@pytest.fixture
def read(yoked, tmp_path):
    """Six people on a Latin square of six sets, with a number for each word and a sweep."""
    rng, table, out = random.Random(1), tmp_path / "times.csv", tmp_path / "read"
    rows = [
        f"p{who},{at},{level},{at} a b {level} c d e,{position},r{position // 4},{position * at % 5},"
        f"{rng.randint(200, 500)}"
        for who in range(6)
        for at in range(6)
        for level in ["xy"[(who + at) % 2]]
        for position in range(1, 8)
    ]
    table.write_text(
        "\n".join(["participant,item_set,condition,sentence,word_position,region,bits,rt_ms", *rows])
    )
    (tmp_path / "study.toml").write_text(READING)
    (tmp_path / "corpus.txt").write_text("a b x c d e\na b y c d e\n" * 500)
    yoked("compare", tmp_path, "--responses", table, "--predictor", "bits", "--out", out)
    found = json.loads((out / "summary.json").read_bytes())
    reading, mixed = found["reading"], found["regression"]["mixed"]
    for name, alike in (("region_models", mixed), ("region_tests", mixed["tests"][0])):
        assert all(row.keys() > alike.keys() for row in reading[name])
        reading[name] = [{key: row[key] for key in row.keys() - alike.keys()} for row in reading[name]]
    return {"reading": reading, "learning_curves": found["learning_curves"]}


@pytest.fixture
def preregistered(yoked, tmp_path):
    """Frozen before and after people answered."""
    folder = planning.small_study(tmp_path / "planned")
    yoked("freeze", folder)
    planning.take_part(folder, 4)
    planning.configure(folder, exclusions__max_catch_errors=1)
    yoked("freeze", folder)
    return {"preregistration": planning.planned(folder)[1]}


@pytest.mark.slow
@pytest.mark.network
def test_the_keys_of_summary_json(analogies, verification, keyless, judged, read, preregistered):
    described = set()
    for parent, keys, _ in rows(part("summary.json")):
        described.update(f"{code(parent)[0]}.{key}".lstrip(".") for key in code(keys))
    assert described == set(
        map(as_described, paths([analogies, verification, keyless, judged, read, preregistered]))
    )
