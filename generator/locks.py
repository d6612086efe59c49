"""Locks on folders themselves: no lock file to publish, commit or leave stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .progress import Progress


@contextmanager
def locked(folder: Path, progress: Progress, *, shared: bool = False) -> Iterator[None]:
    """Take content, then cache, then output, so that two commands cannot wait for each other."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.say(f"Waiting for another pith-mirror to finish with {folder}")
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
