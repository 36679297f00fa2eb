"""Writing vectors in the formats that gensim opens."""

import bz2
import gzip
import lzma
import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np

from models.progress import progress_bar
from models.vectors import gensim_files
from stimuli.support.errors import UserError
from stimuli.support.files import atomic_file

COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # Without a name or a time in its header, the same vectors make the same file.
    ".gz": lambda file: gzip.GzipFile("", "wb", 1, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=0),  # noqa: SIM115 (the caller closes it)
}


def _suffixes(path: Path) -> tuple[str, str]:
    """Of the format, and of the compression if there is any."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in COMPRESSORS else (last, "")


def check_writable(path: Path) -> None:
    """Finds out now what would otherwise go wrong after hours of training."""
    if path.is_dir():
        raise UserError(f"{path}: this is a folder. Name a file, such as {path / 'vectors.bin'}.")
    if not path.parent.is_dir():
        raise UserError(f"{path}: there is no folder {path.parent}. Make it, or check the path.")
    kind, compression = _suffixes(path)
    if kind in gensim_files.EXTENSIONS:
        gensim_files.require_gensim(path)
        if compression == ".xz":
            raise UserError(f"{path}: gensim's own format cannot be compressed with xz. Use .gz, or .bin.xz.")
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", suffix=f".{path.name}"):
            pass
    except OSError as error:
        raise UserError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def _write_word2vec(file: IO[bytes], words: list[str], vectors: np.ndarray, binary: bool) -> None:
    file.write(b"%d %d\n" % vectors.shape)
    # Nine digits give back the same single-precision number.
    numbers = b" ".join([b"%.9g"] * vectors.shape[1])
    with progress_bar("Writing", len(words), " words", unit_scale=True) as bar:
        for word, vector in zip(words, vectors.astype("<f4", copy=False), strict=True):
            values = vector.tobytes() if binary else numbers % tuple(vector.tolist())
            file.write(b"%b %b\n" % (word.encode(), values))
            bar.update()


def _write_keyed(file: IO[bytes], words: list[str], vectors: np.ndarray) -> None:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(vectors.shape[1])
    keyed.index_to_key, keyed.vectors = words, vectors
    keyed.key_to_index = {word: row for row, word in enumerate(words)}
    # What `save` does with an open file, but in a protocol that does not copy the vectors.
    pickle.dump(keyed, file, protocol=5)


def write_vectors(path: Path, words: list[str], vectors: np.ndarray) -> None:
    """The name decides: word2vec binary for .bin, gensim's own for .kv, and otherwise word2vec text."""
    kind, compression = _suffixes(path)
    with atomic_file(path) as scratch, scratch.open("wb") as raw:
        with COMPRESSORS.get(compression, nullcontext)(raw) as file:
            if kind in gensim_files.EXTENSIONS:
                _write_keyed(file, words, vectors)
            else:
                _write_word2vec(file, words, vectors, binary=kind == ".bin")
        raw.flush()
        os.fsync(raw.fileno())
