"""Validation of study.toml. Each package declares its own sections as `Section` classes."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from stimuli.errors import UserError, nearest
from stimuli.files import read_text

MAX_SETTINGS_BYTES = 2**20


class Section(BaseModel):
    """A table of study.toml in which an unknown key is an error that names the nearest valid one."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. Did you mean '{nearest(key, cls.model_fields)}'?")
        return values


SectionT = TypeVar("SectionT", bound=Section)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_SETTINGS_BYTES)
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise UserError(f"{path}: values are nested too deeply.") from error
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        hint = "Text goes in straight quotation marks, and true and false are lower case."
        if "\\" in line:
            hint = "Write a Windows path with forward slashes, or in 'single quotes'."
        raise UserError(f"{path}: {error}: {line.strip()[:80]}\n{hint}") from error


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
        raise UserError(f"{path}{', ' if place else ''}{place}: {cause}") from error
