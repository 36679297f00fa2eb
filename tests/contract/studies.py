"""Two numeric tasks that exist only here, and a study of any task with an effect planted in it."""

import random
import re
import shutil

import pandas as pd

from stimuli.measures import Measure
from stimuli.study import Study
from stimuli.support.tables import write_table
from stimuli.tasks import Task
from stimuli.templates import DEFAULT_TEMPLATE, TEMPLATES
from tests.editing import append, without_models

EFFECT = 2.0
"""Between the levels of `planted`: in log-odds of knowing the answer, or in a numeric measure's SDs."""


def truth(item, word=1):
    """What the item itself contributes to its value, in the same units. Higher is easier."""
    own = random.Random(f"{item['item']} {word}").uniform(-2.5, 2.5)
    return own + EFFECT * ((item.get("planted") == "up") - 0.5)


def word_values(task, item, middle=500):
    words = range(1, len(item["sentence"].split()) + 1)
    return [middle + task.simulated_sd * truth(item, word) for word in words]


class Acceptability(Task):
    name = "acceptability"
    measure = Measure("rating", limits=(1, 7))
    required = ("sentence",)
    groups = factors = ("verb",)
    group_name = "verb"
    simulated_sd = 0.7

    def typical_values(self, item):
        return [4 + self.simulated_sd * truth(item)]

    def as_trial(self, values):
        return {"response": str(round(values[0]))}


class Pace(Task):
    name = "pace"
    measure = Measure("reading time", limits=(0, float("inf")))
    unit = "word"
    required = ("sentence",)
    detail = "The time spent on each word."
    simulated_sd = 40

    def typical_values(self, item):
        return word_values(self, item, middle=400)


NUMERIC = {task.name: task for task in (Acceptability(), Pace())}


def templates_of(name):
    return [template for template in TEMPLATES if Study.template(template).task.name == name]


def planted_study(folder, name):
    """Its test items are `up` and `down` in turn, matched in all else. The task must be in TASKS."""
    if name in NUMERIC:
        shutil.copytree(TEMPLATES[DEFAULT_TEMPLATE] / "pages", folder / "pages")
        (folder / "study.toml").write_text(f'format = 1\ntask = "{name}"\n[design]\nlists = 2\n')
        rows = [{"sentence": f"Most owls saw {at} mice", "verb": f"verb {at % 5}"} for at in range(48)]
        rows += [{"sentence": f"Choose seven ({at})", "kind": "catch", "key": "7|6"} for at in range(5)]
        rows += [{"sentence": "This one is practice", "kind": "practice", "key": "7"}]
        write_table(pd.DataFrame(rows).fillna(""), folder / "items.csv")
    else:
        shutil.copytree(TEMPLATES[templates_of(name)[0]], folder)
        without_models(folder)
    items = Study(folder).items
    tests = items[items["kind"] == "test"].apply(truth, axis=1).sort_values().index
    items = items.assign(planted="")
    items.loc[tests[::2], "planted"], items.loc[tests[1::2], "planted"] = "up", "down"
    items = items[items["kind"] != "filler"]  # They only take time.
    write_table(items.drop(columns="item"), folder / "items.csv")
    path = folder / "study.toml"
    text = re.sub(r"^\[analysis\]\n(.+\n)*", "", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    path.write_text(text.replace('order = "per-participant"', 'order = "fixed"'), encoding="utf-8")
    append(path, '[analysis]\nfixed_effects = ["planted"]')
    return Study(folder)


def oracle(study):
    """A model that knows each item's `truth`: as the column `ease`, and as its response."""
    task, rows = study.task, []
    for item in study.items[study.items["kind"] == "test"].to_dict("records"):
        if task.measure.binary:
            right = truth(item) > 0
            keys = task.keys(item[task.key])
            errors = (text for text in task.likely_errors(item, study.lexicon) if text not in keys)
            responses = [keys[0] if right else next(errors)]
        else:
            responses = task.typical_values(item)
        rows += [
            {"item": item["item"], "word_position": at, "response": response, "ease": truth(item, at)}
            for at, response in enumerate(responses, 1)
        ]
    return pd.DataFrame(rows).drop(columns=[] if task.unit == "word" else "word_position")
