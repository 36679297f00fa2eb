"""The manual says what is so: its tutorials run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from tests.browsing import begin, heading
from tests.serving import ServerProcess

pytestmark = pytest.mark.drawn

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"([^\n]*)\n\n```(\w+)\n(.*?)```", re.DOTALL)


def follow(page, yoked, new_page):
    """Saves each block that is introduced by a file's name, runs each command, and returns the output."""
    printed = []
    for introduction, language, text in BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8")):
        if language != "sh":
            if named := re.search(r"`([\w/.-]+\.\w+)`[^`]*:$", introduction):
                Path(named[1]).parent.mkdir(exist_ok=True)
                Path(named[1]).write_text(text, encoding="utf-8")
            continue
        for line in text.replace("\\\n", " ").splitlines():
            command = re.sub(r"^python -m analysis.compare", "yoked compare", line)
            program, *arguments = shlex.split(command, comments=True)
            assert program == "yoked"
            if arguments[0] != "serve":
                printed.append(yoked(*arguments).output)
                continue
            with ServerProcess(Path(arguments[1]).absolute()) as server:
                browser_page = new_page()
                begin(browser_page, re.search(r"preview +(http.*)", server.log.read_text())[1])
                heading(browser_page, "Practice 1 of 2")
    return "\n".join(printed)


def test_the_first_study(tmp_path, monkeypatch, yoked, new_page):
    monkeypatch.chdir(tmp_path)
    printed = follow("first-study.md", yoked, new_page)
    assert printed.count("2 practice, 40 test, 4 catch") == 3
    assert "(18 included)" in printed
    assert "target inflection F(1, " in (tmp_path / "degrees/results/report.html").read_text("utf-8")
    assert (tmp_path / "degrees" / "typed-answers.csv").is_file()


def test_data_that_you_already_have(tmp_path, monkeypatch, yoked, new_page):
    monkeypatch.chdir(tmp_path)
    assert "Report: " in follow("your-data.md", yoked, new_page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
