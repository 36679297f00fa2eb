"""`compare` on the conservativity template, with planted networks in place of trained ones."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.dataset import build_dataset
from analysis.people import nobody
from analysis.report.blocks import Picture
from analysis.settings import AnalysisSettings
from analysis.tasks.verification.chapter import verification_chapter
from stimuli.scaffold import new_study
from tests.analysis.conftest import Results
from tests.analysis.tasks.verification.planted import planted_run
from tests.editing import append

pytestmark = [pytest.mark.slow, pytest.mark.drawn]

OPPOSITE = {"true": "false", "false": "true"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return new_study(tmp_path_factory.mktemp("conservativity") / "study", "conservativity")


@pytest.fixture(scope="module")
def answers(study):
    """Non-conservative words are 20 points harder in English, and 20 points easier when made up."""
    random, items = np.random.default_rng(4), study.items.query("kind == 'test'")
    groups = [
        items.query("form == 'english'"),
        *(g for _, g in items.query("form == 'nonce'").groupby("quantifier")),
    ]
    table = pd.concat(
        group.assign(participant=f"p{number}-{at}") for number, group in enumerate(groups) for at in range(12)
    )
    easy = table["conservativity"].eq("conservative") == table["form"].eq("english")
    table["right"] = random.random(len(table)) < 0.7 + 0.2 * easy
    table["response"] = table["truth"].where(table["right"], table["truth"].map(OPPOSITE))
    table["condition"] = np.where(table["scene"].str.startswith("X"), "early", "late")
    return table.assign(simulated=True)


def with_planted_networks(patch):
    def runs(study, items, *_):
        size = {"size": 3, "last": 201, "items": items}
        return [planted_run("paper", rise=0, **size), planted_run(slope=3, **size)], {}

    patch.setattr("analysis.load.sources.model_runs", runs)


@pytest.fixture(scope="module")
def results(yoked, study, answers, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    answers.drop(columns="right").to_csv(out / "answers.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        with_planted_networks(patch)
        return Results(
            out, yoked("compare", study.folder, "--responses", out / "answers.csv", "--out", out).stdout
        )


def test_peoples_gap_is_paired_in_english_and_between_people_for_the_made_up_word(results, answers):
    means = 100 * answers.groupby(["form", "participant", "conservativity"])["right"].mean().unstack()
    expected = [
        stats.ttest_rel(*means.loc["english"].to_numpy().T),
        stats.ttest_ind(*means.loc["nonce"].to_numpy().T, equal_var=False, nan_policy="omit"),
    ]
    english, pair, nonce = results.summary["conservativity"]["people_gaps"]
    assert (pair["contrast"], nonce["contrast"]) == ("all minus only", "not all minus not only")
    for found, test, planted in zip((english, nonce), expected, (20, -20), strict=True):
        rows = answers[answers["form"] == found["form"]]
        unit = "quantifier" if rows["quantifier"].nunique() >= 5 else "scene"
        assert ("quantifiers alone" in found["over"]) == (unit == "scene")
        by_unit = 100 * rows.groupby([unit, "conservativity"])["right"].mean().unstack()
        other = stats.ttest_ind(*by_unit.to_numpy().T, equal_var=False, nan_policy="omit")
        # Clark's min F′ and its degrees of freedom, with both F of the one gap.
        f1, f2 = (test.statistic**2, (other.statistic * found["gap"] / by_unit.mean().diff().iloc[1]) ** 2)
        df = (f1 + f2) ** 2 / (f1**2 / other.df + f2**2 / test.df)
        assert found["p"] == pytest.approx(stats.f.sf(f1 * f2 / (f1 + f2), 1, df))
        assert found["gap"] == pytest.approx(planted, abs=7)


def test_each_form_has_its_own_regression_and_correlations(results, answers):
    found = results.summary["conservativity"]
    for entry in found["regressions"]:
        rates = answers[answers["form"] == entry["form"]].groupby("conservativity")["right"].mean()
        log_odds = np.log(rates / (1 - rates))
        assert entry["logit"]["terms"][1]["estimate"] == pytest.approx(log_odds.diff().iloc[1])
    items = results.table("items").query("form == 'english'")
    scenes = items[["human", "LSTM balanced, ensemble: score"]]
    table = pd.DataFrame(found["correlations"]).set_index(["form", "model", "by"])["r"]
    for by, points in (("scene", scenes), ("quantifier", scenes.groupby(items["quantifier"]).mean())):
        assert table["english", "LSTM balanced", by] == pytest.approx(np.corrcoef(points.to_numpy().T)[0, 1])
    assert table["nonce", "LSTM balanced", "scene"] < 0 < table["english", "LSTM balanced", "scene"]
    assert "pools two different tasks" in results.printed
    assert "by item r" not in results.printed


def test_networks_stand_beside_people_where_they_know_both_words(results):
    gaps = results.table("network_gaps")
    conditions = gaps.query("design == 'balanced'").groupby("contrast")["condition"].agg("".join)
    assert conditions.to_dict() == {"all minus only": "abcde", "not all minus not only": "bcd"}
    assert gaps["gap"].mean() == pytest.approx(50, abs=5)
    assert gaps["beats_baselines"].equals(gaps["design"] == "balanced")


def test_the_findings_are_said_plainly(results):
    assert "have not beaten the baselines on any quantifier" in results.page
    assert "91.17%" in results.page
    paper, balanced = results.summary["conservativity"]["designs"]
    assert {gap["verdict"] for gap in paper["gaps"]} == {"no claim"}
    assert balanced["slopes"][0]["slope"] == pytest.approx(3, abs=0.8)


def test_a_condition_column_is_a_factor(results):
    assert results.table("by_factor")[["factor", "level"]].to_numpy().tolist() == [
        ["condition", "early"],
        ["condition", "late"],
    ]


def test_simulated_people_mark_only_what_is_made_from_them(results):
    assert set(results.table("people_gaps")["data"]) == {"SIMULATED"}
    assert "data" not in results.table("gaps_balanced")
    marked = {path.stem for path in results.folder.glob("figures/*") if b"SIMULATED" in path.read_bytes()}
    unmarked = {path.stem for path in results.folder.glob("figures/*")} - marked
    assert marked >= {"people", "participant_flow", "likeness", "people_and_networks", "agreement_nonce"}
    assert {name.partition("_")[0] for name in unmarked} == {"figure1", "gap"}
    assert not any(name.startswith(("figure1_", "gap_")) for name in marked)


def test_the_networks_are_reported_before_anybody_answers(yoked, study, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "analysis.load.sources.model_runs",
        lambda study, items, *_: ([planted_run(size=3, last=101, items=items)], {}),
    )
    results = Results(tmp_path, yoked("compare", study.folder, "--out", tmp_path).stdout)
    assert "Nobody has answered yet" in results.printed
    assert (results.summary["counts"]["participants"], results.summary["human"]["accuracy"]) == (0, None)
    assert results.summary["conservativity"]["designs"][0]["networks"] == 15
    assert "nobody has taken" in yoked("compare", study.folder, "--vectors", "none", status=2).stderr


@pytest.mark.parametrize(("rise", "name"), [(0.4, "gap_balanced"), (0, "figure1_paper")])
def test_the_networks_alone_open_with_one_figure(study, rise, name):
    items = study.items.query("kind == 'test'")
    size = {"size": 6, "last": 101, "items": items}
    runs = [planted_run("paper", rise=0, **size), planted_run(rise=rise, **size)]
    dataset = build_dataset(study, AnalysisSettings(), "", nobody(study), items, runs, {}, [], {})
    chapter = verification_chapter(dataset)
    blocks = [*chapter.opening, *(block for section in chapter.sections for block in section.blocks)]
    pictures = [block.name for block in blocks if isinstance(block, Picture)]
    assert (pictures[0], len(chapter.opening), len(pictures), len(set(pictures))) == (name, 1, 4, 4)
    assert "no condition's networks beat the baselines" in chapter.finding[-1]
    assert ("did not do reliably better" in chapter.finding[0]) == bool(rise)
    assert chapter.terminal[0] == "The paper's design: “all” 91.1%, “only” 91.1% (majority baseline 91.1%)"


@pytest.mark.parametrize("psiturk", [False, True])
def test_verification_answers_need_no_folder_and_train_nothing(yoked, csv_file, tmp_path, psiturk):
    header = ["participant", "Quantifier", "Scene", "answer"]
    rows = [["p", "all", "XXB", "TRUE"], ["p", "only", "XXB", "yes"], ["q", "all", "AX", "false"]]
    if psiturk:
        path = csv_file(*([row[0], 1, 0, json.dumps(dict(zip(header, row, strict=True)))] for row in rows))
    else:
        path = csv_file(header, *rows)
    results = Results(
        tmp_path / "out", yoked("compare", "--responses", path, "--out", tmp_path / "out").stdout
    )
    assert results.summary["human"]["accuracy"] == pytest.approx(2 / 3)
    assert results.summary["models"] == results.summary["missing_models"] == []
    assert "No networks are trained" in results.printed
    assert " nan" not in results.printed


@pytest.mark.parametrize("row", ["p,Some shapes are blue.,XO,true,true", "p,Some shapes are blue.,XO,true,"])
def test_own_sentences_without_a_quantifier_have_no_gap(compare, csv_file, row):
    found = compare("--responses", csv_file("participant,sentence,scene,truth,response", row)).summary
    assert found["conservativity"]["people_gaps"] == found["conservativity"]["quantifiers"] == []


def test_a_criterion_in_percent_is_a_mistake(yoked, folder):
    append(folder / "study.toml", "[analysis]\ncriterion = 90")
    assert "criterion" in yoked("compare", folder, status=2).stderr
