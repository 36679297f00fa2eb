"""Ratings, choices and completions as other tools save them."""

import json

import pytest

from analysis.load.importers.columns import Options
from analysis.load.importers.exports import read_exports
from analysis.load.importers.fitting import study_for
from analysis.load.importers.responses import to_responses
from analysis.load.request import Request
from analysis.people import prepare
from analysis.pipeline import load
from analysis.settings import AnalysisSettings
from stimuli.support.errors import UserError

CAT, DOG = "The cat sat down.", "Dog the barked loudly."


def read(path, task="", items=None, folder=None, **columns):
    """The task, the people, and all notes."""
    options = Options(columns, items, task)
    exports = read_exports([path], options)
    study = study_for(exports, folder, options)
    table, notes = to_responses(exports, study, folder is not None, options)
    people = prepare(table, study, AnalysisSettings())
    return study.task, people, " ".join([*notes, *people.notes])


def cells(people, *columns):
    return people.trials[list(columns)].to_numpy().tolist()


@pytest.fixture
def settings(tmp_path):
    def write(task, more=""):
        (tmp_path / "study").mkdir()
        (tmp_path / "study/study.toml").write_text(f'format = 1\ntask = "{task}"\n{more}')
        return tmp_path / "study"

    return write


@pytest.fixture
def jspsych(tmp_path):
    def write(*trials):
        rows = [{"trial_index": at, "participant": "p", **trial} for at, trial in enumerate(trials)]
        (tmp_path / "run.json").write_text(json.dumps(rows))
        return tmp_path / "run.json"

    return write


@pytest.mark.parametrize(
    ("header", "row", "task", "response"),
    [
        ("Word 1,Word 2,Rating", "cat,dog,5", "rating", "5"),
        ("word1,word2,answer", "cat,dog,7 - very similar", "rating", "7"),
        ("sentence,response", "A b.,Very natural (7)", "rating", "7"),
        ("sentence1,rating1,sentence2,rating2", "A b.,3,C d.,4", "rating", "3"),
        ("Option A,Option B,key,choice", "x,y,A,B", "choice", "y"),
        ("option1,option2,option3,response", "x,y,z,3.0", "choice", "z"),
        ("option_1,option_2,response", "2,1,1", "choice", "1"),
        ("stem,completion", "A __.,b", "cloze", "b"),
        ("sentence,response", "big is to bigger as hot is to ___,4", "analogy", "4"),
    ],
)
def test_the_columns_tell_the_task(csv_file, header, row, task, response):
    found, people, _ = read(csv_file(f"participant,{header}", f"p,{row}"))
    assert (found.name, people.trials["response"][0]) == (task, response)


def test_a_sentence_beside_a_scene_is_verified_even_with_numbers_for_answers(csv_file):
    exports = read_exports([csv_file("participant,sentence,scene,response", "p,Most are.,XXA,1")], Options())
    assert study_for(exports, None, Options()).task.name == "verification" and not exports[0].remarks


def test_a_named_task_must_exist_and_be_the_studys(yoked, csv_file, folder):
    path = csv_file("participant,sentence,response", f"p,{CAT},1")
    assert "Did you mean 'rating'" in yoked("import", path, "--task", "ratings", status=2).output
    assert "is analogy" in yoked("compare", folder, "--responses", path, "--task", "rating", status=2).output


def test_words_for_a_scale_and_numbers_for_a_gap_each_name_the_fix(csv_file):
    words = csv_file("participant,sentence,response", "p,The cat __.,sat")
    with pytest.raises(UserError, match=r"(?s)most answers are words: 'sat' \(1\).*--task cloze"):
        read(words)
    assert cells(read(words, "cloze")[1], "stem", "response") == [["The cat __.", "sat"]]
    numbers = csv_file("participant,stem,response", f"p,{CAT},6")
    assert "--task rating" in read(numbers)[2]
    assert cells(read(numbers, "rating")[1], "sentence", "rating") == [[CAT, 6]]


def test_what_is_off_the_scale_is_counted_and_named(csv_file, settings):
    given = ["1", "5", "99", "99", "dunno", "", "3-4", "2"]
    path = csv_file(
        "participant,sentence,response", *(f"p{at},{CAT},{text}" for at, text in enumerate(given))
    )
    _, people, notes = read(path)
    assert people.participants["included"].all()
    assert "run from 1 to 99" in notes and "not a number, but 'dunno' (1), '3-4' (1)" in notes
    folder = settings("rating", "[exclusions]\nmax_unanswered = -1")
    notes = read(path, folder=folder)[2]
    assert "4 answers could not be scored: the response is not a number from 1 up to 7, but '99' (2)" in notes
    assert "1 answer could not be scored: left blank" in notes and "run from" not in notes


@pytest.mark.parametrize("described", [False, True])
def test_numbers_become_options_before_orders_are_merged(csv_file, tmp_path, described):
    rows = ["p,x,y,z,1,1", "q,z,x,y,2,1", "r,y,z,x,3,3", "s,y,z,x,3,4"]
    path = csv_file("participant,option_1,option_2,option_3,key,response", *rows)
    (items := tmp_path / "described.csv").write_text("option_1,option_2,option_3,key\nz,y,x,3\n")
    task, people, notes = read(path, items=items if described else None)
    assert cells(people, "response", "key", "correct") == [
        ["x", "x", 1],
        ["z", "x", 0],
        ["x", "x", 1],
        ["4", "x", 0],
    ]
    options = list("zyx" if described else "xyz")
    assert cells(people, *task.option_columns) == [options] * 4
    shown = ["".join(options[int(at) - 1] for at in order.split()) for order in people.trials["shown_order"]]
    assert shown == ["xyz", "zxy", "yzx", "yzx"]
    assert "1 answer neither the number nor the text of an option, and so scored as wrong: '4' (1)" in notes


def test_the_order_shown_survives_a_second_import(csv_file, tmp_path):
    path = csv_file("participant,option_1,option_2,response,shown_order", "p,x,y,x,1 2", "q,x,y,x,2 1")
    (items := tmp_path / "described.csv").write_text("option_1,option_2\ny,x\n")
    assert read(path, items=items)[1].trials["shown_order"].tolist() == ["2 1", "1 2"]


def test_options_that_count_from_zero_must_be_said_to(csv_file):
    path = csv_file("participant,option_1,option_2,response", "p,x,y,0", "q,x,y,1")
    with pytest.raises(UserError, match="--column response_from_0=response"):
        read(path)
    assert read(path, response_from_0="response")[1].trials["response"].tolist() == ["x", "y"]


def test_a_qualtrics_grid_has_its_sentences_in_the_headers(csv_file):
    ask = "How natural is this sentence? - "
    path = csv_file(
        "StartDate,Duration (in seconds),Finished,ResponseId,Q1_1,Q1_2,Q2,Q3,Q4",
        f"Start Date,Duration (in seconds),Finished,Response ID,{ask}{CAT},{ask}{DOG},What is your age?,"
        "In what year were you born?,What did you think of it?",
        "2024-01-01,5,True,R_1,7 - very natural,2,24,2000,fun",
        "2024-01-01,6,True,R_2,6,1 - very odd,31,1993,",
    )
    with pytest.raises(UserError, match="--task NAME"):
        read(path)
    _, people, notes = read(path, "rating")
    assert cells(people, "sentence", "rating") == [[CAT, 7], [DOG, 2], [CAT, 6], [DOG, 1]]
    assert "'7 - very natural' is 7" in notes


@pytest.mark.parametrize(
    ("task", "headers", "answers", "labels"),
    [
        ("rating", "cat - dog,cup / mug", "3,4", ["cat / dog", "cup / mug"]),
        (
            "cloze",
            "He ate a ___.,She saw a ___.,Where do you live?",
            "pie,cat,Rome",
            ["He ate a ___.", "She saw a ___."],
        ),
        (
            "choice",
            "It is. / It are.,We is. / We are.",
            "1,We are.",
            ["It is. / It are.", "We is. / We are."],
        ),
    ],
)
def test_a_wide_table_has_its_items_as_headers(csv_file, task, headers, answers, labels):
    found, people, _ = read(csv_file(f"subject,age,{headers}", f"p,5,{answers}"), task)
    assert list(map(found.label, people.trials.to_dict("records"))) == labels


def test_labels_tell_the_task_and_the_items_of_a_wide_table(csv_file, tmp_path):
    (items := tmp_path / "labels.csv").write_text("label,option_1,option_2,key\nQ1,x,y,1\nQ2,y,x,2\n")
    people = read(csv_file("subject,Q1,Q2", "p,1,", "q,,1"), items=items)[1]
    assert cells(people, "response", "correct") == [["x", 1], ["y", 0]]


def test_jspsychs_buttons_count_from_zero_and_its_sliders_do_not(jspsych):
    start = {"trial_type": "html-button-response", "stimulus": "<p>Press to begin.</p>", "response": 0}
    likert = {"trial_type": "survey-likert", "sentence": CAT, "response": {"Q0": 0}}
    _, people, notes = read(jspsych(start, likert))
    assert cells(people, "sentence", "rating") == [[CAT, 1]] and "counts from 0" in notes
    assert cells(read(jspsych(start, likert), response="response")[1], "rating") == [[0]]
    slider = {"trial_type": "html-slider-response", "stimulus": f"<p>{DOG}</p>", "response": 40}
    assert cells(read(jspsych(start, slider), "rating")[1], "sentence", "rating") == [[DOG, 40]]
    pair = {"trial_type": "html-button-response", "option_1": "x", "option_2": "y", "response": 1}
    assert cells(read(jspsych(start, pair))[1], "response") == [["y"]]
    assert cells(read(jspsych(pair | {"choices": ["y", "x"]}))[1], "response") == [["x"]]


def conditions(csv_file, *spellings):
    """Each pair of spellings is one person's, for two sentences."""
    rows = [
        f"p{who},{text},{condition},{at + who}"
        for who, pair in enumerate(spellings)
        for at, (text, condition) in enumerate(zip((CAT, DOG), pair, strict=True))
    ]
    return csv_file("participant,sentence,condition,response", *rows)


def test_an_items_condition_has_one_spelling(csv_file):
    _, people, notes = read(conditions(csv_file, ("Good", "ｂａｄ"), ("good", "bad"), ("good", "bad")))
    assert list(people.trials["condition"]) == ["good", "bad"] * 3
    assert "are one value in: condition" in notes


def test_conditions_that_are_told_apart_by_letter_case_stay_apart(csv_file):
    _, people, notes = read(conditions(csv_file, ("Ab", "aB"), ("Ab", "aB")))
    assert list(people.trials["condition"]) == ["Ab", "aB"] * 2
    assert "one value" not in notes


def test_a_condition_that_differs_within_an_item_is_named(csv_file, tmp_path):
    path = conditions(csv_file, ("good", "bad"), ("goood", "bad"))
    notes = load(Request(None, tmp_path / "out", [path])).notes
    assert any(note.startswith("Not used: condition") and "'good', 'goood'" in note for note in notes)
