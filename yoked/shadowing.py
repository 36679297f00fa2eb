"""Our other packages have names that a user's own modules may have too, such as `models`."""

import importlib.util
import sys
from itertools import pairwise
from pathlib import Path

PACKAGES = ("stimuli", "experiment", "models", "analysis")
HOME = Path(__file__).resolve().parent.parent


def guard_against_shadows() -> None:
    """The command puts our packages first. Another program's imports are not ours to change."""
    shadows = {name: file for name in PACKAGES if (file := _file_of(name)) and file.parent != HOME / name}
    if shadows and _is_the_command():
        sys.path.insert(0, str(HOME))
    elif shadows:
        name, file = next(iter(shadows.items()))
        raise ImportError(
            f"{file} hides yoked's own package '{name}'. Rename it, or work in another folder. "
            "The `yoked` command is not affected."
        )


def _file_of(name: str) -> Path | None:
    if name in sys.modules:
        origin = getattr(sys.modules[name], "__file__", None)
    else:
        spec = importlib.util.find_spec(name)
        origin = spec.origin if spec else None
    return Path(origin).resolve() if origin else None


def _is_the_command() -> bool:
    program = sys.argv[0] if sys.argv else ""
    return Path(program).stem == "yoked" or (program == "-m" and ("-m", "yoked") in pairwise(sys.orig_argv))
