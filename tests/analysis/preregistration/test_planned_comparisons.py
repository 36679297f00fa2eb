import copy
import math

import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from analysis import pipeline
from analysis.load.request import Request
from analysis.preregistration.chapter import exploratory, preregistration_chapter
from analysis.preregistration.freezing import freeze
from analysis.report.blocks import Chapter
from tests.analysis.preregistration.planning import configure, deviations, planned

PRIMARY = ["good", "odd vs good", "level", "level: easy vs hard", "size", "graded", "odd, baseline", "gone"]


@pytest.fixture
def unfrozen(answered):
    for path in (answered / "preregistration").iterdir():
        path.unlink()
    return answered


def row(rows, **cells):
    (found,) = [one for one in rows if cells.items() <= one.items()]
    return found


def test_each_is_the_reports_own_test_corrected_within_the_family(unfrozen):
    configure(unfrozen, analysis__primary=PRIMARY, models__vectors=[{"source": "gone"}])
    freeze(unfrozen)
    chapter, summary, tests = planned(unfrozen)
    good, difference, level, contrast, size, graded, control, missing = rows = summary["comparisons"]
    likeness, mixed = tests["likeness"][0], tests["regression"]["mixed"]

    theirs = row(likeness["models"], model="good")
    assert [good[key] for key in ("estimate", "low", "p")] == [theirs[key] for key in ("r", "r_low", "p")]
    theirs = row(likeness["differences"], first="good, answer", second="odd, offset")
    assert (difference["estimate"], difference["low"]) == (-theirs["difference"], -theirs["difference_high"])
    assert (level["p"], level["estimate"]) == (row(mixed["tests"], predictor="level")["p"], None)
    theirs = row(mixed["contrasts"], level="hard", against="Easy")
    assert (contrast["p"], contrast["estimate"]) == pytest.approx(
        (theirs["p_uncorrected"], 1 / theirs["odds_ratio"])
    )
    assert contrast["high"] < 1 / theirs["low"]
    theirs = row(mixed["contrasts"], factor="size")
    assert (size["estimate"], size["low"]) == pytest.approx((theirs["odds_ratio"], theirs["low"]))
    theirs = row(likeness["predictors"], model="graded")
    assert (graded["estimate"], graded["low"]) == pytest.approx((theirs["r"], theirs["r_low"]))
    assert "is a control" in control["not_tested"]
    assert missing["not_tested"] == "gone, offset could not be run"
    assert deviations(summary) == {"models.gone": ("planned", "could not be run")}

    corrected = multipletests([one["p"] for one in rows[:6]] + [1, 1], method="holm")[1]
    assert [one["p_holm"] for one in rows[:6]] == pytest.approx(corrected[:6], rel=1e-9, abs=0)
    assert (control["p_holm"], missing["p_holm"]) == (None, None)
    assert "and 2 could not be tested: good correlates positively" in chapter.finding[0]
    assert "counting the 2 that could not be tested" in " ".join(chapter.methods["analysis"])


@pytest.mark.parametrize(
    ("written", "claim"),
    [
        ("level: hard vs easy", "people's accuracy is higher where level is Easy than where it is hard"),
        ("odd vs good", "the correlation with people is higher for good than for odd, offset"),
        ("level", "people's accuracy varies with level"),
        ("size", "Effect of size, is not reliable"),
    ],
)
def test_a_claim_goes_the_way_that_the_result_does(unfrozen, written, claim):
    configure(unfrozen, analysis__primary=[written])
    assert claim in planned(unfrozen)[0].finding[0]


def test_degrees_of_freedom_scope_and_a_failed_fit_are_taken_from_the_tests(answered, as_planned):
    dataset = pipeline.load(Request(answered, answered / "results"))
    tests = copy.deepcopy(as_planned[2])
    fit = tests["regression"]["mixed"]
    theirs = row(fit["contrasts"], level="hard", against="Easy")
    theirs |= {"df": 5, "over": "people and 6 sets"}
    chapter = preregistration_chapter(dataset, tests)
    contrast = chapter.summary["preregistration"]["comparisons"][1]
    assert math.log(contrast["high"]) == pytest.approx(
        theirs["estimate"] + stats.t.ppf(0.975, 5) * theirs["se_adjusted"]
    )
    assert "generalising over people and 6 sets" in chapter.finding[0]
    assert "people and 6 sets" in chapter.sections[0].blocks[1].shown["generalises over"].tolist()

    fit["simplified"] = True
    assert (
        "p may be too small for “Level: hard vs Easy”" in preregistration_chapter(dataset, tests).warnings[0]
    )

    fit["converged"] = False
    contrast = preregistration_chapter(dataset, tests).summary["preregistration"]["comparisons"][1]
    assert (contrast["reliable"], contrast["not_tested"]) == (None, "the mixed model did not converge")


def test_the_plans_comparisons_lead_whatever_primary_says_now(answered):
    configure(answered, analysis__primary=["size"])
    _, summary, _ = planned(answered)
    assert [one["comparison"] for one in summary["comparisons"]] == ["good", "level: hard vs easy"]
    assert list(deviations(summary)) == ["analysis.primary"]


def test_without_a_plan_they_are_said_not_to_be_frozen(unfrozen):
    configure(unfrozen, analysis__primary=["good", "god"])
    chapter, summary, _ = planned(unfrozen)
    good, unknown = summary["comparisons"]
    assert (summary["plan"], good["p_holm"], unknown["p"]) == (None, 2 * good["p"], None)
    assert "not frozen" in chapter.warnings[0]
    assert "Did you mean 'good'?" in chapter.notes[0]
    assert "planned" not in str([chapter.finding, chapter.methods, chapter.warnings])

    configure(unfrozen, analysis__primary=[])
    assert planned(unfrozen)[0] == Chapter()


@pytest.mark.parametrize("frozen", [True, False])
def test_before_anybody_has_answered(study, frozen):
    configure(study, analysis__fixed_effects=["level", "position"], analysis__primary=["good", "position"])
    if frozen:
        freeze(study)
    chapter, summary, _ = planned(study)
    assert chapter.finding[0].endswith("comparisons could be tested: nobody has answered yet.")
    assert summary["deviations"] == []


@pytest.mark.slow
def test_a_form_that_nobody_answered_still_counts(yoked, tmp_path):
    folder = tmp_path / "forms"
    yoked("new", folder, "--template", "conservativity")
    configure(folder, models={}, analysis__primary=["conservativity"], verification__scenes=6)
    yoked("lists", folder)
    freeze(folder)
    yoked("simulate", folder, "--participants", 18, "--careless", 0)
    _, summary, tests = planned(folder)
    fits = {one["form"]: one["mixed"] for one in tests["regression"]["mixed_by_form"]}
    assert {one["form"]: one["p"] for one in summary["comparisons"]} == {
        form: fit and fit["tests"][0]["p"] for form, fit in fits.items()
    }

    yoked("export", folder, "--out", tmp_path)
    answers = pd.read_csv(tmp_path / "responses.csv", dtype=str)
    answers[answers["list"].isin(["5", "6"])].to_csv(tmp_path / "nonce.csv", index=False)
    english, nonce = planned(folder, responses=[tmp_path / "nonce.csv"])[1]["comparisons"]
    assert english["not_tested"] == "no included person answered this form"
    assert nonce["p_holm"] == pytest.approx(min(1, 2 * fits["nonce"]["tests"][0]["p"]), rel=1e-3)


def test_the_report_leads_with_the_plan_and_calls_the_rest_exploratory(answered, monkeypatch):
    monkeypatch.setattr("analysis.report.output.FORMATS", {"svg": {}})
    configure(answered, analysis__rt_max_sd=2)
    report = pipeline.run(Request(answered, answered / "results"))
    assert report.summary["preregistration"]["deviations"][0]["setting"] == "analysis.rt_max_sd"
    assert report.tables["deviations"].to_numpy().tolist() == [["analysis.rt_max_sd", "3", "2.0"]]
    assert report.tables["planned_comparisons"]["rules"].tolist() == ["current", "frozen"] * 2
    page = (answered / "results" / "report.html").read_text(encoding="utf-8")
    assert page.index("Planned comparisons") < page.index("How human are the models? (exploratory)")
    assert "All other analyses were exploratory." in report.files["methods.txt"]
    assert exploratory(Chapter(finding=["It is so."])).finding == ["Exploratory: It is so."]


def test_a_stronger_negative_correlation_is_not_called_higher_without_saying_so(unfrozen):
    table = pd.read_csv(unfrozen / "others.csv")
    table.assign(ease=-table["ease"]).to_csv(unfrozen / "others.csv", index=False)
    configure(unfrozen, analysis__primary=["odd vs graded"])
    assert "(with the negative sign reversed for graded, ease)" in planned(unfrozen)[0].finding[0]
