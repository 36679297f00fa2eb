import os
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from experiment import store
from experiment.sites import open_site
from experiment.store import backups, schema
from experiment.store.backups import LABEL_TABLE, seal
from tests.serving import Person, application, preview, stored

pytestmark = pytest.mark.slow


@pytest.fixture
def fresh(folder, tmp_path):
    """The same study on a new machine."""
    return shutil.copytree(folder, tmp_path / "fresh", ignore=shutil.ignore_patterns("data"))


@pytest.fixture
def saved(folder, tmp_path, yoked, monkeypatch):
    """A backup of a SQLite store with one finisher."""
    with monkeypatch.context() as patch:
        patch.delenv("YOKED_DATABASE", raising=False)
        with application(folder) as app:
            person = Person(app, folder)
            person.consent()
            person.save(1, "unmistakable")
            person.answer_all()
            person.finish()
        yoked("backup", folder, "--out", tmp_path / "saved.sqlite")
    return tmp_path / "saved.sqlite"


def rows(folder):
    with open_site(folder).open_store() as database, database.read() as connection:
        return {
            name: sorted(map(tuple, connection.execute(table.select())), key=repr)
            for name, table in backups.tables_of(connection).items()
        }


def reseal(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in (f"DROP TABLE {LABEL_TABLE}", *statements):
            connection.execute(statement)
    seal(path, "Edited")


def test_a_study_carries_on_after_a_restore(folder, fresh, each_database, yoked, monkeypatch, tmp_path):
    with monkeypatch.context() as on_sqlite:
        on_sqlite.delenv("YOKED_DATABASE", raising=False)
        with application(folder) as app:
            finisher, halfway = Person(app, folder, id="first"), Person(app, folder)
            code = finisher.take_part()["code"]
            halfway.consent()
            halfway.save(1, "naïve 🙂 'x'")
        before = rows(folder)
        yoked("backup", folder)
    [file] = (folder / "backups").glob("*.sqlite*")
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600

    assert "participants 2" in yoked("restore", file, fresh).stdout
    assert (fresh / "data" / "real-people-have-answered").exists()
    assert rows(fresh) == before
    with application(fresh) as app:
        finisher.client = halfway.client = app.test_client()
        assert finisher.arrive()["code"] == code
        assert halfway.arrive()["saved"] == [1]
        assert Person(app, fresh, id="first").arrive()["state"] == "taken"
        assert Person(app, fresh).take_part()["code"] == code
    assert stored(fresh).participants["participant"].tolist() == ["p0001", "p0002", "p0003"]

    later = rows(fresh)
    yoked("backup", fresh, "--out", tmp_path / "later.sqlite")
    monkeypatch.delenv("YOKED_DATABASE", raising=False)
    shutil.rmtree(folder / "data")
    yoked("restore", tmp_path / "later.sqlite", folder)
    assert rows(folder) == later


def test_any_table_is_copied_exactly(folder, each_database):
    table = sa.Table(
        "new_table",
        sa.MetaData(),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("details", sa.JSON),
        sa.Column("blob", sa.LargeBinary),
        sa.Column("time", sa.Double),
    )
    details = [sa.null(), sa.JSON.NULL, 7, "7", {"b": [1.5], "a": "é"}]
    query = sa.select(table, table.c.details.is_(None)).order_by(table.c.id)
    with (
        sa.create_engine("sqlite://").begin() as other,
        open_site(folder).open_store(create=True) as database,
        database.write() as connection,
    ):
        table.create(other)
        table.create(connection)
        for value in details:
            other.execute(table.insert().values(details=value, blob=b"\0\xff", time=1798206549.1234567))
        before = other.execute(query).all()
        assert backups.replace_rows(other, connection, ["new_table"]) == {"new_table": 5}
        backups.replace_rows(connection, other, ["new_table"])
        assert connection.execute(query).all() == other.execute(query).all() == before
        assert connection.execute(table.insert()).inserted_primary_key == (6,)


def test_a_backup_is_one_instant_of_a_live_study(folder, each_database, yoked, monkeypatch, tmp_path):
    copy = backups._copy
    with application(folder) as app:
        Person(app, folder).take_part()
        trials = len(stored(folder).responses)

        def copy_while_somebody_takes_part(source, origin, *destination):
            count = copy(source, origin, *destination)
            if origin.name == "participants":
                newcomer = threading.Thread(target=lambda: Person(app, folder).take_part())
                newcomer.start()
                newcomer.join(20)
            return count

        monkeypatch.setattr(backups, "_copy", copy_while_somebody_takes_part)
        output = yoked("backup", folder, "--out", tmp_path / "live.sqlite").stdout
    assert f"participants 1, trials {trials}." in output
    assert len(stored(folder).responses) > trials


def test_a_restore_replaces_previews_but_nothing_else(saved, fresh, each_database, yoked):
    with application(fresh) as app:
        Person(app, fresh, **preview(fresh)).take_part()
        assert "Stop `yoked serve`" in yoked("restore", saved, fresh, status=2).stderr
    yoked("restore", saved, fresh)
    before = rows(fresh)
    assert "already holds participants" in yoked("restore", saved, fresh, status=2).stderr
    assert rows(fresh) == before


def test_a_restore_that_fails_half_way_changes_nothing(saved, fresh, each_database, yoked):
    reseal(saved, "UPDATE trials SET participant_id = 99 WHERE position = 5")
    with application(fresh):
        before = rows(fresh)
    assert "nothing was restored" in yoked("restore", saved, fresh, status=2).stderr
    assert rows(fresh) == before


SPOILED = {
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
    "one letter": (
        lambda path: path.write_bytes(path.read_bytes().replace(b"unmistakable", b"unmistakabla")),
        "damaged",
    ),
    "empty": (lambda path: path.write_bytes(b""), "not a yoked backup"),
    "a table": (lambda path: path.write_text("participant,response\n"), "not a yoked backup"),
    "a live store": (
        lambda path: shutil.copy(path.parent / "study/data/study.sqlite", path),
        "not a yoked backup",
    ),
    "newer": (lambda path: reseal(path, "UPDATE alembic_version SET version_num = 'next'"), "newer yoked"),
    "missing": (lambda path: path.unlink(), "no such file"),
}


@pytest.mark.parametrize(("spoil", "cause"), SPOILED.values(), ids=SPOILED)
def test_a_bad_file_is_named_and_makes_no_store(saved, fresh, yoked, spoil, cause):
    spoil(saved)
    message = yoked("restore", saved, fresh, status=2).stderr
    assert cause in message and str(saved) in message
    assert not (fresh / "data").exists()


def test_a_backup_of_the_first_schema_is_migrated_and_left_as_it_is(fresh, each_database, yoked, tmp_path):
    old, config = tmp_path / "old.sqlite", Config()
    config.set_main_option("script_location", f"{store.__path__[0]}/migrations")
    with sa.create_engine(f"sqlite:///{old}", poolclass=sa.NullPool).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        person = {"token_hash": "x", "kind": "real", "wave": "main", "status": "declined", "joined_at": 1}
        connection.execute(sa.table("participants", *map(sa.column, person)).insert(), person)
    seal(old, "Old")
    content = old.read_bytes()
    assert "another title" in yoked("restore", old, fresh).stderr
    assert old.read_bytes() == content
    assert stored(fresh).participants["status"].tolist() == ["declined"]
    assert set(schema.metadata.tables) <= set(rows(fresh))


def test_a_backup_replaces_no_file_and_names_what_it_leaves_out(saved, folder, fresh, yoked):
    live = folder / "data" / "study.sqlite"
    assert "already exists" in yoked("backup", folder, "--out", live, status=2).stderr
    assert "nobody has taken" in yoked("backup", fresh, status=2).stderr
    with closing(sqlite3.connect(live)) as connection:
        connection.execute("CREATE TABLE my_notes (text TEXT)")
    for _ in range(3):
        assert "my_notes" in yoked("backup", folder).stderr
    assert len(list((folder / "backups").glob("yoked-*.sqlite"))) == 3
    assert not list((folder / "backups").glob(".partial*"))


@pytest.mark.parametrize("name", ["bonus_batches", "psiturk_assignments"])
def test_payments_and_psiturk_records_are_kept_like_participants(folder, fresh, yoked, tmp_path, name):
    with open_site(folder).open_store(create=True) as database, database.write() as connection:
        table = backups.tables_of(connection)[name]
        connection.execute(table.insert(), {column.name: column.type.python_type(1) for column in table.c})
    file = tmp_path / "saved.sqlite"
    yoked("backup", folder, "--out", file)
    assert f"{name} 1" in yoked("restore", file, fresh).stdout
    assert rows(fresh) == rows(folder)
    assert f"already holds {name}" in yoked("restore", file, fresh, status=2).stderr
