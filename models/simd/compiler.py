"""How the kernel is compiled, and for which processor."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import get_host_cpu_features

_CHOSEN = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = get_host_cpu_features() if _CHOSEN is None else _CHOSEN
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
"""The floats in one of this processor's vector registers."""

# The kernel allocates nothing, so it can do without reference counts (_nrt), which cost it dearly.
_compile: Any = partial(numba.njit, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


def inlined(function: Callable[..., Any]) -> Any:
    """A small function whose vectors stay in its caller's registers."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def internal(function: Callable[..., Any]) -> Any:
    """A function that only compiled code may call."""
    return _compile(function, no_cpython_wrapper=True)


def entry_point(function: Callable[..., Any]) -> Any:
    """A function that Python calls, cached on disk with all that it calls in turn.

    Numba notices a change only in the function's own file, so the cache's name covers its folder and this
    one. It covers the processor too: processes that compile at once
    then write the same thing, even on a shared disk.
    """
    folders = (Path(__file__).parent, Path(function.__code__.co_filename).parent)
    sources = b"".join(path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    function.__qualname__ += f"_{hashlib.sha256(sources + _FEATURES.encode()).hexdigest()[:12]}"
    return _compile(function, cache=True)
