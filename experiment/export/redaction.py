"""Taking a study's secrets out of text that the researcher wrote."""

import re
from typing import Any, get_args
from urllib.parse import parse_qsl, urlsplit

from experiment.recruiters import Outcome
from experiment.settings import Settings

MARK = "(withheld)"
EMAIL = r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"


class Redactor:
    """With `contacts`, the study's contact, its address and every email address go too."""

    def __init__(self, settings: Settings, contacts: bool) -> None:
        recruiter, experiment = settings.recruiter, settings.experiment
        query = dict(parse_qsl(urlsplit(recruiter.completion_url).query))
        secrets = [recruiter.completion_url, query.get("credit_token", ""), experiment.database]
        secrets += map(recruiter.chosen_code, get_args(Outcome))
        secrets += [experiment.contact.strip(), experiment.url.rstrip("/")] if contacts else []
        patterns = [rf"(?<![^\W_]){re.escape(text)}(?![^\W_])" for text in filter(None, secrets)]
        patterns = sorted(patterns, key=len, reverse=True) + ([EMAIL] if contacts else [])
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def __call__(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self(inner) for inner in value]
        return self._pattern.sub(MARK, value) if self._pattern and isinstance(value, str) else value
