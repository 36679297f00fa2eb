"""What the commands that train on a corpus share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from stimuli.support.cli import Bounded
from stimuli.support.errors import note
from stimuli.support.prose import plural
from stimuli.support.toml import Section


def setting_option(section: type[Section], name: str, description: str, **options: Any) -> Callable[..., Any]:
    """An option with the default and the limits of the setting."""
    field = section.model_fields[name]
    if field.annotation is bool:
        return click.option(f"--{name}", is_flag=True, help=description)
    limits = {
        key: getattr(rule, key)
        for rule in field.metadata
        for key in ("ge", "gt", "le", "lt")
        if hasattr(rule, key)
    }
    kind = click.IntRange if field.annotation is int else Bounded
    allowed = kind(
        limits.get("ge", limits.get("gt")), limits.get("le", limits.get("lt")), "gt" in limits, "lt" in limits
    )
    options = {"default": field.default, "show_default": True} | options
    metavar = "N" if field.annotation is int else "X"
    return click.option(
        f"--{name.replace('_', '-')}", type=allowed, metavar=metavar, help=description, **options
    )


def cores() -> int:
    from joblib import cpu_count  # It minds the limits of containers and schedulers.

    return cpu_count()


def tell_of_corpus(source: Path, facts: dict[str, Any]) -> None:
    click.echo(
        f"{source}: {plural(facts['tokens'], 'token')} in {plural(facts['sentences'], 'sentence')}, "
        f"{plural(facts['distinct_words'], 'distinct word')}"
    )
    if facts["stray_bytes"]:
        note(f"skipped {plural(facts['stray_bytes'], 'stray byte')}. If many, save the corpus as UTF-8.")
