"""Finding and reading users' files, and writing output that is never left half done."""

import codecs
import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import charset_normalizer

from stimuli.support.errors import UserError, note_once
from stimuli.support.prose import listed

MAX_FILE_BYTES = 500 * 2**20
# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
MARKED_ENCODINGS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"
WORKBOOK_STARTS = (b"PK\x03\x04", OLD_WORKBOOK_START)
OTHER_FORMATS = {
    (b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf"): "a compressed file. Unpack it first",
    (b"{\\rtf",): "rich text. Save it as plain text (in TextEdit, Format > Make Plain Text)",
    (b"%PDF-",): "a PDF, not text. Use the file from which it was made",
}
# The Western, Central European, Baltic and Turkish code pages have these letters and signs at the same bytes.
UNDISPUTED = "äöüßéóÄÖÜÉÓ‘’“”„–—…€°§«»\xa0"

READ = (".csv", ".tsv", ".xlsx", ".xlsm")
# What a CSV may have been exported from. Reading one of these says what to do with it.
SOURCES = (".txt", ".xls", ".xlsb", ".ods", ".numbers")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    if not path.is_file():
        if path.is_dir() and path.suffix.casefold() == ".numbers":
            raise UserError(f"{path}: an Apple Numbers file. Export it to Excel or CSV (File > Export To).")
        cause = "this is a folder, not a file" if path.is_dir() else "no such file"
        raise UserError(f"{path}: {cause}. Check the path.")
    if path.stat().st_size > limit:
        raise UserError(f"{path}: larger than the limit of {limit / 2**20:g} MB for this kind of file.")
    return path.read_bytes()


def decode(data: bytes, source: object) -> str:
    """Text from bytes in UTF-8, UTF-16, UTF-32 or a Windows code page."""
    if data.startswith(WORKBOOK_STARTS):
        raise UserError(f"{source}: a workbook or an archive, not text. Save it as CSV in UTF-8.")
    for starts, what in OTHER_FORMATS.items():
        if data.startswith(starts):
            raise UserError(f"{source}: this is {what}.")
    marked = unicode_encoding(data)
    encoding = marked or ("utf-8" if data.count(b"\0") <= 1 else _guess(data))
    try:
        text = data.decode(encoding) if encoding else None
    except UnicodeDecodeError as error:
        # Guessing at a file that is mostly UTF-8 would garble every accent in it.
        if marked or _is_mostly_utf8(data):
            line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
            raise UserError(
                f"{source}, line {line}: a character is damaged or in another encoding than the rest. "
                "Type it again, and save the file as UTF-8."
            ) from error
        encoding = _western(data) or _guess(data)
        text = data.decode(encoding, "replace") if encoding else None
    if text and text.count("\0") < len(text) / 10 and (at := text.find("\0")) >= 0 and "\1" not in text:
        line = unix_lines(text[:at]).count("\n") + 1
        raise UserError(f"{source}, line {line}: a NUL character, which text never has. Delete it.")
    if text is None or "\0" in text:
        raise UserError(f"{source}: not text in a known encoding. Save it as UTF-8.")
    if encoding and not encoding.startswith("utf"):
        _note_code_page(text, encoding, source)
    return text.removeprefix("\ufeff")


def unicode_encoding(data: bytes) -> str | None:
    """By the byte-order mark or, for UTF-16 without one, by every other byte of ASCII text being zero."""
    if marked := next((name for name, marks in MARKED_ENCODINGS.items() if data.startswith(marks)), None):
        return marked
    even, odd = data[:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(data[:4096]) / 8):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _note_code_page(text: str, encoding: str, source: object) -> None:
    """Nothing in a file says which code page it is in, and one byte is è in French but č in Czech."""
    doubt = r"[^\0-\x7f]"
    if encoding == "cp1252":
        # A Mac's letters are Windows's punctuation, and a word without ASCII may be in another alphabet.
        doubt = rf"[^\0-\x7f{UNDISPUTED}]|(?<=\w)[‘“”„–—…€§](?=\w)|\b[^\W\0-\x7f]{{2,3}}\b"
    if found := re.search(doubt, text):
        before = re.split(r'[\s,;|"]', text[max(found.start() - 20, 0) : found.start()])[-1]
        after = re.split(r'[\s,;|"]', text[found.end() : found.end() + 20])[0]
        line = unix_lines(text[: found.start()]).count("\n") + 1
        note_once(
            f"{source} is not in UTF-8, so its encoding is a guess: {encoding}, by which line {line} has "
            f"'{before}{found[0]}{after}'. If that is not what you wrote, save the file as UTF-8 "
            "(in Excel, 'CSV UTF-8')."
        )


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - damaged >= damaged


def _western(data: bytes) -> str | None:
    """Scattered accents fit many code pages equally well; Western Windows is by far the likeliest.

    Other alphabets show themselves by runs of bytes beyond ASCII, or by signs such as ¿ and ³ inside words.
    """
    if re.search(rb"[\x80-\xff]{4}|[A-Za-z][\xa1\xa3\xa5\xaf\xb3\xb9\xbe\xbf][A-Za-z]", data):
        return None
    try:
        data.decode("cp1252")
    except UnicodeDecodeError:
        return None
    return "cp1252"


def _guess(data: bytes) -> str | None:
    match = charset_normalizer.from_bytes(data).best()
    return None if match is None else match.encoding


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return unix_lines(decode(read_bytes(path, limit), path))


def is_workbook(path: Path) -> bool:
    """By its content, so any zip archive counts."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in WORKBOOK_STARTS


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of the file `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `folder` only if the block succeeds.

    Files of other names in `folder` stay, since it may hold the user's own.
    """
    existed = folder.exists()
    scratch = folder / f".partial-{secrets.token_hex(4)}"
    scratch.mkdir(parents=True)
    try:
        yield scratch
        _move_all_or_none(scratch, folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


def _move_all_or_none(scratch: Path, folder: Path) -> None:
    """A file that cannot be replaced (Excel locks what it has open) must not leave old and new mixed."""
    files = sorted(path for path in scratch.rglob("*") if path.is_file())
    with ExitStack() as undo:
        for file in files:
            target = folder / file.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            old = shutil.copy2(target, scratch / secrets.token_hex(8)) if target.exists() else None
            file.replace(target)
            undo.callback(partial(Path(old).replace, target) if old else target.unlink)
        undo.pop_all()


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def digest(value: object) -> str:
    """A SHA-256 of any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_stem(name: str) -> str:
    """Readable, and distinct even for names that differ only in case or punctuation."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[-60:] + "-" + digest(name)[:6]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def namesakes(path: Path) -> list[Path]:
    """Files such as Items.CSV, items.xlsx and items.csv.txt for items.csv, and that file itself."""
    names = {path.name} | {stem + end for stem in (path.stem, path.name) for end in (*READ, *SOURCES)}
    found = path.parent.iterdir() if path.parent.is_dir() else ()
    return sorted(file for file in found if file.name.casefold() in names)


def find_file(path: Path) -> Path:
    """The one file that stands for `path`, or `path` itself if there is none."""
    found = namesakes(path)
    readable = [file for file in found if file.suffix.casefold() in (*READ, path.suffix)] or found
    if len(readable) > 1:
        raise UserError(
            f"{path.parent}: {listed(file.name for file in readable)} all stand for {path.name}. "
            "Keep the one that is up to date, and move or rename the rest."
        )
    if not readable:
        return path
    note_unread(readable[0], found)
    return readable[0]


def note_unread(read: Path, others: list[Path]) -> None:
    """Tells of edits that may have gone into the wrong file."""
    for other in others:
        if other.exists() and (not read.exists() or other.stat().st_mtime > read.stat().st_mtime):
            note_once(f"{other} is not read. If it holds your latest changes, save it as {read.name}.")
