"""What every model offers: a table of items in, a table of predictions out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from stimuli.measures import WORD_POSITION
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import file_stem
from stimuli.support.toml import Section
from stimuli.tasks import Task

COMPLETIONS = "people's completions"
"""A column of the items that a model is given once people have filled their gaps: JSON, commonest first."""
SLOR = "slor"
CURVE, CHECKPOINTS = "learning_curve", "checkpoints"
"""Tables of a sweep by `learner`, `words` and `member`: the predictions at each point, and what made them."""
LSTM, SKIPGRAM = "LSTM", "skip-gram"
"""Its learners."""
OPTION_PROBABILITIES = "option_probabilities"
"""A column of predictions: JSON from each option or completion to the model's probability of it."""


def value_column(method: str) -> str:
    """Where a method that gives one number, and no response, has it."""
    return method.replace(" ", "_")


class ModelUnavailable(UserError):
    """The model could not be fetched or cannot take these items. The run names it and goes on."""


@dataclass(frozen=True)
class Predictions:
    """All that one model gave, as it goes from the model through the cache to the report."""

    name: str
    kind: str
    table: pd.DataFrame
    """`method, item, response, covered`, and what else the model knows. An ensemble has a row a `member`.

    Every further column of floats is a predictor.
    """
    provenance: dict[str, Any] = field(default_factory=dict)
    """What made them. `chance` is the accuracy of guessing, `caveats` are sentences for the report, and
    `values_only` names the methods that give predictors but no response."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """What a sweep measured beside the answers, such as learning curves."""
    control: bool = False
    """As `Model.control`."""
    alias: str = ""
    """A shorter name, where no other model has it."""

    @property
    def short_name(self) -> str:
        """For sentences, figures and the page's tables. Files and summary.json have the `name`."""
        return self.alias or self.name

    @property
    def predictor_columns(self) -> list[str]:
        return [name for name in self.table.select_dtypes(float) if name not in ("member", WORD_POSITION)]

    @property
    def responds(self) -> pd.Series:
        """For each row, whether its method gives responses."""
        return ~self.table["method"].isin(self.provenance.get("values_only", ()))

    @property
    def is_skipgram_sweep(self) -> bool:
        return self.kind == "vectors" and "sweep" in self.provenance


@dataclass(frozen=True)
class Description:
    """What a frozen plan records of a model. It is the same on every machine, and names no local path."""

    settings: Section
    methods: Sequence[str]
    """Empty if only its answers tell."""
    revision: str | None = ""
    """A commit, or a hash of its files. Empty if the settings say all, and None if it cannot be found."""


class Model(ABC):
    name: str
    kind: str
    """vectors, lstm or language-model; or own, for a researcher's."""
    cached = True
    control = False
    """Whether it is built so that it cannot resemble people: shown beside the models, and not ranked."""
    scope = ""
    """Which tasks it supports, in words, to tell the researcher of another."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @property
    def sweep_folder(self) -> Path:
        return self.study.folder / "sweeps" / file_stem(self.name)

    @abstractmethod
    def supports(self, task: Task) -> bool: ...

    @abstractmethod
    def fingerprint(self) -> dict[str, Any]:
        """All that decides the answers, apart from the items and words.csv. Must be quick and offline."""

    def further_inputs(self, items: pd.DataFrame) -> Any:
        """What it reads of the items besides their ids, required columns and keys, as JSON values."""
        return None

    @abstractmethod
    def describe(self, provenance: Mapping[str, Any]) -> Description:
        """Without running it or fetching anything. If it has run, the revision is its `provenance`'s."""

    @abstractmethod
    def answer(self, items: pd.DataFrame) -> Predictions: ...


def pinned_commit(source: str) -> str | None:
    """Of REPO@REVISION, unless that is a branch or a tag, which can move."""
    return found[1] if (found := re.search(r"@([0-9a-f]{40})$", source)) else None


def with_short_names(runs: Sequence[Predictions]) -> list[Predictions]:
    """A source such as hf:owner/model goes by its last part, as does a run that is named owner/model."""
    short = [re.sub(r"^(hf|gensim):(.*/)?(?=.)", "", run.name) for run in runs]
    sources = [str(run.provenance.get("settings", {}).get("source")) for run in runs]
    short = [
        name.rpartition("/")[2] if source == f"hf:{name}" else name
        for name, source in zip(short, sources, strict=True)
    ]
    return [
        replace(run, alias=name) if short.count(name) == 1 else run
        for run, name in zip(runs, short, strict=True)
    ]
