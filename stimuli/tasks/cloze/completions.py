"""What simulated people type into a gap: common English words of the class that its left side calls for."""

import random
import re

from stimuli.texts import Gap

NOUNS = "house door book table money water friend car letter garden window dog morning road story music"
VERBS = "go see leave help work read wait win change stay eat sleep try answer come play"
ADJECTIVES = "good late happy cold ready empty tired small new quiet wrong busy open heavy dark right"
ADVERBS = "again today there home yesterday quickly alone outside together early well twice too here"
CUES = {
    "a an the my your his her its our their this these those some any no every each of": NOUNS,
    "to can could will would shall should may might must not never ever didn't don't can't won't": VERBS,
    "am is are was were be been being very too so quite rather seems seemed felt looked": ADJECTIVES,
}
DISTINCT = 8


def fitting_words(gap: Gap, rng: random.Random) -> list[str]:
    *_, last = "", *re.findall(r"[\w']+", gap.before.casefold())
    words = next((words for cues, words in CUES.items() if last in cues.split()), ADVERBS)
    return rng.sample(words.split(), DISTINCT)


def by_zipf(words: list[str]) -> list[str]:
    """Each word as often as the inverse square of its rank has it, and at least once."""
    return [word for rank, word in enumerate(words, 1) for _ in range(max(1, 36 // rank**2))]
