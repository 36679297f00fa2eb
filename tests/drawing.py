"""Rendering is half of what `compare` costs, which a test that looks at no figure need not pay."""

from contextlib import contextmanager

import pytest
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine


@contextmanager
def blank_figures():
    """Each figure is still built, but not laid out, and an empty one is saved in its place."""
    save = Figure.savefig
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ConstrainedLayoutEngine, "execute", lambda *_: None)
        patch.setattr(Figure, "savefig", lambda _, *to, **how: save(Figure((0.1, 0.1)), *to, **how))
        yield
