import re
import shutil

import pytest
import sqlalchemy as sa

from experiment.export import ethics
from experiment.sites import open_site
from experiment.store import schema
from experiment.wording import read_wording
from stimuli.exclusions import FLAGS
from stimuli.lists.files import read_lists, write_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.templates import TEMPLATES
from tests.editing import append, replace
from tests.experiment.export.lab import HOSTILE, SECRETS
from tests.serving import preview_link, served

pytestmark = pytest.mark.slow

TABLES = {table.name: table for table in schema.metadata.sorted_tables}
PSITURK_ONLY = {schema.assignments.name, schema.entries.name}


def test_every_stored_field_browser_entry_and_flag_is_documented():
    undescribed = {
        name for name, table in TABLES.items() if not (table.info and all(c.info for c in table.c))
    }
    assert undescribed == PSITURK_ONLY
    scripts = "".join(path.read_text(encoding="utf-8") for path in ethics.STATIC.glob("*.js"))
    assert set(re.findall(r"remember\([`\"](\w+)", scripts)) == set(ethics.BROWSER)
    assert re.findall(r'"(\w+)"', re.search(r"const COOKIES = .*", scripts)[0]) == list(ethics.COOKIES)
    assert set(ethics.FLAGS) == set(FLAGS)


def test_what_is_said_to_be_deleted_on_withdrawal_is(lab, yoked, tmp_path):
    study = shutil.copytree(lab, tmp_path / "study")

    def filled():
        found = set()
        with open_site(study).open_store() as database, database.read() as connection:
            assert not any(connection.execute(sa.select(TABLES[name])).first() for name in PSITURK_ONLY)
            for name in ("participants", "recruits", "trials", "answers"):
                owner = TABLES[name].c.get("participant_id", schema.participants.c.id)
                for row in connection.execute(sa.select(TABLES[name]).where(owner == 5)).mappings():
                    found |= {(name, column) for column, value in row.items() if value is not None}
        return found

    before = filled()
    yoked("forget", study, "p0005", "--yes")
    assert len(before) > 25
    assert filled() == {(table, column) for table, column in before if TABLES[table].c[column].info["kept"]}


@pytest.fixture
def pack(yoked, new_page, tmp_path):
    def opened(study):
        yoked("export", study, "--format", "ethics", "--out", tmp_path / "pack.html")
        page, requests = new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "pack.html").as_uri())
        page.wait_for_selector("#items li")
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.evaluate("localStorage.length") == 0
        return page

    return opened


def test_every_line_of_wording_is_shown_as_text_before_anybody_takes_part(pack, tmp_path):
    defaults = {}
    for template in TEMPLATES:
        defaults |= read_wording(Study.template(template)).model_dump()
    lines = set(defaults) - {"language", "direction", "true_key", "false_key", "yes_key", "no_key"}
    seen = ""
    for template in ("analogies", "similarity", "minimal-pairs", "cloze", "reading", "conservativity"):
        study = new_study(tmp_path / template, template).folder
        if template == "minimal-pairs":
            replace(study / "study.toml", "[wording]\nchoice_question", "#")
        if template == "reading":
            replace(study / "study.toml", "[wording]\ntrial_heading", "#")
        if template == "cloze":
            replace(study / "items.csv", "salt and ___.,pepper", "salt and ___.,")
            write_lists(Study(study))
        if template == "conservativity":
            replace(study / "study.toml", "display_ms = 0", "display_ms = 700")
            write_lists(Study(study))
        replace(study / "study.toml", 'contact = ""', 'contact = "lab@example.org"')
        append(
            study / "study.toml",
            '[recruiter]\nname = "prolific"\n[[questions]]\nname = "q"\ntext = "Q?"',
        )
        append(study / "study.toml", '[[questions]]\nname = "r"\ntext = "R?"\nrequired = true')
        own = "\n".join(f'{name} = "«{name}» {defaults[name]}{HOSTILE}"' for name in lines)
        append(study / "study.toml", f"[wording]\n{own}")
        page = pack(study)
        assert not (study / "data").exists() and page.locator("img").count() == 0
        assert HOSTILE in page.inner_text("#screens")
        items = {item for table in read_lists(Study(study)).values() for item in table["item"]}
        assert page.locator("#items li").count() == len(items)
        seen += page.inner_html("#screens") + page.inner_text("body")
    assert page.locator("#items svg").count() == len(items)
    # One names the progress bar for screen readers, and the other is for the researcher.
    assert {name for name in lines if f"«{name}»" not in seen} == {"progress", "preview"}


def test_it_shows_what_the_live_page_shows_and_no_secret(lab, pack, new_page, tmp_path):
    study = shutil.copytree(lab, tmp_path / "study")
    page = pack(study)
    assert [word for word in SECRETS if word in page.content()] == []
    assert "“Your first language?” is not “English”" in page.inner_text("body")
    assert "prolific_id" in page.inner_text("body") and "They pasted an answer" in page.inner_text("body")

    def text(locator):
        return "".join(locator.inner_text().split())

    with served(study) as url:
        live = new_page()
        live.goto(preview_link(url, study, "1"))
        for caption in ("Consent", "Questions before the trials", "Instructions", "Practice trial"):
            card = page.locator("figure", has=page.get_by_text(caption, exact=True)).locator(".card")
            live.locator("#screen h1", has_text=card.locator("h1").inner_text()).wait_for()
            assert text(live.locator("#screen")).removesuffix("Continue") == text(card).removesuffix(
                "Continue"
            )
            live.locator("#screen .jspsych-btn").first.click()
