"""One network's job: drawing its data, training it, and scoring it beside its baselines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.lstm.engines import train
from models.lstm.plans import Examples, Outcome, Plan, Recipe
from models.lstm.quantifier.scenes import balanced_scenes, encode, entities_of, natural_scenes, truth_of
from models.lstm.quantifier.settings import Condition, NetworkSettings
from models.sweeps.runner import Job, Tables
from stimuli.tasks.verification.quantifiers import Quantifier


@dataclass(frozen=True)
class NetworkJob:
    settings: NetworkSettings
    balanced: bool
    learning_rate: float
    conditions: dict[str, Condition]
    probes: list[tuple[str, str]]
    """The quantifier and scene of each item that people take. No network is trained on these scenes."""
    seed: int

    def __call__(self, job: Job) -> Tables:
        settings, plan = self.settings, self.plan(job)
        words = len(self.conditions[job["condition"]].words)
        recipe = Recipe(words, layers=settings.layers, units=settings.units, learning_rate=self.learning_rate)
        return self._tables(job, plan, train(recipe, plan, settings.engine))

    def plan(self, job: Job) -> Plan:
        settings, condition = self.settings, self.conditions[job["condition"]]
        rng = np.random.default_rng([self.seed, job["network"]])
        held_out = np.unique(encode(scene for _, scene in self.probes))
        training, test = [], []
        for word in condition.words:
            learned = settings.training_items if word in condition.training else settings.testing_items
            count = learned + settings.test_items
            # All at once and then split, or the test would lack the short scenes, of which there are few.
            if self.balanced:
                codes = balanced_scenes(word, count, settings.max_entities, held_out, rng)
            else:
                codes = natural_scenes(count, settings.max_entities, held_out, rng)
            training.append(codes[:learned])
            test.append(codes[learned:])
        probes = [encode(self._probe_scenes(word)) for word in condition.words]
        steps, examples = settings.step_count(len(condition.training)), sum(map(len, training))
        epochs = -(-steps * settings.batch_size // examples)
        order = np.concatenate([rng.permutation(examples).astype(np.int32) for _ in range(epochs)])
        return Plan(
            seed=int(rng.integers(2**31)),
            training=self._examples(condition, training),
            batches=order[: steps * settings.batch_size].reshape(steps, -1),
            test=self._examples(condition, test),
            evaluate_after=np.unique([*range(1, steps, settings.evaluate_every), steps]),
            probes=self._examples(condition, probes),
        )

    def _probe_scenes(self, word: Quantifier) -> list[str]:
        return [scene for name, scene in self.probes if name == word.name]

    def _examples(self, condition: Condition, codes: list[np.ndarray]) -> Examples:
        entities = [entities_of(own, self.settings.max_entities) for own in codes]
        return Examples(
            np.repeat(np.arange(len(codes)), list(map(len, codes))),
            np.concatenate(entities),
            np.concatenate(
                [truth_of(word, own) for word, own in zip(condition.words, entities, strict=True)]
            ),
        )

    def _tables(self, job: Job, plan: Plan, outcome: Outcome) -> Tables:
        condition = self.conditions[job["condition"]]
        names = [word.name for word in condition.words]
        truth = plan.test.truth.reshape(len(names), -1)
        accuracy, balanced = _accuracies(outcome.says_true.reshape(-1, *truth.shape), truth)
        by_majority, by_length = _baseline_answers(plan)
        length_only, length_only_balanced = _accuracies(by_length.reshape(truth.shape), truth)
        curves = {
            "step": np.repeat(plan.evaluate_after, len(names)),
            "quantifier": names * len(plan.evaluate_after),
            "accuracy": accuracy.ravel(),
            "balanced_accuracy": balanced.ravel(),
        }
        baselines = {
            "quantifier": names,
            "role": ["training"] * len(condition.training) + ["testing"] * len(condition.testing),
            "conservative": [word.conservative for word in condition.words],
            "conservative_words": sum(word.conservative for word in condition.training),
            "true_share": truth.mean(axis=1).round(6),
            "majority": _accuracies(by_majority.reshape(truth.shape), truth)[0],
            "length_only": length_only,
            "length_only_balanced": length_only_balanced,
        }
        probes = {
            "quantifier": [names[word] for word in plan.probes.words],
            "scene": [scene for word in condition.words for scene in self._probe_scenes(word)],
            "probability_true": outcome.probabilities.astype(float),
        }
        tables = {"curves": curves, "baselines": baselines, "probes": probes}
        return {name: pd.DataFrame(job | columns) for name, columns in tables.items()}


def _accuracies(says_true: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the last axis: the share right, and the mean of that share among true and among false items."""
    hits, rejections = (says_true & truth).sum(axis=-1), (~says_true & ~truth).sum(axis=-1)
    with np.errstate(invalid="ignore"):
        balanced = (hits / truth.sum(axis=-1) + rejections / (~truth).sum(axis=-1)) / 2
    return ((hits + rejections) / truth.shape[-1]).round(6), balanced.round(6)


def _baseline_answers(plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """For each test item, the commoner training label of its word, and of its word at its length.

    A tie or an unseen length falls back on the word's label, and a tie there is false.
    """
    training, test = plan.training, plan.test
    lead = np.zeros((test.words.max() + 1, test.entities.shape[1] + 1))
    np.add.at(lead, (training.words, (training.entities >= 0).sum(axis=1)), 2 * training.truth - 1)
    overall, at_length = lead.sum(axis=1)[test.words], lead[test.words, (test.entities >= 0).sum(axis=1)]
    return overall > 0, np.where(at_length == 0, overall, at_length) > 0
