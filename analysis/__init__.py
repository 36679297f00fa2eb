"""Importers, statistics, figures and the report. `compare.py` is the entry point."""

import sys
from pathlib import Path

# `python -m` searches the current folder first, where a user's own models.py would hide our package.
if sys.argv[:1] == ["-m"] and "analysis.compare" in sys.orig_argv:
    sys.path.insert(0, str(Path(__file__).parent.parent))
