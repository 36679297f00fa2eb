import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
HEAVY = {"torch", "gensim", "statsmodels", "numba", "matplotlib"}


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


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
    pins = dict(line.split("==") for line in lines if line[0] not in "#-")
    for text in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        requirement = Requirement(text)
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier
