"""Writes stored/ and recorded/ with release 1. From this repository's root:

    git worktree add ../release-1 41dea5f
    PYTHONPATH=../release-1:. python -P -m tests.release_1.record

Run it only to add to the fixtures. A test that fails has found a broken promise, and is not mended here.
Databases get fresh secrets, so no two runs give the same bytes.
"""

import csv
import hashlib
import inspect
import io
import json
import os
import random
import re
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import chdir
from dataclasses import fields
from itertools import permutations
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest import mock
from urllib.parse import quote, urlencode

import click
import tomli_w
from click.testing import CliRunner

import yoked
from tests.release_1 import calls
from tests.release_1.kept import (
    RECORDED,
    SITES,
    STORED,
    STUDIES,
    files_in,
    pack,
    recruiter_id,
    send,
    write_files,
)
from tests.serving import application
from yoked.cli import main

RELEASE = "41dea5f"
START = 1_735_732_800.0
"""1 January 2025. Every place has long expired, so the exports are the same on any later day."""

PAGES = {
    "pages/consent.md": "# Consent\n\nYou may stop at any time.\n",
    "pages/instructions.md": "# Instructions\n\nAnswer each question.\n",
    "pages/debrief.md": "# Thank you\n\nThat was all.\n",
}
SECRETS = {
    "data/dashboard-password": "password of a fixture\n",
    "data/simulation-secret": "secret of a fixture\n",
}

ANALOGY = """\
format = 1
title = "Analogies of release 1"
task = "analogy"
seed = 7
items = "square.csv"

[design]
lists = 2
order = "per-participant"

[exclusions]
max_catch_errors = 1
max_unanswered = 1
flags = ["pasted", "too_fast", "automated"]
min_median_rt_ms = 300
require.native = ["Yes"]

[experiment]
per_list = 6
timeout_minutes = 30
contact = "lab@example.org"
wave = "main"
database = ""
url = "https://study.example.org"
behind_proxy = false
store_ip = true

[recruiter]
name = "prolific"
completion_code = "DONE1234"
no_consent_code = "NOPE1234"
full_code = "FULL1234"

[prolific]
reward = 1.50
minutes = 10
description = "Solve short word puzzles."
devices = ["desktop", "tablet"]
project = "project1"
max_spend = 130
max_bonus = 5
filters.age = {min = 18, max = 65}
filters.fluent-languages = ["English"]

[[questions]]
name = "native"
text = "Is English your first language?"
when = "before"
choices = ["Yes", "No"]
required = true

[[questions]]
name = "comments"
text = "Any comments?"

[wording]
language = "en-GB"
direction = "ltr"
agree = "Count me in"
analogy = "{a} : {a_star} :: {b} :"

[analysis]
waves = ["main"]
include_surplus = false
fixed_effects = ["value", "unit", "detail"]
participant_slopes = ["unit"]
item_slopes = []
rt_min_ms = 250
rt_max_sd = 2.5
frequency_language = "en"

[import.columns]
participant = "who"
response = "typed"

[[models.vectors]]
source = "vectors.txt"
name = "tiny vectors"
most_frequent = 14
lower_case_only = true
term_case = "commonest"

[[models.grounded_lstm]]
name = "grounded LSTM"
exposure = "frequency"
language = "en"
networks = 2
steps = 60
batch_size = 16
learning_rate = 0.02
weight_decay = 0.2
layers = 1
units = 8
dimensions = 4

[[models.predictions]]
file = "mine.csv"
name = "my table"
"""

# A data set has these models' predictions without their files, so analysing it trains and loads nothing.
PRIVATE_MODELS = """
[[models.skipgram]]
corpus = "corpus.txt"
sweeps = ["contexts", "corpus size"]
grid = {dims = [8], window = [2], positional = [false, true], static = [true], sentences = [100, 300]}
training = {min_count = 1, subsample = 0, epochs = 20, learning_rate = 0.1}

[[models.language]]
source = "network"
prompts = ["plain"]
prompt_texts.bare = "{item}"
answer_tokens = 1
device = "cpu"
"""

VERIFICATION = """\
format = 1
title = "Sentences of release 1"
task = "verification"
seed = 3

[verification]
forms = ["english", "nonce"]
quantifiers = ["all", "only", "at least three"]
scenes = 6
sizes = [8, 10]
nonce_word = "blick"
examples = 4
display_ms = 1500

[[quantifiers]]
name = "at least three"
expression = "both >= 3"
sentence = "At least three {A} are {B}."

[design]
lists = 4
order = "fixed"

[exclusions]
max_catch_errors = 1
max_unanswered = 0
flags = ["left_tab"]

[experiment]
per_list = 4
timeout_minutes = 30
wave = "main"

[recruiter]
name = "sona"
completion_url = "https://school.example.org/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code=X"

[[questions]]
name = "age"
text = "How old are you?"
when = "before"

[[questions]]
name = "comments"
text = "Any comments?"
when = "after"

[wording]
true_label = "Yes"
false_label = "No"
true_key = "Y"
false_key = "N"

[analysis]
waves = ["main", "pilot"]
include_surplus = true
criterion = 0.6
equivalence_margin = 5

[[models.quantifier_lstm]]
name = "LSTM"
designs = ["paper"]
runs = 1
networks = 3
training = ["not all"]
testing = ["all", "only"]
max_entities = 10
training_items = 200
testing_items = 100
test_items = 40
epochs = 1
steps = 101
evaluate_every = 50
batch_size = 8
learning_rate = 0.02
layers = 1
units = 8
engine = "kernel"

[[models.predictions]]
file = "mine.csv"
"""

PSITURK = {
    "config.txt": """\
[Task Parameters]
experiment_code_version = 1.2
num_conds = 2
num_counters = 2
cutoff_time = 30
allow_repeats = false
browser_exclude_rule = MSIE, tablet
contact_email_on_error = lab@example.org

[Server Parameters]
port = 22362
login_username = researcher
login_pw = password of a fixture
behind_proxy = false

[Database Parameters]
database_url = sqlite:///participants.db
""",
    "templates/ad.html": '<a href="/consent?hitId={{ hitid }}&assignmentId={{ assignmentid }}'
    '&workerId={{ workerid }}">Begin</a>\n',
    "templates/consent.html": '<a href="/exp?hitId={{ hitid }}&assignmentId={{ assignmentid }}'
    '&workerId={{ workerid }}">I agree</a>\n',
    "templates/exp.html": "{{ uniqueId }} {{ condition }} {{ counterbalance }} {{ adServerLoc }} {{ mode }}\n"
    "{{ codeversion }} {{ contact_address }}\n",
    "templates/stage.html": '<div id="stimulus"></div>\n',
    "static/js/task.js": "var psiTurk = new PsiTurk(uniqueId, adServerLoc, mode);\n",
    "static/favicon.ico": "icon\n",
    "custom.py": '''\
"""Uses every name of psiTurk's that release 1 provides."""

from json import loads

from flask import Blueprint, jsonify, request
from psiturk.db import db_session, init_db
from psiturk.experiment_errors import ExperimentError, InvalidUsageError
from psiturk.models import Participant
from psiturk.psiturk_config import PsiturkConfig
from psiturk.user_utils import PsiTurkAuthorization, nocache

config = PsiturkConfig()
config.load_config()
auth = PsiTurkAuthorization(config)
custom_code = Blueprint("custom_code", __name__)


def init_app(app):
    init_db()


@custom_code.route("/compute_bonus")
@nocache
def compute_bonus():
    if "uniqueId" not in request.args:
        raise InvalidUsageError("uniqueId is missing")
    user = Participant.query.filter(Participant.uniqueid == request.args["uniqueId"]).first()
    if user is None:
        raise ExperimentError("improper_inputs")
    user.bonus = 0.25 * sum(trial["trialdata"]["hit"] for trial in loads(user.datastring)["data"])
    db_session.add(user)
    db_session.commit()
    return jsonify(bonusComputed="success")


@custom_code.route("/everybody")
@auth.requires_auth
def everybody():
    return jsonify(workers=sorted(user.workerid for user in Participant.query.all()))
''',
}

PARADIGM = {
    "person": ("everybody", "nobody"),
    "object": ("everything", "nothing"),
    "place": ("everywhere", "nowhere"),
    "time": ("always", "never"),
}
WORDS = [word for pair in PARADIGM.values() for word in pair]


class Clock:
    now = START

    def __call__(self):
        return self.now


clock = Clock()


def run(*arguments):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def table(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header.split(), *rows])
    return text.getvalue()


def keep_json(name, value, indent=1):
    write_files(RECORDED, {f"{name}.json": json.dumps(value, indent=indent) + "\n"})


def keep_files(name, files):
    path = RECORDED / f"{name}.tar.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for member, content in files.items():
            info = tarfile.TarInfo(member)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


# The folders, as their researchers wrote them.


def analogy_folder(rng):
    words = [
        (word, domain, "universal", polarity, {"nobody": "no one|noone"}.get(word, ""), "test", marking)
        for domain, pair in PARADIGM.items()
        for word, polarity in zip(pair, ("increasing", "decreasing"), strict=True)
        for marking in ["unmarked" if domain == "time" else "marked"]
    ]
    words.append(("anybody", "person", "existential", "increasing", "", "scoring", "marked"))
    tests = [
        (*source[::step], *target[::step])
        for source, target in permutations(PARADIGM.values(), 2)
        for step in (1, -1)
    ]

    def own():
        """Later versions use the names of these columns for things of their own."""
        return rng.choice(("high", "low")), rng.choice(("word", "phrase")), rng.choice(("fine", "coarse"))

    items = [
        ("practice", "man", "woman", "king", "queen", "", "", ""),
        ("catch", "hot", "cold", "wet", "dry", "", "", ""),
        ("catch", "big", "bigger", "small", "smaller|littler", "", "", ""),
        ("filler", "tea", "cup", "café", "", "", "", ""),
        *(("test", *terms, *own()) for terms in tests),
    ]
    square = [
        (1, "regular", "walk", "walked", "jump", "jumped", *own()),
        (1, "irregular", "sing", "sang", "jump", "jumped", *own()),
        (2, "regular", "cat", "cats", "pen", "pens", *own()),
        (2, "irregular", "foot", "feet", "pen", "pens", *own()),
    ]
    vectors = [
        [word, *(round((at in (number // 2, 4 + number % 2)) + rng.gauss(0, 0.45), 3) for at in range(6))]
        for number, word in enumerate([*WORDS, "anybody", "walk", "walked", "jump", "jumped", "Dog"])
    ]
    mine = [
        (*terms[:3], terms[3] if rng.random() < 0.6 else rng.choice(WORDS), round(rng.random(), 2))
        for terms in tests[:-2]
    ]
    elsewhere = [
        (f"lab{person}", *terms, terms[3] if rng.random() < 0.7 else "anybody")
        for person in range(1, 5)
        for terms in tests[:8]
    ]
    files = {
        "study.toml": ANALOGY,
        "words.csv": table("word domain force polarity synonyms use morphology", words),
        "items.csv": table("kind a a_star b b_star value unit detail", items),
        "square.csv": table("item_set condition a a_star b b_star value unit detail", square),
        "vectors.txt": "".join(" ".join(map(str, row)) + "\n" for row in vectors),
        "mine.csv": table("a a_star b response probability", mine),
        "elsewhere.csv": table("who a a_star b b_star typed", elsewhere),
    }
    return write_files(Path("analogy"), PAGES | files)


def verification_folder(rng):
    items = [
        ("practice", "There is a blue circle.", 2, 2, 2, 2, "true", 0),
        ("catch", "There is a blue square.", 2, 3, 4, 2, "true", ""),
        ("catch", "There is a circle.", 0, 0, 5, 5, "false", ""),
        ("filler", "The picture is crowded.", 5, 5, 5, 5, "", ""),
    ]
    files = {
        "study.toml": VERIFICATION,
        "items.csv": table("kind sentence a_only both b_only neither truth display_ms", items),
        "pages/instructions-nonce.md": "# A new word\n\nLearn what it means.\n",
    }
    folder = write_files(Path("verification"), PAGES | files)
    mine = [
        (row.item, row.truth if rng.random() < 0.6 else "true", round(rng.random(), 2))
        for row in yoked.items(folder).query("kind == 'test'").itertuples()
    ]
    return write_files(folder, {"mine.csv": table("item response probability", mine)})


def private_models(folder, rng):
    """A corpus, and an untrained language model of a few kilobytes."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    sentences = (
        f"{domain} {pair[side]} {('up', 'down')[side]} {rng.choice(WORDS)}\n"
        for _ in range(50)
        for domain, pair in PARADIGM.items()
        for side in (0, 1)
    )
    write_files(folder, {"corpus.txt": "".join(sentences), "study.toml": ANALOGY + PRIVATE_MODELS})
    vocabulary = {word: at for at, word in enumerate(["<end>", "<unknown>", ".", *WORDS, "jumped", "pens"])}
    tokeniser = Tokenizer(models.WordLevel(vocabulary, "<unknown>"))
    tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
    special = {"eos_token": "<end>", "unk_token": "<unknown>"}
    PreTrainedTokenizerFast(tokenizer_object=tokeniser, **special).save_pretrained(folder / "network")
    torch.manual_seed(1)
    sizes = {"vocab_size": len(vocabulary), "n_embd": 16, "n_layer": 1, "n_head": 1, "initializer_range": 1.0}
    GPT2LMHeadModel(GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)).save_pretrained(folder / "network")


# The browsers.


class Browser:
    """Logs each request with its reply."""

    def __init__(self, app, name):
        self.app, self.log = app, []
        self.token, self.rng = hashlib.sha256(name.encode()).hexdigest(), random.Random(name)

    def exchange(self, request):
        clock.now += 2
        reply = send(self.app, request)
        assert reply.status_code == 200, reply.text
        self.log.append(request | {"reply": reply.json})
        return reply


class Participant(Browser):
    """Sends what experiment/static/study.js and outbox.js send."""

    def __init__(self, app, folder, name, skill=0.75, careless=False, native="Yes", **evidence):
        super().__init__(app, name)
        self.skill, self.careless, self.evidence = skill, careless, evidence
        self.answers = {"native": native, "age": str(20 + len(name)), "comments": '=1+1, "naïve"\nand more'}
        self.setup = json.loads(re.search(r'id="setup">(.*?)</script>', app.test_client().get("/").text)[1])
        self.query = {key: recruiter_id(f"{key} {name}") for key in self.setup["parameters"]}
        self.typed, self.items = self.setup["task"] == "analogy", yoked.items(folder).to_dict("records")

    def post(self, route, message):
        request = {"method": "POST", "path": f"/api/{route}", "json": message}
        return self.exchange(request | {"headers": {"Authorization": f"Bearer {self.token}"}}).json

    def arrive(self):
        return self.post("arrive", {"query": self.query})

    def consent(self, agreed=True):
        decision = {"agreed": agreed, "version": self.setup["consentVersion"], "automated": False}
        session = self.post("consent", {"query": self.query, **decision})
        assert session["state"] == ("active" if agreed else "declined"), session
        self.trials = [self.answer(**trial) for trial in session.get("trials", [])]
        return self

    def begin(self, count=None):
        self.arrive()
        self.consent().questions("before")
        self.done = len(self.trials[:count])
        for trial in self.trials[:count]:
            self.save(trial)
        return self

    def carry_on(self):
        for trial in self.trials[self.done :]:
            self.save(trial)
        self.questions("after")
        assert self.post("finish", {"query": self.query})["state"] == "finished"
        return self

    def save(self, *trials):
        self.post("save", {"trials": list(trials), "answers": {}})

    def questions(self, when):
        names = [question["name"] for question in self.setup["questions"] if question["when"] == when]
        self.post("save", {"trials": [], "answers": {name: self.answers[name] for name in names}})

    def answer(self, position, item, practice=None):
        shown, key = (("a", "a_star", "b"), "b_star") if self.typed else (("sentence", "scene"), "truth")
        row = next(row for row in self.items if all(row[name] == item[name] for name in shown))
        right = row[key].split("|")[0] or ("=mug" if self.typed else "true")
        wrong = {"true": "false", "false": "true"}.get(right) or self.rng.choice([*WORDS, right + right[-1]])
        chance = self.skill + random.Random(row["item"]).uniform(-0.35, 0.35)
        knows = not self.careless if row["kind"] == "catch" else self.rng.random() < chance
        response = "" if item.get("example") else right if knows else wrong
        if self.typed and self.rng.random() < 0.3:
            response = {"nobody": "No one"}.get(response, f"{response.title()} ")
        return {
            "position": position,
            "response": response,
            "rt_ms": round(self.rng.lognormvariate(7.4, 0.3)),
            "keystrokes": len(response) if self.typed else None,
            "pasted": False,
            "left_tab": False,
            **self.evidence,
        }


class Worker(Browser):
    """Sends what experiment/psiturk/static/psiturk.js and outbox.js send for a task of six trials."""

    def __init__(self, app, name):
        super().__init__(app, name)
        self.link = {"hitId": "HIT1", "assignmentId": f"TASK{name}", "workerId": f"WORKER{name}"}
        self.id, self.queued, self.done = f"WORKER{name}:TASK{name}", 0, 0
        self.sync = f"/sync/{quote(self.id)}"

    def request(self, method, path, **body):
        headers = {"Cookie": f"yoked_browser={self.token}"}
        return self.exchange({"method": method, "path": path, "headers": headers, **body})

    def visit(self, page):
        return self.request("GET", f"/{page}?{urlencode(self.link | {'mode': 'live'})}")

    def entries(self, *entries):
        batch = [
            {"id": f"{int(clock.now * 1000)}-{number:09}-k3j9x", "kind": kind, "value": value}
            for number, (kind, value) in enumerate(entries, self.queued)
        ]
        self.queued += len(batch)
        self.request("POST", f"{self.sync}/entries", json={"entries": batch})

    def event(self, name, value):
        return "event", {"eventtype": name, "value": value, "timestamp": int(clock.now * 1000), "interval": 0}

    def load(self):
        page = self.visit("exp").text
        self.log[-1]["text"] = page
        self.request("GET", self.sync)
        self.entries(self.event("initialized", None), self.event("window_resize", [1280, 720]))
        self.entries(("field", {"useragent": "Mozilla/5.0"}), ("field", {"mode": "live"}))
        self.request("POST", "/inexp", data={"uniqueId": self.id})
        return self

    def begin(self, count):
        self.visit("pub")
        self.visit("consent")
        return self.load().answer(count)

    def answer(self, count):
        for number in range(self.done, count):
            data = {"phase": "TEST", "word": WORDS[number], "hit": self.rng.random() < 0.7, "by": self.id}
            trial = {"uniqueid": self.id, "current_trial": number, "dateTime": int(clock.now * 1000)}
            self.entries(("trial", trial | {"trialdata": data}))
        self.done = count
        return self

    def carry_on(self):
        self.answer(6).entries(("question", {"engagement": "7"}), ("question", {"comments": "=naïve"}))
        self.request("GET", f"/compute_bonus?{urlencode({'uniqueId': self.id})}")
        self.request("GET", "/health")
        self.request("GET", f"/complete?{urlencode({'uniqueId': self.id, 'mode': 'live'})}")
        return self


def collect(folder):
    """Fills a study's database, and returns those who may come back."""
    settings = (folder / "study.toml").read_text()
    run("simulate", folder, "--participants", 1)
    write_files(folder, {"study.toml": settings.replace('wave = "main"', 'wave = "pilot"')})
    with application(folder) as app:
        Participant(app, folder, "pilot").begin().carry_on()
    write_files(folder, {"study.toml": settings})
    with application(folder) as app:

        def person(name, **habits):
            return Participant(app, folder, name, **habits)

        late = person("late").begin(2)
        clock.now += 3600
        person("careless", careless=True).begin().carry_on()
        flagged = {"pasted": True} if late.typed else {"left_tab": True}
        person("flagged", **flagged).begin().carry_on()
        if late.typed:
            person("foreign", native="No").begin().carry_on()
        person("declines").consent(agreed=False)
        person("leaves").begin(3).post("withdraw", {})
        person("regrets").begin().carry_on().post("withdraw", {})
        preview = person("preview")
        preview.query = {"preview": ""}
        preview.begin(2)
        # With the two who stop halfway, these take the last places, so the late one is surplus.
        finishers = [
            person(f"person{number}", skill=0.6 + 0.02 * number).begin().carry_on()
            for number in range(10 if late.typed else 14)
        ]
        waiting, reloading = person("waiting").begin(5), person("reloading").begin(6)
        late.carry_on()
        reading = person("reading")
    return waiting, reloading, finishers[0], reading


def resume(app, waiting, reloading, finished, reading):
    for person in (waiting, reloading, finished, reading):
        person.app, person.log = app, []
    # The reply to the last save was lost, so it is sent again with the answers given since.
    waiting.save(*waiting.trials[waiting.done - 1 : waiting.done + 2])
    waiting.done += 2
    waiting.carry_on()
    reloading.arrive()
    reloading.carry_on()
    finished.arrive()
    finished.post("withdraw", {})
    # This one had the consent form open. A withdrawal has just freed a place.
    reading.consent().questions("before")
    reading.done = 0
    reading.carry_on()
    return [*waiting.log, *reloading.log, *finished.log, *reading.log]


def collect_psiturk(folder):
    with application(folder) as app:
        first = Worker(app, "0001").begin(6).carry_on()
        first.request("GET", f"/worker_submitted?{urlencode({'uniqueId': first.id})}")
        Worker(app, "0002").begin(6).carry_on()
        quitter = Worker(app, "0003").begin(2)
        quitter.request("POST", "/quitter", data={"uniqueId": quitter.id})
        Worker(app, "0004").begin(6).carry_on()
        run("forget", folder, "WORKER0004", "--yes")
        return Worker(app, "0005").begin(3), Worker(app, "0006").begin(2)


def resume_psiturk(app, waiting, reloading):
    repeat = waiting.log[-1]
    for worker in (waiting, reloading):
        worker.app, worker.log = app, []
    waiting.exchange(repeat)
    waiting.carry_on()
    reloading.load().carry_on()
    headers = {"Authorization": "Basic cmVzZWFyY2hlcjpwYXNzd29yZCBvZiBhIGZpeHR1cmU="}  # As in config.txt.
    reloading.exchange({"method": "GET", "path": "/everybody", "headers": headers})
    return [*waiting.log, *reloading.log]


# What release 1 makes of the folders.


def accept_a_slip(folder):
    path = folder / "typed-answers.csv"
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    slips = [row for row in rows if row["likely"]]
    slips[0]["decision"], slips[1]["decision"] = "accept", "reject"
    path.write_text(table(" ".join(rows[0]), [row.values() for row in rows]), "utf-8")


def keep_export(name, folder, *flags):
    with tempfile.TemporaryDirectory() as out:
        run("export", folder, "--out", out, *flags)
        keep_files(name, files_in(Path(out)))


def keep_results(name, out):
    files = files_in(out)
    keep_files(name, {key: files[key] for key in files if re.match(r"summary|tables/.*csv", key)})


def keep_folder(name, folder):
    files = files_in(folder)
    pack(name, {key: files[key] for key in files if not key.startswith("results/")})


def routes(folder):
    """A stranger's request for each route, with the status that it gets."""
    from experiment.dashboard.routes import mount
    from experiment.sites import open_site

    site = open_site(folder)
    with site.open_store() as database:
        app = site.create_app(database)
        mount(app, site, database)
        examples = {
            "/static/<path:filename>": "/static/js/task.js" if folder.name == "psiturk" else None,
            "/dashboard/static/<path:filename>": None,
            "/<path:name>": "/stage.html",
        }
        requests = [
            {"method": method, "path": path.replace("<unique_id>", "NOBODY:NONE")}
            for rule in app.url_map.iter_rules()
            if (path := examples.get(rule.rule, rule.rule))
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
        ]
        statuses = {f"{sent['method']} {sent['path']}": send(app, sent).status_code for sent in requests}
    assert not {404, 405} & set(statuses.values()), statuses
    return statuses


def command_tree(command, path=()):
    tree = {" ".join(path): [parameter(entry) for entry in command.params]}
    for name, inner in getattr(command, "commands", {}).items():
        tree |= command_tree(inner, (*path, name))
    return tree


def parameter(entry):
    info, kind = entry.to_info_dict(), entry.type
    ends = [getattr(kind, end) for end in ("min", "max") if not getattr(kind, f"{end}_open", True)]
    return {
        "flags": [*entry.opts, *entry.secondary_opts] if isinstance(entry, click.Option) else [],
        "accepts": [str(value) for value in getattr(kind, "choices", ends) if value is not None],
        **{key: info.get(key) for key in ("required", "multiple", "nargs", "is_flag")},
        # A default that is worked out, such as the number of cores, differs between machines.
        **({} if callable(info["default"]) else {"default": info["default"]}),
    }


def entry_points():
    from analysis.compare import compare

    commands = {"analysis.compare": compare, "yoked": main}
    commands |= {"stimuli": main.commands["lists"], "models": main.commands["predict"]}
    commands |= {"experiment": main.commands["serve"]}
    return {
        module: [
            *(flag for entry in command.params for flag in parameter(entry)["flags"]),
            *getattr(command, "commands", ()),
        ]
        for module, command in commands.items()
    }


def api():
    def described(entry):
        default = {} if entry.default is entry.empty else {"default": repr(entry.default)}
        return {"name": entry.name, "positional": entry.kind is entry.POSITIONAL_OR_KEYWORD, **default}

    functions = [name for name in yoked.__all__ if inspect.isfunction(getattr(yoked, name))]
    return {
        "names": yoked.__all__,
        "results": [field.name for field in fields(yoked.Results)],
        "functions": {
            name: [described(entry) for entry in inspect.signature(getattr(yoked, name)).parameters.values()]
            for name in functions
        },
    }


def every_key():
    """Three study.toml files that have every key and every choice between them.

    The keys are taken from release 1's own classes, so that none is missed. No model can run on these
    studies' items and files, so checking them trains nothing.
    """
    from analysis.importers.columns import ImportSettings
    from analysis.settings import AnalysisSettings
    from experiment.prolific.settings import Prolific
    from experiment.recruiters import Recruiter
    from experiment.settings import Experiment, Question
    from experiment.wording import Wording
    from models.registry import Models
    from stimuli.exclusions import Rules
    from stimuli.quantifiers import OwnQuantifier
    from stimuli.settings import Section
    from stimuli.study import SECTIONS, Design, Header
    from stimuli.verification.settings import VerificationSettings

    sections = {
        **{"design": Design, "quantifiers": list[OwnQuantifier], "verification": VerificationSettings},
        **{"exclusions": Rules, "experiment": Experiment, "recruiter": Recruiter, "prolific": Prolific},
        **{"questions": list[Question], "wording": Wording, "models": Models},
        **{"analysis": AnalysisSettings, "import": ImportSettings},
    }
    assert set(sections) == set(SECTIONS)
    # For the keys whose default cannot be written, or would not do.
    given = {
        Header: {"format": 1, "items": "items.csv"},
        Design: {"lists": 4},
        OwnQuantifier: {"name": "two", "expression": "both == 2", "sentence": "Two {A} are {B}."},
        VerificationSettings: {"quantifiers": ["two"], "scenes": 2},
        Rules: {"require": {"native": ["Yes"]}},
        Experiment: {"per_list": 2, "url": "https://study.example.org"},
        Recruiter: {"completion_url": "https://example.org/done?credit_token=t"},
        Prolific: {"reward": 1.5, "minutes": 10, "description": "Puzzles", "max_spend": 99, "max_bonus": 5},
        Question: {"name": "native", "text": "Native?", "choices": ["Yes", "No"]},
        AnalysisSettings: {"fixed_effects": []},
        ImportSettings: {"columns": {"participant": "who"}},
    }
    given = {kind.__name__: values for kind, values in given.items()} | {
        "VectorSettings": {"source": "vectors.txt", "most_frequent": 10},
        "QuantifierLSTMSettings": {"steps": 10, "learning_rate": 0.01},
        "SweepSettings": {"corpus": "absent.txt"},
        "Grid": {"dims": [8], "window": [2], "positional": [True], "static": [True]},
        "LanguageSettings": {"source": "absent", "context_tokens": 64, "prompt_texts": {"bare": "{item}"}},
        "TableSettings": {"file": "mine.csv"},
    }
    refused = {"SkipGramSettings": ("dims", "window", "positional", "static")}  # These belong in `grid`.

    def filled(kind, turn, default=None):
        inner = get_args(kind)[0] if get_origin(kind) is list else None
        if get_origin(kind) is Literal:
            assert len(get_args(kind)) <= 3
            return get_args(kind)[turn % len(get_args(kind))]
        if get_origin(inner) is Literal:
            return list(get_args(inner))
        if inspect.isclass(inner) and issubclass(inner, Section):
            return [filled(inner, turn)]
        if not (inspect.isclass(kind) and issubclass(kind, Section)):
            return default
        return {
            name: filled(field.annotation, turn, field.default)
            for name, field in kind.model_fields.items()
            if name not in refused.get(kind.__name__, ())
        } | given.get(kind.__name__, {})

    files = {}
    for turn, task in enumerate(("analogy", "analogy", "verification")):
        settings = filled(Header, turn) | {name: filled(kind, turn) for name, kind in sections.items()}
        settings["task"] = task
        if task == "analogy":
            del settings["verification"]
        else:
            del settings["models"]["quantifier_lstm"]
        files[f"{task}-{turn + 1}.toml"] = tomli_w.dumps(settings).encode()
    return files


def record():
    rng = random.Random(1)
    folders = [analogy_folder(rng), verification_folder(rng), write_files(Path("psiturk"), PSITURK)]
    for folder in folders:
        write_files(folder, SECRETS)
        name = folder.name
        with mock.patch("time.time", clock):
            if name in STUDIES:
                run("lists", folder)
            returning = collect(folder) if name in STUDIES else collect_psiturk(folder)
            if name == "analogy":
                run("prolific", "bonus", folder, "--amount", "0.50", "--already-paid", "--yes")
            stopped = clock.now
        if name in STUDIES:
            run("compare", folder)
            if name == "analogy":
                accept_a_slip(folder)
                run("compare", folder)
            keep_results(f"{name}/results", folder / "results")
            keep_export(f"{name}/psiturk", folder, "--format", "psiturk")
        keep_export(f"{name}/export", folder)
        keep_export(f"{name}/export-with-ids", folder, "--recruiter-ids")
        run("backup", folder, "--out", Path("backups", f"{name}.sqlite"))
        keep_folder(name, folder)

        later = shutil.copytree(folder, Path("later", name))
        with mock.patch("time.time", clock), application(later) as app:
            log = (resume if name in STUDIES else resume_psiturk)(app, *returning)
        keep_json(f"{name}/resuming", {"stopped_at": stopped, "requests": log}, indent=None)
        keep_export(f"{name}/export-after-resuming", later, "--recruiter-ids")
    keep_folder("backups", Path("backups"))
    keep_json("routes", {name: routes(Path("later", name)) for name in SITES})

    returned = {name: json.dumps(calls.rows(call(Path()))).encode() for name, call in calls.TABLES.items()}
    keep_files("api/tables", {f"{name}.json": content for name, content in returned.items()})
    keep_results("api/results", calls.compare(Path()).report.parent)
    run("import", "analogy/elsewhere.csv", *calls.IMPORT_FLAGS, "--out", "imported/responses.csv")
    keep_files("analogy/imported", files_in(Path("imported")))

    private_models(Path("analogy"), rng)
    run("predict", "analogy")
    run("export", "analogy", "--format", "psychds", "--out", "psychds")
    keep_folder("psychds", Path("psychds"))
    run("compare", "psychds", "--out", "psychds-results")
    keep_results("psychds/results", Path("psychds-results"))

    keep_json("commands", command_tree(main))
    keep_json("entry-points", entry_points())
    keep_json("api", api())
    pack("every-key", every_key())


if __name__ == "__main__":
    checkout = Path(yoked.__file__).parents[1]
    head = subprocess.run(["git", "-C", checkout, "rev-parse", "HEAD"], capture_output=True, text=True).stdout
    assert head.startswith(RELEASE), f"{checkout} is not release 1"
    for old in (STORED, RECORDED):
        shutil.rmtree(old, ignore_errors=True)
    for variable in ("YOKED_DATABASE", "PROLIFIC_TOKEN"):
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["YOKED_CACHE"] = str(Path(scratch, "cache"))
        record()
