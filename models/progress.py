"""Progress bars on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: float | None, unit: str, **options: Any) -> tqdm:
    """Stays silent for quick work, and writes seldom when the output is a log file."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        delay=1,
        mininterval=0.2 if terminal else 10,
        leave=not terminal,
        **options,
    )
