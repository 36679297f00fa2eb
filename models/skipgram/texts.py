"""Streaming a corpus: a text file or a folder of them, plain or compressed."""

import codecs
import lzma
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from models.progress import progress_bar
from models.vectors.formats import TRUNCATED, unpacked
from stimuli.support.errors import UserError
from stimuli.support.files import encoding_of

BLOCK_BYTES = 2**20
NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive or an Office document",
    rb"%PDF": "a PDF",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd",
    rb"(?s:.{257})ustar(\x00|  \x00)": "a tar archive",
}


def corpus_files(corpus: Path) -> list[Path]:
    """In a folder, every file at any depth that is not hidden."""
    if corpus.is_file():
        return [corpus]
    if not corpus.is_dir():
        raise UserError(f"{corpus}: no such file or folder. A corpus is a text file or a folder of them.")
    found = (path.relative_to(corpus) for path in corpus.rglob("*") if path.is_file())
    visible = sorted(path.as_posix() for path in found if not any(part[0] == "." for part in path.parts))
    return [corpus / name for name in visible]


def text_blocks(corpus: Path) -> Iterator[bytes]:
    """UTF-8, cut only at white space, with a line end after each file."""
    files = corpus_files(corpus)
    with progress_bar(
        f"Reading {corpus.name}", sum(path.stat().st_size for path in files), "B", unit_scale=True
    ) as bar:
        for path in files:
            rest, before = b"", bar.n
            with path.open("rb") as raw:
                for block in _decompressed(unpacked(raw), path):
                    block = rest + block
                    cut = max(map(block.rfind, (b" ", b"\n", b"\r", b"\t"))) + 1 or len(block)
                    yield block[:cut]
                    rest = block[cut:]
                    bar.update(before + raw.tell() - bar.n)
            yield rest + b"\n"


def _decompressed(file: IO[bytes], path: Path) -> Iterator[bytes]:
    try:
        first = file.read(BLOCK_BYTES)
        for magic, what in NOT_TEXT.items():
            if re.match(magic, first):
                raise UserError(f"{path}: this is {what}. Unpack it, or save it as plain text.")
        blocks = chain([first], iter(partial(file.read, BLOCK_BYTES), b""))
        # No code pages: one stray byte would turn a corpus in UTF-8 into one of those.
        if (encoding := encoding_of(first, path, code_pages=())) != "utf-8":
            yield from (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
        elif first.count(0) > len(first) / 4:
            raise UserError(f"{path}: not text in UTF-8, UTF-16 or UTF-32. Save it as UTF-8.")
        else:
            yield from blocks
    except EOFError as error:
        raise UserError(f"{path}: the compressed data end early. {TRUNCATED}") from error
    except (OSError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"{path}: the data are damaged ({error}). Fetch the file again.") from error
