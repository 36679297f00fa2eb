"""The Flask application for one psiTurk task."""

from flask import Flask
from flask.json.provider import DefaultJSONProvider

from experiment.guards import guard
from experiment.psiturk.assignments import Assignments
from experiment.psiturk.config import TaskConfig
from experiment.psiturk.custom import install_custom_code
from experiment.psiturk.pages import TaskTemplates, page_routes
from experiment.psiturk.record import MAX_BODY_BYTES
from experiment.psiturk.sync import sync_routes
from experiment.store.database import Database

# Tasks rely on inline scripts, eval and CDNs, and MTurk shows the ad in a frame.
CONTENT_POLICY = "object-src 'self'; base-uri 'self'; frame-ancestors 'self' https://*.mturk.com"
STATIC_SECONDS = 10


class _InGivenOrder(DefaultJSONProvider):
    sort_keys = False


def create_app(config: TaskConfig, database: Database) -> Flask:
    folder = config.folder
    app = Flask(__name__, root_path=str(folder))
    app.jinja_loader, app.json = TaskTemplates(folder), _InGivenOrder(app)
    app.secret_key = database.derived_secret("psiTurk session")
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = STATIC_SECONDS
    guard(app, database, MAX_BODY_BYTES, CONTENT_POLICY)
    # First, so that a route in custom.py takes the place of ours.
    choose = install_custom_code(app, config, database)
    people = Assignments(database, config.settings(), choose)
    app.register_blueprint(sync_routes(people))
    app.register_blueprint(page_routes(folder, people))
    return app
