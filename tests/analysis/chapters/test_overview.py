"""The first screen, on the page and in the terminal."""

import math

import pandas as pd
import pytest

from analysis.chapters.overview import assemble
from analysis.chapters.terminal import terminal_summary
from analysis.load.request import Request
from analysis.pipeline import load
from analysis.report.blocks import Chapter, Picture, Points, Section, Table
from analysis.report.figures import panels
from analysis.report.output import write_results

pytestmark = pytest.mark.drawn

HEADER = "participant,a,a_star,b,b_star,response"
SCORES = Table("own", "Scores.", pd.DataFrame({"who": ["people", "a model"], "accuracy": [0.7, 0.4]}))


def height(text):
    return sum(max(1, math.ceil(len(line) / 80)) for line in text.splitlines())


def picture(name):
    return Picture(name, f"The {name} figure.", lambda: panels(1, 1, width=5)[0])


@pytest.fixture
def report(csv_file, tmp_path):
    answers = csv_file(HEADER, "p,x,y,z,w,w")
    chapters = [
        Chapter(finding=["One.", "Two."], opening=[picture("first")], warnings=["Beware."]),
        Chapter(
            [Section("Scores", [SCORES])],
            finding=["Three.", "Four."],
            opening=[picture("second"), SCORES],
            headlines={"Tests": ["With statistics."]},
        ),
    ]
    return assemble(load(Request(None, tmp_path / "out", [answers], ["none"])), chapters)


def test_three_sentences_one_figure_and_the_scores_open_it_and_nothing_is_lost(report, new_page, tmp_path):
    write_results(report, tmp_path / "out")
    page = new_page(viewport={"width": 1366, "height": 650})
    page.goto((tmp_path / "out" / "report.html").as_uri())
    seen = page.locator("body").inner_text()
    assert [
        text for text in ("One. Two. Three.", "Beware.", "first figure", "0.70") if text not in seen
    ] == []
    assert [text for text in ("Four.", "second figure", "With statistics") if text in seen] == []
    assert page.locator("nav").bounding_box()["y"] < 650
    folded = page.locator("#section-results").text_content()
    assert all(text in folded for text in ("Four.", "second figure", "With statistics"))
    assert page.locator("#table-own").count() == 1
    assert list(report.tables) == ["own"]
    assert (tmp_path / "out" / "tables" / "own.tex").is_file()


def test_the_terminal_has_the_same_finding(report):
    assert "One. Two. Three.\nWarning: Beware." in report.terminal
    assert "Four." not in report.terminal


def test_a_claim_is_not_parted_from_what_it_generalises_over(csv_file, tmp_path):
    dataset = load(Request(None, tmp_path / "out", [csv_file(HEADER, "p,x,y,z,w,w")], ["none"]))
    claim = "It correlates: r = 0.30. The test generalises over 9 items."
    for before, shown in ((["One."], ["One.", claim]), (["One.", "Two."], ["One.", "Two."])):
        assert assemble(dataset, [Chapter(finding=[*before, claim, "Last."])]).opening.finding == shown


def test_people_alone_open_with_their_own_scores(compare, csv_file):
    page = compare("--responses", csv_file(HEADER, "p,x,y,z,w,w", "q,x,y,z,w,v")).page
    assert "by participant and by item" in page[page.index('id="opening"') : page.index("<nav")]


def test_an_answer_that_looks_like_a_column_stays_as_typed(compare, csv_file):
    page = compare("--responses", csv_file(HEADER, "p,x,y,z,w,source_domain", "q,x,y,z,w,b_star[w]")).page
    assert ">source_domain</td>" in page and ">b_star[w]</td>" in page


def test_notes_that_fit_are_whole():
    notes = ["3 rows not used. Add --column a=x."], ["No regression."]
    text = terminal_summary(["Who."], ["Found."], [], ["people 0.70"], *notes, [])
    assert (
        text
        == "Who.\nFound.\n\npeople 0.70\n\nNote: 3 rows not used. Add --column a=x.\nNote: No regression.\n"
    )


@pytest.mark.parametrize("files", [3, 8, 40])
def test_what_was_lost_is_always_told_and_the_rest_gives_way(files):
    lost = [f"{'long-' * 20}{at}.csv: {at} rows not used: {'why ' * 20}. Mend it." for at in range(files)]
    scores = [f"model {at} 0.50" for at in range(30)]
    text = terminal_summary(
        ["Who."], ["Found it. " * 8] * 3, ["Warning: few."], scores, lost, ["More."] * 9, []
    )
    assert all(f"{at}.csv: {at} rows not used" in text for at in range(files))
    assert "Warning: few." in text and "model 0" in text
    assert text.endswith("The report has these notes in full, and 9 more notes.")
    assert (height(text) <= 23) == (files < 40)


def test_without_a_finding_the_headlines_fill_the_screen():
    text = terminal_summary(["Who."], [], [], [], [], [], [Points("Networks", ["They learned. " * 9] * 30)])
    assert "Networks\n  They learned." in text
    assert 18 <= height(text) <= 23


@pytest.mark.slow
def test_a_whole_run_fits_one_screen(rehearsal):
    assert height(rehearsal.printed.rpartition("Report: ")[0]) <= 23
