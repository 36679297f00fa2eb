"""Each design's networks as an ensemble that verifies people's items."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import pandas as pd
from pydantic import Field

from models.base import Description, Model, ModelUnavailable, Predictions
from models.lstm.quantifier.jobs import NetworkJob
from models.lstm.quantifier.scenes import TooFewScenes
from models.lstm.quantifier.settings import LEARNING_RATES, NetworkDesign, NetworkSettings, conditions_of
from models.sweeps.runner import Job, Sweep, SweptModel
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.tasks import Task
from stimuli.tasks.verification.quantifiers import read_quantifiers

METHOD = "ensemble"


class QuantifierLSTMSettings(NetworkSettings):
    name: str = Field("LSTM", min_length=1)
    designs: list[NetworkDesign] = Field(["paper"], min_length=1)
    runs: int = Field(3, ge=1, le=100)
    networks: int = Field(30, ge=1, le=1000)
    """In each run of each condition."""

    def build(self, study: Study) -> Sequence[Model]:
        return [QuantifierLSTM(study, self, design) for design in self.designs]


class QuantifierLSTM(SweptModel):
    kind = "lstm"
    scope = "it can verify sentences about scenes only."

    def __init__(self, study: Study, settings: QuantifierLSTMSettings, design: NetworkDesign) -> None:
        super().__init__(study)
        self.settings, self.design, self.name = settings, design, f"{settings.name} ({design})"
        self.learning_rate = settings.learning_rate or LEARNING_RATES[design]
        try:
            self.conditions = conditions_of(settings, design, read_quantifiers(study))
        except ValueError as error:
            raise self._mistake(error) from error

    def _mistake(self, error: ValueError) -> UserError:
        cause = str(error) + ("" if str(error).endswith("?") else ".")
        return UserError(f"{self.study.settings_path}, [[models.quantifier_lstm]]: {cause}")

    def supports(self, task: Task) -> bool:
        return "scene" in task.columns

    def fingerprint(self) -> dict[str, Any]:
        return {**self._inputs(), "runs": self.settings.runs, "networks": self.settings.networks}

    def further_inputs(self, items: pd.DataFrame) -> list[tuple[str, str]]:
        """The scenes of practice, catch and filler items are kept out of training too."""
        return self.experiment(items).probes

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        return Description(self.settings.model_copy(update={"designs": [self.design]}), [METHOD])

    def _inputs(self) -> dict[str, Any]:
        words = {word.name: word for condition in self.conditions for word in condition.words}
        return {
            **self.settings.model_dump(include=set(NetworkSettings.model_fields)),
            "design": self.design,
            "learning_rate": self.learning_rate,
            "steps": self.settings.step_count(len(self.conditions[0].training)),
            "meanings": {name: [word.expression, word.mirrored] for name, word in words.items()},
            "seed": self.study.seed,
        }

    def jobs(self) -> list[Job]:
        """Numbered so that raising `networks` adds jobs and changes none."""
        cells = [
            (run, condition.name) for run in range(1, self.settings.runs + 1) for condition in self.conditions
        ]
        return [
            {"condition": condition, "run": run, "network": network}
            for network, (run, condition) in enumerate(cells * self.settings.networks, 1)
        ]

    def experiment(self, items: pd.DataFrame) -> NetworkJob:
        # The study's own items too, so that analysing a part of them trains nothing anew.
        shown = pd.concat([items, self.study.items])
        shown = shown[shown["scene"].str.len() <= self.settings.max_entities]
        return NetworkJob(
            self.settings,
            self.design != "paper",
            self.learning_rate,
            {condition.name: condition for condition in self.conditions},
            sorted(set(zip(shown["quantifier"], shown["scene"], strict=True))),
            self.study.seed * len(get_args(NetworkDesign)) + get_args(NetworkDesign).index(self.design),
        )

    def answer(self, items: pd.DataFrame) -> Predictions:
        experiment = self.experiment(items)
        inputs = {**self._inputs(), "probes": experiment.probes}
        try:
            tables = self.run(Sweep(f"Training {self.name}", experiment, self.jobs(), inputs))
        except TooFewScenes as error:
            raise self._mistake(ValueError(f"{error}. Ask for fewer items or more entities")) from error
        probes = tables.pop("probes").astype({"quantifier": str, "scene": str, "probability_true": float})
        if probes["probability_true"].isna().any():
            raise ModelUnavailable("some networks diverged. Lower learning_rate.")
        return Predictions(self.name, self.kind, _predictions(items, probes), self._facts(), tables)

    def _facts(self) -> dict[str, Any]:
        caveats = [
            "An item's score is the share of networks that get it right, among those of the "
            f"{len(self.jobs())} whose condition has its quantifier. They know a word by its meaning alone, "
            "and were never trained on the scenes that people see."
        ]
        if self.settings.engine == "torch":
            caveats.append("Trained by torch, whose results on a GPU do not repeat exactly.")
        return {
            "design": self.design,
            "balanced": self.design != "paper",
            "testing": [word.name for word in self.conditions[0].testing],
            "chance": 0.5,
            "caveats": caveats,
        }


def _predictions(items: pd.DataFrame, probes: pd.DataFrame) -> pd.DataFrame:
    rows = items[["item", "quantifier", "scene", "truth"]].merge(probes, how="left")
    true, covered = rows["probability_true"], rows["probability_true"].notna()
    return pd.DataFrame(
        {
            "method": METHOD,
            "item": rows["item"],
            "response": (true > 0.5).map({True: "true", False: "false"}).where(covered, ""),
            "covered": covered,
            "member": rows["network"].astype("Int64"),
            "probability": true.where(rows["truth"] == "true", 1 - true).where(rows["truth"] != "").round(6),
            "training_condition": rows["condition"],
        }
    )
