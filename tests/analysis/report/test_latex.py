import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.report.blocks import Scored, Table
from analysis.report.cells import MAX_ROWS, grid_of
from analysis.report.latex import escaped, latex_table

HARMLESS = r"\\text(backslash|asciitilde|asciicircum|less|greater|bar)\{\}|\\[#$%&_{}]|\{[][*]\}"


def latex(data, simulated=False, **options):
    table = Table("a_table", "100% of it.", pd.DataFrame(data), **options)
    return latex_table(table, grid_of(table), simulated)


@given(st.text(st.characters(max_codepoint=127)))
def test_no_text_is_left_as_a_command(text):
    assert not re.search(r"[][\\#$%&_{}~^<>|*\n\r]", re.sub(HARMLESS, "", escaped(text)))


def test_a_table_in_booktabs():
    data = {
        "model": ["m_1", "m_1"],
        "word": [r"\input{x}", "[a] & b"],
        "gap": [-0.126, None],
        "p": [1e-5, 0.5],
    }
    text = latex(data, simulated=True, grouped=True)
    assert r"\caption{\textbf{SIMULATED.} 100\% of it.}\label{tab:a-table}" in text
    assert text[text.index(r"\begin{tabular}") :].splitlines()[:8] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"word & gap & p \\",
        r"\midrule",
        r"\multicolumn{3}{l}{\emph{m\_1}} \\",
        r"\textbackslash{}input\{x\} & $-$0.13 & \textless{} 0.001 \\",
        r"{[}a{]} \& b & – & 0.500 \\",
        r"\bottomrule",
    ]


def test_a_long_table_runs_over_pages_and_says_what_it_leaves_out():
    text = latex({"n": range(MAX_ROWS + 1)})
    assert r"\begin{longtable}" in text
    assert "1,000 of 1,001 rows" in text
    assert "SIMULATED" not in text


@pytest.mark.parametrize(("score", "text"), [(1.0, "✓\xa0no"), (0.0, "✗\xa0no"), (0.998, "no (99%\xa0✓)")])
def test_only_a_whole_ensemble_gets_a_plain_mark(score, text):
    ((cell,),) = grid_of(Table("t", "", pd.DataFrame({"model": [Scored(score, "no")]}))).rows
    assert (cell.text, cell.key) == (text, score)
