from itertools import count

import pytest

from tests.release_1.kept import files_in


@pytest.fixture(autouse=True)
def _no_token(monkeypatch):
    """Without one, the Prolific commands only print."""
    monkeypatch.delenv("PROLIFIC_TOKEN", raising=False)


@pytest.fixture
def export(yoked, tmp_path):
    """The files of `yoked export`, by name."""
    numbers = count()

    def run(folder, *flags):
        out = tmp_path / f"export-{next(numbers)}"
        yoked("export", folder, "--out", out, *flags)
        return files_in(out)

    return run
