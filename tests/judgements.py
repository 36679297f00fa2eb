"""Small studies of the rating, choice and cloze tasks."""

import shutil

from stimuli.lists.files import write_lists
from stimuli.study import Study
from stimuli.templates import DEFAULT_TEMPLATE, TEMPLATES

MARKUP = "<img src=x> & <b>"
LONG = "It goes on; and on | " + "and on " * 40 + "to the END."


def small_study(folder, task, items, settings="", lists=1):
    shutil.copytree(TEMPLATES[DEFAULT_TEMPLATE] / "pages", folder / "pages", dirs_exist_ok=True)
    toml = f'format = 1\ntask = "{task}"\ndesign.lists = {lists}\n{settings}'
    (folder / "study.toml").write_text(toml, encoding="utf-8")
    (folder / "items.csv").write_text(items, encoding="utf-8")
    study = Study(folder)
    write_lists(study)
    return study


SHORT = {
    "scale": (
        "rating",
        "kind,context,sentence,key\npractice,,Fine.,6-7\npractice,,So-so.,\n"
        f"test,Who came?,Nobody ever came {MARKUP},\ntest,,Most ever came.,\n",
        f'[rating]\nlabels = ["Bad {MARKUP}", "Good"]\nquestion = "Natural? {MARKUP}"',
    ),
    "slider": (
        "rating",
        "kind,word1,word2,key\npractice,big,large,80..100\npractice,hot,warm,\n"
        f"test,all,most,\ntest,few,{MARKUP},\n",
        '[rating]\nscale = [-100, 100]\nlabels = ["Unlike", "Alike"]',
    ),
    "choice": (
        "choice",
        "kind,context,option_1,option_2,option_3,key\npractice,,us,US,,US\npractice,,tea,coffee,,\n"
        f'test,___ came {MARKUP},Nobody,Most,{MARKUP},1\ntest,,"{LONG}","{LONG.lower()}",,\n',
        "",
    ),
    "cloze": (
        "cloze",
        "kind,stem,target\npractice,Salt and ___.,pepper\npractice,We went to the,\n"
        f"test,I saw ___ {MARKUP},nobody\ntest,She has never,\n",
        "",
    ),
}
"""Each has practice with feedback and without, and then two questions."""
