import json
import shutil

import pytest
from markdown_it import MarkdownIt

from analysis.preregistration.freezing import freeze
from analysis.preregistration.plan import read_plans
from stimuli.support.errors import UserError
from stimuli.support.files import file_digest
from tests.analysis.preregistration.planning import configure, take_part
from tests.editing import append, replace


def files(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in (folder / "preregistration").iterdir()}


def meaning(comparison):
    return comparison.kind, *(one.label for one in comparison.methods), *comparison.term, *comparison.levels


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (" GOOD ", ("correlation", "good, answer")),
        ("odd", ("correlation", "odd, offset")),
        ("Odd,MyWay", ("correlation", "odd, my way")),
        ("odd (my way)", ("correlation", "odd, my way")),
        ("graded", ("correlation", "graded, ease")),
        ("odd (my way) VS. good", ("difference", "odd, my way", "good, answer")),
        ("Level", ("term", "level")),
        ("size * level", ("term", "level", "size")),
        ("position", ("term", "position")),
        ("level:easy vs HARD", ("contrast", "level", "Easy", "hard")),
        ("participant hand: left vs right", ("contrast", "participant_hand", "Left", "Right")),
    ],
)
def test_the_ways_to_name_a_comparison(study, written, meant):
    configure(
        study,
        analysis__primary=[written],
        analysis__fixed_effects=["level * size", "position", "participant_hand"],
        questions=[{"name": "hand", "text": "Which?", "choices": ["Left", "Right"]}],
    )
    assert [meaning(one) for one in freeze(study).plan.comparisons] == [meant]


def test_a_model_that_has_not_run_has_its_short_name(study):
    configure(study, models__language=[{"source": "hf:distilbert/distilgpt2"}], analysis__primary=[])
    assert freeze(study).plan.study.models["distilbert/distilgpt2"].short_name == "distilgpt2"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"analysis__primary": ["god"]},
            r"Did you mean 'good'\?.*odd \[baseline, offset, my way\].*level, size",
        ),
        ({"analysis__primary": ["good vs od"]}, "Did you mean 'good vs odd'"),
        ({"analysis__primary": ["level: easy vs hart"]}, "'level: Easy vs hard'.*Easy, hard, middle"),
        ({"analysis__primary": ["levl: easy vs hard"]}, "Did you mean 'level: easy vs hard'"),
        ({"analysis__primary": ["level:size"]}, "nothing in this analysis has that name"),
        ({"analysis__primary": [""]}, "nothing in this analysis has that name"),
        ({"analysis__primary": ["good vs good"]}, "two sides are the same"),
        ({"analysis__primary": ["good vs odd", "odd vs good"]}, "the same comparison as 'good vs odd'"),
        (
            {"analysis__primary": ["level"], "models__predictions": [{"file": "good.csv", "name": "level"}]},
            "could mean 'level, answer' or 'the effect of level'",
        ),
        ({"analysis__fixed_effects": ["levle"]}, "no column 'levle'"),
        ({"seed": 2}, "Run `yoked lists`"),
    ],
)
def test_a_mistake_freezes_nothing(study, changes, message):
    configure(study, **changes)
    with pytest.raises(UserError, match=message):
        freeze(study)
    assert not (study / "preregistration").exists()


def test_a_column_that_will_come_with_the_answers_is_allowed(study):
    configure(study, analysis__fixed_effects=["group"], analysis__primary=["group: old vs young"])
    frozen = freeze(study)
    assert meaning(frozen.plan.comparisons[0]) == ("contrast", "group", "old", "young")
    assert "group must come with the answers" in frozen.notes[0]


def test_a_comparison_counts_once_in_each_form_that_has_it(yoked, tmp_path):
    folder = tmp_path / "forms"
    yoked("new", folder, "--template", "conservativity")
    primary = ["LSTM (paper)", "word: all vs only", "conservativity"]
    configure(folder, analysis__primary=primary, analysis__fixed_effects=["conservativity", "word"])
    printed = yoked("freeze", folder).stdout
    (plan,) = read_plans(folder / "preregistration").intact
    assert [(one.kind, one.form) for one in plan.comparisons] == [
        *(("correlation", "english"), ("correlation", "nonce")),
        ("contrast", "english"),
        *(("term", "english"), ("term", "nonce")),
    ]
    assert "Effect of conservativity (Made-up word)" in printed
    assert plan.study.setting("verification", "examples") == 6
    assert not (folder / "predictions").exists()


def test_freezing_again_keeps_the_earlier_plan(study, yoked):
    assert "Froze plan 1" in yoked("freeze", study).stdout
    append(study / "preregistration" / "plan-1.md", "My hypotheses.")
    first = files(study)
    configure(study, title="Another title", exclusions__max_unanswered=0, experiment__wave="pilot")
    assert "Nothing has changed since plan 1" in yoked("freeze", study).stdout
    assert files(study) == first

    take_part(study, 2)
    yoked("simulate", study, "--participants", 1)
    configure(study, exclusions__max_unanswered=2)
    printed = yoked("freeze", study).stdout
    assert "after 2 people had answered in wave pilot" in printed
    assert "Changed: exclusions.max_unanswered." in printed
    assert first.items() < files(study).items()
    assert [plan.answered for plan in read_plans(study / "preregistration").intact] == [{}, {"pilot": 2}]

    (study / "preregistration" / "plan-2.md").unlink()
    yoked("freeze", study)
    assert sorted(files(study)) == ["plan-1.json", "plan-1.md", "plan-2.json", "plan-2.md"]


def test_answers_that_were_set_aside_are_not_taken_for_none(answered):
    (answered / "data" / "study.sqlite").rename(answered / "aside.sqlite")
    configure(answered, exclusions__max_catch_errors=1)
    assert freeze(answered).plan.answered is None
    assert "no longer in the study's database" in files(answered)["plan-2.md"]


def test_models_are_pinned_without_running_them(study, tmp_path, tiny_vectors):
    network, commit = tmp_path / "network", "0123456789" * 4
    network.mkdir()
    (network / "config.json").write_text("{}")
    sources = [str(tiny_vectors), "hf:nobody/nothing", f"hf:nobody/pinned@{commit}", "gensim:nothing"]
    models = {
        "vectors": [{"source": source} for source in sources],
        "language": [{"source": str(network)}],
        "skipgram": [{"corpus": str(tiny_vectors)}],
    }
    configure(study, models=models, analysis__primary=["network (terse)"])
    frozen = freeze(study)
    revisions = {name: model.revision for name, model in frozen.plan.study.models.items()}
    assert list(revisions.values())[:4] == [file_digest(tiny_vectors), None, commit, None]
    assert len(revisions["network"]) == len(revisions["skip-gram (contexts)"]) == 64
    assert sum("could not be resolved" in text for text in frozen.notes) == 2
    assert all(str(tmp_path) not in text for text in files(study).values())

    moved = shutil.copytree(network, tmp_path / "elsewhere" / "network")
    configure(study, models__language=[{"source": str(moved), "batch_size": 2}])
    assert not freeze(study).new
    (moved / "weights.bin").write_text("other")
    assert [one.setting for one in freeze(study).changes] == ["models.network.revision"]


def test_a_plan_has_no_secret_and_quotes_nobody(answered):
    secrets = ["SECRETCODE", "me@example.org", "https://study.example.org"]
    configure(
        answered,
        recruiter__completion_code=secrets[0],
        experiment__contact=secrets[1],
        experiment__url=secrets[2],
        questions=[{"name": "more", "text": f"Write to {secrets[1]}. Your code is {secrets[0]}."}],
    )
    (answered / "typed-answers.csv").write_text(
        "item,answer,counts_as,decision\na1:x1::b1,my name is Ada,y1,accept\n"
    )
    power = answered / "results" / "power"
    power.mkdir(parents=True)
    (power / "power.txt").write_text("SIMULATED pilot: ```\n40 participants\nNote: skipped my name is Ada\n")
    assert len(freeze(answered).plan.study.accepted) == 1
    written = "".join(files(answered).values()).casefold()
    assert [text for text in [*secrets, "is ada", "p001"] if text.casefold() in written] == []
    assert "is of a SIMULATED pilot" in files(answered)["plan-2.md"]


def test_the_document_answers_each_question_and_keeps_text_as_text(study, yoked):
    hostile = "<b>x</b> *y* `z` [link](http://a.b)"
    replace(study / "items.csv", "middle", hostile)
    yoked("lists", study)
    (study / "results" / "power").mkdir(parents=True)
    (study / "results" / "power" / "power.txt").write_text(f"Design\n```\n# {hostile}\n")
    models = [{"file": "good.csv", "name": hostile}]
    configure(study, title=f"{hostile}\n# Two", models__predictions=models, analysis__primary=[hostile])
    plan = freeze(study).plan
    text = files(study)["plan-1.md"]
    page = MarkdownIt().render(text)
    assert (page.count("<h1>"), page.count("<h2>")) == (1, 8)
    assert [tag for tag in ("<b>", "<em>y", "<a ", "<code>z") if tag in page] == []
    for fact in (plan.sha256, "12 usable participants", "more than 0 catch errors", "TO WRITE: the main"):
        assert fact in text
    assert (study / "results" / "power" / "power.txt").read_text().strip() in text


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda path: replace(path, '"max_catch_errors": 0', '"max_catch_errors": 1'), "was edited"),
        (lambda path: path.write_text(path.read_text()[:200]), "is damaged"),
        (lambda path: path.write_text("[]"), "is damaged"),
        (lambda path: path.write_bytes(b"\xff\x00\xfe"), "is damaged"),
        (lambda path: path.unlink(), "is missing"),
    ],
)
def test_a_spoilt_plan_is_told_and_never_replaced(study, spoil, fault):
    freeze(study)
    spoil(study / "preregistration" / "plan-1.json")
    frozen = freeze(study)
    assert frozen.plan.number == 2
    assert f"plan-1.json {fault}" in frozen.notes[0]


def test_other_spacing_and_line_ends_do_not_spoil_a_plan(study):
    plan, path = freeze(study).plan, study / "preregistration" / "plan-1.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()), indent=1), newline="\r\n")
    assert read_plans(path.parent).intact == [plan]
