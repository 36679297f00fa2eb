"""Reading users' text and writing output that is never left half done."""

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

from stimuli.errors import UserError

MAX_FILE_BYTES = 500 * 2**20
# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
MARKED_ENCODINGS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    if not path.is_file():
        cause = "this is a folder, not a file" if path.is_dir() else "no such file"
        raise UserError(f"{path}: {cause}. Check the path.")
    if path.stat().st_size > limit:
        raise UserError(f"{path}: larger than the limit of {limit / 2**20:g} MB for this kind of file.")
    return path.read_bytes()


def decode(data: bytes, source: object) -> str:
    """Text from bytes in UTF-8, UTF-16, UTF-32 or a Windows code page."""
    if data.startswith(WORKBOOK_STARTS):
        raise UserError(f"{source}: a workbook or an archive, not text. Save it as CSV in UTF-8.")
    marked = next((name for name, marks in MARKED_ENCODINGS.items() if data.startswith(marks)), None)
    text: str | None
    try:
        text = data.decode(marked or "utf-8") if marked or b"\0" not in data else _guess(data)
    except UnicodeDecodeError as error:
        # Guessing at a file that is mostly UTF-8 would garble every accent in it.
        if marked or _is_mostly_utf8(data):
            line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
            raise UserError(
                f"{source}, line {line}: a character is damaged or in another encoding than the rest. "
                "Type it again, and save the file as UTF-8."
            ) from error
        text = _western(data) or _guess(data)
    if text is None or "\0" in text:
        raise UserError(f"{source}: not text in a known encoding. Save it as UTF-8.")
    return text.removeprefix("\ufeff")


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
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None


def _guess(data: bytes) -> str | None:
    match = charset_normalizer.from_bytes(data).best()
    return None if match is None else str(match)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit), path).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of the file `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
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
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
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
