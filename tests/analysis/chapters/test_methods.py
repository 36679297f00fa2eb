"""The methods state what was done, and nothing else."""

import re

import pytest

from analysis.chapters.methods.parts import methods_parts
from analysis.load.request import Request
from analysis.pipeline import load
from analysis.report.glossary import AS_WRITTEN
from stimuli.scaffold import new_study
from tests.editing import append, replace, without_models
from tests.serving import Person, application

HEADER = "participant,a,a_star,b,b_star,kind,response"
QUESTIONS = """
[[questions]]
name = "age"
text = "How old are you?"
when = "before"
[[questions]]
name = "writing_hand"
text = "Which hand do you write with?"
choices = ["Left", "Right", "Either"]
[[questions]]
name = "comments"
text = "Anything else?"
"""


@pytest.fixture
def methods(tmp_path):
    def parts(folder=None, *responses):
        return methods_parts(load(Request(folder, tmp_path / "out", responses, ["none"])), [], AS_WRITTEN)

    return parts


def answers(person, tests=10, catch=0, response="w", more=""):
    rows = [f"{person},x,y,c{at},w,catch,w{more}" for at in range(catch)]
    return rows + [f"{person},x,y,t{at},w,test,{response}{more}" for at in range(tests)]


def test_five_headed_parts_on_the_page_and_in_the_file(rehearsal):
    text = (rehearsal.folder / "methods.txt").read_text(encoding="utf-8")
    headings = ["Participants", "Materials", "Procedure", "Models", "Analysis"]
    assert text.split("\n\n")[::2] == headings
    assert re.findall(rf">({'|'.join(headings)})</h3>", rehearsal.page)[-5:] == headings
    for phrase in (
        "180 test items, 4 practice items and 10 catch items",
        "5 lists, each with 36 test items",
        "No person took part",
        "4 practice trials, each followed by feedback",
        "the same for everybody on a list",
    ):
        assert phrase in text
    assert text.count("hf:sentence-transformers/all-MiniLM-L6-v2") == 1
    assert "median time" not in text and "source_domain" not in text


def test_a_study_of_real_people(folder, methods):
    settings = folder / "study.toml"
    without_models(folder)
    replace(settings, '"fixed"', '"per-participant"')
    replace(settings, "max_catch_errors = 3", "max_catch_errors = -1")
    replace(settings, "max_unanswered = 0", "max_unanswered = 40")
    append(settings, QUESTIONS)
    people = [("20", "Right"), ("30", "Left"), ("40", "Right"), ("rather not", "")] + [("", "Right")] * 2
    with application(folder) as app:
        for at, (age, hand) in enumerate(people):
            person = Person(app, folder)
            person.consent()
            trials = [{"position": n, "response": "x", "rt_ms": 2500} for n in range(1, 51 if at else 25)]
            said = {"age": age, "writing_hand": hand, "comments": "I am Ann of Elm Street"}
            person.post("save", {"trials": trials, "answers": said})
            person.finish()
        Person(app, folder).consent()
    parts = methods(folder)
    for phrase in (
        "Another 1 agreed to take part but answered no trial.",
        "if they left more than 40 questions blank or unreached.",
        "1 stopped early, after 20 of their 46 trials",
        "Age: mean 30.0, SD 10.0, range 20 to 40 (of the 3 who gave a number).",
        "Writing hand: 1 “Left”, 4 “Right” and 1 without an answer.",
    ):
        assert phrase in parts["Participants"]
    assert "Ann" not in str(parts) and "rather not" not in str(parts)
    for phrase in (
        "gave their consent, answered questions (age) and read the instructions",
        "pseudo-randomised for each participant",
        "held for 45 minutes",
        "minutes from consent to the end and 2.5 s for a test trial",
        "ended with questions (writing hand and comments) and a debriefing",
    ):
        assert phrase in parts["Procedure"]


@pytest.mark.slow
def test_examples_and_a_limit_on_the_picture(tmp_path, yoked, methods):
    folder = new_study(tmp_path / "pictures", "conservativity").folder
    without_models(folder)
    replace(folder / "study.toml", "display_ms = 0", "display_ms = 800")
    yoked("lists", folder)
    yoked("simulate", folder, "--participants", 6)
    procedure = methods(folder)["Procedure"]
    assert "shown for 800 ms" in procedure
    assert "began with 6 examples, each shown with its answer" in procedure


def test_of_imported_answers_only_what_they_show_is_said(csv_file, folder, methods):
    path = csv_file(HEADER, *answers("p"), *answers("q"), *answers("quit", tests=4))
    for parts in (methods(None, path), methods(folder, path)):
        assert list(parts) == ["Participants", "Materials", "Procedure", "Analysis"]
        assert parts["Procedure"] == "Each included participant answered 4 to 10 test trials."
        assert "1 seems to have stopped early, after 4 of the usual 10 trials" in parts["Participants"]
        assert "excluded if" not in parts["Participants"]


def test_many_with_one_shorter_length_had_a_list_of_their_own(csv_file, methods):
    lengths = [10] * 12 + [4] * 5 + [6]
    rows = [row for at, tests in enumerate(lengths) for row in answers(f"p{at}", tests=tests)]
    said = methods(None, csv_file(HEADER, *rows))["Participants"]
    assert "1 seems to have stopped early, after 6 of the usual 10 trials" in said


def test_lists_of_different_lengths_are_no_early_stop(csv_file, methods):
    rows = [*answers("p", more=",1"), *answers("q", more=",1"), *answers("r", tests=4, more=",2")]
    assert "early" not in methods(None, csv_file(f"{HEADER},list", *rows))["Participants"]


@pytest.mark.parametrize(
    ("rule", "column", "catch", "said"),
    [
        ("max_catch_errors = 3", "x", 4, "made more than 3 errors on catch trials"),
        ("max_catch_errors = 3", "x", 3, None),
        ("max_catch_errors = -1", "x", 4, None),
        ('flags = ["too_fast"]', "rt_ms", 0, "had a median response time under 400 ms"),
        ('flags = ["too_fast", "pasted"]', "x", 0, None),
        ('require = {born = ["900"]}', "participant_born", 0, "did not answer “900” to the question on born"),
        ('require = {born = ["900"]}', "x", 0, None),
    ],
)
def test_a_rule_is_claimed_only_if_it_could_exclude(csv_file, folder, methods, rule, column, catch, said):
    replace(folder / "study.toml", "max_catch_errors = 3", rule)
    text = methods(folder, csv_file(f"{HEADER},{column}", *answers("p", catch=catch, more=",900")))
    assert re.findall(r"excluded if they (.*?)\.", text["Participants"]) == [said] * bool(said)


def test_a_rule_that_could_not_be_applied_is_noted(compare, csv_file, folder):
    replace(folder / "study.toml", "max_catch_errors = 3", 'flags = ["pasted"]')
    printed = compare(folder, "--responses", csv_file(HEADER, *answers("p"))).printed
    assert "the flag pasted, so that excluded nobody" in printed


def test_another_tools_columns_are_summarised_only_if_demographic_and_shared(csv_file, methods):
    genders = ["Woman", "woman", "Woman", "Ann's own words", "CONSENT_REVOKED"]
    rows = [f"p{at},x,y,z,w,test,w,{20 + at},{gender},51.5" for at, gender in enumerate(genders)]
    header = f"{HEADER},participant_age,participant_gender,participant_latitude"
    text = methods(None, csv_file(header, *rows, "out,x,y,z,w,test,,99,Woman,51.5"))["Participants"]
    assert text.endswith(
        "Age: mean 22.0, SD 1.6, range 20 to 24. Gender: 3 “Woman”, 1 other answer and 1 without an answer."
    )


@pytest.mark.parametrize("rotated", [True, False])
def test_a_latin_square_is_claimed_only_if_conditions_rotated(csv_file, methods, rotated):
    rows = [
        f"p{person},x,y,{number}{condition},w,test,w,s{number},{condition}"
        for person in range(4)
        for number in range(4)
        for condition in ["ab"[(person + number * rotated) % 2]]
    ]
    text = methods(None, csv_file(f"{HEADER},item_set,condition", *rows))["Materials"]
    assert "condition (a, b). They formed 4 item sets of 2 versions" in text
    assert ("Latin square" in text) == rotated
