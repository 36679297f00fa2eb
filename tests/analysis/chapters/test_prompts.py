import numpy as np
import pandas as pd
import pytest

from analysis.chapters.prompts import prompts_chapter
from analysis.dataset import analysed_items, build_dataset
from analysis.load.importers.responses import read_responses
from analysis.people import nobody, prepare
from analysis.report.blocks import Table
from analysis.settings import AnalysisSettings
from models.base import Predictions
from models.cache import run_models
from models.registry import study_models
from stimuli.scaffold import new_study
from stimuli.study import Study
from tests.editing import append, replace, without_models

pytestmark = pytest.mark.slow

FACTS = {
    "settings": {"prompts": [{"name": name, "text": f"{name}\n\n{{item}}"} for name in ("one", "two")]},
    "caveats": ["One item did not fit."],
    "examples": [],
    "parameters": 1000,
    "chat_template": False,
    "gpu": True,
}
PROBABILITIES = [0.9, 0.5, 0.6, 0.2, 0.1]


def dataset_of(study, people, runs, planned=None):
    items = analysed_items(people, study, planned=planned)
    return build_dataset(study, AnalysisSettings(), "", people, items, runs, {}, [], {})


def tables(part):
    return {block.name: block.data for block in part.sections[0].blocks if isinstance(block, Table)}


@pytest.fixture
def part_for(folder, csv_file):
    """Five items, with the keys p, p, q, r and s, which 4, 3, 2, 1 and 0 of four people get right."""
    study = Study(folder)
    rows = [
        [f"p{person}", "a", "b", f"c{at}", key, key if person >= at else "wrong"]
        for person in range(4)
        for at, key in enumerate("ppqrs")
    ]
    responses, _ = read_responses([csv_file("participant,a,a_star,b,b_star,response", *rows)], study, True)
    people = prepare(responses, study, AnalysisSettings())

    def part(kind="language-model", facts=FACTS, **answers):
        rows = [
            (prompt, f"a:b::c{at}", answer, answer != "-", PROBABILITIES[at])
            for prompt, given in answers.items()
            for at, answer in enumerate(given)
        ]
        table = pd.DataFrame(rows, columns=["method", "item", "response", "covered", "probability"])
        return prompts_chapter(dataset_of(study, people, [Predictions("lm", kind, table, facts)]))

    return part


def test_the_spread_is_over_the_items_that_every_prompt_covers(part_for):
    part = part_for(one="ppqxs", two="Pxxx-")
    table = tables(part)["language_models"]
    assert table[["covered", "accuracy", "majority_baseline"]].to_numpy().tolist() == [
        [5, 0.8, 0.4],
        [4, 0.25, 0.5],
    ]
    assert table["probability_r"][0] == pytest.approx(
        np.corrcoef(np.log(PROBABILITIES), [4, 3, 2, 1, 0])[0, 1]
    )
    assert part.headlines["Language models"] == [
        "lm: accuracy 0.25 to 0.75 over 2 prompts on 4 items (majority baseline 0.50). "
        "All prompts gave the same answer to 50% of them."
    ]
    assert tables(part)["language_model_prompts"]["text"].tolist() == ["one", "{item}", "two", "{item}"]
    assert part.methods["models"] == [
        "The language model lm (1,000 parameters) answered each item by greedy decoding under 2 prompts, "
        "on a GPU."
    ]


def test_prompts_that_cover_nothing(part_for):
    assert "the spread is unknown" in part_for(one="ppqrs", two="-----").headlines["Language models"][0]
    assert "no item has an answer" in part_for(one="-----", two="-----").headlines["Language models"][0]


def test_without_a_prompted_model_there_is_nothing_to_add(part_for):
    assert not part_for(kind="vectors", one="ppqrs").sections
    assert not part_for(facts={}, one="ppqrs").sections


@pytest.mark.network
def test_a_real_model_with_nobody_yet_keeps_the_forms_apart(tmp_path):
    folder = new_study(tmp_path / "study", "conservativity").folder
    without_models(folder)
    replace(folder / "study.toml", "scenes = 24", 'quantifiers = ["all"]\nexamples = 4\nscenes = 2')
    append(
        folder / "study.toml",
        '[[models.language]]\nsource = "hf:google/flan-t5-small"\nanswer_tokens = 2\nprompts = []\n'
        'prompt_texts.bare = "{item}"',
    )
    study = Study(folder)
    (run,), _ = run_models(study_models(study), study.items.query("kind == 'test'"), folder / "predictions")
    runs = [run]
    part = prompts_chapter(dataset_of(study, nobody(study), runs, study.items))
    table = tables(part)["language_models"]
    assert table[["form", "covered", "majority_baseline"]].to_numpy().tolist() == [
        ["english", 2, 0.5],
        ["nonce", 4, 0.5],
    ]
    answers = run.table.merge(study.items)
    right = answers["forced_choice"].eq(answers["truth"]).groupby(answers["form"]).mean()
    assert table["forced_accuracy"].tolist() == right.tolist()
    assert "r" not in table
    assert "Gleeb circles are blue.\nA picture of: " in next(iter(part.files.values()))
