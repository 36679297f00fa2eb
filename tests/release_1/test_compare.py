"""`compare` gives release 1's keys, tables and descriptive numbers."""

import pytest

from tests.release_1.kept import STUDIES, copy_of, files_in, stored_files
from tests.release_1.matching import losses, rows_of
from tests.release_1.results import Comparison

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[*STUDIES, "psychds"])
def comparison(request, tmp_path_factory, yoked):
    name = request.param
    folder = copy_of(name, tmp_path_factory.mktemp("compared"))
    yoked("compare", folder)
    before, after = stored_files(name), files_in(folder)
    networks = [path for path in before if "lstm" in path and path.endswith(".csv")]
    retrained = any(any(losses(rows_of(before[path]), rows_of(after.get(path, b"")))) for path in networks)
    return Comparison(name, folder / "results", retrained)


def test_the_summary_has_every_key(comparison):
    comparison.assert_summary_has_every_key()


def test_the_summary_has_the_same_numbers(comparison):
    comparison.assert_summary_has_the_same_numbers()


def test_every_table_and_column_is_written(comparison):
    comparison.assert_every_table_and_column_is_written()


def test_the_tables_have_the_same_numbers(comparison):
    comparison.assert_tables_have_the_same_numbers()
