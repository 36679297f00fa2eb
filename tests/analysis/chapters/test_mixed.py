"""The mixed models as `yoked compare` gives them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.chapters.mixed.analyses import trim
from analysis.chapters.mixed.chapter import mixed_chapter
from analysis.chapters.regression import regression_chapter
from analysis.dataset import analysed_items, build_dataset
from analysis.load.importers.responses import read_responses
from analysis.load.sources import stored_responses
from analysis.people import prepare
from analysis.settings import AnalysisSettings
from benchmarks.mixed import planted_trials
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.support.errors import UserError
from tests.editing import append, without_models

pytestmark = [pytest.mark.slow, pytest.mark.drawn]


def answers():
    trials = planted_trials(20)
    return pd.DataFrame(
        {
            "participant": trials["participant"],
            "a": trials["item"],
            "a_star": "x",
            "b": "y",
            "b_star": "right",
            "response": np.where(trials["correct"], "right", "wrong"),
            "source_domain": trials["source"],
            "target_domain": trials["target"],
            "condition": trials["condition"],
            "age": trials["age"],
            "rt_ms": np.exp(trials["log_rt"]).round(),
        }
    )


def dataset_of(responses, study, settings):
    people = prepare(responses, study, settings)
    return build_dataset(study, settings, "", people, analysed_items(people, study, None), [], {}, [], {})


@pytest.fixture
def regression(tmp_path):
    def run(table, **keys):
        table.to_csv(tmp_path / "answers.csv", index=False)
        study = Study.template("analogies")
        responses, _ = read_responses([tmp_path / "answers.csv"], study, own_items=False)
        return mixed_chapter(dataset_of(responses, study, AnalysisSettings(**keys))).summary["regression"]

    return run


def column(rows, name):
    return [row[name] for row in rows]


def test_compare_fits_the_model_in_study_toml(compare, folder, tmp_path):
    answers().to_csv(tmp_path / "answers.csv", index=False)
    without_models(folder)
    append(
        folder / "study.toml",
        '[analysis]\nfixed_effects = ["condition * Age"]\n'
        'item_slopes = []\nparticipant_slopes = ["condition"]',
    )
    results = compare(folder, "--responses", tmp_path / "answers.csv")
    mixed, times = (results.summary["regression"][key] for key in ("mixed", "mixed_rt"))
    assert column(mixed["terms"], "term") == ["Intercept", "condition[y]", "age", "condition[y]:age"]
    assert column(mixed["variances"], "term")[:3] == ["Intercept", "condition[y]", "Intercept"]
    assert column(mixed["variances"], "group").count("participant") == 2
    assert list(results.table("mixed_tests")["predictor"]) == ["condition", "age", "condition:age"]
    assert len(results.table("mixed_trials")) == mixed["trials"] == 720
    assert len(results.table("mixed_rt_trials")) == times["trials"] == times["trimming"]["kept"]
    assert "Mixed models" in results.page
    assert {"tables/mixed.R", "tables/mixed_rt.R", "figures/mixed.svg"} <= set(results.summary["files"])


def test_by_default_a_condition_joins_the_domains_and_costs_no_trials(regression):
    table = answers()
    table.loc[table["a"] < "i12", "condition"] = ""
    mixed = regression(table)["mixed"]
    assert [(test["predictor"], test["df"]) for test in mixed["tests"]] == [
        ("source_domain", 5),
        ("target_domain", 5),
        ("condition", 2),
    ]
    assert (mixed["trials"], len(mixed["contrasts"])) == (720, 15 + 15 + 3)


def test_bare_answers_still_give_the_variances(regression):
    found = regression(answers().drop(columns=["source_domain", "target_domain", "condition", "rt_ms"]))
    assert column(found["mixed"]["terms"], "term") == ["Intercept"]
    assert min(column(found["mixed"]["variances"], "sd")) > 0.3
    assert (found["mixed_rt"], found["mixed_rt_notes"]) == (None, [])


def test_slopes_by_item_are_over_item_sets(regression):
    table = answers().drop(columns=["source_domain", "target_domain"])
    table["item_set"] = table["a"].str[-1]
    mixed = regression(table, fixed_effects=["condition"], item_slopes=["condition"], participant_slopes=[])[
        "mixed"
    ]
    assert (mixed["items"], column(mixed["variances"], "group")) == (10, ["participant", "item", "item"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"fixed_effects": ["agee"]},
            r"fixed_effects: no column 'agee'. Did you mean 'age'\?.*source_domain",
        ),
        ({"fixed_effects": ["age + condition"]}, "Write each term apart"),
        ({"fixed_effects": ["print(1)"]}, r"no column 'print\(1\)'"),
        ({"fixed_effects": ["correct"]}, "no column 'correct'"),
        ({"fixed_effects": ["age:"]}, "no column ''"),
        ({"fixed_effects": ["a:b:age:condition:b_star"]}, "more than 4 columns"),
        ({"item_slopes": ["age"]}, "item_slopes: 'age' is not a fixed effect"),
    ],
)
def test_a_mistake_in_the_terms_is_named(regression, keys, message):
    with pytest.raises(UserError, match=message):
        regression(answers(), **keys)


def test_trimming_counts_each_reason():
    times = [np.nan, 0, 199, *[1000, 1100] * 10, 60_000, 60_000, 200]
    trials = pd.DataFrame({"participant": ["a"] * 25 + ["b"], "correct": [1] * 24 + [0, 1], "rt_ms": times})
    trimmed = trim(trials, AnalysisSettings())
    counts = {"right": 25, "untimed": 1, "reloaded": 0, "too_fast": 2, "outlying": 1, "kept": 21}
    assert trimmed.counts == counts
    cut = trim(trials.assign(reloaded=trials.index.isin([2, 3, 24])), AnalysisSettings())
    assert cut.counts == counts | {"reloaded": 2, "too_fast": 1, "kept": 20}
    assert "2 cut by a reload" in cut.sentence and 3 not in cut.trials.index
    assert list(np.exp(trimmed.trials["log_rt"])) == pytest.approx([*[1000, 1100] * 10, 200])


def test_each_form_has_its_own_models_and_the_summary_pools_them(yoked, tmp_path):
    folder = new_study(tmp_path / "study", "conservativity").folder
    yoked("simulate", folder, "--participants", 12)
    study = Study(folder)
    dataset = dataset_of(stored_responses(study), study, AnalysisSettings())
    part = mixed_chapter(dataset)
    pooled, forms = (part.summary["regression"][key] for key in ("mixed", "mixed_by_form"))
    assert column(forms, "form") == ["english", "nonce"]
    assert pooled["trials"] == len(dataset.people.tests) == sum(form["mixed"]["trials"] for form in forms)
    plain = regression_chapter(dataset).summary["regression"]["logit"]
    assert column(pooled["terms"], "term") == column(plain["terms"], "term")
    assert pooled["log_likelihood"] >= plain["log_likelihood"] - 1e-6
    assert len(part.headlines["Mixed models"]) == 2

    nobody = replace(dataset.people, trials=dataset.people.trials.assign(included=False))
    assert mixed_chapter(replace(dataset, people=nobody)).sections == []


def test_intercepts_alone_have_large_sample_tests(regression):
    mixed = regression(answers(), random_effects="intercepts", fixed_effects=["target_domain"])["mixed"]
    assert column(mixed["variances"], "group") == ["participant", "item"]
    (test,) = mixed["tests"]
    assert test["p"] == pytest.approx(stats.chi2.sf(test["chi_square"], 5))
    assert "but not beyond these items" in test["over"]


def test_a_researchers_groups_get_an_intercept_and_a_slope(regression):
    table = answers().drop(columns=["source_domain", "target_domain", "rt_ms"])
    table["verb_class"] = "v" + table["a"].str[-1]
    mixed = regression(table, groups=["Verb_Class"])["mixed"]
    assert column(mixed["variances"], "group").count("verb_class") == 2
    assert (mixed["tests"][0]["denominator_df"], mixed["tests"][0]["over"]) == (
        9,
        "20 people, 180 items and 10 verb classes",
    )
    with pytest.raises(UserError, match=r"groups: the items have no column 'age'.*one value for each item"):
        regression(table, groups=["age"])


def test_a_latin_square_is_tested_within_its_sets(compare, shared):
    found = compare("--responses", shared / "faults/files/latin-square.csv")
    assert found.summary["regression"]["mixed"]["tests"][0]["p"] == pytest.approx(0.003, abs=0.002)
    assert "reliably depends on condition" in found.printed
