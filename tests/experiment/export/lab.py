"""What the `lab` study is made of."""

import csv

HOSTILE = "</script><img src=x onerror=alert(1)>"
VECTORS = "man 1 0 0\nwoman 0 1 0\nking 1 0 1\nqueen 0 1 1\nboy 1 0 -0.1\ngirl 0 1 -0.1\n"
SECRET_SETTINGS = """
# The shared drive's password is swordfish.
[recruiter]
name = "prolific"
completion_url = "https://recruiter.example/done?cc=DONE4321&credit_token=t0ken99"
no_consent_code = "NOPE8765"

[prolific]
project = "project777"

[[questions]]
name = "language"
text = "Your first language?"
when = "before"

[[questions]]
name = "hand"
text = "Which <b>hand</b>?"
choices = ["Left", "Right"]

[[questions]]
name = "comments"
text = "Any comments?"

[[models.vectors]]
source = "ROOT/ours.txt"

[[models.predictions]]
file = "ROOT/guesses.csv"
"""
SECRETS = ("swordfish", "recruiter.example", "DONE4321", "t0ken99", "NOPE8765", "project777", "private-place")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def records(path):
    header, *body = rows(path)
    return [dict(zip(header, row, strict=True)) for row in body]
