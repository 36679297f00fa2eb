"""Requests to Prolific: where the token may go, and which requests may be repeated."""

import ipaddress
import json
import os
import re
import time
from decimal import Decimal
from typing import Any

import urllib3

from stimuli.support.errors import UserError

TOKEN_VARIABLE = "PROLIFIC_TOKEN"
ADDRESS_VARIABLE = "YOKED_PROLIFIC_API"
ADDRESS = "https://api.prolific.com/api/v1"
TIMEOUT_SECONDS = 60.0
RETRY_PAUSES = (1.0, 2.0, 4.0, 8.0, 16.0)


class Declined(UserError):
    """Prolific certainly did not act on the request."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(UserError):
    """Prolific may or may not have acted on the request."""


def is_private_channel(address: str) -> bool:
    """Whether the address is HTTPS, or never leaves this machine."""
    try:
        url = urllib3.util.parse_url(address)
        if url.scheme != "http" or not url.host:
            return url.scheme == "https" and bool(url.host)
        return url.host == "localhost" or ipaddress.ip_address(url.host.strip("[]")).is_loopback
    except ValueError:
        return False


class Transport:
    def __init__(self, token: str, address: str) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError(f"{TOKEN_VARIABLE} holds a space or an unusual character. Copy the token again.")
        if not is_private_channel(address):
            raise UserError(f"{ADDRESS_VARIABLE} must start with https://, unless it is on this machine.")
        self._token, self._address = token, address.rstrip("/")

    @classmethod
    def from_environment(cls) -> "Transport | None":
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        return cls(token, os.environ.get(ADDRESS_VARIABLE) or ADDRESS) if token else None

    def request(self, method: str, path: str, body: object = None) -> Any:
        """For requests that do no harm if they are repeated."""
        doubt: Unanswered | None = None
        for pause in RETRY_PAUSES:
            try:
                return self.request_once(method, path, body)
            except Unanswered as error:
                doubt = error
                time.sleep(pause)
            except Declined as error:
                if doubt and method != "GET":  # It may be refused because an earlier try worked.
                    raise Unanswered(f"{error.message} An earlier try may have worked.") from None
                raise
        try:
            return self.request_once(method, path, body)
        except Declined as error:
            raise Unanswered(error.message) from None

    def request_once(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Token {self._token}", "Content-Type": "application/json"}
        what = f"Prolific, {method} {path}"
        try:
            with urllib3.PoolManager(retries=False, timeout=TIMEOUT_SECONDS) as connections:
                reply = connections.request(
                    method, self._address + path, json=body, headers=headers, redirect=False
                )
        except urllib3.exceptions.HTTPError as error:
            raise Unanswered(f"{what}: no answer ({self._quoted(str(error))}).") from None
        try:
            content = json.loads(reply.data, parse_float=Decimal)
        except (ValueError, RecursionError):
            content = reply.data.decode("utf-8", "replace")
        if 200 <= reply.status < 300:
            return content
        message = f"{what}: HTTP {reply.status} {self._quoted(_detail(content))}".rstrip(". ") + "."
        if reply.status in (401, 403):
            message += f" Check {TOKEN_VARIABLE}."
        if 400 <= reply.status < 500 and reply.status not in (408, 409, 429):
            raise Declined(message, reply.status)
        raise Unanswered(message)

    def _quoted(self, text: str) -> str:
        words = " ".join(text.replace(self._token, "[token]").split())
        return "".join(filter(str.isprintable, words[:400]))


def _detail(content: object) -> str:
    if isinstance(content, dict):
        error = content.get("error", content)
        if isinstance(error, dict):
            return str(error.get("detail") or error.get("title") or error.get("message") or error)
    return str(content)
