"""Every test here talks to the mock, on loopback."""

import pytest
from click.testing import CliRunner

from experiment.prolific import approving, transport
from experiment.prolific.commands import prolific
from experiment.web.server import running
from tests.editing import append, replace
from tests.experiment.prolific.mock import TOKEN, Prolific, new_id
from tests.serving import Person, application

SETTINGS = """
[recruiter]
name = "prolific"

[prolific]
reward = 1.50
minutes = 10
description = "Word puzzles."
max_spend = 100
"""


@pytest.fixture(scope="package")
def _served_mock():
    mock = Prolific()
    with running(mock.app) as url:
        yield mock, url


@pytest.fixture(autouse=True)
def mock(_served_mock, monkeypatch):
    mock, url = _served_mock
    mock.reset()
    mock.next_link = f"{url}/api/v1/elsewhere/"
    monkeypatch.setenv(transport.ADDRESS_VARIABLE, f"{url}/api/v1")
    monkeypatch.setenv(transport.TOKEN_VARIABLE, TOKEN)
    monkeypatch.setattr(transport, "ADDRESS", f"{url}/api/v1")
    monkeypatch.setattr(transport, "RETRY_PAUSES", (0, 0, 0))
    monkeypatch.setattr(approving, "POLL_PAUSES", (0, 0, 0))
    return mock


class Lab:
    """A served study of five places at 1.50, which is 2.00 each with the mock's fees."""

    def __init__(self, folder, app, url, mock):
        self.folder, self.app, self.url, self.mock = folder, app, url, mock
        self.settings = folder / "study.toml"

    def run(self, command, *options, status=0, answer=None):
        arguments = [command, str(self.folder), *map(str, options)]
        result = CliRunner().invoke(prolific, arguments, input=answer, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    @property
    def study(self):
        return list(self.mock.studies.values())[-1]

    def launch(self):
        self.run("create")
        self.run("publish", "--yes")

    def person(self, status="AWAITING REVIEW", right=True, finish=True):
        person = Person(self.app, self.folder, PROLIFIC_PID=new_id())
        person.id = person.query["PROLIFIC_PID"]
        if finish:
            person.take_part(right)
        else:
            person.consent()
        if status:
            person.submission = self.mock.submit(self.study["id"], person.id, status)
        return person


@pytest.fixture
def lab(folder, mock, request):
    if "each_database" in request.fixturenames:
        request.getfixturevalue("each_database")
    replace(folder / "study.toml", "per_list = 10", "per_list = 1")
    append(folder / "study.toml", SETTINGS)
    with application(folder) as app, running(app) as url:
        replace(folder / "study.toml", "[experiment]", f'[experiment]\nurl = "{url}"')
        yield Lab(folder, app, url, mock)


@pytest.fixture
def launched(lab):
    lab.launch()
    return lab
