"""Streaming readers of vector files: word2vec text and binary, GloVe and fastText .vec."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from models.progress import progress_bar
from stimuli.errors import UserError

Block = tuple[list[str], np.ndarray]

BLOCK_WORDS = 4096
MAX_DIMENSIONS = 20_000
MAX_LINE_BYTES = 2**20
MAX_WORD_BYTES = 10_000
TRUNCATED = "It looks like a truncated download: fetch it again."
OTHER_FORMATS = {
    b"\x80": "a Python pickle. If it is a gensim file that you trust, give it the extension .kv",
    b"PK\x03\x04": "a zip archive. Unpack it and name the vector file inside",
    b"\xba\x16\x4f\x2f": "a fastText model. Use the .vec file that comes with it",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
    b"<!DOCTYPE": "a web page, probably from a failed download",
    b"<html": "a web page, probably from a failed download",
}


def unpacked(file: io.BufferedReader) -> IO[bytes]:
    """The file's content, whether it is plain, gzip, bz2 or xz."""
    start = file.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(file)  # type: ignore[return-value]
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", start):
        return bz2.open(file)
    if start.startswith(b"\xfd7zXZ\x00"):
        return lzma.open(file)
    return file


def read_vector_file(path: Path) -> Iterator[Block]:
    """Words and their vectors, a few thousand at a time. The format is told from the content."""
    bar = progress_bar(f"Reading {path.name}", path.stat().st_size, "B", unit_scale=True)
    with path.open("rb") as raw, bar:
        try:
            for block in _blocks(unpacked(raw), path):
                bar.update(raw.tell() - bar.n)
                yield block
        except EOFError as error:
            raise UserError(f"{path}: the compressed data end early. {TRUNCATED}") from error
        except (OSError, zlib.error, lzma.LZMAError) as error:
            raise UserError(f"{path}: the data are damaged ({error}). Fetch the file again.") from error


def _blocks(file: IO[bytes], path: Path) -> Iterator[Block]:
    start = file.read(2**16)
    file.seek(0)
    for magic, what in OTHER_FORMATS.items():
        if start.startswith(magic):
            raise UserError(f"{path}: this is {what}.")
    header = re.match(rb"(\d{1,12}) (\d{1,9}) ?\r?\n", start)
    if header and _is_binary(start[header.end() :], int(header[2])):
        file.seek(header.end())
        yield from _binary_blocks(file, int(header[1]), _checked_width(int(header[2]), path), path)
        return
    wide = start[:2] in (b"\xff\xfe", b"\xfe\xff")
    # Latin-1 passes bytes through, so that each word can be decoded on its own.
    with io.TextIOWrapper(file, "utf-16" if wide else "latin-1", errors="replace") as text:
        if start.startswith(b"\xef\xbb\xbf"):
            text.read(3)
        lines = iter(lambda: text.readline(MAX_LINE_BYTES), "")
        yield from _text_blocks((line.encode("utf-8" if wide else "latin-1") for line in lines), path)


def _is_binary(body: bytes, width: int) -> bool:
    """In a text file only digits and their punctuation follow the first word."""
    line = body.lstrip().split(b"\n", 1)[0]
    fields = line.split()
    if len(fields) > width and re.fullmatch(rb"[-+.,\deEnNaAiIfF]+", b"".join(fields[-width:])):
        return False
    values = body.partition(b" ")[2][: 4 * width * 4]
    return bool(re.search(rb"[\x00-\x08\x0e-\x1f]", values)) or not values[: 4 * width].isascii()


def _checked_width(width: int, path: Path) -> int:
    if not 1 <= width <= MAX_DIMENSIONS:
        raise UserError(
            f"{path}: found {width} numbers for a word, but 1 to {MAX_DIMENSIONS:,} are needed. "
            "A vector file has a word and its numbers on each line, separated by spaces."
        )
    return width


def _word(spelling: bytes) -> str:
    try:
        return spelling.decode()
    except UnicodeDecodeError:  # A Windows file, or a long word that word2vec cut inside a character.
        return spelling.decode("cp1252", "replace")


def _binary_blocks(file: IO[bytes], count: int, width: int, path: Path) -> Iterator[Block]:
    size = 4 * width
    buffer, at = b"", 0
    for first in range(0, count, BLOCK_WORDS):
        words, values = [], []
        for number in range(first, min(first + BLOCK_WORDS, count)):
            if len(buffer) - at <= size + MAX_WORD_BYTES:
                buffer, at = buffer[at:] + file.read(2**22), 0
            space = buffer.find(b" ", at, at + MAX_WORD_BYTES)
            if space < 0 or space + 1 + size > len(buffer):
                raise UserError(
                    f"{path}: it holds {number:,} of the {count:,} words it announces. {TRUNCATED}"
                )
            words.append(_word(buffer[at:space].lstrip(b"\n")))
            at = space + 1 + size
            values.append(buffer[space + 1 : at])
        yield words, np.frombuffer(b"".join(values), "<f4").reshape(-1, width)
    if (buffer[at:] + file.read(16)).strip():
        raise UserError(f"{path}: it holds more than the {count:,} words that its first line announces.")


def _text_blocks(lines: Iterable[bytes], path: Path) -> Iterator[Block]:
    rows = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first = next(rows, None)
    if first is None:
        raise UserError(f"{path}: the file is empty.")
    fields = first[1].split()
    announced = None
    if len(fields) == 2 and all(field.isdigit() and len(field) < 13 for field in fields):
        announced, width = int(fields[0]), int(fields[1])
    else:
        width = next(
            (n for n, field in enumerate(reversed(fields[1:])) if not _is_number(field)), len(fields) - 1
        )
        rows = chain([first], rows)  # type: ignore[assignment]
    _checked_width(width, path)
    count = 0
    while block := list(islice(rows, BLOCK_WORDS)):
        count += len(block)
        yield _parsed(block, width, path)
    if announced is not None and count != announced:
        hint = TRUNCATED if count < announced else "Correct or delete that line."
        raise UserError(
            f"{path}: it holds {count:,} words, but its first line announces {announced:,}. {hint}"
        )


def _is_number(field: bytes) -> bool:
    try:
        float(field.replace(b",", b"."))
    except ValueError:
        return False
    return True


def _parsed(block: list[tuple[int, bytes]], width: int, path: Path) -> Block:
    words, values = [], []
    for _, line in block:
        word, *numbers = line.split(None, 1)
        words.append(word)
        values.append(numbers[0] if numbers else b"?")
    try:
        matrix = np.loadtxt(values, np.float32, comments=None, ndmin=2)
        if matrix.shape == (len(block), width):
            return [_word(word) for word in words], matrix
    except ValueError:
        pass
    # The slow way finds the bad line, or copes with decimal commas and words that contain spaces.
    parsed = [_parsed_line(number, line, width, path) for number, line in block]
    with np.errstate(over="ignore"):
        return [word for word, _ in parsed], np.array([vector for _, vector in parsed], np.float32)


def _parsed_line(number: int, line: bytes, width: int, path: Path) -> tuple[str, list[float]]:
    fields = line.split()
    word, values = fields[:-width], fields[-width:]
    # GloVe has words such as ". . .", but a last part that is a number is one number too many.
    if not word or (len(word) > 1 and re.search(rb"\d", word[-1]) and _is_number(word[-1])):
        hint = "" if line.endswith(b"\n") else f" {TRUNCATED}"
        raise UserError(f"{path}, line {number}: {len(fields) - 1} numbers instead of {width}.{hint}")
    if bad := [field for field in values if not _is_number(field)]:
        raise UserError(f"{path}, line {number}: '{_word(bad[0][:30])}' is not a number.")
    return _word(b" ".join(word)), [float(field.replace(b",", b".")) for field in values]
