"""A file with a text on each line, read without holding it."""

import codecs
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from stimuli.support.errors import FileError
from stimuli.support.files import NOT_TEXT, OTHER_FORMATS, encoding_of
from stimuli.support.places import Place
from stimuli.support.tables import INVISIBLE

MAX_CHARACTERS = 1_000_000
SAMPLE_BYTES = 2**20


class Lines:
    """The lines that have words, with their numbers. Opening checks them all, before any model is loaded."""

    def __init__(self, path: Path) -> None:
        self.path, self.encoding = path, _encoding(path)
        self.count, self.ascii = 0, True
        for _, line in self:
            self.count += 1
            self.ascii &= line.isascii()
        if not self.count:
            raise FileError(path, "there is no text in it. Write a text on each line.")

    def __iter__(self) -> Iterator[tuple[int, str]]:
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_CHARACTERS + 1), ""), 1):
                if fault := _fault(line.removesuffix("\n")):
                    raise FileError(Place(self.path, number), fault)
                if text := " ".join(line.translate(INVISIBLE).split()):
                    yield number, text


def _encoding(path: Path) -> str:
    if not path.is_file():
        cause = "this is a folder or a pipe, not a file" if path.exists() else "no such file"
        raise FileError(path, f"{cause}. Check the path.")
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    for starts, what in OTHER_FORMATS.items():
        if sample.startswith(starts):
            raise FileError(path, f"{what}.")
    if len(sample) == SAMPLE_BYTES and b"\0" not in sample and _starts_utf_8(sample):
        return "utf-8"
    encoding = encoding_of(sample, path)
    if b"\0" in sample and b"\1" in sample and not encoding.startswith(("utf-16", "utf-32")):
        raise FileError(path, NOT_TEXT)
    return encoding


def _starts_utf_8(sample: bytes) -> bool:
    """The sample may end in the middle of a character."""
    return "\ufffd" not in codecs.getincrementaldecoder("utf-8")("replace").decode(sample)


def _fault(line: str) -> str:
    if len(line) > MAX_CHARACTERS:
        return f"it has over {MAX_CHARACTERS:,} characters. Divide it into several lines."
    if "\0" in line:
        return "a NUL character, which text never has. Delete it."
    if "\ufffd" in line:
        return (
            "a character is damaged or in another encoding than the rest. "
            "Type it again, and save the file as UTF-8."
        )
    return ""
