import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from experiment.export.psychds import DESCRIPTION, PARTICIPANTS, RESPONSES
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.support.tables import read_table
from tests.editing import append, replace, without_models
from tests.experiment.export.lab import HOSTILE, SECRETS, records, rows
from tests.serving import stored

pytestmark = pytest.mark.slow


def assert_valid(root):
    """The rules of Psych-DS 1.5."""
    described = json.loads((root / DESCRIPTION).read_bytes())
    assert (described["@context"], described["@type"]) == ("https://schema.org/", "Dataset")
    assert described["name"] and described["description"]
    columns = set()
    for path in (root / "data").rglob("*"):
        assert re.fullmatch(r"([a-z]+-[a-zA-Z0-9]+)(_[a-z]+-[a-zA-Z0-9]+)*_data\.csv", path.name)
        assert path.read_bytes().startswith(b"participant,")
        header, *body = rows(path)
        assert len(set(header)) == len(header) and {len(row) for row in body} == {len(header)}
        if "row_id" in header:
            assert len({row[header.index("row_id")] for row in body}) == len(body)
        columns |= set(header)
    assert columns and sorted(columns) == sorted(one["name"] for one in described["variableMeasured"])
    assert {row["variable"] for row in records(root / "codebook.csv") if row["description"]} == columns


@pytest.fixture(scope="module")
def summary(yoked, tmp_path_factory):
    def run(*arguments, out=None):
        named = out or tmp_path_factory.mktemp("results")
        yoked("compare", *arguments, *(() if out else ("--out", named)))
        return json.loads((named / "summary.json").read_bytes())

    return run


def leaves(value, place=""):
    if isinstance(value, dict | list):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        return {at: leaf for key, inner in entries for at, leaf in leaves(inner, f"{place}/{key}").items()}
    return {place: value}


def assert_same_numbers(study, shared):
    """Exactly, but for sums over people in another order and the optimiser that starts from them."""

    def comparable(found):
        reasons = sorted(entry["reason"] for entry in found["exclusions"])
        return leaves(
            found | {"exclusions": reasons, "notes": [], "provenance": found["provenance"]["models"]}
        )

    ours, theirs = comparable(study), comparable(shared)
    summed = [place for place in ours if place.startswith(("/human/by_person", "/regression", "/conserv"))]
    for place in (place for place in summed if isinstance(ours[place], float)):
        assert theirs.pop(place) == pytest.approx(ours.pop(place), rel=1e-6, abs=1e-7), place
    assert theirs == ours


@pytest.fixture(scope="module")
def published(lab, yoked, summary, tmp_path_factory):
    """The lab's summary, and its data set somewhere else."""
    study = shutil.copytree(lab, tmp_path_factory.mktemp("private-place") / "study")
    slip = next(
        row for row in stored(study).responses.itertuples() if row.response == "sompthing" and row.b_star
    )
    (study / "typed-answers.csv").write_text(
        f"item,answer,counts_as,decision,my note\n{slip.item},sompthing,{slip.b_star},accept,Jo Bloggs\n"
        f"{slip.item},onlywithdrawn,,reject,\n"
    )
    found = summary(study)
    yoked("export", study, "--format", "psychds")
    return found, shutil.move(study / "exports" / "psychds", tmp_path_factory.mktemp("public") / "set")


def test_nothing_private_is_in_it(published):
    root = published[1]
    assert_valid(root)
    text = "\n".join(path.read_text(encoding="utf-8") for path in root.rglob("*") if path.is_file())
    private = ("5f0000", "submission0", "127.0.0.1", "example.org", "Faroese", "Bloggs", "onlywithdrawn")
    assert [word for word in (*SECRETS, *private) if word.lower() in text.lower()] == []
    assert not re.search(r"\d{4}-\d\d-\d\dT|\bp00\d\d\b|SIMULATED", text)

    answers = records(root / RESPONSES)
    assert len(records(root / PARTICIPANTS)) == len({row["participant"] for row in answers}) == 10
    assert {row["participant_language"] for row in answers} == {"English", "(withheld)"}
    assert {HOSTILE, "'=1+1", "(id 1)"} <= {row["response"] for row in answers}
    book = {row["variable"]: row for row in records(root / "codebook.csv")}
    assert (
        book["word_class"]["values"] == "'=noun | noun" and "hand" in book["participant_hand"]["description"]
    )


def test_labels_do_not_follow_the_order_of_arrival(published):
    # The fixture's odd answers have response times that end in the person's place in the queue.
    odd = [row for row in records(published[1] / RESPONSES) if row["rt_ms"] != "2000"]
    arrival = {row["participant"]: int(row["rt_ms"]) - 900 - 31 * int(row["position"]) for row in odd}
    assert list(arrival) == sorted(arrival) and sorted(arrival.values()) == list(range(2, 12))
    assert list(arrival.values()) not in (list(range(2, 12)), list(range(11, 1, -1)))


def test_analogies_give_the_same_numbers_without_the_private_vectors(published, summary, tmp_path):
    found, root = published[0], shutil.copytree(published[1], tmp_path / "set")
    assert {model["model"] for model in found["models"]} == {"ours.txt", "guesses"}
    assert found["counts"]["included"] < 8 and not found["simulated"]
    assert_same_numbers(found, summary(root, out=root / "results"))
    assert_valid(root)
    assert_same_numbers(found, summary("--responses", root))


def test_conservativity_gives_the_same_numbers_with_waves_and_surplus(yoked, summary, tmp_path):
    study = new_study(tmp_path / "study", "conservativity").folder
    without_models(study)
    replace(study / "study.toml", "scenes = 24", "scenes = 8")
    yoked("lists", study)
    yoked("simulate", study, "--participants", 18)
    replace(study / "study.toml", "per_list = 10", 'per_list = 10\nwave = "later"')
    yoked("simulate", study, "--participants", 2)
    with closing(sqlite3.connect(study / "data" / "study.sqlite")) as connection, connection:
        connection.execute("UPDATE participants SET status = 'surplus' WHERE id < 4")
    yoked("export", study, "--format", "Psych-DS", "--out", tmp_path / "set")
    assert_valid(tmp_path / "set")
    assert "SIMULATED" in json.loads((tmp_path / "set" / DESCRIPTION).read_bytes())["name"]
    found = summary(study)
    assert found["counts"]["participants"] == 18 and "surplus" in json.dumps(found["exclusions"])
    assert_same_numbers(found, summary(tmp_path / "set"))


def test_a_second_export_removes_its_own_stale_files_and_keeps_the_users(lab, yoked, tmp_path):
    study, out = shutil.copytree(lab, tmp_path / "study"), tmp_path / "set"
    export = ("export", study, "--format", "psychds", "--out", out)
    yoked(*export)
    (out / "materials" / "lists" / "mine.csv").write_text("mine")
    append(out / "README.md", "Please cite us.")
    replace(out / DESCRIPTION, '"name"', '"license": "CC0", "name"')
    (study / "lists" / "list_2.csv").unlink()
    yoked("forget", study, "p0008", "--yes")
    assert "README.md is your own" in yoked(*export).stderr
    assert {path.name for path in (out / "materials" / "lists").glob("*.csv")} == {"list_1.csv", "mine.csv"}
    assert HOSTILE not in (out / RESPONSES).read_text() and "cite us" in (out / "README.md").read_text()
    assert json.loads((out / DESCRIPTION).read_bytes())["license"] == "CC0"
    assert_valid(out)

    replace(out / RESPONSES, "sompthing", "(removed by hand)")
    assert "would be lost" in yoked(*export, status=2).stderr
    assert "(removed by hand)" in (out / RESPONSES).read_text()


def test_a_free_text_predictor_keeps_numbers_and_who_answered_alike(lab, yoked, tmp_path):
    study = shutil.copytree(lab, tmp_path / "study")
    append(study / "study.toml", '[analysis]\nfixed_effects = ["participant_comments"]')
    with closing(sqlite3.connect(study / "data" / "study.sqlite")) as connection, connection:
        for person, answer in ((5, "34"), (6, "07700900123")):
            query = "UPDATE answers SET answer = ? WHERE participant_id = ? AND question = 'comments'"
            connection.execute(query, (answer, person))
    yoked("export", study, "--format", "psychds", "--out", tmp_path / "set")
    answers = {row["participant_comments"] for row in records(tmp_path / "set" / RESPONSES)}
    assert answers == {"34", "(withheld 001)", "(withheld 003)"}


def test_words_and_items_come_along_however_they_were_saved(lab, yoked, tmp_path):
    study = shutil.copytree(lab, tmp_path / "study")
    for name in ("words", "items"):
        read_table(study / f"{name}.csv").to_excel(study / f"{name}.xlsx", index=False)
        (study / f"{name}.csv").unlink()
    yoked("export", study, "--format", "psychds", "--out", tmp_path / "set")
    assert Study(tmp_path / "set" / "materials").items.equals(Study(lab).items)


def test_mistakes_are_named_and_write_nothing(lab, folder, yoked):
    export = ("export", lab, "--format", "psychds")
    assert "never has recruiter ids" in yoked(*export, "--recruiter-ids", status=2).stderr
    assert "data/ is private" in yoked(*export, "--out", lab, status=2).stderr
    assert "name a folder" in yoked(*export, "--out", folder / "one.csv", status=2).stderr
    assert "nobody has taken" in yoked("export", folder, "--format", "psychds", status=2).stderr
    assert (
        not (lab / "exports").exists() and not (lab / DESCRIPTION).exists() and not (folder / "data").exists()
    )


def test_a_server_can_export_without_the_analysis(lab, tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['analysis', 'models', 'torch', 'matplotlib']))\n"
        "from experiment.commands import export\n"
        "for form in ('psychds', 'ethics', 'psiturk'):\n"
        "    export([sys.argv[1], '--format', form, '--out', f'{sys.argv[2]}/{form}'], standalone_mode=False)"
    )
    subprocess.run([sys.executable, "-c", script, lab, tmp_path], check=True)
    assert {path.name for path in tmp_path.iterdir()} == {"psychds", "ethics", "psiturk"}
