"""Streaming readers of vector files: word2vec text and binary, GloVe, fastText .vec and CSV."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from statistics import mode
from typing import IO

import numpy as np

from models.progress import progress_bar
from stimuli.support.errors import UserError, note_once
from stimuli.support.files import encoding_of

Block = tuple[list[str], np.ndarray]
RawBlock = tuple[list[bytes], np.ndarray]
Line = tuple[int, bytes]

BLOCK_WORDS = 4096
MAX_DIMENSIONS = 20_000
MAX_LINE_BYTES = 2**20
MAX_WORD_BYTES = 10_000
MAX_TITLE_LINES = 10
MORE_OF_A_WORD = re.compile(rb"[^\x00-\x20]{0,200} ")
INNER_SPACE = b"\xff"
"""Stands for a space inside a table's first cell. No UTF-8 has this byte."""
TRUNCATED = "It looks like a truncated download: fetch it again."
OTHER_FORMATS = {
    b"\x80": "a Python pickle. If it is a gensim file that you trust, give it the extension .kv",
    b"PK\x03\x04": "a zip archive or a workbook. Name the vector file from inside it, or save it as CSV",
    b"\xba\x16\x4f\x2f": "a fastText model. Use the .vec file that comes with it",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
    b"\x93NUMPY": "a NumPy array, which has no words. Write each word and its numbers on a line",
    b"<?xml": "a web page, probably from a failed download",
    b"<!doctype": "a web page, probably from a failed download",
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
            noted = ""
            for spellings, matrix in _blocks(unpacked(raw), path):
                bar.update(raw.tell() - bar.n)
                # word2vec cuts a long word even inside a character.
                words = [spelling.decode(errors="replace") for spelling in spellings]
                if not noted and (noted := next((word for word in words if "\ufffd" in word), "")):
                    note_once(
                        f"{path}: some words have a damaged character, as in '{noted[:30]}'. "
                        "If words that you need are garbled, save the file as UTF-8."
                    )
                yield words, matrix
        except EOFError as error:
            raise UserError(f"{path}: the compressed data end early. {TRUNCATED}") from error
        except (OSError, zlib.error, lzma.LZMAError) as error:
            raise UserError(f"{path}: the data are damaged ({error}). Fetch the file again.") from error


def refuse_other_formats(start: bytes, path: Path) -> None:
    for magic, what in OTHER_FORMATS.items():
        if start.lstrip().startswith(magic):
            raise UserError(f"{path}: this is {what}.")


def _blocks(file: IO[bytes], path: Path) -> Iterator[RawBlock]:
    start = file.read(2**22)
    file.seek(0)
    refuse_other_formats(start, path)
    header = re.match(rb"(\d{1,12}) (\d{1,9}) ?\r?\n", start)
    if header and _is_binary(start[header.end() :], int(header[2])):
        file.seek(header.end())
        yield from _binary_blocks(file, int(header[1]), _checked_width(int(header[2]), path), path)
        return
    words = re.sub(rb"[ \t,;][-+.,;\de \t]{3,}", b"", start)  # Numbers would drown out the language.
    with io.TextIOWrapper(file, encoding_of(words, path), errors="replace") as text:
        lines = iter(lambda: text.readline(MAX_LINE_BYTES), "")
        try:
            yield from _text_blocks(map(str.encode, lines), path)
        except csv.Error as error:
            raise UserError(f"{path}: not a table of words and numbers ({error}).") from error


def _is_binary(body: bytes, width: int) -> bool:
    """In a text file only digits and their punctuation follow the first word."""
    line = body.lstrip().split(b"\n", 1)[0]
    fields = line.split()
    if len(fields) > width and re.fullmatch(rb"[-+.,\deEnNaAiIfF]+", b"".join(fields[-width:])):
        return False
    values = body.partition(b" ")[2][: 4 * width * 4]
    if len(re.findall(rb"[^-+.,;\d\s]", values[: 4 * width])) >= 2 * width > 2:
        return True  # Floats can happen to be all printable.
    return bool(re.search(rb"[\x00-\x08\x0e-\x1f]", values)) or not values[: 4 * width].isascii()


def _checked_width(width: int, path: Path) -> int:
    if not 1 <= width <= MAX_DIMENSIONS:
        raise UserError(
            f"{path}: found {width} numbers for a word, but 1 to {MAX_DIMENSIONS:,} are needed. "
            "A vector file has a word and its numbers on each line, separated by spaces, tabs or commas."
        )
    return width


def _binary_blocks(file: IO[bytes], count: int, width: int, path: Path) -> Iterator[RawBlock]:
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
            if MORE_OF_A_WORD.match(buffer, space + 1):
                space = _end_of_phrase(buffer, space, size)
            words.append(buffer[at:space].lstrip(b"\n"))
            at = space + 1 + size
            values.append(buffer[space + 1 : at])
        yield words, np.frombuffer(b"".join(values), "<f4").reshape(-1, width)
    if (buffer[at:] + file.read(16)).strip():
        raise UserError(f"{path}: it holds more than the {count:,} words that its first line announces.")


def _end_of_phrase(buffer: bytes, first_space: int, size: int) -> int:
    """The space before the vector, where the word may have spaces too.

    Text that is read as floats, and floats that are read from the wrong byte, are huge or tiny.
    """
    space = first_space
    while len(values := buffer[space + 1 : space + 1 + size]) == size:
        exponents = np.frombuffer(values, "<u4") >> 23 & 0xFF
        if ((exponents == 0) | ((exponents > 127 - 48) & (exponents < 127 + 20))).all():
            return space
        more = MORE_OF_A_WORD.match(buffer, space + 1)
        if not more or "\ufffd" in more[0].decode(errors="replace"):
            break
        space = more.end() - 1
    return first_space


def _filled_lines(lines: Iterable[bytes], path: Path) -> Iterator[Line]:
    for number, line in enumerate(lines, 1):
        if len(line) >= MAX_LINE_BYTES:
            hint = TRUNCATED if line.endswith(b"\0") else "Put each word on a line of its own."
            raise UserError(f"{path}, line {number}: longer than the limit of 1 MB. {hint}")
        if line.strip(b",; \t\n\r\v\f"):
            yield number, line


def _cells(line: bytes, separator: str) -> list[bytes]:
    row = csv.reader([line.decode().rstrip(f"{separator} \n")], delimiter=separator, skipinitialspace=True)
    return [cell.encode() for cell in next(row)]


def _spaced(number: int, line: bytes, separator: str, path: Path) -> Line:
    """A table's row with spaces between its cells, where an empty one would vanish."""
    word, *values = _cells(line, separator) or [b""]
    if b"" in values and any(map(_is_number, values)):
        raise UserError(
            f"{path}, line {number}: cell {values.index(b'') + 2} is empty. Fill it in, or delete the line."
        )
    word = INNER_SPACE.join(word.split()) if values else word
    return number, b" ".join([word, *values]) + b"\n" * line.endswith(b"\n")


def _separator(sample: list[Line]) -> str | None:
    """That of a table as spreadsheets and R write one, or None for plain words between spaces or tabs."""
    for separator in ";,":
        rows = (_cells(line, separator) for _, line in sample)
        if any(len(cells) > 2 and all(map(_is_number, cells[1:])) for cells in rows):
            return separator
    if len(sample) > 1 and all(re.match(rb'"[^"]+"[ \t]', line) for _, line in sample[1:]):
        return "\t" if b"\t" in sample[-1][1] else " "
    return None


def _is_title(line: bytes) -> bool:
    """Also the names of columns, which pandas numbers from 0."""
    fields = line.split()
    numbered = fields if fields[:1] == [b"0"] else fields[1:]
    if len(numbered) > 2 and numbered == [b"%d" % column for column in range(len(numbered))]:
        return True
    return not any(map(_is_number, fields[1:]))


def _vector_lines(lines: Iterable[bytes], path: Path) -> Iterator[Line]:
    """From the count of words or the first vector on, with spaces between the fields."""
    rows = _filled_lines(lines, path)
    sample = list(islice(rows, MAX_TITLE_LINES + 1))
    if not sample:
        raise UserError(f"{path}: the file is empty.")
    rows = chain(sample, rows)
    if separator := _separator(sample):
        rows = (_spaced(at, line, separator, path) for at, line in rows)
    sample = list(islice(rows, len(sample)))
    first = next((at for at, (_, line) in enumerate(sample) if not _is_title(line)), 0)
    if first:
        note_once(f"{path}: what stands above line {sample[first][0]} is skipped as a title or a header.")
    return chain(sample[first:], rows)


def _text_blocks(lines: Iterable[bytes], path: Path) -> Iterator[RawBlock]:
    rows = _vector_lines(lines, path)
    last = first = next(rows)
    fields = first[1].split()
    announced = None
    if len(fields) == 2 and all(field.isdigit() and len(field) < 13 for field in fields):
        announced, width = int(fields[0]), int(fields[1])
    else:
        sample = [first, *islice(rows, MAX_TITLE_LINES)]
        width = mode(_width(line) for _, line in sample)  # The first line may be the faulty one.
        rows = chain(sample, rows)
    _checked_width(width, path)
    count, width_is_sure = 0, False
    while block := list(islice(rows, BLOCK_WORDS)):
        count, last = count + len(block), block[-1]
        # A count line that no other line bears out is more likely wrong than every word a phrase.
        if announced is not None and not width_is_sure:
            width_is_sure = any(_width(line) == width for _, line in block)
        words, matrix = _parsed(block, width, width_is_sure, path)
        yield [word.replace(INNER_SPACE, b" ") for word in words], matrix
    if announced is None and not last[1].endswith(b"\n"):
        note_once(
            f"{path}: line {last[0]:,}, the last, has no end. If it is a download, it may be truncated."
        )
    if announced is not None and count != announced:
        hint = TRUNCATED if count < announced else "Correct or delete that line."
        raise UserError(
            f"{path}: it holds {count:,} words, but its first line announces {announced:,}. {hint}"
        )


def _width(line: bytes) -> int:
    """A word may have spaces. From the first number on, a field that is none is a fault to name."""
    return len(list(dropwhile(lambda field: not _is_number(field), line.split()[1:])))


def _is_number(field: bytes) -> bool:
    try:
        float(field.replace(b",", b"."))
    except ValueError:
        return False
    return True


def _parsed(block: list[Line], width: int, width_is_sure: bool, path: Path) -> RawBlock:
    words, values = [], []
    for _, line in block:
        word, *numbers = line.split(None, 1) or [b""]
        words.append(word)
        # NumPy would skip a line that is blank to it, with a warning.
        values.append(numbers[0] if numbers and numbers[0][0] in b"+-.0123456789" else b"?")
    try:
        matrix = np.loadtxt(values, np.float32, comments=None, ndmin=2)
        if matrix.shape == (len(block), width):
            return words, matrix
    except ValueError:
        pass
    # The slow way finds the bad line, or copes with decimal commas and words that contain spaces.
    parsed = [_parsed_line(number, line, width, width_is_sure, path) for number, line in block]
    with np.errstate(over="ignore"):
        return [word for word, _ in parsed], np.array([vector for _, vector in parsed], np.float32)


def _parsed_line(
    number: int, line: bytes, width: int, width_is_sure: bool, path: Path
) -> tuple[bytes, list[float]]:
    fields = line.split()
    word, values = fields[:-width], fields[-width:]
    hint = "" if line.endswith(b"\n") else f" {TRUNCATED}"
    # GloVe has words such as ". . .", but a last part that is a number may be one number too many.
    ends_in_number = len(word) > 1 and re.search(rb"\d", word[-1]) and _is_number(word[-1])
    if not word or (ends_in_number and not width_is_sure):
        raise UserError(f"{path}, line {number}: {len(fields[1:])} numbers instead of {width}.{hint}")
    if ends_in_number:
        note_once(f"{path}: where a line has over {width} numbers, the first are read as part of its word.")
    if bad := [field for field in values if not _is_number(field)]:
        raise UserError(f"{path}, line {number}: '{bad[0].decode()[:30]}' is not a number.{hint}")
    return b" ".join(word), [float(field.replace(b",", b".")) for field in values]
