import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.support.cells import numbers, truths


@pytest.mark.parametrize(
    ("name", "cells", "values", "note"),
    [
        (
            "x",
            ["1.5", " 2,25 ", "-3", "−4", ",5", "1,5E-03", "８５"],
            [1.5, 2.25, -3, -4, 0.5, 0.0015, 85],
            "",
        ),
        ("x", ["", "fast", "inf", "NA"], [math.nan] * 4, ""),
        ("x", ["1.234,5", "1,234.5", "1\u202f234,5", "1'234.5"], [1234.5] * 4, ""),
        ("x", ["1,234,567", "1.234.567", "7%"], [1234567, 1234567, 0.07], ""),
        ("rt_ms", ["850 ms", "850ms", "0,85 s", "1.234 sec"], [850, 850, 850, 1234], ""),
        ("rt_ms", ["1,234", "812.5"], [1234, 812.5], ""),
        ("rt_ms", ["1.234", "812,5"], [1234, 812.5], ""),
        ("rt_ms", ["812.345", "640"], [812.345, 640], ""),
        ("rt", ["1,234", "0,812"], [1.234, 0.812], ""),
        ("rank", ["2.500", "300"], [2.5, 300], ""),
        ("rt_ms", ["1,234", "850"], [1234, 850], "'1,234' could mean 1.234 or 1234, and is read as 1234,"),
        ("rt_ms", ["1.235", "850"], [1235, 850], "is read as 1235,"),
        ("rt_ms", ["1,236"], [1236], "is read as 1236,"),
        ("rt_ms", ["1.238", "2.500"], [1238, 2500], "is read as 1238,"),
        ("score", ["1,237", "2"], [1.237, 2], "is read as 1.237,"),
        ("rt", ["2 s", "1:23", "1,2,3", "5"], [math.nan] * 3 + [5], "3 cells cannot be read as a number"),
    ],
)
def test_numbers_as_people_write_them(capsys, name, cells, values, note):
    read = numbers(pd.Series(cells, index=[7] * len(cells), name=name))
    assert read.tolist() == pytest.approx(values, nan_ok=True)
    assert read.index.tolist() == [7] * len(cells)
    said = capsys.readouterr().err
    assert note in said if note else not said


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]),
)
def test_grouped_numbers_read_back(hundredths, marks):
    cells = [f"{value / 100:,.2f}".translate(str.maketrans(",.", marks)) for value in hundredths]
    assert numbers(pd.Series(cells)).tolist() == pytest.approx([value / 100 for value in hundredths])


def test_truths(capsys):
    true, false = ["True", " TRUE", "1", "1,0", "yes", "WAHR", "T"], ["False", "FALSE", "0", "no", "", "FAUX"]
    assert truths(pd.Series(true + false)).tolist() == [True] * len(true) + [False] * len(false)
    assert truths(pd.Series([True, False, None])).tolist() == [True, False, False]
    assert not capsys.readouterr().err
    assert truths(pd.Series(["perhaps"], name="pasted")).tolist() == [False]
    assert "pasted: 1 cell neither true nor false" in capsys.readouterr().err
