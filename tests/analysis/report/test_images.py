import matplotlib
import pandas as pd
import pytest
from PIL import Image

from analysis.report.blocks import Picture
from analysis.report.figures import PHONE_INCHES, panels, people_figure
from analysis.report.glossary import Glossary
from analysis.report.output import save_figure

pytestmark = pytest.mark.drawn

SCORES = pd.Series([0.2, 0.5, 0.9])
PICTURE = Picture(
    "people",
    "",
    lambda: people_figure({"participants": SCORES, "items": SCORES}, "accuracy", (0, 1), ("chance", 0.1)),
)


def test_three_formats_with_the_same_bytes_whatever_the_date_or_the_users_style(tmp_path, monkeypatch):
    save_figure(PICTURE, tmp_path / "first", simulated=True)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with matplotlib.rc_context({"axes.facecolor": "red", "savefig.bbox": "tight"}):
        save_figure(PICTURE, tmp_path / "second", simulated=True)
    first, second = (
        {p.suffix: p.read_bytes() for p in (tmp_path / run).iterdir()} for run in ("first", "second")
    )
    assert first == second
    assert first.keys() == {".svg", ".pdf", ".png"}
    assert all(b"SIMULATED" in data for data in first.values())
    assert b"/Type3" not in first[".pdf"]  # Publishers refuse such fonts.
    with Image.open(tmp_path / "first" / "people.png") as image:
        assert image.width == round(PHONE_INCHES * 300)


def test_a_wide_figure_has_the_dots_of_a_page_and_names_in_words(tmp_path):
    def draw():
        figure, (axes,) = panels(1, 1, width=10)
        axes.set_yticks([0], ["target_domain[time]"])
        return figure

    glossary = Glossary(columns={"target_domain": "target domain"})
    save_figure(Picture("wide", "", draw), tmp_path, simulated=False, glossary=glossary)
    assert "target domain: time" in (tmp_path / "wide.svg").read_text(encoding="utf-8")
    with Image.open(tmp_path / "wide.png") as image:
        assert image.width == 7 * 300


@pytest.mark.slow
def test_only_a_figure_that_changed_is_drawn_again(tmp_path):
    save_figure(PICTURE, tmp_path / "first", simulated=True)
    marked = (tmp_path / "first" / "people.png").read_bytes() + b"from the first run"
    (tmp_path / "first" / "people.png").write_bytes(marked)
    for simulated in (True, False):
        save_figure(PICTURE, tmp_path / "next", simulated, earlier=tmp_path / "first")
        assert ((tmp_path / "next" / "people.png").read_bytes() == marked) == simulated
        assert (b"SIMULATED" in (tmp_path / "next" / "people.pdf").read_bytes()) == simulated
