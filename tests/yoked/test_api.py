"""The Python API, and a researcher's own models."""

import inspect
import json
import subprocess
import sys

import pandas as pd
import pytest
from scipy import stats

import yoked
from stimuli.scaffold import new_study
from stimuli.support.tables import write_table
from tests.editing import append, without_models

pytestmark = pytest.mark.slow

PEOPLE = pd.DataFrame(
    {"participant": f"00{person}", "a": f"a{item}", "a_star": "x", "b": "y", "b_star": "none"}
    | {"response": "none" if person <= item else "other"}
    for person in range(6)
    for item in range(6)
)


def last_three(item):
    return "None" if item["a"] >= "a3" else "wrong"


def test_the_public_surface_is_what_was_promised():
    signatures = {name: list(inspect.signature(getattr(yoked, name)).parameters) for name in yoked.__all__}
    assert signatures == {
        "Results": ["summary", "tables", "report"],
        "UserError": ["message"],
        "surprisal": [
            "source",
            "texts",
            "contexts",
            "by",
            "corrected",
            "language",
            "context_tokens",
            "device",
        ],
        "compare": [
            "folder",
            "responses",
            "columns",
            "items",
            "task",
            "vectors",
            "language_models",
            "predictions",
            "predictors",
            "models",
            "waves",
            "out",
        ],
        "items": ["folder"],
        "predict": ["folder", "models"],
        "responses": ["folder"],
    }


def test_importing_loads_nothing():
    script = "import sys, yoked; print('pandas' in sys.modules, yoked.items.__name__)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False items\n"


def test_a_function_and_a_table_are_scored_alike(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = PEOPLE[["a", "a_star", "b"]].drop_duplicates()
    table = table.assign(model="table", response=[last_three(row) for row in table.to_dict("records")])
    results = yoked.compare(responses=PEOPLE, predictions=table, models={"function": last_three})
    assert results.summary == {
        key: value
        for key, value in json.loads((tmp_path / "results/summary.json").read_text()).items()
        if key != "files"
    }
    assert results.report.is_file()
    models = results.tables["models"]
    assert models["model"].tolist() == ["table", "function"]
    assert models["correct"].tolist() == [3, 3]
    assert models["r"].tolist() == pytest.approx(
        [(27 / 35) ** 0.5] * 2
    )  # Point-biserial, for 1 to 6 split in half.
    assert results.tables["participants"]["participant"].tolist() == [f"00{person}" for person in range(6)]


def test_a_study_from_a_notebook(folder, monkeypatch):
    without_models(folder)
    monkeypatch.chdir(folder)
    assert yoked.items()["kind"].value_counts().to_dict() == {"test": 180, "catch": 10, "practice": 4}
    with pytest.raises(yoked.UserError, match="nobody has taken"):
        yoked.responses()

    def nobody_but_times(item):
        return None if item["target_domain"] == "time" else {"response": "no one", "probability": 0.25}

    table = yoked.predict(models={"mine": nobody_but_times})
    assert (len(table), table["covered"].sum(), table["correct"].sum()) == (180, 150, 10)
    assert set(table["probability"].dropna()) == {0.25}
    assert yoked.predict(models={"mine": lambda item: item["b_star"]})["correct"].sum() == 180


def test_a_function_can_answer_true_or_false(tmp_path):
    folder = new_study(tmp_path / "study", "conservativity").folder
    without_models(folder)
    assert yoked.predict(folder, models={"yes": lambda item: True})["correct"].mean() == 0.5


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"respons": "x"}, "Did you mean 'response'"),
        (["x", "y"], "one value"),
        ({"probability": 2}, "from 0 to 1"),
    ],
)
def test_a_functions_mistake_is_named(folder, answer, cause):
    without_models(folder)
    with pytest.raises(yoked.UserError, match=f"'mine', on everybody:somebody::everything.*{cause}"):
        yoked.predict(folder, models={"mine": lambda item: answer})


@pytest.fixture
def with_table(folder):
    without_models(folder)
    append(folder / "study.toml", '[[models.predictions]]\nfile = "mine.csv"')
    return folder / "mine.csv"


def test_a_table_as_excel_saves_it_with_ids_methods_and_members(with_table):
    rows = [
        "Item;Method;Member;Response;Probability",
        "always:never::must;first;a;can't;0,5",
        "always:never::must;first;b;can;NA",
        "always:never::must;second;a;;",
        "no:such::item;first;a;x;1",
    ]
    with_table.write_text("\r\n".join(rows), encoding="utf-16")
    table = yoked.predict(with_table.parent)
    assert len(table) == 2 * 180 + 1
    answered = table[table["covered"]]
    assert answered[["model", "method", "correct"]].to_numpy().tolist() == [
        ["mine", "first", 1],
        ["mine", "first", 0],
    ]
    assert answered["probability"].iloc[0] == 0.5
    assert "no:such::item" in next(with_table.parent.glob("predictions/*.json")).read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,a_star,b,guess\nx,y,z,w", "no column named response"),
        ("a,a_star,b,response\nx,,z,w", "line 2: a_star is empty"),
        ("a,a_star,b,response\nx,y,z,w\nX,y,z,v", "line 3: a second, different prediction"),
        ("item,response,rank\nx,y,first", "line 2: rank is 'first'"),
    ],
)
def test_a_tables_mistake_is_named(with_table, text, cause):
    with_table.write_text(text)
    with pytest.raises(yoked.UserError, match=f"mine.csv.*{cause}"):
        yoked.predict(with_table.parent)


def test_columns_and_items_describe_imported_answers(tmp_path):
    answers = pd.DataFrame({"who": ["p", "q"], "number": [7, 7], "typed": ["queen", "prince"]})
    key = pd.DataFrame([{"label": 7, "a": "man", "a_star": "woman", "b": "king", "b_star": "queen"}])
    columns = {"participant": "who", "label": "number", "response": "typed"}
    results = yoked.compare(responses=answers, columns=columns, items=key, vectors="none", out=tmp_path)
    assert (results.summary["human"]["measure"], results.summary["human"]["accuracy"]) == ("accuracy", 0.5)


def test_any_column_of_numbers_is_a_predictor(tmp_path):
    """On item k, k of seven people are right. Each item also has a length of its own."""
    rows = [
        (who, "a", "b", f"c{k}", "key", "key" if who < k else "no", 9 - k)
        for who in range(7)
        for k in range(8)
    ]
    answers = pd.DataFrame(rows, columns=["participant", "a", "a_star", "b", "b_star", "response", "length"])
    surprisal = [9, 7, 8, 4, 5, 3, 1, 2]
    table = answers[:8].drop(columns=["participant", "b_star"]).assign(surprisal=surprisal, correct=1)
    table.assign(value=[*range(7), "NA"], layer=[*range(7), "last"], note="text").to_csv(
        tmp_path / "table.csv"
    )
    models = {"function": lambda item: {"surprisal": surprisal[int(item["b"][1])]}}
    results = yoked.compare(
        responses=answers, predictions=tmp_path / "table.csv", models=models, out=tmp_path
    )
    (likeness,) = results.summary["likeness"]
    r = pytest.approx(stats.pearsonr(surprisal, range(8))[0])
    assert {(row["model"], row["predictor"]): (row["items"], row["r"]) for row in likeness["predictors"]} == {
        ("table", "right or wrong"): (8, pytest.approx(stats.pearsonr([0] + [1] * 7, range(8))[0])),
        ("table", "surprisal"): (8, r),
        ("table", "value"): (7, pytest.approx(1)),
        ("function", "surprisal"): (8, r),
    }
    assert {row["model"]: row["responds"] for row in likeness["models"]} == {"function": False, "table": True}
    function = results.summary["models"][1]
    assert (function["method"], function["accuracy"], function["r"]) == ("surprisal", None, r)
    assert "Its column layer is not a predictor, since &#39;last&#39; is" in results.report.read_text("utf-8")


def test_a_model_that_gives_only_numbers_leads_the_report_and_is_not_called_wrong(tmp_path):
    rows = [(who, "a", "b", f"c{k}", "key", "key" if who < k else "no") for who in range(7) for k in range(8)]
    answers = pd.DataFrame(rows, columns=["participant", "a", "a_star", "b", "b_star", "response"])
    table = answers[:8][["a", "a_star", "b"]].assign(entropy=[9, 7, 8, 4, 5, 3, 1, 2])
    page = yoked.compare(responses=answers, predictions=table, out=tmp_path).report.read_text("utf-8")
    r = stats.pearsonr(table["entropy"], range(8))[0]
    assert f"predictions (entropy) reliably correlates with people&#39;s accuracy: r = {r:.2f}" in page
    assert "✗" not in page
    assert "No model was run" not in page


def test_a_data_frame_is_read_as_its_file_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items = PEOPLE[["a", "a_star", "b", "b_star"]].drop_duplicates()
    answers = PEOPLE.assign(participant=["", *PEOPLE["participant"][1:]], rt_ms=0.1 + 0.2)
    tables = {"responses": answers, "items": items[1:], "predictions": items.assign(response="=é")}
    from_memory = yoked.compare(**tables, out="memory").summary
    for name, table in tables.items():
        write_table(table, tmp_path / f"{name}.csv")
    from_files = yoked.compare(**{name: f"{name}.csv" for name in tables}, out="files").summary
    assert "responses.csv: 1 row not used: no participant (line 2)." in json.dumps(from_memory)
    assert from_memory["provenance"]["inputs"] == from_files["provenance"]["inputs"] != []
    assert (from_memory["human"], from_memory["models"]) == (from_files["human"], from_files["models"])


def test_a_data_frame_and_a_file_of_its_name_each_number_their_own_people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(PEOPLE, tmp_path / "responses.csv")
    results = yoked.compare(responses=[PEOPLE, "responses.csv"], vectors="none")
    assert len(results.tables["participants"]) == 12
