"""Participants: who answered, the rules that could have excluded them, and who was left."""

from analysis.chapters.methods.demographics import demographics
from analysis.chapters.people import can_raise, early_stops, norms_sentence, participant_flow
from analysis.dataset import Dataset
from stimuli.exclusions import Flag
from stimuli.responses import QUESTION_PREFIX
from stimuli.support.prose import joined, plural

FLAGGED: dict[Flag, str] = {
    "pasted": "pasted an answer",
    "no_keystrokes": "gave an answer without pressing a key",
    "left_tab": "left the page during a trial",
    "too_fast": "had a median response time under {limit:g} ms",
    "automated": "used a browser that a program controlled",
    "reloaded": "reloaded the page during a trial",
    "rushed": "took under half the time that their browser reported",
}
SET_ASIDE = {"surplus": "finished after their list was full", "unknown_id": "were unknown to the recruiter"}


def participants(dataset: Dataset) -> list[str]:
    if not dataset.answered:
        return []
    if dataset.people.norms:
        return [norms_sentence(dataset)]
    counts, tests = dataset.counts, dataset.people.tests
    who = "SIMULATED participant" if dataset.people.simulated else "participant"
    sentences = [
        f"In all, {plural(counts['participants'], who)} gave {plural(counts['responses'], 'response')} to "
        f"{plural(counts['items'], 'item')}.",
        *_without_answers(dataset),
    ]
    if repeats := counts["responses"] - len(dataset.people.trials):
        sentences.append(
            f"Only a person's first answer to an item counted, which set aside {plural(repeats, 'repeat')}."
        )
    if rules := _rules(dataset):
        sentences.append(f"Participants were excluded if they {joined(rules, 'or')}.")
    lost = participant_flow(dataset)[0].lost
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in lost.items())
    excluded = f"We excluded {sum(lost.values()):,} ({reasons})" if lost else "Nobody was excluded"
    sentences.append(
        f"{excluded}, leaving {plural(counts['included'], 'participant')} and "
        f"{plural(len(tests), 'scored trial')} on {plural(tests['item'].nunique(), 'test item')}."
    )
    return [*sentences, *early_stops(dataset), *demographics(dataset)]


def _without_answers(dataset: Dataset) -> list[str]:
    """Those of the same waves who agreed to take part, and are in no table of answers."""
    if (sessions := dataset.collection.sessions) is None:
        return []
    people = sessions.people
    alike = people["simulated"].eq(dataset.people.simulated) & people["wave"].isin(dataset.settings.waves)
    status = people["status"][alike & people["answered"].eq(0)]
    counts = {
        "agreed to take part but answered no trial": int((~status.isin(["declined", "withdrawn"])).sum()),
        "withdrew, which deleted any answers": int(status.eq("withdrawn").sum()),
    }
    return [f"Another {count:,} {what}." for what, count in counts.items() if count]


def _rules(dataset: Dataset) -> list[str]:
    """Only those that these data could have broken: a rule on what was not recorded was never applied."""
    rules, trials = dataset.study.rules, dataset.people.trials
    phrases = [*_catch_rule(dataset), *_unanswered_rule(dataset), *_comprehension_rule(dataset)]
    phrases += [
        FLAGGED[flag].format(limit=rules.min_median_rt_ms) for flag in rules.flags if can_raise(flag, trials)
    ]
    phrases += [
        f"did not answer {joined((f'“{answer}”' for answer in answers), 'or')} to the question on "
        + question.replace("_", " ")
        for question, answers in rules.require.items()
        if answers and QUESTION_PREFIX + question in trials
    ]
    broken = {reason.rule for reasons in dataset.people.reasons.values() for reason in reasons}
    return phrases + [phrase for rule, phrase in SET_ASIDE.items() if rule in broken]


def _catch_rule(dataset: Dataset) -> list[str]:
    study, trials, limit = dataset.study, dataset.people.trials, dataset.study.rules.max_catch_errors
    catch = trials[trials["kind"] == "catch"]
    judged = catch["participant"][study.task.passes(catch, study.lexicon).notna()]
    if limit < 0 or not judged.value_counts().gt(limit).any():
        return []
    return [f"made more than {plural(limit, 'error')} on catch trials" if limit else "failed any catch trial"]


def _comprehension_rule(dataset: Dataset) -> list[str]:
    study, trials, share = dataset.study, dataset.people.trials, dataset.study.rules.min_comprehension
    if share <= 0 or study.task.passes(trials[trials["kind"] != "practice"], study.lexicon).isna().all():
        return []
    return [f"answered under {100 * share:g}% of the questions rightly"]


def _unanswered_rule(dataset: Dataset) -> list[str]:
    """A trial that was never reached leaves no row, and counts only where the data say how many were due."""
    trials, limit = dataset.people.trials, dataset.study.rules.max_unanswered
    if limit < 0:
        return []
    asked, many = trials[trials["kind"] != "practice"], f"more than {plural(limit, 'question')}"
    if "assigned" in trials and trials["assigned"].notna().all():
        return [f"left {many if limit else 'any question'} blank or unreached"]
    partly = "assigned" in trials and trials["assigned"].notna().any()
    blank = asked["response"].fillna("").str.strip().eq("") & dataset.study.task.asks(asked)
    if not (partly or blank.any()):
        return []
    unreached = " (or unreached, where the number of their trials was recorded)" * bool(partly)
    return [f"gave a blank answer to {many if limit else 'any question'}{unreached}"]
