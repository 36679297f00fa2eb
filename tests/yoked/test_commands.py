import os
import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from stimuli.study import Study
from tests.editing import append, without_models

ROOT = Path(__file__).parents[2]
HEAVY = {"torch", "gensim", "statsmodels", "numba", "matplotlib"}


def python(*arguments, text=True):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=text, check=False)


@pytest.mark.parametrize("module", ["yoked", "stimuli", "experiment", "models", "analysis.compare"])
def test_help_loads_no_heavy_library(module):
    result = python("-X", "importtime", "-m", module, "--help")
    assert result.stdout.startswith("Usage:")
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & (HEAVY | {"pandas"})


@pytest.mark.slow
def test_the_server_loads_no_heavy_library(folder):
    script = f"""
import pathlib, sys
from tests.serving import Person, application
folder = pathlib.Path({str(folder)!r})
with application(folder) as app:
    Person(app, folder).take_part()
print(*sys.modules)
"""
    imported = set(python("-c", script).stdout.split())
    assert "flask" in imported
    assert not imported & HEAVY


@pytest.mark.slow
def test_a_mistake_exits_2_with_a_short_message(tmp_path):
    result = python("-m", "yoked", "serve", str(tmp_path))
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "no study.toml" in result.stderr


def test_the_pins_satisfy_the_package():
    lines = [line for path in ROOT.glob("requirements*.txt") for line in path.read_text().splitlines()]
    pins = dict(line.partition(";")[0].split("==") for line in lines if line[0] not in "#-")
    for text in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        requirement = Requirement(text)
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_every_library_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = [*project["dependencies"], *chain(*project["optional-dependencies"].values())]
    declared = {canonicalize_name(Requirement(text).name) for text in listed}
    declared |= {"distributed", "markdown-it"}  # From dask[distributed] and markdown-it-py.
    ours = ("stimuli", "experiment", "models", "analysis", "yoked")
    graph = grimp.build_graph(*ours, include_external_packages=True, cache_dir=None)
    imported = {name for name in graph.modules if "." not in name} - {*ours, *sys.stdlib_module_names}
    assert {"flask", "werkzeug", "llvmlite"} <= set(map(canonicalize_name, imported)) <= declared


@pytest.mark.parametrize(
    ("pretence", "complaint"),
    [
        ("pass", ""),
        ("sys.version_info = (3, 10)", "3.11 to 3.14"),
        ("sys.version_info = (3, 15)", "3.11 to 3.14"),
        ("platform.system, platform.machine = lambda: 'Darwin', lambda: 'x86_64'", "Apple silicon"),
    ],
)
def test_make_stops_at_once_where_the_pins_cannot_be_installed(tmp_path, pretence, complaint):
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    (tmp_path / "other.py").write_text(
        f"import platform, runpy, sys\n{pretence}\nrunpy.run_path(sys.argv[1])"
    )
    command = ["make", "--no-print-directory", f"PYTHON={sys.executable} other.py", "Makefile"]
    done = subprocess.run(
        command, cwd=tmp_path, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == ((2, 1) if complaint else (0, 0))
    assert complaint in done.stderr


@pytest.mark.slow
def test_a_code_page_without_greek_does_not_stop_the_summary(folder, yoked, monkeypatch):
    yoked("simulate", folder, "--participants", 15)
    items = Study(folder).items
    items.assign(response=items["b_star"].where(items.index % 2 == 0, "no")).to_csv(
        folder / "κ.csv", index=False
    )
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = python(
        "-m", "yoked", "compare", folder, "--vectors", "none", "--predictions", folder / "κ.csv", text=False
    )
    assert done.returncode == 0, done.stderr
    assert b"\\u03ba" in done.stdout


def test_without_gensim_its_formats_are_unavailable_and_the_rest_works(folder, yoked, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "gensim", None)
    without_models(folder)
    (folder / "saved.kv").write_bytes(b"\x80")
    (folder / "plain.txt").write_text("everybody 1 0\nnobody 0 1\nalways 1 1\nnever 1 2\n")
    for source in ("saved.kv", "gensim:glove-twitter-25", "plain.txt"):
        append(folder / "study.toml", f'[[models.vectors]]\nsource = "{source}"')
    done = yoked("predict", folder)
    assert done.stderr.count("need gensim") == 2 and "covers" in done.stdout
    assert "need gensim" in yoked("train-vectors", folder / "plain.txt", tmp_path / "out.kv", status=2).stderr
