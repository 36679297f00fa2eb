import io
import json
import zipfile

import pytest

from analysis.load.importers.exports import read_export


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes or a JSON value as the file `name`."""

    def read(content, name="export.csv", expected=()):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_export(tmp_path / name, expected)

    return read


@pytest.fixture(scope="session")
def zipped():
    def zipped(files, method=zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", method) as archive:
            for name, content in files.items():
                archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
        return buffer.getvalue()

    return zipped


@pytest.fixture(scope="session")
def trials():
    def trials(*answers, start=0, **fields):
        return [
            {"trial_type": "survey-text", "trial_index": index, "response": {"Q0": answer}, **fields}
            for index, answer in enumerate(answers, start)
        ]

    return trials
