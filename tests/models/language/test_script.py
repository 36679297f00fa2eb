"""What a model is given, and how its text is read. No network runs here."""

import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.language.prompts import BUILT_IN, PromptBuilder, dialogue
from models.language.tokens import ENDINGS, Tokeniser, first_phrase
from models.registry import study_models
from stimuli.lists.files import read_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from tests.editing import append, replace, without_models


def with_model(folder, settings='source = "hf:distilbert/distilgpt2"'):
    without_models(folder)
    append(folder / "study.toml", f"[[models.language]]\n{settings}")
    return folder


def test_an_analogy_comes_after_the_studys_own_page_and_practice(folder):
    (folder / "pages" / "instructions.md").write_text("Mind {item} and {0}. <!-- secret -->")
    append(folder / "study.toml", '[wording]\nanalogy = "{a} : {a_star} :: {b} :"\nagree = "Ja"')
    item = {"item": "x", "a": "{b}", "a_star": "Some", "b": "{instructions}"}
    assert PromptBuilder(Study(folder)).dialogue(BUILT_IN["plain"], item).text == (
        "Mind {item} and {0}.\n\nman : woman :: king : queen\n\ncat : cats :: dog : dogs\n\n"
        "up : down :: left : right\n\nwalk : walked :: jump : jumped\n\n{b} : Some :: {instructions} :"
    )


def test_practice_becomes_turns_and_is_left_out_without_its_placeholder():
    asked = dialogue("{instructions}\n{practice}\nQ {item} { }", "Go.", [("one", "1")], "two")
    assert [tuple(message.values()) for message in asked.messages] == [
        ("user", "Go.\nQ one { }"),
        ("assistant", "1"),
        ("user", "Q two { }"),
    ]
    assert dialogue("{instructions} {item}?", "Go.", [("one", "1")], "two").text == "Go. two?"


@pytest.mark.slow
def test_a_chat_template_gets_the_same_date_every_day():
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    inner = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.WordLevel({"a": 0}, "a")))
    inner.chat_template = "Today: {{ strftime_now('%d %b %Y') }}. {{ messages[0].content }}"
    settings = SimpleNamespace(is_encoder_decoder=False, eos_token_id=None)
    tokeniser = Tokeniser(inner, SimpleNamespace(config=settings, generation_config=settings), chat=True)
    assert tokeniser.shown(dialogue("{item}", "", [], "Well?")) == "Today: 26 Jul 2024. Well?"


def test_each_verification_item_gets_what_its_lists_showed_and_never_the_meaning(tmp_path):
    study = new_study(tmp_path / "study", "conservativity")
    builder = PromptBuilder(study)
    for table in read_lists(study).values():
        rows = table.to_dict("records")
        seen = [row for row in rows if row["kind"] == "practice"]
        for item in (row for row in rows if row["kind"] == "test"):
            asked = builder.dialogue(BUILT_IN["plain"], item)
            assert asked.turns[1::2] == tuple(row["truth"].title() for row in seen)
            for turn, row in zip(asked.turns[::2], [*seen, item], strict=True):
                assert turn.endswith(study.task.as_text(row, study))
            assert ("made-up word" in asked.text) == (item["form"] == "nonce")
            if item["form"] == "nonce":
                assert not {"all", "only", "not", "<!--"} & set(asked.text.lower().split())
    assert builder.dialogue(BUILT_IN["plain"], item | {"word": "blick"}) is None


def test_a_scene_in_words_and_translated_answers():
    study = Study.template("conservativity")
    task, study.settings["wording"] = study.task, {"true_label": "Stimmt", "false_label": "Nein"}
    assert task.as_text({"sentence": "It is.", "scene": "XAOB"}, study) == (
        "It is.\nA picture of: blue circle, yellow circle, yellow square, blue square.\nStimmt / Nein?"
    )
    assert [task.from_text(text, study) for text in ("STIMMT", "nein", "Hm")] == ["true", "false", "Hm"]
    assert task.spellings("false", study) == ["Nein", "false", "no"]


@pytest.mark.parametrize(
    ("raw", "phrase"),
    [
        (" queen\nman is", "queen"),
        ("\n\n**No one**, I think", "No one"),
        (' "can\'t".', "can't"),
        ("'no-one'", "no-one"),
        ("True (since", "True"),
        ("answer: never.", "never"),
        ("3.5. Next", "3.5"),
        ("-1", "-1"),
        (" can not", "can not"),
        ("The answer is queen", "The answer is queen"),
        ("?", ""),
    ],
)
def test_the_first_phrase(raw, phrase):
    assert first_phrase(raw, "Answer:") == phrase


def test_a_word_that_starts_like_the_cue_is_kept():
    assert first_phrase("Always", "A") == "Always"


@pytest.mark.slow
@given(st.from_regex(r"[a-z]+([ '-][a-z]+)?", fullmatch=True), st.sampled_from(ENDINGS), st.text())
def test_whatever_ends_an_answer_for_the_probability_ends_the_free_answer(answer, ending, rest):
    assert first_phrase(f" {answer}{ending} {rest}") == answer


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('prompts = ["plane"]', "'plane' is neither a built-in prompt"),
        ("prompts = []", "the list is empty"),
        ('prompt_texts.mine = "{itme}"', "Did you mean {item}?"),
        ('prompt_texts.mine = "{instructions}"', "has no {item}"),
        ('prompt_texts.mine = "{item} {practice}"', "before {item}"),
        ('prompt_texts.plain = "{item}"', "a name of its own"),
    ],
)
def test_a_faulty_prompt_is_named(folder, yoked, settings, message):
    assert message in yoked("predict", with_model(folder, f'source = "x"\n{settings}'), status=2).stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "matters"),
    [
        ("mine.txt", "Now", "Next", True),
        ("pages/instructions.md", "best guess", "guess", True),
        ("items.csv", "queen", "empress", True),
        ("words.csv", "always", "Always", True),
        ("study.toml", "[design]", '[wording]\nanalogy = "{a} {a_star} {b}"\n[design]', True),
        ("lm/config.json", "{}", "{ }", True),
        ("pages/debrief.md", "#", "##", False),
        ("study.toml", 'source = "lm"', 'source = "lm"\nbatch_size = 2', False),
    ],
)
def test_the_fingerprint_follows_what_the_model_reads(folder, file, old, new, matters):
    (folder / "lm").mkdir()
    (folder / "lm" / "config.json").write_text("{}")
    (folder / "mine.txt").write_text("Now {item}", encoding="utf-16")
    with_model(folder, 'source = "lm"\nprompts = ["mine.txt"]')
    before = study_models(Study(folder))[0].fingerprint()
    assert before["prompts"] == [{"name": "mine", "text": "Now {item}"}]
    (folder / "mine.txt").write_text("Now {item}\r\n", newline="")
    replace(folder / file, old, new)
    assert (study_models(Study(folder))[0].fingerprint() != before) == matters


def test_without_transformers_the_model_is_missing(folder, yoked, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    printed = yoked("predict", with_model(folder), status=2).stderr
    assert "Missing model distilbert/distilgpt2" in printed
    assert "pip install transformers" in printed
