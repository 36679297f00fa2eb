"""Changing a study's files as its researcher would."""

from stimuli.study import Study


def replace(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n{text}\n")


def without_models(folder):
    path = folder / "study.toml"
    path.write_text(path.read_text(encoding="utf-8").split("[[models")[0], encoding="utf-8")


def study_of(folder, task, items, settings=""):
    """The least that a study folder can hold."""
    (folder / "pages").mkdir(parents=True, exist_ok=True)
    (folder / "pages" / "instructions.md").write_text("Answer.")
    (folder / "items.csv").write_text(items, encoding="utf-8")
    (folder / "study.toml").write_text(f'format = 1\ntask = "{task}"\n{settings}\n', encoding="utf-8")
    return Study(folder)
