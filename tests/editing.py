"""Changing a study's files as its researcher would."""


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
