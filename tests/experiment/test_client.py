from contextlib import closing

import pytest
from flask import Flask

from experiment.rehearsal.client import Client
from experiment.web.server import running
from stimuli.support.errors import UserError


def post(statuses):
    """Posts to a server that answers with each status in turn, and takes it off the list."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 100
    app.post("/api/save")(lambda: ({"saved": 1}, statuses.pop(0)))
    with running(app) as url, closing(Client(url, "", patience_seconds=0)) as client:
        return client.post("save", {})


def test_a_message_is_sent_again_while_the_server_is_busy():
    assert post([503, 429, 200]) == {"saved": 1}


@pytest.mark.parametrize(
    ("status", "message", "tries"), [(400, "save: HTTP 400", 1), (502, "no answer.*502", 4)]
)
def test_a_refusal_is_final_and_patience_ends(status, message, tries):
    statuses = [status] * 10
    with pytest.raises(UserError, match=message):
        post(statuses)
    assert len(statuses) == 10 - tries
