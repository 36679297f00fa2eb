"""gensim's own files, and its catalogue of downloads."""

import contextlib
import glob
import importlib.util
import pickle
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from models.base import ModelUnavailable
from models.vectors.formats import BLOCK_WORDS, TRUNCATED, Block, refuse_other_formats, unpacked
from stimuli.support.errors import UserError

EXTENSIONS = (".kv", ".model", ".gensim", ".wordvectors")
# A pickle can call anything that it names. These are all that a file of vectors needs.
HARMLESS = {
    "gensim": {
        "KeyedVectors",
        "Word2VecKeyedVectors",
        "Vocab",
        "Word2Vec",
        "FastText",
        "FastTextKeyedVectors",
        "call_on_class_only",
    },
    "numpy": {
        *("ndarray", "dtype", "scalar", "_reconstruct", "_frombuffer", "float32", "MT19937", "SeedSequence"),
        *("__randomstate_ctor", "__bit_generator_ctor", "__pyx_unpickle_SeedSequence"),
    },
    "builtins": {"hash", "int", "set"},
    "collections": {"defaultdict", "OrderedDict"},
}


def require_gensim(what: object) -> None:
    if importlib.util.find_spec("gensim") is None:
        raise ModelUnavailable(
            f"{what}: gensim's own files and downloads need gensim, which is not installed and has no build "
            "for Python 3.14. Use a word2vec or text file, or Python 3.11 to 3.13."
        )


def is_gensim_file(path: Path) -> bool:
    """Only the extension says so: a file is never unpickled because of what it seems to contain."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".bz2")).suffix in EXTENSIONS


class _Vetting(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in HARMLESS.get(module.partition(".")[0], ()):
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return super().find_class(module, name)


def _refuse_further_pickles(saved: object) -> None:
    """gensim loads a sparse matrix from a pickle of its own, unvetted. Word vectors have none."""
    if getattr(saved, "__scipys", None):
        raise pickle.UnpicklingError("it would load further pickles")
    for part in getattr(saved, "__recursive_saveloads", ()):
        _refuse_further_pickles(getattr(saved, part))


def array_files(path: Path) -> list[Path]:
    """The files beside a gensim file in which it keeps large arrays."""
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.*.np[yz]")) if is_gensim_file(path) else []


def read_gensim_file(path: Path) -> Iterator[Block]:
    require_gensim(path)
    from gensim.utils import SaveLoad

    with path.open("rb") as file:
        if not (start := file.read(100)).startswith(b"\x80"):
            refuse_other_formats(start, path)
    try:
        with path.open("rb") as file:
            _refuse_further_pickles(_Vetting(unpacked(file), encoding="latin1").load())
        loaded = SaveLoad.load(str(path))
        keyed = getattr(loaded, "wv", loaded)
        words, vectors = keyed.index_to_key, keyed.vectors
        if vectors.ndim != 2 or vectors.dtype.kind != "f" or len(vectors) != len(words):
            raise ValueError("its words and its vectors do not match")
    except Exception as error:  # A damaged pickle can raise nearly anything.
        if isinstance(error, EOFError) or re.search("truncated|read all data|reshape array", str(error)):
            raise UserError(f"{path}: it, or a .npy file beside it, ends early. {TRUNCATED}") from error
        raise UserError(
            f"{path}: not a complete gensim file of word vectors ({error}). "
            "Keep its .npy files beside it, or save it with save_word2vec_format."
        ) from error
    for first in range(0, len(words), BLOCK_WORDS):
        block = [str(word) for word in words[first : first + BLOCK_WORDS]]
        yield block, vectors[first : first + len(block)]


def download_path(name: str) -> Path:
    """Where gensim keeps a model of its catalogue, once it has fetched it."""
    require_gensim(f"gensim:{name}")
    from gensim import downloader

    return Path(downloader.BASE_DIR, name, f"{name}.gz")


def download(name: str) -> Path:
    """The file of a model in gensim's catalogue, fetched on first use."""
    path = download_path(name)
    from gensim import downloader

    if path.is_file():
        return path
    try:
        with contextlib.redirect_stdout(sys.stderr):
            if name not in downloader.info()["models"]:
                raise ModelUnavailable(f"gensim's catalogue has no model called '{name}'.")
            return Path(downloader.load(name, return_path=True))
    except ModelUnavailable:
        raise
    except Exception as error:  # gensim reports a failed download as a bare Exception.
        raise ModelUnavailable(f"could not download it from gensim's catalogue: {error}") from error
