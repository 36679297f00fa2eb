"""What one task or paper adds to the report. A task needs no entry here to get the general chapters."""

from analysis.dataset import Dataset
from analysis.report.blocks import Chapter
from analysis.tasks.analogy.chapter import analogy_chapter
from analysis.tasks.verification.chapter import verification_chapter

TASK_CHAPTERS = {"analogy": analogy_chapter, "verification": verification_chapter}


def task_chapter(dataset: Dataset) -> Chapter:
    own = TASK_CHAPTERS.get(dataset.study.task.name)
    return own(dataset) if own else Chapter()
