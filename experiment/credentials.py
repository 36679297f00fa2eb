"""Secrets that live in data/, readable by their owner alone."""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

from stimuli.support.errors import UserError

SIMULATION = "simulation-secret"
DASHBOARD = "dashboard-password"
MIN_LENGTH = 12


def private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder


def secret(data_folder: Path, name: str) -> str:
    """The secret of that name, generated on first use."""
    path = private_folder(data_folder) / name
    if not path.exists():
        draft = path.with_name(f".{name}.{secrets.token_hex(4)}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(18).replace("-", "x") + "\n")
        try:
            os.link(draft, path)  # Unlike a rename, a link never replaces another process's secret.
        except OSError:
            if not path.exists():  # A file system without links.
                draft.rename(path)
        with suppress(FileNotFoundError):
            draft.unlink()
    value = path.read_text(encoding="utf-8-sig").strip()
    if len(value) < MIN_LENGTH:
        raise UserError(f"{path}: shorter than {MIN_LENGTH} characters. Delete the file to get a new secret.")
    return value


def matches(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), expected.encode())
