"""`yoked status`, on a real store."""

import pytest

from tests.editing import replace
from tests.experiment.dashboard.watching import drop_out
from tests.serving import Person, application, preview

pytestmark = pytest.mark.slow


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_it_tells_how_each_person_fared(each_database, folder, yoked):
    replace(folder / "study.toml", "per_list = 10", 'wave = "pilot"\nper_list = 1')
    with application(folder) as app:
        Person(app, folder).take_part()
    replace(folder / "study.toml", 'wave = "pilot"', "")
    with application(folder) as app:
        late = drop_out(app, folder, after=0)
        Person(app, folder).take_part(pasted=True)
        late.answer_all()
        late.finish()
        Person(app, folder).take_part(right=False)
        for blanks in (5, 6):
            blank = Person(app, folder)
            blank.consent()
            for position in range(5, 5 + blanks):
                blank.save(position, "")
            blank.answer_all(right=False)
            blank.finish()
        drop_out(app, folder, after=11)
        leaver = Person(app, folder)
        leaver.consent()
        leaver.post("withdraw", {})
        Person(app, folder).consent()
        Person(app, folder).consent(agreed=False)
        Person(app, folder, **preview(folder)).take_part()
    yoked("simulate", folder, "--participants", 2, "--careless", 0)

    shown = lines(yoked("status", folder))
    titles = ["Participants, wave “main”", "Participants, wave “pilot”", "SIMULATED people, wave “main”"]
    main, pilot, simulated = map(shown.index, titles)
    assert shown[main + 1 : main + 4] == [
        "List Usable Active Dropped Excluded Surplus",
        "1 1 of 1 0 0 0 1",
        "2 0 of 1 1 1 3 0",
    ]
    assert {
        "All 1 of 5 1 1 3 1",
        "Withdrawn: 1. Declined consent: 1.",
        "11 to 20 1 #",
        "3 more than 3 catch errors",
        "2 left a question unanswered",
        "1 Pasted an answer (pasted): p0003",
    } <= set(shown[main:pilot])
    assert any(line.endswith("(5 finishers).") for line in shown[main:pilot])
    assert "All 1 0 0 0 0" in shown[pilot:simulated]
    assert "All 2 of 5 0 0 0 0" in shown[simulated:]
    assert "exclude nobody unless study.toml" in shown[-1]


def test_a_pause_stops_newcomers_only(each_database, folder, yoked):
    with application(folder) as app:
        started = Person(app, folder)
        started.consent()
        assert lines(yoked("status", folder, "--pause"))[1].startswith("Paused.")
        assert lines(yoked("status", folder))[1].startswith("Paused.")
        assert Person(app, folder).consent()["state"] == "paused"
        started.answer_all()
        assert started.finish()["state"] == "finished"
        assert lines(yoked("status", folder, "--resume"))[1].startswith("Open.")
        assert Person(app, folder).consent()["state"] == "active"


def test_before_the_first_launch(folder, yoked):
    assert "nobody has taken this study yet" in yoked("status", folder, status=2).stderr
    assert "not both" in yoked("status", folder, "--pause", "--resume", status=2).stderr
    assert not (folder / "data").exists()
    yoked("status", folder, "--pause")
    with application(folder) as app:
        assert Person(app, folder).arrive()["state"] == "paused"
