"""A small language in which a verb agrees with its subject, across another noun."""

import random
from itertools import product

NOUNS = ["dog", "cat", "bird", "horse", "key", "door", "girl", "boy"]
VERBS = ["fall", "sleep", "turn", "wait"]
PREPOSITIONS = ["near", "behind", "beside"]
PAIRS = list(product(NOUNS, NOUNS))
UNSEEN = [(subject, NOUNS[(at + step) % len(NOUNS)]) for at, subject in enumerate(NOUNS) for step in (1, 3)]
SMALL = {"dims": 32, "layers": 1, "batch_size": 16, "bptt": 20, "samples": 12}
SMALL |= {"learning_rate": 0.03, "embedding_rate": 0.6}


def sentence(subject, plural, preposition, other, other_plural, verb, verb_plural):
    between = f" {preposition} the {other}{'s' * other_plural}" if other else ""
    return f"The {subject}{'s' * plural}{between} {verb}{'s' * (not verb_plural)}."


def corpus(sentences, with_other=0.7):
    """A word that occurs once stands in every hundredth sentence, so that some are unknown."""
    rng, seen, lines = random.Random(1), [pair for pair in PAIRS if pair not in UNSEEN], []
    for number in range(sentences):
        (subject, other), plural = rng.choice(seen), rng.random() < 0.5
        other = f"rare{number}" if number % 100 == 0 else other * (rng.random() < with_other)
        between = rng.choice(PREPOSITIONS), other, rng.random() < 0.5
        lines.append(sentence(subject, plural, *between, rng.choice(VERBS), plural))
    return "\n".join(lines)


def minimal_pairs():
    """The right sentence first. The nouns never met in the corpus, and the nearer has the other number."""
    return [
        [
            sentence(subject, plural, "near", other, not plural, verb, number)
            for number in (plural, not plural)
        ]
        for (subject, other), plural, verb in product(UNSEEN, (False, True), VERBS)
    ]


def flags(**settings):
    return [
        part for name, value in (SMALL | settings).items() for part in (f"--{name.replace('_', '-')}", value)
    ]
