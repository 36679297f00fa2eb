"""What only a numeric measure, or a task with a trial's detail, has to pass."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import yoked as api
from stimuli.study import Study
from tests.browsing import begin, ending, heading, press
from tests.contract.studies import oracle
from tests.serving import Person, application, served, stored

pytestmark = pytest.mark.slow

SCREEN = """
import { html } from "../html.js";
export const typed = false;
export const prompt = (item) => html`<p>${item.sentence}</p>`;
export const trial = (item, heading) => ({
  type: jsPsychHtmlButtonResponse,
  stimulus: String(html`${heading}${prompt(item)}`),
  choices: ["7"],
  data: { lengths: item.sentence.split(" ").map((word) => word.length) },
});
export const response = () => "7";
export const detail = (data) => data.lengths;
export const solution = (answer) => answer;
"""


def test_the_numbers_are_those_of_pandas_scipy_and_lme4(planted, rscript):
    folder = planted("acceptability", simulated=True)
    predictions = oracle(Study(folder))
    results = api.compare(folder, predictions=predictions)
    summary, answers = results.summary, api.responses(folder)
    excluded = [row["participant"] for row in summary["exclusions"]]
    answers = answers[answers["kind"].eq("test") & ~answers["participant"].isin(excluded)]
    ratings = answers["response"].astype(float)
    assert summary["human"]["mean"] == pytest.approx(ratings.mean())
    means = ratings.groupby(answers["item"]).mean()[predictions["item"]]
    assert summary["models"][0]["r"] == pytest.approx(stats.pearsonr(means, predictions["response"])[0])
    script = 'source("mixed.R"); cat("\\nFIT", fixef(model), sqrt(diag(vcov(model))), logLik(model))'
    theirs = rscript(folder / "results" / "tables", "-e", script).rpartition("FIT")[2].split()
    fit = summary["regression"]["mixed"]
    ours = [*(term[name] for name in ("estimate", "se") for term in fit["terms"]), fit["log_likelihood"]]
    assert ours == pytest.approx([float(number) for number in theirs], abs=1e-3)


def test_what_is_off_the_scale_is_counted_and_not_used(planted, tmp_path):
    folder = planted("acceptability")
    sentences = [f"Most owls saw {at} mice" for at in range(6)]
    given = [["1", "2", "3,5", "4", "5", "9"], ["1", "2", "3.5", "4.0", "good", "6"]]
    answers = pd.DataFrame(
        [(person, *pair) for person, own in enumerate(given) for pair in zip(sentences, own, strict=True)],
        columns=["participant", "sentence", "response"],
    )
    values = {"response": [7, 6, 4.5, 4, 3, 0.2], "surprisal": [60, 50, 35, 30, 20, 10]}
    predictions = pd.DataFrame({"sentence": sentences, **values})
    summary = api.compare(folder, responses=answers, predictions=predictions, out=tmp_path).summary
    assert summary["human"]["mean"] == pytest.approx(3.2)
    assert (summary["models"][0]["covered"], summary["models"][0]["r"]) == (5, pytest.approx(-1))
    surprisal = summary["likeness"][0]["predictors"][1]
    assert (surprisal["items"], surprisal["r"]) == (6, pytest.approx(-1))
    notes = " ".join(summary["notes"])
    assert (
        "2 answers could not be scored: the response is not a number from 1 up to 7, but '9' (1), 'good'"
        in notes
    )
    assert "Not used: 1 response of predictions, answer, for not being a number from 1 up to 7." in notes


@pytest.mark.parametrize("name", ["acceptability", "pace"])
def test_a_model_can_be_reported_before_anybody_answers(planted, name):
    folder = planted(name)
    summary = api.compare(folder, predictions=oracle(Study(folder))).summary
    assert (summary["models"][0]["covered"], summary["human"]["mean"]) == (48, None)


def test_power_is_planned_in_the_measures_own_unit(planted, yoked):
    folder, few = planted("acceptability"), ("--max-participants", 20)
    contrast = ("--contrast", "verb", *sorted(set(Study(folder).items["verb"]) - {""})[:2])
    assert "--means 4.2 3.6 (stated)" in yoked("power", folder, *contrast, "--means", 4.2, 3.6, *few).stdout
    for flags, cause in (
        (("--accuracies", 0.7, 0.6), "measures rating"),
        (("--means", 4, 9), "from 1 up to 7"),
    ):
        assert cause in yoked("power", folder, *contrast, *flags, status=2).output


def test_a_detail_is_stored_as_it_was_sent_or_refused(planted, each_database):
    folder = planted("pace")
    details = [[1, 2.5, None], {"words": ["ü\x00", "=1+1"]}, 0, None]
    with application(folder) as app:
        person = Person(app, folder)
        person.consent()
        for position, detail in enumerate(details, 1):
            person.save(position, detail=detail)
        deep = json.loads("[" * 300 + "]" * 300)
        for refused in ([np.nan], [1e999], ["x" * 20_000], deep):
            person.save(9, detail=refused, status=400)
        assert [json.loads(text or "null") for text in stored(folder).responses["detail"]] == details
        person.post("withdraw", {})
    assert stored(folder).responses.empty


def test_a_task_that_declares_no_detail_takes_none(planted):
    folder = planted("acceptability")
    with application(folder) as app:
        person = Person(app, folder)
        person.consent()
        assert "no detail" in person.save(1, detail=[1], status=400)["error"]
        person.save(1)
    assert "detail" not in stored(folder).responses


def test_a_screens_detail_goes_from_the_browser_to_the_export(planted, new_page, yoked):
    folder, page = planted("pace"), new_page()
    page.route("**/tasks/pace.js", lambda route: route.fulfill(body=SCREEN, content_type="text/javascript"))
    with served(folder) as url:
        begin(page, url)
        press(page, "7")
        press(page, "Continue")
        heading(page, "That was the practice")
        press(page, "Continue")
        for number in range(1, 30):
            heading(page, f"Question {number} of 29")
            press(page, "7")
        ending(page, "finished")
    yoked("export", folder)
    exported = pd.read_csv(folder / "exports" / "responses.csv")
    lengths = [[len(word) for word in sentence.split()] for sentence in exported["sentence"]]
    assert (len(exported), exported["detail"].map(json.loads).tolist()) == (30, lengths)
