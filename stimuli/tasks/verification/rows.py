"""Reading one row, as a researcher or another tool wrote it, as a sentence about a scene."""

import random
import re
from collections.abc import Iterable
from functools import cache

from stimuli.folder import StudyFolder
from stimuli.support.text import fold, id_part
from stimuli.tasks.base import Item
from stimuli.tasks.verification.quantifiers import Quantifier, read_quantifiers
from stimuli.tasks.verification.scenes import LETTERS, MAX_ENTITIES, ZONES, scene_text, zone_sizes
from stimuli.tasks.verification.sentences import (
    ENGLISH,
    english_word,
    nonce_sentence,
    one_slip_apart,
    quantifier_sentence,
    same_sentence,
    sentence_key,
    vague_sentence,
)
from stimuli.tasks.verification.settings import MAX_DISPLAY_MS, VerificationSettings, VerificationWording
from stimuli.tasks.verification.vague import proportion

# A spreadsheet saves TRUE and FALSE in its own language.
TRUTH_VALUES = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0"), "true"),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0"), "false"),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), "false"),
}


def truth_value(text: str) -> str:
    """`true` or `false` if the text is a way of writing one, and otherwise the text, folded."""
    return TRUTH_VALUES.get(fold(text).removesuffix("."), fold(text))


def verification_item(row: Item, study: StudyFolder) -> dict[str, str]:
    """Raises ValueError with the cause if the row is not an item."""
    settings = study.section("verification", VerificationSettings)
    word, sentence = fold(row.get("word", "")), " ".join(row.get("sentence", "").split())
    form = fold(row.get("form", "")) or ("nonce" if word == fold(settings.nonce_word) else "english")
    if form not in ("english", "nonce"):
        raise ValueError(f"form is '{form}', but must be english or nonce")
    if form == "english" and not row.get("quantifier", "").strip():
        word, sentence = _vague(word, sentence, study) or (word, sentence)
    quantifier = _quantifier(row.get("quantifier", ""), word, sentence, study)
    usual: list[str] = []
    if form == "nonce":
        if quantifier is None:
            raise ValueError("a nonce item needs the word's meaning in quantifier")
        word = word or fold(settings.nonce_word)
        usual = [nonce_sentence(word, wording) for wording in _wordings(study)]
    elif quantifier and word in ("", fold(quantifier.name), english_word(quantifier)):
        word = english_word(quantifier)
        usual = [quantifier_sentence(quantifier, wording) for wording in _wordings(study)]
    known = next((text for text in usual if not sentence or same_sentence(sentence, text)), "")
    if usual and not known and row.get("translation_of") == usual[-1]:
        known = sentence  # From a list that was made before the translation was last edited.
    if not (sentence or known):
        raise ValueError(
            f"no sentence is known for '{word}' as '{quantifier.name}'. Write one, or set form to nonce"
            if quantifier
            else "it needs a quantifier or a sentence"
        )
    own = "" if same_sentence(sentence, known) else sentence
    scene, name = _scene(row), quantifier.name if quantifier else ""
    parts = [id_part(word), id_part(name), scene, *([id_part(sentence_key(own))] if own else [])]
    truth = _truth(row, quantifier, scene)
    if not truth and fold(row.get("kind", "")) != "filler":
        _check_keyless({**row, "word": word, "sentence": sentence, "scene": scene}, study)
    return {
        "item": ":".join(parts),
        "form": form,
        "word": word,
        "quantifier": name,
        "scene": scene,
        "truth": truth,
        "sentence": own or known,
        "conservativity": _conservativity(quantifier) if quantifier else "",
        **_display_limit(row, form, settings),
        **({"translation_of": usual[-1]} if known and known != usual[-1] else {}),
    }


def _wordings(study: StudyFolder) -> tuple[VerificationWording, ...]:
    """The study's first. A sentence in either is the usual one, so that translating changes no id."""
    return study.wording(VerificationWording), ENGLISH


def _vague(word: str, sentence: str, study: StudyFolder) -> tuple[str, str] | None:
    """The word and sentence of one of the study's vague words, of which a row need give only one."""
    for own in study.section("verification", VerificationSettings).vague:
        usual = vague_sentence(own, study.wording(VerificationWording))
        if word in ("", fold(own)) and (same_sentence(sentence, usual) if sentence else word):
            return fold(own), sentence or usual
    return None


def _check_keyless(row: Item, study: StudyFolder) -> None:
    """A slip of the pen must not cost an item its key in silence."""
    word, sentence = row["word"], row["sentence"]
    if not word or fold(row.get("kind", "")) not in ("", "test"):
        raise ValueError(
            "it needs a quantifier or a truth. A test item that is judged without a key, as with few or "
            "many, needs its word in the column word"
        )
    proportion(row)
    if _vague(word, sentence, study):
        return
    for quantifier in read_quantifiers(study).values():
        for known in (quantifier_sentence(quantifier, wording) for wording in _wordings(study)):
            if known and one_slip_apart(sentence, known):
                raise ValueError(f"'{sentence}' has no key. Did you mean '{known}'?")


def _quantifier(name: str, word: str, sentence: str, study: StudyFolder) -> Quantifier | None:
    """The one named or, failing that, the one whose sentence or name is shown."""
    if name.strip():
        try:
            return read_quantifiers(study).find(name)
        except ValueError as error:
            raise ValueError(f"{error} A word without a key goes in the column word instead") from error
    for quantifier in read_quantifiers(study).values():
        if (
            any(
                same_sentence(sentence, quantifier_sentence(quantifier, wording))
                for wording in _wordings(study)
            )
            if sentence
            else word == fold(quantifier.name)
        ):
            return quantifier
    return None


def _scene(row: Item) -> str:
    written = row.get("scene", "").strip()
    if not any(row.get(zone, "").strip() for zone in ZONES):
        if not written:
            raise ValueError(f"it needs a scene, or counts in {', '.join(ZONES)}")
        return scene_text(written)
    counts = [_whole_number(row, zone, MAX_ENTITIES) for zone in ZONES]
    # The order follows from the counts alone, so that the item has the same id in any study.
    scene = scene_text(written or arranged(counts, random.Random(str(counts))))
    if zone_sizes(scene).tolist() != counts:
        raise ValueError(
            f"the scene {scene} does not have the counts in {', '.join(ZONES)}. Keep one of them"
        )
    return scene


def _truth(row: Item, quantifier: Quantifier | None, scene: str) -> str:
    stated = truth_value(row.get("truth", ""))
    if stated not in ("true", "false", ""):
        raise ValueError(f"truth is '{stated}', but must be true or false")
    if quantifier is None:
        return stated
    truth = "true" if quantifier.holds(zone_sizes(scene)) else "false"
    if stated not in ("", truth):
        raise ValueError(
            f"truth is {stated}, but '{quantifier.name}' is {truth} of the scene {scene}. "
            "Correct one of them, or leave truth empty"
        )
    return truth


@cache
def _conservativity(quantifier: Quantifier) -> str:
    return "conservative" if quantifier.conservative else "non-conservative"


def _display_limit(row: Item, form: str, settings: VerificationSettings) -> dict[str, str]:
    """Kept with the item, so that each stored answer says under what limit it was given."""
    if row.get("display_ms", "").strip():
        return {"display_ms": str(_whole_number(row, "display_ms", MAX_DISPLAY_MS))}
    if not settings.display_ms:
        return {}
    example = form == "nonce" and fold(row.get("kind", "")) == "practice"
    return {"display_ms": "0" if example else str(settings.display_ms)}


def _whole_number(row: Item, column: str, most: int) -> int:
    text = row.get(column, "").strip() or "0"
    match = re.fullmatch(r"([0-9]{1,9})([.,]0)?", text)
    if match is None or int(match[1]) > most:
        raise ValueError(f"{column} is '{text[:40]}', but must be a whole number from 0 to {most}")
    return int(match[1])


def arranged(sizes: Iterable[int], rng: random.Random) -> str:
    letters = [letter for letter, count in zip(LETTERS, sizes, strict=True) for _ in range(count)]
    return "".join(rng.sample(letters, len(letters)))
