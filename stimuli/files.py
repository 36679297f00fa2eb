"""Reading users' text and writing output that is never left half done."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from stimuli.errors import UserError

MAX_FILE_BYTES = 500 * 2**20


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    if not path.is_file():
        cause = "this is a folder, not a file" if path.is_dir() else "no such file"
        raise UserError(f"{path}: {cause}. Check the path.")
    if path.stat().st_size > limit:
        raise UserError(f"{path}: larger than the limit of {limit / 2**20:g} MB for this kind of file.")
    return path.read_bytes()


def decode(data: bytes, source: object) -> str:
    """Text from bytes in UTF-8, UTF-16, UTF-32 or a Windows code page."""
    if b"\0" not in data:
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError:
            pass
    matches = charset_normalizer.from_bytes(data)
    # A few accents fit many code pages equally well; Western Windows is by far the likeliest of them.
    western = (match for match in matches if "cp1252" in match.could_be_from_charset)
    match = matches.best() if b"\0" in data else next(western, matches.best())
    if match is None or "\0" in str(match):
        raise UserError(f"{source}: not text in a known encoding. Save it as UTF-8.")
    return str(match).removeprefix("\ufeff")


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
        for file in sorted(path for path in scratch.rglob("*") if path.is_file()):
            target = folder / file.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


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
