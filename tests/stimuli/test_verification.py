"""The verification task's items, scenes and lists."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.load.importers.responses import read_responses
from stimuli.answers.scoring import score
from stimuli.items import complete_item
from stimuli.lists.files import make_lists, read_lists, write_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.tasks.verification.forms import english_scenes, nonce_scenes
from stimuli.tasks.verification.quantifiers import read_quantifiers
from stimuli.templates import TEMPLATES

TEMPLATE = Study.template("conservativity")
SWAP = str.maketrans("AB", "BA")
# From sets, as in the paper, and not from the zone expressions that the product uses.
CONSERVATIVE = {
    "all": ("only", lambda a, b: a <= b),
    "not all": ("not only", lambda a, b: not a <= b),
    "most AB": ("most BA", lambda a, b: len(a & b) > len(a) / 2),
    "most A nonB": ("most B nonA", lambda a, b: len(a - b) > len(a) / 2),
    "exactly half AB": ("exactly half BA", lambda a, b: len(a & b) == len(a) / 2),
}
SEEDS, SIZES = st.integers(0, 2**32 - 1), st.lists(st.integers(8, 20), min_size=1, max_size=3)


def sets(scene):
    return [{at for at, zone in enumerate(scene) if zone in zones} for zones in ("AX", "BX")]


def study_in(folder, verification="", lists=6, items=None, more=""):
    shutil.copytree(TEMPLATES["conservativity"], folder, dirs_exist_ok=True)
    (folder / "study.toml").write_text(
        f'format = 1\ntask = "verification"\n[design]\nlists = {lists}\n'
        f"[verification]\n{verification}\n{more}"
    )
    if items:
        (folder / "items.csv").write_text(items)
    return Study(folder)


def item(**row):
    return complete_item(row, TEMPLATE.task, TEMPLATE)


@given(st.sampled_from(list(CONSERVATIVE)), st.integers(1, 15), SIZES, SEEDS)
def test_english_scenes_are_matched_on_size_and_mirrored(name, pairs, sizes, seed):
    twin, holds = CONSERVATIVE[name]
    among = read_quantifiers(TEMPLATE)
    scenes = english_scenes(among[name], among, 2 * pairs, sizes, seed)
    assert len(set(scenes)) == 2 * pairs
    true, false = (sorted(len(s) for s in scenes if holds(*sets(s)) == truth) for truth in (True, False))
    assert true == false and set(true) <= set(sizes)
    assert all(a & b for a, b in map(sets, scenes))
    assert english_scenes(among[twin], among, 2 * pairs, sizes, seed) == [s.translate(SWAP) for s in scenes]


@given(st.integers(2, 6), st.integers(1, 15), SIZES, SEEDS)
def test_examples_single_out_the_meaning_and_tests_tell_the_two_apart(examples, tests, sizes, seed):
    taught, tested = nonce_scenes(2 * examples, 2 * tests, sizes, seed)
    assert len({*taught, *tested}) == 2 * (examples + tests)
    for scenes in (taught, tested):
        assert sorted(len(s) for s in scenes if "A" in s) == sorted(len(s) for s in scenes if "A" not in s)
        assert sum(("A" in s) != ("B" in s) for s in scenes) >= len(scenes) / 2
    assert len({("A" in s, "B" in s) for s in taught}) == 4


def test_the_templates_keys_and_sentences():
    tests = TEMPLATE.items.query("kind == 'test'")
    for name, (twin, holds) in CONSERVATIVE.items():
        for quantifier, order, kind in ((name, 1, "conservative"), (twin, -1, "non-conservative")):
            rows = tests[tests["quantifier"] == quantifier]
            assert rows["truth"].tolist() == [str(holds(*sets(s)[::order])).lower() for s in rows["scene"]]
            assert set(rows["conservativity"]) == {kind}
    assert tests[["word", "sentence"]].drop_duplicates().to_numpy().tolist() == [
        ["all", "All circles are blue."],
        ["not all", "Not all circles are blue."],
        ["most", "Most circles are blue."],
        ["most", "Most circles are not blue."],
        ["exactly half", "Exactly half of the circles are blue."],
        ["only", "Only circles are blue."],
        ["not only", "Not only circles are blue."],
        ["most", "Most blue shapes are circles."],
        ["most", "Most blue shapes are not circles."],
        ["exactly half", "Exactly half of the blue shapes are circles."],
        ["gleeb", "Gleeb circles are blue."],
    ]


def test_the_templates_catch_and_practice_keys_follow_from_their_sentences():
    zones = {"yellow": "AO", "blue": "XB", "circle": "AX", "square": "BO"}
    own = TEMPLATE.items.query("quantifier == ''")
    assert len(own) == 12
    for row in own.to_dict("records"):
        named = [letters for word, letters in zones.items() if word in row["sentence"]]
        count = sum(all(zone in letters for letters in named) for zone in row["scene"])
        wanted = {"a": 1, "two": 2, "five": 5}[row["sentence"].split()[2]]
        assert row["truth"] == str(count >= wanted).lower()


def test_the_templates_lists_are_exactly_balanced_and_survive_their_files(tmp_path):
    study = study_in(tmp_path, 'forms = ["english", "nonce"]\ndisplay_ms = 800')
    made = write_lists(study)
    assert made.notes == []
    for table in made.tables[:4]:
        assert table.query("kind == 'test'").groupby(["quantifier", "truth"]).size().tolist() == [3] * 20
    conservative, other = (table.query("form == 'nonce'") for table in made.tables[4:])
    assert set(conservative.query("kind == 'practice'")["display_ms"]) == {"0"}
    assert [(r.position, r.scene.translate(SWAP), r.truth) for r in conservative.itertuples()] == [
        (r.position, r.scene, r.truth) for r in other.itertuples()
    ]
    for table, read in zip(made.tables, read_lists(study).values(), strict=True):
        assert read.to_dict("records") == table.drop(columns=["list", "position"]).to_dict("records")


@pytest.mark.slow
@settings(max_examples=15)
@given(st.sampled_from(['"english"', '"nonce"', '"nonce", "english"']), st.integers(2, 7), st.integers(1, 4))
def test_no_list_mixes_forms_or_meanings_and_the_meanings_have_equally_many(forms, half, pairs):
    with tempfile.TemporaryDirectory() as folder:
        study = study_in(Path(folder), f"forms = [{forms}]\nscenes = {2 * pairs}", 2 * half)
        tables = make_lists(study).tables
    assert len(tables) == 2 * half
    meanings, asked = Counter(), Counter()
    for table in tables:
        tests, nonce = table.query("kind == 'test'"), table.query("form == 'nonce'")
        assert tests["form"].nunique() == 1 and nonce["quantifier"].nunique() <= 1
        assert table.query("kind == 'catch'")["quantifier"].tolist() == [""] * 8
        meanings.update(set(nonce["quantifier"]))
        asked.update(tests["item"])
    assert meanings["not all"] == meanings["not only"] and bool(meanings) == ("nonce" in forms)
    for row in study.items.query("kind == 'test'").itertuples():
        assert asked[row.item] == (1 if row.form == "english" else meanings[row.quantifier])


CONTENT = st.tuples(
    st.sampled_from(["gleeb", "a", "a:b", "a%3ab"]),
    st.sampled_from(["not all", "not only"]),
    st.text("AXBO", min_size=1, max_size=2),
    st.sampled_from(["", "one", "one:two", "two"]),
)


@given(st.lists(CONTENT, unique=True, min_size=20, max_size=60))
def test_ids_differ_with_word_meaning_order_and_sentence_and_are_stable(contents):
    items = [item(form="nonce", word=w, quantifier=q, scene=s, sentence=t) for w, q, s, t in contents]
    assert len({made["item"] for made in items}) == len(contents)
    assert [item(**made) for made in items] == items


def test_one_item_however_it_is_written():
    ways = [
        {"quantifier": "Not  All", "scene": "a x b"},
        {"word": "NOT ALL", "scene": "AXB", "truth": "WAHR"},
        {"sentence": "not all circles are blue", "scene": "AXB"},
        {"quantifier": "not all", "scene": "AXB", "conservativity": "non-conservative"},
    ]
    found = {(made["item"], made["truth"], made["conservativity"]) for made in (item(**way) for way in ways)}
    assert found == {("not all:not all:AXB", "true", "conservative")}


def test_own_items_from_zone_counts_and_own_quantifiers(tmp_path):
    study = study_in(
        tmp_path,
        'quantifiers = ["No"]\nscenes = 4',
        items="Sentence;Quantifier;A only;Both;Truth\n"
        "Every circle is blue.;all;1;2.0;\nMany are blue.;;1;2;T\n",
        more='[[quantifiers]]\nname = "no"\nexpression = "both == 0"\nsentence = "No {A} are {B}."',
    )
    *generated, every, many = study.items.to_dict("records")
    assert {(row["word"], row["sentence"]) for row in generated} == {("no", "No circles are blue.")}
    assert [row["truth"] for row in generated] == ["true", "false"] * 2
    assert all(all(sets(row["scene"])) for row in generated)
    assert sorted(every["scene"]) == list("AXX") and every["scene"] == many["scene"]
    assert (every["truth"], many["truth"], many["quantifier"]) == ("false", "true", "")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("all,,AX,,true", "truth is true, but 'all' is false"),
        ("all,,AX,,maybe", "must be true or false"),
        ("al,,AX,,", r"Did you mean 'all'\? A word without a key goes in the column word"),
        (",Many are blue.,AX,,", "a quantifier or a truth"),
        (",,AX,,true", "a quantifier or a sentence"),
        ("all,,,,", "needs a scene"),
        ("all,,AQ,,", "the scene has 'Q'"),
        ("all,,AX,2,", "does not have the counts"),
        ("all,,,-1,", "whole number"),
        ("all,,,999999999,", "whole number"),
        ("all,,,0,", "0 entities"),
    ],
)
def test_a_faulty_item_is_named_with_its_line(tmp_path, row, cause):
    with pytest.raises(UserError, match=f"items.csv, line 2: .*{cause}"):
        make_lists(study_in(tmp_path, "forms = []", items=f"quantifier,sentence,scene,both,truth\n{row}"))


@pytest.mark.parametrize(
    ("verification", "lists", "cause"),
    [
        ('forms = ["nonce"]', 5, "multiple of 2"),
        ('forms = ["nonce", "english"]\nquantifiers = ["all"]', 2, "3 or more"),
        ("forms = []", 2, "no test items"),
        ("scenes = 7", 2, "multiple of 2"),
        ("sizes = [3]", 2, "greater than or equal to 8"),
        ('quantifiers = ["onyl"]', 2, "Did you mean 'only'"),
        ('quantifiers = ["mute"]', 2, "without a sentence"),
        ('quantifiers = ["many"]', 2, "no scenes of 10 shapes of which 'many' is true"),
    ],
)
def test_a_design_that_cannot_be_made_says_why(tmp_path, verification, lists, cause):
    own = '[[quantifiers]]\nname = "mute"\nexpression = "both > 1"\n'
    own += '[[quantifiers]]\nname = "many"\nexpression = "both > 15"\nsentence = "Many {A} are {B}."'
    with pytest.raises(UserError, match=cause):
        make_lists(study_in(tmp_path, verification, lists, more=own))


@pytest.mark.parametrize(("kind", "cause"), [("practice", "in no list"), ("test", "no examples teach")])
def test_a_made_up_word_needs_both_examples_and_tests(tmp_path, kind, cause):
    with pytest.raises(UserError, match=cause):
        make_lists(study_in(tmp_path, items=f"kind,form,quantifier,scene\n{kind},nonce,only,AXB"))


def test_answers_score_however_they_are_written():
    written = ["TRUE", " t", "Yes", "1", "1.0", "Vrai", "False", "0", "", "maybe"]
    answers = pd.DataFrame({"item": "x", "truth": "true", "response": written})
    assert score(answers, TEMPLATE.task, TEMPLATE.lexicon).tolist() == [1] * 6 + [0] * 4


def test_a_minimal_outside_file_and_a_full_one_give_the_studys_ids(tmp_path):
    items = TEMPLATE.items.assign(participant="p1", response="True")
    english = items.query("kind == 'test' and form == 'english'")
    for table, columns in (
        (items, items.columns),
        (english, ["participant", "quantifier", "scene", "response"]),
    ):
        table[columns].to_csv(tmp_path / "answers.csv", index=False)
        read, notes = read_responses([tmp_path / "answers.csv"], TEMPLATE, own_items=False)
        assert notes == []
        assert read[["item", "truth"]].to_numpy().tolist() == table[["item", "truth"]].to_numpy().tolist()
