"""`compare` with planted sweeps in place of trained ones, and nobody's answers."""

import pytest

from analysis.dataset import build_dataset
from analysis.people import nobody
from analysis.report.blocks import Table
from analysis.settings import AnalysisSettings
from analysis.tasks.analogy.skipgram.chapter import skipgram_chapter
from analysis.tasks.analogy.skipgram.paper import TABLE_2
from stimuli.study import Study
from stimuli.support.files import file_stem
from tests.analysis.conftest import Results
from tests.analysis.tasks.skipgram.planted_sweeps import METHODS, context_grid, planted_sweep, size_grid
from tests.editing import replace

pytestmark = [pytest.mark.slow, pytest.mark.drawn]

CONTEXTS, SIZES = file_stem("contexts"), file_stem("corpus size")


@pytest.fixture
def report(yoked, folder, monkeypatch):
    def run(*sweeps):
        monkeypatch.setattr("analysis.load.sources.model_runs", lambda *_: (list(sweeps), {}))
        return Results(folder / "results", yoked("compare", folder).stdout)

    return run


def items_of(folder, *domains):
    items = Study(folder).items.query("kind == 'test'")
    return items[items[["source_domain", "target_domain"]].isin(domains).all(axis=1)] if domains else items


def test_the_papers_results_come_back(report, folder):
    counts = (180 * TABLE_2[list(METHODS)]).round().astype(int).to_numpy()
    items, twelve = items_of(folder), items_of(folder, "person", "object")

    def by_size(row):
        return 0, (row.sentences >= 3e6) * (row.dims // 100 + 3 * row.positional), 0

    results = report(
        planted_sweep("contexts", context_grid(), items, lambda row: counts[row.setting], lacking=30),
        planted_sweep("corpus size", size_grid(), twelve, by_size),
    )
    table = results.table(f"table2_{CONTEXTS}")
    for method in METHODS:  # The 30 items that no setting covers stay in the denominator.
        assert list(table[method]) == pytest.approx(list(table[f"paper_{method}"]), abs=0.003)
    assert table[["items", "covered", "chance"]].drop_duplicates().to_numpy().tolist() == [[180, 150, 5e-5]]
    assert table["p_offset_baseline"].min() > 1e-13
    assert table["p_offset_baseline"].max() == pytest.approx(0.003, abs=0.0005)
    assert table["p_multiplication_offset"].min() > 0.05
    contexts, sizes = results.summary["skipgram"]
    assert (contexts["best_setting"], contexts["t_test"]["df"]) == (5, 11)
    best = contexts["partial_metrics"]["best"]
    assert (best["accuracy"], best["quantificational"], best["domain"], best["trivial"]) == (0.35, 0.35, 1, 1)
    easy = contexts["person_place_object"]
    within = items["item"][:63].isin(items_of(folder, "person", "place", "object")["item"]).sum()
    assert (easy["items"], easy["settings"][5]["offset"]) == (36, within / 36)
    means = [row["offset"] for row in sizes["by_size_and_context"]]
    assert means == pytest.approx([0, 0, 0, 0, 0.25, 0.5, 0.25, 0.5])
    for text in ("t = 2.45", "0.27 to 0.39", "1% of the 3.4 billion"):
        assert text in results.page
    assert f"figures/figure3_{SIZES}.svg" in results.summary["files"]
    assert "offset accuracy is 0.29 (0.23 to 0.35)" in results.page


def test_zero_everywhere_is_said_plainly(report, folder):
    twelve = items_of(folder, "person", "object")
    results = report(
        planted_sweep("contexts", context_grid(), items_of(folder), lambda _: (0, 0, 0), lacking=180),
        planted_sweep("corpus size", size_grid([100_000]), twelve, lambda _: (0, 0, 0), skipped=[1_000_000]),
    )
    contexts, sizes = results.summary["skipgram"]
    assert contexts["best_setting"] is sizes["best_setting"] is contexts["t_test"]["p"] is None
    assert {(row["offset"], row["p_offset_baseline"]) for row in contexts["settings"]} == {(0, None)}
    assert "every test is undefined" in results.page
    assert "too small: samples of 1,000,000 sentences" in results.page
    assert " nan" not in results.printed
    assert ">nan" not in results.page


@pytest.mark.parametrize("own", ["nothing", "items", "grid", "epochs"])
def test_the_papers_values_stay_away_from_another_design(folder, own):
    if own == "items":
        replace(folder / "words.csv", "nothing,", "naught,")
    study, epochs = Study(folder), 5 if own == "epochs" else 1
    grids = (
        (context_grid(dims=50), size_grid([500])) if own == "grid" else (context_grid(), size_grid([100_000]))
    )
    items, twelve = items_of(folder), items_of(folder, "person", "object")
    runs = [
        planted_sweep("contexts", grids[0], items, lambda _: (1, 2, 3), epochs=epochs),
        planted_sweep("corpus size", grids[1], twelve, lambda _: (1, 2, 3), epochs=epochs),
    ]
    dataset = build_dataset(study, AnalysisSettings(), "", nobody(study), items, runs, {}, [], {})
    blocks = [block for section in skipgram_chapter(dataset).sections for block in section.blocks]
    columns = {column for block in blocks if isinstance(block, Table) for column in block.shown}
    papers = {"paper", "paper's O", "paper's mean", "paper's best", "paper's text"}
    assert columns & papers == (papers if own == "nothing" else set())
