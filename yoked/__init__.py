"""Gives people and models the same items, scores them with the same code, and says how alike they are."""

from typing import TYPE_CHECKING, Any

from yoked.shadowing import guard_against_shadows

if TYPE_CHECKING:
    from yoked.api import Results, UserError, compare, items, predict, responses, surprisal

__all__ = ["Results", "UserError", "compare", "items", "predict", "responses", "surprisal"]

guard_against_shadows()


def __getattr__(name: str) -> Any:
    """Loads the API on first use, so that `import yoked` and `yoked --help` stay quick."""
    if name not in __all__:
        raise AttributeError(f"module 'yoked' has no attribute '{name}'")
    from yoked import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return list(__all__)
