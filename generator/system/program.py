"""Naming this program in a message, so that the reader can type the command as it stands."""

import shlex
import shutil
import sys
from pathlib import Path

from .files import display_path

NAME = "pith-mirror"


def command(*words: str) -> str:
    """Return a command of this program, in backticks.

    A project's own copy, which make and the workflow run, is not on the path, and goes by its file.
    """
    started, on_path = Path(sys.argv[0]).absolute(), shutil.which(NAME)
    is_off_path = started.name == NAME and not (on_path and Path(on_path) == started)
    return f"`{shlex.join([display_path(started) if is_off_path else NAME, *words])}`"
