"""Running git."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from ..errors import MirrorError
from ..limits import MIB

_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class Git:
    """Runs git for one folder, ignoring inherited variables that name another repository.

    It runs in that folder, unless it is given another `working_folder`.
    """

    def __init__(self, folder: Path, working_folder: Path | None = None, **variables: str) -> None:
        self.folder = folder
        self._working_folder = working_folder or folder
        inherited = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        self._environment = inherited | variables

    def output(
        self,
        *arguments: str,
        check: bool = True,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
    ) -> bytes:
        """Run a git command, and return its output as bytes, unless that goes to `stdout`.

        A failure raises MirrorError, or without `check` gives empty output.
        """
        try:
            finished = subprocess.run(
                ["git", *arguments],
                cwd=self._working_folder,
                env=self._environment,
                stdin=stdin,
                stdout=stdout or subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise MirrorError("Publishing needs git, which is not installed.") from None
        if finished.returncode and check:
            reason = finished.stderr.decode(errors="replace").strip()[-1000:]
            raise MirrorError(f"Nothing was published: {reason}")
        return b"" if finished.returncode or stdout else finished.stdout

    def __call__(self, *arguments: str, check: bool = True) -> str:
        """Run a git command, and return its output as stripped text."""
        return os.fsdecode(self.output(*arguments, check=check)).strip()

    def entries(self, *arguments: str, check: bool = True) -> Iterator[str]:
        """Run a git command that ends each entry with a zero byte, and yield the entries."""
        with TemporaryFile() as printed:
            self.output(*arguments, check=check, stdout=printed)
            printed.seek(0)
            unfinished = b""
            while block := printed.read(MIB):
                *entries, unfinished = (unfinished + block).split(b"\0")
                yield from map(os.fsdecode, entries)
