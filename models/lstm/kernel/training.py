"""Carry out a plan in the kernel."""

import numpy as np

from models.lstm.kernel.network import Network, Prepared
from models.lstm.plans import Outcome, Plan, Recipe
from models.lstm.weights import initial_weights


def train(recipe: Recipe, plan: Plan) -> Outcome:
    network = Network(recipe, initial_weights(recipe, plan.seed))
    training, test = Prepared(recipe, plan.training), Prepared(recipe, plan.test)
    says_true = np.zeros((len(plan.evaluate_after), len(plan.test.words)), bool)
    *stretches, rest = np.split(plan.batches, plan.evaluate_after)
    for row, batches in enumerate(stretches):
        network.train(training, batches)
        says_true[row] = network.log_odds(test) > 0
    network.train(training, rest)
    odds = network.log_odds(Prepared(recipe, plan.probes))
    return Outcome(says_true, np.exp(-np.logaddexp(0, -odds)))
