"""The corpus that a study's sweeps learn from."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from models.base import ModelUnavailable
from models.skipgram.texts import corpus_files
from models.vectors.store import stamp
from stimuli.support.errors import UserError
from stimuli.support.files import digest, files_digest

if TYPE_CHECKING:
    from models.skipgram.corpus import Corpus

WHOLE = "whole"


class StudyCorpus:
    def __init__(self, study_folder: Path, written: str) -> None:
        self.path = study_folder / Path(written).expanduser()
        self._versions = (study_folder / "sweeps" / f"corpus-{digest(written)[:8]}").absolute()

    def digest(self) -> str | None:
        return files_digest(corpus_files(self.path)) if self.path.exists() else None

    def stamp(self) -> str:
        if not self.path.exists():
            raise ModelUnavailable(f"{self.path}: no such file or folder.")
        return digest([[path.name, stamp(path)] for path in corpus_files(self.path)])[:16]

    def tokenised(self) -> "Corpus":
        """Shared by all the sweeps of this corpus, until its files change."""
        from models.skipgram.corpus import Corpus, tokenise

        folder = self._versions / self.stamp() / WHOLE
        if not Corpus(folder).is_complete():
            shutil.rmtree(self._versions, ignore_errors=True)
            tokenise(self.path, folder)
        return Corpus(folder)


def on_a_worker(folder: Path) -> "Corpus":
    from models.skipgram.corpus import Corpus

    if not Corpus(folder).is_complete():
        raise UserError(f"{folder}: a worker cannot read this. Workers must share the study folder.")
    return Corpus(folder)
