"""Everything that participants read: the Markdown pages, and the lines that [wording] can replace."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from markdown_it import MarkdownIt
from pydantic import create_model

from stimuli.study import Study
from stimuli.support.prose import listed
from stimuli.support.text import PLACEHOLDER
from stimuli.support.toml import Section, validate
from stimuli.tasks import TASKS, Item

PAGES = ("consent", "instructions", "debrief")
# A name in braces, even a mistyped one: {a*}, { number }, {a-star}. Other braces, as in {1, 2}, are text.
MEANT_AS_PLACEHOLDER = re.compile(r"\{ *\w[\w*'’′ -]*\}")


class Wording(Section):
    language: str = "en"
    direction: Literal["ltr", "rtl"] = "ltr"
    loading: str = "Loading…"
    needs_javascript: str = "This study needs JavaScript. Please turn it on and reload the page."
    agree: str = "I agree to take part"
    decline: str = "I do not agree"
    next: str = "Continue"
    progress: str = "Progress"
    practice_heading: str = "Practice {number} of {total}"
    trial_heading: str = "Question {number} of {total}"
    example_heading: str = "Example {number} of {total}"
    after_examples_title: str = "Now it is your turn"
    after_examples_text: str = "From now on you decide, and you will not be told the answers."
    right: str = "That’s right."
    wrong: str = "Not quite."
    solution: str = "The answer is {answer}."
    start_title: str = "That was the practice"
    start_text: str = "From now on you will not be told whether your answers are right."
    start_text_no_feedback: str = "The study itself starts on the next screen."
    questions_title: str = "A few questions"
    optional: str = "(optional)"
    required: str = "Please answer this question."
    turn_phone: str = "Please turn your phone upright to see the whole question."
    offline: str = (
        "You seem to be offline. Your answers are kept on this device and will be sent when you are back."
    )
    saving_title: str = "Saving your answers"
    saving_text: str = "Please keep this page open. Your completion code will appear in a moment."
    code_label: str = "Your completion code"
    saved: str = "All your answers are saved."
    return_link: str = "Return to {recruiter}"
    return_unfinished: str = "If you go back to {recruiter} now, you will be asked to return your submission."
    leaving: str = "You will be taken back automatically in {time}."
    stay: str = "Stay on this page"
    preview: str = "Preview: these answers do not count."
    declined_title: str = "You have chosen not to take part"
    declined_text: str = "Thank you for your time. You can close this page."
    full_title: str = "This study is full"
    full_text: str = "Thank you for your interest. We have all the participants we need at the moment."
    paused_title: str = "This study is paused"
    paused_text: str = "Thank you for your interest. Please try again later."
    taken_title: str = "You have already started this study"
    taken_text: str = (
        "Each person can take part once. To carry on, use the browser in which you started, or ask the "
        "researchers for a link."
    )
    bad_link_title: str = "This link is incomplete"
    bad_link_text: str = "Please open the study from the site where you signed up for it."
    bad_resume_title: str = "This link does not work"
    bad_resume_text: str = "It is incomplete, or has been replaced. Please ask the researchers for a new one."
    withdraw: str = "Withdraw from the study"
    withdraw_text: str = "If you withdraw, your answers are deleted. This cannot be undone."
    withdraw_confirm: str = "Withdraw and delete my answers"
    withdraw_cancel: str = "Go back"
    withdrawing_title: str = "Sending your withdrawal"
    withdrawing_text: str = (
        "No more answers will be sent. The others are deleted as soon as this page reaches us. If you close "
        "it first, please open your link again in this browser when you are online."
    )
    withdrawn_title: str = "You have withdrawn"
    withdrawn_text: str = "Your answers have been deleted. Thank you for your time."
    error_title: str = "Something went wrong"
    error_text: str = "Your answers so far are kept. Please reload the page to carry on."
    contact: str = "Questions? Write to {contact}."


def read_wording(study: Study) -> Wording:
    """With the keys of the study's task. Other tasks' keys are allowed, so one translation serves all."""
    kind: Any = create_model("Wording", __base__=(Wording, study.task.wording))
    others = {key for task in TASKS.values() for key in task.wording.model_fields}.difference(
        kind.model_fields
    )
    values = study.settings.get("wording", {})
    if isinstance(values, Mapping):
        values = {key: value for key, value in values.items() if key.lower() not in others}
    return validate(kind, values, study.settings_path, "wording")


def unknown_placeholders(wording: Wording) -> Iterator[str]:
    """A line may use the placeholders that its default has. Any other would be shown as it is."""
    for key, line in wording:
        known = [match[0] for match in PLACEHOLDER.finditer(type(wording).model_fields[key].default)]
        fix = f"This line can use {listed(known)}." if known else "This line has none, so remove the braces."
        for written in MEANT_AS_PLACEHOLDER.findall(line):
            if written not in known:
                yield f"[wording] {key}: unknown placeholder {written}. {fix}"


def page_names(study: Study, lists: Iterable[Sequence[Item]]) -> list[str]:
    return list(dict.fromkeys((*PAGES, *map(study.task.instructions, lists))))


def to_html(markdown: str) -> str:
    """HTML in the text stays text, and links open beside the study so that nobody loses their place."""
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(markdown)
    # The content policy allows no style attribute. A wide table scrolls by itself, by keyboard too.
    html = re.sub(r'(<t[hd]) style="text-align:(\w+)"', r'\1 class="\2"', html)
    html = html.replace("<table>", '<div class="table" tabindex="0"><table>').replace(
        "</table>", "</table></div>"
    )
    return html.replace("<a href=", '<a target="_blank" rel="noopener" href=')
