"""What one task adds to the results."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.dataset import Dataset
from analysis.parts import Part


@dataclass(frozen=True)
class TaskPart(Part):
    pooling: str = ""
    """A warning to show wherever a figure is over all test items."""
    factors: tuple[str, ...] = ()
    """Those that the sections report, which the general table of factors then leaves out."""
    item_note: str = ""
    """How to read an item's label."""
    reports_models: bool = False
    """The sections say all that there is to say of the models until somebody answers."""


@dataclass(frozen=True)
class View:
    part: Callable[[Dataset], TaskPart]
    template: str
    """The study that describes answers which come without a folder."""
    models_stand_alone: bool = False
    """The models are an experiment in themselves: they are run only for a folder."""
