"""What every model offers: a table of items in, a table of predictions out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import file_stem


class ModelUnavailable(UserError):
    """The model could not be fetched or cannot take these items. The run names it and goes on."""


@dataclass
class Answers:
    table: pd.DataFrame
    """`method, item, response, covered`, and what else the model knows. An ensemble has a row a member."""
    facts: dict[str, Any] = field(default_factory=dict)
    """For the provenance and the report. `chance` is the accuracy of guessing; `caveats` are sentences."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """What a sweep measured beside the answers, such as learning curves."""


class Model(ABC):
    name: str
    kind: str
    """vectors, lstm or language-model; or own, for a researcher's."""
    cached = True

    def __init__(self, study: Study) -> None:
        self.study = study

    @property
    def sweep_folder(self) -> Path:
        return self.study.folder / "sweeps" / file_stem(self.name)

    @abstractmethod
    def fingerprint(self) -> dict[str, Any]:
        """All that decides the answers, apart from the items and words.csv. Must be quick and offline."""

    @abstractmethod
    def answer(self, items: pd.DataFrame) -> Answers: ...
