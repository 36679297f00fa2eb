"""The two updates in plain NumPy: the definition that the kernel is tested against.

Both climb log σ(word · context) + Σ log σ(−word · negative), and skip a negative that is the pair's own
context. `rates` has a learning rate for each batch.
"""

import numpy as np

from models.skipgram.pairs import Batches


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2


def exact_update(
    words: np.ndarray, contexts: np.ndarray, batches: Batches, negatives: np.ndarray, rates: np.ndarray
) -> None:
    """word2vec's: one pair at a time, against its own `negatives[batch, pair]`."""
    for batch, rate in enumerate(rates):
        for pair in range(batches.sizes[batch]):
            word, context = words[batches.words[batch, pair]], batches.contexts[batch, pair]
            change = np.zeros_like(word)
            for target in [context, *(row for row in negatives[batch, pair] if row != context)]:
                step = rate * (float(target == context) - _sigmoid(word @ contexts[target]))
                change += step * contexts[target]
                contexts[target] += step * word
            word += change


def shared_update(
    words: np.ndarray, contexts: np.ndarray, batches: Batches, negatives: np.ndarray, rates: np.ndarray
) -> None:
    """One gradient step for each batch, whose pairs all meet `negatives[batch, 0]`."""
    for batch, rate in enumerate(rates):
        size, drawn = batches.sizes[batch], negatives[batch, 0]
        focus, seen = batches.words[batch, :size], batches.contexts[batch, :size]
        word, context, noise = words[focus], contexts[seen], contexts[drawn]
        pull = rate * (1 - _sigmoid((word * context).sum(axis=1, keepdims=True)))
        push = -rate * _sigmoid(word @ noise.T) * (seen[:, None] != drawn)
        np.add.at(words, focus, pull * context + push @ noise)
        np.add.at(contexts, seen, pull * word)
        np.add.at(contexts, drawn, push.T @ word)
