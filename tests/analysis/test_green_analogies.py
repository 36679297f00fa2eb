"""The main job on real people's answers. The expected counts are those of the data's SOURCE.txt."""

import pytest
from scipy import stats

pytestmark = pytest.mark.network


@pytest.fixture(scope="module")
def green(compare, shared):
    answers = shared / "data" / "green-analogies" / "trialdata.csv"
    return compare("--responses", answers, vectors="hf:sentence-transformers/all-MiniLM-L6-v2")


@pytest.mark.slow
def test_every_answer_is_found(green):
    assert green.summary["counts"] == {"participants": 63, "included": 63, "responses": 2754, "items": 85}
    assert "9 answers repeated" in green.printed
    assert len(green.table("trials")) == 2754 - 9


@pytest.mark.parametrize(
    ("item", "answer", "count", "people"),
    [
        ("father:son::mother", "daughter", 30, 31),
        ("bracelet:wrist::ring", "finger", 29, 30),
        ("east:west::north", "south", 59, 60),
    ],
)
def test_commonest_answer_is_the_key(green, item, answer, count, people):
    row = green.table("items").set_index("item").loc[item]
    assert (row["expected"], row["people"]) == (answer, people)
    assert row["human"] == pytest.approx(count / people)


def test_minilm_is_compared_with_people_on_the_items_it_covers(green):
    assert green.summary["human"]["measure"] == "agreement"
    (offset,) = (model for model in green.summary["models"] if model["method"] == "offset")
    assert (offset["items"], offset["covered"], offset["correct"], offset["r_n"]) == (85, 40, 4, 40)
    column = f"{offset['model']}, offset: score"
    covered = green.table("items").dropna(subset=column)
    assert offset["r"] == pytest.approx(stats.pearsonr(covered["human"], covered[column]).statistic)
    assert offset["human_accuracy"] == pytest.approx(covered["human"].mean())


def test_the_methods_own_up_to_those_who_stopped_early(green):
    methods = (green.folder / "methods.txt").read_text(encoding="utf-8")
    assert "3 seem to have stopped early, after 9, 9 and 27 of the usual 45 trials" in methods
    assert "were excluded if" not in methods


def test_the_terminals_summary_fits_one_screen(green):
    lines = green.printed.splitlines()[:-1]  # The last is the report's path.
    assert sum(max(1, -(-len(line) // 80)) for line in lines) <= 23


def test_report_of_real_people_without_a_key(green):
    assert "disagreements with people" in green.page
    for text in ("SIMULATED", "-0.00", "Beside the paper"):
        assert text not in green.page + green.printed


def test_a_tie_is_not_the_hardest_item_and_the_catch_trials_are_pointed_out(green):
    items = green.table("items").set_index("label")["human"]
    assert items["aspirin : pain :: muffler"] == pytest.approx(7 / 30)
    assert items.min() < 7 / 30
    for text in ("only 5 agreeing answers in 40", "5 test items look like catch trials"):
        assert text in green.page
