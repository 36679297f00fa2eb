"""Every key and choice that release 1 took in study.toml is still taken."""

import tomllib

import pytest
import tomli_w
from click.testing import CliRunner

from tests.release_1.kept import stored_files, write_files
from tests.serving import application
from yoked.cli import main

SETTINGS = stored_files("every-key")
PAGES = {f"pages/{name}.md": "Text" for name in ("consent", "instructions", "instructions-nonce", "debrief")}
FILES = {
    "analogy": {
        "items.csv": "a,a_star,b,b_star\na,b,c,d\nb,a,d,c\nc,d,a,b\nd,c,b,a\n",
        "mine.csv": "a,a_star,b,response\na,b,c,d\n",
    },
    "verification": {
        "items.csv": "sentence,scene,truth\nIt is blue.,X,true\n",
        "mine.csv": "sentence,scene,truth,response\nIt is blue.,X,true,true\n",
    },
}


def refusals(settings, folder):
    """What the commands that between them read every section say is wrong with study.toml."""
    files = {"study.toml": tomli_w.dumps(settings), "vectors.txt": "a 1 0\nb 0 1\nc 1 1\nd 1 2\n"}
    write_files(folder, PAGES | FILES[settings["task"]] | files | {"nobody.csv": "who,response\n"})

    def refused(*command):
        result = CliRunner().invoke(main, [*map(str, command), str(folder)], catch_exceptions=False)
        return [result.output] if result.exit_code else []

    yield from refused("lists")
    yield from refused("export", "--format", "ethics")
    yield from refused("predict")
    # With no answers to analyse, this stops once it has read [analysis] and [import].
    yield from (
        text for text in refused("compare", "--responses", folder / "nobody.csv") if "study.toml" in text
    )
    if settings["recruiter"]["name"] == "prolific":
        with application(folder):  # For the database, which holds the completion codes.
            yield from refused("prolific", "create")


def tables_in(table, path=()):
    """Those with keys of yoked's. In the others, the researcher names the keys."""
    yield path
    for key, value in table.items():
        if key in ("require", "filters", "columns", "prompt_texts"):
            continue
        if isinstance(value, dict):
            yield from tables_in(value, (*path, key))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield from tables_in(value[0], (*path, key, 0))


@pytest.mark.parametrize("name", SETTINGS)
def test_every_key_is_taken(name, tmp_path):
    assert list(refusals(tomllib.loads(SETTINGS[name].decode()), tmp_path)) == []


def _one_file_for_each_table():
    # The Prolific study comes last, because only it reads [prolific].
    names = sorted(SETTINGS, key=lambda name: b'name = "prolific"' in SETTINGS[name])
    return {path: name for name in names for path in tables_in(tomllib.loads(SETTINGS[name].decode()))}


TABLES = _one_file_for_each_table()


@pytest.mark.parametrize("path", TABLES, ids=lambda path: ".".join(map(str, path)) or "top")
def test_those_commands_would_refuse_an_unknown_key(path, tmp_path):
    """Otherwise the test above would pass for a table that they had stopped reading."""
    table = settings = tomllib.loads(SETTINGS[TABLES[path]].decode())
    for key in path:
        table = table[key]
    table["never_a_key"] = 1
    assert "never_a_key" in next(refusals(settings, tmp_path), "")
