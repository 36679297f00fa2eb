"""typed-answers.csv: the wrong answers that the researcher has accepted or rejected."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stimuli.support.errors import UserError, notes_withheld
from stimuli.support.tables import read_table, require_columns
from stimuli.support.text import fold, fold_answer

FILE = "typed-answers.csv"
REQUIRED = ("item", "answer", "counts_as", "decision")
ACCEPT, REJECT = "accept", "reject"
SPELLINGS = {
    **dict.fromkeys((ACCEPT, "accepted", "yes", "y", "true", "1"), ACCEPT),
    **dict.fromkeys((REJECT, "rejected", "no", "n", "false", "0"), REJECT),
    "": "",
}

ItemAnswer = tuple[str, str]


@dataclass(frozen=True)
class Decisions:
    accepted: dict[ItemAnswer, str] = field(default_factory=dict)
    """What each accepted answer to an item counts as."""
    rejected: frozenset[ItemAnswer] = frozenset()

    def current(self) -> "Decisions":
        return self


class LiveDecisions:
    """Follows the file as it is edited. A slip in it must not keep a participant from their code."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last: tuple[object, Decisions] = (None, Decisions())

    def current(self) -> Decisions:
        stamp, decisions = self._last
        try:
            status = self.path.stat() if self.path.exists() else None
            if (now := status and (status.st_mtime_ns, status.st_size, status.st_ino)) != stamp:
                stamp = now
                with notes_withheld():  # They may quote an answer too.
                    decisions = read_decisions(self.path)
        except (UserError, OSError) as error:
            # The cause may quote an answer, which the server's log never holds.
            logging.getLogger("yoked").warning(
                "%s cannot be read, so %s. `yoked compare` says what is wrong with it.",
                self.path,
                "its last readable decisions apply" if decisions.accepted else "no answer in it is accepted",
            )
            if isinstance(error, OSError):  # A lock passes without the file changing.
                return decisions
        self._last = stamp, decisions
        return decisions


def read_decisions(path: Path) -> Decisions:
    return decisions_in(read_sheet(path), path)


def read_sheet(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame(columns=REQUIRED, dtype=str)
    table = read_table(path, REQUIRED)
    require_columns(table, REQUIRED, path)
    return table


def decisions_in(sheet: pd.DataFrame, path: Path) -> Decisions:
    found: dict[ItemAnswer, tuple[str, int]] = {}
    for line, *cells in sheet[list(REQUIRED)].itertuples():
        if not cells[-1].strip():
            continue
        item, answer, counts_as, written = fold(cells[0]), *map(fold_answer, cells[1:])
        place = f"{path}, line {line}"
        if written not in SPELLINGS:
            raise UserError(
                f"{place}: the decision is '{written}'. Write accept or reject, or leave it empty."
            )
        accepts = SPELLINGS[written] == ACCEPT
        needed = {"item": item, "answer": answer} | ({"counts_as": counts_as} if accepts else {})
        if empty := [name for name, cell in needed.items() if not cell]:
            raise UserError(
                f"{place}: there is a decision, but {empty[0]} is empty. Fill it in or delete the row."
            )
        reading = counts_as if accepts else ""
        first, first_line = found.setdefault((item, answer), (reading, line))
        if first != reading:
            raise UserError(
                f"{place}: line {first_line} decides otherwise about '{answer}' for {item}. Keep one."
            )
    return Decisions(
        {pair: reading for pair, (reading, _) in found.items() if reading},
        frozenset(pair for pair, (reading, _) in found.items() if not reading),
    )
