"""Making a new study folder from a template."""

import secrets
import shutil
from pathlib import Path

from stimuli.folder import ID_FILE
from stimuli.lists.files import write_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import atomic_folder, write_text
from stimuli.support.prose import listed
from stimuli.templates import DEFAULT_TEMPLATE, TEMPLATES

GITIGNORE = (
    "# Participants' records and the study's secrets.\ndata/\nexports/\n# Large, and made again.\nsweeps/\n"
)


def new_study(folder: Path, template: str = DEFAULT_TEMPLATE) -> Study:
    if folder.is_file():
        raise UserError(f"{folder}: this is a file. Name a folder for the study.")
    source = TEMPLATES[template]
    names = [*sorted(path.name for path in source.iterdir()), "lists", "data"]
    if taken := [name for name in names if (folder / name).exists()]:
        raise UserError(f"{folder}: it already holds {listed(taken)}. Name a new folder.")
    with atomic_folder(folder) as scratch:
        shutil.copytree(source, scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
        if not (folder / ".gitignore").exists():
            write_text(scratch / ".gitignore", GITIGNORE)
        write_text(scratch / ID_FILE, secrets.token_hex(16) + "\n")
        write_lists(Study(scratch))
    return Study(folder)
