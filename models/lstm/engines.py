"""Train networks with either engine. Each loads its library only when it is used."""

from typing import Literal

from models.lstm.plans import Outcome, Plan, Recipe

Engine = Literal["kernel", "torch"]

GROUP = 1
"""How many plans the kernel likes in one call. One network already fills its vectors."""


def train(recipe: Recipe, plans: list[Plan], engine: Engine = "kernel") -> list[Outcome]:
    """An outcome for each plan, on one thread."""
    if engine == "torch":
        from models.lstm import reference

        return [reference.train(recipe, plan) for plan in plans]
    from models.lstm.kernel import network

    return [network.train(recipe, plan) for plan in plans]
