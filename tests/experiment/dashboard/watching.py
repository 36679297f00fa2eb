"""A study with its dashboard, and a researcher who uses it."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from experiment import credentials
from experiment.dashboard.routes import mount
from experiment.sites import open_site
from experiment.store import people
from tests.serving import Person


@contextmanager
def watched(folder):
    site = open_site(folder)
    with site.open_store(create=True) as database:
        app = site.create_app(database)
        mount(app, site, database)
        yield app


def password(folder):
    return (folder / "data" / credentials.DASHBOARD).read_text().strip()


def drop_out(app, folder, after):
    """A newcomer answers some trials, and then their time runs out."""
    person = Person(app, folder)
    person.consent()
    for position in range(1, after + 1):
        person.save(position)
    with open_site(folder).open_store() as database, database.write() as connection:
        people.change(connection, people.by_token(connection, person.token).id, expires_at=0)
    return person


def sign_in(page, url, folder):
    page.goto(f"{url}/dashboard")
    page.get_by_label("Password").fill(password(folder))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


class Researcher:
    """Sends what a browser would, through Flask's test client."""

    def __init__(self, app, folder, address="192.0.2.1"):
        self.client, self.folder = app.test_client(), folder
        self.client.environ_base["REMOTE_ADDR"] = address

    def token(self):
        page = self.client.get("/dashboard/").text or self.client.get("/dashboard/login").text
        return re.search(r'name="token" value="(\w+)"', page)[1]

    def post(self, route, headers=None, **form):
        return self.client.post(f"/dashboard/{route}", data={"token": self.token(), **form}, headers=headers)

    def sign_in(self):
        assert self.post("login", password=password(self.folder)).status_code == 303
        return self

    @property
    def signed_in(self):
        return self.client.get("/dashboard/").status_code == 200
