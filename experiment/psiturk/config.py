"""A task's config.txt, .env and conditions.json."""

import configparser
import json
import os
import re
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from stimuli.support.errors import UserError
from stimuli.support.files import read_text

CONFIG_FILE = "config.txt"
MAX_FILE_BYTES = 2**20
PREFIX = "PSITURK_"


class TaskSettings(BaseModel):
    experiment_code_version: str = Field("0.0.1", max_length=128)
    num_conds: int = Field(1, ge=1, le=1000)
    num_counters: int = Field(1, ge=1, le=1000)
    cutoff_time: float = Field(30, gt=0, le=525_600)
    allow_repeats: bool = False
    contact_email_on_error: str = ""
    browser_exclude_rule: str = "MSIE, mobile, tablet"
    port: int = Field(22362, ge=0, le=65535)
    database_url: str = "sqlite:///participants.db"
    login_username: str = ""
    login_pw: str = ""
    behind_proxy: bool = False

    @property
    def cells(self) -> list[tuple[int, int]]:
        return list(product(range(self.num_conds), range(self.num_counters)))


class TaskConfig(configparser.ConfigParser):
    """config.txt, under whatever the environment or .env says."""

    def __init__(self, folder: Path) -> None:
        super().__init__(interpolation=None, strict=False)
        self.folder, self.path = folder, folder / CONFIG_FILE
        self.overrides = {
            name.removeprefix(PREFIX).lower(): value
            for name, value in {**_dotenv(folder / ".env"), **os.environ}.items()
            if name.startswith(PREFIX)
        }
        try:
            self.read_string(read_text(self.path, MAX_FILE_BYTES), CONFIG_FILE)
        except configparser.Error as error:
            raise UserError(
                f"{self.path}: {' '.join(str(error).split())}. Write `key = value` lines under a [Section]."
            ) from error

    def get(self, section: str, option: str, **options: Any) -> Any:  # type: ignore[override]
        if option in self.overrides:
            return self.overrides[option]
        if option in TaskSettings.model_fields and not self.has_option(section, option):
            return options.get("fallback", str(getattr(self.settings(), option)))
        return super().get(section, option, **options)

    def load_config(self) -> None:
        """custom.py calls this; the file has been read by then."""

    def settings(self) -> TaskSettings:
        # A key counts in any section, since psiTurk 2 kept several of them elsewhere.
        given = {key: value for section in self.sections() for key, value in self.items(section)}
        given |= self.overrides
        given = {key: value for key, value in given.items() if value or key == "browser_exclude_rule"}
        try:
            return TaskSettings.model_validate(given | self._conditions())
        except ValidationError as error:
            first = error.errors()[0]
            raise UserError(f"{self.path}, {first['loc'][0]}: {first['msg']}.") from error

    def _conditions(self) -> dict[str, int]:
        path = self.folder / "conditions.json"
        if not path.exists():
            return {}
        try:
            conditions = json.loads(read_text(path, 50 * MAX_FILE_BYTES))
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path}: not valid JSON: {error}.") from error
        if not conditions or not isinstance(conditions, dict):
            raise UserError(f"{path}: must be a JSON object with a key for each condition.")
        return {"num_conds": len(conditions), "num_counters": 1}


def _dotenv(path: Path) -> dict[str, str]:
    text = read_text(path, MAX_FILE_BYTES) if path.is_file() else ""
    line = r"""^[ \t]*(?:export +)?(\w+) *= *(?:"(.*?)"|'(.*?)'|(.*?))(?: +#.*)? *$"""
    return {name: "".join(values) for name, *values in re.findall(line, text, re.MULTILINE)}
