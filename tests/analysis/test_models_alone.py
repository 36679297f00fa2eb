"""`compare` on analogies that nobody has answered."""

import pytest

from stimuli.support.files import file_stem
from tests.editing import append, without_models


def test_accuracy_and_coverage_by_section(compare, folder, tiny_vectors):
    (folder / "words.csv").unlink()
    rows = ["man,woman,king,queen,s00", "woman,man,girl,king,s00", "king,queen,boy,,s01"]
    rows += [f"man,woman,word{at},other,s{at % 14:02}" for at in range(280)]
    (folder / "items.csv").write_text("\n".join(["a,a_star,b,b_star,section", *rows]))
    results = compare(folder, vectors=tiny_vectors)
    table = results.table("by_factor").set_index("level")
    assert len(table) == 14
    name = tiny_vectors.name
    assert list(table.loc["s00", ["items", f"{name}: covered", f"{name}, offset"]]) == [22, 2, 0.5]
    offset = results.summary["models"][1]
    assert (offset["items"], offset["covered"], offset["accuracy"]) == (283, 3, pytest.approx(0.5))
    assert "solves 50% of 2 items" in results.printed
    assert "1 test item cannot be scored" in results.printed
    for absent in ("r undefined", "majority baseline", "Each participant", ">Regression<"):
        assert absent not in results.page + results.printed


def test_with_no_model_either_the_message_says_why(yoked, folder):
    without_models(folder)
    append(folder / "study.toml", '[[models.vectors]]\nsource = "absent.bin"')
    assert "Missing model absent.bin" in yoked("compare", folder, status=2).stderr
    assert not (folder / "results").exists()


def test_a_benchmarks_sections_are_also_counted_by_line(compare, folder, tiny_vectors):
    (folder / "items.csv").unlink()  # Its practice item is one of the questions.
    (folder / "words.csv").unlink()
    lines = [
        ": family",
        *["man woman king queen"] * 2,
        "woman man girl king",
        ": other",
        "man woman boy cat",
        "x y z w",
    ]
    (folder / "questions-words.txt").write_text("\n".join(lines))
    results = compare(folder, vectors=tiny_vectors)
    table = results.table(f"sections_{file_stem(tiny_vectors.name)}").set_index("section")
    assert list(table.loc["all sections", ["questions", "scored", "offset"]]) == pytest.approx([5, 3, 2 / 3])
    assert results.table("by_factor")["factor"].tolist() == ["section"] * 2
