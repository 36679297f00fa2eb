"""Finding and reading users' files, and writing output that is never left half done."""

import hashlib
import io
import json
import os
import re
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import chardet
from filelock import FileLock

from stimuli.support.errors import FileError, UserError, note_once
from stimuli.support.places import Place
from stimuli.support.prose import listed

MAX_FILE_BYTES = 500 * 2**20
UNICODE = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    *(f"utf-{bits}{end}" for bits in (16, 32) for end in ("", "le", "be")),
)
# What Windows and Macs save. With fewer candidates, a short file is guessed right more often.
CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)), "gb18030", "big5", "mac-roman")
OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"
WORKBOOK_STARTS = (b"PK\x03\x04", OLD_WORKBOOK_START)
OTHER_FORMATS = {
    WORKBOOK_STARTS: "a workbook or an archive, not text. Save it as CSV in UTF-8",
    (b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf"): "this is a compressed file. Unpack it first",
    (b"{\\rtf",): "this is rich text. Save it as plain text (in TextEdit, Format > Make Plain Text)",
    (b"%PDF-",): "this is a PDF, not text. Use the file from which it was made",
}
APPLE_NUMBERS = "an Apple Numbers file. Export it to Excel or CSV (File > Export To)."
NOT_TEXT = "not text in a known encoding. Save it as UTF-8."
SCRATCH = re.compile(r"(\.partial-[a-z0-9_]{8})(\.lock)?")
WORD_GAP = re.compile(r'[\s,;|"]', re.ASCII)

READ = (".csv", ".tsv", ".xlsx", ".xlsm")
# What a CSV may have been exported from. Reading one of these says what to do with it.
SOURCES = (".txt", ".xls", ".xlsb", ".ods", ".numbers")


@dataclass(frozen=True)
class MemoryFile:
    """Content that the readers take in place of a file at that path."""

    path: Path
    data: bytes = field(repr=False)

    def __str__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name

    def is_file(self) -> bool:
        return True

    def open(self, mode: str) -> io.BytesIO:
        return io.BytesIO(self.data)


File = Path | MemoryFile


def path_of(file: File) -> Path:
    """What messages call it."""
    return file.path if isinstance(file, MemoryFile) else file


def read_bytes(file: File, limit: int = MAX_FILE_BYTES) -> bytes:
    path = path_of(file)
    if not file.is_file():
        if path.is_dir() and path.suffix.casefold() == ".numbers":
            raise FileError(path, APPLE_NUMBERS)
        cause = "this is a folder, not a file" if path.is_dir() else "no such file"
        raise FileError(path, f"{cause}. Check the path.")
    if (len(file.data) if isinstance(file, MemoryFile) else file.stat().st_size) > limit:
        raise FileError(path, f"larger than the limit of {limit / 2**20:g} MB for this kind of file.")
    with file.open("rb") as opened:
        return opened.read()


def encoding_of(data: bytes, source: Path, code_pages: Collection[str] = CODE_PAGES) -> str:
    """Of a file or its start. A note tells of a code page, which is always a guess."""
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,  # The first accent may come at the very end.
        include_encodings=(*UNICODE, *code_pages),
        no_match_encoding="utf-8",
        compat_names=False,
    )
    encoding = found["encoding"] or "utf-8"
    if encoding.startswith("utf"):
        return encoding
    if data.isascii():
        return "utf-8"  # What follows a start in ASCII may have accents.
    line, word = _first_word_beyond_ascii(data.decode(encoding, "replace"))
    note_once(
        f"{source} is not in UTF-8, so its encoding is a guess: {encoding}, by which line {line} has "
        f"'{word}'. If that is not what you wrote, save the file as UTF-8 (in Excel, 'CSV UTF-8')."
    )
    return encoding


def _first_word_beyond_ascii(text: str) -> tuple[int, str]:
    """With the number of its line."""
    before = re.split(r"[^\0-\x7f]", text, maxsplit=1)[0]
    start, end = WORD_GAP.split(before[-20:])[-1], WORD_GAP.split(text[len(before) :][:21])[0]
    return unix_lines(before).count("\n") + 1, start + end


def decode(data: bytes, source: Path) -> str:
    """Text from bytes in UTF-8, UTF-16, UTF-32 or a Windows or Mac code page."""
    for starts, what in OTHER_FORMATS.items():
        if data.startswith(starts):
            raise FileError(source, f"{what}.")
    try:
        text = data.decode(encoding_of(data, source))
    except UnicodeDecodeError as error:
        if b"\1" in data and error.encoding == "utf-8":
            raise FileError(source, NOT_TEXT) from error
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise FileError(
            Place(source, line),
            "a character is damaged or in another encoding than the rest. "
            "Type it again, and save the file as UTF-8.",
        ) from error
    if "\0" in text:
        if text.count("\0") >= len(text) / 10 or "\1" in text:
            raise FileError(source, NOT_TEXT)
        line = unix_lines(text.partition("\0")[0]).count("\n") + 1
        raise FileError(Place(source, line), "a NUL character, which text never has. Delete it.")
    return text.removeprefix("\ufeff")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: File, limit: int = MAX_FILE_BYTES) -> str:
    return unix_lines(decode(read_bytes(file, limit), path_of(file)))


def is_workbook(path: File) -> bool:
    """By its content, so any zip archive counts."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in WORKBOOK_STARTS


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent` for the length of the block. Any that a killed run left there are removed.

    A lock, which dies with its process, tells those from another run's that are in use.
    """
    parent.mkdir(parents=True, exist_ok=True)
    for name in {match[1] for path in parent.iterdir() if (match := SCRATCH.fullmatch(path.name))}:
        with suppress(OSError), _removed_afterwards(parent / name):
            pass
    with _removed_afterwards(scratch := parent / f".partial-{secrets.token_hex(4)}", wait=True):
        scratch.mkdir()
        yield scratch


@contextmanager
def _removed_afterwards(folder: Path, wait: bool = False) -> Iterator[None]:
    lock = folder.with_suffix(".lock")
    with FileLock(lock, blocking=wait):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # On Windows it goes with the lock.
                lock.unlink()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of the file `path` only if the block succeeds."""
    with scratch_folder(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `folder` only if the block succeeds.

    Files of other names in `folder` stay, since it may hold the user's own.
    """
    existed = folder.exists()
    try:
        with scratch_folder(folder) as scratch:
            yield scratch
            _move_all_or_none(scratch, folder)
    finally:
        if not existed and folder.is_dir() and not any(folder.iterdir()):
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


def cache_folder() -> Path:
    import platformdirs  # The server's requirements lack it.

    return Path(os.environ.get("YOKED_CACHE") or platformdirs.user_cache_dir("yoked"))


def digest(value: object) -> str:
    """A SHA-256 of any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_stem(name: str) -> str:
    """Readable, and distinct even for names that differ only in case or punctuation."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[-60:] + "-" + digest(name)[:6]


def file_digest(path: File) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    """Of the files' names and contents, wherever they are."""
    return digest([[path.name, file_digest(path)] for path in paths])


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
