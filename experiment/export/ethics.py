"""The pack for an ethics board. Its screens are drawn by the live page's own scripts."""

import base64
import posixpath
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from experiment.base import Export
from experiment.export.materials import Redactor
from experiment.settings import Settings
from experiment.store import schema
from experiment.trials import shown_trials
from experiment.wording import page_names, to_html
from stimuli.exclusions import Reason
from stimuli.lists.files import STALE, lists_are_stale, read_lists
from stimuli.study import Study
from stimuli.support.prose import plural
from stimuli.tasks import Item, Task

STATIC, TEMPLATES = Path(__file__).parents[1] / "static", Path(__file__).parent / "templates"
IMPORT = re.compile(r'(?<= from ")\.{1,2}/[\w/]+\.js(?=")')
FLAGS = {
    "pasted": "They pasted an answer.",
    "no_keystrokes": "They gave an answer without pressing a key.",
    "left_tab": "They left the page during a trial.",
    "too_fast": "Their median response time is under {rules.min_median_rt_ms:g} ms.",
    "automated": "Their browser says that a program controls it.",
    "reloaded": "They reloaded the page during a trial.",
    "rushed": "By the server's clock, they took under half the time that their browser reported.",
}
BROWSER = {
    "token": "A random number that lets the person carry on after a reload. It stays until they clear their "
    "browser's data.",
    "trial": "An answer and its timing until the server has it, and then only that it was sent. Deleted on "
    "finishing or withdrawing.",
    "draft": "In a trial of several stages, how far the person has got and their times so far, so that a "
    "reload loses none. Deleted when the trial ends, and on withdrawing.",
    "answer": "As for a trial, for an answer to a question.",
    "shown": "The number of the last trial that was shown, so that a reload is noticed and a brief picture "
    "is not shown twice. Deleted on finishing or withdrawing.",
    "withdrawal": "That the person has asked to withdraw, so that the request is sent even if they were "
    "offline, and no answer after it. It stays until they clear their browser's data.",
}
"""By the first word of each entry's name in local storage."""
COOKIES = ("token", "withdrawal", "shown")
"""The entries that become cookies where local storage refuses them."""


def ethics_pack(study: Study, settings: Settings) -> Export:
    task, redact = study.task, Redactor(settings, contacts=False)
    lists = {number: table.to_dict("records") for number, table in read_lists(study).items()}
    recruiter = settings.recruiter
    items: dict[str, dict[str, Any]] = {}
    for number, rows in lists.items():
        for row in rows:
            about = {"item": task.display(row), "kind": row["kind"], "key": row[task.key], "lists": []}
            items.setdefault(row["item"], about)["lists"].append(number)
    shown = settings.for_the_page()
    setup = {
        "task": task.name,
        "pages": {name: to_html(redact(study.page(name))) for name in page_names(study, lists.values())},
        **shown,
        **{name: redact(shown[name]) for name in ("wording", "questions")},
        "needsId": recruiter.service.needs_id,
        "returns": {end: bool(recruiter.return_url(end, "", "")) for end in ("done", "no_consent", "full")},
        "sessions": _sessions(lists, study),
        "items": sorted(items.values(), key=lambda entry: entry["kind"]),
    }
    loader = jinja2.FileSystemLoader([TEMPLATES, STATIC.with_name("templates"), STATIC])
    page = (
        jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
        .get_template("ethics.html")
        .render(
            title=study.title,
            version=version("yoked"),
            setup=setup,
            wording=setup["wording"],
            modules={"imports": _modules(task)},
            experiment=settings.experiment,
            design=study.design,
            lengths=sorted(map(len, lists.values())),
            tables=_tables(recruiter.name, task),
            browser=BROWSER,
            cookies=COOKIES,
            rules=_rules(study, setup["questions"]),
        )
    )
    notes = (f"{STALE} The pack shows the lists as they are.",) if lists_are_stale(study) else ()
    return Export({"ethics.html": page}, "Open it in a browser, and print it or save it as a PDF.", "", notes)


def _sessions(lists: dict[int, list[Item]], study: Study) -> list[dict[str, Any]]:
    """One list for each set of instructions, with the first trial of each sort marked as a sample."""
    task = study.task
    groups: dict[str, list[int]] = {}
    for number, items in lists.items():
        groups.setdefault(task.instructions(items), []).append(number)
    sessions = []
    for instructions, numbers in groups.items():
        items, sorts = lists[numbers[0]], set()
        trials = shown_trials(study, items, range(len(items)))
        for item, trial in zip(items, trials, strict=True):
            feedback = item["kind"] == "practice" and bool(item[task.key])
            sort = item["kind"], feedback, item.get(task.stratify_by), trial["item"].get("display_ms")
            trial |= {"kind": item["kind"], "sample": sort not in sorts}
            sorts.add(sort)
        sessions.append({"lists": numbers, "instructions": instructions, "trials": trials})
    return sessions


def _modules(task: Task) -> dict[str, str]:
    """An import map that holds the scripts themselves. The pack's memory stands in for browser storage."""
    own = {"ethics.js", "memory.js"}
    modules, waiting = {}, ["ethics.js", f"tasks/{task.name}.js"]
    while waiting:
        if (name := waiting.pop()) in modules:
            continue
        source = ((TEMPLATES if name in own else STATIC) / name).read_text(encoding="utf-8")
        for relative in set(IMPORT.findall(source)):
            waiting.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), relative)))
            source = source.replace(f'"{relative}"', f'"{waiting[-1]}"')
        modules[name] = "data:text/javascript;base64," + base64.b64encode(source.encode()).decode()
    return modules


def _rules(study: Study, questions: list[dict[str, Any]]) -> list[str]:
    rules, asked = study.rules, {question["name"]: question["text"] for question in questions}
    found = []
    if rules.max_catch_errors >= 0:
        found.append(f"They get more than {plural(rules.max_catch_errors, 'catch trial')} wrong.")
    if rules.max_unanswered >= 0:
        count = f"more than {plural(rules.max_unanswered, 'trial')}" if rules.max_unanswered else "any trial"
        found.append(f"They leave {count} blank or unreached, practice aside.")
    if rules.min_comprehension > 0:
        found.append(f"They get {Reason('comprehension', least_share=rules.min_comprehension).heading}.")
    found += [FLAGS[flag].format(rules=rules) for flag in rules.flags]
    return found + [
        f"Their answer to “{asked[name]}” is not {' or '.join(f'“{answer}”' for answer in answers)}."
        for name, answers in rules.require.items()
    ]


def _tables(recruiter: str, task: Task) -> dict[str, dict[str, Any]]:
    """Those that this study fills. Only a psiTurk task writes to the tables that are not described."""
    tables = {
        name: {"about": table.info["about"], "fields": {column.name: column.info for column in table.c}}
        for name, table in schema.metadata.tables.items()
        if table.info.get("recruiter") in ("", recruiter)
    }
    detail = tables["trials"]["fields"].pop("detail")
    if task.detail:
        tables["trials"]["fields"]["detail"] = detail | {"purpose": task.detail.removesuffix(".")}
    return tables
