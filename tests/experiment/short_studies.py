"""Studies that a browser gets through in a few screens."""

import pandas as pd

from stimuli.lists.files import write_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from tests.browsing import begin, heading, press, type_answer
from tests.editing import append, replace
from tests.judgements import small_study

ANALOGIES = """kind,a,a_star,b,b_star
practice,man,woman,king,queen
test,up,down,left,right
test,hot,cold,wet,dry
test,big,small,fast,slow
"""


def three_analogies(folder, settings=""):
    """After one practice trial."""
    (folder / "words.csv").unlink()
    (folder / "items.csv").write_text(ANALOGIES)
    replace(folder / "study.toml", "lists = 5", "lists = 1")
    append(folder / "study.toml", settings)
    write_lists(Study(folder))


def to_the_first_question(page, url):
    """Of those three."""
    begin(page, url)
    type_answer(page, "queen")
    page.locator("#feedback").wait_for()
    press(page, "Continue")
    heading(page, "That was the practice")
    press(page, "Continue")
    heading(page, "Question 1 of 3")


def shorten(folder, form, display_ms=0):
    """Four test trials, two catch trials, and one practice trial or four examples."""
    path = folder / "study.toml"
    replace(path, '["english", "nonce"]', f'["{form}"]\nquantifiers = ["most AB", "only"]\nexamples = 4')
    replace(path, "scenes = 24", "scenes = 4")
    replace(path, "lists = 6", "lists = 2")
    replace(path, "display_ms = 0", f"display_ms = {display_ms}")
    lines = (folder / "items.csv").read_text().splitlines()
    (folder / "items.csv").write_text("\n".join(lines[at] for at in (0, 1, 5, 9)))
    write_lists(Study(folder))


def six_pictures(tmp_path, form="english", display_ms=0):
    folder = new_study(tmp_path / "pictures", "conservativity").folder
    shorten(folder, form, display_ms)
    return folder


SENTENCE = "No well-known pilots have ever landed there."


def sentences(folder, *items, settings=""):
    """A reading study of these items. Any without a `sentence` has SENTENCE."""
    table = pd.DataFrame([{"sentence": SENTENCE} | item for item in items])
    return small_study(folder, "reading", table.to_csv(index=False), settings)
