"""Verification items without a key: reading, generating and dealing them, and simulated people."""

import numpy as np
import pytest

from experiment.rehearsal.respondent import Habits, Respondent
from stimuli.lists.files import make_lists
from stimuli.support.errors import UserError
from stimuli.tasks.verification.vague import part_of_range, proportion
from tests.stimuli.test_verification import item, study_in

FEW = {"word": "Few", "sentence": "Few circles are blue."}


def test_a_word_and_a_sentence_need_no_truth():
    made = item(**FEW, a_only="20", both="5")
    assert (made["word"], made["truth"], made["quantifier"], len(made["scene"])) == ("few", "", "", 25)
    assert item(**made) == made and proportion(made) == 0.2
    assert item(word="most", sentence="Most circles are blue.", a_only="12", both="13")["truth"] == "true"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"quantifier": "mots", **FEW}, "unknown quantifier 'mots'"),
        ({"word": "mots"}, "a quantifier or a sentence"),
        ({"word": "mots", "sentence": "Mots circles are blue."}, "Did you mean 'Most circles are blue.'"),
        ({"word": "al", "sentence": "Al circles are blue."}, "Did you mean 'All circles"),
        ({"word": "only", "sentence": "Only circles are bloe."}, "Did you mean 'Only circles"),
        ({"sentence": "Few circles are blue."}, "needs its word"),
        ({"kind": "catch", **FEW}, "a quantifier or a truth"),
        ({"proportion": "40", **FEW}, "must be from 0 to 1"),
        ({"proportion": "1/0", **FEW}, "must be from 0 to 1"),
    ],
)
def test_a_slip_does_not_make_an_item_keyless(row, cause):
    with pytest.raises(ValueError, match=cause):
        item(**row, scene="AAX")


@pytest.mark.parametrize("written", ["0.4", "0,4", "40%", "2/5"])
def test_an_item_may_give_its_own_proportion(written):
    assert proportion(item(**FEW, scene="BBOOO", proportion=written)) == 0.4


def test_generated_scenes_span_the_range_and_every_list_has_all_of_it(tmp_path):
    settings = 'quantifiers = ["all"]\nscenes = 4\nvague = ["Few", "many"]\nvague_size = 25\nvague_steps = 6'
    study = study_in(tmp_path, settings, lists=2)
    few, many = (study.items[study.items["word"] == word] for word in ("few", "many"))
    assert [scene.count("X") for scene in few["scene"]] == [0, 5, 10, 15, 20, 25]
    assert few["scene"].tolist() == many["scene"].tolist()
    assert set(few["sentence"]) == {"Few of the circles are blue."}
    first = few.iloc[0]
    for column in ("word", "sentence"):  # As another tool's file may have it.
        assert study.task.complete(dict(first[[column, "scene"]]), study)["item"] == first["item"]
    for table in make_lists(study).tables:
        tests = table[table["kind"] == "test"].to_dict("records")
        cells = sorted((row["word"], row["truth"] or part_of_range(row)) for row in tests)
        assert cells == [("all", "false"), ("all", "true"), *((w, p) for w in ("few", "many") for p in "012")]
    with pytest.raises(UserError, match="only 6 proportions"):
        make_lists(study_in(tmp_path, "vague_size = 5"))


def test_simulated_people_have_thresholds_of_their_own(tmp_path):
    study = study_in(tmp_path, 'forms = []\nvague = ["few", "many"]\nvague_size = 100\nvague_steps = 101')
    items = study.items.query("kind == 'test'").to_dict("records")
    people = [Respondent(study, number, Habits(careless=0)) for number in range(20)]
    said = np.array([[one.trial(row)["response"] == "true" for row in items] for one in people])
    few, many = said[:, :101], said[:, 101:]
    assert few[:, :10].mean() > 0.95 > 0.05 > few[:, 70:].mean()
    assert many[:, 80:].mean() > 0.95 > 0.05 > many[:, :10].mean()
    # Trial noise alone would give an SD of 2 scenes.
    assert few.sum(axis=1).std() > 4
