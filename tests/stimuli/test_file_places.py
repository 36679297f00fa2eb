import pickle
from pathlib import Path

import pytest

from stimuli.support.errors import FileError
from stimuli.support.places import Place, listed_places

FILE = Path("wave, line 1", "a.csv")


@pytest.mark.parametrize(
    ("places", "named", "words"),
    [
        ([Place(FILE, line) for line in range(2, 7)], FILE, "line 2, 3, 4 and 2 more"),
        ([Place(FILE, 2), Place(FILE, 3)], FILE.parent, "a.csv, line 2, a.csv, line 3"),
        ([Place(FILE).at("record 2").at("trial 1")], FILE, "record 2, trial 1"),
        (
            [Place(FILE, 2, qualifier="Q0"), Place(None).at("study result 7")],
            FILE,
            "line 2 Q0, study result 7",
        ),
    ],
)
def test_places_leave_out_what_the_message_has_named(places, named, words):
    assert listed_places(places, named) == words


def test_a_files_error_keeps_its_place_between_processes():
    error = pickle.loads(pickle.dumps(FileError(Place(FILE, 3), "a cause.")))
    assert (error.message, error.place.line) == (f"{FILE}, line 3: a cause.", 3)
