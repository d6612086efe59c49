"""Noticing edits: one signal for one edit, and none for what a build or an editor leaves."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import watchfiles

from ..site.theme import is_clutter
from ..store.content import stamp

QUIET_MS = 200
LOOK_MS = 400


class Watched(NamedTuple):
    folders: list[Path]
    # Watched by their stamps, since editors replace a file and its folder may be huge.
    files: list[Path]


def edits(watched: Callable[[], Watched]) -> Iterator[None]:
    """Yields once when watching has begun, and then after each edit."""
    while True:
        folders = _existing(watched())
        stamps = None
        for changes in _changes(folders):
            now = watched()
            if _existing(now) != folders:
                break
            if (latest := [stamp(file) for file in now.files]) != stamps or changes:
                stamps = latest
                yield


def _existing(watched: Watched) -> dict[Path, int]:
    """With inode numbers, since a folder that was replaced needs a new watch."""
    return {folder: os.stat(folder).st_ino for folder in watched.folders if os.path.isdir(folder)}


def _changes(folders: dict[Path, int]) -> Iterator[object]:
    def matters(change: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        # When polling, a folder is "modified" by every swap file that comes and goes in it.
        if change == watchfiles.Change.modified and path.is_dir():
            return False
        inside = (path.relative_to(folder) for folder in folders if path.is_relative_to(folder))
        return any(not any(map(is_clutter, relative.parts)) for relative in inside)

    return watchfiles.watch(
        *folders,
        watch_filter=matters,
        step=QUIET_MS,
        poll_delay_ms=QUIET_MS // 2,
        rust_timeout=LOOK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
