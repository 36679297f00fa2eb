"""Fetching the study's page and all that it loads, as strictly as a browser does."""

import re
from html.parser import HTMLParser
from urllib.parse import urljoin

import urllib3

from stimuli.support.errors import UserError

TIMEOUT_SECONDS = 15
MAX_FILE_BYTES = 20 * 2**20
MAX_FILES = 200
IMPORT = re.compile(r"""\b(?:from|import)\s*\(?\s*(["'`])(\.{0,2}/[^"'`\s]+)\1""")
# With the server's nosniff header, a browser ignores a file that comes as any other type.
TYPES = {"module": "javascript", "script": "javascript", "stylesheet": "text/css"}


def get(url: str) -> tuple[str, urllib3.HTTPHeaderDict]:
    """The text and the headers. Follows no redirect, since a redirected save would be lost."""
    try:
        with urllib3.PoolManager(retries=False, timeout=TIMEOUT_SECONDS) as connections:
            reply = connections.request("GET", url, preload_content=False)
            with reply:
                body = reply.read(MAX_FILE_BYTES + 1)
    except urllib3.exceptions.SSLError as error:
        raise UserError(f"{url}: HTTPS failed ({error}). Check the proxy's certificate.") from error
    except urllib3.exceptions.HTTPError as error:
        cause = error.__cause__ or error
        raise UserError(f"{url}: no answer ({cause}). Is `yoked serve` running there?") from error
    if moved := reply.get_redirect_location():
        raise UserError(f"{url}: redirects to {moved}. Give the study's final address.")
    if reply.status != 200:
        fix = "See the server's log." if reply.status >= 500 else "Check the address, and the proxy if any."
        raise UserError(f"{url}: HTTP {reply.status}. {fix}")
    if len(body) > MAX_FILE_BYTES:
        raise UserError(f"{url}: larger than {MAX_FILE_BYTES // 2**20} MB. Check the address.")
    return body.decode("utf-8", "replace"), reply.headers


class _Links(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[tuple[str, str]] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "script" and (source := given.get("src")):
            self.found.append((source, "module" if given.get("type") == "module" else "script"))
        if tag == "link" and given.get("rel") == "stylesheet" and (source := given.get("href")):
            self.found.append((source, "stylesheet"))


def load_page_files(url: str, task: str) -> int:
    """Fetches every script, imported module and style sheet of the page at `url`/, and counts them."""
    waiting = [(urljoin(f"{url}/", link), kind) for link, kind in _Links(get(f"{url}/")[0]).found]
    loaded: set[str] = set()
    while waiting:
        address, kind = waiting.pop()
        if address in loaded:
            continue
        if not address.startswith(urljoin(url, "/")):
            raise UserError(
                f"{url}: the page loads {address}, which browsers will block. Stop the proxy from adding it."
            )
        loaded.add(address)
        if len(loaded) > MAX_FILES:
            raise UserError(f"{url}: the page loads more than {MAX_FILES} files. Check the address.")
        text, headers = get(address)
        if TYPES[kind] not in (sent := headers.get("Content-Type", "no type")):
            raise UserError(f"{address}: sent as {sent}, which browsers refuse. Let yoked serve this path.")
        if kind == "module":
            links = (match[2].replace("${setup.task}", task) for match in IMPORT.finditer(text))
            waiting += [(urljoin(address, link), kind) for link in links]
    return len(loaded)
