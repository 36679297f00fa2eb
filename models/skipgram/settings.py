"""How one set of vectors is trained."""

from pydantic import Field

from stimuli.support.toml import Section


class SkipGramSettings(Section):
    """The defaults are the fixed values of Linzen et al. (2016), and word2vec's where it gives none."""

    dims: int = Field(default=500, ge=1, le=10_000)
    window: int = Field(default=5, ge=1, le=100)
    negatives: int = Field(default=15, ge=1, le=1000)
    min_count: int = Field(default=100, ge=1)
    subsample: float = Field(default=1e-5, ge=0, le=1)
    """0 keeps every occurrence."""
    smoothing: float = Field(default=0.75, ge=0, le=1)
    epochs: int = Field(default=1, ge=1, le=1000)
    learning_rate: float = Field(default=0.025, gt=0, le=1)
    positional: bool = False
    static: bool = False
    exact: bool = False
    """The textbook update, in which each pair draws its own negatives."""
    threads: int = Field(default=1, ge=1, le=1024)
    seed: int = Field(default=1, ge=0, lt=2**32)
