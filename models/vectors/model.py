"""Word vectors as a model of the analogy task."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from models.base import Answers, Model, ModelUnavailable
from models.vectors.analogies import solve
from models.vectors.store import is_named, open_space, stamp
from stimuli.errors import UserError
from stimuli.settings import Section
from stimuli.study import Study
from stimuli.tasks.analogy import TERMS, Analogy


class VectorSettings(Section):
    source: str = Field(min_length=1)
    name: str = ""

    @classmethod
    def from_command_line(cls, sources: Sequence[str]) -> list["VectorSettings"]:
        """Paths typed in a command start from the current folder, not the study's, and must exist."""
        paths = {source: Path(source).expanduser() for source in sources if not is_named(source)}
        for source, path in paths.items():
            if not path.is_file():
                raise UserError(
                    f"--vectors {source}: no such file. Give a file, gensim:NAME, hf:REPO or none."
                )
        names = Counter(path.name for path in paths.values())
        return [
            cls(source=str(paths[source].absolute()), name=source if names[paths[source].name] > 1 else "")
            if source in paths
            else cls(source=source)
            for source in dict.fromkeys(sources)
        ]

    def build(self, study: Study) -> Model:
        return Vectors(study, self)


class Vectors(Model):
    kind = "vectors"

    def __init__(self, study: Study, settings: VectorSettings) -> None:
        super().__init__(study)
        self.settings = settings
        self.path = None if is_named(settings.source) else study.folder / Path(settings.source).expanduser()
        self.name = settings.name or (self.path.name if self.path else settings.source)

    def fingerprint(self) -> dict[str, Any]:
        if self.path is None:
            return self.settings.model_dump()
        return {**self.settings.model_dump(), "source": self.path.name, "file": stamp(self.path)}

    def answer(self, items: pd.DataFrame) -> Answers:
        if not isinstance(self.study.task, Analogy):
            raise ModelUnavailable("word vectors can answer analogies only.")
        space = open_space(str(self.path.absolute()) if self.path else self.settings.source)
        caveats = []
        if self.settings.source.startswith("hf:"):
            caveats.append(
                "These vectors are a transformer's input table, not a skip-gram model. They have only the "
                "words that its tokeniser keeps whole."
            )
        chance = 1 / max(len(space.words) - len(TERMS), 1)
        facts = {**space.facts, "chance": chance, "caveats": caveats}
        return Answers(solve(space, items, self.study.lexicon), facts)
