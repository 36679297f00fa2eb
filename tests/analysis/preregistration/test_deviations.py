import json
import shutil
from dataclasses import replace as changed
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.load.request import Request
from analysis.preregistration.deviations import study_deviations
from analysis.preregistration.freezing import freeze
from analysis.preregistration.plan import now
from analysis.preregistration.record import record
from stimuli.study import Study
from stimuli.support.files import digest, file_digest
from tests.analysis.preregistration.planning import configure, deviations, numbers, planned, take_part
from tests.editing import append, replace

NAMES = st.lists(st.sampled_from(["level", "size"]), unique=True, max_size=1)
VALUES = {
    "seed": st.integers(1, 9),
    "design.lists": st.integers(1, 3),
    "design.order": st.sampled_from(["fixed", "per-participant"]),
    "wording.answer_label": st.sampled_from(["Your answer", "Réponse"]),
    "experiment.per_list": st.integers(0, 99),
    "experiment.timeout_minutes": st.floats(1, 99),
    "exclusions.max_catch_errors": st.integers(-1, 3),
    "exclusions.max_unanswered": st.integers(-1, 3),
    "exclusions.flags": st.lists(st.sampled_from(["pasted", "too_fast"]), max_size=1),
    "exclusions.min_median_rt_ms": st.floats(0, 999),
    "analysis.fixed_effects": NAMES,
    "analysis.random_effects": st.sampled_from(["design", "intercepts"]),
    "analysis.groups": NAMES,
    "analysis.primary": NAMES,
    "analysis.participant_slopes": NAMES,
    "analysis.item_slopes": NAMES,
    "analysis.rt_min_ms": st.floats(0, 999),
    "analysis.rt_max_sd": st.floats(1, 9),
    "analysis.waves": st.sampled_from([["main"], ["pilot"], ["main", "pilot"]]),
    "analysis.include_surplus": st.booleans(),
    "analysis.frequency_language": st.sampled_from(["en", "de"]),
    "analysis.criterion": st.floats(0.6, 1),
    "analysis.equivalence_margin": st.floats(1, 9),
    "import.columns": st.sampled_from([{}, {"response": "Answer"}]),
}


def test_any_single_change_of_a_setting_is_exactly_that_deviation(study):
    frozen, written = freeze(study), (study / "study.toml").read_text()
    plan = frozen.plan.study

    def check(name, value):
        (study / "study.toml").write_text(written)
        configure(study, **{name.replace(".", "__"): value})
        current = record(changed(frozen.dataset, study=Study(study)), Request(study, study / "results"))
        before = plan.setting(*name.rpartition(".")[::2])
        found = [(one.setting, one.frozen, one.current) for one in study_deviations(plan, current)]
        assert found == ([] if value == before else [(name, before, value)])

    given(st.sampled_from(sorted(VALUES)).flatmap(lambda name: st.tuples(st.just(name), VALUES[name])))(
        lambda change: check(*change)
    )()
    check("analysis.item_slopes", [])  # The default, but writing it changes the model.
    check("exclusions.max_unanswered", 0)


def test_the_language_of_word_frequencies_deviates_when_the_pages_language_sets_it(study):
    configure(study, wording__language="en-GB")
    freeze(study)
    take_part(study, 12)
    configure(study, wording__language="de")
    _, summary, _ = planned(study)
    assert deviations(summary) == {"analysis.frequency_language": ("en-GB", "de")}
    assert numbers(summary["under_frozen_rules"]) == pytest.approx(numbers(summary["comparisons"]))


def test_a_study_that_keeps_to_its_plan(as_planned):
    chapter, summary, _ = as_planned
    assert (summary["plan"], summary["deviations"], summary["under_frozen_rules"]) == (1, [], [])
    assert chapter.warnings == []
    assert "before anybody had answered" in chapter.methods["analysis"][0]


def test_a_setting_that_the_plans_version_lacked_counts_only_if_it_is_chosen(answered):
    path = answered / "preregistration" / "plan-1.json"
    stored = json.loads(path.read_bytes())
    del stored["sha256"], stored["study"]["settings"]["wording"]
    del stored["study"]["settings"]["analysis"]["values"]["rt_max_sd"]
    stored["yoked"] = "0.0.1"
    path.write_text(json.dumps(stored | {"sha256": digest(stored)}))
    _, summary, _ = planned(answered)
    assert summary["deviations"] == []
    assert "frozen with yoked 0.0.1" in summary["unchecked"][0]
    configure(answered, analysis__rt_max_sd=2)
    assert deviations(planned(answered)[1]) == {"analysis.rt_max_sd": (None, 2)}


def accept(folder):
    (folder / "typed-answers.csv").write_text(
        "item,answer,counts_as,decision\na2:x2::b2,my name is ada,y2,accept\n"
    )


def edit_items(folder):
    replace(folder / "items.csv", "b0,y0,Easy", "b0,other,hard")
    replace(folder / "items.csv", "a1,x1,b1,y1,Easy,small,\n", "")
    append(folder / "items.csv", "n,nn,m,mm,Easy,big,")


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (
            lambda folder: configure(folder, exclusions__max_catch_errors=1),
            {"exclusions.max_catch_errors": 1},
        ),
        (
            lambda folder: configure(folder, analysis__fixed_effects=["size"]),
            {"analysis.fixed_effects": ["size"]},
        ),
        (accept, {"typed-answers.csv": "1 accepted since, and 0 no longer"}),
        (
            lambda folder: replace(folder / "words.csv", "why", "why|my name is ada"),
            {"words.csv": "1 word: 1 changed in synonyms (y0)"},
        ),
        (
            edit_items,
            {
                "items.csv": "31 items: 1 added (n:nn::m); 1 removed (a1:x1::b1); "
                "1 changed in b_star, level (a0:x0::b0)"
            },
        ),
    ],
)
def test_the_frozen_rules_give_the_result_as_it_was(answered, as_planned, edit, expected):
    edit(answered)
    chapter, summary, _ = planned(answered)
    found = {name: value for name, (_, value) in deviations(summary).items() if name != "experiment.per_list"}
    assert found == expected
    before = numbers(as_planned[1]["comparisons"])
    assert numbers(summary["under_frozen_rules"]) == pytest.approx(before, rel=1e-6)
    assert numbers(summary["comparisons"]) != pytest.approx(before, rel=1e-6)
    assert next(iter(expected)) in chapter.warnings[0]
    assert chapter.opening[0].shown["rules"].tolist() == ["current", "frozen"] * 2


def test_a_conclusion_that_rests_on_a_deviation_is_said_to(answered):
    configure(answered, exclusions__max_catch_errors=1)
    chapter, summary, _ = planned(answered)
    assert chapter.finding[0] == "None of the 2 planned comparisons is reliable after correction."
    assert "under the frozen rules, 2 of the 2 planned comparisons are reliable" in chapter.finding[1]
    assert deviations(summary)["experiment.per_list"] == (
        "12 usable participants (12 a list)",
        "24 included (24 a list)",
    )


def test_an_acceptance_that_was_withdrawn_is_restored_from_its_hash(study):
    accept(study)
    freeze(study)
    take_part(study, 12)
    before = planned(study)[1]
    (study / "typed-answers.csv").unlink()
    after = planned(study)[1]
    assert deviations(after) == {
        "typed-answers.csv": ("1 accepted answer", "0 accepted since, and 1 no longer")
    }
    assert numbers(after["under_frozen_rules"]) == pytest.approx(numbers(before["comparisons"]))


def test_items_that_people_got_count_although_the_edit_was_undone(study, yoked, tmp_path):
    freeze(study)
    original = shutil.copytree(study, tmp_path / "original")
    replace(study / "items.csv", "a1,x1,b1,y1", "a1,x1,new,y1")
    yoked("lists", study)
    take_part(study, 12)
    shutil.copytree(original, study, dirs_exist_ok=True)
    assert [row["current"] for row in planned(study)[1]["deviations"]] == [
        "1 answered but not in the plan (a1:x1::new)",
        "1 planned as a test but answered by nobody (a1:x1::b1)",
    ]


def test_what_people_were_shown_is_listed_and_not_restored(answered):
    append(answered / "pages" / "instructions.md", "Hurry.")
    append(answered / "pages" / "debrief.md", "Thanks.")
    replace(answered / "lists" / "list_1.csv", "\n1,1,", "\n1,99,")
    configure(answered, questions=[{"name": "age", "text": "Age?"}])
    _, summary, _ = planned(answered)
    assert list(deviations(summary)) == ["questions.age", "lists/list_1.csv", "pages/instructions.md"]
    assert summary["under_frozen_rules"] == []
    assert "cannot be undone" in summary["not_restored"][0]


def test_a_changed_model_has_no_result_under_the_frozen_rules(answered):
    before = file_digest(answered / "good.csv")
    replace(answered / "good.csv", "y0", "no")
    chapter, summary, _ = planned(answered)
    assert deviations(summary) == {"models.good.revision": (before, file_digest(answered / "good.csv"))}
    assert [row["reliable"] for row in summary["comparisons"]] == [True, True]
    assert [row["reliable"] for row in summary["under_frozen_rules"]] == [None, True]
    assert "as far as they can be restored" in chapter.finding[1]


def test_flags_deviate(answered, yoked, tmp_path):
    _, summary, _ = planned(answered, vectors=["none"])
    assert {"--vectors", "models.good"} < set(deviations(summary))
    assert summary["comparisons"][0]["not_tested"] == "good was left out of this analysis"
    assert planned(answered, waves=["main"])[1]["deviations"] == []

    yoked("export", answered, "--out", tmp_path / "export")
    chapter, summary, _ = planned(answered, responses=[tmp_path / "export" / "responses.csv"])
    assert deviations(summary) == {"--responses": ("the study's own answers", "responses.csv")}
    assert "cannot tell whether they are older than the plan" in chapter.warnings[0]
    assert "before anybody" not in str([chapter.methods, chapter.sections[0].blocks[0]])


def test_another_wave_is_shown_beside_the_planned_one(answered, as_planned):
    configure(answered, experiment__wave="late")
    take_part(answered, 4, seed=2)
    _, summary, _ = planned(answered, waves=["late"])
    assert deviations(summary)["--wave"] == (["main"], ["late"])
    assert numbers(summary["under_frozen_rules"]) == pytest.approx(numbers(as_planned[1]["comparisons"]))


def test_rules_that_cannot_be_applied_do_not_stop_the_report(study):
    freeze(study)
    configure(study, experiment__wave="pilot")
    take_part(study, 3)
    chapter, summary, _ = planned(study, waves=["pilot"])
    assert summary["under_frozen_rules"][0]["not_tested"].endswith("Nobody has answered in wave main")
    assert "none of the 2 planned comparisons could be tested" in chapter.finding[1]


def test_freezing_again_after_the_answers_hides_nothing(answered, as_planned):
    configure(answered, exclusions__max_catch_errors=1, experiment__per_list=24, analysis__primary=["size"])
    freeze(answered)
    chapter, summary, _ = planned(answered)
    assert (summary["plan"], {row["plan"] for row in summary["deviations"]}) == (2, {1})
    assert {"exclusions.max_catch_errors", "analysis.primary"} < set(deviations(summary))
    assert numbers(summary["under_frozen_rules"]) == pytest.approx(numbers(as_planned[1]["comparisons"]))
    assert [plan["answered"] for plan in summary["plans"]] == [[], [{"wave": "main", "participants": 24}]]
    assert chapter.finding[0].startswith("By a plan frozen after 24 people had answered")
    assert chapter.finding[1].startswith("By the earlier plan 1")
    assert chapter.warnings[0] == "Plan 2 was frozen after 24 people had answered in wave main."


def test_a_plan_that_was_revised_after_a_pilot_is_followed_and_the_revision_told(study):
    configure(study, experiment__wave="pilot")
    freeze(study)
    take_part(study, 2)
    configure(study, experiment__wave="main", exclusions__max_unanswered=1)
    freeze(study)
    take_part(study, 12, seed=2)
    chapter, summary, _ = planned(study)
    assert (summary["plan"], summary["deviations"]) == (2, [])
    assert [row["setting"] for row in summary["revisions"]] == ["exclusions.max_unanswered"]
    assert chapter.warnings == [
        "Plan 2 was frozen after 2 people had answered in wave pilot, whom this analysis leaves out.",
        "Changed since plan 1, the last before any answer: exclusions.max_unanswered.",
    ]


def test_a_plan_frozen_away_from_the_database_is_dated_by_it(answered, study, monkeypatch):
    monkeypatch.setattr("analysis.preregistration.freezing.now", lambda: now() + timedelta(seconds=2))
    assert freeze(study).plan.answered == {}
    shutil.copytree(study / "preregistration", answered / "preregistration", dirs_exist_ok=True)
    assert planned(answered)[0].warnings == ["Plan 1 was frozen after 24 people had answered in wave main."]


def test_an_edited_plan_is_not_followed(answered):
    append(answered / "preregistration" / "plan-1.md", "Editing this is expected.")
    replace(answered / "preregistration" / "plan-1.json", '"max_catch_errors": 0', '"max_catch_errors": 1')
    chapter, summary, _ = planned(answered)
    assert (summary["plan"], list(deviations(summary))) == (None, ["preregistration/plan-1.json"])
    assert "no longer matches its hash" in chapter.warnings[0]
    assert chapter.finding[0].startswith("With no frozen plan")


def test_a_shared_data_set_keeps_to_the_plan_too(study, yoked, tmp_path):
    configure(study, experiment__contact="me@example.org", import__columns={"response": "Answer"})
    append(study / "pages" / "instructions.md", "Write to me@example.org.")
    freeze(study)
    take_part(study, 12)
    _, own, _ = planned(study)
    yoked("export", study, "--format", "psychds", "--out", tmp_path / "shared")
    _, shared, _ = planned(tmp_path / "shared")
    assert (shared["plans"], shared["deviations"]) == (own["plans"], [])
    assert numbers(shared["comparisons"]) == pytest.approx(numbers(own["comparisons"]), rel=1e-4)
