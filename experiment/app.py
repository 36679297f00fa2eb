"""The Flask application for one study."""

from flask import Flask

from experiment.guards import guard
from experiment.messages import MAX_BODY_BYTES
from experiment.routes import add_participant_routes
from experiment.sessions import Sessions
from experiment.store.database import Database
from stimuli.study import Study


def create_app(study: Study, database: Database) -> Flask:
    app = Flask(__name__)
    guard(app, database, MAX_BODY_BYTES)
    add_participant_routes(app, Sessions(study, database))
    return app
