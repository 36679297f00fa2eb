import pytest

from stimuli.scaffold import new_study
from tests.editing import append, replace, without_models
from tests.experiment.export.lab import HOSTILE, SECRET_SETTINGS, VECTORS
from tests.serving import Person, application


@pytest.fixture(scope="session")
def lab(yoked, tmp_path_factory):
    """A study with secrets and every sort of participant, for tests to copy or to read."""
    root = tmp_path_factory.mktemp("private-place")
    folder = new_study(root / "study").folder
    without_models(folder)
    settings = folder / "study.toml"
    replace(settings, "lists = 5", "lists = 2")
    replace(settings, "per_list = 10", "per_list = 0\nstore_ip = true")
    replace(settings, 'contact = ""', 'contact = "lab@example.org"')
    replace(settings, "max_unanswered = 0", 'flags = ["pasted"]\nrequire = { language = ["English"] }')
    (root / "ours.txt").write_text(VECTORS)
    (root / "guesses.csv").write_text("a,a_star,b,response\nman,king,woman,queen\n")
    append(settings, SECRET_SETTINGS.replace("ROOT", root.as_posix()))
    append(folder / "pages" / "debrief.md", "Enter DONE4321, or write to other@example.org.")
    (root / "extra.csv").write_text(
        "a,a_star,b,b_star,word class,row_id\nman,king,woman,queen,noun,1\nboy,man,girl,,=noun,1\n"
    )
    replace(settings, "seed = 1", f"seed = 1\nitems = '{root / 'extra.csv'}'")
    yoked("lists", folder)
    yoked("simulate", folder, "--participants", 2)

    with application(folder) as app:
        for number in range(12):
            identifier = f"5f00000000000000000000{number:02d}"
            person = Person(app, folder, PROLIFIC_PID=identifier, SESSION_ID=f"submission{number:02d}")
            person.consent(agreed=number != 0)
            if number == 0:
                continue
            language = {2: "Faroese, from my gran", 3: " english"}.get(number, "English")
            answers = {"language": language, "hand": "Left", "comments": "I am Jo Bloggs"}
            person.post("save", {"answers": answers})
            odd = {1: "onlywithdrawn", 4: identifier.upper(), 5: HOSTILE, 6: "=1+1"}.get(number, "sompthing")
            for position in range(5 + number, 60, 3 + number % 4):
                person.save(position, odd, rt_ms=900 + 31 * position + number, pasted=number == 7)
            if number != 8:
                person.answer_all()
                person.finish()
            if number == 1:
                person.post("withdraw", {})
    return folder
