"""The figures, against counts made by hand."""

import statistics

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiment.base import Roster
from experiment.dashboard.overview import FLAG_MEANINGS, MAX_BANDS, groups, standing
from experiment.dashboard.text import status_text
from stimuli.exclusions import FLAGS

USUAL = {"wave": "main", "simulated": False, "list": 1, "status": "usable", "reasons": [], "answered": 50}
USUAL |= {"minutes": None, "flags": ""}
STATUSES = ("usable", "active", "dropped", "excluded", "surplus", "withdrawn", "declined")


def overview(*people, per_list=2):
    rows = [{"participant": f"p{number}", **USUAL, **person} for number, person in enumerate(people, 1)]
    return groups(Roster(pd.DataFrame(rows, columns=["participant", *USUAL]), [1, 2], per_list, "main"))


@pytest.mark.slow
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "wave": st.sampled_from(["main", "a pilot"]),
                "simulated": st.booleans(),
                "list": st.sampled_from([1, 2, 7, None]),
                "status": st.sampled_from(STATUSES),
                "answered": st.integers(0, 700),
                "minutes": st.integers(0, 90),
            }
        ),
        max_size=40,
    )
)
def test_everybody_is_counted_once_in_their_own_group(people):
    found = overview(*people)
    assert (found[0].wave, found[0].simulated) == ("main", False)
    assert sum(sum(g.total.counts.values()) + g.withdrawn + g.declined for g in found) == len(people)
    for group in found:
        own = [p for p in people if (p["wave"], p["simulated"]) == (group.wave, group.simulated)]
        for tally in group.lists:
            statuses = [p["status"] for p in own if str(p["list"]) == tally.name]
            assert tally.counts == {status: statuses.count(status) for status in STATUSES[:5]}
        minutes = [p["minutes"] for p in own if p["status"] in ("usable", "excluded", "surplus")]
        assert group.median_minutes == (statistics.median(minutes) if minutes else None)
        left_after = [p["answered"] for p in own if p["status"] == "dropped"]
        assert sum(group.dropouts.values()) == len(left_after)
        assert len(group.dropouts) <= MAX_BANDS + 1
        for band, count in group.dropouts.items():
            low, high = int(band.split()[0]), int(band.split()[-1])
            assert count == sum(low <= answered <= high for answered in left_after)


def test_extra_people_on_one_list_do_not_fill_another():
    main, pilot = overview({}, {}, {}, {"list": 2}, {"list": 9}, {"wave": "a pilot"})
    assert [(tally.name, tally.target) for tally in main.lists] == [("1", 2), ("2", 2), ("9", 0)]
    assert (main.total.counts["usable"], main.total.target, main.needed) == (5, 4, 1)
    assert (pilot.total.target, pilot.needed) == (0, 0)


def test_durations_read_as_minutes_and_seconds():
    shown = [overview({"minutes": minutes})[0].median_duration for minutes in (None, 0, 0.5, 0.999, 12.25)]
    assert shown == ["", "under 1 s", "30 s", "1 min 0 s", "12 min 15 s"]


def test_every_flag_is_explained():
    assert set(FLAGS) <= set(FLAG_MEANINGS)


def test_control_characters_never_reach_the_terminal():
    text = status_text("A\x1b[2J", False, overview({"participant": "p\x07\r1", "flags": "pasted"}))
    assert text.startswith("A [2J\n")
    assert "(pasted): p  1" in text


@pytest.mark.parametrize(
    ("statuses", "per_list", "state"),
    [
        ([], 1, "Open"),
        (["usable", "usable"], 1, "Complete"),
        (["usable", "usable"], 0, "Open"),
        (["usable", "active"], 1, "Full for now"),
        (["active", "active"], 1, "Full for now"),
        (["active", "dropped"], 1, "Open"),
        (["active", "excluded"], 1, "Open"),
        (["active", "active"], 2, "Open"),
    ],
)
def test_the_state_of_recruitment(statuses, per_list, state):
    people = ({"list": number, "status": status} for number, status in enumerate(statuses, 1))
    (group,) = overview(*people, per_list=per_list)
    assert (standing(False, group)[0], standing(True, group)[0]) == (state, "Paused")
