"""The networks' data, checked by counting on scenes spelled out as text."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from models.lstm.quantifier.scenes import TooFewScenes, balanced_scenes, encode, entities_of, natural_scenes
from models.lstm.quantifier.settings import NetworkSettings, conditions_of
from stimuli.tasks.verification.quantifiers import PAPER, Quantifier, Quantifiers
from stimuli.tasks.verification.scenes import LETTERS, zone_sizes

pytestmark = pytest.mark.slow

KNOWN = Quantifiers({word.name: word for word in PAPER})
NONE = encode([])


def spelled(codes):
    return ["".join(LETTERS[zone] for zone in row if zone >= 0) for row in entities_of(codes, 31).tolist()]


@given(st.lists(st.text(LETTERS, min_size=1, max_size=31)))
def test_codes_spell_their_scenes(scenes):
    assert spelled(encode(scenes)) == scenes


def test_the_papers_scenes_have_its_base_rate():
    rng = np.random.default_rng(0)
    tests = [spelled(natural_scenes(1500, 20, NONE, rng)[750:]) for _ in range(60)]
    assert np.mean(["A" in scene for test in tests for scene in test]) == pytest.approx(0.911, abs=0.004)


@given(st.sampled_from(PAPER), st.integers(1, 150), st.sampled_from([6, 9, 20, 31]), st.integers(0, 99))
def test_balanced_scenes_are_distinct_matched_and_not_held_out(word, pairs, longest, seed):
    held_out = encode(["AX", "XO", "B", "XXB", "ABXO", "XXXX"])
    scenes = spelled(balanced_scenes(word, 2 * pairs, longest, held_out, np.random.default_rng(seed)))
    assert len(set(scenes) - set(spelled(held_out))) == len(scenes) == 2 * pairs
    assert [bool(word.holds(zone_sizes(scene))) for scene in scenes] == [False, True] * pairs
    assert list(map(len, scenes[::2])) == list(map(len, scenes[1::2]))
    assert max(map(len, scenes)) <= longest


def test_every_scene_of_a_length_and_label_is_equally_likely():
    rng, word = np.random.default_rng(1), KNOWN["most AB"]
    drawn = Counter(scene for _ in range(600) for scene in spelled(balanced_scenes(word, 20, 3, NONE, rng)))
    for label in (False, True):
        scenes = ["".join(scene) for scene in product(LETTERS, repeat=3)]
        counts = [drawn[scene] for scene in scenes if (scene.count("X") > scene.count("A")) == label]
        assert min(counts) > 0
        assert chisquare(counts).pvalue > 0.01


def test_lengths_share_equally_but_for_those_that_lack_a_label():
    word = Quantifier("three", "both >= 3")
    lengths = Counter(map(len, spelled(balanced_scenes(word, 200, 6, NONE, np.random.default_rng(0)))))
    assert lengths == {3: 2, 4: 26, 5: 86, 6: 86}  # 1 scene of three entities is true, and 13 of four.


def test_too_few_scenes_are_refused():
    with pytest.raises(TooFewScenes):
        natural_scenes(100, 3, NONE, np.random.default_rng(0))
    with pytest.raises(TooFewScenes):
        balanced_scenes(KNOWN["all"], 100, 3, NONE, np.random.default_rng(0))


def test_the_conditions_are_the_authors():
    def training(design):
        return {
            c.name: [word.name for word in c.training]
            for c in conditions_of(NetworkSettings(), design, KNOWN)
        }

    assert training("paper") == training("balanced")
    assert training("paper") == {
        "a": ["not all", "most AB", "most A nonB", "exactly half AB"],
        "b": ["not all", "most AB", "most A nonB", "not only"],
        "c": ["not all", "most AB", "not only", "most BA"],
        "d": ["not all", "not only", "most BA", "most B nonA"],
        "e": ["not only", "most BA", "most B nonA", "exactly half BA"],
    }
    without = training("balanced without negations")
    assert list(without) == ["a", "b", "c", "d"]
    assert without["b"] == ["most AB", "most A nonB", "most BA"]
    assert NetworkSettings().step_count(4) == 12_750
