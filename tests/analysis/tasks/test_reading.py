"""The report on reading times, on times whose effects are known."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from wordfreq import zipf_frequency

import yoked
from analysis.power.design import study_design
from analysis.power.plan import read_pilot
from stimuli.lists.files import write_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.tables import write_table
from stimuli.tasks.reading.task import Reading
from stimuli.tasks.windows import by_window
from tests.editing import append, replace, study_of, without_models

pytestmark = pytest.mark.slow
SLOPES = (6, 3, 0)
WORDS = "the a few most keys dogs never ever opened yesterday cabinet on slowly extraordinary".split()  # noqa: SIM905


def random_bits(sentences, seed=0):
    rows = [(text, at, word) for text in sentences for at, word in enumerate(text.split(), 1)]
    table = pd.DataFrame(rows, columns=["sentence", "word_position", "word"])
    return table.assign(bits=np.random.default_rng(seed).gamma(4, 2, len(table)))


def cost(bits):
    own = bits.groupby("sentence")["bits"]
    return sum(slope * own.shift(lag).fillna(0) for lag, slope in enumerate(SLOPES))


@pytest.fixture(scope="module")
def planted(tmp_path_factory, yoked):
    """The template's simulated readers, who also pay for made-up bits."""
    folder = new_study(tmp_path_factory.mktemp("reading") / "study", "reading").folder
    without_models(folder)
    replace(folder / "study.toml", '"per-participant" ', '"fixed" ')  # So that every run draws alike.
    items = pd.read_csv(folder / "items.csv", dtype=str, keep_default_na=False)
    bits = random_bits(items["sentence"][items["kind"] == "test"])
    added = cost(bits).groupby(bits["sentence"]).agg(lambda ms: " ".join(map(str, ms)))
    write_table(items.assign(simulated_ms=items["sentence"].map(added).fillna("")), folder / "items.csv")
    write_table(bits.assign(noise=random_bits(bits["sentence"].unique(), 1)["bits"]), folder / "bits.csv")
    planned = 'primary = ["quantifier:adverb", "bits, bits"]'
    append(folder / "study.toml", f'{planned}\n[[models.predictions]]\nfile = "bits.csv"')
    write_lists(Study(folder))
    yoked("freeze", folder)
    yoked("simulate", folder)
    yoked("compare", folder)
    return folder, json.loads((folder / "results/summary.json").read_text(encoding="utf-8"))


def test_a_planted_slope_is_recovered_with_its_spillover(planted):
    reading = planted[1]["reading"]
    models = {row["method"]: row for row in reading["models"]}
    bits, noise = models["bits"], models["noise"]
    assert bits["slope_low"] < sum(SLOPES) < bits["slope_high"] < bits["slope_low"] + 4
    lags = [row["slope"] for row in reading["slopes"] if row["method"] == "bits"]
    assert lags == pytest.approx(SLOPES, abs=1)
    assert bits["p_holm"] < 0.001 < 0.05 < noise["p_holm"]
    assert noise["gain_low"] < 0 < bits["gain_low"] < bits["gain"] < bits["gain_ceiling"]
    assert bits["r2_controls"] < bits["r2"] < bits["r2_ceiling"]


def test_a_planted_effect_is_found_where_it_is_and_the_bits_do_not_predict_it(planted):
    reading = planted[1]["reading"]
    found = {row["region"] for row in reading["region_tests"] if row["p_holm"] < 0.05}
    assert "spillover 1" in found
    assert not found & {"start", "end"}
    for row in reading["effects"]:
        if row["region"] == "spillover 1":
            assert row["observed_ms_low"] < -80 + row["predicted_ms"] < row["observed_ms_high"] < 0
            assert abs(row["predicted_ms"]) < 25


def test_the_planned_test_and_the_pilot_are_of_the_critical_regions(planted):
    folder, summary = planted
    words = pd.read_csv(folder / "results/tables/observations.csv")
    regions = pd.read_csv(folder / "results/tables/reading_words.csv")
    regions = regions.set_index(regions["item"] + "#" + regions["word_position"].astype(str))["region"]
    critical = words[~words["unit"].map(regions).isin(["start", "end"])]
    expected = critical.groupby(["participant", "item"])["value"].mean()
    fitted = pd.read_csv(folder / "results/tables/mixed_trials.csv").set_index(["participant", "item"])
    assert fitted["reading_time"].sort_index().tolist() == pytest.approx(expected.tolist())
    assert summary["regression"]["mixed_rt"] is None
    assert not summary["preregistration"]["deviations"]

    study = Study(folder)
    pilot = read_pilot(study, study_design(study, ("adverb", "ever", "recently"), None), (), ())
    assert pilot.means == pytest.approx(fitted.groupby("adverb")["reading_time"].mean().to_dict())


def test_the_plan_and_the_methods_state_the_rules(planted):
    folder, _ = planted
    plan = next(folder.glob("preregistration/*.md")).read_text(encoding="utf-8")
    for text in (plan, (folder / "results/methods.txt").read_text(encoding="utf-8")):
        assert "Times under 100 ms or over 3,000 ms were trimmed." in text
        assert "under 75% of the questions rightly" in text
        assert "the regions critical, spillover 1 and spillover 2" in text


def test_a_planned_model_is_tested_by_its_slope(planted):
    folder, summary = planted
    planned, reported = summary["preregistration"]["comparisons"][1], summary["reading"]["models"][0]
    assert (planned["kind"], planned["scale"], planned["reliable"]) == ("slope", "ms a unit", True)
    assert [planned["estimate"], planned["low"], planned["p"]] == pytest.approx(
        [reported["slope"], reported["slope_low"], reported["p"]]
    )
    first_screen = pd.read_csv(folder / "results/tables/scores.csv").set_index("who")["slope"]
    assert first_screen["bits, bits"] == pytest.approx(reported["slope"])
    assert "the word itself and the 2 before it" in (folder / "preregistration/plan-1.md").read_text("utf-8")


def test_trimming_and_regions_that_were_chosen_later_are_undone(planted, tmp_path):
    folder = shutil.copytree(planted[0], tmp_path / "study")
    text = re.sub(
        r"(?m)^(max_ms|spillover|critical|simulated_effects) =.*",
        "",
        (folder / "study.toml").read_text("utf-8"),
    )
    later = '[reading]\nMAX_MS = 600\nspillover = 0\ncritical = ["critical"]\n'
    (folder / "study.toml").write_text(text.replace("[reading]\n", later), "utf-8")
    found = yoked.compare(folder).summary["preregistration"]
    assert {one["setting"] for one in found["deviations"]} == {
        f"reading.{key}" for key in ("max_ms", "spillover", "critical")
    }
    assert found["not_restored"] == []
    before = [one["p"] for one in planted[1]["preregistration"]["comparisons"]]
    assert [one["p"] for one in found["under_frozen_rules"]] == pytest.approx(before, rel=1e-6, abs=0)
    assert all(now["p"] != p for now, p in zip(found["comparisons"], before, strict=True))


def test_times_that_were_read_in_other_windows_are_not_pooled(planted, tmp_path):
    folder = shutil.copytree(planted[0], tmp_path / "study")
    items = pd.read_csv(folder / "items.csv", dtype=str, keep_default_na=False)
    write_table(items.assign(window=np.where(items["kind"] == "test", "region", "")), folder / "items.csv")
    with pytest.raises(UserError, match="was read in other windows"):
        yoked.compare(folder)


def test_a_critical_region_that_the_items_lack_is_refused(tmp_path):
    folder = new_study(tmp_path / "study", "reading").folder
    replace(folder / "study.toml", '["critical", ', '["verb", ')
    with pytest.raises(UserError, match="critical names the region 'verb'"):
        yoked.items(folder)


def test_each_time_is_left_out_for_one_reason(tmp_path):
    settings = "[reading]\nonly_correct = true\nmax_ms = 1000"
    items = "sentence,regions,window,question,answer\na b c d,a|b c|d,region,Yes?,yes\n"
    study = study_of(tmp_path, "reading", items, settings)
    trials = [
        ("yes", [99, 2000, None, 1001], False),
        ("yes", [100, 2001, None, 1000], False),
        ("no", [300, 50, None, 300], False),
        ("no", [300, 300, None, 300], True),
        ("yes", ["300", True, 300, None, 300], False),
    ]
    rows = [(answer, json.dumps({"times": times, "cut": cut})) for answer, times, cut in trials]
    table = pd.DataFrame([*rows, ("yes", ""), ("yes", "[1]")], columns=["response", "detail"])
    times = study.task.times(table.assign(**study.items.iloc[0]), study.lexicon)
    assert times.groupby(level=0)["left_out"].agg(list).to_dict() == {
        0: ["too_short", "", "too_long"],
        1: ["", "too_long", ""],
        2: ["wrong_answer"] * 3,
        3: ["interrupted"] * 3,
    }


def test_a_window_has_the_sum_of_its_words_or_nothing():
    items = pd.DataFrame({"item": ["x"], "sentence": "a b c d e", "regions": "a b|c|d e", "window": "region"})
    words = pd.DataFrame({"member": [0] * 5 + [1] * 5, "item": "x", "word_position": [1, 2, 3, 4, 5] * 2})
    words["bits"] = [1, 2, 4, 8, 16, 1, np.nan, 5, 6, 7]
    found = by_window(words.drop(index=9), items, Reading(), ["bits"])
    assert found["word_position"].tolist() == [1, 3, 4] * 2
    assert found["bits"].tolist() == pytest.approx([3, 4, 24, np.nan, 5, np.nan], nan_ok=True)


def test_word_means_give_the_slopes_of_least_squares_without_the_words_that_a_model_lacks(tmp_path):
    rng = np.random.default_rng(0)
    bits = random_bits(" ".join(rng.choice(WORDS, 60)) for _ in range(6))
    means = bits.assign(rt_ms=300 + cost(bits) + rng.normal(0, 15, len(bits)), n=50)
    bits.loc[::17, "bits"] = np.nan
    results = yoked.compare(responses=means.drop(columns="bits"), predictions=bits.dropna(), out=tmp_path)

    table = means.assign(bits=bits["bits"], length=bits["word"].str.len())
    table["zipf"] = [zipf_frequency(word, "en") for word in table["word"]]
    terms = [f"{name}_{lag}" for name in ("bits", "length", "zipf") for lag in range(3)]
    for name, lag in (term.split("_") for term in terms):
        earlier = table.groupby("sentence")[name].shift(int(lag))
        table[f"{name}_{lag}"] = earlier.where(table["word_position"] > int(lag), 0)
    formula = f"rt_ms ~ {' + '.join(terms)} + word_position + I(word_position == 2)"
    theirs = smf.ols(formula, table[table["word_position"].between(2, 59)]).fit()
    reading = results.summary["reading"]
    assert [row["slope"] for row in reading["slopes"]] == pytest.approx(theirs.params[terms[:3]].tolist())
    (ours,) = reading["models"]
    assert (ours["words"], ours["r2_ceiling"]) == (theirs.nobs, None)
    assert ours["over"] == "6 items, but not over people"
    assert reading["regions"] == reading["region_models"] == []


def test_the_ceiling_does_not_depend_on_what_people_are_called(tmp_path):
    rng = np.random.default_rng(0)
    bits = random_bits(" ".join(rng.choice(WORDS, 12)) for _ in range(6))
    rows = bits.assign(ms=300 + cost(bits)).merge(pd.DataFrame({"person": range(8)}), how="cross")
    rows["rt_ms"] = (rows.pop("ms") + rng.normal(0, 40, len(rows))).round()
    person, found = rows.pop("person"), []
    for names in ("abcdefgh", "hcafbgde"):
        named = rows.drop(columns="bits").assign(participant=person.map(names.__getitem__))
        found += yoked.compare(responses=named, predictions=bits, out=tmp_path / names).summary["reading"][
            "models"
        ]
    assert found[0] == pytest.approx(found[1])
    assert 0 < found[0]["r2_ceiling"] < 1
