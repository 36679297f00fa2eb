"""What the study's page does, without a browser."""

import json
import re
from typing import Any

import urllib3

from stimuli.support.errors import UserError

AWAY_OR_BUSY = (429, *range(500, 600))


class Client:
    def __init__(self, url: str, token: str, patience_seconds: int = 60) -> None:
        if not re.match(r"https?://[^/\s]", url):
            raise UserError(f"{url}: not a web address. It should look like http://127.0.0.1:8000.")
        self.url = url.split("?")[0].rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        # The first five pauses come to 1.5 seconds, and each later one takes a second.
        retries = urllib3.Retry(
            total=patience_seconds + 3,
            backoff_factor=0.05,
            backoff_max=1,
            allowed_methods=None,  # Every message is safe to repeat.
            status_forcelist=AWAY_OR_BUSY,
            respect_retry_after_header=False,
            raise_on_status=False,
        )
        self._connections = urllib3.PoolManager(retries=retries, timeout=15)

    def close(self) -> None:
        self._connections.clear()

    def setup(self) -> dict[str, Any]:
        """The settings that the server puts in the study's page."""
        page = self.fetch("/").decode("utf-8", "replace")
        match = re.search(r'<script type="application/json" id="setup">(.*?)</script>', page, re.DOTALL)
        if match is None:
            raise UserError(f"{self.url}: this is not a yoked study's page. Check the address.")
        return json.loads(match[1])

    def post(self, route: str, message: dict[str, Any]) -> dict[str, Any]:
        return json.loads(self.fetch(f"/api/{route}", json.dumps(message).encode()))

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        """Retries, as the page does, while the server is away or busy."""
        url, method = self.url + path, "GET" if body is None else "POST"
        try:
            reply = self._connections.request(method, url, body=body, headers=self._headers, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            cause = error.__cause__ or error  # The last attempt's error, which may wrap the system's.
            raise _no_answer(url, cause.__cause__ or cause) from error
        if reply.status == 200:
            return reply.data
        detail = reply.headers.get("Location") or reply.data[:200].decode(errors="replace")
        trouble = f"HTTP {reply.status} {detail}".strip()
        raise _no_answer(url, trouble) if reply.status in AWAY_OR_BUSY else UserError(f"{url}: {trouble}")


def _no_answer(url: str, trouble: object) -> UserError:
    return UserError(f"{url}: no answer ({trouble}). Is `yoked serve` running there?")
