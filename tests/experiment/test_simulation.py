import pandas as pd
import pytest

from experiment.rehearsal.respondent import Habits, Respondent
from stimuli.answers.scoring import score
from stimuli.lists.files import read_lists
from stimuli.study import Study
from stimuli.support.tables import read_table
from tests.editing import replace
from tests.serving import Person, application, served, stored

pytestmark = pytest.mark.slow


def test_simulated_people_have_the_papers_spread(folder):
    study = Study(folder)
    lists = [table[table["kind"] == "test"].to_dict("records") for table in read_lists(study).values()]
    people = [Respondent(study, number, Habits(careless=0, blanks=0)) for number in range(400)]
    trials = pd.DataFrame(
        {**item, **person.trial(item), "participant": number}
        for number, person in enumerate(people)
        for item in lists[number % 5]
    )
    correct = score(trials, study.task, study.lexicon)
    by_person = correct.groupby(trials["participant"]).mean()
    assert by_person.mean() == pytest.approx(0.68, abs=0.025)
    assert by_person.std() == pytest.approx(0.17, abs=0.02)
    by_source, by_target = (correct.groupby(trials[factor]).mean() for factor in study.task.factors)
    assert set(by_source.nsmallest(2).index) == {"modal", "modal verb"}
    assert by_target.nsmallest(3).index[-1] == "time"


def test_a_rehearsal_fills_the_study_and_is_exported(folder, yoked):
    replace(folder / "study.toml", "per_list = 10", "per_list = 3")
    yoked("simulate", folder)
    yoked("export", folder)
    people = read_table(folder / "exports" / "participants.csv")
    assert people[people["status"] == "usable"].groupby("list").size().tolist() == [3] * 5
    reasons = " ".join(people["reason"])
    assert "catch errors" in reasons
    assert "unanswered" in reasons
    responses = read_table(folder / "exports" / "responses.csv")
    assert len(responses) == 50 * len(people)
    assert set(responses["simulated"]) == {"true"}
    assert list(responses.columns[:11]) == [
        *("participant", "list", "position", "item", "kind", "a", "a_star", "b", "b_star"),
        *("source_domain", "target_domain"),
    ]
    assert "already full" in yoked("simulate", folder).output
    yoked("lists", folder)  # Simulated people do not make --force necessary.


def test_the_same_seed_gives_the_same_people_on_a_running_server(folder, yoked, tmp_path):
    yoked("new", tmp_path / "twin")
    yoked("simulate", tmp_path / "twin", "--participants", 2)
    with served(folder) as url:
        yoked("simulate", folder, "--participants", 2, "--url", url)
    assert len(stored(folder).responses) == 100
    assert stored(folder).responses.equals(stored(tmp_path / "twin").responses)


def test_export_before_anybody_has_come(folder, yoked):
    assert "nobody has taken this study" in yoked("export", folder, status=2).output
    with served(folder):
        assert "0 responses from 0 participants" in yoked("export", folder).output


def test_a_new_rehearsal_replaces_one_of_earlier_lists_but_no_real_person(folder, yoked, each_database):
    yoked("simulate", folder, "--participants", 2)
    with application(folder) as app:
        Person(app, folder).take_part()
    assert "Discarded" not in yoked("simulate", folder, "--participants", 1).output
    replace(folder / "study.toml", "seed = 1", "seed = 2")
    yoked("lists", folder, "--force")
    assert "Discarded 3 simulated people" in yoked("simulate", folder, "--participants", 1).output
    assert stored(folder).responses.groupby("simulated").size().tolist() == [50, 50]
