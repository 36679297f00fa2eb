"""Quantifiers, checked against their definitions on real sets."""

from itertools import chain, combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.tasks.verification.expressions import parse_condition
from stimuli.tasks.verification.quantifiers import PAPER, Quantifier, read_quantifiers
from tests.editing import append

UNIVERSE = frozenset(range(5))
SUBSETS = [*map(frozenset, chain.from_iterable(combinations(UNIVERSE, size) for size in range(6)))]
OWN = [
    "both >= 2",
    "A > B",
    "both / a >= 0.5",
    "a_only % 2 == 0",
    "neither == 0",
    "total > 3",
    "abs(a - b) <= 1",
]
ON_SETS = {
    "all": lambda a, b: a <= b,
    "not all": lambda a, b: not a <= b,
    "most AB": lambda a, b: len(a & b) > len(a) / 2,
    "most A nonB": lambda a, b: len(a - b) > len(a) / 2,
    "exactly half AB": lambda a, b: len(a & b) == len(a) / 2,
}


def holds(quantifier, a, b):
    return bool(quantifier.holds(np.array([len(a - b), len(a & b), len(b - a), len(UNIVERSE - a - b)])))


@pytest.mark.parametrize(("word", "image"), list(zip(PAPER[:5], PAPER[5:], strict=True)))
def test_the_papers_ten(word, image):
    for a, b in product(SUBSETS, SUBSETS):
        assert holds(word, a, b) == holds(image, b, a) == ON_SETS[word.name](a, b)
    assert word.mirror({known.name: known for known in PAPER}) == image


@pytest.mark.parametrize(
    "word", [*PAPER, *(Quantifier(text, text) for text in OWN)], ids=lambda word: word.name
)
def test_properties_agree_with_their_definitions(word):
    truth = {(a, b): holds(word, a, b) for a, b in product(SUBSETS, SUBSETS)}
    assert word.conservative == all(truth[a, b] == truth[a, a & b] for a, b in truth)
    steps = [(small, large, other) for small, large, other in product(SUBSETS, repeat=3) if small < large]
    for argument, pairs in (
        ("A", {(truth[small, other], truth[large, other]) for small, large, other in steps}),
        ("B", {(truth[other, small], truth[other, large]) for small, large, other in steps}),
    ):
        up, down = (True, False) not in pairs, (False, True) not in pairs
        assert word.monotone(argument) == [["none", "decreasing"], ["increasing", "constant"]][up][down]


@given(st.tuples(*[st.integers(0, 30)] * 4))
def test_arithmetic_is_exact_and_large_scenes_work(sizes):
    a_only, both, b_only, _ = sizes
    word = Quantifier("own", "both / A >= 0.3 and not 2 < max(b_only, -neither, 1) <= total // 2 or b == 0")
    share = a_only + both > 0 and 10 * both >= 3 * (a_only + both)
    assert word.holds(np.array(sizes)) == (share and not 2 < b_only <= sum(sizes) // 2 or both + b_only == 0)  # noqa: RUF021


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').getcwd() == 1", "not allowed"),
        ("both.real > 1", "not allowed"),
        ("9 ** 9 ** 9 > both", "not allowed"),
        ("both > 1e999", "not allowed"),
        ("both", "not true or false"),
        ("both = 1", "cannot read"),
        ("both > 1\0", "cannot read"),
        ("aonly == 0", "Did you mean 'a_only'"),
        ("-" * 40 + "both > 1", "nested"),
        ("both > 1 or " * 40 + "a > 1", "longer than"),
    ],
)
def test_only_comparisons_of_sizes_are_read(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_condition(text)


@pytest.mark.parametrize(
    ("name", "expression", "cause"),
    [
        ("ALL", "both > 1", "already defined"),
        ("x", "both >= 0", "true of every"),
        ("x", "c > 1", "unknown name"),
    ],
)
def test_a_mistake_in_study_toml_is_named(folder, name, expression, cause):
    append(folder / "study.toml", f'[[quantifiers]]\nname = "{name}"\nexpression = "{expression}"')
    with pytest.raises(UserError, match=f"study.toml.*{cause}"):
        read_quantifiers(Study(folder)).find(name)
