"""A program written against release 1's `yoked.__all__` keeps working."""

import inspect
import json

import pandas as pd
import pytest

import yoked
from tests.release_1 import calls
from tests.release_1.kept import STUDIES, copy_of, recorded, recorded_files
from tests.release_1.matching import assert_none, losses
from tests.release_1.results import Comparison

API = recorded("api")
# A network that is trained again answers as the processor has it.
OF_ANY_NETWORK = ("model", "method", "item", "member", "covered")


@pytest.fixture
def root(tmp_path):
    for name in STUDIES:
        copy_of(name, tmp_path)
    return tmp_path


def test_every_name_is_there():
    assert [name for name in API["names"] if name not in yoked.__all__ or not hasattr(yoked, name)] == []


@pytest.mark.parametrize("name", API["functions"])
def test_the_old_arguments_are_taken_with_the_old_defaults(name):
    signature, old = inspect.signature(getattr(yoked, name)), API["functions"][name]
    by_name = {entry["name"]: None for entry in old}
    by_place = [entry["name"] for entry in old if entry["positional"]]
    signature.bind()
    signature.bind(**by_name)
    assert list(signature.bind(*by_place).arguments) == by_place
    defaults = {key: repr(signature.parameters[key].default) for key in by_name}
    assert defaults == {entry["name"]: entry["default"] for entry in old}


@pytest.mark.parametrize("name", calls.TABLES)
def test_a_call_gives_the_old_table(name, root):
    old = [
        {key: row[key] for key in OF_ANY_NETWORK} if "LSTM" in row.get("model", "") else row
        for row in json.loads(recorded_files("api/tables")[f"{name}.json"])
    ]
    assert_none(losses(old, calls.rows(calls.TABLES[name](root)), rounding=True))


@pytest.mark.slow
def test_compare_takes_every_old_argument_and_gives_the_old_results(root):
    results = calls.compare(root)
    assert isinstance(results, yoked.Results)
    assert [name for name in API["results"] if not hasattr(results, name)] == []
    assert results.report == root / "api-results" / "report.html"
    comparison = Comparison("api", results.report.parent)
    comparison.assert_summary_has_every_key()
    comparison.assert_summary_has_the_same_numbers()
    comparison.assert_every_table_and_column_is_written()
    comparison.assert_tables_have_the_same_numbers()
    written = {key: value for key, value in comparison.new.summary.items() if key != "files"}
    assert_none(losses(written, results.summary, rounding=True))  # Release 1 did not return `files`.
    assert all(isinstance(table, pd.DataFrame) for table in results.tables.values())
    columns = {f"{name}: {column}" for name, table in results.tables.items() for column in table}
    # Release 1 wrote `mixed_trials` for its R script, and did not return it.
    assert_none(name for name in comparison.old.columns - columns if not name.startswith("mixed_trials"))


def test_a_mistake_is_a_user_error(tmp_path):
    with pytest.raises(yoked.UserError):
        yoked.items(tmp_path)
