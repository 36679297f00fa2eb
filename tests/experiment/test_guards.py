"""Requests that must be refused, and change nothing."""

import json
import secrets
import socket
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiment.messages import MAX_BODY_BYTES, Refused
from experiment.web import security
from experiment.web.security import RateLimit
from tests.serving import Person, served, stored

pytestmark = pytest.mark.slow

TRIAL = {"position": 2, "response": "word", "rt_ms": 10}
BAD_TRIALS = [
    *({"position": position} for position in (0, 51, -1, 1.5, "2", True, 10**30)),
    *({"response": response} for response in ("x" * 201, "a\0b", "\ud800", None, 3, ["x"])),
    *({"rt_ms": time} for time in (-1, 2**31, float("nan"), None)),
    {"participant_id": 2},
]
BAD_BODIES = [
    *(b"", b"[]", b"null", b"{", b"\xff\xfe", b"[" * 100_000, b'{"trials":' * 20_000),
    json.dumps({"trials": [TRIAL] * 101}),
    json.dumps({"answers": {"comments": "x" * 5001}}),
    *(json.dumps({"trials": [{**TRIAL, "position": 3}, TRIAL | change]}) for change in BAD_TRIALS),
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*TRIAL, "trials", "query", "x"]), inner),
    max_leaves=8,
)


@pytest.fixture
def person(app, folder):
    person = Person(app, folder)
    person.consent()
    person.save(1, "first")
    return person


def test_malformed_saves_change_nothing(person, folder, each_database):
    headers = {"Authorization": f"Bearer {person.token}"}
    for body in BAD_BODIES:
        assert person.client.post("/api/save", data=body, headers=headers).status_code == 400, body[:80]
    big = b" " * MAX_BODY_BYTES + b"{}"
    assert person.client.post("/api/save", data=big, headers=headers).status_code == 413
    assert stored(folder).responses["response"].tolist() == ["first"]


@given(route=st.sampled_from(["arrive", "consent", "save", "finish"]), body=JSON)
def test_no_json_makes_the_server_fail(person, route, body):
    headers = {"Authorization": f"Bearer {person.token}"}
    assert person.client.post(f"/api/{route}", data=json.dumps(body), headers=headers).status_code in (
        200,
        400,
    )


def test_a_huge_body_is_refused_before_it_is_sent(folder):
    with served(folder) as url, socket.create_connection(("127.0.0.1", urlsplit(url).port), 10) as connection:
        connection.sendall(b"POST /api/save HTTP/1.1\r\nHost: x\r\nContent-Length: 50000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_record_needs_its_own_token(person, app, folder, each_database):
    stranger = Person(app, folder)
    for route in ("save", "finish", "withdraw"):
        stranger.post(route, {}, 403)
        assert stranger.client.post(f"/api/{route}", json={}).status_code == 401
    assert stranger.consent()["saved"] == []
    stranger.save(1, "second")
    responses = stored(folder).responses[["participant", "response"]]
    assert responses.to_numpy().tolist() == [["p0001", "first"], ["p0002", "second"]]


def test_the_studys_files_are_not_served(person):
    for path in ("/lists/list_1.csv", "/data/study.sqlite", "/static/../settings.py", "/study.toml"):
        assert person.client.get(path).status_code == 404


def test_pages_have_a_content_policy_and_health_answers(person):
    assert person.client.get("/").headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert person.client.get("/health").json == {"status": "ok"}


def test_one_flooding_participant_does_not_slow_the_next(person, app, folder, monkeypatch):
    now = security.time.monotonic()
    monkeypatch.setattr(security.time, "monotonic", lambda: now)
    headers = {"Authorization": f"Bearer {person.token}"}
    codes = [person.client.post("/api/save", data="[]", headers=headers).status_code for _ in range(610)]
    assert set(codes[:590]) == {400}
    person.save(2, status=429)
    assert Person(app, folder).take_part()["state"] == "finished"
    now += 1
    person.save(2)


def test_an_address_that_floods_with_newcomers_can_still_save(person, monkeypatch):
    now = security.time.monotonic()
    monkeypatch.setattr(security.time, "monotonic", lambda: now)

    def consent(address):
        return person.client.post(
            "/api/consent",
            json={"agreed": True, "version": "unknown"},
            headers={"Authorization": f"Bearer {secrets.token_hex(32)}"},
            environ_base={"REMOTE_ADDR": address},
        ).status_code

    codes = [consent("127.0.0.1") for _ in range(2001)]
    assert (set(codes[:1999]), codes[-1], consent("127.0.0.2")) == ({400}, 429, 400)
    assert person.save(2) == {"state": "saved"}


def test_the_rate_limit_forgets_the_oldest_keys(monkeypatch):
    monkeypatch.setattr(security, "MAX_TRACKED_KEYS", 2)
    limit = RateLimit(burst=1, per_second=0)
    for key in "abca":
        limit.check(key)
    with pytest.raises(Refused):
        limit.check("c")
