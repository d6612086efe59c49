"""`pith-mirror init`: write the files of a new mirror project."""

import shlex
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...commands.init import Scaffolded, init_project
from ...errors import ConfigError
from ..terminal import Terminal

# Each step's make target, its command, and what it is for.
_STEPS = (
    ("sync", "sync", "fetch and verify them"),
    ("serve", "serve", "preview the mirror"),
    ("seal", "history seal", "record in the history what you changed by hand"),
    ("site", "build", "build it into _site/"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument(
        "--source",
        metavar="URL_OR_PATH",
        help="where the project installs pith-mirror from (default: where this copy came from)",
    )


def run(arguments: Namespace, terminal: Terminal) -> bool:
    if not arguments.folder.strip():
        raise ConfigError("The project's folder is an empty path. Name a folder.")
    show(terminal, arguments.folder, init_project(Path(arguments.folder), arguments.source))
    return True


def show(terminal: Terminal, folder: str, result: Scaffolded) -> None:
    """Print which files were written or kept, and the next steps."""
    for path in result.written:
        terminal.show(f"Wrote {path}")
    for path in result.kept:
        terminal.show(f"Kept your {path}")
    if "requirements.txt" in result.written:
        terminal.show(f"  The project installs pith-mirror from {result.source or 'nowhere yet'}")
        if not result.source_is_portable:
            terminal.show("  GitHub cannot reach that. Before you push, edit requirements.txt.")
    for line in ("", "Next steps:", *(f"  {step}" for step in _next_steps(folder))):
        terminal.show(line)


def _next_steps(folder: str) -> list[str]:
    """Return what to do next, with make's targets or, on Windows, the commands behind them."""
    on_windows = sys.platform == "win32"
    commands = {
        f"pith-mirror {command:<12}" if on_windows else f"make {target:<7}": purpose
        for target, command, purpose in _STEPS
    }
    return [
        f"cd {subprocess.list2cmdline([folder]) if on_windows else shlex.quote(folder)}",
        "Name your mirror in mirror.toml, and list papers in watchlist.txt.",
        *(f"{typed}  {purpose}" for typed, purpose in commands.items()),
        'On GitHub, set Settings > Pages > Source to "GitHub Actions", and then push.',
    ]
