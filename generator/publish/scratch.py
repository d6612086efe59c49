"""A temporary repository that reaches the remote as the project's does, and has its hash."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import MirrorError
from ..system.git import Git
from .target import Target

# What the project's repository knows about who the operator is and how to reach the remote.
_CARRIED_SETTINGS = r"^(user|credential|http|url|ssh)\.|^core\.sshcommand$"
_SHA1_DIGITS = 40


@contextmanager
def scratch_for(target: Target) -> Iterator[tuple[Git, str]]:
    """Make the repository, and give it with the id of the remote branch's last commit, or ""."""
    reference = f"refs/heads/{target.branch}"
    with _bare_repository(target.project, "sha1") as scratch:
        lines = scratch("ls-remote", target.address, reference).splitlines()
        head = {name: found for found, name in map(str.split, lines)}.get(reference, "")
        if len(head) == _SHA1_DIGITS or (not head and _can_push(scratch, target, reference)):
            yield scratch, head
            return
    with _bare_repository(target.project, "sha256") as scratch:
        yield scratch, head


def _can_push(scratch: Git, target: Target, reference: str) -> bool:
    """Say whether the remote would take a push. Nothing else tells the hash of an empty one."""
    with suppress(MirrorError):
        scratch("push", "--dry-run", "--no-verify", target.address, f":{reference}")
        return True
    return False


@contextmanager
def _bare_repository(project: Git, hash_name: str) -> Iterator[Git]:
    """Make a temporary bare repository with the project's identity and remote access settings."""
    # A relative path in a setting starts from the top of the project's working tree.
    top = Path(project("rev-parse", "--show-toplevel", check=False) or project.folder)
    with TemporaryDirectory(prefix="pith-mirror-") as folder:
        scratch = Git(Path(folder), top, GIT_DIR=folder)
        scratch("init", "--quiet", "--bare", f"--object-format={hash_name}")
        query = "config", "--null", "--get-regexp", _CARRIED_SETTINGS
        inherited = set(scratch.entries(*query, check=False))
        for setting in project.entries(*query, check=False):
            if setting not in inherited:
                name, has_value, value = setting.partition("\n")
                scratch("config", "--add", name, value if has_value else "true")
        for name, default in (("user.name", "pith-mirror"), ("user.email", "")):
            if not scratch("config", name, check=False):
                scratch("config", name, default)
        yield scratch
