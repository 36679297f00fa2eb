"""Running a study's server, and taking part in it without a browser."""

import multiprocessing
import os
import re
import secrets
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlencode

from experiment.sessions import required_preview_key
from experiment.sites import open_site
from experiment.store.records import snapshot
from experiment.web.server import running
from stimuli.study import Study
from yoked.cli import main


@contextmanager
def application(folder):
    site = open_site(folder)
    with site.open_store(create=True) as database:
        yield site.create_app(database)


@contextmanager
def served(folder):
    with application(folder) as app, running(app) as url:
        yield url


def _serve(arguments, log, environment):
    os.environ.clear()
    os.environ.update(environment)
    with log.open("a", buffering=1) as sys.stdout:
        sys.stderr = sys.stdout
        main(["serve", *arguments])


class ServerProcess:
    """`yoked serve` as a process of its own, which keeps its port when it is killed and started again."""

    # Forked from a process that has done the imports, which would otherwise be most of each start.
    launcher = multiprocessing.get_context("forkserver")
    launcher.set_forkserver_preload(["tests.serving", "experiment.dashboard.routes"])

    def __init__(self, folder):
        self.folder, self.port, self.starts = folder, 0, 0
        self.log = folder / f"server-{secrets.token_hex(4)}.log"
        self.log.touch()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        arguments = [str(self.folder), "--port", str(self.port)]
        self.process = self.launcher.Process(target=_serve, args=(arguments, self.log, dict(os.environ)))
        self.process.start()
        self.starts += 1
        while (
            len(ports := re.findall(r"Serving .* at http://127.0.0.1:(\d+)/", self.log.read_text()))
            < self.starts
        ):
            assert self.process.is_alive(), self.log.read_text()
            time.sleep(0.02)
        self.port, self.url = int(ports[-1]), f"http://127.0.0.1:{ports[-1]}"

    def kill(self):
        self.process.kill()
        self.process.join()


def stored(folder, **options):
    with open_site(folder).open_store() as database:
        return snapshot(database, Study(folder), **options)


class Person:
    """Sends what the page would, through Flask's test client."""

    def __init__(self, app, folder, **query):
        self.client, self.query, self.token = app.test_client(), query, secrets.token_hex(32)
        self.version = self.client.get("/").text.split('"consentVersion": "')[1][:12]
        self.folder, self.trials = folder, []

    def post(self, route, message=None, status=200, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        reply = self.client.post(f"/api/{route}", json=message, headers=headers, **options)
        assert reply.status_code == status, reply.text
        return reply.json

    def arrive(self):
        return self.post("arrive", {"query": self.query})

    def consent(self, agreed=True):
        reply = self.post("consent", {"query": self.query, "agreed": agreed, "version": self.version})
        self.trials = reply.get("trials", [])
        return reply

    def save(self, position, response="word", status=200, **more):
        trial = {"position": position, "response": response, "rt_ms": 1000, **more}
        return self.post("save", {"trials": [trial]}, status)

    def answer_all(self, right=True, **evidence):
        study = Study(self.folder)
        keys = {str(sorted(study.task.display(row).items())): row for row in study.items.to_dict("records")}
        trials = [
            {
                "position": trial["position"],
                "response": keys[str(sorted(trial["item"].items()))][study.task.key] if right else "wrong",
                "rt_ms": 2000,
                **evidence,
            }
            for trial in self.trials
        ]
        for start in range(0, len(trials), 100):
            self.post("save", {"trials": trials[start : start + 100]})

    def finish(self):
        return self.post("finish", {"query": self.query})

    def take_part(self, right=True, **evidence):
        assert self.consent()["state"] == "active"
        self.answer_all(right, **evidence)
        return self.finish()


def preview(folder, list_number=""):
    """The parameters of a preview link, key included."""
    site = open_site(folder)
    with site.open_store(create=True) as database:
        return {"preview": list_number, "key": required_preview_key(site.settings, database)}


def preview_link(url, folder, list_number=""):
    return f"{url}/?{urlencode(preview(folder, list_number))}"
