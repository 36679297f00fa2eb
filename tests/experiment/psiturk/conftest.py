"""psiTurk's own example task, taken from its package at test time."""

import shutil
import subprocess
import sys
import zipfile

import pytest


@pytest.fixture(scope="session")
def _example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("psiturk")
    download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "psiturk==3.3.1", "-d", folder]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith("psiturk/example/")])
    example = folder / "psiturk" / "example"
    for name in ("config.txt", "custom.py"):
        (example / f"{name}.sample").rename(example / name)
    return example


@pytest.fixture
def task(_example, tmp_path):
    return shutil.copytree(_example, tmp_path / "task")
