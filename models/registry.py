"""The [models] section of study.toml. A new kind of model is a module and one field here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from models.base import Model
from models.language.model import LanguageSettings
from models.lstm.grounded.model import GroundedSettings
from models.lstm.language.model import LanguageLSTMSettings
from models.lstm.quantifier.model import QuantifierLSTMSettings
from models.own import Function, FunctionModel, TableSettings, table_models
from models.skipgram.model import SweepSettings
from models.vectors.model import VectorSettings
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.toml import Section


class Models(Section):
    vectors: list[VectorSettings] = []
    grounded_lstm: list[GroundedSettings] = []
    quantifier_lstm: list[QuantifierLSTMSettings] = []
    skipgram: list[SweepSettings] = []
    language_lstm: list[LanguageLSTMSettings] = []
    language: list[LanguageSettings] = []
    predictions: list[TableSettings] = []


def study_models(study: Study, vectors: Sequence[str] = ()) -> list[Model]:
    """The study's models. `vectors` takes the place of its vector sources, and "none" of all models."""
    settings = study.section("models", Models)
    if "none" in (source.casefold() for source in vectors):
        if len(vectors) > 1:
            raise UserError("--vectors none cannot be combined with other vectors. Give one or the other.")
        return []
    if vectors:
        chosen = VectorSettings.from_command_line(vectors)
        settings = settings.model_copy(update={"vectors": chosen})
    built = [entry.build(study) for kind in Models.model_fields for entry in getattr(settings, kind)]
    return _distinct(
        [model for entry in built for model in ([entry] if isinstance(entry, Model) else entry)], study
    )


def with_language_models(models: list[Model], study: Study, sources: Sequence[str]) -> list[Model]:
    """One that the study already has stays as the study has it."""
    kinds, added = {model.name: model.kind for model in models}, []
    for settings in LanguageSettings.from_command_line(sources):
        model = settings.build(study)
        if kinds.get(model.name) == "vectors":  # An LSTM's folder can be both.
            model = settings.model_copy(update={"name": f"{model.name} (language model)"}).build(study)
        added += [model] * (model.name not in kinds)
    return _distinct([*models, *added], study)


def with_own_models(
    models: list[Model], study: Study, files: Sequence[File], functions: Mapping[str, Function]
) -> list[Model]:
    """Adds those that were named in a command or a call."""
    files = [file.absolute() if isinstance(file, Path) else file for file in files]
    tables = [model for file in files for model in table_models(file, study)]
    return _distinct(
        [*models, *tables, *(FunctionModel(study, *entry) for entry in functions.items())], study
    )


def _distinct(models: list[Model], study: Study) -> list[Model]:
    for name, count in Counter(model.name for model in models).items():
        if count > 1:
            raise UserError(
                f"{study.settings_path}, [models]: {count} models are called '{name}'. Give each a name."
            )
    return models
