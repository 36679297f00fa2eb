"""What the user asked `compare` to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from analysis.load.importers.columns import Options
from stimuli.support.files import File


@dataclass(frozen=True)
class Request:
    folder: Path | None
    out: Path
    responses: Sequence[File] = ()
    vectors: Sequence[str] = ()
    waves: Sequence[str] = ()
    predictions: Sequence[File] = ()
    functions: Mapping[str, Callable[[dict[str, str]], Any]] = field(default_factory=dict)
    importing: Options = field(default_factory=Options)
    published: bool = False
    """The folder is a data set's, whose models' own files may not have come with it."""

    @property
    def has_folder(self) -> bool:
        return not self.responses or self.folder is not None or Path("study.toml").is_file()

    @property
    def names_models(self) -> bool:
        return bool(self.vectors or self.predictions or self.functions)


def results_folder(folder: Path | None, out: Path | None) -> Path:
    return out or (folder or Path()) / "results"
