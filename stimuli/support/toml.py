"""Validation of study.toml. Each package declares its own sections as `Section` classes."""

import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from stimuli.support.errors import UserError
from stimuli.support.files import read_text
from stimuli.support.prose import nearest

MAX_SETTINGS_BYTES = 2**20
MAX_DEPTH = 32
MAX_INTEGER = 10**100
# The time that tomllib takes grows with the square of the number of parts in a dotted key.
KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.){0,200}+"|'[^'\n]*+')"""
LONG_KEY = re.compile(rf"(?:\.[ \t]*+{KEY_PART}[ \t]*+){{{MAX_DEPTH}}}")
HINTS = {
    "[“”„‘’«»]": "It has curly quotation marks, as some editors type them. Write straight quotation marks.",
    r"[^\S \t]|[\u200b\ufeff]": "It has a no-break or invisible space. Type the line again.",
    r"\\": "Write a Windows path with forward slashes, or in 'single quotes'.",
    r"=\s*+[+-]?\d++[, ]\d": "Write a number with a decimal point and no thousands separator, as in 1234.5.",
    r"(?i)=\s*+(true|false|yes|no|on|off)\s*+(#|$)": "Write true or false, in lower case.",
    r"=\s*+0\d": "Write a number without zeros in front.",
    r"^\s*+```": "Delete the ``` lines, which belong to the page that this was copied from.",
    r"^\s*+(;|//)": "A comment starts with #.",
    r"^\s*+[\w-]++\s*+:": "Write = between a key and its value.",
    "": "Text goes in straight quotation marks, and true and false are lower case.",
}


class Section(BaseModel):
    """A table of study.toml in which an unknown key is an error that names the nearest valid one."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        values = known_spelling(values, cls.model_fields)
        for key in values:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. Did you mean '{nearest(key, cls.model_fields)}'?")
        return {key: _choice(value, cls.model_fields[key].annotation) for key, value in values.items()}


def known_spelling(values: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Keys that are known but for their letter case, respelled. Raises ValueError if two then coincide."""
    respelled = {}
    for written, value in values.items():
        key = written.lower() if written not in known and written.lower() in known else written
        if key in respelled:
            raise ValueError(f"'{key}' is given twice, in different letter case. Keep one.")
        respelled[key] = value
    return respelled


def _choice(value: Any, kind: Any) -> Any:
    """One of a fixed set of words may be in any letter case too. Free text stays as it is."""
    if get_origin(kind) is list and isinstance(value, list):
        return [_choice(entry, get_args(kind)[0]) for entry in value]
    if get_origin(kind) is Literal and isinstance(value, str):
        return next((word for word in get_args(kind) if str(word).lower() == value.strip().lower()), value)
    return value


SectionT = TypeVar("SectionT", bound=Section)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_SETTINGS_BYTES)
    too_deep = f"{path}: values are nested too deeply. The limit is {MAX_DEPTH} levels."
    if LONG_KEY.search(text):
        raise UserError(too_deep)
    try:
        settings = tomllib.loads(text)
    except RecursionError as error:
        raise UserError(too_deep) from error
    except ValueError as error:
        place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
        hint = next(hint for sign, hint in HINTS.items() if re.search(sign, line))
        if re.match("Cannot (overwrite|declare)", str(error)):
            hint = "This key or [section] is there twice. Keep one."
        raise UserError(f"{path}: {error!s:.200}: {line.strip()[:80]}\n{hint}") from error
    level: list[Any] = [settings]
    for _ in range(MAX_DEPTH + 1):
        if any(isinstance(value, int) and abs(value) > MAX_INTEGER for value in level):
            raise UserError(f"{path}: a number has more than 100 digits. Correct it.")
        nests = (nest for nest in level if isinstance(nest, dict | list))
        level = [value for nest in nests for value in (nest.values() if isinstance(nest, dict) else nest)]
    if level:
        raise UserError(too_deep)
    return settings


def validate(kind: type[SectionT], values: object, path: Path, section: str = "") -> SectionT:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        keys = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        place = " ".join(part for part in (f"[{section}]" if section else "", keys) if part)
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            cause = "this key is required."
        elif first["type"] in ("model_type", "dict_type"):
            cause = f"this should be a [table] of keys and values, not {first['input']!r:.60}."
        elif first["type"] != "value_error":
            cause = f"{cause[0].lower()}{cause[1:]}, not {first['input']!r:.60}."
            if first["type"] in ("int_type", "float_type", "bool_type") and isinstance(first["input"], str):
                cause += " Numbers, true and false go without quotation marks."
        raise UserError(f"{path}{', ' if place else ''}{place}: {cause}") from error
