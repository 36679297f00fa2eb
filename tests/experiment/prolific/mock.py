"""A stand-in for Prolific's API, with its awkward habits, that counts what it pays.

Its replies follow Prolific's OpenAPI file (contract_test/publicapi.yaml in prolific-oss/cli).
"""

import math
import secrets
from collections import Counter
from decimal import Decimal

from flask import Flask, abort, request

TOKEN = "the-mocks-token"
PAGE_SIZE = 3
MOST_BONUSES = 200
IN_A_ROW = ("id", "participant_id", "status", "started_at", "has_siblings")
IN_DETAIL = ("id", "status", "started_at", "bonus_payments")
FILTERS = [
    {"filter_id": "age", "type": "range", "min": 18, "max": 100},
    {"filter_id": "fluent-languages", "type": "select", "choices": {"19": "English", "28": "German"}},
]


def new_id():
    return secrets.token_hex(12)


def with_fees(cents):
    return cents * 4 / 3


def shown(submission, fields, left_out):
    return {field: submission[field] for field in fields if field not in left_out}


class Prolific:
    def __init__(self):
        self.app = Flask(__name__)
        self.app.config["MAX_CONTENT_LENGTH"] = 2**20
        self.app.add_url_rule("/api/v1/<path:path>", view_func=self._serve, methods=["GET", "POST", "PATCH"])
        self.reset()

    def reset(self):
        self.studies, self.submissions, self.quotes = {}, [], {}
        self.requests, self.faults, self.paid = [], [], Counter()
        self.approving, self.approval_delay, self.moving = [], 2, []
        self.next_link = "http://127.0.0.1/elsewhere/"
        self.says_when_last, self.bonus_unit, self.page_size = True, 100, PAGE_SIZE
        self.overrides = {}
        """Settings of a study that it decides for itself."""
        self.not_in_pages, self.not_in_rows, self.not_in_details = set(), set(), set()

    def fail(self, path, reply, after_acting=False, times=1):
        """Answers the next requests whose method and path hold `path` with `reply`, or what it returns."""
        self.faults += [(path, reply, after_acting)] * times

    def count(self, path):
        return sum(path in line for line in self.requests)

    def submit(self, study, person, status="AWAITING REVIEW"):
        row = {"id": new_id(), "participant_id": person, "status": status, "bonus_payments": []}
        row |= {"started_at": f"2026-01-01T00:00:00.{len(self.submissions):06}Z", "has_siblings": False}
        self.submissions.append({**row, "study": study})
        return self.submissions[-1]

    def move_money(self):
        """Bonuses show on submissions only some time after they are accepted."""
        for study, person, cents in self.moving:
            theirs = (row for row in self.submissions if row["participant_id"] == person)
            next(row for row in theirs if row["study"] == study)["bonus_payments"].append(cents)
        self.moving = []

    def _serve(self, path):
        line = f"{request.method} /{path}"
        self.requests.append(line)
        if request.headers.get("Authorization") != f"Token {TOKEN}":
            return {"error": {"status": 401, "detail": f"Bad: {request.headers.get('Authorization')}"}}, 401
        fault = next((fault for fault in self.faults if fault[0] in line), None)
        if fault is None:
            return self._act(path)
        self.faults.remove(fault)
        _, reply, after_acting = fault
        if after_acting:
            self._act(path)
        return reply() if callable(reply) else reply

    def _act(self, path):
        body = request.get_json(silent=True)
        match [request.method, *path.split("/")]:
            case ["GET", "filters", ""]:
                return {"results": FILTERS}
            case ["POST", "study-cost-calculator", ""]:
                return {"total_cost": with_fees(body["reward"] * body["total_available_places"])}
            case ["POST", "studies", ""]:
                minutes = body["estimated_completion_time"]
                if body["maximum_allowed_time"] < 2 + 2 * minutes + 2 * math.sqrt(minutes):
                    return {"error": {"detail": {"maximum_allowed_time": ["Too short."]}}}, 400
                study = {**body, **self.overrides, "id": new_id(), "status": "UNPUBLISHED"}
                self.studies[study["id"]] = study
                return study, 201
            case [method, "studies", study, *rest] if study in self.studies:
                return self._study(method, self.studies[study], rest, body)
            case ["GET", "submissions", ""]:
                return self._page(request.args["study"], int(request.args["page"]))
            case ["GET", "submissions", wanted, ""]:
                row = next(row for row in self.submissions if row["id"] == wanted)
                whose = {"participant": row["participant_id"], "study_id": row["study"]}
                return shown(row, IN_DETAIL, self.not_in_details) | whose
            case ["POST", "submissions", "bulk-approve", ""]:
                self.approving += body["submission_ids"]
                return "The request to bulk approve has been made successfully."
            case ["POST", "submissions", "bonus-payments", ""]:
                return self._quote(body["study_id"], body["csv_bonuses"])
            case ["POST", "bulk-bonus-payments", quote, "pay", ""]:
                for _, person, cents in self.quotes[quote]:
                    self.paid[person] += cents
                self.moving += self.quotes[quote]
                return "", 202
        return abort(404)

    def _study(self, method, study, rest, body):
        published = study["status"] != "UNPUBLISHED"
        if rest == ["transition", ""]:
            if published or body != {"action": "PUBLISH"}:
                return {"message": "Bad transition", "detail": None}, 400
            study["status"] = "ACTIVE"
        elif method == "PATCH":
            if published and body["total_available_places"] < study["total_available_places"]:
                return {"error": {"detail": {"total_available_places": ["Cannot go down."]}}}, 400
            study.update(body | self.overrides)
        return study

    def _page(self, study, number):
        if self.approving and number == 1:
            self.approval_delay -= 1
        if self.approval_delay <= 0:
            for row in self.submissions:
                if row["id"] in self.approving and row["status"] == "AWAITING REVIEW":
                    row["status"] = "APPROVED"
            self.approving = []
        rows = [shown(row, IN_A_ROW, self.not_in_rows) for row in self.submissions if row["study"] == study]
        page = rows[(number - 1) * self.page_size : number * self.page_size]
        if not page and number > 1:
            abort(404)
        is_last = self.says_when_last and number * self.page_size >= len(rows)
        links = {"next": {"href": None if is_last else self.next_link}}
        reply = {"results": page, "_links": links, "meta": {"count": len(rows)}}
        return shown(reply, reply, self.not_in_pages)

    def _quote(self, study, lines):
        pairs = [line.split(",") for line in lines.splitlines()]
        known = {row["participant_id"] for row in self.submissions if row["study"] == study}
        if not known >= {person for person, _ in pairs}:
            return {"error": {"detail": "Unknown ids."}}, 400
        if len(pairs) > MOST_BONUSES:
            return {"error": {"detail": "Too many."}}, 400
        quote = new_id()
        self.quotes[quote] = [(study, person, int(Decimal(sum_) * self.bonus_unit)) for person, sum_ in pairs]
        amount = sum(cents for *_, cents in self.quotes[quote])
        return {"id": quote, "amount": amount, "total_amount": with_fees(amount)}, 201
