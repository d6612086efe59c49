"""Running git in the project, and in a scratch repository that leaves the project's alone."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ..errors import MirrorError

# What the project's repository knows about who the operator is and how to reach the remote.
_CARRIED_SETTINGS = r"^(user|credential|http|url)\.|^core\.sshcommand$"
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class Git:
    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder = folder
        inherited = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        self._environment = inherited | variables

    def output(self, *arguments: str, check: bool = True, stdin: IO[bytes] | None = None) -> bytes:
        """Without `check`, a command that fails gives nothing."""
        try:
            finished = subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                env=self._environment,
                stdin=stdin,
                capture_output=True,
            )
        except FileNotFoundError:
            raise MirrorError("Publishing needs git, which is not installed.") from None
        if finished.returncode and check:
            reason = finished.stderr.decode(errors="replace").strip()[-1000:]
            raise MirrorError(f"Nothing was published: {reason}")
        return b"" if finished.returncode else finished.stdout

    def __call__(self, *arguments: str, check: bool = True) -> str:
        return os.fsdecode(self.output(*arguments, check=check)).strip()

    def entries(self, *arguments: str, check: bool = True) -> list[str]:
        """The output of a command that ends each entry with a zero byte."""
        return os.fsdecode(self.output(*arguments, check=check)).split("\0")[:-1]


@contextmanager
def scratch_repository(project: Git) -> Iterator[Git]:
    with TemporaryDirectory(prefix="pith-mirror-") as folder:
        scratch = Git(Path(folder), GIT_DIR=folder)
        scratch("init", "--quiet", "--bare")
        query = "config", "--null", "--get-regexp", _CARRIED_SETTINGS
        inherited = scratch.entries(*query, check=False)
        for setting in project.entries(*query, check=False):
            if setting not in inherited:
                name, has_value, value = setting.partition("\n")
                scratch("config", "--add", name, value if has_value else "true")
        for name, default in (("user.name", "pith-mirror"), ("user.email", "")):
            if not scratch("config", name, check=False):
                scratch("config", name, default)
        yield scratch
