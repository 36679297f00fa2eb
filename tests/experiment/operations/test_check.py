import shutil
from contextlib import contextmanager

import pytest
from flask import Flask

from experiment.rehearsal.check import address_warnings
from experiment.sites import open_site
from experiment.store import schema
from experiment.web.server import running
from stimuli.templates import TEMPLATES
from tests.editing import append, replace
from tests.serving import Person, application, served, stored

pytestmark = pytest.mark.slow


@contextmanager
def served_with(folder, path, reply):
    """As if a proxy answered one path itself."""
    with application(folder) as app:
        behind, proxy = app.wsgi_app, Flask(__name__)
        proxy.before_request(lambda: reply)
        app.wsgi_app = lambda environ, start: (proxy if environ["PATH_INFO"] == path else behind)(
            environ, start
        )
        with running(app) as url:
            yield url


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_passes_and_the_run_is_not_counted(template, tmp_path, yoked):
    folder = tmp_path / "study"
    yoked("new", folder, "--template", template)
    with served(folder) as url:
        result = yoked("check", folder, "--url", f"{url}/?id=x")
    assert "reached the end" in result.stdout
    assert "still the template's" in result.stderr and "contact is empty" in result.stderr
    assert stored(folder).participants.empty and stored(folder).responses.empty
    assert not (folder / "data" / "real-people-have-answered").exists()


def test_a_study_that_is_ready_is_warned_only_of_its_local_address(folder, each_database, yoked):
    settings = folder / "study.toml"
    replace(settings, 'contact = ""', 'contact = "lab@example.org"')
    replace(settings, '"fixed"', '"per-participant"')
    append(settings, '[recruiter]\nname = "prolific"\n[[questions]]\nname = "language"\ntext = "Language?"')
    append(folder / "pages" / "consent.md", "Approved as protocol 12.")
    yoked("lists", folder)
    with served(folder) as url:
        replace(settings, "[experiment]", f'[experiment]\nurl = "{url}"')
        result = yoked("check", folder)
    assert "Only this machine" in result.stderr and "with 1 warning." in result.stdout


def test_warns_of_a_full_study_a_pause_no_target_and_another_database(folder, yoked, tmp_path):
    replace(folder / "study.toml", "per_list = 10", "per_list = 1")
    laptop = shutil.copytree(folder, tmp_path / "laptop")
    replace(laptop / "study.toml", "per_list = 1", "per_list = 0")
    with application(folder) as app, running(app) as url:
        while Person(app, folder).consent()["state"] == "active":
            pass
        assert "study is full" in yoked("check", folder, "--url", url).stderr
        with open_site(folder).open_store() as database, database.write() as connection:
            connection.execute(schema.study.update().values(paused=True))
        warnings = yoked("check", laptop, "--url", url).stderr
    assert "is paused" in warnings and "no target" in warnings and "database is not the one" in warnings


@pytest.mark.parametrize(
    ("url", "server", "behind_proxy", "expected"),
    [
        ("https://study.example.org", "nginx", True, []),
        ("https://study.example.org", "yoked", False, ["behind_proxy = true"]),
        ("http://study.example.org", "nginx", False, ["plain HTTP", "behind_proxy = true"]),
        ("http://192.0.2.1:8000", "yoked", True, ["plain HTTP", "no proxy seems"]),
        ("http://[::1]:8000", "yoked", False, ["Only this machine"]),
    ],
)
def test_what_is_said_of_an_address(url, server, behind_proxy, expected):
    for words, caution in zip(expected, address_warnings(url, server, behind_proxy), strict=True):
        assert words in caution


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        ("/health", ("", 503), "/health: HTTP 503"),
        ("/health", "<h1>Welcome</h1>", "not a yoked server"),
        ("/health", ("", 301, {"Location": "/elsewhere"}), "redirects to /elsewhere"),
        ("/static/vendor/jspsych.js", ("", 404), "jspsych.js: HTTP 404"),
        ("/static/memory.js", "<h1>Sign in</h1>", "memory.js: sent as text/html"),
        ("/static/tasks/analogy.js", ("", 404), "analogy.js: HTTP 404"),
        ("/static/study.css", ("", 403), "study.css: HTTP 403"),
        ("/api/consent", "<h1>Sign in</h1>", "replies are not those"),
        ("/api/save", {"state": "saved"}, "acknowledged but not stored"),
        ("/api/finish", {"state": "active"}, "without a completion code"),
    ],
)
def test_a_broken_route_fails(folder, yoked, path, reply, cause):
    with served_with(folder, path, reply) as url:
        assert cause in yoked("check", folder, "--url", url, status=2).stderr


def test_a_server_with_other_lists_or_another_consent_form_fails(folder, yoked):
    last = folder / "lists" / "list_5.csv"
    (folder / "data").mkdir()
    (folder / "data" / "real-people-have-answered").touch()
    with served(folder) as url:
        last.unlink()
        assert "has a list that" in yoked("check", folder, "--url", url, status=2).stderr
        shutil.copy(last.with_name("list_1.csv"), last)
        assert "server's list 5" in yoked("check", folder, "--url", url, status=2).stderr
        append(folder / "pages" / "consent.md", "One more sentence.")
        assert "in pages/consent.md" in yoked("check", folder, "--url", url, status=2).stderr


def test_a_missing_or_malformed_address_fails(folder, yoked):
    assert "--url" in yoked("check", folder, status=2).stderr
    assert "not a web address" in yoked("check", folder, "--url", "study.example.org", status=2).stderr
