"""How often people and models accept each word at each proportion, as tables."""

import json
import math
import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.stats.correlation import MIN_POINTS, pearson
from analysis.stats.estimate import ALPHA
from analysis.tasks.verification.vague.thresholds import Threshold, model_thresholds, people_thresholds
from stimuli.answers.scoring import normalised
from stimuli.study import Study
from stimuli.support.prose import listed, plural
from stimuli.tasks.base import Item
from stimuli.tasks.verification.sentences import sentence_key
from stimuli.tasks.verification.vague import proportion

OWN_PROBABILITY = "probability_true"
PROBABILITY, RESPONSES = "probability of true", "responses"
THRESHOLD_COLUMNS = ["word", "direction", "threshold", "low", "high"]


@dataclass(frozen=True)
class Acceptance:
    """Of people, or of one model by one method."""

    answers: pd.DataFrame
    """`word, proportion, true`, and for people `participant`. `true` is 1, 0 or a probability."""
    thresholds: pd.DataFrame
    model: ScoredPredictions | None = None
    basis: str = RESPONSES

    @property
    def by_proportion(self) -> pd.DataFrame:
        return _shares(self.answers, ["word", "proportion"])

    @property
    def by_word(self) -> pd.DataFrame:
        return _shares(self.answers, ["word"])


def _shares(answers: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return answers.groupby(by)["true"].agg(answers="size", true="sum", share_true="mean").reset_index()


def placed_items(items: pd.DataFrame) -> pd.DataFrame:
    """`word, keyed, proportion` by item: those without a key, and those with one that can stand beside them.

    The share of blue circles says nothing of a non-conservative quantifier. A word that is used in several
    sentences, which may count different things, goes by each sentence.
    """
    keyed = items["truth"] != ""
    comparable = items["form"].eq("english") & items["conservativity"].ne("non-conservative")
    items = items[~keyed | (comparable & items["word"].ne(""))].set_index("item")
    sentences = items["sentence"].groupby(items["sentence"].map(sentence_key)).transform("first")
    alone = sentences.groupby(items["word"]).transform("nunique").eq(1) & items["word"].ne("")
    return pd.DataFrame(
        {
            "word": items["word"].where(alone, sentences),
            "keyed": items["truth"] != "",
            "proportion": [_proportion(item) for item in items.to_dict("records")],
        }
    )


def _proportion(item: Item) -> float:
    try:
        return proportion(item)
    except ValueError:  # Imported columns are not checked, and `unused` names what is lost.
        return math.nan


def _said_true(responses: pd.Series, study: Study) -> pd.Series:
    return normalised(responses, study.task, study.lexicon).map({"true": 1.0, "false": 0.0}).astype(float)


def people_answers(dataset: Dataset, items: pd.DataFrame) -> pd.DataFrame:
    """Every included answer, even an item's only one. `true` is NaN if it is neither true nor false."""
    trials = dataset.people.trials
    trials = trials[trials["included"] & trials["kind"].eq("test") & trials["item"].isin(items.index)]
    answers = trials[["participant", "item"]].assign(true=_said_true(trials["response"], dataset.study))
    return answers.join(items, on="item")


def people_acceptance(answers: pd.DataFrame, seed: int) -> Acceptance:
    answers = answers.dropna(subset="true")
    found = {
        # A word's interval does not depend on which other words there are.
        word: people_thresholds(own, np.random.default_rng([abs(seed), zlib.crc32(word.encode())]))
        for word, own in answers.dropna(subset="proportion").groupby("word")
    }
    return Acceptance(answers, _threshold_table(found))


def model_acceptances(dataset: Dataset, items: pd.DataFrame) -> list[Acceptance]:
    """Of each model that answers any item without a key, or gives its probability of true."""
    results = []
    for model in dataset.scored:
        if not (model.responds or model.method.endswith(OWN_PROBABILITY)):
            continue
        rows = model.answers[model.answers["item"].isin(items.index)]
        true, basis = _model_values(rows, dataset.study)
        answers = true.groupby(rows["item"]).mean().dropna().to_frame("true").join(items)
        if not answers["keyed"].all():
            words = answers.dropna(subset="proportion").groupby("word")
            found = {word: model_thresholds(own) for word, own in words}
            results.append(Acceptance(answers, _threshold_table(found), model, basis))
    return results


def _model_values(rows: pd.DataFrame, study: Study) -> tuple[pd.Series, str]:
    """A probability says more than a response, and is used if every answer has one."""
    given = _said_true(rows["response"], study)
    if "option_probabilities" in rows:
        cells = rows["option_probabilities"].fillna("")
        likely = cells.map(lambda cell: json.loads(cell or "{}").get("true", math.nan)).astype(float)
    else:
        likely = rows.get(OWN_PROBABILITY, pd.Series(math.nan, rows.index))
    usable = likely.between(0, 1)
    if usable.any() and usable[given.notna() | likely.notna()].all():
        return likely, PROBABILITY
    return given, RESPONSES


def _threshold_table(found: dict[str, list[Threshold]]) -> pd.DataFrame:
    rows = [
        (word, "rising" if one.rising else "falling", one.value, one.low, one.high)
        for word, thresholds in found.items()
        for one in thresholds
    ]
    return pd.DataFrame(rows, columns=THRESHOLD_COLUMNS).astype(dict.fromkeys(THRESHOLD_COLUMNS[2:], float))


def differences(model: Acceptance, people: Acceptance) -> pd.DataFrame:
    """The model's threshold minus people's, for each of people's on a word that the model answered.

    The model's is taken as fixed, so the interval is people's own, moved. NaN where the model has none.
    """
    theirs = people.thresholds[people.thresholds["word"].isin(model.answers["word"])]
    own = theirs[["word", "direction"]].merge(model.thresholds, how="left")["threshold"].to_numpy()
    return theirs[["word", "direction"]].assign(
        people=theirs["threshold"],
        threshold=own,
        difference=own - theirs["threshold"],
        low=own - theirs["high"],
        high=own - theirs["low"],
    )


def likeness(pairs: pd.DataFrame) -> dict[str, float]:
    """Of one model's `differences`. Fisher's interval counts a word with two thresholds once."""
    both = pairs.dropna(subset="difference")
    words, r, margin = both["word"].nunique(), math.nan, math.nan
    if words >= MIN_POINTS:
        r = float(pearson(both["people"].to_numpy(), both["threshold"].to_numpy()))
        margin = ndtri(1 - ALPHA / 2) / math.sqrt(words - 3)
    low, high = np.tanh(np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)) + np.array([-margin, margin]))
    return {
        "people_thresholds": len(pairs),
        "thresholds": len(both),
        "words": words,
        "mean_difference": both["difference"].mean(),
        "mean_distance": both["difference"].abs().mean(),
        "r": r,
        "r_low": low,
        "r_high": high,
    }


def unused(answers: pd.DataFrame, items: pd.DataFrame) -> list[str]:
    notes = []
    if neither := int(answers["true"].isna().sum()):
        notes.append(f"The shares of true leave out {plural(neither, 'answer')} neither true nor false.")
    if len(unplaced := items.index[items["proportion"].isna()]):
        notes.append(
            f"Curves and thresholds leave out {plural(len(unplaced), 'item')} with no proportion: "
            f"{listed(unplaced, 3)}. An item needs circles, or a proportion from 0 to 1 in that column."
        )
    return notes
