"""Masked models, against minicons and against transformers' forward pass."""

import math

import numpy as np
import pytest
import torch

from models import loading
from models.surprisal.scorer import open_scorer
from stimuli.texts import Gap, Text, gap_in

pytestmark = pytest.mark.slow

BERT = "distilbert/distilbert-base-uncased"
# From minicons 0.3.39 with transformers 4.57.6: MaskedLMScorer(BERT, "cpu") and PLL_metric="within_word_l2r".
# `sequence_score` summed, and each word's tokens from `token_score(surprisal=True, base_two=True)`.
MINICONS = {
    "The traveler lost the souvenir.": (
        -35.7362,
        [[3.3149], [13.1949], [11.0985], [3.4845], [15.6309, 3.1947, 0.9202, 0.7178]],
    ),
    "Few hooligans have ever apologized, haven't they?": (
        -21.2291,
        [
            [2.8806],
            [8.0257, 2.8192, 0.0003, 0.3776],
            [0.0319],
            [4.4576],
            [11.1926, 0.517],
            [0.0133, 0.024, 0],
            [0.2624, 0.0249],
        ],
    ),
}


@pytest.fixture(scope="module")
def bert():
    return open_scorer(BERT, on_cpu=True)


@torch.inference_mode()
def at_first_mask(network, tokeniser, tokens):
    logits = network(input_ids=torch.tensor([tokens])).logits[0, tokens.index(tokeniser.mask_token_id)]
    return logits.double().log_softmax(0).numpy()


@pytest.mark.network
def test_pseudo_log_likelihood_is_that_of_minicons(bert):
    assert (bert.masked, bert.facts["masked"], bert.facts["window"]) == (True, True, 512)
    texts = list(map(Text, MINICONS))
    for (total, words), score, bits in zip(
        MINICONS.values(), bert.texts(texts), bert.words(texts), strict=True
    ):
        assert score == pytest.approx((total, sum(map(len, words))), abs=0.001)
        assert bits == pytest.approx(list(map(sum, words)), abs=0.001)


@pytest.mark.network
def test_a_context_is_read_and_not_scored(bert):
    ending, nothing = bert.words([Text("the souvenir.", "The traveler lost"), Text("", "The traveler")])
    assert ending == pytest.approx([3.4845, 20.4636], abs=0.001)
    assert nothing == []


@pytest.mark.network
def test_a_gap_is_seen_from_both_sides(bert):
    network, tokeniser = loading.load(BERT, on_cpu=True, for_scoring=True)
    plain = at_first_mask(network, tokeniser, tokeniser.encode("She bought a [MASK] in Paris."))
    candidates = ["house", "souvenir", "red hat", "😀"]
    gaps = [(gap_in("She bought a ___ in Paris."), candidates), (Gap("The capital of France is"), ["paris"])]
    middle, end = bert.gaps(gaps)
    house, souvenir, phrase, unknown = middle.log_probabilities
    assert house == pytest.approx(plain[tokeniser.convert_tokens_to_ids("house")], abs=0.001)
    assert -math.inf == unknown < min(souvenir, phrase)
    assert middle.likeliest == tokeniser.decode([plain.argmax()])
    assert middle.likeliest_log_probability == pytest.approx(plain.max(), abs=0.001)
    assert end.likeliest.isalpha()
    assert end.log_probabilities[0] > math.log(0.01)


def test_words_of_any_length_add_up_to_at_most_one(tiny):
    scorer = open_scorer(tiny("bert", masked=True), on_cpu=True)
    words = {piece.strip().lower() for piece in scorer.tokeniser.pieces if piece.strip().isalpha()}
    (score,) = scorer.gaps([(Gap("The cat sat on the"), sorted(words | {word + "s" for word in words}))])
    assert np.isfinite(score.log_probabilities).all()
    assert np.exp(score.log_probabilities).sum() <= 1


def test_a_long_text_is_read_through_a_window_around_each_token(tiny):
    folder = tiny("roberta", masked=True, max_position_embeddings=9)
    network, tokeniser = loading.load(folder, on_cpu=True, for_scoring=True)
    text = "The cat sat on the cat and the men had no dogs on the cat"
    tokens = tokeniser.encode(text)
    assert len(tokens) == len(text.split())
    expected = []
    for place, token in enumerate(tokens):
        start = min(max(place - 4, 0), len(tokens) - 8)
        seen = [*tokens[start:place], tokeniser.mask_token_id, *tokens[place + 1 : start + 8]]
        expected.append(-at_first_mask(network, tokeniser, seen)[token] / math.log(2))
    assert next(open_scorer(folder, on_cpu=True).words([Text(text)])) == pytest.approx(expected, abs=0.001)
