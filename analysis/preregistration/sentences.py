"""Plans and planned comparisons in words."""

from collections.abc import Sequence

from analysis.dataset import Dataset
from analysis.preregistration.audit import Audit, Review, Timing
from analysis.preregistration.deviations import Deviation
from analysis.preregistration.outcomes import Outcome
from analysis.preregistration.plan import Comparison, Plans, plan_path
from analysis.preregistration.primary import forms_of
from stimuli.support.prose import joined, listed, plural

MAX_CLAIMS = 3
NOT_FROZEN = (
    "The primary comparisons are not frozen in a plan, so nothing shows that they were chosen before the "
    "results were seen."
)
UNVERIFIABLE = (
    "The answers were collected elsewhere, so yoked cannot tell whether they are older than the plan."
)


def _spoken(term: Sequence[str]) -> str:
    return " × ".join(column.replace("_", " ") for column in term)


def _in_form(comparison: Comparison, dataset: Dataset) -> str:
    """Nothing where the study has that form alone."""
    alone = [*forms_of(dataset.items, dataset)] == [comparison.form]
    return f" ({dataset.stratum_title(comparison.form)})" if comparison.form and not alone else ""


def title(comparison: Comparison, dataset: Dataset) -> str:
    models = [one.title for one in comparison.methods]
    name = {
        "correlation": f"{''.join(models)} with people",
        "slope": f"Slope of {''.join(models)}",
        "difference": " vs ".join(models),
        "term": f"Effect of {_spoken(comparison.term)}",
        "contrast": f"{_spoken(comparison.term).capitalize()}: {' vs '.join(comparison.levels)}",
        "unknown": f"“{comparison.written}”",
    }[comparison.kind]
    return name + _in_form(comparison, dataset)


def p_text(p: float) -> str:
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".", 1)


def size(outcome: Outcome) -> str:
    if not outcome.scale:
        return "–"
    if outcome.comparison.kind == "slope":
        return f"{outcome.estimate.rounded(1)} {outcome.scale}"
    pair = f" ({' vs '.join(outcome.levels)})" if outcome.levels != outcome.comparison.levels else ""
    return f"{outcome.scale} {outcome.estimate}{pair}"


def verdict(outcome: Outcome) -> str:
    if not outcome.tested:
        return f"not tested: {outcome.estimate.undefined}"
    if not outcome.reliable:
        return "not reliable"
    return "reliable, in a simplified model" if outcome.simplified else "reliable"


def _claim(outcome: Outcome, dataset: Dataset) -> str:
    """What a reliable result says, in the direction that was found."""
    comparison, measure, order = outcome.comparison, dataset.measure.name, 1 if outcome.positive else -1
    models, factor = [one.title for one in comparison.methods], _spoken(comparison.term)
    if comparison.kind == "correlation":
        sign = "positively" if outcome.positive else "negatively"
        claim = f"{models[0]} correlates {sign} with people's {measure} (r = {outcome.estimate.value:z.2f})"
    elif comparison.kind == "slope":
        claim = (
            f"with the controls held constant, people's {measure} {'rises' if outcome.positive else 'falls'} "
            f"with the value of {models[0]}, by {abs(outcome.estimate.value):.1f} {outcome.scale}"
        )
    elif comparison.kind == "difference":
        higher, lower = models[::order]
        claim = f"the correlation with people is higher for {higher} than for {lower}"
        turned = {one.label for one in dataset.scored if not one.responds and one.by_unit.value < 0}
        if names := joined(one.title for one in comparison.methods if one.label in turned):
            claim += f" (with the negative sign reversed for {names})"
    elif outcome.levels:
        higher, lower = outcome.levels[::order]
        claim = f"people's {measure} is higher where {factor} is {higher} than where it is {lower}"
    elif len(comparison.term) > 1:
        claim = f"{joined(_spoken([column]) for column in comparison.term)} interact in people's {measure}"
    else:
        claim = f"people's {measure} varies with {factor}"
    over = f", generalising over {outcome.estimate.over}" if outcome.estimate.over else ""
    return claim + _in_form(comparison, dataset) + over


def result(found: Sequence[Outcome], dataset: Dataset, noun: str) -> str:
    """To continue a sentence: how many comparisons are reliable, and what those say."""
    reliable, untested = [one for one in found if one.reliable], [one for one in found if not one.tested]
    subject = f"the {noun}" if len(found) == 1 else f"none of the {len(found)} {noun}s"
    if len(untested) == len(found):
        reasons = {one.estimate.undefined for one in untested}
        why = f": {reasons.pop()}" if len(reasons) == 1 else ""
        return f"{subject} could {'not ' * (len(found) == 1)}be tested{why}"
    if len(found) == 1 and not reliable:
        return (
            f"{subject}, {title(found[0].comparison, dataset)}, is not reliable ({p_text(found[0].p_holm)})"
        )
    claims = [_claim(one, dataset) for one in reliable[:MAX_CLAIMS]]
    claims += [f"and {len(reliable) - MAX_CLAIMS} more"] * (len(reliable) > MAX_CLAIMS)
    if len(found) == 1:
        return f"{subject} is reliable: {claims[0]}"
    subject = f"{len(reliable)} of the {len(found)} {noun}s" if reliable else subject
    lost = f", and {len(untested)} could not be tested" if untested else ""
    said = f": {'; '.join(claims)}" if claims else ""
    return f"{subject} {'are' if len(reliable) > 1 else 'is'} reliable after correction{lost}{said}"


def capitalised(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def finding(review: Review, dataset: Dataset) -> list[str]:
    latest, *earlier = review.audits
    if not latest.current:
        first = f"Plan {latest.plan.number} names no primary comparison, so every result is exploratory."
    else:
        first = capitalised(result(latest.current, dataset, "planned comparison"))
        if latest.timing.analysed:
            who = plural(latest.timing.analysed, "person", "people")
            first = f"By a plan frozen after {who} had answered, {first[0].lower()}{first[1:]}"
    # Beside an earlier plan's result, this one's under its own rules is news only if it differs.
    news = not (_same_conclusions(latest) and any(one.current for one in earlier))
    clauses = [_by_frozen_rules(latest, dataset)] if latest.frozen and news else []
    clauses += [
        f"by the earlier plan {one.plan.number} and its rules{_as_far(one)}, "
        + result(one.frozen or one.current, dataset, "planned comparison")
        for one in earlier
        if one.current
    ]
    return [first, *([capitalised("; ".join(clauses))] if clauses else [])]


def _as_far(audit: Audit) -> str:
    return ", as far as they can be restored" if audit.not_restored else ""


def _same_conclusions(audit: Audit) -> bool:
    return [one.verdict for one in audit.frozen or ()] == [one.verdict for one in audit.current]


def _by_frozen_rules(audit: Audit, dataset: Dataset) -> str:
    frozen = audit.frozen or []
    if _same_conclusions(audit) and any(one.tested for one in frozen):
        said = f"the {'conclusions are' if len(frozen) > 1 else 'conclusion is'} the same"
    else:
        said = result(frozen, dataset, "planned comparison")
    return f"the analysis deviates from the plan, and under the frozen rules{_as_far(audit)}, {said}"


def when(answered: dict[str, int] | None) -> str:
    """To follow "frozen"."""
    if answered is None:
        return "after people had answered whose answers were no longer in the study's database"
    if not answered:
        return "before anybody had answered"
    return "after " + joined(
        f"{plural(count, 'person', 'people')} had answered in wave {wave}" for wave, count in answered.items()
    )


def timing_text(timing: Timing) -> str:
    if timing.unverifiable and timing.answered == {}:
        return "when the study's own database had no real answers"
    apart = timing.answered and not timing.analysed and not timing.unverifiable
    return when(timing.answered) + (", whom this analysis leaves out" if apart else "")


def _settings(deviations: Sequence[Deviation], most: int = 4) -> str:
    return listed(dict.fromkeys(one.setting for one in deviations), most)


def deviation_count(audit: Audit, most: int = 4) -> str:
    if not audit.deviations:
        return f"yoked found no deviation from plan {audit.plan.number}."
    count = plural(len(audit.deviations), "deviation")
    return f"{count} from plan {audit.plan.number}: {_settings(audit.deviations, most)}."


def plan_file(number: int, dataset: Dataset) -> str:
    folder = dataset.study.plans_folder
    return f"{folder.name}/{plan_path(folder, number).name}"


def damage(plans: Plans, dataset: Dataset) -> list[str]:
    return [
        f"{plan_file(number, dataset)} {fault}, so the analysis could not be held against it."
        for number, fault in plans.damaged.items()
    ]


def warnings(review: Review) -> list[str]:
    latest, *earlier = review.audits
    number, found = latest.plan.number, []
    if latest.timing.answered != {}:
        found.append(f"Plan {number} was frozen {timing_text(latest.timing)}.")
    found += [UNVERIFIABLE] * latest.timing.unverifiable
    found += [deviation_count(latest)] if latest.deviations else []
    found += [
        f"The earlier plan {one.plan.number} was frozen {timing_text(one.timing)}. {deviation_count(one)}"
        for one in earlier
    ]
    blind = max((at for at, timing in review.timings.items() if timing.before_any_answer), default=number)
    if blind not in (one.plan.number for one in review.audits):
        since = [one for at, changes in review.revisions.items() if at > blind for one in changes]
        if since:
            found.append(f"Changed since plan {blind}, the last before any answer: {_settings(since)}.")
    return [*found, *dict.fromkeys(text for audit in review.audits for text in audit.unchecked)]


def cautions(found: Sequence[Outcome], dataset: Dataset) -> list[str]:
    names = joined(f"“{title(one.comparison, dataset)}”" for one in found if one.simplified)
    text = f"The mixed model had to be simplified, so p may be too small for {names}."
    return [text] if names else []


def correction(found: Sequence[Outcome], noun: str) -> str:
    """For the methods."""
    if not any(one.tested for one in found):
        return f"No {noun} could be tested." if found else f"There was no {noun}."
    if len(found) == 1:
        return f"The one {noun} was tested two-sided at .05."
    untested = sum(not one.tested for one in found)
    counted = f", counting the {untested} that could not be tested" if untested else ""
    return (
        f"The {len(found)} {noun}s were tested two-sided at .05, with Holm's correction among themselves "
        f"only{counted}."
    )


def methods(review: Review) -> list[str]:
    """It is the researcher who registers a plan, so these say only that it was frozen."""
    sentences = []
    for audit in review.audits:
        plan, which = audit.plan, "The" if audit is review.audits[0] else "An earlier"
        sentences.append(
            f"{which} analysis plan (plan {plan.number}, SHA-256 {plan.sha256[:12]}) was frozen on "
            f"{plan.date}, {timing_text(audit.timing)}."
        )
        if audit.deviations:
            named = _settings(audit.deviations, len(audit.deviations))
            sentences.append(f"The study deviated from it in: {named}.")
    if others := len(review.timings) - len(review.audits):
        sentences.append(f"{plural(others, 'other plan was', 'other plans were')} frozen before the last.")
    latest = review.audits[0]
    sentences.append(correction(latest.current, "planned comparison"))
    if any(one.tested for one in latest.frozen or ()):
        sentences.append(f"The planned analysis was repeated under the frozen rules{_as_far(latest)}.")
    return sentences
