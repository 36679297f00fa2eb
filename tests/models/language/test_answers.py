"""Real models, against transformers' own decoding and a token-by-token sum with no cache or batch."""

import json
import math
import shutil
from functools import cache

import pytest
import torch
import transformers

from models import loading
from models.cache import run_models
from models.language.decoder import CachedPrefix, Decoder, DecodingRequest
from models.language.tokens import Tokeniser
from models.registry import study_models
from stimuli.study import Study
from tests.editing import append, replace, without_models

pytestmark = [pytest.mark.slow, pytest.mark.network]

GPT, T5, CHAT = "distilbert/distilgpt2", "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
MARKS = tuple('\n\r.,;:!?()"“”«»*`…。，；：！？')
ANALOGIES = """kind,a,a_star,b,b_star
practice,cat,cats,dog,dogs
test,man,men,zebra,zebras|Zebras
test,boy,boys,car,cars
test,cup,cups,hat,hats
test,a very tall and very old oak tree,very tall and very old oak trees,box,
"""
SCENES = """kind,sentence,scene,truth
practice,There is a square.,AX,false
test,There is a circle.,AB,true
test,All are blue.,A,false
"""


def make_study(folder, source, settings="", task="analogy", items=ANALOGIES):
    (folder / "pages").mkdir(parents=True)
    (folder / "pages" / "instructions.md").write_text("Answer.")
    (folder / "items.csv").write_text(items)
    (folder / "study.toml").write_text(
        f'format = 1\ntask = "{task}"\n[verification]\nforms = []\n[[models.language]]\n'
        f"source = '{source}'\nprompts = ['plain']\nanswer_tokens = 4\ndevice = 'cpu'\n{settings}\n"
    )
    return folder


def predict(folder):
    study = Study(folder)
    tests = study.items[study.items["kind"] == "test"]
    found, missing = run_models(study_models(study), tests, folder / "predictions")
    return found[0] if found else next(iter(missing.values()))


@torch.inference_mode()
def next_token(network, prompt, written):
    if network.config.is_encoder_decoder:
        output = network(input_ids=torch.tensor([prompt]), decoder_input_ids=torch.tensor([[0, *written]]))
    else:
        output = network(input_ids=torch.tensor([[*prompt, *written]]), logits_to_keep=1)
    return output.logits[0, -1].double().softmax(0)


def stepwise(network, prompt, answers, endings):
    total, after = 0.0, cache(lambda written: next_token(network, prompt, written))
    for tokens in answers:
        steps = [after(tokens[:at]) for at in range(len(tokens) + 1)]
        total += math.prod(step[token] for step, token in zip(steps, tokens, strict=False)) * sum(
            steps[-1][endings].tolist()
        )
    return float(total)


def by_hand(repo, text, special=True):
    """The greedy reply, and a function from written answers to their total probability."""
    network, tokeniser = loading.load(repo, on_cpu=True)
    prompt = tokeniser.encode(text, add_special_tokens=special)
    endings = [
        token
        for token in range(len(tokeniser))
        if tokeniser.decode([token]).lstrip(" \t").startswith(MARKS)
        or token == tokeniser.eos_token_id
        or (token in tokeniser.added_tokens_decoder and token != tokeniser.unk_token_id)
    ]
    output = network.generate(torch.tensor([prompt]), max_new_tokens=4, do_sample=False)[0]
    reply = output[1:] if network.config.is_encoder_decoder else output[len(prompt) :]

    def probability(*texts):
        ways = {
            tuple(tokeniser.encode(s + text, add_special_tokens=False)) for text in texts for s in ("", " ")
        }
        return stepwise(network, prompt, ways, endings)

    return tokeniser.decode(reply, skip_special_tokens=True), probability


@pytest.mark.parametrize("repo", [GPT, T5])
def test_a_word_of_several_tokens_in_a_batch_and_alone(tmp_path, repo):
    table = predict(make_study(tmp_path / "batched", f"hf:{repo}")).table
    reply, probability = by_hand(
        repo, "Answer.\n\ncat is to cats as dog is to dogs\n\nman is to men as zebra is to"
    )
    assert table["probability"][0] == pytest.approx(
        probability("zebras", "Zebras", "ZEBRAS"), rel=1e-3, abs=0
    )
    assert table["raw"][0].strip() and reply.strip().startswith(table["raw"][0].strip())
    assert table["covered"].all()
    assert table["probability"].isna().tolist() == [False, False, False, True]
    alone = predict(make_study(tmp_path / "alone", f"hf:{repo}", "batch_size = 1")).table
    assert alone["raw"].tolist() == table["raw"].tolist()
    assert alone["probability"][:3].tolist() == pytest.approx(
        table["probability"][:3].tolist(), rel=1e-3, abs=0
    )


def test_a_chat_model_gets_its_template(tmp_path):
    found = predict(make_study(tmp_path, f"hf:{CHAT}", items=ANALOGIES.replace("zebras|Zebras", "42")))
    text = found.provenance["examples"][0]["text"]
    assert text.endswith(
        "user\nAnswer.\n\ncat is to cats as dog is to<|im_end|>\n<|im_start|>assistant\ndogs<|im_end|>\n"
        "<|im_start|>user\nman is to men as zebra is to<|im_end|>\n<|im_start|>assistant\n"
    )
    reply, probability = by_hand(CHAT, text, special=False)
    assert found.table["raw"][0] == reply
    assert found.table["probability"][0] == pytest.approx(probability("42"), rel=1e-3, abs=0)
    assert found.provenance["chat_template"] and not found.provenance["gpu"]


def test_true_and_false_are_also_weighed_against_each_other(tmp_path):
    found = predict(make_study(tmp_path, f"hf:{T5}", task="verification", items=SCENES))
    _, probability = by_hand(T5, found.provenance["examples"][0]["text"])
    true = probability("true", "True", "TRUE", "yes", "Yes", "YES")
    false = probability("false", "False", "FALSE", "no", "No", "NO")
    row = found.table.iloc[0]
    assert row["probability"] == pytest.approx(true, rel=1e-3)
    assert float(row["forced_probability"]) == pytest.approx(true / (true + false), rel=1e-3)
    assert row["forced_choice"] == ("true" if true > false else "false")
    assert len(found.provenance["settings"]["revision"]) == 40


@pytest.fixture(scope="module")
def gpt_tokeniser():
    return transformers.AutoTokenizer.from_pretrained(GPT)


def tiny(family, **more):
    """Untrained, for the kinds of network of which no small one is published."""
    torch.manual_seed(1)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=50257, initializer_range=0.5, **sizes, **more
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.mark.parametrize(
    ("family", "more"), [("mistral", {"sliding_window": 3, "num_key_value_heads": 1}), ("mamba", {})]
)
def test_a_sliding_window_and_a_recurrent_state_fork_safely(gpt_tokeniser, family, more):
    network = tiny(family, **more)
    tokeniser = Tokeniser(gpt_tokeniser, network, chat=False)
    reader = CachedPrefix.new(network, 1)
    reader.feed(torch.tensor([[50]]))
    assert (reader.cache is not None) == (family == "mistral")
    answers = [(7,), (8, 9, 70), (8, 71)]
    questions = [
        DecodingRequest((50, 51, 52, 53, 54, *own), answers) for own in ((), (60, 61), (62, 63), (60,))
    ]
    replies = dict(Decoder(network, tokeniser, 4, 2, None).replies(questions))
    for place, question in enumerate(questions):
        for answer in answers:
            expected = stepwise(network, question.prompt, [answer], sorted(tokeniser.endings))
            assert replies[place].log_probabilities[answer] == pytest.approx(math.log(expected), abs=1e-3)


def test_no_text_counts_twice_and_a_longer_word_does_not_count(gpt_tokeniser):
    tokeniser = Tokeniser(gpt_tokeniser, tiny("gpt2"), chat=False)
    texts = [tokeniser.text(way) for way in tokeniser.answers(["no", "NO", "no one", "no, sir"])]
    cased = ("no", "No", "NO", "no one", "No one", "NO ONE")
    assert sorted(texts) == sorted(space + text for text in cased for space in ("", " "))
    ends = {
        text: gpt_tokeniser.encode(text)[0] in tokeniser.endings for text in ("body", " one", "-", "'t", ".")
    }
    assert ends == {"body": False, " one": False, "-": False, "'t": False, ".": True}


@pytest.fixture(scope="module")
def saved(gpt_tokeniser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tiny("gpt2", n_positions=32).save_pretrained(folder)
    gpt_tokeniser.save_pretrained(folder)
    return folder


def test_a_folder_is_cached_and_what_is_too_long_is_counted(tmp_path, saved, capsys):
    folder = make_study(tmp_path, saved)
    found = predict(folder)
    assert found.table["covered"].tolist() == [True, True, True, False]
    assert found.provenance["too_long"] == {"plain": 1}
    assert "1 item did not fit into its context of 32 tokens" in found.provenance["caveats"][0]
    assert "Running" in capsys.readouterr().err
    assert predict(folder).table.equals(found.table)
    assert "Running" not in capsys.readouterr().err
    append(folder / "study.toml", "context_tokens = 8")
    assert not predict(folder).table["covered"].any()
    replace(folder / "pages" / "instructions.md", "Answer.", "<|endoftext|>")
    assert "as a command" in predict(folder)


def test_a_first_download_is_not_run_again(tmp_path, saved, monkeypatch, capsys):
    load, revisions = loading.load, [None]
    monkeypatch.setattr(loading, "revision", lambda name: revisions[-1])
    monkeypatch.setattr(loading, "load", lambda name, on_cpu: revisions.append("abc") or load(saved, on_cpu))
    folder = make_study(tmp_path, "hf:some/model")
    predict(folder)
    predict(folder)
    assert capsys.readouterr().err.count("Running") == 1


def test_unsuitable_models_are_missing(tmp_path, saved, gpt_tokeniser):
    def reason(name):
        return predict(make_study(tmp_path / f"study-{name}", tmp_path / name))

    assert "no config.json" in reason("absent")
    tiny("bert").save_pretrained(tmp_path / "bert")
    gpt_tokeniser.save_pretrained(tmp_path / "bert")
    assert "both directions" in reason("bert")
    shutil.copytree(saved, tmp_path / "mute", ignore=shutil.ignore_patterns("tokenizer*"))
    assert "tokeniser's files are missing" in reason("mute")
    (shutil.copytree(saved, tmp_path / "damaged") / "model.safetensors").write_text("cut")
    assert "could not load it" in reason("damaged")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (shutil.copytree(saved, tmp_path / "own") / "config.json").write_text(json.dumps(config))
    (tmp_path / "own" / "own.py").write_text("raise SystemExit('it ran')")
    assert "never runs" in reason("own")


def test_a_model_out_of_reach_is_missing(folder, yoked, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    without_models(folder)
    append(folder / "study.toml", '[[models.language]]\nsource = "hf:nobody/nothing"')
    assert "Missing model nobody/nothing: could not load it" in yoked("predict", folder, status=2).stderr
