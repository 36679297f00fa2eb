"""A small study with an effect planted in it, and its planned comparisons without the rest of the report."""

import random
import tomllib

import pandas as pd
import tomli_w

from analysis import pipeline
from analysis.chapters.likeness.chapter import likeness_chapter
from analysis.chapters.mixed.chapter import mixed_chapter
from analysis.chapters.overview import as_json
from analysis.load.request import Request
from analysis.preregistration.chapter import preregistration_chapter
from stimuli.lists.files import write_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from tests.serving import Person, application

LEVELS = {"Easy": 0.85, "hard": 0.3, "middle": 0.6}
ITEMS = [
    {"a": f"a{at}", "a_star": f"x{at}", "b": f"b{at}", "b_star": f"y{at}", "level": level, "size": size}
    for at, (level, size) in enumerate([(level, size) for level in LEVELS for size in ("big", "small")] * 5)
]
SETTINGS = {
    "format": 1,
    "design": {"lists": 1},
    "exclusions": {"max_catch_errors": 0},
    "experiment": {"per_list": 12},
    "models": {"predictions": [{"file": "good.csv"}, {"file": "others.csv"}]},
    "analysis": {"fixed_effects": ["level", "size"], "primary": ["good", "level: hard vs easy"]},
}


def small_study(folder):
    """`good` knows which items are hard. `odd` has three methods that do not, and `ease` gives numbers."""
    new_study(folder)
    (folder / "words.csv").write_text("word,domain,synonyms,use\ny0,thing,why,scoring\n")
    catch = {"a": "c", "a_star": "cc", "b": "d", "b_star": "dd", "kind": "catch"}
    pd.DataFrame([*ITEMS, catch]).to_csv(folder / "items.csv", index=False)
    (folder / "study.toml").write_text(tomli_w.dumps(SETTINGS))
    terms, rng = pd.DataFrame(ITEMS), random.Random(1)
    asked = terms[["a", "a_star", "b"]]
    asked.assign(response=terms["b_star"].where(terms["level"] != "hard", "no")).to_csv(folder / "good.csv")
    others = [
        asked.assign(model="odd", method=method, response=[rng.choice([y, "no"]) for y in terms["b_star"]])
        for method in ("baseline", "offset", "my way")
    ]
    others.append(asked.assign(model="graded", ease=terms["level"].map(LEVELS)))
    pd.concat(others).to_csv(folder / "others.csv", index=False)
    write_lists(Study(folder))
    return folder


def take_part(folder, count, careless=0, seed=1):
    """Real people, through the routes. The first few fail the catch trial, and find easy items hard."""
    rng, keys = random.Random(seed), {item["a"]: item for item in ITEMS}
    with application(folder) as app:
        for number in range(count):
            person, trials = Person(app, folder), []
            person.consent()
            for trial in person.trials:
                item = keys.get(trial["item"]["a"], {"b_star": "dd"})
                chance = LEVELS.get(item.get("level"), 1)
                right = rng.random() < (1 - chance if number < careless else chance)
                response = item["b_star"] if right else "my name is Ada"
                trials.append({"position": trial["position"], "response": response, "rt_ms": 0})
            person.post("save", {"trials": trials})
            person.finish()


def configure(folder, **changes):
    """Sets keys of study.toml, written as table__key."""
    settings = tomllib.loads((folder / "study.toml").read_text())
    for path, value in changes.items():
        *tables, key = path.split("__")
        table = settings
        for name in tables:
            table = table.setdefault(name, {})
        table[key] = value
    (folder / "study.toml").write_text(tomli_w.dumps(settings))


def planned(folder, **options):
    """The chapter, its part of summary.json, and the summaries that it drew on."""
    dataset = pipeline.load(Request(folder, folder / "results", **options))
    tests = likeness_chapter(dataset).summary | mixed_chapter(dataset).summary
    chapter = preregistration_chapter(dataset, tests)
    return chapter, as_json(chapter.summary.get("preregistration")), as_json(tests)


def deviations(summary):
    return {row["setting"]: (row["frozen"], row["current"]) for row in summary["deviations"]}


def numbers(rows):
    return [row[key] for row in rows for key in ("estimate", "low", "high", "p", "p_holm")]
