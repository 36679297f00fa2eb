"""Telling browsers apart: by a secret cookie, and by `browser_exclude_rule`."""

import re
import secrets

from flask import Response, g, request

from experiment.store.people import token_hash

COOKIE = "yoked_browser"
FRAMED_COOKIE = "yoked_browser_framed"
COOKIE_SECONDS = 90 * 24 * 3600


def owner() -> str:
    """The hash of this browser's token. A browser without one gets a new one, which owns nothing yet."""
    if "browser_token" not in g:
        sent = (request.cookies.get(name, "") for name in (COOKIE, FRAMED_COOKIE))
        valid = (token for token in sent if re.fullmatch("[0-9a-f]{64}", token))
        g.browser_token = next(valid, None) or secrets.token_hex(32)
    return token_hash(g.browser_token)


def sent_cookie() -> bool:
    return COOKIE in request.cookies or FRAMED_COOKIE in request.cookies


def remember(response: Response) -> Response:
    """The first cookie works on plain HTTP; the second in another site's frame, which needs HTTPS."""
    owner()
    token = g.browser_token
    response.set_cookie(
        COOKIE, token, COOKIE_SECONDS, secure=request.is_secure, httponly=True, samesite="Lax"
    )
    response.set_cookie(
        FRAMED_COOKIE, token, COOKIE_SECONDS, secure=True, httponly=True, samesite="None", partitioned=True
    )
    return response


def is_excluded(user_agent: str, rule: str) -> bool:
    tablet = "iPad" in user_agent or ("Android" in user_agent and "Mobi" not in user_agent)
    mobile = not tablet and re.search("Mobi|iPhone|iPod", user_agent) is not None
    bot = re.search(r"bot[/;)-]|crawler|spider", user_agent, re.IGNORECASE) is not None
    kinds = {
        "mobile": mobile,
        "tablet": tablet,
        "touchcapable": mobile or tablet or "Touch" in user_agent,
        "pc": not (mobile or tablet or bot),
        "bot": bot,
        "safari": "Safari" in user_agent and "Chrome" not in user_agent,
    }
    names = filter(None, (name.strip() for name in rule.split(",")))
    return any(kinds.get(name.lower(), name in user_agent) for name in names)
