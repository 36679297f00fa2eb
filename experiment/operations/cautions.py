"""What does not stop a study from running, but should be seen to before launch."""

import ipaddress
from collections.abc import Iterator
from urllib.parse import urlsplit

from experiment.operations.checking import Check
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.templates import TEMPLATES

TURNED_AWAY = {
    "paused": "The study is paused, so newcomers are turned away. Resume it on the dashboard.",
    "full": "The study is full, so newcomers are turned away. Raise [experiment] per_list, or start a wave.",
}


def cautions(check: Check) -> Iterator[str]:
    """Warnings to print before launch, once the check has passed."""
    experiment = check.site.settings.experiment
    yield from address_cautions(check.url, check.server_name, experiment.behind_proxy)
    templates = map(Study.template, TEMPLATES)
    if check.study.page("consent") in {template.page("consent") for template in templates}:
        yield "pages/consent.md is still the template's. Use the wording that your ethics board approved."
    if not experiment.contact.strip():
        yield "[experiment] contact is empty, so a participant in trouble has nobody to write to."
    if not experiment.per_list:
        yield "[experiment] per_list sets no target, so the study will never be full."
    if (state := check.newcomer_state()) != "new":
        yield TURNED_AWAY.get(state, f"Newcomers are turned away ({state}). Open the participants' link.")
    if not _shares_the_store(check):
        yield (
            "The server's database is not the one that this folder opens. Run status, export and backup "
            "on the server, with the same YOKED_DATABASE if it has one."
        )


def address_cautions(url: str, server_name: str, behind_proxy: bool) -> Iterator[str]:
    parts = urlsplit(url)
    if _is_this_machine(parts.hostname or ""):
        yield f"Only this machine can reach {url}. Check again with the address that participants will use."
    elif parts.scheme == "http":
        yield f"{url} is plain HTTP, so answers and the dashboard's password travel unencrypted. Use HTTPS."
    proxied = parts.scheme == "https" or server_name != "yoked"  # The server itself speaks no HTTPS.
    if proxied and not behind_proxy:
        yield (
            "A proxy answers at this address. Set [experiment] behind_proxy = true, or the server takes "
            "everybody for one visitor on plain HTTP."
        )
    if behind_proxy and not proxied:
        yield (
            "[experiment] behind_proxy is true, but no proxy seems to answer at this address. Whoever "
            "reaches the server directly can claim any IP address."
        )


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _shares_the_store(check: Check) -> bool:
    try:
        with check.site.open_store() as database:
            return database.derived_secret("browser storage").startswith(check.setup["study"])
    except UserError:
        return False
