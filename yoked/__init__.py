"""Gives people and models the same items, scores them with the same code, and says how alike they are."""

__all__: list[str] = []
