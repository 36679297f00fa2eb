"""A script that calls release 1's commands keeps working."""

import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tests.release_1.kept import recorded
from tests.release_1.matching import assert_none, losses
from yoked.cli import main

COMMANDS, ENTRY_POINTS = recorded("commands"), recorded("entry-points")
ROOT = Path(__file__).parents[2]


def described(parameter, context, accepts):
    """In the form that record.py keeps. A name, type or range may change while the old values are taken."""
    for value in accepts:
        parameter.type.convert(value, parameter, context)
    info = parameter.to_info_dict()
    return {key: info.get(key) for key in ("default", "required", "multiple", "nargs", "is_flag")}


@pytest.mark.parametrize("path", COMMANDS, ids=lambda path: path or "yoked")
def test_a_command_takes_its_old_arguments_and_flags(path):
    command, context = main, click.Context(main)
    for name in path.split():
        command = command.get_command(context, name)
        assert command, f"{name} is gone"
    arguments = [entry for entry in command.params if isinstance(entry, click.Argument)]
    options = [entry for entry in command.params if isinstance(entry, click.Option)]
    by_flag = {flag: option for option in options for flag in (*option.opts, *option.secondary_opts)}
    added = list(command.params)
    for old in COMMANDS[path]:
        flags, accepts = old["flags"], old["accepts"]
        assert [flag for flag in flags if flag not in by_flag] == []
        assert flags or arguments, "an argument is gone"
        parameter = by_flag[flags[0]] if flags else arguments.pop(0)
        added.remove(parameter)
        # What was required may become optional, and what was given once may become repeatable.
        free = {
            "flags",
            "accepts",
            "required" if old["required"] else "",
            "" if old["multiple"] else "multiple",
        }
        kept = {key: old[key] for key in old.keys() - free}
        assert_none(losses(kept, described(parameter, context, accepts), parameter.name))
    assert [parameter.name for parameter in added if parameter.required] == []


@pytest.mark.parametrize("module", ENTRY_POINTS)
def test_a_module_still_runs_as_its_command(module):
    command = [sys.executable, "-m", module, "--help"]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "Usage" in shown
    assert {*ENTRY_POINTS[module]} - {*re.findall(r"[\w-]+", shown)} == set()
