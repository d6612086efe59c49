"""Locks on folders themselves: no lock file to publish, commit or leave stale."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import MirrorError
from .progress import Progress


@contextmanager
def locked(
    folder: Path, progress: Progress, *, shared: bool = False, create: bool = False
) -> Iterator[None]:
    """Take content, then cache, then output, so that two commands cannot wait for each other."""
    try:
        import fcntl
    except ImportError:
        raise MirrorError(
            "This command needs a POSIX system, where folders can be locked."
        ) from None
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    while True:
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            try:
                fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                progress.say(f"Waiting for another pith-mirror to finish with {folder}")
                fcntl.flock(descriptor, mode)
            if _is_still_there(folder, descriptor):
                yield
                return
        finally:
            os.close(descriptor)


def _is_still_there(folder: Path, descriptor: int) -> bool:
    """Whoever held the lock may have removed the folder, as `clean` does."""
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), os.stat(folder))
    return False
