import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.lists.balance import balanced_lists, imbalances
from stimuli.tasks import TASKS

TASK = TASKS["analogy"]
DOMAINS = st.sampled_from(["", "p", "q", "r"])


@pytest.mark.slow
@given(st.lists(st.tuples(DOMAINS, DOMAINS), min_size=7, max_size=60), st.integers(1, 7), st.integers(0, 99))
def test_every_item_is_dealt_once_and_lists_differ_by_at_most_one(cells, count, seed):
    items = [
        {"item": number, "source_domain": source, "target_domain": target, "b_star": str(number % 3)}
        for number, (source, target) in enumerate(cells)
    ]
    contents = balanced_lists(items, TASK, count, random.Random(seed))
    assert len(contents) == count
    assert sorted(item["item"] for content in contents for item in content) == list(range(len(items)))
    notes = " ".join(imbalances(contents, TASK))
    assert ("do not divide" in notes) == (len(items) % count != 0)
    for columns in ((), TASK.factors[:1], TASK.factors[1:], TASK.factors):
        tallies = [
            Counter(tuple(item[column] for column in columns) for item in content) for content in contents
        ]
        totals = sum(tallies, Counter())
        assert all(abs(tally[level] - totals[level] / count) < 1 for tally in tallies for level in totals)
        if len(columns) == 1:
            uneven = any(total % count for (level,), total in totals.items() if level)
            assert (f"they have {columns[0]}" in notes) == uneven
