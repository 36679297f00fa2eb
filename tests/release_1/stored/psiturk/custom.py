"""Uses every name of psiTurk's that release 1 provides."""

from json import loads

from flask import Blueprint, jsonify, request
from psiturk.db import db_session, init_db
from psiturk.experiment_errors import ExperimentError, InvalidUsageError
from psiturk.models import Participant
from psiturk.psiturk_config import PsiturkConfig
from psiturk.user_utils import PsiTurkAuthorization, nocache

config = PsiturkConfig()
config.load_config()
auth = PsiTurkAuthorization(config)
custom_code = Blueprint("custom_code", __name__)


def init_app(app):
    init_db()


@custom_code.route("/compute_bonus")
@nocache
def compute_bonus():
    if "uniqueId" not in request.args:
        raise InvalidUsageError("uniqueId is missing")
    user = Participant.query.filter(Participant.uniqueid == request.args["uniqueId"]).first()
    if user is None:
        raise ExperimentError("improper_inputs")
    user.bonus = 0.25 * sum(trial["trialdata"]["hit"] for trial in loads(user.datastring)["data"])
    db_session.add(user)
    db_session.commit()
    return jsonify(bonusComputed="success")


@custom_code.route("/everybody")
@auth.requires_auth
def everybody():
    return jsonify(workers=sorted(user.workerid for user in Participant.query.all()))
