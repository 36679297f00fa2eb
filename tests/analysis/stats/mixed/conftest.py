import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def rscript():
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")

    def run(folder, *arguments):
        done = subprocess.run(["Rscript", *arguments], cwd=folder, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="replace")

    return run
