"""A Hugging Face language model on a study's items: by its probabilities, and as a participant."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
from pydantic import Field

from models import loading, lstm_folder
from models.base import Description, Model, ModelUnavailable, Predictions, pinned_commit
from models.language import unprompted
from models.language.prompts import BUILT_IN, PromptBuilder, read_prompts
from models.surprisal.scorer import Scorer, open_scorer
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import plural
from stimuli.support.toml import Section
from stimuli.tasks import Item, Task

if TYPE_CHECKING:
    from models.language.runner import PromptRunner

NO_PROMPTS = "an LSTM language model gives probabilities of texts, and takes no prompts. "
WITHOUT_PROMPTS = "Leave out prompts, prompt_texts and surprisal."
AS_VECTORS = "This task has no text to score. If it takes word vectors, give the folder as those."


class LanguageSettings(Section):
    source: str = Field(min_length=1)
    name: str = ""
    surprisal: bool = True
    prompts: list[str] = list(BUILT_IN)
    """Where surprisal applies there are none unless they are named."""
    prompt_texts: dict[str, str] = {}
    chat: bool = True
    answer_tokens: int = Field(16, ge=1, le=1024)
    context_tokens: int | None = Field(None, ge=1)
    batch_size: int = Field(16, ge=1, le=4096)
    device: Literal["auto", "cpu"] = "auto"

    @classmethod
    def from_command_line(cls, sources: Sequence[str]) -> list["LanguageSettings"]:
        """A folder typed in a command starts from the current folder, not the study's."""
        folders = {
            source: Path(source).expanduser() for source in sources if not source.startswith(loading.HUB)
        }
        for source, folder in folders.items():
            if not folder.is_dir():
                raise UserError(f"--language-model {source}: no such folder. Give a folder, or hf:REPO.")
        return [
            cls.model_validate({"source": str(folders[one].resolve()) if one in folders else one})
            for one in dict.fromkeys(sources)
        ]

    def build(self, study: Study) -> Model:
        return LanguageModel(study, self)


class LanguageModel(Model):
    kind = "language-model"
    scope = "a prompted language model answers whole items only."

    def __init__(self, study: Study, settings: LanguageSettings) -> None:
        super().__init__(study)
        self.settings = settings
        self.source: Path | str = settings.source.removeprefix(loading.HUB)
        if self.source == settings.source:
            self.source = study.folder / Path(settings.source).expanduser()
        self.name = settings.name or (self.source.name if isinstance(self.source, Path) else self.source)
        self.unprompted = unprompted.METHODS.get(study.task.computed, ()) if settings.surprisal else ()
        named = settings.prompts if "prompts" in settings.model_fields_set or not self.unprompted else []
        asked = named or settings.prompt_texts or not self.unprompted
        self.prompts = read_prompts(study, named, settings.prompt_texts) if asked else {}
        if clash := set(self.prompts).intersection(self.unprompted):
            raise UserError(
                f"{study.settings_path}, [[models.language]]: no prompt can be called '{min(clash)}'."
            )

    def supports(self, task: Task) -> bool:
        return bool(task.computed) or (task.unit == "item" and task.measure.binary)

    def fingerprint(self) -> dict[str, Any]:
        inputs = self.settings.model_dump(exclude={"prompts", "prompt_texts", "batch_size", "surprisal"})
        if isinstance(self.source, Path):
            inputs |= {"source": self.source.name, "files": loading.stamps(self.source)}
        else:
            inputs["revision"] = loading.revision(self.source)
        prompts = [{"name": name, "text": text} for name, text in self.prompts.items()]
        inputs |= (
            {"unprompted": list(self.unprompted), "language": self.study.language} if self.unprompted else {}
        )
        return inputs | {"prompts": prompts} | (PromptBuilder(self.study).fingerprint() if prompts else {})

    def further_inputs(self, items: pd.DataFrame) -> list[Any]:
        rows = items.to_dict("records")
        read: list[Any] = []
        if self.prompts:
            read += map(PromptBuilder(self.study).materials, rows)
        return read + [unprompted.inputs(item, self.study.task) for item in rows if self.unprompted]

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        # Prompts count by their text, wherever their files are. The size of a batch changes no answer.
        portable = self.settings.model_dump(exclude={"batch_size"})
        portable |= {"prompts": [], "prompt_texts": self.prompts}
        if isinstance(self.source, Path):
            portable["source"] = self.source.name
            revision = provenance.get("files_sha256") or loading.weights_digest(self.source)
        else:
            revision = provenance.get("settings", {}).get("revision") or loading.revision(self.source)
            revision = revision or pinned_commit(self.source)
        return Description(LanguageSettings(**portable), [*self.unprompted, *self.prompts], revision)

    def answer(self, items: pd.DataFrame) -> Predictions:
        if self.prompts and lstm_folder.is_lstm(self.source):
            raise ModelUnavailable(
                NO_PROMPTS
                + (WITHOUT_PROMPTS if self.study.task.computed in unprompted.METHODS else AS_VECTORS)
            )
        parts = [self._scored] * bool(self.unprompted) + [self._prompted] * bool(self.prompts)
        tables: list[pd.DataFrame] = []
        facts: dict[str, Any] = {
            "chance": self.study.task.chance_on(items.to_dict("records")) or None,
            "caveats": [],
        }
        for table, found in (part(items.to_dict("records")) for part in parts):
            tables.append(table)
            facts |= found | {"caveats": facts["caveats"] + found["caveats"]}
        # Taken afterwards, since a first download is what settles the revision.
        facts["settings"] = self.fingerprint()
        if isinstance(self.source, Path):
            facts["files_sha256"] = loading.weights_digest(self.source)
        return Predictions(self.name, self.kind, pd.concat(tables, ignore_index=True), facts)

    def _scored(self, items: Sequence[Item]) -> tuple[pd.DataFrame, dict[str, Any]]:
        scorer = open_scorer(self.source, self.settings.device == "cpu", self.settings.context_tokens)
        return scored(scorer, items, self.study, self.name)

    def _prompted(self, items: Sequence[Item]) -> tuple[pd.DataFrame, dict[str, Any]]:
        builder, settings = PromptBuilder(self.study), self.settings
        network, tokeniser = loading.load(self.source, on_cpu=settings.device == "cpu")

        from jinja2 import TemplateError

        from models.language.decoder import Decoder
        from models.language.runner import PromptRunner
        from models.language.tokens import Tokeniser

        try:
            decoder = Decoder(
                network,
                Tokeniser(tokeniser, network, settings.chat),
                settings.batch_size,
                settings.answer_tokens,
                settings.context_tokens,
            )
            runner = PromptRunner(builder, decoder)
            table = runner.table(self.prompts, items, self.name)
        except UserError:
            raise
        except TemplateError as error:
            raise ModelUnavailable(f"its chat template failed ({error}). Try chat = false.") from error
        except (RuntimeError, ValueError, TypeError, IndexError, MemoryError) as error:
            raise ModelUnavailable(
                f"it failed while answering: {loading.first_line(error)}. If it ran out of memory or "
                'positions, lower batch_size or context_tokens, or set device = "cpu".'
            ) from error
        return table, {
            "architecture": type(network).__name__,
            "parameters": network.num_parameters(),
            "chat_template": decoder.tokeniser.chat,
            "device": network.device.type,
            "gpu": network.device.type != "cpu",
            "precision": str(network.dtype).removeprefix("torch."),
            "versions": {name: version(name) for name in ("transformers", "torch")},
            "too_long": {name: runner.too_long[name] for name in self.prompts},
            "caveats": _caveats(runner),
            "examples": runner.examples,
        }


def scored(
    scorer: Scorer, items: Sequence[Item], study: Study, title: str
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The predictions with no prompt, and their provenance."""
    table, facts = unprompted.unprompted(scorer, items, study, title)
    return table, scorer.facts | facts | (
        {"unknown_words": scorer.unknown_words} if scorer.unknown_words else {}
    )


def _caveats(runner: "PromptRunner") -> list[str]:
    caveats = [
        f"With the prompt '{name}', {plural(count, 'item')} did not fit into its context of "
        f"{runner.decoder.context:,} tokens and went unanswered."
        for name, count in runner.too_long.items()
    ]
    if runner.untaught:
        count = plural(len(runner.untaught), "item")
        caveats.append(f"The study lacks the examples that teach {count}, which went unanswered.")
    if runner.decoder.network.device.type != "cpu":
        caveats.append("It ran on a GPU, so another run may differ in the last digits and in near ties.")
    return caveats
