"""Who may use the dashboard: the password, the signed cookie, and the token in each form.

Nothing about a sign-in is stored, so every server that has the database and the password honours it.
"""

import secrets
from pathlib import Path

from flask import Response, request
from itsdangerous import BadData, TimestampSigner

from experiment import credentials
from experiment.messages import Refused
from experiment.store.database import Database
from experiment.web.security import RateLimit

SIGNED_IN_SECONDS = 12 * 60 * 60
ATTEMPTS = 10
SECONDS_PER_ATTEMPT = 60


class Access:
    def __init__(self, data_folder: Path, database: Database) -> None:
        self._data_folder, self._database = data_folder, database
        self._attempts = RateLimit(ATTEMPTS, 1 / SECONDS_PER_ATTEMPT)
        # Cookies ignore ports, so two studies on one machine need names of their own.
        suffix = database.derived_secret("dashboard cookie")[:8]
        self._pass_cookie, self._visit_cookie = f"yoked-dashboard-{suffix}", f"yoked-visit-{suffix}"
        self._password()

    def signed_in(self) -> bool:
        try:
            self._signer().unsign(request.cookies.get(self._pass_cookie, ""), max_age=SIGNED_IN_SECONDS)
        except BadData:
            return False
        return True

    def sign_in(self, password: str, response: Response) -> None:
        # Only attempts are limited, so a stranger's guesses never end a visit that is under way.
        try:
            self._attempts.check(request.remote_addr or "")
        except Refused:
            raise Refused(429, "Too many attempts. Wait a minute, then try again.") from None
        if not credentials.matches(password.strip(), self._password()):
            raise Refused(403, "That is not the password.")
        signed = self._signer().sign(secrets.token_hex(16)).decode()
        _set_cookie(response, self._pass_cookie, signed, SIGNED_IN_SECONDS)

    def sign_out(self, response: Response) -> None:
        _set_cookie(response, self._pass_cookie, "", 0)

    def form_token(self) -> str:
        """For the forms of someone who is signed in."""
        return self._token(request.cookies[self._pass_cookie])

    def login_token(self, response: Response) -> str:
        """For the sign-in form, which is tied to the browser by a cookie of its own."""
        visit = request.cookies.get(self._visit_cookie)
        if not visit:
            _set_cookie(response, self._visit_cookie, visit := secrets.token_hex(16), None)
        return self._token(visit)

    def is_own_form(self, login: bool = False) -> bool:
        """Whether this request came from a page that the dashboard gave to this browser."""
        cookie = request.cookies.get(self._visit_cookie if login else self._pass_cookie, "")
        return (
            bool(cookie)
            # A neighbouring host or port can plant cookies, but cannot forge this header.
            and request.headers.get("Sec-Fetch-Site") not in ("cross-site", "same-site")
            and credentials.matches(request.form.get("token", ""), self._token(cookie))
        )

    def _token(self, cookie: str) -> str:
        return self._database.derived_secret(f"dashboard form {cookie}")

    def _password(self) -> str:
        """Read each time, so that a new one takes effect without a restart."""
        return credentials.secret(self._data_folder, credentials.DASHBOARD)

    def _signer(self) -> TimestampSigner:
        key = self._database.derived_secret(f"dashboard pass {self._password()}")
        return TimestampSigner(key, digest_method="sha256", key_derivation="none")


def _set_cookie(response: Response, name: str, value: str, seconds: int | None) -> None:
    # A proxy may not say that it speaks HTTPS, but the browser's Origin does.
    secure = request.is_secure or request.headers.get("Origin", "").startswith("https://")
    # With no path, the browser keeps it for the dashboard's folder, wherever a proxy has put that.
    response.set_cookie(name, value, max_age=seconds, path=None, secure=secure, httponly=True, samesite="Lax")
