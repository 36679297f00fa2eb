"""Train networks with either engine. Each loads its library only when it is used."""

from typing import Literal

from models.lstm.plans import Outcome, Plan, Recipe

Engine = Literal["kernel", "torch"]


def train(recipe: Recipe, plan: Plan, engine: Engine = "kernel") -> Outcome:
    """On one thread."""
    if engine == "torch":
        from models.lstm import reference

        return reference.train(recipe, plan)
    from models.lstm.kernel import network

    return network.train(recipe, plan)
