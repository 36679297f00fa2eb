"""What the exports with a header row have in common."""

from collections.abc import Callable, Iterator, Sequence

from analysis.load.importers.base import Imported
from analysis.load.importers.formats.collector import Collector, Names, check_size
from stimuli.support.prose import plural
from stimuli.support.tables import HEADER_SEARCH_ROWS, Rows, column_name, unescape_formula


def header_at(rows: Rows, fits: Callable[[set[str]], bool]) -> int | None:
    start = enumerate(rows[:HEADER_SEARCH_ROWS])
    return next((at for at, (_, cells) in start if fits(short_names(cells))), None)


def short_names(cells: list[str]) -> set[str]:
    return {column_name(cell) for cell in cells if len(cell) < 100}


def column_names(header: Sequence[str]) -> list[str]:
    """Survey tools let two questions share a name, so repeats are numbered, not refused."""
    names = Names()
    return [
        names.new(column_name(unescape_formula(cell)) or f"column_{number}")
        for number, cell in enumerate(header, 1)
    ]


def records(collector: Collector, headers: Rows, body: Rows) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and cells. The first of `headers` names them."""
    path, header = collector.imported.path, headers[0][1]
    check_size(len(body), len(header), path)
    names = column_names(header)
    written = {name for name, cell in zip(names, header, strict=True) if cell.strip()}
    later_names = [cells[1:] for _, cells in headers]
    for line, cells in body:
        place = f"{path}, line {line}"
        if cells[1:] in later_names:  # The first cell may have a byte-order mark before it.
            collector.skip("a repeated header", place)
        elif "".join(cells[len(header) :]).strip():
            collector.skip("more cells than the header has", place)
        else:
            pairs = zip(names, cells, strict=False)
            yield (
                place,
                {name: unescape_formula(cell) for name, cell in pairs if name in written or cell.strip()},
            )


def finish(collector: Collector, header: Sequence[str], questions: Sequence[str]) -> Imported:
    imported = collector.finish()
    asked = zip(column_names(header), questions, strict=False)
    imported.questions = {name: text.strip() for name, text in asked if name in imported.table}
    imported.details.append(plural(len(header), "column"))
    return imported
