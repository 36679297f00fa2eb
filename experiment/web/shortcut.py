"""A way round Flask's routing and contexts, which cost a save more than storing it does."""

from collections.abc import Callable
from typing import Any

from flask import Flask

HEADERS = [("Content-Type", "application/json"), ("Cache-Control", "no-store")]


def add_shortcut(app: Flask, path: str, answer: Callable[[dict[str, Any], bytes], bytes]) -> None:
    """Answers POSTs to `path` with the JSON that `answer` makes of the WSGI environment and the body.

    Errors, and bodies of unknown or excessive length, still go through the application.
    """
    through_flask = app.wsgi_app

    def wsgi_app(environ: dict[str, Any], start_response: Any) -> Any:
        length = environ.get("CONTENT_LENGTH", "")
        ours = environ.get("PATH_INFO") == path and environ["REQUEST_METHOD"] == "POST"
        if not (ours and length.isdecimal() and int(length) <= app.config["MAX_CONTENT_LENGTH"]):
            return through_flask(environ, start_response)
        try:
            reply = answer(environ, environ["wsgi.input"].read(int(length)))
        except Exception as error:
            with app.request_context(environ):
                return app.finalize_request(app.handle_user_exception(error))(environ, start_response)
        start_response("200 OK", [*HEADERS, ("Content-Length", str(len(reply)))])
        return [reply]

    app.wsgi_app = wsgi_app  # type: ignore[method-assign]
