import math
from dataclasses import replace

import pandas as pd
import pytest
from scipy import stats

from analysis.settings import AnalysisSettings
from analysis.tasks.verification.chapter import properties
from analysis.tasks.verification.figures import learning_figure
from analysis.tasks.verification.finding import finding
from analysis.tasks.verification.gaps import MEASURES, condition_gaps, families
from analysis.tasks.verification.mhasawade import beside_the_paper
from analysis.tasks.verification.networks import analyse_design, analyse_designs, censored_median
from analysis.tasks.verification.sentences import design_sentences
from analysis.tasks.verification.styles import quantifier_styles
from stimuli.tasks.verification.quantifiers import PAPER, Quantifier
from tests.analysis.tasks.verification.planted import planted_run

DEFAULTS = AnalysisSettings()


def at_the_end(table):
    return table[table["measure"] == "at the last step"]


@pytest.fixture(scope="module")
def sloped():
    return analyse_design(planted_run(size=30, slope=2), DEFAULTS)


def test_a_planted_slope_is_recovered_with_its_sign(sloped):
    assert sloped.pair == ("all", "only")
    gaps = at_the_end(sloped.gaps)
    assert list(gaps["condition"]) == list("abcde")
    assert list(gaps["gap"]) == pytest.approx([4, 2, 0, -2, -4], abs=0.7)
    assert list(gaps["verdict"].iloc[::2]) == ["all ahead", "equivalent", "only ahead"]
    assert list(sloped.slopes["slope"]) == pytest.approx([2, 1], abs=0.2)


def test_steps_between_sets_are_shown_and_no_effect_of_each_word_is_claimed():
    run = planted_run(last=101)
    curves = run.tables["curves"]
    planted = dict(zip("edcba", (-0.09, 0.03, -0.03, 0.07, 0.07), strict=True))
    curves["accuracy"] += curves["quantifier"].eq("all") * curves["condition"].map(planted)
    design = analyse_design(run, DEFAULTS)
    steps = at_the_end(design.set_steps)
    assert list(steps["change"]) == pytest.approx([12, -6, 10, 0], abs=1.5)
    assert list(steps["p_holm"] < 0.05) == [True, True, True, False]
    assert list(steps.iloc[0][["from", "to", "removed", "added"]]) == ["e", "d", "exactly half BA", "not all"]
    last = 100 * curves.query("step == 101").pivot_table("accuracy", ["condition", "network"], "quantifier")
    gaps = last["all"] - last["only"]
    welch = stats.ttest_ind(gaps["d"], gaps["e"], equal_var=False).confidence_interval()
    assert list(steps.iloc[0][["low", "high"]]) == pytest.approx(list(welch))
    said = " ".join(design_sentences(design, DEFAULTS))
    assert "3 of 4 reliable" in said
    assert "these sets alone" in said
    assert "Each conservative" not in said
    (sentence,) = finding([design], pd.DataFrame(columns=["form", "p"]), "People")
    assert "better on “all” than on “only” when 1, 3 or 4 of their 4" in sentence
    assert "worse when 0 or 2 were; this holds for these sets of words" in sentence


@pytest.mark.parametrize(
    ("p", "said"),
    [
        ((0.03, 0.04), ["did not do reliably better or worse", "in English or with the made-up word."]),
        ((0.01, 0.04), ["did 8 points better", "in English, and did 12 points worse with the made-up word."]),
        ((0.5, 0.01), ["did 12 points worse", "word, and did not do reliably better or worse in English."]),
    ],
)
def test_peoples_finding_is_corrected_for_the_forms(p, said):
    gaps = pd.DataFrame({"form": ["english", "english", "nonce"], "gap": [8, 30, -12], "p": [p[0], 0, p[1]]})
    (sentence,) = finding([], gaps, "People")
    assert sentence.startswith(f"People {said[0]} on this study's conservative quantifiers")
    assert sentence.endswith(said[1])


def test_a_quantifier_looks_the_same_in_every_design():
    whole = planted_run(size=2, last=51)
    fewer = {name: table[~table["quantifier"].str.startswith("not")] for name, table in whole.tables.items()}
    styles = quantifier_styles((one.name, one.conservative) for one in PAPER)
    figures = [
        learning_figure(analyse_design(run, DEFAULTS), styles)
        for run in (whole, replace(whole, tables=fewer))
    ]
    first, second = (
        {line.get_label(): (line.get_color(), line.get_linestyle()) for line in figure.legends[0].get_lines()}
        for figure in figures
    )
    assert second.items() < first.items()
    assert len(set(first.values())) == len(first) == 11


def test_the_families_are_the_papers_and_each_test_is_scipys(sloped):
    found = families(sloped.tests)
    assert list(found["tests"]) == [305, 183, 183]
    assert list(found["alpha"].round(6)) == [0.000164, 0.000273, 0.000273]
    curves = sloped.run.tables["curves"].query("condition == 'b' and step == 1501")
    wide = curves.pivot(index="network", columns="quantifier", values="accuracy").astype(float)
    tests = sloped.tests.query("condition == 'b' and step == 1501")
    assert len(tests) == 2
    for test in tests.itertuples():
        expected = stats.ttest_rel(wide[test.first], wide[test.second])
        assert (test.t, test.p) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-3)


def test_a_test_must_pass_the_corrected_level():
    tests = analyse_design(planted_run(gap=1.2), DEFAULTS).tests.query("first == 'all'")
    assert tests["p"].between(0.05 / 305, 0.05).any()
    assert tests["significant"].equals(tests["p"] < 0.05 / 305)


@pytest.mark.parametrize(("mean", "verdict"), [(6, "inconclusive"), (9, "all ahead")])
def test_a_word_is_ahead_only_after_correcting_for_the_conditions(mean, verdict):
    gaps = pd.DataFrame(
        {"condition": name, "conservative_words": 0} | dict.fromkeys(MEASURES, mean + noise)
        for name in "abcde"
        for noise in (-6, -4, 0, 0, 4, 6)
    )
    found = condition_gaps(gaps, ("all", "only"), set("abcde"), 2)
    assert (found["p"] < 0.05).all()
    assert set(found["verdict"]) == {verdict}


def test_networks_at_the_base_rate_support_no_claim():
    design = analyse_design(planted_run("paper", rise=0), DEFAULTS)
    assert not design.by_condition["beats_baselines"].any()
    assert set(design.gaps["verdict"]) == {"no claim"}
    assert design.gaps["equivalence_p"].isna().all()
    assert not design.tests["significant"].any()
    assert "have not beaten the baselines on any quantifier" in " ".join(design_sentences(design, DEFAULTS))


def test_beating_the_majority_is_not_enough_and_one_word_is():
    run = planted_run()
    baselines = run.tables["baselines"]
    baselines.loc[baselines["condition"].eq("a") | baselines["quantifier"].eq("only"), "length_only"] = 0.95
    design = analyse_design(run, DEFAULTS)
    assert list(at_the_end(design.gaps)["verdict"]) == ["no claim", *["equivalent"] * 4]
    assert design.by_quantifier.set_index("quantifier").loc["only", "gain"] == pytest.approx(-5, abs=0.5)


def test_the_margin_and_the_criterion_are_settings():
    design = analyse_design(planted_run(), AnalysisSettings(equivalence_margin=0.1, criterion=0.85))
    assert "equivalent" not in set(at_the_end(design.gaps)["verdict"])
    table = design.by_quantifier.set_index("quantifier")
    assert table.loc["all", "steps_to_criterion"] == pytest.approx(3001 * 0.35 / 0.4, abs=50)
    assert table.loc[["all", "most AB"], "reached_criterion"].tolist() == [60, 0]
    assert math.isnan(table.loc["most AB", "steps_to_criterion"])


def test_networks_that_never_get_there_count_in_the_median():
    assert censored_median(pd.Series([1, 51, 101, None, None])) == 101
    assert censored_median(pd.Series([1, 51, None, None])) == 51
    assert math.isnan(censored_median(pd.Series([1, 51, None, None, None])))


def test_one_network_a_condition_shows_nothing():
    design = analyse_design(planted_run(size=1, last=101), DEFAULTS)
    assert set(design.gaps["verdict"]) == {"no claim"}


def test_the_paper_is_shown_only_beside_its_design_and_tested_to_step_3001(sloped):
    assert not beside_the_paper([sloped]).blocks
    longer = analyse_design(planted_run("paper", size=3, last=4001, rise=0), DEFAULTS)
    rows = beside_the_paper([sloped, longer]).blocks[1].data.to_numpy().tolist()
    assert ["“all”", "mean", "91.17%", "91.10%", "91.10%"] in rows
    assert ["“all” against “only”", "significant t-tests", "0 of 305", "0 of 305", ""] in rows


def test_two_models_of_one_design_go_by_their_own_names():
    runs = [replace(planted_run(size=2, last=51), name=name) for name in ("small", "large")]
    assert [design.name for design in analyse_designs(runs, DEFAULTS)] == ["small", "large"]


def test_properties_reach_the_mirror_of_an_own_quantifier():
    defined = {one.name: one for one in (*PAPER, Quantifier("all but one", "a_only == 1"))}
    table = properties(defined, {"all", "only", "mirror of all but one"}).drop(columns="true_when")
    assert table.to_numpy().tolist() == [
        ["all", True, "decreasing", "increasing"],
        ["only", False, "increasing", "decreasing"],
        ["mirror of all but one", False, "none", "none"],
    ]


def test_a_significant_sliver_over_the_base_rate_is_not_learning():
    design = analyse_design(planted_run("paper", size=60, rise=0.004), DEFAULTS)
    assert (design.by_quantifier.query("role == 'testing'")["gain_low"] > 0).all()
    assert set(design.gaps["verdict"]) == {"no claim"}
