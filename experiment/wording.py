"""Everything that participants read, apart from pages/. The [wording] section can replace any of it."""

from typing import Literal

from pydantic import Field

from stimuli.tasks.wording import ItemWording


class Wording(ItemWording):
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
    answer_label: str = "Your answer"
    blank_warning: str = "Please type your best guess. To leave this one blank, continue again."
    true_key: str = Field("T", pattern=r"^\S$")
    false_key: str = Field("F", pattern=r"^\S$")
    show_picture: str = "Show the picture"
    picture_soon: str = "Read the sentence first. The picture is shown only once, and briefly."
    picture_gone: str = "Was the sentence true of the picture?"
    example_heading: str = "Example {number} of {total}"
    example_label: str = "For this picture, the sentence is {answer}."
    after_examples_title: str = "Now it is your turn"
    after_examples_text: str = "From now on you decide, and you will not be told the answers."
    right: str = "That’s right."
    wrong: str = "Not quite."
    solution: str = "The answer is {answer}."
    start_title: str = "That was the practice"
    start_text: str = "From now on you will not be told whether your answers are right."
    questions_title: str = "A few questions"
    optional: str = "(optional)"
    offline: str = (
        "You seem to be offline. Your answers are kept on this device and will be sent when you are back."
    )
    saving_title: str = "Saving your answers"
    saving_text: str = "Please keep this page open. Your completion code will appear in a moment."
    code_label: str = "Your completion code"
    saved: str = "All your answers are saved."
    return_link: str = "Return to {recruiter}"
    preview: str = "Preview: these answers do not count."
    declined_title: str = "You have chosen not to take part"
    declined_text: str = "Thank you for your time. You can close this page."
    full_title: str = "This study is full"
    full_text: str = "Thank you for your interest. We have all the participants we need at the moment."
    paused_title: str = "This study is paused"
    paused_text: str = "Thank you for your interest. Please try again later."
    taken_title: str = "You have already started this study"
    taken_text: str = "Each person can take part once. To carry on, use the browser in which you started."
    bad_link_title: str = "This link is incomplete"
    bad_link_text: str = "Please open the study from the site where you signed up for it."
    withdraw: str = "Withdraw from the study"
    withdraw_text: str = "If you withdraw, your answers are deleted. This cannot be undone."
    withdraw_confirm: str = "Withdraw and delete my answers"
    withdraw_cancel: str = "Go back"
    withdrawn_title: str = "You have withdrawn"
    withdrawn_text: str = "Your answers have been deleted. Thank you for your time."
    error_title: str = "Something went wrong"
    error_text: str = "Your answers so far are kept. Please reload the page to carry on."
    contact: str = "Questions? Write to {contact}."
