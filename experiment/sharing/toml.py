"""Writing settings back as TOML. The standard library only reads it."""

import json
import re
from collections.abc import Iterator
from typing import Any


def toml_text(settings: dict[str, Any]) -> str:
    return "\n".join(_lines(settings, "")) + "\n"


def _lines(table: dict[str, Any], prefix: str) -> Iterator[str]:
    nested = {key: value for key, value in table.items() if _is_nested(value)}
    yield from (f"{_key(key)} = {_value(value)}" for key, value in table.items() if key not in nested)
    for key, value in nested.items():
        name = prefix + _key(key)
        for entry in value if isinstance(value, list) else [value]:
            yield f"\n[[{name}]]" if isinstance(value, list) else f"\n[{name}]"
            yield from _lines(entry, f"{name}.")


def _is_nested(value: Any) -> bool:
    tables = isinstance(value, list) and bool(value) and all(isinstance(entry, dict) for entry in value)
    return tables or isinstance(value, dict)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {_value(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)
