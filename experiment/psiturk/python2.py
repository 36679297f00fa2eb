"""Recognising a custom.py that was written for Python 2, as those of psiTurk 2 often were."""

import re
from pathlib import Path

from experiment.psiturk.config import MAX_FILE_BYTES
from stimuli.support.files import read_text

STATEMENT = re.compile(r"""^\s*(print\s+[^\s(=]|exec\s+["'\w]|(except|raise)\s+[\w.]+\s*,)|`|<>|\bur["']""")
MODULES = {"ConfigParser", "StringIO", "cPickle", "cStringIO", "httplib", "urllib2", "urlparse"}
CALL = re.compile(r"(?:\.(?:has_key|iteritems|iterkeys|itervalues)|(?<![\w.])(?:xrange|unicode))\(")


def python2_advice(error: Exception) -> str:
    """A sentence to follow the error, if Python 2 would not have raised it."""
    if isinstance(error, TabError):
        return " This looks like Python 2, which let tabs and spaces mix. Indent with spaces alone."
    old_syntax = isinstance(error, SyntaxError) and STATEMENT.search(error.text or "")
    if old_syntax or (isinstance(error, ImportError) and error.name in MODULES):
        return " This looks like Python 2. Rewrite it for Python 3."
    return ""


def python2_notes(path: Path) -> list[str]:
    """What would fail only once a participant reaches it."""
    return [
        f"{path}, line {number}: {found[0].strip('.(')} is Python 2, and will fail. People can still finish, "
        "but without what this code does, such as their bonus. Rewrite it for Python 3."
        for number, line in enumerate(read_text(path, MAX_FILE_BYTES).splitlines(), 1)
        if (found := CALL.search(line.partition("#")[0]))
    ]
