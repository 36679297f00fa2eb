"""What the study's page does, without a browser."""

import json
import re
import time
from typing import Any

import urllib3

from stimuli.support.errors import UserError


class Client:
    def __init__(self, url: str, token: str, patience_seconds: float = 60) -> None:
        if not re.match(r"https?://[^/\s]", url):
            raise UserError(f"{url}: not a web address. It should look like http://127.0.0.1:8000.")
        self.url, self.patience_seconds = url.split("?")[0].rstrip("/"), patience_seconds
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._connections = urllib3.PoolManager(retries=False, timeout=60)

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
        deadline, pause = time.monotonic() + self.patience_seconds, 0.05
        while True:
            try:
                method = "GET" if body is None else "POST"
                reply = self._connections.request(method, self.url + path, body=body, headers=self._headers)
            except urllib3.exceptions.HTTPError as error:
                trouble = str(error.__cause__ or error)
            else:
                if reply.status == 200:
                    return reply.data
                detail = reply.headers.get("Location") or reply.data[:200].decode("latin-1")
                trouble = f"HTTP {reply.status} {detail}"
                if reply.status < 500 and reply.status != 429:
                    raise UserError(f"{self.url}{path}: {trouble.strip()}")
            if time.monotonic() + pause > deadline:
                raise UserError(f"{self.url}{path}: no answer ({trouble}). Is `yoked serve` running there?")
            time.sleep(pause)
            pause = min(2 * pause, 1)
