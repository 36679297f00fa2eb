"""The items of the English and nonce forms and of vague words, and which lists they go into.

Scenes with a key come in pairs of one size, one true and one false.
"""

import random
from collections.abc import Sequence
from functools import cache

import numpy as np

from stimuli.folder import StudyFolder
from stimuli.support.errors import UserError
from stimuli.support.prose import listed
from stimuli.tasks.base import Item, ListGroup
from stimuli.tasks.verification.quantifiers import Quantifier, Quantifiers, read_quantifiers
from stimuli.tasks.verification.rows import arranged
from stimuli.tasks.verification.scenes import sizes_up_to
from stimuli.tasks.verification.settings import VerificationSettings
from stimuli.tasks.verification.vague import scenes_over_the_range

NONCE_SHARE = 3
"""Beside the English form, the nonce form gets one list in so many."""

DRAWS = 1000


def generated_items(study: StudyFolder) -> list[dict[str, str]]:
    settings = study.section("verification", VerificationSettings)
    makers = {"english": _english_items, "nonce": _nonce_items}
    try:
        keyed = [
            item for form, make in makers.items() if form in settings.forms for item in make(study, settings)
        ]
    except ValueError as error:
        raise UserError(
            f"{study.settings_path}, [verification]: {error}. Change sizes, scenes or quantifiers."
        ) from error
    scenes = scenes_over_the_range(settings.vague_size, settings.vague_steps, study.seed)
    return keyed + [
        {"form": "english", "word": word, "scene": scene} for word in settings.vague for scene in scenes
    ]


def _english_items(study: StudyFolder, settings: VerificationSettings) -> list[dict[str, str]]:
    return [
        {"form": "english", "quantifier": quantifier.name, "scene": scene}
        for quantifier in _chosen(study, settings)
        for scene in english_scenes(
            quantifier, read_quantifiers(study), settings.scenes, settings.sizes, study.seed
        )
    ]


def _chosen(study: StudyFolder, settings: VerificationSettings) -> list[Quantifier]:
    if settings.quantifiers is None:
        return [quantifier for quantifier in read_quantifiers(study).values() if quantifier.sentence]
    place = f"{study.settings_path}, [verification] quantifiers"
    try:
        chosen = list(dict.fromkeys(map(read_quantifiers(study).find, settings.quantifiers)))
    except ValueError as error:
        raise UserError(f"{place}: {error}") from error
    if unsaid := [quantifier.name for quantifier in chosen if not quantifier.sentence]:
        raise UserError(
            f"{place}: people cannot be asked about {listed(unsaid)} without a sentence. "
            'Add one in [[quantifiers]], such as sentence = "At least three {A} are {B}."'
        )
    return chosen


def _nonce_items(study: StudyFolder, settings: VerificationSettings) -> list[dict[str, str]]:
    examples, tests = nonce_scenes(settings.examples, settings.scenes, settings.sizes, study.seed)
    return [
        {"kind": kind, "form": "nonce", "word": settings.nonce_word, "quantifier": meaning, "scene": scene}
        for meaning, image in (("not all", str), ("not only", mirrored))
        for kind, scenes in (("practice", examples), ("test", tests))
        for scene in map(image, scenes)
    ]


def form_groups(items: Sequence[Item], study: StudyFolder) -> list[ListGroup]:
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
        return [ListGroup(english, lists)]
    groups = []
    if any(item["kind"] == "test" for item in english):
        each = max(1, lists // (NONCE_SHARE * len(meanings)))
        if lists <= len(meanings):
            raise UserError(
                f"{place}: the English form and each meaning of the made-up word need a list of their own. "
                f"Raise the number to {len(meanings) + 1} or more."
            )
        groups.append(ListGroup(english, lists - each * len(meanings)))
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
        groups.append(ListGroup([*own, *common], each, divided=False))
    return groups


def mirrored(scene: str) -> str:
    """The scene with A and B exchanged."""
    return scene.translate(str.maketrans("AB", "BA"))


def english_scenes(
    quantifier: Quantifier, among: Quantifiers, count: int, sizes: Sequence[int], seed: int
) -> list[str]:
    """Of a mirror pair, the later quantifier gets the mirror images of the earlier one's scenes.

    Raises ValueError with the cause if the quantifier has too few true or false scenes of some size.
    """
    names, twin = list(among), quantifier.mirror(among)
    source = twin if twin.name in names[: names.index(quantifier.name)] else quantifier
    rng = random.Random(f"{seed} scenes {source.name}")
    scenes: dict[str, None] = {}
    for pair in range(count // 2):
        size = sizes[pair % len(sizes)]
        ways = _ways(size)
        # "Not only circles are blue" is odd, rather than true or false, where no circle is blue.
        overlapping = ways[ways[:, 1] > 0]
        if len(set(source.holds(overlapping).tolist())) == 2:
            ways = overlapping
        for truth in (True, False):
            what = f"scenes of {size} shapes of which '{quantifier.name}' is {str(truth).lower()}"
            _add_scene(scenes, ways[source.holds(ways) == truth], rng, what)
    return [scene if source is quantifier else mirrored(scene) for scene in scenes]


def nonce_scenes(examples: int, tests: int, sizes: Sequence[int], seed: int) -> tuple[list[str], list[str]]:
    """Examples and tests for *not all*. Their mirror images are those for *not only*.

    In every other pair the two meanings disagree. In the rest they agree, without which *not all* could
    not be told from *only*, nor *not only* from *all*.
    """
    rng = random.Random(f"{seed} nonce scenes")
    scenes: dict[str, None] = {}
    for count in (examples, tests):
        for pair in range(count // 2):
            size = sizes[pair // 2 % len(sizes)]
            ways = _ways(size)
            a_only, both, b_only, _ = (ways > 0).T
            for truth in (True, False):
                other_truth = truth if pair % 2 else not truth
                fitting = both & (a_only == truth) & (b_only == other_truth)
                _add_scene(scenes, ways[fitting], rng, f"scenes of {size} shapes for the made-up word")
    drawn = list(scenes)
    return rng.sample(drawn[:examples], examples), drawn[examples:]


@cache
def _ways(size: int) -> np.ndarray:
    """[way, zone]: the zone sizes of scenes of this size in which neither set is empty."""
    ways = sizes_up_to(size)
    return ways[(ways.sum(axis=1) == size) & ways[:, :2].any(axis=1) & ways[:, 1:3].any(axis=1)]


def _add_scene(scenes: dict[str, None], ways: np.ndarray, rng: random.Random, what: str) -> None:
    for _ in range(DRAWS if len(ways) else 0):
        scene = arranged(ways[rng.randrange(len(ways))].tolist(), rng)
        if scene not in scenes:
            scenes[scene] = None
            return
    raise ValueError(f"there are {'too few' if len(ways) else 'no'} {what}, with neither set empty")
