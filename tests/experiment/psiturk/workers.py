"""Taking a psiTurk task without a browser, and reading its export."""

import csv
import io
import re

from experiment.sites import open_site


def configure(task, **settings):
    lines = (f"{key} = {value}\n" for key, value in settings.items())
    (task / "config.txt").write_text("[Task Parameters]\n" + "".join(lines))


def exported(task, recruiter_ids=True):
    site = open_site(task)
    with site.open_store() as database:
        files = site.export(database, "psiturk", recruiter_ids).files
    tables = {name[:-4]: list(csv.reader(io.StringIO(text, newline=""))) for name, text in files.items()}
    header, *people = tables["participants"]
    return tables | {"participants": [dict(zip(header, row, strict=True)) for row in people]}


def extend(task, code):
    with (task / "custom.py").open("a") as file:
        file.write(code)


def flags(task):
    site = open_site(task)
    with site.open_store() as database:
        return site.roster(database).people["flags"].tolist()


def trials(count, start=0, tab=0, **data):
    return [
        {"current_trial": n, "dateTime": 1000 * n + tab, "trialdata": {"phase": "TEST", "hit": True, **data}}
        for n in range(start, start + count)
    ]


def error_number(reply):
    found = re.search(r"<b>Error</b>: (\d+)", reply.text)
    return found and int(found[1])


class Worker:
    def __init__(self, app, worker="WORKER0001", assignment="ASSIGN0001", mode="live"):
        self.client, self.id = app.test_client(), f"{worker}:{assignment}"
        self.query = {"hitId": "H1", "assignmentId": assignment, "workerId": worker, "mode": mode}

    def visit(self, route, **changes):
        query = {"uniqueId": self.id, **self.query, **changes}
        return self.client.get(f"/{route}", query_string=query)

    def enter(self):
        page = self.visit("exp").text
        self.cell = tuple(
            int(re.search(rf"var {name} = (\d+)", page)[1]) for name in ("condition", "counterbalance")
        )
        return self

    def post(self, route):
        return self.client.post(f"/{route}", data={"uniqueId": self.id})

    def put(self, status=200, **record):
        reply = self.client.put(f"/sync/{self.id}", json=record)
        assert reply.status_code == status, reply.text

    def record(self):
        return self.client.get(f"/sync/{self.id}").json
