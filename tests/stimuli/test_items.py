import unicodedata
from urllib.parse import unquote

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.tasks.analogy.task import analogy_id
from tests.editing import append, replace

TERM = st.text("aé3:%5", min_size=1, max_size=6)


def test_an_id_is_folded_and_escaped():
    assert analogy_id(" New   York", "10:30", "Straße 5%") == "new york:10%3A30::strasse 5%25"


@given(TERM, TERM, TERM)
def test_an_id_ignores_how_terms_are_typed_and_gives_them_back(a, a_star, b):
    item = analogy_id(*(unicodedata.normalize("NFD", f" {term.upper()}\t") for term in (a, a_star, b)))
    assert [unquote(part) for part in item.split(":")] == [a, a_star, "", b]


def test_a_row_can_add_columns_to_a_generated_item(folder):
    (folder / "items.csv").write_text("a,a_star,b,b_star,note\nAlways,never,everybody,no one,mine\n")
    items = Study(folder).items.set_index("item")
    assert len(items) == 180
    assert items.loc["always:never::everybody", ["b_star", "note"]].tolist() == ["nobody", "mine"]


def test_columns_named_a_to_d(folder):
    (folder / "items.csv").write_text("A,B,C,D\nup,down,in,out\n")
    assert Study(folder).items.iloc[-1][["item", "b_star"]].tolist() == ["up:down::in", "out"]


def test_a_corrected_key_replaces_the_stored_one(folder):
    replace(folder / "items.csv", "wet,dry", "wet,dry|arid")
    stored = pd.DataFrame({"item": ["hot:cold::wet", "since:deleted::row"], "b_star": ["dry", "old"]})
    assert Study(folder).with_current_keys(stored)["b_star"].tolist() == ["dry|arid", "old"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,a_star,b,b_star\np,q,r,s\nP,q,r,t", r"line 3: .* has b_star 't', but 's' in .*line 2"),
        ("a,a_star,b,kind,b_star\np,q,r,,s\np,q,r,catch,s", "line 3: .* has kind 'catch', but 'test'"),
        ("a,a_star,b,source_domain\np,q,r,x\np,q,r,y", "line 3: .* has source_domain 'y', but 'x'"),
        ("a,a_star,b,kind\np,q,r,catch", "line 2: a catch item needs its right answer"),
        ("a,a_star,b,kind\np,q,r,tset", "line 2: kind is 'tset'"),
        ("a,a_star,b\n\np, ,r", "line 3: a_star is empty"),
        ("a,a_star,b_star\np,q,r", "no column named b"),
        ("a,a_star,b,response\np,q,r,s", "uses the column name response"),
        ("a,b,c,d,b_star\np,q,r,s,t", "columns d and b_star mean the same"),
    ],
)
def test_mistakes_in_items(folder, text, message):
    (folder / "items.csv").write_text(text)
    with pytest.raises(UserError, match=rf"items\.csv.*{message}"):
        _ = Study(folder).items


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Everyone,crowd", "'Everyone' is also on line 2"),
        ("all,person,universal,increasing", "same domain, force and polarity as the word on line 2"),
        ("all,", "the domain is empty"),
        ("all,amount,,,,maybe", "use is 'maybe'"),
        ("all|each,amount", "lists several words"),
    ],
)
def test_mistakes_in_words(folder, row, message):
    append(folder / "words.csv", row)
    with pytest.raises(UserError, match=rf"words\.csv, line 27: .*{message}"):
        _ = Study(folder).items
