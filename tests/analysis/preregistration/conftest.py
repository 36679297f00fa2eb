import shutil

import pytest

from analysis.preregistration.freezing import freeze
from tests.analysis.preregistration.planning import planned, small_study, take_part


@pytest.fixture(scope="session")
def unanswered_study(tmp_path_factory):
    return small_study(tmp_path_factory.mktemp("planned") / "study")


@pytest.fixture
def study(unanswered_study, tmp_path):
    return shutil.copytree(unanswered_study, tmp_path / "study")


@pytest.fixture(scope="session")
def _answered_study(unanswered_study, tmp_path_factory):
    folder = shutil.copytree(unanswered_study, tmp_path_factory.mktemp("answered") / "study")
    freeze(folder)
    take_part(folder, 24, careless=12)
    return folder


@pytest.fixture
def answered(_answered_study, tmp_path):
    """Frozen, and then taken by its 12 usable people and 12 careless ones."""
    return shutil.copytree(_answered_study, tmp_path / "answered")


@pytest.fixture(scope="session")
def as_planned(_answered_study):
    return planned(_answered_study)
