"""Fixtures that every package's tests share."""

import os
import secrets
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from stimuli.scaffold import new_study
from tests.browsing import UNHURRIED, chromium
from tests.drawing import blank_figures
from tests.serving import application
from yoked.cli import main

SHARED = Path(__file__).parents[2] / "shared"
NO_SHARED = "needs the reference data in ../shared"
MARKED_BY_FIXTURE = {
    "shared": "reference",
    "browser": "browser",
    "rscript": "slow",
    "_answered_study": "slow",
    "_example": "network",
    "rehearsal": "network",
}

settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Bytes can hold a time, as gzip's do, and parallel workers must agree on every test's name."""
    return argname if isinstance(val, bytes) else None


def pytest_itemcollected(item):
    for fixture, marker in MARKED_BY_FIXTURE.items():
        if fixture in item.fixturenames:
            item.add_marker(marker)


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason.removeprefix('Skipped: ')}")


def _fail_if_skipped_under_ci(report):
    """The reference data are not ours to publish, so a clone may lack them."""
    if report.skipped and os.environ.get("CI") and NO_SHARED not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped under CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_under_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed and sys.version_info >= (3, 14) and "No module named 'gensim'" in str(report.longrepr):
        report.outcome, report.longrepr = (
            "skipped",
            (str(collector.path), 0, "needs gensim, so Python 3.13 at most"),
        )
    return _fail_if_skipped_under_ci(report)


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_own_data(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOKED_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("YOKED_DATABASE", raising=False)
        yield


@pytest.fixture(scope="module", autouse=True)
def _figures_only_where_they_are_drawn(request):
    with nullcontext() if request.node.get_closest_marker("drawn") else blank_figures():
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(NO_SHARED)
    return SHARED


@pytest.fixture(scope="session")
def _new_analogy_study(tmp_path_factory):
    return new_study(tmp_path_factory.mktemp("template") / "study").folder


@pytest.fixture
def folder(_new_analogy_study, tmp_path):
    """A study folder as `yoked new` writes it."""
    return shutil.copytree(_new_analogy_study, tmp_path / "study")


@pytest.fixture(scope="session")
def yoked():
    """Runs a command in this process, checks its exit status, and returns click's result."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def app(folder, request):
    """The study's application, on each database if the test asks for that."""
    if "each_database" in request.fixturenames:
        request.getfixturevalue("each_database")
    with application(folder) as made:
        yield made


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own. An uncaught script error fails the test."""
    contexts, errors = [], []

    def open_page(real_time=False, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].on("weberror", lambda event: errors.append(event.error))
        if not real_time:
            contexts[-1].add_init_script(UNHURRIED)
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database(request, monkeypatch):
    """Runs the test on SQLite, and again on an empty PostgreSQL database."""
    if request.param == "sqlite":
        yield request.param
        return
    server = os.environ.get("YOKED_TEST_POSTGRESQL")
    if not server:
        pytest.skip("set YOKED_TEST_POSTGRESQL to a server's address, such as postgresql://USER@HOST:PORT")
    import psycopg

    name = f"yoked_test_{secrets.token_hex(6)}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("YOKED_DATABASE", f"{server}/{name}")
        yield request.param
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def rscript():
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")

    def run(folder, *arguments):
        done = subprocess.run(["Rscript", *arguments], cwd=folder, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="replace")

    return run
