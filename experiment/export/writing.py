"""Putting an export on disk, perhaps over an earlier one."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from experiment.base import Files
from experiment.export.psychds import DESCRIPTION, MATERIALS, README, description_text
from stimuli.support.errors import UserError
from stimuli.support.files import atomic_folder, file_digest, read_text

# `yoked compare` on a data set writes these, so a change in them is not the user's work.
CACHES = (f"{MATERIALS}/predictions/", f"{MATERIALS}/sweeps/")


def write_files(files: Files, out: Path) -> None:
    with atomic_folder(out) as scratch:
        for name, content in files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content.encode() if isinstance(content, str) else content)


def write_data_set(files: Files, out: Path) -> list[str]:
    """Replaces an earlier export's files, and nothing that the user made or changed. Returns notes."""
    if (out / "study.toml").exists():
        raise UserError(f"--out {out}: a study folder, whose data/ is private. Name a folder of its own.")
    described, earlier = _earlier(out)
    present = [name for name in {**earlier, **files} if name != DESCRIPTION and (out / name).is_file()]
    theirs = [
        name
        for name in present
        if file_digest(out / name) != earlier.get(name) and not name.startswith(CACHES)
    ]
    if clashes := [name for name in theirs if name != README]:
        raise UserError(
            f"{out / clashes[0]}: this was changed or added after the last export, and would be lost. "
            "Move it away, or name another folder with --out."
        )
    kept = {name: content for name, content in files.items() if name not in theirs}
    # Authors, a licence and the like stay.
    kept[DESCRIPTION] = description_text(described | json.loads(files[DESCRIPTION]))
    write_files(kept, out)
    for name in set(present).difference(files):
        (out / name).unlink()
    notes = [f"{out / README} is your own, so it is left as is. Check that it still holds."] if theirs else []
    if (out / "results").is_dir():
        notes.append(
            f"{out / 'results'} is of an earlier export. Run `yoked compare` on this one, or delete it."
        )
    return notes


def _earlier(out: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The description that is there, and the hash of each file that it lists."""
    path = out / DESCRIPTION
    if not path.exists():
        return {}, {}
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        described = json.loads(read_text(path))
        if described["measurementTechnique"].startswith("yoked"):
            parts = {part["contentUrl"]: part.get("sha256") for part in described["hasPart"]}
            root = out.resolve()
            return described, {
                name: sha256 for name, sha256 in parts.items() if (out / name).resolve().is_relative_to(root)
            }
    raise UserError(
        f"{path}: damaged, or not from `yoked export`. Mend it, or name another folder with --out."
    )
