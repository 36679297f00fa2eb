import shutil

import pytest
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from stimuli.lists.files import make_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.tasks.analogy.questions_words import is_questions_words, read_questions

TEXT = """: Capitals
Athens Greece Oslo Norway
Athens Greece San_Jose Costa_Rica
: cities
Athens Greece Oslo Norway
Tulsa Oklahoma Glendale Arizona
Tulsa Oklahoma Glendale California
"""
ITEMS = [
    ["athens:greece::oslo", "Norway", "capitals"],
    ["athens:greece::san jose", "Costa Rica", "capitals"],
    ["tulsa:oklahoma::glendale", "Arizona|California", "cities"],
]


def study_of(folder, data, name="questions-words.txt", settings=""):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    (folder / "study.toml").write_text(f"format = 1\n{settings}\n")
    return Study(folder)


def items_of(study):
    return study.items[["item", "b_star", "section"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("questions-words.txt", ""),
        ("items.csv", ""),
        ("google.txt", 'items = "google.txt"'),
        ("questions-words.txt", 'items = "./questions-words.txt"'),
    ],
)
def test_repeated_questions_are_one_item_but_stay_lines(tmp_path, name, settings):
    study = study_of(tmp_path, TEXT, name, settings)
    assert items_of(study) == ITEMS
    assert study.items["target_domain"].equals(study.items["section"])
    assert study.questions["b_star"].tolist() == ["Norway", "Costa Rica", "Norway", "Arizona", "California"]


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n\r\n").encode("utf-16"),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", ",").replace("_", " "),
        TEXT.replace(" ", ";").replace(":;", ": ").replace("s\n", "s;;;\n"),
        "".join(f'"{line}",,\n' for line in TEXT.splitlines()),
        "// Copyright 2013 Google\nMy analogies\n" + TEXT.replace(": ", ":") + "# the very end",
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    assert items_of(study_of(tmp_path, data, "items.csv")) == ITEMS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "New York USA Oslo Norway", "line 8: a question has 4 words, but this has 5"),
        (TEXT + ":\n", "line 8: the section has no name"),
        ("a b c d\n" + TEXT, "line 1: a question before the first section"),
        (": empty\n", "no questions"),
    ],
)
def test_mistakes_are_placed(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        items_of(study_of(tmp_path, text))


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(UserError, match=r"items: no file .*gone\.txt"):
        items_of(study_of(tmp_path, TEXT, settings='items = "gone.txt"'))


def test_a_named_table_with_a_colon_is_still_a_table(tmp_path):
    study = study_of(tmp_path, "a,b,c,d,section\n:),:(,good,bad,faces\n", "own.csv", 'items = "own.csv"')
    assert study.questions.to_numpy().tolist() == [["%3A):%3A(::good", "faces", "bad"]]


word = st.text("abé:#.)1", min_size=1, max_size=4).filter(lambda text: text.strip("#") and text != ":")


@given(st.lists(st.lists(word, min_size=4, max_size=4), min_size=1), st.sampled_from(" \t,;"))
def test_every_question_is_read(rows, separator):
    text = ": one\n" + "\n".join(separator.join(row) for row in rows)
    assert is_questions_words(text)
    assert [question.words for question in read_questions(text, "file")] == rows


@pytest.mark.slow
def test_googles_own_file_beside_the_templates_items(folder):
    own = Study(folder).items
    shutil.copy(datapath("questions-words.txt"), folder)
    study = Study(folder)
    assert len(study.questions) == 19_544
    assert study.questions["item"].nunique() == 19_354
    assert study.items["b_star"].eq("Arizona|California").sum() == 19
    assert own["item"].isin(set(study.questions["item"])).any()
    assert study.items[own.columns].head(len(own)).equals(own)
    counts = [table["section"].value_counts().drop("") for table in make_lists(study).tables]
    assert len(counts[0]) == 14
    assert all((count - counts[0]).abs().max() <= 1 for count in counts)
