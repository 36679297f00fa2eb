"""Scoring with a model that predicts a hidden token from both sides."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from models.surprisal import completions
from models.surprisal.base import AskedGap, GapScore, Numbered, Scorer, TextScore
from models.surprisal.network import Network
from models.surprisal.passes import Labelled, Request, side_by_side
from models.surprisal.tokens import Encoded, Tokeniser, Tokens, tidy
from stimuli.texts import Gap, Text

PROPOSALS = 10


class MaskedScorer(Scorer):
    """Pseudo-log-likelihood, with each token hidden with the rest of its word (Kauf & Ivanova, 2023)."""

    masked = True

    def __init__(self, network: Network, tokeniser: Tokeniser, window: int) -> None:
        self.network, self.tokeniser = network, tokeniser
        self.room = window - len(tokeniser.opening) - len(tokeniser.closing)
        self.facts = network.facts | {"window": window}

    def score_texts(self, texts: Sequence[Text]) -> Numbered[TextScore]:
        for number, values in self._read([self.tokeniser.text(text) for text in texts]):
            yield number, TextScore(float(values.sum()), len(values))

    def score_words(self, texts: Sequence[Text], corrected: bool) -> Numbered[list[float]]:
        """There is nothing to correct: the model sees where the next word starts."""
        encoded = [self.tokeniser.text(text) for text in texts]
        for number, values in self._read(encoded):
            yield number, (-encoded[number].by_word(values) / math.log(2)).tolist()

    def score_gaps(self, gaps: Sequence[AskedGap]) -> Numbered[GapScore]:
        """A word of one token has the probability of that token under one mask.

        The number of masks gives a word's length away, so longer words would add up to more than 1. They
        share what is left by the words of one token instead: half for two tokens, a quarter for three, and
        so on, each times its pieces' probabilities from left to right.
        """
        at_mask = [self._under_one_mask(gap) for gap, _ in gaps]
        words = [completions.word_starts(self.tokeniser, gap, self.network.width) for gap, _ in gaps]
        left, proposals = [], []
        for distribution, is_word in zip(at_mask, words, strict=True):
            left.append(math.log(np.exp(distribution[~is_word], dtype=float).sum()))
            best = completions.likeliest_tokens(distribution, is_word, PROPOSALS)
            proposals.append([self.tokeniser.pieces[token].strip() for token in best])

        def score(fillings: completions.Fillings) -> list[float]:
            values = [float(at_mask[gap][filling.own[0]]) for gap, filling in fillings]
            longer = [place for place, (_, filling) in enumerate(fillings) if len(filling.scored) > 1]
            for number, steps in self._read([fillings[place][1] for place in longer], as_one_word=True):
                gap, _ = fillings[longer[number]]
                values[longer[number]] = left[gap] - (len(steps) - 1) * math.log(2) + steps.sum()
            return values

        return completions.gap_scores(gaps, proposals, self._fill, score, self.tokeniser.unknown)

    def _fill(self, gap: Gap, word: str) -> Encoded:
        # With nothing after it, the mask would be taken for the final punctuation.
        after = tidy(gap.after) or "."
        apart = gap.after.strip() and (gap.after[0].isspace() or after[0].isalnum())
        return self.tokeniser.encode(completions.lead(gap), word, " " + after if apart else after)

    def _under_one_mask(self, gap: Gap) -> np.ndarray:
        stem = self._fill(gap, "a")
        place = stem.scored.start
        request = self._hidden(stem.tokens[: place + 1] + stem.tokens[stem.scored.stop :], place, place + 1)
        (batch,) = side_by_side([(0, request)], len(request.tokens))
        return self.network.distributions(batch)[0]

    def _read(self, texts: Sequence[Encoded], as_one_word: bool = False) -> Numbered[np.ndarray]:
        """The log probability of each scored token."""
        owners: dict[int, int] = {}
        targets: dict[int, Tokens] = {}

        def requests() -> Iterator[Labelled]:
            """Made as they are needed, since each token has its own copy of the text."""
            labels = count()
            for number in sorted(range(len(texts)), key=lambda number: len(texts[number].tokens)):
                text = texts[number]
                for place, label in zip(text.scored, labels, strict=False):
                    owners[label], targets[label] = number, (text.tokens[place],)
                    stop = text.scored.stop if as_one_word else _end_of_word(text, place, self.room)
                    yield label, self._hidden(text.tokens, place, stop)

        yield from ((number, np.zeros(0)) for number, text in enumerate(texts) if not text.scored)
        steps = defaultdict(list)
        for batch in side_by_side(requests(), self.network.pass_tokens):
            for label, values in self.network.select(batch, targets).items():
                number = owners.pop(label)
                del targets[label]
                steps[number].append(values[0, 0])
                if len(steps[number]) == len(texts[number].scored):
                    yield number, np.array(steps.pop(number))

    def _hidden(self, tokens: Tokens, place: int, stop: int) -> Request:
        """Masks from `place` to `stop`, in the window that has `place` nearest its middle."""
        start = max(0, min(place - self.room // 2, len(tokens) - self.room))
        end = start + self.room
        masks = (self.tokeniser.mask,) * (min(stop, end) - place)
        seen = (
            self.tokeniser.opening + tokens[start:place] + masks + tokens[stop:end] + self.tokeniser.closing
        )
        asked = len(self.tokeniser.opening) + place - start
        return Request(seen, range(asked, asked + 1))


def _end_of_word(text: Encoded, place: int, most: int) -> int:
    """Spaces end a word too, for a tokeniser that takes a whole text as one."""
    later = range(place + 1, min(text.scored.stop, place + most))
    first = text.scored.start
    word = (text.groups[place], text.words[place - first])
    return next((at for at in later if (text.groups[at], text.words[at - first]) != word), later.stop)
