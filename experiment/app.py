"""The Flask application for one study."""

import mimetypes

from flask import Flask, Response

from experiment.messages import MAX_BODY_BYTES
from experiment.routes import participant_routes
from experiment.sessions import Refused, Sessions
from experiment.store.database import Database
from stimuli.study import Study

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

# The Windows registry often says text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")


def create_app(study: Study, database: Database) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.register_blueprint(participant_routes(Sessions(study, database)))

    @app.errorhandler(Refused)
    def refused(error: Refused) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, error.status

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return app
