import shutil
from functools import partial

import pytest

from stimuli.lists.files import write_lists
from stimuli.tasks import TASKS
from tests.contract.studies import NUMERIC, planted_study, truth, word_values

PEOPLE = 40


@pytest.fixture(scope="module", autouse=True)
def _numeric_tasks_and_planted_difficulty():
    with pytest.MonkeyPatch.context() as patch:
        for task in TASKS.values():
            patch.setattr(task, "difficulty", lambda item: -truth(item))
            if task.unit == "word":
                patch.setattr(task, "typical_values", partial(word_values, task))
        for name, task in NUMERIC.items():
            patch.setitem(TASKS, name, task)
        yield


@pytest.fixture(scope="module")
def planted(yoked, tmp_path_factory, _numeric_tasks_and_planted_difficulty):
    """A copy of a task's planted study, `simulated` or as yet without people."""
    made = {}

    def folder_of(name, simulated=False):
        if (name, simulated) not in made:
            if simulated:
                made[name, True] = folder_of(name)
                yoked("simulate", made[name, True], "--participants", PEOPLE)
            else:
                study = planted_study(tmp_path_factory.mktemp(name) / "study", name)
                write_lists(study)
                made[name, False] = study.folder
        return shutil.copytree(made[name, simulated], tmp_path_factory.mktemp(name) / "study")

    return folder_of
