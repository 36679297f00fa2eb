"""The kernel against `torch.nn.LSTM`, from the same weights and batches."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from models.lstm import engines, reference
from models.lstm.kernel.network import Network, Prepared
from models.lstm.plans import Examples, Plan, Recipe, Weights, initial_weights

# Units on either side of a whole vector, strip and block; batches on either side of a block and a run.
SHAPES = [
    pytest.param(Recipe(words=6), 8, 20, id="paper"),
    pytest.param(Recipe(words=1, zones=2, layers=1, units=1), 1, 1, id="least"),
    pytest.param(Recipe(words=2, layers=3, units=5), 3, 45, id="deep"),
    pytest.param(Recipe(words=1, zones=2, layers=2, units=17), 70, 4, id="shared beginnings"),
    pytest.param(Recipe(words=18, zones=12, layers=2, units=32), 37, 6, id="wide"),
    pytest.param(Recipe(words=3, layers=1, units=35), 5, 9, id="ragged"),
]


def draw(recipe, count, longest, seed=0):
    """Scenes that are true if the first entity's zone and the word are both odd or both even."""
    rng = np.random.default_rng(seed)
    entities = rng.integers(0, recipe.zones, (count, longest), dtype=np.int8)
    entities[np.arange(longest) >= rng.integers(1, longest + 1, (count, 1))] = -1
    words = rng.integers(0, recipe.words, count)
    return Examples(words, entities, (entities[:, 0] + words) % 2 == 0)


def plan_for(recipe, seed, steps=60, longest=6):
    batches = np.random.default_rng(seed).integers(0, 500, (steps, 8))
    training, test, probes = (draw(recipe, count, longest, seed + count) for count in (500, 300, 20))
    return Plan(seed, training, batches, test, np.array([1, steps // 2, steps - 3]), probes)


def lively_weights(recipe, spread=0.3):
    """Unlike initial ones, these have no zero that could hide a fault."""
    rng = np.random.default_rng(1)
    weights = initial_weights(recipe, 0)
    for matrix in (*weights.layers, weights.readout):
        matrix += rng.normal(0, spread, matrix.shape)
    return weights


def from_torch(network, read):
    def stack(*names):
        return np.vstack([read(network.get_parameter(name)).numpy().T for name in names])

    layers = [
        stack(f"lstm.weight_ih_l{n}", f"lstm.weight_hh_l{n}", f"lstm.bias_ih_l{n}")
        for n in range(network.lstm.num_layers)
    ]
    return Weights(layers, stack("readout.weight", "readout.bias"))


def assert_alike(ours, theirs, tolerance):
    for a, b in zip((*ours.layers, ours.readout), (*theirs.layers, theirs.readout), strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=tolerance * np.abs(b).max())


def torch_loss(recipe, network, examples, batch):
    inputs, lengths = reference.encode(recipe, examples)
    truth = torch.tensor(examples.truth[batch], dtype=torch.long)
    return torch.nn.functional.cross_entropy(network(inputs[batch], lengths[batch]), truth)


@pytest.fixture(autouse=True)
def one_thread():
    with reference.one_thread():
        yield


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "batch", "longest"), SHAPES)
def test_outputs_match(recipe, batch, longest):
    weights, examples = lively_weights(recipe), draw(recipe, 300, longest)
    logits = reference.Network(recipe, weights)(*reference.encode(recipe, examples)).detach().numpy()
    odds = Network(recipe, weights).log_odds(Prepared(recipe, examples))
    np.testing.assert_allclose(odds, logits[:, 1] - logits[:, 0], atol=2e-5)


def test_outputs_match_from_idle_to_saturated_gates():
    recipe = Recipe(words=400, layers=1, units=4)
    weights = lively_weights(recipe)
    weights.layers[0][4:404] *= np.geomspace(1e-3, 1e3, 400)[:, None]
    examples = draw(recipe, 2000, 2)
    exact = reference.Network(recipe, weights).double()
    inputs, lengths = reference.encode(recipe, examples)
    logits = exact(inputs.double(), lengths).detach().numpy()
    odds = Network(recipe, weights).log_odds(Prepared(recipe, examples))
    np.testing.assert_allclose(odds, logits[:, 1] - logits[:, 0], rtol=0, atol=2e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "batch", "longest"), SHAPES)
def test_gradients_match(recipe, batch, longest):
    weights = lively_weights(recipe)
    ours, theirs = Network(recipe, weights), reference.Network(recipe, weights)
    for seed in range(3):  # Nothing may be left over from the batch before.
        examples = draw(recipe, batch, longest, seed)
        ours.differentiate(Prepared(recipe, examples))
        theirs.zero_grad()
        torch_loss(recipe, theirs, examples, np.arange(batch)).backward()
        assert_alike(ours.gradients, from_torch(theirs, lambda parameter: parameter.grad), 2e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "batch", "longest"), SHAPES)
def test_adam_updates_match(recipe, batch, longest):
    recipe = replace(recipe, learning_rate=3e-3)
    weights, examples = lively_weights(recipe), draw(recipe, 100, longest)
    batches = np.random.default_rng(0).integers(0, 100, (20, batch))
    ours, theirs = Network(recipe, weights), reference.Network(recipe, weights)
    optimizer = torch.optim.Adam(theirs.parameters(), lr=recipe.learning_rate)
    for stretch in np.split(batches, [1, 7]):
        ours.train(Prepared(recipe, examples), stretch)
        for indices in stretch:
            optimizer.zero_grad()
            torch_loss(recipe, theirs, examples, indices).backward()
            optimizer.step()
        assert_alike(ours.weights, from_torch(theirs, torch.Tensor.detach), 2e-5)


def test_engines_give_the_same_outcome():
    recipe = Recipe(words=6, learning_rate=3e-3)
    plan = plan_for(recipe, 0, steps=150, longest=20)
    ours, theirs = (engines.train(recipe, plan, engine) for engine in ("kernel", "torch"))
    assert (ours.says_true[0] != ours.says_true[-1]).mean() > 0.1
    assert (ours.says_true == theirs.says_true).mean() > 0.995
    np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=1e-4)


def test_an_outcome_depends_on_its_plan_alone():
    recipe = Recipe(words=6, learning_rate=1e-2)
    first, other, again = (engines.train(recipe, plan_for(recipe, seed)) for seed in (0, 1, 0))
    assert np.array_equal(first.says_true, again.says_true)
    assert np.array_equal(first.probabilities, again.probabilities)
    assert not np.array_equal(first.probabilities, other.probabilities)


def test_it_learns():
    recipe = Recipe(words=2, learning_rate=1e-2)
    plan = plan_for(recipe, 0, steps=2000)
    outcome = engines.train(recipe, plan)
    accuracy = (outcome.says_true == plan.test.truth).mean(axis=1)
    assert accuracy[0] < 0.65
    assert accuracy[-1] > 0.98
    assert np.array_equal(outcome.probabilities > 0.5, plan.probes.truth)


@pytest.mark.parametrize("engine", ["kernel", "torch"])
def test_there_may_be_no_probes(engine):
    recipe = Recipe(words=2)
    plan = replace(plan_for(recipe, 0, steps=10), probes=draw(recipe, 0, 6))
    assert engines.train(recipe, plan, engine).probabilities.shape == (0,)


@pytest.mark.parametrize(
    ("word", "scene", "index"),
    [(2, [0, 0], 0), (-1, [0, 0], 0), (0, [4, 0], 0), (0, [-1, -1], 0), (0, [0, -1, 0], 0), (0, [0], 1)],
)
def test_what_would_read_out_of_bounds_is_refused(word, scene, index):
    recipe = Recipe(words=2)
    network = Network(recipe, initial_weights(recipe, 0))
    examples = Examples(np.array([word]), np.array([scene]), np.array([True]))
    with pytest.raises(ValueError, match=r"example|scene"):
        network.train(Prepared(recipe, examples), np.array([[index]]))


def test_choosing_an_engine_loads_neither_library():
    code = "import sys, models.lstm.engines; sys.exit(bool({'torch', 'numba'} & set(sys.modules)))"
    subprocess.run(
        [sys.executable, "-c", code], check=True, env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    )
