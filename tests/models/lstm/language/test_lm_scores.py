"""An LSTM's folder as a source, against a forward pass by hand."""

import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from scipy.special import logsumexp

import yoked as api
from models import lstm_folder
from models.base import ModelUnavailable
from models.skipgram.tokeniser import END, Tokeniser
from models.surprisal import lstm
from models.surprisal.scorer import open_scorer
from models.vectors.store import open_space
from stimuli.texts import Gap, Text
from tests.editing import append, study_of, without_models
from tests.models.lstm.language import plain

pytestmark = pytest.mark.slow

CASED = ["The", "the", "cat", "Cat", "'s", "do", "n't", "sat", ",", ".", "Mr.", "<unk>", "<eos>"]


def bits(*logs):
    return -sum(logs) / math.log(2)


def test_words_and_texts_after_a_context_and_an_unknown_word(trained, monkeypatch):
    monkeypatch.setattr(lstm, "PASS_TOKENS", 12)
    monkeypatch.setattr(lstm, "PASS_LOGITS", 100)
    texts = [
        Text('THE "dogs", — near/behind the yak fall.', "The cat sleeps. The keys wait!"),
        Text("The cat"),
    ]
    texts += [Text("The cat falls.", "The yak waits."), Text("—"), Text("")]
    read = "<eos> the cat sleeps <eos> the keys wait <eos> the dogs near behind the <unk> fall <eos>"
    the, dogs, near, behind, second, _, fall, end = plain.log_probabilities(trained, read)[8:]
    scorer = open_scorer(trained, on_cpu=True)
    words, whole = list(scorer.words(texts)), list(scorer.texts(texts))
    expected = [bits(the), bits(dogs), math.nan, bits(near, behind), bits(second), math.nan, bits(fall, end)]
    assert words[0] == pytest.approx(expected, abs=1e-3, nan_ok=True)
    assert words[3:] == [[pytest.approx(math.nan, nan_ok=True)], []]
    assert [math.isnan(score.log_probability) for score in whole] == [True, False, False, True, True]
    assert whole[1] == pytest.approx((sum(plain.log_probabilities(trained, "<eos> the cat")), 2), abs=1e-3)
    after = plain.log_probabilities(trained, "<eos> the <unk> waits <eos> the cat falls <eos>")[4:]
    assert whole[2] == pytest.approx((sum(after), 4), abs=1e-3)
    assert scorer.unknown_words == ["yak"]


@given(st.lists(st.text("aBİé\u0301'’-_.,!?\")3/\u00ad", min_size=1, max_size=6), max_size=6))
def test_a_text_is_split_as_the_corpus_was(chunks):
    text, tokeniser = " ".join(chunks), Tokeniser()
    numbers = [END, *tokeniser.numbers(text.encode()).tolist()]
    speller = lstm.Speller(lstm_folder.StoredLSTM(["<eos>", *list(tokeniser.words)[1:]], {}, {"format": 1}))
    once = [number for at, number in enumerate(numbers) if not at or number != END or numbers[at - 1] != END]
    assert speller.reading(Text(text)).tokens == once


def test_a_gap_never_takes_the_unknown_token(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "biased")
    stored = lstm_folder.read(folder)
    stored.weights["decoder.bias"][:2] += 20
    del stored.weights["decoder.weight"]
    lstm_folder.write(folder, stored.weights, stored.vocabulary, stored.config)
    (found,) = open_scorer(folder, True).gaps(
        [(Gap("The dogs near the", "."), ["cat", "yak", "cat fall", "<unk>"])]
    )
    following = plain.distributions(folder, ["<eos>", "the", "dogs", "near", "the"])[-1]
    phrase = sum(plain.log_probabilities(folder, "<eos> the dogs near the cat fall")[-2:])
    assert found.log_probabilities == pytest.approx(
        [following["cat"], -math.inf, phrase, -math.inf], abs=1e-3
    )
    assert max(following, key=following.get) in ("<eos>", "<unk>")
    assert found.likeliest == max(stored.vocabulary[2:], key=following.get)


def test_pytorchs_example_keeps_its_case_punctuation_and_clitics(tmp_path):
    folder = plain.example_folder(tmp_path / "theirs", CASED)
    scorer = open_scorer(folder, on_cpu=True)
    logs = plain.log_probabilities(folder, "<eos> Mr. Cat 's cat , do n't sat . <eos> The <unk> <unk>")
    (found,) = scorer.words([Text("Mr. Cat’s cat, don't sat. The CAT ;")])
    expected = [bits(*logs[start:end]) for start, end in ((0, 1), (1, 3), (3, 5), (5, 7), (7, 9), (10, 11))]
    assert found == pytest.approx([*expected, math.nan, math.nan], abs=1e-3, nan_ok=True)
    (gap,) = scorer.gaps([(Gap("The"), ["cat"])])
    following = plain.distributions(folder, ["<eos>", "The"])[-1]
    assert gap.log_probabilities == pytest.approx([logsumexp([following["cat"], following["Cat"]])], abs=1e-3)
    assert gap.likeliest_log_probability >= gap.log_probabilities[0] - 1e-6
    assert scorer.facts["parameters"] == sum(map(torch.numel, torch.load(folder / "model.pt").values()))


def test_a_vocabulary_without_capitals_or_punctuation_gets_neither(tmp_path):
    folder = plain.example_folder(tmp_path / "treebank", ["the", "cat", "N", "<eos>"])
    (found,) = open_scorer(folder, on_cpu=True).words([Text("The yak, cat.")])
    the, cat, end = plain.log_probabilities(folder, "<eos> the cat <eos>")
    assert found == pytest.approx([bits(the), math.nan, bits(cat, end)], abs=1e-3, nan_ok=True)


def whole_model(folder):
    torch.save(torch.nn.LSTM(2, 2), folder / "model.pt")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (whole_model, "could run code"),
        (lambda folder: torch.save({"epoch": 3}, folder / "model.pt"), "not a state dict"),
        (
            lambda folder: (folder / "model.pt").write_bytes((folder / "model.pt").read_bytes()[:99]),
            "cut short",
        ),
        (lambda folder: (folder / "best.pth").touch(), "best.pth, model.pt"),
        (lambda folder: (folder / "vocab.txt").unlink(), "vocab.txt: no such file"),
        (lambda folder: append(folder / "vocab.txt", "more"), "13 tokens, but vocab.txt has 14"),
        (lambda folder: (folder / "vocab.txt").write_text("<eos> 12\n"), "no line is <eos>"),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(tmp_path, spoil, message):
    spoil(folder := plain.example_folder(tmp_path / "theirs", CASED))
    with pytest.raises(ModelUnavailable, match=message):
        open_scorer(folder)


def test_another_kind_of_network_is_refused(tmp_path):
    with pytest.raises(ModelUnavailable, match=r"not an LSTM .* is \[21, 5\], not \[28, 5\]"):
        open_scorer(plain.example_folder(tmp_path / "gru", CASED, kind=torch.nn.GRU))


def test_the_command_leaves_unknown_words_empty_and_names_them_from_its_cache_too(yoked, trained, tmp_path):
    (tmp_path / "texts.txt").write_text("The yak falls.\nThe cat\n")
    for _ in range(2):
        result = yoked("surprisal", trained, tmp_path / "texts.txt")
        assert "1,2,yak,\n1,3,falls.," in result.stdout.replace("\r", "")
        assert "no surprisal for 1 of 5 words, which the model does not know: yak" in result.stderr


ITEMS = {
    "rating": ("sentence", ["The cat falls.", "The yak falls.", "The cats fall."], "3"),
    "choice": (
        "option_1,option_2",
        ["The cat falls.,The cat fall.", "The cat waits.,The yak waits.", "The keys fall.,The keys falls."],
        "1",
    ),
    "cloze": ("stem,target", ["The cat,falls", "The cat near the,yak", "The cats,fall"], "fall"),
}


@pytest.mark.parametrize("task", ITEMS)
def test_the_report_counts_and_names_what_it_does_not_cover(trained, tmp_path, task):
    columns, items, response = ITEMS[task]
    rows = [f"p{person},{item},{response}" for person in range(2) for item in items]
    (tmp_path / "answers.csv").write_text("\n".join([f"participant,{columns},response", *rows]))
    results = api.compare(
        responses=tmp_path / "answers.csv", task=task, language_models=[trained], out=tmp_path / "out"
    )
    (table,) = map(pd.read_csv, (tmp_path / "out" / "predictions").glob("*.csv"))
    scored = table[table["method"] != "likeliest word"]
    assert list(scored["covered"]) == ["yak" not in item and "near" not in item for item in scored["item"]]
    assert "agreement covers 2 of 3 items. It does not know 1 word: yak." in results.report.read_text("utf-8")
    methods = (tmp_path / "out" / "methods.txt").read_text("utf-8")
    perplexity = json.loads((trained / "config.json").read_bytes())["perplexity"]
    assert "LSTM language model with 1 layer of 32 units" in methods
    assert f"held-out words was {perplexity:.1f}" in methods


def test_it_takes_no_prompts(yoked, trained, folder, tmp_path):
    source = f"[[models.language]]\nsource = '{trained}'"
    without_models(folder)
    append(folder / "study.toml", source)
    assert "takes no prompts. This task has no text to score" in yoked("predict", folder, status=2).output
    study_of(tmp_path / "rated", "rating", "sentence\nThe cat falls.\n", f"{source}\nprompts = ['plain']")
    assert "takes no prompts. Leave out prompts" in yoked("predict", tmp_path / "rated", status=2).output


def test_its_embeddings_are_vectors_over_its_whole_vocabulary(trained, tmp_path):
    words = (trained / "vocab.txt").read_text().split()
    table = load_file(trained / "model.safetensors")["encoder.weight"][2:]
    unit = dict(zip(words[2:], torch.nn.functional.normalize(table).numpy(), strict=True))
    assert open_space(str(trained)).words == list(unit)
    items = "a,a_star,b,b_star\ndog,dogs,cat,cats\ndog,dogs,yak,yaks\n"
    study_of(tmp_path, "analogy", items, f"[[models.vectors]]\nsource = '{trained}'")
    found = api.predict(tmp_path).query("method == 'offset'")
    target = unit["dogs"] - unit["dog"] + unit["cat"]
    best = max(set(unit) - {"dog", "dogs", "cat"}, key=lambda word: np.dot(unit[word], target))
    assert (found["response"].iloc[0], list(found["covered"])) == (best, [True, False])
