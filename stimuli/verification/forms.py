"""The items of the English and nonce forms, and which lists they go into."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from stimuli.errors import UserError, listed
from stimuli.groups import Group, Item
from stimuli.quantifiers import Quantifier
from stimuli.verification.scene_sets import english_scenes, mirrored, nonce_scenes
from stimuli.verification.settings import VerificationSettings

if TYPE_CHECKING:
    from stimuli.study import Study

NONCE_SHARE = 3
"""Beside the English form, the nonce form gets one list in so many."""


def generated_items(study: "Study") -> list[dict[str, str]]:
    settings = study.section("verification", VerificationSettings)
    makers = {"english": _english_items, "nonce": _nonce_items}
    try:
        return [
            item for form, make in makers.items() if form in settings.forms for item in make(study, settings)
        ]
    except ValueError as error:
        raise UserError(
            f"{study.settings_path}, [verification]: {error}. Change sizes, scenes or quantifiers."
        ) from error


def _english_items(study: "Study", settings: VerificationSettings) -> list[dict[str, str]]:
    return [
        {"form": "english", "quantifier": quantifier.name, "scene": scene}
        for quantifier in _chosen(study, settings)
        for scene in english_scenes(
            quantifier, study.quantifiers, settings.scenes, settings.sizes, study.seed
        )
    ]


def _chosen(study: "Study", settings: VerificationSettings) -> list[Quantifier]:
    if settings.quantifiers is None:
        return [quantifier for quantifier in study.quantifiers.values() if quantifier.sentence]
    place = f"{study.settings_path}, [verification] quantifiers"
    try:
        chosen = list(dict.fromkeys(map(study.quantifiers.find, settings.quantifiers)))
    except ValueError as error:
        raise UserError(f"{place}: {error}") from error
    if unsaid := [quantifier.name for quantifier in chosen if not quantifier.sentence]:
        raise UserError(
            f"{place}: people cannot be asked about {listed(unsaid)} without a sentence. "
            'Add one in [[quantifiers]], such as sentence = "At least three {A} are {B}."'
        )
    return chosen


def _nonce_items(study: "Study", settings: VerificationSettings) -> list[dict[str, str]]:
    examples, tests = nonce_scenes(settings.examples, settings.scenes, settings.sizes, study.seed)
    return [
        {"kind": kind, "form": "nonce", "word": settings.nonce_word, "quantifier": meaning, "scene": scene}
        for meaning, image in (("not all", str), ("not only", mirrored))
        for kind, scenes in (("practice", examples), ("test", tests))
        for scene in map(image, scenes)
    ]


def form_groups(items: Sequence[Item], study: "Study") -> list[Group]:
    """Nobody meets both forms, since the English words would suggest a meaning, nor two meanings."""
    english = [item for item in items if item["form"] == "english"]
    nonce = [item for item in items if item["form"] == "nonce"]
    meanings = list(dict.fromkeys(item["quantifier"] for item in nonce if item["kind"] == "test"))
    lists, place = study.design.lists, f"{study.settings_path}, [design] lists"
    if untested := sorted({item["quantifier"] for item in nonce}.difference(meanings)):
        raise UserError(
            f"{study.folder / 'items.csv'}: nobody is tested on the made-up word that means "
            f"{listed(untested)}, so its rows would be in no list. Add test rows, or delete them."
        )
    if not meanings:
        return [Group(english, lists)]
    groups = []
    if any(item["kind"] == "test" for item in english):
        each = max(1, lists // (NONCE_SHARE * len(meanings)))
        if lists <= len(meanings):
            raise UserError(
                f"{place}: the English form and each meaning of the made-up word need a list of their own. "
                f"Raise the number to {len(meanings) + 1} or more."
            )
        groups.append(Group(english, lists - each * len(meanings)))
    else:
        each, spare = divmod(lists, len(meanings))
        if spare:
            raise UserError(
                f"{place}: {lists} cannot be shared equally between the meanings {listed(meanings)}. "
                f"Make it a multiple of {len(meanings)}."
            )
    common = [item for item in english if item["kind"] in ("catch", "filler")]
    for meaning in meanings:
        own = [item for item in nonce if item["quantifier"] == meaning]
        if not any(item["kind"] == "practice" for item in own):
            raise UserError(
                f"{study.folder / 'items.csv'}: no examples teach the made-up word that means '{meaning}'. "
                "Add rows of kind practice with that form and quantifier."
            )
        groups.append(Group([*own, *common], each, dealt=False))
    return groups
