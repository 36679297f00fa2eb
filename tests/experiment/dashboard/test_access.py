"""Only the researcher gets in, and only their own forms count."""

import time

import pytest
from werkzeug.http import parse_cookie

from experiment.dashboard.access import ATTEMPTS, SIGNED_IN_SECONDS
from stimuli.scaffold import new_study
from tests.experiment.dashboard.watching import Researcher, password, watched
from tests.serving import Person

pytestmark = pytest.mark.slow

ACTIONS = ("pause", "resume", "download", "logout")


@pytest.fixture
def app(folder):
    with watched(folder) as app:
        yield app


def signed_cookie(app, folder):
    reply = Researcher(app, folder).post("login", password=password(folder))
    return reply.headers["Set-Cookie"].split(";")[0]


def admits(app, cookie):
    reply = app.test_client(use_cookies=False).get("/dashboard/", headers={"Cookie": cookie})
    assert reply.status_code in (200, 303)
    return reply.status_code == 200


def test_every_route_but_the_way_in_needs_the_password(app, folder):
    stranger = Researcher(app, folder)
    routes = {rule.rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/dashboard/")}
    assert routes == {f"/dashboard/{name}" for name in ("", "login", "static/<path:filename>", *ACTIONS)}
    for reply in (stranger.client.get("/dashboard/"), *map(stranger.post, ACTIONS)):
        assert (reply.status_code, reply.location, reply.text) == (303, "login", "")
    for guess in ("", "é\0", password(folder)[:-1], password(folder) + "x"):
        assert stranger.post("login", password=guess).status_code == 403
    assert stranger.post("login", password="x" * 5000).status_code == 413
    assert not stranger.signed_in
    assert Person(app, folder).arrive()["state"] == "new"


def test_a_form_counts_only_with_this_browsers_token(app, folder):
    researcher, other = Researcher(app, folder), Researcher(app, folder)
    before = researcher.token()
    for token in ("", "é", other.token()):
        assert researcher.post("login", password=password(folder), token=token).status_code == 403
    without_cookies = app.test_client().post(
        "/dashboard/login", data={"token": before, "password": password(folder)}
    )
    assert without_cookies.status_code == 403
    assert not researcher.signed_in

    researcher.sign_in()
    for action in ACTIONS:
        for token in ("", before, other.token()):
            assert researcher.post(action, token=token).status_code == 403
        assert researcher.post(action, {"Sec-Fetch-Site": "same-site"}).status_code == 403
        assert researcher.client.get(f"/dashboard/{action}").status_code == 405
    assert researcher.signed_in
    assert Person(app, folder).arrive()["state"] == "new"
    researcher.post("logout")
    assert not researcher.signed_in


def test_guessing_is_limited_and_locks_nobody_else_out(app, folder):
    researcher = Researcher(app, folder).sign_in()
    neighbour = Researcher(app, folder)
    replies = [neighbour.post("login", password="guess").status_code for _ in range(ATTEMPTS)]
    assert replies == [403] * (ATTEMPTS - 1) + [429]
    assert neighbour.post("login", password=password(folder)).status_code == 429
    assert not neighbour.signed_in
    assert researcher.post("download").status_code == 200
    assert Researcher(app, folder, "192.0.2.2").sign_in().signed_in


@pytest.mark.parametrize(
    ("options", "secure"),
    [({}, False), ({"base_url": "https://localhost"}, True), ({"headers": {"Origin": "https://lab"}}, True)],
)
def test_the_cookie_is_kept_from_scripts_and_plain_http(app, folder, options, secure):
    researcher = Researcher(app, folder)
    form = {"token": researcher.token(), "password": password(folder)}
    cookie = researcher.client.post("/dashboard/login", data=form, **options).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=Lax", f"Max-Age={SIGNED_IN_SECONDS}"} <= set(cookie.split("; "))
    assert ("Secure" in cookie.split("; ")) == secure
    assert password(folder) not in cookie


def test_the_cookie_expires_and_cannot_be_forged(app, folder, tmp_path, monkeypatch):
    cookie = signed_cookie(app, folder)
    [(name, value)] = parse_cookie(cookie).items()
    twin = new_study(tmp_path / "twin").folder
    with watched(twin) as twin_app:
        (twin / "data" / "dashboard-password").write_text(password(folder))
        foreign = signed_cookie(twin_app, twin).split("=")[1]
    for forged in ("", "..", "é.é.é", f"0{value}", value.rpartition(".")[0], foreign):
        assert not admits(app, f"{name}={forged}")
    now = time.time()
    for age, admitted in ((SIGNED_IN_SECONDS - 60, True), (SIGNED_IN_SECONDS + 60, False)):
        monkeypatch.setattr(time, "time", lambda age=age: now + age)
        assert admits(app, cookie) == admitted


def test_a_sign_in_holds_on_every_server_until_the_password_changes(each_database, folder):
    with watched(folder) as first, watched(folder) as second:
        cookie, old = signed_cookie(first, folder), password(folder)
        assert admits(second, cookie)
        (folder / "data" / "dashboard-password").unlink()
        assert not admits(first, cookie)
        assert not admits(second, cookie)
        assert Researcher(first, folder).post("login", password=old).status_code == 403
        assert admits(first, signed_cookie(second, folder))


def test_an_emptied_password_file_lets_nobody_in(app, folder, caplog):
    researcher = Researcher(app, folder)
    form = {"token": researcher.token(), "password": ""}
    (folder / "data" / "dashboard-password").write_text("")
    reply = researcher.client.post("/dashboard/login", data=form)
    assert reply.status_code == 503
    assert str(folder) not in reply.text
    assert "dashboard-password: shorter than" in caplog.text
