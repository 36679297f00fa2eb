"""Verification: is this sentence true of this scene?"""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.folder import StudyFolder
from stimuli.measures import ACCURACY
from stimuli.support.prose import joined
from stimuli.support.text import fill, fold_answer, usual_width
from stimuli.support.toml import Section
from stimuli.tasks.base import Item, ListGroup, Task
from stimuli.tasks.verification.forms import form_groups, generated_items
from stimuli.tasks.verification.quantifiers import own_quantifiers
from stimuli.tasks.verification.rows import truth_value, verification_item
from stimuli.tasks.verification.scenes import LETTERS, ZONES
from stimuli.tasks.verification.settings import VerificationSettings, VerificationWording
from stimuli.tasks.verification.vague import is_keyless, part_of_range, simulated_acceptance

# For rehearsals, in log-odds. They go by what is shown, so no conservativity gap is built in.
FORM_DIFFICULTY = {"english": -1.6, "nonce": 1.0}
WORD_DIFFICULTY = {"most": 0.7, "exactly half": 0.9}
NEGATION_DIFFICULTY, SHAPE_DIFFICULTY = 0.6, 0.02

FORM_TITLES = {"english": "English", "nonce": "Made-up word"}
MEANINGS = {
    "form": "english for an English quantifier, or nonce for a made-up word.",
    "word": "The quantifier word that was shown.",
    "quantifier": "What that word means.",
    "scene": "The picture, a letter a shape in reading order: A yellow circle, X blue circle, B blue square, "
    "O yellow square.",
    "truth": "Whether the sentence is true of the scene: the right answer. Empty if it has no key.",
    "sentence": "The sentence that was shown.",
    "translation_of": "The English sentence for which a translated one stood. `word` stays English too.",
    "conservativity": "Whether the quantifier is conservative.",
    "a_only": "The number of yellow circles.",
    "both": "The number of blue circles.",
    "b_only": "The number of blue squares.",
    "neither": "The number of yellow squares.",
    "display_ms": "For how many milliseconds the picture was shown. Empty or 0 for no limit.",
}


class Verification(Task):
    name = "verification"
    measure = ACCURACY
    stratify_by = "form"
    stratum_titles = FORM_TITLES
    pooling_warning = "This pools two different tasks, English quantifiers and a made-up word."
    models_stand_alone = True
    label_note = (
        "A scene has a letter for each thing: A (only in set A), B (only in B), X (both) or O (neither)."
    )
    item_description = (
        "Each paired a quantified sentence with a scene, of which it was to be judged true or false."
    )
    columns = ("form", "word", "quantifier", "scene", "truth", "sentence", "conservativity")
    required = ("scene",)
    lends_template = tidied_unasked = True
    key = "truth"
    factors = ("quantifier", "truth")
    groups = ("quantifier",)
    group_name = "quantifier"
    predictors = ("conservativity",)
    choices = ("true", "false")
    chance = 0.5
    sections = ("verification", "quantifiers")
    wording = VerificationWording
    how_to_generate = "name a form in [verification] forms or a word in vague"

    def required_in_items(self, columns: Collection[str]) -> tuple[str, ...]:
        return () if set(ZONES).intersection(columns) else self.required

    def complete(self, row: Item, study: StudyFolder) -> dict[str, str]:
        return verification_item(row, study)

    def generate(self, study: StudyFolder) -> list[dict[str, str]]:
        return generated_items(study)

    def settings(self, study: StudyFolder) -> dict[str, Section]:
        own = {f"quantifiers.{entry.name}": entry for entry in own_quantifiers(study)}
        return {"verification": study.section("verification", VerificationSettings), **own}

    def list_groups(self, items: Sequence[Item], study: StudyFolder) -> list[ListGroup]:
        return form_groups(items, study)

    def as_balanced(self, item: Item) -> Item:
        """Without a key, a list gets its share of each word in each part of the range."""
        return (
            {**item, "quantifier": item["word"], "truth": part_of_range(item)} if is_keyless(item) else item
        )

    def instructions(self, items: Sequence[Item]) -> str:
        return "instructions-nonce" if any(item["form"] == "nonce" for item in items) else "instructions"

    def display(self, item: Item) -> dict[str, Any]:
        return {
            "sentence": item["sentence"],
            "scene": item["scene"],
            "display_ms": int(item.get("display_ms") or 0),
            "example": item["form"] == "nonce" and item["kind"] == "practice",
        }

    def trial_description(self, items: pd.DataFrame) -> str:
        asked = [shown for shown in map(self.display, items.to_dict("records")) if not shown["example"]]
        limits = sorted({shown["display_ms"] for shown in asked})
        timed = joined((f"{limit:,}" for limit in limits if limit), "or")
        seen = (
            f"{'On some trials, they' if 0 in limits else 'They'} read the sentence first and then called up "
            f"the picture, which was shown for {timed} ms."
            if timed
            else "Both stayed on the screen until they answered."
        )
        return (
            "On each trial they judged, by a button or a key, whether a sentence was true of a picture of "
            f"blue and yellow circles and squares. {seen}"
        )

    def as_text(self, item: Item, study: StudyFolder) -> str:
        """The sentence, the picture as a screen reader hears it, and the buttons."""
        wording = study.wording(VerificationWording)
        names = (wording.yellow_circle, wording.blue_circle, wording.blue_square, wording.yellow_square)
        shapes = ", ".join(names[LETTERS.index(zone)] for zone in item["scene"])
        picture = fill(wording.picture, {"shapes": shapes})
        return f"{item['sentence']}\n{picture}\n{wording.true_label} / {wording.false_label}?"

    def practice_for(self, item: Item, practice: Sequence[Item]) -> Sequence[Item] | None:
        own = [other for other in practice if other["form"] == item["form"]]
        if item["form"] != "nonce":
            return own
        own = [other for other in own if other["quantifier"] == item["quantifier"]]
        return own if any(other["word"] == item["word"] for other in own) else None

    def written(self, answer: str, study: StudyFolder) -> str:
        wording = study.wording(VerificationWording)
        return wording.true_label if answer == "true" else wording.false_label

    def spellings(self, answer: str, study: StudyFolder) -> list[str]:
        forms = [self.written(answer, study), answer, "yes" if answer == "true" else "no"]
        return [form for form in forms if truth_value(self.from_text(form, study)) == answer]

    def from_text(self, text: str, study: StudyFolder) -> str:
        labels = {fold_answer(self.written(choice, study)): choice for choice in self.choices}
        return labels.get(fold_answer(text), text)

    def label(self, item: Item) -> str:
        meaning = f" ({item['quantifier']})" if item["form"] == "nonce" else ""
        return f"{item['sentence']}{meaning} {item['scene']}"

    def meaning(self, column: str) -> str:
        return MEANINGS.get(column, "")

    def related(self, items: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
        """A word without a key relates its items as a quantifier does."""
        return items["quantifier"].mask(items["truth"].eq(""), items["word"]).to_frame()

    def unlisted_factors(self, items: pd.DataFrame) -> Collection[str]:
        return (*self.columns, *ZONES, "translation_of")

    def difficulty(self, item: Item) -> float:
        english = item.get("translation_of") or item["sentence"]
        return (
            FORM_DIFFICULTY[item["form"]]
            + WORD_DIFFICULTY.get(item["word"], 0)
            + NEGATION_DIFFICULTY * ("not" in english.casefold().split())
            + SHAPE_DIFFICULTY * len(item["scene"])
        )

    def leanings(self, item: Item, person: str) -> dict[str, float]:
        if not is_keyless(item):
            return {}
        accepts = simulated_acceptance(item, person)
        return {"true": accepts, "false": 1 - accepts}

    def normalise(self, answer: str, lexicon: Lexicon) -> str:
        return truth_value(usual_width(answer))
