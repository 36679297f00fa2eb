"""What one task or paper adds to the report. A task needs no entry here to get the general chapters."""

from analysis.dataset import Dataset
from analysis.report.blocks import Chapter
from analysis.tasks.analogy.chapter import analogy_chapter
from analysis.tasks.choice import choice_chapter
from analysis.tasks.cloze import cloze_chapter
from analysis.tasks.rating import rating_chapter
from analysis.tasks.reading.chapter import reading_chapter
from analysis.tasks.verification.chapter import verification_chapter

TASK_CHAPTERS = {
    "analogy": analogy_chapter,
    "verification": verification_chapter,
    "rating": rating_chapter,
    "choice": choice_chapter,
    "cloze": cloze_chapter,
    "reading": reading_chapter,
}


def task_chapter(dataset: Dataset) -> Chapter:
    own = TASK_CHAPTERS.get(dataset.study.task.name)
    return own(dataset) if own else Chapter()
