"""What `compare` must still write: every name, and the numbers that only describe the data."""

import json
import re

from tests.release_1.kept import files_in, recorded_files
from tests.release_1.matching import assert_none, losses, rows_of, without

# Later versions may correct the values of these keys and columns, but must keep their names.
INFERENCE = (
    r"(.*_)?(p|low|high|ci)|(.*_)?p_.*|se|t|t_tests?|slopes|significant|beats_baselines|verdict|regressions?"
    r"|(everyone_)?(rank|ceiling|kappa.*)|reliability|share|partial_r|r2_.*|same_.*_chance|differences|probability_r"
)
SENTENCES = r"notes|reason|why|undefined|changes|stage|data|answers"
ABOUT_THE_RUN = r"provenance|files"
FREE_KEY = re.compile("|".join((INFERENCE, SENTENCES, ABOUT_THE_RUN)))
FREE_TABLE = re.compile(
    r"(logit|t_test|slopes|method_tests).*|mixed_(?!.*trials).*|likeness_differences|provenance|settings"
)
# These come from networks' answers, although they do not name the model.
OF_NETWORKS = re.compile(r"(?i).*lstm.*|.*_paper|designs|network_gaps|typed_answers.*")


def key_paths(value, path=""):
    """Each key, and what sort of value it holds unless that is undefined."""
    yield path
    if value is not None:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from key_paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            if isinstance(inner, dict):
                yield from key_paths(inner, f"{path}[]")


def without_networks(value):
    if isinstance(value, dict):
        return {
            key: without_networks(inner) for key, inner in value.items() if not OF_NETWORKS.fullmatch(key)
        }
    if isinstance(value, list):
        named = (entry for entry in value if not (isinstance(entry, dict) and _names_a_network(entry)))
        return [without_networks(entry) for entry in named]
    return value


def without_corrected(value):
    """A probability is correlated as its logarithm, and a blank rank of one's own model is missing."""
    if isinstance(value, dict):
        own_rank = value.get("predictor") == "rank" and not re.search("vectors|hf:|LSTM", value["model"])
        corrected = ("r", "items") if own_rank else ("r",) * (value.get("predictor") == "probability")
        return {key: without_corrected(inner) for key, inner in value.items() if key not in corrected}
    return list(map(without_corrected, value)) if isinstance(value, list) else value


def _names_a_network(row):
    return any(isinstance(cell, str) and "LSTM" in cell for cell in row.values())


class Written:
    def __init__(self, files):
        self.summary = json.loads(files["summary.json"])
        names = {name: match[1] for name in files if (match := re.fullmatch(r"tables/(.*)\.csv", name))}
        self.tables = {table: rows_of(files[name]) for name, table in names.items()}
        self.columns = {
            f"{table}: {column}" for table, rows in self.tables.items() for row in rows[:1] for column in row
        }


class Comparison:
    """If the networks were `retrained`, their answers depend on the processor, and are not compared."""

    def __init__(self, name, out, retrained=False):
        self.out, self.retrained = out, retrained
        self.old, self.new = Written(recorded_files(f"{name}/results")), Written(files_in(out))

    def assert_summary_has_every_key(self):
        assert_none(sorted({*key_paths(self.old.summary)} - {*key_paths(self.new.summary)}))

    def assert_summary_has_the_same_numbers(self):
        self._assert_same(self.old.summary, self.new.summary)

    def assert_every_table_and_column_is_written(self):
        assert_none(sorted(self.old.columns - self.new.columns))
        files = [name for name in self.old.summary["files"] if not name.startswith("figures/")]
        assert_none(name for name in ("report.html", *files) if not (self.out / name).is_file())

    def assert_tables_have_the_same_numbers(self):
        tables = {name: rows for name, rows in self.old.tables.items() if not FREE_TABLE.fullmatch(name)}
        self._assert_same(tables, self.new.tables)

    def _assert_same(self, old, new):
        old = without_corrected(without_networks(old) if self.retrained else old)
        old = without(old, FREE_KEY.fullmatch)
        assert_none(losses(old, new, ordered=False, rounding=True))
