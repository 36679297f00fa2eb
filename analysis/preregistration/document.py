"""plan-N.md: the plan in the order of AsPredicted's questions, each with the OSF fields that ask the same."""

import json
import re
from collections import Counter
from typing import Any

from analysis.dataset import Dataset, item_factors, levels_of
from analysis.preregistration import sentences
from analysis.preregistration.plan import Comparison, Plan, Settings
from stimuli.exclusions import Reason
from stimuli.items import KINDS
from stimuli.lists.files import read_lists
from stimuli.support.prose import joined, listed, plural

MAX_LEVELS = 14


def document(plan: Plan, dataset: Dataset) -> str:
    parts = {
        ("Data collection", "Existing data"): _existing(plan),
        ("Hypotheses", "Description; Hypotheses"): _hypotheses(plan, dataset),
        ("Dependent variable", "Measured variables; Indices"): _measure(plan, dataset),
        ("Conditions", "Study design; Randomization; Manipulated variables"): _design(plan, dataset),
        ("Analyses", "Statistical models; Inference criteria"): _analyses(plan, dataset),
        ("Outliers and exclusions", "Data exclusion; Missing data"): _exclusions(plan, dataset),
        ("Sample size", "Data collection procedures; Sample size; its rationale; Stopping rule"): _sample(
            plan
        ),
        ("Other", "Exploratory analysis; Other"): _other(plan),
    }
    title = re.sub(r"[\\`*_\[\]<>&#~$|]", r"\\\g<0>", " ".join(plan.title.split()))
    paragraphs = [
        f"# Preregistration: {title}",
        f"Plan {plan.number}, frozen on {plan.date} with yoked {plan.yoked}.",
        "The sections are numbered as AsPredicted's questions, and each names the fields of OSF's form that "
        "it answers. Fill in each TO WRITE, and edit freely: the report checks the .json file alone.",
    ]
    for number, ((heading, fields), body) in enumerate(parts.items(), 1):
        paragraphs += [f"## {number}. {heading}", f"*OSF: {fields}*", *filter(None, body)]
    return "\n\n".join(paragraphs) + "\n"


def _gap(what: str) -> str:
    return f"**[TO WRITE: {what}]**"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _quoted(value: Any) -> str:
    """As code, where the researcher's text stays text and needs no backslashes that would be pasted too."""
    text = " ".join((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).split())
    fence, space = _fence(text, 1), " " * ("`" in text or not text)
    return f"{fence}{space}{text}{space}{fence}"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _existing(plan: Plan) -> list[str]:
    if plan.answered == {}:
        return [
            "Nobody had answered in this study's database when the plan was frozen. Simulated participants "
            "and previews do not count.",
            _gap("confirm that no data exist elsewhere, which yoked cannot know."),
        ]
    waves = plan.answered and {_quoted(wave): count for wave, count in plan.answered.items()}
    return [
        f"The plan was frozen {sentences.when(waves)}.",
        _gap("what you have seen of those answers, and why this is a preregistration all the same."),
    ]


def _hypotheses(plan: Plan, dataset: Dataset) -> list[str]:
    predictions = [
        f"{_quoted(sentences.title(one, dataset))} {_gap('what you predict, and in which direction.')}"
        for one in plan.comparisons
    ]
    return [_gap("the main question, and your hypotheses."), _bullets(predictions)]


def _measure(plan: Plan, dataset: Dataset) -> list[str]:
    task = dataset.study.task
    if not task.measure.binary:
        return [
            f"The {task.measure.name} for each {task.unit} of the {task.name} task: {task.measure.valid}."
        ]
    text = f"Whether each answer to a test item of the {task.name} task is right."
    if task.typed:
        accepted = plural(len(plan.study.accepted), "other answer has", "other answers have")
        text += (
            " A typed answer is right if it matches the key or a listed synonym, in any letter case. "
            + (f"So far {accepted} been accepted. " if plan.study.accepted else "")
            + "Any that is accepted later, such as a typo, will be reported as a deviation."
        )
    if keyless := int(dataset.items[task.key].eq("").sum()):
        text += (
            f" For the {plural(keyless, 'item')} without a key, the measure is agreement with other people."
        )
    return [text + " People and models are scored by the same code."]


def _design(plan: Plan, dataset: Dataset) -> list[str]:
    study, kinds = dataset.study, Counter(item["kind"] for item in plan.study.items.values())
    text = f"The items are {joined(f'{kinds[kind]:,} {kind}' for kind in KINDS if kinds[kind])}."
    lists = (
        [table[table["kind"] == "test"] for table in read_lists(study).values()] if plan.study.lists else []
    )
    if lists:
        sizes = " to ".join(dict.fromkeys(f"{size(map(len, lists)):,}" for size in (min, max)))
        order = "a fixed order" if study.design.order == "fixed" else "an order of their own"
        which = f"one of {len(lists):,} lists" if len(lists) > 1 else "the same list"
        text += f" Each participant gets {which}, with {sizes} test items, in {order}."
    text += f" The random seed is {study.seed}."
    factors = []
    columns = [study.task.stratify_by, *study.task.factors, *item_factors(dataset.items, study)]
    for column in dict.fromkeys([*filter(None, columns), *plan.fixed_effects]):
        levels = levels_of(dataset.items, column, study) if column in dataset.items else []
        unlisted = column in study.task.unlisted_factors(dataset.items)
        named = column in (study.task.stratify_by, *study.task.factors, *plan.fixed_effects)
        if len(levels) > 1 and (named or not unlisted):
            varies = [len(set(table.get(column, ())) - {""}) > 1 for table in lists]
            how = "within" if all(varies) else "within some" if any(varies) else "between"
            where = f" ({how} participants)" if lists else ""
            factors.append(f"{_quoted(column)}{where}: {listed(map(_quoted, levels), MAX_LEVELS)}")
    dealing = "" if lists else _gap("which items each participant gets, and in what order.")
    return [text, _bullets(factors), dealing, _gap("any blinding, or that there is none.")]


def _test(comparison: Comparison, dataset: Dataset) -> str:
    task = dataset.study.task
    unit, measure = task.unit, task.measure.name
    earlier = f", summed over the {unit} itself and the {task.spillover} before it" * bool(task.spillover)
    return (
        f"{_quoted(sentences.title(comparison, dataset))}: "
        + {
            "correlation": f"Pearson's r over {unit}s between the model's score and people's mean {measure}.",
            "slope": f"the slope of people's mean {measure} on the model's value{earlier}. Length, "
            "frequency, position and list are held constant.",
            "difference": f"the difference between their correlations with people, on shared {unit}s.",
            "term": "the mixed model's test of this predictor.",
            "contrast": "the difference between these two levels in the mixed model.",
        }[comparison.kind]
    )


def _analyses(plan: Plan, dataset: Dataset) -> list[str]:
    settings, task, count = dataset.settings, dataset.study.task, len(plan.comparisons)
    if count > 1:
        planned = (
            f"There are {count} planned comparisons, two-sided at .05, with Holm's correction among them "
            "alone. One that cannot be made still counts."
        )
    elif count:
        planned = "There is one planned comparison, two-sided at .05."
    else:
        planned = _gap("no comparison is planned. Name some in [analysis] primary, and freeze again.")
    fixed = joined(map(_quoted, plan.fixed_effects))
    random = (
        "intercepts for participants and items"
        if settings.random_effects == "intercepts"
        else "those that the design calls for, simplified by yoked's stated rule if they cannot be fitted"
    )
    model = (
        f"The mixed model is {'logistic' if task.measure.binary else 'linear'}, with "
        f"{f'fixed effects for {fixed}' if fixed else 'no fixed effect'}. Its random effects are {random}."
    )
    if task.unit == "word":
        model += f" A trial enters it as its mean over {task.critical_words}."
    for group in ("participant", "item"):
        if (slopes := plan.study.setting("analysis", f"{group}_slopes")) is not None:
            model += f" Slopes by {group} are set to {joined(map(_quoted, slopes)) or 'none'}."
    if settings.groups:
        model += f" Items are also treated as related by {joined(map(_quoted, settings.groups))}."
    models = [
        f"{_quoted(name)}{_revision(one.revision)}{_chosen(one.settings)}."
        for name, one in plan.study.models.items()
    ]
    return [
        planned,
        _bullets([_test(one, dataset) for one in plan.comparisons]),
        f"{model} The tests are those of yoked {plan.yoked}, as its manual describes them.",
        "The models get the same items as people:" if models else "No model is planned.",
        _bullets(models),
    ]


def _revision(revision: str | None) -> str:
    if revision is None:
        return f", whose revision could not be resolved {_gap('its version')}"
    return f", at revision or file hash {_quoted(revision)}" if revision else ""


def _chosen(settings: Settings) -> str:
    chosen = [
        _quoted(f"{key} = {json.dumps(settings.values[key], ensure_ascii=False)}")
        for key in settings.chosen
        if key != "name" and settings.values[key] != []
    ]
    return f", with {', '.join(chosen)}" if chosen else ""


def _exclusions(plan: Plan, dataset: Dataset) -> list[str]:
    rules, settings = dataset.study.rules, dataset.settings
    lines = []
    if rules.max_catch_errors >= 0 and any(item["kind"] == "catch" for item in plan.study.items.values()):
        lines.append(f"makes {Reason('catch', limit=rules.max_catch_errors).heading}, blanks included")
    if (limit := rules.max_unanswered) >= 0:
        count = f"more than {plural(limit, 'trial')}" if limit else "any trial"
        lines.append(f"leaves {count} blank or unreached, practice aside")
    if (share := rules.min_comprehension) > 0:
        lines.append(f"answers under {100 * share:g}% of the questions rightly, practice aside")
    fast = f" (a median response time under {rules.min_median_rt_ms:g} ms)"
    lines += [f"is flagged as {_quoted(flag)}{fast * (flag == 'too_fast')}" for flag in rules.flags]
    lines += [
        f"does not answer {joined(map(_quoted, answers), 'or')} to the question {_quoted(name)}"
        for name, answers in rules.require.items()
    ]
    lines += [] if settings.include_surplus else ["finishes after their list is full"]
    lines.append("has an id that the recruiter is found not to know")
    times = (
        f"In the exploratory model of response times, those under {settings.rt_min_ms:g} ms are left out, "
        f"and then those over {settings.rt_max_sd:g} SD from their participant's mean log time."
    )
    if (task := dataset.study.task).unit == "word":
        times = f"The methods will say: “{task.trimming}”" * bool(task.trimming)
    return [
        "A participant is excluded who:",
        _bullets(lines),
        f"Only answers in wave {joined(map(_quoted, settings.waves), 'or')} count, and only a person's first "
        f"to an item. {times}",
    ]


def _sample(plan: Plan) -> list[str]:
    size, lists = plan.study.sample_size, len(plan.study.lists)
    paragraphs = [
        f"{plural(size, 'usable participant')}: {size // lists:,} on each of {plural(lists, 'list')}. "
        "Collection stops when every list is full. An excluded participant's place goes to somebody else."
        if size
        else _gap("how many participants, and when collection stops."),
        _gap("who may take part, and how they are recruited and paid."),
    ]
    if not plan.power:
        return [*paragraphs, _gap("why this many. `yoked power` can work it out; then freeze again.")]
    fence = _fence(plan.power, 3)
    return [
        *paragraphs,
        "The power analysis is of a SIMULATED pilot, and says nothing about real people:"
        if "SIMULATED" in plan.power
        else "The power analysis, by simulation:",
        f"{fence}text\n{plan.power}\n{fence}",
        _gap("where its assumptions come from. Check that it is of this design and these comparisons."),
    ]


def _other(plan: Plan) -> list[str]:
    earlier = f" It follows plan {plan.number - 1}, which is kept." if plan.number > 1 else ""
    return [
        "Every other analysis will be reported as exploratory, and every deviation that yoked finds will be "
        "listed. The items, keys and settings are recorded in full in "
        f"`plan-{plan.number}.json`.{earlier} The plan's SHA-256 is `{plan.sha256}`.",
        _gap("the authors, and anything else."),
    ]
