import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from analysis.power.design import study_design
from analysis.power.plan import read_pilot
from stimuli.scaffold import new_study
from stimuli.study import Study

pytestmark = [pytest.mark.slow, pytest.mark.drawn]

CONTRAST = ("--contrast", "target_domain", "person", "time")


@pytest.fixture(autouse=True)
def few_analysed(monkeypatch):
    monkeypatch.setattr("analysis.power.simulation.ANALYSED", 6)


def pilot_file(folder, people):
    """Everybody answers every test item. The last person leaves blanks, and so is excluded."""
    rng, items = np.random.default_rng(1), Study(folder).items.query("kind == 'test'")
    logits = 1 - 1.5 * items["target_domain"].eq("time") + rng.normal(0, 0.5, len(items))
    tables = [
        items.assign(
            participant=person,
            simulated=True,
            response=items["b_star"].where(rng.random(len(items)) < expit(logits + rng.normal(0, 1.2)), "x"),
        )
        for person in range(people)
    ]
    tables[-1]["response"] = ""
    pd.concat(tables).to_csv(folder / "pilot.csv", index=False)
    return folder / "pilot.csv"


def test_stated_effects(yoked, folder):
    printed = yoked("power", folder, *CONTRAST, "--accuracies", 0.85, 0.55, "--max-participants", 50).stdout
    out = folder / "results" / "power"
    table = pd.read_csv(out / "power.csv").query("measure == 'contrast power' and value >= 0.8").iloc[0]
    assert f"{table['participants']} usable participants ({table['per_list']:.0f} a list)" in printed
    assert "--accuracies 0.85 0.55 (stated)" in printed and "--item-sd 0.6 (default)" in printed
    assert "corrected for 15 pairs of levels" in printed and "--models 4 (the study's)" in printed
    assert {path.suffix for path in out.iterdir()} == {".csv", ".txt", ".svg", ".pdf", ".png"}
    assert "SIMULATED" not in printed + (out / "power.svg").read_text()


def test_a_pilot_recovers_what_was_planted(folder):
    study = Study(folder)
    found = read_pilot(study, study_design(study, CONTRAST[1:], None), [pilot_file(folder, 80)], []).estimates
    assert found["participant_sd"] == pytest.approx(1.2, abs=0.2)
    assert found["item_sd"] == pytest.approx(0.5, abs=0.1)
    assert found["slope_sd"] < 0.3
    assert found["accuracies"] == pytest.approx((0.68, 0.41), abs=0.07)
    assert found["excluded"] == pytest.approx(1 / 80)


def test_a_simulated_pilot_is_marked_and_too_few_items_are_named(yoked, folder):
    flags = ("--responses", pilot_file(folder, 8), "--accuracies", 0.7, 0.68, "--max-participants", 15)
    printed = yoked("power", folder, *CONTRAST, *flags, "--out", folder / "out").stdout
    assert printed.startswith("SIMULATED") and "Items, not people, limit power" in printed
    assert all(
        "SIMULATED" in (folder / "out" / f"power.{kind}").read_text() for kind in ("csv", "svg", "txt")
    )


def test_forms_are_kept_apart(tmp_path):
    study = new_study(tmp_path / "study", "conservativity")
    english, nonce = (study_design(study, None, where) for where in (None, ("form", "Nonce")))
    assert (english.where, english.within, len(english.lists)) == (("form", "english"), True, 4)
    assert (nonce.within, len(nonce.lists)) == (False, 2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--contrast target_domian person time", "Did you mean 'target_domain'"),
        ("--contrast target_domain person tiem", "Did you mean 'time'"),
        ("--contrast target_domain time Time", "two different levels"),
        ("--where target_domain time", "do not differ in target_domain"),
        ("--accuracies 75 60", "not in the range"),
        ("--item-sd 6", "in log-odds"),
        ("--means 4 3", "State the effect with --accuracies"),
        ("--item-sd nan", "not a number"),
        ("--max-participants 3", "at least 10"),
        ("--pilot", "yoked simulate"),
    ],
)
def test_mistakes(yoked, folder, flags, cause):
    assert cause in yoked("power", folder, *flags.split(), status=2).stderr
    assert not (folder / "results").exists()
