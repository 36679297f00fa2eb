"""What the reader of every format returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

import pandas as pd

from stimuli.support.places import Place, listed_places
from stimuli.support.prose import listed, plural

Fields = dict[str, str]


class Format(StrEnum):
    TABLE = "table"
    """A tidy or wide table that no particular tool wrote."""
    JSON = "JSON"
    JSPSYCH = "jsPsych"
    JATOS = "JATOS"
    PCIBEX = "PCIbex"
    GORILLA = "Gorilla"
    MAGPIE = "magpie"
    PSYCHOPY = "PsychoPy"
    PSYCHOPY_SUMMARY = "PsychoPy loop summary"
    PSITURK = "psiTurk trialdata"
    PSITURK_DATABASE = "psiTurk database"
    QUALTRICS = "Qualtrics"
    GOOGLE_FORMS = "Google Forms"
    MTURK = "MTurk batch results"
    PROLIFIC = "Prolific"


PSYCHOPY_FORMATS = (Format.PSYCHOPY, Format.PSYCHOPY_SUMMARY)


@dataclass
class Imported:
    path: Path
    format: Format
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Text cells, with a `participant` column wherever the format tells who. The index is unique."""
    places: pd.Series = field(default_factory=pd.Series)
    """The Place of each row as it was read, on the table's index."""
    skipped: dict[str, list[Place]] = field(default_factory=dict)
    """For each reason, the rows that were not used."""
    questions: dict[str, str] = field(default_factory=dict)
    """For each column, its header or question as it was written."""
    one_row_a_person: bool = False
    norms: bool = False
    """Whether its rows are items' means. Known once its answers have been found."""
    invented_ids: set[str] = field(default_factory=set)
    """What the reader called the participants who had no id."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The user's choices of which column holds what, as far as this export has those columns."""
    details: list[str] = field(default_factory=list)
    """Counts in the format's own terms, such as "4 HITs"."""
    remarks: list[str] = field(default_factory=list)
    """What else the user should know, such as which columns were dropped."""
    assumed: list[str] = field(default_factory=list)
    """Remarks on who was taken to be one person, which lapse once something better tells."""
    beside: list["Imported"] = field(default_factory=list)
    """Prolific's exports in the same folder."""

    def copy(self) -> "Imported":
        skipped = {reason: list(places) for reason, places in self.skipped.items()}
        return replace(self, table=self.table.copy(), skipped=skipped, remarks=list(self.remarks))

    def skip(self, reason: str, *places: Place) -> None:
        if places:
            self.skipped.setdefault(reason, []).extend(places)

    def notes(self) -> list[str]:
        unused = [
            f"{plural(len(places), 'row')} not used: {reason} ({listed_places(places, self.path)})."
            for reason, places in self.skipped.items()
        ]
        return [f"{self.path.name or self.path}: {note}" for note in (*unused, *self.remarks, *self.assumed)]


class UniqueNames:
    """Hands out names, numbering any that is asked for again: rt, rt_2."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] = 1
        return name


def same_person_remarks(ids: Sequence[str], source: str) -> list[str]:
    if not ids:
        return []
    return [
        f"{plural(len(ids), 'participant id')} found in more than one {source}, and taken to be the same "
        f"person in each: {listed(ids)}."
    ]
