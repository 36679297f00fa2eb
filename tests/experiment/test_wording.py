"""Translating a study, generated sentences included."""

import re

import pytest

from analysis.load.importers.responses import read_responses
from experiment.sites import open_site
from experiment.wording import read_wording
from stimuli.lists.files import read_lists, write_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.tasks.verification.settings import VerificationWording
from tests.browsing import ending
from tests.editing import append, replace
from tests.experiment.short_studies import six_pictures
from tests.serving import Person, served

OWN = '[[quantifiers]]\nname = "no"\nexpression = "both == 0"\nsentence = "Keine {A} sind {B}."'
GERMAN = """[wording]
sentence_all = "Alle Kreise sind blau."
sentence_nonce = "{word} Kreise sind blau."
sentence_not_all = "Nicht alle Kreise sind blau."
set_a = "Kreise"
set_b = "blaue Formen"
true_label = "Stimmt"
"""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            'analogy = "{a} : {a*} :: {b}"',
            "analogy: unknown placeholder {a*}. This line can use {a}, {a_star}, {b}.",
        ),
        ('trial_heading = "Frage { number }"', "unknown placeholder { number }"),
        ('solution = "{Antwort}"', "This line can use {answer}."),
        ('right = "Ja, {answer}"', "This line has none"),
    ],
)
def test_an_unknown_placeholder_is_refused_at_the_start(folder, yoked, line, message):
    append(folder / "study.toml", f"[wording]\n{line}")
    assert message in yoked("simulate", folder, "--participants", 1, status=2).output


def test_a_study_that_people_took_with_one_still_opens_and_restarts(app, folder, yoked):
    Person(app, folder).take_part()
    append(folder / "study.toml", '[wording]\nanalogy = "{a} : {a*} :: {b}"')
    assert "50 responses" in yoked("export", folder).stdout
    (warning,) = open_site(folder).launch_notes()
    assert "unknown placeholder {a*}" in warning


def test_other_braces_and_fewer_placeholders_still_work(folder):
    lines = {"analogy": "{{a}, {a_star}} ~ {{b}, …}", "trial_heading": "{number}", "next": "{ } {1, 2} :-}"}
    append(
        folder / "study.toml", "\n".join(["[wording]", *(f'{key} = "{line}"' for key, line in lines.items())])
    )
    assert open_site(folder).launch_notes() == []
    assert lines.items() <= read_wording(Study(folder)).model_dump().items()


@pytest.mark.slow
def test_translated_sentences_reach_lists_models_and_imports_under_the_same_ids(tmp_path):
    folder = new_study(tmp_path / "study", "conservativity").folder
    append(folder / "study.toml", OWN)
    write_lists(Study(folder))

    def ids():
        return [table["item"].tolist() for table in read_lists(Study(folder)).values()]

    def difficulties():
        study = Study(folder)
        return list(map(study.task.difficulty, study.items.to_dict("records")))

    before, as_hard = ids(), difficulties()
    append(folder / "study.toml", GERMAN)
    assert (ids(), difficulties()) == (before, as_hard)
    study = Study(folder)
    write_lists(study)
    assert ids() == before
    replace(folder / "study.toml", "Alle Kreise", "Sämtliche Kreise")
    assert ids() == before
    shown = {sentence for table in read_lists(study).values() for sentence in table["sentence"]}
    assert {"Alle Kreise sind blau.", "Gleeb Kreise sind blau.", "Keine Kreise sind blaue Formen."} <= shown
    item = study.items.query("quantifier == 'all'").iloc[0]
    assert study.task.as_text(item, study).startswith("Alle Kreise sind blau.\n")

    rows = [
        f"1,alle Kreise sind blau,{item['scene']},Stimmt",
        f"2,All circles are blue.,{item['scene']},true",
    ]
    (tmp_path / "answers.csv").write_text("\n".join(["participant,sentence,scene,response", *rows]))
    answers, _ = read_responses([tmp_path / "answers.csv"], study, own_items=False)
    assert answers[["item", "response"]].to_numpy().tolist() == [[item["item"], "true"]] * 2


def test_two_quantifiers_cannot_share_a_sentence(tmp_path):
    (tmp_path / "study.toml").write_text(
        'format = 1\ntask = "verification"\n[wording]\nsentence_only = "All circles are blue."'
    )
    with pytest.raises(UserError, match="sentence_all and sentence_only are the same sentence"):
        read_wording(Study(tmp_path))


@pytest.mark.slow
def test_no_english_is_left_in_a_translated_picture_study(tmp_path, new_page):
    folder, page = six_pictures(tmp_path, display_ms=60_000), new_page()
    keys = {*read_wording(Study(folder)).model_dump(), *VerificationWording.model_fields}
    keys -= {"language", "direction", "true_key", "false_key"}
    needed = {"sentence_vague": "{word}"}
    lines = [f'{key} = "§{at}{needed.get(key, "")}"' for at, key in enumerate(sorted(keys))]
    append(folder / "study.toml", "\n".join(["[wording]", 'true_key = "1"', 'false_key = "2"', *lines]))
    replace(folder / "study.toml", "Sentences and pictures", "§")
    (folder / "items.csv").write_text("kind,quantifier,scene\npractice,all,AXB")
    for path in (folder / "pages").iterdir():
        path.write_text("§", encoding="utf-8")
    write_lists(Study(folder))
    with served(folder) as url:
        page.goto(url)
        # Consent, instructions, practice in three screens, the start, and four trials in two.
        for _ in range(2 + 3 + 1 + 8):
            button = page.wait_for_selector("#screen .jspsych-btn")
            spoken = page.locator("[aria-label]").evaluate_all(
                "all => all.map((one) => one.ariaLabel).join()"
            )
            assert not re.search("[a-z]", page.inner_text("body") + spoken)
            button.click()
            button.wait_for_element_state("hidden")
        ending(page, "finished")
