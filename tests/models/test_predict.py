import pytest

from models.cache import read_predictions
from models.registry import study_models
from stimuli.study import Study
from stimuli.support.errors import UserError
from tests.editing import append, replace, without_models


def test_ideal_vectors_solve_every_item(vector_study, yoked):
    output = yoked("predict", vector_study).stdout
    assert "offset 180, multiplication 180" in output
    assert "by chance: 12 of the 180" in output


def test_a_second_run_uses_the_cache(vector_study, yoked):
    first = yoked("predict", vector_study)
    replace(vector_study / "study.toml", "per_list = 10", "per_list = 20")
    second = yoked("predict", vector_study)
    assert "Running ideal.txt" in first.stderr
    assert "Running" not in second.stderr
    assert second.stdout == first.stdout


@pytest.mark.parametrize(
    ("pattern", "old", "new", "expected"),
    [
        ("items.csv", "catch,hot", "test,hot", "covers 180 of 181"),
        ("words.csv", "forbid,", "ban,", "covers 150 of 180"),
        ("words.csv", "someplace", "somespot", "offset 180"),
        ("ideal.txt", "forbid ", "forbade ", "covers 150 of 180"),
        ("predictions/*.csv", ",nothing,", ",tampered,", "offset 180"),
        ("predictions/*.json", "{", "", "offset 180"),
    ],
)
def test_a_change_remakes_the_predictions(vector_study, yoked, pattern, old, new, expected):
    yoked("predict", vector_study)
    replace(next(vector_study.glob(pattern)), old, new)
    result = yoked("predict", vector_study)
    assert "Running ideal.txt" in result.stderr
    assert expected in result.stdout


def test_vectors_that_cover_nothing(vector_study, yoked):
    (vector_study / "ideal.txt").write_text("chat 1 0\nchien 0 1\n")
    assert "covers 0 of 180" in yoked("predict", vector_study).stdout
    table = read_predictions(next(vector_study.glob("predictions/*.csv")))
    assert len(table) == 540
    assert table["missing"].ne("").all()


def test_a_bad_file_writes_nothing(vector_study, yoked):
    append(vector_study / "ideal.txt", "cut 1.0")
    assert "ideal.txt, line 20" in yoked("predict", vector_study, status=2).stderr
    assert not list(vector_study.glob("predictions/*"))


def test_old_predictions_do_not_stand_in_for_a_lost_file(vector_study, yoked):
    yoked("predict", vector_study)
    (vector_study / "ideal.txt").unlink()
    result = yoked("predict", vector_study, status=2)
    assert "Missing model ideal.txt" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "no models"),
        ("[[models.vector]]", "Did you mean 'vectors'"),
        ("[[models.grounded_lstm]]\nstep = 1", "Did you mean 'steps'"),
        ("[[models.grounded_lstm]]\n[[models.grounded_lstm]]", "Give each a name"),
    ],
)
def test_mistakes_in_the_settings(folder, yoked, settings, message):
    without_models(folder)
    append(folder / "study.toml", settings)
    assert message in yoked("predict", folder, status=2).stderr


def test_vectors_from_the_command_line(vector_study):
    study = Study(vector_study)
    assert [model.name for model in study_models(study, ["gensim:x", "gensim:x"])] == ["gensim:x"]
    assert study_models(study, ["none"]) == []
    for sources, message in [(["none", "gensim:x"], "cannot be combined"), (["absent.txt"], "no such file")]:
        with pytest.raises(UserError, match=message):
            study_models(study, sources)
