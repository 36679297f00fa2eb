"""`yoked train-lm`, and the parts that decide what it learns from."""

import json
import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

import yoked as api
from models.lstm.language import memory, training
from models.lstm.language.network import Network, inclusion_chances, sampled_loss
from models.lstm.language.passages import Passages
from models.lstm.language.settings import PASSAGE, TrainingSettings
from models.skipgram.corpus import tokenise
from tests.models.lstm.language import grammar, plain

pytestmark = pytest.mark.slow


def config(folder):
    return json.loads((folder / "config.json").read_bytes())


def agreement(source):
    texts = [text for pair in grammar.minimal_pairs() for text in pair]
    right, wrong = api.surprisal(source, texts, by="text")["log_probability"].to_numpy().reshape(-1, 2).T
    return (right > wrong).mean()


def test_it_learns_agreement_across_an_intervening_noun_and_its_untrained_control_does_not(trained):
    assert agreement(trained) >= 0.95
    assert 0.35 < agreement(trained / "checkpoints" / "0-words") < 0.65


def test_the_perplexities_are_those_of_the_held_out_text(trained, corpus):
    """The text is split here without the tokeniser, and read without torch's LSTM."""
    vocabulary, facts = (trained / "vocab.txt").read_text().split(), config(trained)
    tokens = ["<eos>", *corpus.read_text().lower().replace(".", " <eos>").split()]
    tokens = [token if token in vocabulary else "<unk>" for token in tokens]
    total = math.ceil((len(tokens) - 1) / PASSAGE)
    starts = [number * total // (total // 20) * PASSAGE for number in range(total // 20)]
    passages = [tokens[start : start + PASSAGE + 1] for start in starts]
    logs = [value for passage in passages for value in plain.log_probabilities(trained, " ".join(passage))]
    assert facts["perplexity"] == pytest.approx(math.exp(-np.mean(logs)), rel=1e-4)

    held = [token for passage in passages for token in passage[1:]]
    counts = Counter(tokens[1:]) - Counter(held)
    shares = [(counts[token] + 1) / (counts.total() + len(vocabulary)) for token in held]
    assert facts["unigram_perplexity"] == pytest.approx(math.exp(-np.log(shares).mean()))
    assert facts["perplexity"] < facts["unigram_perplexity"] / 3
    assert facts["words_seen"] == 5 * (counts.total() - counts["<eos>"])
    untrained = config(trained / "checkpoints" / "0-words")
    assert untrained["perplexity"] == pytest.approx(len(vocabulary), rel=0.02)


def test_the_folder_holds_no_pickle(trained):
    assert {path.name for path in trained.glob("[!.]*")} == {
        *("config.json", "model.safetensors", "vocab.txt", "checkpoints")
    }


def test_an_interrupted_run_resumes_to_the_same_bytes(train_lm, yoked, short_corpus, tmp_path, monkeypatch):
    def run(name, **options):
        more = ("--untied", "--checkpoint", 500, "--checkpoint", 9000)
        return train_lm(
            short_corpus,
            tmp_path / name,
            *more,
            **({"epochs": 2, "layers": 2, "dropout": 0.2, "batch_size": 4, "bptt": 35} | options),
        )

    run("whole")
    learn, steps = Network.learn, iter(range(10**6))

    def interrupted(*arguments):
        if next(steps) == 85:  # Within a round of the second epoch.
            raise KeyboardInterrupt
        return learn(*arguments)

    monkeypatch.setattr(training, "SAVE_SECONDS", 0)
    monkeypatch.setattr(Network, "learn", interrupted)
    run("cut", status=1)
    assert "has not finished" in yoked("surprisal", tmp_path / "cut", short_corpus, status=2).output
    assert "another run, in which --dropout was 0.2" in run("cut", dropout=0.1, status=2)
    assert "Resuming after" in run("cut")
    assert 85 < next(steps) <= 2 * 9 * 8 + 8
    whole, cut = (
        {path.relative_to(tmp_path / name): path.read_bytes() for path in (tmp_path / name).rglob("*.*")}
        for name in ("whole", "cut")
    )
    assert whole == cut
    run("other", seed=2)
    assert config(tmp_path / "other")["perplexity"] != config(tmp_path / "whole")["perplexity"]


def test_nothing_is_overwritten_and_bad_input_is_named(train_lm, trained, corpus, short_corpus, tmp_path):
    before = (trained / "model.safetensors").stat().st_mtime_ns
    assert "By word frequency alone" in train_lm(corpus, trained, "--checkpoint", 0, epochs=5)
    assert "the corpus was another" in train_lm(short_corpus, trained, "--checkpoint", 0, epochs=5, status=2)
    assert (trained / "model.safetensors").stat().st_mtime_ns == before
    (tmp_path / "few.txt").write_text("Too few words.")
    for source, out, message in (
        (tmp_path / "few.txt", tmp_path / "new", "has 3 words, too few"),
        (tmp_path / "none.txt", tmp_path / "new", "no such file"),
        (tmp_path, tmp_path / "new", "part of the corpus"),
        (corpus, tmp_path, "other files, such as few.txt"),
        (corpus, tmp_path / "few.txt", "this is a file"),
    ):
        assert message in train_lm(source, out, status=2)
    assert "Lower --min-count" in train_lm(corpus, tmp_path / "new", min_count=10**6, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["few.txt"]
    with FileLock(tmp_path / "busy" / training.LOCK):
        assert "another run is training" in train_lm(short_corpus, tmp_path / "busy", status=2)


def test_a_run_that_cannot_fit_is_refused_before_the_corpus_is_read(train_lm, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**9)
    message = train_lm(corpus, tmp_path / "large", dims=5000, status=2)
    assert "sentences" not in message
    dims = int(message.split("would fit: --dims ")[1].split(";")[0].rstrip(".\n"))
    memory.check_fits(TrainingSettings(**grammar.SMALL | {"dims": dims}), 1, torch.device("cpu"))


@pytest.fixture(scope="module")
def tokenised(short_corpus, tmp_path_factory):
    return tokenise(short_corpus, tmp_path_factory.mktemp("tokens") / "corpus")


@given(st.integers(1, 50), st.integers(0, 2**32 - 1))
def test_each_epoch_has_every_passage_once_but_those_held_out(tokenised, batch_size, seed):
    passages = Passages(tokenised, TrainingSettings(batch_size=batch_size, seed=seed))
    for epoch in range(2):
        rounds = range(epoch * passages.epoch_rounds, (epoch + 1) * passages.epoch_rounds)
        every = np.concatenate([passages.held_out, *map(passages.of_round, rounds)])
        assert sorted(every) == list(range(passages.count + len(passages.held_out)))


@pytest.mark.parametrize("words", [1, 777, 9000])
def test_skipgram_is_given_the_very_words_that_the_network_had_read(tokenised, words):
    passages = Passages(
        tokenised, TrainingSettings(dims=2, layers=1, batch_size=7, bptt=50, epochs=5, min_count=1)
    )
    trainer = training.Trainer(passages, torch.device("cpu"))
    while trainer.words_seen < words:
        any(trainer.words_seen >= words for _ in trainer.steps())
    read = dict(zip(passages.vocabulary[2:], trainer.network.seen[2:].tolist(), strict=True))
    numbers = np.concatenate(list(passages.text_until(words)))
    counts = np.bincount(numbers)[1:]
    given = dict(zip(tokenised.spell(np.arange(len(counts)) + 1), counts.tolist(), strict=True))
    assert +Counter(given) == +Counter(read)


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=40), st.integers(1, 50))
def test_a_sample_has_the_size_that_was_asked_for(counts, samples):
    chances = inclusion_chances(np.array(counts), samples)
    assert ((chances > 0) & (chances <= 1)).all()
    assert chances.sum() == pytest.approx(min(samples, len(counts)))


def test_the_sampled_softmax_has_its_optimum_where_the_full_one_does():
    """Over every sample and target, the expected gradient at the true probabilities is zero."""
    true, chances = np.array([0.5, 0.3, 0.15, 0.05]), np.array([1, 0.6, 0.3, 0.2])

    def expected_gradient(logits):
        biases = torch.tensor(logits, requires_grad=True)
        for drawn, target in product(product((False, True), repeat=4), range(4)):
            weight = true[target] * np.where(drawn, chances, 1 - chances).prod()
            loss = sampled_loss(
                *(torch.zeros(size, 1, dtype=torch.double) for size in (1, 4)),
                biases - torch.tensor(chances).log(),
                torch.tensor([target]),
                torch.tensor(np.flatnonzero(drawn)),
            )
            (weight * loss).backward()
        return biases.grad.abs().max()

    assert expected_gradient(np.log(true)) < 1e-12 < 0.01 < expected_gradient(np.log(true * chances))
