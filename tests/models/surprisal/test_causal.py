"""Causal models, against transformers' forward pass on one text at a time."""

import json
import math
import shutil
import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import torch

from models import loading
from models.base import ModelUnavailable
from models.surprisal.causal import CausalScorer
from models.surprisal.gpt2 import Gpt2, open_gpt2
from models.surprisal.pretrained import open_pretrained
from models.surprisal.scorer import TextScore, open_scorer, slor
from stimuli.texts import Gap, Text

pytestmark = pytest.mark.slow

GPT = "distilbert/distilgpt2"
TEXTS = [
    Text("The cat sat on the mat."),
    Text("The cat sat"),
    Text("The cats don't care, 日本 café!"),
    Text("They purred.", context="The cat sat"),
    Text("The cat sat"),
    Text("A"),
]
FISHING = Gap("The men wanted to fish but they had no")


class Plain:
    def __init__(self, source):
        self.network, self.tokeniser = loading.load(source, on_cpu=True)
        self.start = self.tokeniser.bos_token_id
        self.pieces = self.tokeniser.convert_ids_to_tokens(range(len(self.tokeniser)))
        self.spaced = {
            token for token, piece in enumerate(self.pieces) if piece.startswith(("Ġ", "▁", "<0x20"))
        }
        self.ends = {self.start, self.tokeniser.eos_token_id}

    def encode(self, *parts):
        return self.tokeniser.encode(" ".join(filter(None, parts)), add_special_tokens=False)

    @torch.inference_mode()
    def read(self, tokens):
        logits = self.network(input_ids=torch.tensor([[self.start, *tokens]]), use_cache=False).logits[0]
        following = logits.double().log_softmax(1)
        return following, following[range(len(tokens)), tokens]

    def words(self, text, corrected):
        words = text.text.split()
        tokens = self.encode(text.context, *words)
        following, steps = self.read(tokens)
        cuts = [len(self.encode(text.context, *words[:count])) for count in range(len(words) + 1)]
        boundary = sorted(self.spaced | self.ends)
        inside = sorted(set(range(len(self.pieces))) - self.spaced)
        for start, stop in pairwise(cuts):
            value = steps[start:stop].sum()
            if corrected:
                value -= following[start, boundary if tokens[start] in self.spaced else inside].logsumexp(0)
                value += following[stop, boundary].logsumexp(0)
            yield -value.item() / math.log(2)


scorer_of, plain_of = cache(lambda source: open_scorer(source, on_cpu=True)), cache(Plain)


@pytest.fixture(params=[pytest.param("byte-level", marks=pytest.mark.network), "SentencePiece"])
def source(request):
    return GPT if request.param == "byte-level" else request.getfixturevalue("llama")


def assert_words_agree(scorer, plain, texts=TEXTS, corrected=True):
    for text, bits in zip(texts, scorer.words(texts, corrected), strict=True):
        assert bits == pytest.approx(list(plain.words(text, corrected)), abs=0.001)


@pytest.mark.parametrize("corrected", [False, True])
def test_words_agree_with_a_plain_pass(source, corrected):
    assert_words_agree(scorer_of(source), plain_of(source), corrected=corrected)


def test_texts_agree_with_a_plain_pass(source):
    plain = plain_of(source)
    for text, score in zip(TEXTS, scorer_of(source).texts(TEXTS), strict=True):
        steps = plain.read(plain.encode(text.context, text.text))[1][len(plain.encode(text.context)) :]
        assert score == pytest.approx((steps.sum().item(), len(steps)), abs=0.001)


@pytest.mark.network
def test_gpt2_from_its_files_is_gpt2_from_transformers(monkeypatch):
    monkeypatch.setattr("models.surprisal.linear.PACKING_ROWS", 1)
    general = CausalScorer(*open_pretrained(GPT, on_cpu=True), 1024)
    own = CausalScorer(*open_gpt2(GPT, on_cpu=True), 1024)
    assert general.network.tree_limit
    assert own.facts | {"versions": None} == general.facts | {"versions": None}
    expected = np.concatenate(list(general.words(TEXTS)))
    for own.network.tree_limit in (1024, 0):
        assert np.concatenate(list(own.words(TEXTS))) == pytest.approx(expected, abs=0.001)


@pytest.mark.network
@pytest.mark.parametrize(
    ("file", "change"),
    [("config.json", {"activation_function": "relu"}), ("tokenizer_config.json", {"add_prefix_space": True})],
)
def test_a_gpt2_of_another_design_is_left_to_transformers(tmp_path, file, change):
    plain_of(GPT)
    for path in loading.local_folder(GPT).iterdir():
        (tmp_path / path.name).symlink_to(path)
    assert isinstance(open_gpt2(tmp_path, on_cpu=True)[0], Gpt2)
    settings = json.loads((tmp_path / file).read_text()) | change
    (tmp_path / file).unlink()
    (tmp_path / file).write_text(json.dumps(settings))
    assert open_gpt2(tmp_path, on_cpu=True) is None


@pytest.mark.network
@pytest.mark.parametrize("column", ["uncorrected", "corrected"])
def test_gpt2_gives_the_reference_values(shared, column):
    table = pd.read_csv(shared / "data/human/reading-times/gpt2-surprisal.csv")
    table = table[table["sentence"].isin(table["sentence"].unique()[:4])]
    scorer = scorer_of("openai-community/gpt2")
    bits = scorer.words(map(Text, table["sentence"].unique()), corrected=column == "corrected")
    assert np.concatenate(list(bits)) == pytest.approx(table[column].to_numpy(), abs=0.002)


@pytest.mark.parametrize(
    ("model_type", "settings", "tree_limit"),
    [
        ("llama", {"max_position_embeddings": 64}, 64),
        ("mistral", {"num_key_value_heads": 1, "sliding_window": 18}, 18),
        ("falcon", {"alibi": True}, 0),
        ("bloom", {}, 0),
        ("rwkv", {}, 0),
    ],
)
def test_trees_are_used_only_as_far_as_the_architecture_allows(tiny, model_type, settings, tree_limit):
    folder = tiny(model_type, **settings)
    scorer = open_scorer(folder, on_cpu=True)
    assert scorer.network.tree_limit == tree_limit
    assert_words_agree(scorer, Plain(folder), [*TEXTS, Text("The cat sat on the mat, and" + " so on" * 6)])


def test_a_long_text_is_read_through_a_sliding_window(llama):
    plain, text = plain_of(llama), Text("The cat sat on the mat, and the dogs don't care. " * 2)
    tokens = plain.encode(text.text.strip())
    dropped = [max(0, place // 4 * 4 - 4) for place in range(len(tokens))]
    steps = [plain.read(tokens[start : place + 1])[1][-1].item() for place, start in enumerate(dropped)]
    scorer = open_scorer(llama, on_cpu=True, context_tokens=8)
    assert next(scorer.texts([text])) == pytest.approx((sum(steps), len(tokens)), abs=0.001)
    words = text.text.split()
    whole, ending = scorer.words([text, Text(" ".join(words[15:]), " ".join(words[:15]))])
    assert ending == pytest.approx(whole[15:], abs=0.001)


def test_odd_texts(source):
    scorer = scorer_of(source)
    odd = unicodedata.normalize("NFD", " The\u00a0café\t sat\n")
    usual, same, nothing = scorer.words([Text("The café sat"), Text(odd, " "), Text(" ", "The cat")])
    assert (same, nothing) == (usual, [])
    empty, special = scorer.texts([Text(""), Text(plain_of(source).tokeniser.eos_token)])
    assert empty == (0, 0)
    assert special.tokens > 1


@pytest.mark.parametrize(("gap", "word"), [(FISHING, "bait"), (Gap("", " sat."), "the cat")])
def test_a_candidate_is_a_whole_word_in_either_case(source, gap, word):
    plain = plain_of(source)
    enders = sorted(np.flatnonzero(scorer_of(source)._word_enders))
    named = {plain.pieces[token] for token in enders}
    assert named >= {".", ",", plain.tokeniser.eos_token, plain.tokeniser.tokenize("a the")[-1]}
    assert not named & {"s", "'", "'t", "-"}
    expected = 0
    for spelling in (word, word.capitalize()):
        following, steps = plain.read(plain.encode(gap.before, spelling))
        expected += (steps[len(plain.encode(gap.before)) :].sum() + following[-1, enders].logsumexp(0)).exp()
    (score,) = scorer_of(source).gaps([(gap, [word, ""])])
    assert score.log_probabilities == pytest.approx([math.log(expected), -math.inf], abs=0.001)


@pytest.mark.network
def test_the_likeliest_word_is_whole_and_may_have_several_pieces():
    repeated = Gap("One hooligan, two hooligans, three hooligans, four hooligans, five")
    quoted = Gap('She said "blue" and he said "blue" and I said "', '".')
    gaps = [(repeated, []), (repeated, ["hool", "hooligan", "hooligans"]), (quoted, [])]
    searched, asked, in_quotes = scorer_of(GPT).gaps(gaps)
    assert (searched.likeliest, in_quotes.likeliest) == ("hooligans", "blue")
    assert searched.likeliest_log_probability == pytest.approx(asked.log_probabilities[2], abs=0.001)
    assert 0.3 < np.exp(asked.log_probabilities).sum() <= 1
    assert asked.log_probabilities[0] < -5


def test_unsuitable_models_are_refused_with_the_reason(llama, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    with pytest.raises(ModelUnavailable, match="it is an encoder-decoder model"):
        open_scorer(tmp_path)
    shutil.copy(llama / "config.json", tmp_path)
    with pytest.raises(ModelUnavailable, match="could not load it"):
        open_scorer(tmp_path)
    with pytest.raises(ModelUnavailable, match="context_tokens must be at least 8"):
        open_scorer(llama, context_tokens=1)


def test_slor_takes_off_the_words_own_frequencies():
    from wordfreq import word_frequency

    unigram = math.log(word_frequency("the", "en") * 1e-9 * word_frequency("sat", "en"))
    assert slor(TextScore(-30, 9), "The zzxqv — sat.", "en") == pytest.approx((-30 - unigram) / 3)
    assert math.isnan(slor(TextScore(-3, 1), "?", "en"))
    with pytest.raises(ModelUnavailable, match="wordfreq has none for 'cy'"):
        slor(TextScore(-3, 1), "Bore da", "cy")
