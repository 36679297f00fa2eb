import pandas as pd
import pytest

from analysis.report.blocks import Scored, Table
from analysis.report.cells import grid_of
from analysis.report.glossary import Glossary

GLOSSARY = Glossary(
    {"hf:lab/big_one": "big_one", "hf:lab/big_one, offset": "big_one, offset", "mine": "mine"}
    | {"mine, default": "mine"},
    {"target_domain": "target domain", "word_class": "word class", "age": "age"},
    frozenset({"word_class", "age:age"}),
)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("hf:lab/big_one, offset", "big_one, offset"),
        ("mine, default", "mine"),
        ("target_domain", "target domain"),
        ("target_domain[past_time: 2]:age", "target domain: past_time: 2 × age"),
        ("I like hf:lab/big_one", None),
        ("other_column[time]", None),
        ("word_class", None),
        ("age:age", None),
    ],
)
def test_a_cell_changes_only_if_it_is_one_of_our_names_and_nobodys_answer(text, shown):
    assert GLOSSARY.cell(text) == (shown or text)


def test_prose_keeps_file_names_and_what_is_to_be_typed():
    assert GLOSSARY.prose("hf:lab/big_one, by target_domain.") == "big_one, by target domain."
    kept = 'See tables/target_domain.csv or by_target_domain, set groups = ["target_domain"]; mine, default.'
    assert GLOSSARY.prose(kept) == kept


@pytest.mark.parametrize("verbatim", [False, True])
def test_a_table_on_the_page(verbatim):
    data = pd.DataFrame({"term": ["target_domain"], "hf:lab/big_one": [Scored(1, "target_domain")]})
    grid = grid_of(Table("t", "", data, verbatim=verbatim), GLOSSARY)
    assert grid.header[1].text == ("hf:lab/big_one" if verbatim else "big_one")
    term, answer = grid.rows[0]
    assert term.text == ("target_domain" if verbatim else "target domain")
    assert answer.text.endswith("target_domain")
