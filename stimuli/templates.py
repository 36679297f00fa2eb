"""The ready studies in the tasks' folders. They are found without importing a task, so --help stays quick."""

from pathlib import Path

TEMPLATES = {
    path.parent.name: path.parent
    for path in sorted(Path(__file__).parent.glob("tasks/*/templates/*/study.toml"))
}
DEFAULT_TEMPLATE = next(iter(TEMPLATES))
