"""The sections of study.toml that concern participants."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from experiment.messages import MAX_ANSWER_CHARACTERS, QuestionName
from experiment.recruiters import Recruiter
from experiment.wording import Wording, read_wording
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed
from stimuli.support.text import fold_answer
from stimuli.support.toml import Section, validate


class Experiment(Section):
    per_list: int = Field(0, ge=0)
    """Usable participants wanted on each list; 0 for no limit."""
    timeout_minutes: float = Field(45, gt=0, le=525_600)
    contact: str = ""
    wave: str = Field("main", pattern=r"^\w[\w .-]{0,39}$")
    database: str = ""
    url: str = Field("", pattern=r"^(https?://\S+)?$")
    behind_proxy: bool = False
    store_ip: bool = False
    private_previews: bool = False


class Question(Section):
    name: QuestionName
    text: str
    when: Literal["before", "after"] = "after"
    choices: list[str] = []
    required: bool = False

    @model_validator(mode="after")
    def _free_name(self) -> Self:
        if self.name == "id":
            raise ValueError("a question cannot be called id. Choose another name.")
        return self


@dataclass(frozen=True)
class Settings:
    experiment: Experiment
    recruiter: Recruiter
    wording: Wording
    questions: list[Question]
    longest_response: int

    def for_the_page(self) -> dict[str, Any]:
        """What the participants' page, and the ethics pack's copy of it, know of these settings."""
        return {
            "wording": self.wording.model_dump(),
            "questions": [question.model_dump() for question in self.questions],
            "recruiter": self.recruiter.service.title,
            "parameters": list(self.recruiter.service.parameters),
            "contact": self.experiment.contact,
            "limits": {"response": self.longest_response, "answer": MAX_ANSWER_CHARACTERS},
        }


class _Questions(Section):
    questions: list[Question] = []


def read_questions(study: Study) -> list[Question]:
    values = {"questions": study.settings.get("questions", [])}
    return validate(_Questions, values, study.settings_path).questions


def read_settings(study: Study) -> Settings:
    path, questions = study.settings_path, read_questions(study)
    by_name = {question.name: question for question in questions}
    if len(by_name) < len(questions):
        raise UserError(f"{path}, [[questions]]: two questions have the same name. Rename one.")
    # A slip here would exclude everybody, and go on recruiting and paying replacements.
    for name, answers in study.rules.require.items():
        if name not in by_name:
            raise UserError(
                f"{path}, [exclusions] require: no question is called '{name}'. Add it to [[questions]]."
            )
        choices = by_name[name].choices
        if not answers or (choices and not {*map(fold_answer, answers)} <= {*map(fold_answer, choices)}):
            raise UserError(
                f"{path}, [exclusions] require: {name} needs answers that can be given: {listed(choices)}."
            )
    return Settings(
        study.section("experiment", Experiment),
        study.section("recruiter", Recruiter),
        read_wording(study),
        questions,
        study.task.longest_response,
    )
