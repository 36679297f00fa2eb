"""Whatever a file holds, its reader gives a sound result or a message that names the file."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stimuli.answers.decisions import read_decisions
from stimuli.answers.lexicon import read_lexicon
from stimuli.study import Study
from stimuli.support.cells import numbers, truths
from stimuli.support.errors import UserError
from stimuli.support.tables import read_table
from stimuli.tasks.verification.expressions import parse_condition

SIGNS = [
    *",,,;\t|\n\n\n\r\" ':=#_%\\\0\x1c\x85\ufeff",
    "é",
    "İ",
    "1",
    "x",
    "y",
    "```",
    "sep=",
    "Total",
    "(ms)",
]


def texts(*words, most=30):
    return st.lists(st.sampled_from([*words, *SIGNS]), max_size=most).map("".join)


def tables(columns, *words):
    cell = st.sampled_from(["", "x", "y", "z", "x|y", *words]) | texts(most=2)
    rows = st.lists(st.lists(cell, min_size=len(columns), max_size=len(columns)).map(",".join), max_size=4)
    return rows.map(lambda lines: "\n".join([",".join(columns), *lines]))


@contextmanager
def holding(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    try:
        yield path
    except UserError as error:
        assert str(path.parent) in error.message


@given(
    st.binary(max_size=30)
    | st.builds(
        str.encode, texts("a", "b"), st.sampled_from(["utf-8", "utf-16-le", "cp1252"]), st.just("ignore")
    )
)
def test_tables(tmp_path, content):
    with holding(tmp_path / "table.csv", content) as path:
        table = read_table(path, ("a", "b"))
        assert table.columns.is_unique
        assert table.index.is_unique
        assert all(isinstance(cell, str) for cell in table.to_numpy().flat)


@given(st.lists(st.text("0123456789.,' -e%ms٣²\n", max_size=7), max_size=4), st.sampled_from(["rt_ms", None]))
def test_cells(cells, name):
    column = pd.Series(cells, name=name, dtype=str)
    assert not np.isinf(numbers(column)).any()
    assert truths(column).dtype == bool


@given(tables(("word", "domain", "force", "synonyms", "use"), "test", "scoring"))
def test_words(tmp_path, text):
    with holding(tmp_path / "words.csv", text) as path:
        lexicon = read_lexicon(path)
        assert all(lexicon.find(word.text) is word for word in lexicon.words)


@given(tables(("item", "answer", "counts_as", "decision"), "accept", "no"))
def test_decisions(tmp_path, text):
    with holding(tmp_path / "typed-answers.csv", text) as path:
        decisions = read_decisions(path)
        assert decisions.rejected.isdisjoint(decisions.accepted)


@given(
    tables(("a", "a_star", "b", "b_star"))
    | tables(("a", "b", "c", "d", "item_set", "condition"))
    | texts("\nx y z w\n", "\nx,y,z,x|w\n", "\n: s\n", most=10).map(": section\n".__add__)
)
def test_items_and_questions(tmp_path, text):
    (tmp_path / "study.toml").write_text("format = 1")
    with holding(tmp_path / "items.csv", text):
        items = Study(tmp_path).items
        assert items["item"].is_unique
        assert items[["a", "a_star", "b"]].ne("").all(axis=None)


KEYS = ["seed", "Task", "items", "design", "design.Lists", "exclusions.flags", "exclusions.require", '""']
VALUES = ["1", "-1", "nan", "true", '"x"', '"\\u0000"', '"~x"', '["x"]', "[[1]]", "{x=1}", "1979-05-27"]


@given(
    st.lists(st.tuples(st.sampled_from(KEYS), st.sampled_from(VALUES) | texts("[", "“", most=3)), max_size=2)
)
def test_settings(tmp_path, lines):
    with holding(tmp_path / "study.toml", "\n".join(["format = 1", *map(" = ".join, lines)])):
        study = Study(tmp_path)
        assert study.design.lists >= 1
        assert study.item_files == []


TERMS = st.recursive(
    st.sampled_from(["a", "both", "0", "0.5", "1e999", "1j", "x", "'a'", "()"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["{} / {}", "{} % {}", "{} // {}", "{} ** {}", "min({}, {})", "abs(-{})", "({} < {})"]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)


@given(st.builds("{} ≥ {}".format, TERMS, TERMS) | texts("a", "not ", "(", ")", most=8))
@example("~" * 299 + "1")
@example("a" + ".a" * 149)
def test_expressions(text):
    try:
        condition = parse_condition(text)
    except ValueError as error:
        assert len(str(error)) > 20
    else:
        assert {condition((0, 0, 0, 0)), condition((1, 2, 3, 4))} <= {True, False}


def test_expressions_as_people_type_them():
    assert [parse_condition("both ≥ 2 × a_only")((1, both, 0, 0)) for both in (1, 2)] == [False, True]
    with pytest.raises(ValueError, match=r"Write 0\.5 with a point"):
        parse_condition("both / a > 0,5")
