"""Scoring with a model that predicts each token from those before it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from models.surprisal import completions
from models.surprisal.base import AskedGap, GapScore, Numbered, Scorer, TextScore
from models.surprisal.network import Network
from models.surprisal.passes import Pass, Request, prefix_trees, side_by_side
from models.surprisal.tokens import Encoded, Tokeniser, Tokens
from stimuli.texts import Gap, Text

BEAM = 10
MAX_PIECES = 6
"""The width and depth of the search for the likeliest word."""


class CausalScorer(Scorer):
    masked = False

    def __init__(self, network: Network, tokeniser: Tokeniser, window: int) -> None:
        self.network, self.tokeniser, self.window = network, tokeniser, window
        self.facts = network.facts | {"window": window, "corrects_word_boundaries": True}

    def score_texts(self, texts: Sequence[Text]) -> Numbered[TextScore]:
        for number, values in self._read([self.tokeniser.text(text) for text in texts]):
            yield number, TextScore(float(values.sum()), len(values))

    def score_words(self, texts: Sequence[Text], corrected: bool) -> Numbered[list[float]]:
        encoded = [self.tokeniser.text(text) for text in texts]
        tests = (_has_space, _has_no_space) if corrected else ()
        classes = [self.tokeniser.where(test, self.network.width, self.tokeniser.ends) for test in tests]
        for number, values in self._read(encoded, classes):
            text = encoded[number]
            steps = values[: len(text.scored), 0]
            if corrected and text.scored:
                steps = steps + _boundary_correction(text, values[:, 1], values[0, 2], classes[0])
            yield number, (-text.by_word(steps) / math.log(2)).tolist()

    def score_gaps(self, gaps: Sequence[AskedGap]) -> Numbered[GapScore]:
        proposals = self._search([gap for gap, _ in gaps])
        return completions.gap_scores(
            gaps, proposals, self._fill, self._as_whole_words, self.tokeniser.unknown
        )

    def _fill(self, gap: Gap, word: str) -> Encoded:
        return self.tokeniser.encode(completions.lead(gap), word)

    def _as_whole_words(self, fillings: completions.Fillings) -> list[float]:
        values = dict(self._read([filling for _, filling in fillings], [self._word_enders]))
        return [values[number][:-1, 0].sum() + values[number][-1, 1] for number in range(len(fillings))]

    @property
    def _word_enders(self) -> np.ndarray:
        return self.tokeniser.where(completions.WORD_IS_OVER.match, self.network.width, self.tokeniser.ends)

    def _search(self, gaps: Sequence[Gap]) -> list[list[str]]:
        """Each gap's likeliest whole words, by a beam search over their pieces.

        A word is no likelier than its beginning, so a beginning is dropped once it has under half the best
        word's probability: two spellings of it could not then add up to more.
        """
        tokeniser, width = self.tokeniser, self.network.width
        stems = [self._fill(gap, "a") for gap in gaps]
        read = [tokeniser.opening + stem.tokens[: stem.scored.start] for stem in stems]
        continuing = tokeniser.where(completions.WORD_GOES_ON.fullmatch, width)
        found: list[dict[str, float]] = [{} for _ in gaps]
        beam: list[tuple[int, Tokens, float]] = [(number, (), 0.0) for number in range(len(gaps))]
        for _ in range(MAX_PIECES + 1):
            longer = defaultdict(list)
            for place, following in self._following([read[number] + pieces for number, pieces, _ in beam]):
                number, pieces, value = beam[place]
                word = tokeniser.backend.decode(pieces).strip()
                if completions.WORD.fullmatch(word):
                    whole = value + math.log(np.exp(following[self._word_enders], dtype=float).sum())
                    found[number][word] = max(whole, found[number].get(word, -math.inf))
                allowed = continuing if pieces else completions.word_starts(tokeniser, gaps[number], width)
                for token in completions.likeliest_tokens(following, allowed, BEAM):
                    longer[number].append((value + float(following[token]), (*pieces, token)))
            floors = [max(words.values(), default=-math.inf) - math.log(2) for words in found]
            beam = [
                (number, pieces, value)
                for number, options in longer.items()
                for value, pieces in sorted(options, reverse=True)[:BEAM]
                if value >= floors[number]
            ]
        return [
            [word for word, value in words.items() if value >= floor]
            for words, floor in zip(found, floors, strict=True)
        ]

    def _following(self, sequences: Sequence[Tokens]) -> Numbered[np.ndarray]:
        """The log probability of every token after each sequence."""
        requests = [next(windows(tokens, len(tokens) - 1, self.window))[1] for tokens in sequences]
        for batch in self._passes(requests):
            distributions = self.network.distributions(batch)
            yield from ((label, distributions[row]) for label, (row,) in batch.outputs.items())

    def _read(self, texts: Sequence[Encoded], classes: Sequence[np.ndarray] = ()) -> Numbered[np.ndarray]:
        """[scored token, 1 + class], as `Network.select` gives it.

        With classes there is one more row, for what follows the text. Without them the last token is not fed.
        """
        requests: list[Request] = []
        owners, targets = [], {}
        for number, text in enumerate(texts):
            if not text.scored:
                yield number, np.zeros((0, 1 + len(classes)))
                continue
            following = text.tokens + self.tokeniser.opening if classes else text.tokens
            for places, request in windows(
                self.tokeniser.opening + following[:-1], text.scored.start, self.window
            ):
                targets[len(requests)] = following[places.start : places.stop]
                requests.append(request)
                owners.append(number)
        expected = Counter(owners)
        parts: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
        for batch in self._passes(requests):
            for label, values in self.network.select(batch, targets, classes).items():
                number = owners[label]
                parts[number][label] = values
                if len(parts[number]) == expected[number]:
                    yield number, np.concatenate([part for _, part in sorted(parts.pop(number).items())])

    def _passes(self, requests: Sequence[Request]) -> Iterator[Pass]:
        size, limit = self.network.pass_tokens, self.network.tree_limit
        by_length = sorted(enumerate(requests), key=lambda labelled: len(labelled[1].tokens))
        fitting = sum(len(request.tokens) <= limit for request in requests)
        yield from prefix_trees(by_length[:fitting], size, limit)
        yield from side_by_side(by_length[fitting:], size)


def windows(tokens: Tokens, first: int, window: int) -> Iterator[tuple[range, Request]]:
    """The places from `first` on, with the requests that predict at them. `tokens` open with the start token.

    The window moves by half its length and keeps the start token, on which many networks' attention rests.
    Its steps are counted from the start, so no value depends on how much text follows.
    """
    stride = window // 2
    while first < len(tokens):
        dropped = 0 if first < window else ((first - window) // stride + 1) * stride
        stop = min(window + dropped, len(tokens))
        kept = tokens[:1] + tokens[1 + dropped : stop]
        yield range(first, stop), Request(kept, range(first - dropped, stop - dropped))
        first = stop


def _boundary_correction(
    text: Encoded, boundary: np.ndarray, no_space_first: float, spaced: np.ndarray
) -> np.ndarray:
    """What each token's log probability gains, so that a word pays for its end and not for its start.

    P(word) = P(its tokens) × P(boundary after it) / P(boundary before it), where a boundary is a token with a
    leading space, or the end of the text (Pimentel & Meister, 2024; Oh & Schuler, 2024). A first word that
    has no space is divided by the probability of the tokens that have none.
    """
    changes = np.diff(text.words, prepend=-1, append=text.word_count) != 0
    before = boundary[:-1].copy()
    if not spaced[text.own[0]]:
        before[0] = no_space_first
    return np.where(changes[1:], boundary[1:], 0) - np.where(changes[:-1], before, 0)


def _has_space(piece: str) -> bool:
    return piece.startswith(" ")


def _has_no_space(piece: str) -> bool:
    return not piece.startswith(" ")
