"""psiTurk's trialdata.csv: no header, and the columns id, trial number, time and a JSON value."""

from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats.collector import Collector
from analysis.load.importers.formats.trials import Broken, parse, trial_fields
from stimuli.support.tables import NUMBER, Rows

NO_JSON = "no valid JSON in the fourth column"


def is_trialdata(rows: Rows) -> bool:
    start = [cells for _, cells in _without_empty_columns(rows[:20])]
    fitting = [_is_trial(cells) for cells in start]
    if not any(fitting):
        return False
    has_header = any(_is_header(cells) for cells in start[: fitting.index(True)])
    return sum(fitting) >= len(start) / 2 and not has_header


def _without_empty_columns(rows: Rows) -> Rows:
    filled = {at for _, cells in rows for at, cell in enumerate(cells) if cell.strip()}
    if len(filled) < 4 or filled.issuperset(range(4)):
        return rows
    return [(line, [cell for at, cell in enumerate(cells) if at in filled]) for line, cells in rows]


def _is_trial(cells: list[str]) -> bool:
    return (
        len(cells) >= 4 and bool(NUMBER.fullmatch(cells[1].strip())) and cells[3].lstrip()[:1] in ("{", "[")
    )


def _is_header(cells: list[str]) -> bool:
    """Whether the row names the columns of some other table. People do add psiTurk's own names."""
    named = len(cells) >= 4 and all(cell.strip()[:1].isalpha() for cell in cells[:4])
    return named and not cells[3].strip().casefold().endswith(("data", "datastring", "json"))


def read_trialdata(rows: Rows, path: Path) -> Imported:
    collector = Collector(path, "psiTurk trialdata")
    for line, cells in _without_empty_columns(rows):
        place = f"{path}, line {line}"
        try:
            fields = trial_fields(parse(cells[3] if len(cells) > 3 else "", NO_JSON))
        except Broken as broken:
            collector.skip(str(broken), place)
            continue
        given = {"participant": cells[0].strip(), "current_trial": cells[1].strip(), "datetime": cells[2]}
        collector.add(place, given, fields)
    return collector.finish()
