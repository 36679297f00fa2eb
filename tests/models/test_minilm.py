"""The real model, against values that gensim gave."""

import pandas as pd
import pytest

from models.cache import read_predictions
from models.vectors.search import METHODS
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.tasks.analogy.task import analogy_id
from tests.editing import append, without_models

pytestmark = pytest.mark.network


@pytest.fixture(scope="module")
def run(tmp_path_factory, yoked):
    folder = new_study(tmp_path_factory.mktemp("minilm") / "study").folder
    without_models(folder)
    append(folder / "study.toml", '[[models.vectors]]\nsource = "hf:sentence-transformers/all-MiniLM-L6-v2"')
    return folder / "predictions", yoked("predict", folder).stdout


@pytest.mark.slow
def test_scores(run):
    folder, output = run
    assert "covers 180 of 180" in output
    assert "baseline 15, offset 73, multiplication 81" in output
    assert '"words": 22501' in next(folder.glob("*.json")).read_text()


@pytest.mark.parametrize("method", METHODS)
def test_every_guess_is_gensims(run, shared, method):
    expected = pd.read_csv(shared / "data" / "minilm-guesses.csv", keep_default_na=False)
    ours = read_predictions(next(run[0].glob("*.csv"))).query("method == @method")
    assert len(ours) == 180
    assert dict(zip(ours["item"], ours["response"], strict=True)) == {
        analogy_id(row["a"], row["a_star"], row["b"]): row[method] for row in expected.to_dict("records")
    }


def test_scores_on_the_grounded_lstms_candidates(run):
    """gensim gives these on a space of the 18 words alone."""
    answers = read_predictions(next(run[0].glob("*.csv"))).merge(Study.template().items[["item", "b_star"]])
    right = answers["paradigm_response"].eq(answers["b_star"]).groupby(answers["method"]).sum()
    assert right.to_dict() == {"baseline": 65, "offset": 124, "multiplication": 128}
