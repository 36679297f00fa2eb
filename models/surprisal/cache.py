"""Scores kept text by text, so that only new texts need the model and an interrupted run resumes."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from models import loading
from models.base import ModelUnavailable
from models.surprisal.base import Numbered, Scorer, TextScore, in_order
from models.surprisal.scorer import open_scorer
from stimuli.support.errors import note_once
from stimuli.support.files import cache_folder, digest
from stimuli.texts import Text

CACHE_FORMAT = 1


class CachedScores:
    """A scorer's `texts` and `words`. SOURCE is hf:REPO[@REVISION] or a folder, and loads on first need."""

    def __init__(self, source: str, on_cpu: bool = False, context_tokens: int | None = None) -> None:
        self.name, self.settings = source, (on_cpu, context_tokens)
        on_hub = source.startswith(loading.HUB)
        self.source: Path | str = source.removeprefix(loading.HUB) if on_hub else Path(source).expanduser()
        self.stamps = loading.stamps(self.source) if isinstance(self.source, Path) else None

    def texts(self, texts: Iterable[Text], title: str = "") -> Iterator[TextScore]:
        score = partial(self._recall, "text", lambda chunk: self._scorer.score_texts(chunk))
        return map(TextScore._make, in_order(score, texts, title))

    def words(self, texts: Iterable[Text], corrected: bool = True, title: str = "") -> Iterator[list[float]]:
        kind = "corrected words" if corrected else "words"
        score = partial(self._recall, kind, lambda chunk: self._scorer.score_words(chunk, corrected))
        return in_order(score, texts, title)

    @cached_property
    def _scorer(self) -> Scorer:
        return open_scorer(self.source, *self.settings)

    def _recall(
        self, kind: str, score: Callable[[Sequence[Text]], Numbered[Any]], texts: Sequence[Text]
    ) -> Numbered[Any]:
        keys = [bytes.fromhex(digest([kind, *text])) for text in texts]
        known: dict[bytes, str] = {}
        with self._database() as database:
            for key in keys:
                known.update(database.execute("SELECT key, value FROM scores WHERE key = ?", (key,)))
        yield from ((place, json.loads(known[key])) for place, key in enumerate(keys) if key in known)
        if not (missing := [place for place, key in enumerate(keys) if key not in known]):
            return
        fresh = []
        try:
            for number, value in score([texts[place] for place in missing]):
                fresh.append((keys[missing[number]], json.dumps(value)))
                yield missing[number], value
        except ModelUnavailable as error:
            raise ModelUnavailable(f"{self.name}: {error.message}") from error
        finally:
            if fresh:
                with self._database() as database:
                    database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", fresh)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A cache that cannot be used costs only time, so that is a note and no error."""
        # The revision is looked up each time, since a first download is what settles it.
        model = self.stamps or loading.revision(str(self.source))
        name = digest([CACHE_FORMAT, version("yoked"), model, self.settings])[:32]
        path = cache_folder() / "surprisal" / f"{name}.sqlite"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            database = _connect(path if model else ":memory:")
        except (OSError, sqlite3.Error) as error:
            _note_unusable(path, error)
            database = _connect(":memory:")
        try:
            with closing(database), database:
                yield database
        except sqlite3.Error as error:
            _note_unusable(path, error)


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30)
    try:
        database.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value TEXT)")
    except sqlite3.Error:
        database.close()
        raise
    return database


def _note_unusable(path: Path, error: Exception) -> None:
    note_once(
        f"{path}: scores are not cached ({error}). Delete the file, or set YOKED_CACHE to another folder."
    )
