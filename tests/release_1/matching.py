"""Whether something new holds all that release 1's version of it held. Additions are allowed."""

import csv
import io
import json
import math
from contextlib import suppress

HEADLESS = ("trialdata.csv", "eventdata.csv", "questiondata.csv")


def rows_of(content, name=""):
    lines = io.StringIO(content.decode("utf-8-sig"), newline="")
    if name in HEADLESS:
        return [dict(enumerate(map(_parsed, row))) for row in csv.reader(lines)]
    return list(csv.DictReader(lines))


def _parsed(cell):
    """psiTurk's files hold a whole trial in one cell, which may gain keys as a table may gain columns."""
    return json.loads(cell) if cell.startswith("{") else cell


def without(value, is_free):
    """`value` less the keys, at any depth, whose values may change."""
    if isinstance(value, dict):
        return {key: without(inner, is_free) for key, inner in value.items() if not is_free(key)}
    return [without(inner, is_free) for inner in value] if isinstance(value, list) else value


def losses(old, new, place="", ordered=True, rounding=False):
    """Describes each part of `old` that `new` lacks.

    Unless `ordered`, a list may be sorted otherwise and have more entries. With `rounding`, numbers may
    differ as they do between processors.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key, inner in old.items():
            if key in new:
                yield from losses(inner, new[key], f"{place}.{key}", ordered, rounding)
            else:
                yield f"{place}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list):
        if not ordered:
            yield from _unmatched(old, new, place, rounding)
        elif len(old) != len(new):
            yield f"{place} had {len(old)} entries, and has {len(new)}"
        else:
            for at, pair in enumerate(zip(old, new, strict=True)):
                yield from losses(*pair, f"{place}[{at}]", ordered, rounding)
    elif not _same(old, new, rounding):
        yield f"{place} was {old!r}, and is {new!r}"


def _unmatched(old, new, place, rounding):
    left = list(new)
    for at, entry in enumerate(old):
        fitting = (other for other in left if not any(losses(entry, other, "", False, rounding)))
        try:
            left.remove(next(fitting))
        except StopIteration:
            misfits = (list(losses(entry, other, f"{place}[{at}]", False, rounding)) for other in left)
            yield from min(misfits, key=len, default=[f"{place}[{at}] is gone"])


def _same(old, new, rounding):
    if isinstance(old, bool) != isinstance(new, bool) or isinstance(old, str) != isinstance(new, str):
        return False
    if rounding and old != new:
        with suppress(TypeError, ValueError):
            return math.isclose(float(old), float(new), rel_tol=1e-5, abs_tol=1e-6)
    return old == new


def assert_none(found):
    found = list(found)
    assert not found, f"{len(found)} differences from release 1:\n" + "\n".join(found[:20])


def assert_same_files(old, new, free=(), rounding=False):
    """Each CSV file has the old rows, in order and no others, with the old columns but for those `free`."""
    assert old
    old, new = ({name: rows_of(files[name], name) for name in old if name in files} for files in (old, new))
    assert_none(losses(without(old, free.__contains__), new, rounding=rounding))
