"""Opening a vector source. Each is parsed once into a cache, and memory-mapped after that."""

import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from models import loading, lstm_folder
from models.base import ModelUnavailable
from models.vectors import gensim_files, hub
from models.vectors.formats import Block, read_vector_file
from models.vectors.space import VectorSpace, unit_rows
from stimuli.support.errors import UserError
from stimuli.support.files import cache_folder, digest, file_digest, scratch_folder, write_json

CACHE_FORMAT = 2


def is_named(source: str) -> bool:
    """Whether the source is a download and not a path."""
    return source.startswith(("hf:", "gensim:"))


def stamp(path: Path) -> list[int]:
    """Changes whenever the file does."""
    if lstm_folder.is_lstm(path):
        return [part for parts in loading.stamps(path).values() for part in parts]
    if not path.is_file():
        raise ModelUnavailable(
            f"{path}: no such file. A vector source is a file, an LSTM's folder, gensim:NAME or hf:REPO."
        )
    statuses = [file.stat() for file in (path, *gensim_files.array_files(path))]
    return [part for status in statuses for part in (status.st_size, status.st_mtime_ns, status.st_ctime_ns)]


def revision(source: Path | str) -> str | None:
    """The hub's commit or the file's SHA-256, as `open_space` would give them, but fetching nothing."""
    if isinstance(source, str):
        scheme, _, name = source.partition(":")
        if scheme == "hf":
            return hub.revision(name)
        try:
            source = gensim_files.download_path(name)
        except ModelUnavailable:
            return None
    if lstm_folder.is_lstm(source):
        return loading.weights_digest(source)
    return file_digest(source) if source.is_file() else None


def open_space(source: str) -> VectorSpace:
    scheme, _, name = source.partition(":")
    if scheme == "hf":
        weights, vocabulary = hub.download(name)
        space = _cached(weights, lambda: hub.read_table(weights, vocabulary))
        space.facts["revision"] = weights.parent.name
        return space
    path = gensim_files.download(name) if scheme == "gensim" else Path(source)
    if lstm_folder.is_lstm(path):
        return _embeddings(path)
    reader = gensim_files.read_gensim_file if gensim_files.is_gensim_file(path) else read_vector_file
    return _cached(path, lambda: reader(path))


def _embeddings(folder: Path) -> VectorSpace:
    """They need no parsing, and so no cache."""
    lstm = lstm_folder.read(folder)
    table = lstm.weights[lstm_folder.ENCODER].numpy()
    rows = [row for row in lstm.word_rows if table[row].any()]
    facts = {"words": len(rows), "dimensions": table.shape[1], "file_sha256": revision(folder)}
    return VectorSpace([lstm.vocabulary[row] for row in rows], unit_rows(table[rows]), facts | lstm.facts)


def _cached(path: Path, read: Callable[[], Iterable[Block]]) -> VectorSpace:
    versions = cache_folder() / "vectors" / digest(str(path.absolute()))[:16]
    entry = versions / digest([CACHE_FORMAT, stamp(path)])[:16]
    try:
        return _read_entry(entry)
    except (OSError, ValueError, KeyError):  # Not cached yet, or damaged since.
        shutil.rmtree(entry, ignore_errors=True)
    versions.mkdir(parents=True, exist_ok=True)
    with scratch_folder(versions.parent) as scratch:
        parsed = Path(scratch, "parsed")
        _write_entry(read(), path, parsed)
        for outdated in versions.iterdir():
            if outdated != entry:
                shutil.rmtree(outdated, ignore_errors=True)
        try:
            parsed.rename(entry)
        except OSError:
            if not entry.exists():  # Otherwise another process was quicker.
                raise
    return _read_entry(entry)


def _read_entry(entry: Path) -> VectorSpace:
    facts = json.loads((entry / "facts.json").read_bytes())
    words = (entry / "words.txt").read_bytes().decode().split("\n")
    if len(words) != facts["words"]:
        raise ValueError(f"{entry} has lost words")
    vectors = np.memmap(entry / "vectors.f32", np.float32, "r", shape=(facts["words"], facts["dimensions"]))
    return VectorSpace(words, vectors, facts)


def _write_entry(blocks: Iterable[Block], path: Path, entry: Path) -> None:
    entry.mkdir()
    kept: dict[str, None] = {}
    skipped = width = 0
    with (entry / "vectors.f32").open("wb") as file:
        for words, matrix in blocks:
            if not (finite := np.isfinite(matrix).all(axis=1)).all():
                raise UserError(
                    f"{path}: the vector of '{words[int(finite.argmin())]}' is not all finite numbers."
                )
            rows = []
            # A zero vector has no direction, and of a word listed twice the first counts.
            for row in np.flatnonzero(matrix.any(axis=1)).tolist():
                if (word := words[row].replace("\n", " ")) not in kept:
                    kept[word] = None
                    rows.append(row)
            file.write(unit_rows(matrix[rows]).tobytes())
            skipped, width = skipped + len(words) - len(rows), matrix.shape[1]
    if not kept:
        raise UserError(f"{path}: it holds no word vectors.")
    (entry / "words.txt").write_bytes("\n".join(kept).encode("utf-8", "replace"))
    facts = {"words": len(kept), "dimensions": width, "zero_or_repeated_words": skipped}
    write_json(entry / "facts.json", {**facts, "file_sha256": file_digest(path)})
