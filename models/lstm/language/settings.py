"""How one language model is trained."""

from pydantic import Field

from stimuli.support.toml import Section

PASSAGE = 280
"""Tokens that are read in a row, from a zero state."""


class TrainingSettings(Section):
    """The defaults suit a laptop and one pass through some tens of millions of words."""

    dims: int = Field(default=256, ge=1, le=10_000)
    """Of an embedding, and of each layer."""
    layers: int = Field(default=2, ge=1, le=16)
    vocabulary: int = Field(default=50_000, ge=1, le=10_000_000)
    min_count: int = Field(default=3, ge=1)
    untied: bool = False
    dropout: float = Field(default=0, ge=0, lt=1)
    epochs: int = Field(default=1, ge=1, le=1000)
    batch_size: int = Field(default=20, ge=1, le=4096)
    bptt: int = Field(default=35, ge=1, le=PASSAGE)
    samples: int = Field(default=1024, ge=1, le=10_000_000)
    """With at least as many as the vocabulary has words, the softmax is the full one."""
    learning_rate: float = Field(default=0.002, gt=0, le=1)
    embedding_rate: float = Field(default=0.3, gt=0, le=10)
    seed: int = Field(default=1, ge=0, lt=2**32)
