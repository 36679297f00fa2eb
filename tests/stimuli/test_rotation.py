"""Latin squares and fillers, in either task."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.lists.files import make_lists, read_lists, write_lists
from stimuli.lists.latin_square import latin_square
from stimuli.study import Study
from stimuli.support.errors import UserError

CONTENT = {
    "analogy": ("a,a_star,b,b_star", "a,b,{name},{key}"),
    "verification": ("sentence,scene,truth", "{name},AXBO,{key}"),
}


def study_in(folder, task, lists, rows):
    """Each row is `kind,item_set,condition`, and gets content of its own."""
    header, cells = CONTENT[task]
    section = "[verification]\nforms = []" if task == "verification" else ""
    (folder / "study.toml").write_text(f'format = 1\ntask = "{task}"\n[design]\nlists = {lists}\n{section}')
    lines = [
        f"{row},{cells.format(name=f'n{at}', key='' if row.startswith('filler') else 'true')}"
        for at, row in enumerate(rows)
    ]
    (folder / "items.csv").write_text("\n".join([f"kind,Item Set,Condition,{header}", *lines]))
    return Study(folder)


@given(st.integers(1, 12), st.integers(1, 5), st.integers(0, 8), st.integers(0, 99))
def test_each_list_has_each_set_once_and_the_conditions_are_as_even_as_can_be(sets, conditions, spare, seed):
    items = [{"item_set": f"s{s}", "condition": f"c{c}"} for s in range(sets) for c in range(conditions)]
    lists = conditions + spare
    contents, notes = latin_square(items, lists, random.Random(seed), "items.csv")
    for content in contents:
        assert sorted(item["item_set"] for item in content) == sorted(f"s{s}" for s in range(sets))
        counts = Counter(item["condition"] for item in content)
        assert all(abs(counts[f"c{c}"] - sets / conditions) < 1 for c in range(conditions))
    uses = Counter((item["item_set"], item["condition"]) for content in contents for item in content)
    assert len(uses) == len(items) and all(abs(count - lists / conditions) < 1 for count in uses.values())
    assert len(notes) == bool(lists % conditions) + bool(sets % conditions)


@pytest.mark.parametrize("task", CONTENT)
def test_two_squares_beside_single_items_and_keyless_fillers(tmp_path, task):
    rows = [f"test,{n},{condition}" for n in range(4) for condition in ("Short" if n else "short", "long")]
    rows += [f"test,b{n},{condition}" for n in range(4) for condition in "wxyz"]
    study = study_in(tmp_path, task, 4, [*rows, *["test,,"] * 4, *["filler,,"] * 3])
    assert write_lists(study).notes == []
    for table in read_lists(study).values():
        tests = table.query("kind == 'test'")
        assert Counter(tests["condition"]) == Counter([*["short", "long"] * 2, *"wxyz", ""])
        assert tests["item_set"].is_unique
        assert table.query("kind == 'filler'")[study.task.key].tolist() == [""] * 3


@pytest.mark.parametrize("task", CONTENT)
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,a 1,b 2,a", "item_set '2' has the conditions a, but '1' has a, b"),
        ("1,a 1,a", "two rows in condition 'a'"),
        ("1,a 1,", "has no condition"),
        ("1,a 1,b 1,c", "need 3 lists"),
    ],
)
def test_a_square_that_cannot_be_made_says_why(tmp_path, task, rows, cause):
    with pytest.raises(UserError, match=f"items.csv: .*{cause}"):
        make_lists(study_in(tmp_path, task, 2, [f"test,{row}" for row in rows.split()]))


def test_one_item_cannot_be_in_two_conditions(folder):
    (folder / "items.csv").write_text("item_set,condition,a,a_star,b\n1,x,a,b,c\n1,y,a,b,c")
    with pytest.raises(UserError, match="line 3: a : b :: c has condition 'y', but 'x'"):
        make_lists(Study(folder))
