"""Where participants come from, and where they go afterwards."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self, get_args
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import Field, model_validator

from stimuli.support.toml import Section

MIN_SCRUBBED_LENGTH = 8
"""A shorter id could be part of an answer by chance."""
Outcome = Literal["done", "no_consent", "full"]

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"
CODE = r"^[\w-]{0,40}$"
# A placeholder that the recruiter did not fill in, such as {{%PROLIFIC_PID%}}, does not match.
IDENTIFIER = re.compile(r"[\w.@+ -]{1,128}")


@dataclass(frozen=True)
class Service:
    title: str
    parameters: dict[str, str]
    """Each link parameter with the recruiter's placeholder for it. The first identifies the person."""
    needs_id: bool = True


SERVICES = {
    "link": Service("", {"id": ""}, needs_id=False),
    "prolific": Service(
        "Prolific", {name: f"{{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")}
    ),
    "sona": Service("SONA", {"id": "%SURVEY_CODE%"}),
}


@dataclass(frozen=True)
class Recruit:
    recruiter: str
    identifier: str
    parameters: dict[str, str]


def _with_parameter(url: str, name: str, value: str) -> str:
    parts = urlsplit(url)
    kept = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if pair[0].casefold() != name]
    return parts._replace(query=urlencode([*kept, (name, value)])).geturl()


class Recruiter(Section):
    name: Literal["link", "prolific", "sona"] = "link"
    completion_code: str = Field("", pattern=CODE)
    no_consent_code: str = Field("", pattern=CODE)
    full_code: str = Field("", pattern=CODE)
    completion_url: str = Field("", pattern=r"^(https?://\S+)?$")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.name == "sona" and "credit_token=" not in self.completion_url:
            raise ValueError("SONA needs completion_url: the client-side completion URL on its study page.")
        if self.name == "sona" and "sonaapi.svc" in self.completion_url.casefold():
            raise ValueError("completion_url is SONA's server-side URL. Use the client-side one.")
        if self.completion_code and self._code_in_url not in ("", self.completion_code):
            raise ValueError("completion_url holds a different code from completion_code. Keep one of them.")
        codes = [code for code in map(self.chosen_code, get_args(Outcome)) if code]
        if len(set(codes)) < len(codes):
            raise ValueError("two codes are the same. Each outcome needs its own.")
        return self

    @property
    def service(self) -> Service:
        return SERVICES[self.name]

    @property
    def _code_in_url(self) -> str:
        """Prolific's own page offers the return address with the code already in it."""
        query = dict(parse_qsl(urlsplit(self.completion_url).query))
        return query.get("cc", "") if self.name == "prolific" else ""

    def link(self, url: str) -> str:
        """The study's address as the recruiter must be given it."""
        query = "&".join(f"{name}={blank}" for name, blank in self.service.parameters.items() if blank)
        return url.rstrip("/") + "/" + (f"?{query}" if query else "")

    def recruit(self, query: Mapping[str, str]) -> Recruit | None:
        """Who the link says this is, if it does."""
        given = {name.casefold(): value.strip() for name, value in query.items()}
        values = {name: given.get(name.casefold(), "") for name in self.service.parameters}
        valid = {name: value for name, value in values.items() if IDENTIFIER.fullmatch(value)}
        identifier = valid.get(next(iter(values)))
        return Recruit(self.name, identifier, valid) if identifier else None

    def chosen_code(self, outcome: Outcome) -> str:
        done = self.completion_code or self._code_in_url
        return {"done": done, "no_consent": self.no_consent_code, "full": self.full_code}[outcome]

    def return_url(self, outcome: Outcome, code: str, identifier: str) -> str:
        if self.name == "prolific":
            return _with_parameter(self.completion_url or PROLIFIC_RETURN, "cc", code)
        if outcome != "done":
            return ""
        if self.name == "sona":
            return _with_parameter(self.completion_url, "survey_code", identifier)
        return self.completion_url
