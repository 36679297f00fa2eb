"""How much memory training takes, and whether this machine has it."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from models.skipgram.corpus import MAX_SENTENCE_WORDS, Corpus
from models.skipgram.kernel import padded
from models.skipgram.pairs import context_tables
from models.skipgram.settings import SkipGramSettings
from models.skipgram.training import BLOCK_PAIRS
from stimuli.support.errors import UserError

PROGRAM_BYTES = 300 * 10**6
"""Python, the libraries and the compiler."""
BYTES_PER_PAIR = 60
BYTES_PER_DISTINCT_WORD = 24
BYTES_PER_KEPT_WORD = 200

OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")
# For each version of Linux's control groups: the folder, the limit, the use, and the prefix of statistics.
GROUP_FILES = {
    "": ("", "memory.max", "memory.current", ""),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def gigabytes(size: int) -> str:
    return f"{size / 1e9:,.2f} GB"


def _bytes_for(counts: np.ndarray, settings: SkipGramSettings) -> int:
    kept = int(np.count_nonzero(counts >= settings.min_count))
    vectors = kept * (1 + context_tables(settings)) * padded(settings.dims) * 4
    pairs = settings.threads * (BLOCK_PAIRS + 2 * settings.window * MAX_SENTENCE_WORDS) * BYTES_PER_PAIR
    return (
        PROGRAM_BYTES + vectors + pairs + kept * BYTES_PER_KEPT_WORD + len(counts) * BYTES_PER_DISTINCT_WORD
    )


def bytes_needed(corpus: Corpus, settings: SkipGramSettings) -> int:
    """The peak of a process that trains these vectors, erring high."""
    return _bytes_for(corpus.counts(), settings)


def _room_in_groups() -> Iterator[int]:
    """What the limits of a container or a Slurm job leave. psutil does not see them."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller not in GROUP_FILES:
            continue
        root, limit, used, prefix = GROUP_FILES[controller]
        own = Path(name.lstrip("/"))
        for folder in (GROUPS / root / group for group in (own, *own.parents)):
            try:
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but give way.
                cached = sum(int(statistics[f"{prefix}{kind}_file"]) for kind in ("active", "inactive"))
                yield int((folder / limit).read_text()) - int((folder / used).read_text()) + cached
            except (OSError, ValueError, KeyError):  # No such group here, or its limit is "max".
                continue


def available_bytes() -> int:
    return max(0, min([psutil.virtual_memory().available, *_room_in_groups()]))


def _remedies(counts: np.ndarray, settings: SkipGramSettings, room: int) -> Iterator[str]:
    """For each setting, the smallest change that is enough by itself."""

    def fits(**changes: object) -> bool:
        return _bytes_for(counts, settings.model_copy(update=changes)) <= room

    choices = {name: range(getattr(settings, name) - 1, 0, -1) for name in ("dims", "window", "threads")}
    for name, values in {"min_count": range(settings.min_count + 1, counts.max() + 1), **choices}.items():
        first = bisect_left(values, True, key=lambda value: fits(**{name: value}))
        if first < len(values):
            yield f"--{name.replace('_', '-')} {values[first]}"
    if settings.positional and fits(positional=False):
        yield "no --positional"


def check_fits(corpus: Corpus, settings: SkipGramSettings) -> None:
    # The estimate includes the program, which is loaded already.
    room = available_bytes() + min(psutil.Process().memory_info().rss, PROGRAM_BYTES)
    counts = corpus.counts()
    if (needed := _bytes_for(counts, settings)) <= room:
        return
    # With a margin, since what is free changes from one run to the next.
    remedies = "; ".join(_remedies(counts, settings, int(0.95 * room)))
    advice = (
        f"Any one of these would fit: {remedies}."
        if remedies
        else "No single change is enough: raise --min-count, and lower --dims and --threads."
    )
    raise UserError(f"Training needs {gigabytes(needed)} of memory, and {gigabytes(room)} is free. {advice}")
