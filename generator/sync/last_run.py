"""What the cache remembers of the last sync, for `status`."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from ..system.files import write_atomically

LAST_SYNC = "last-sync.json"
# An empty file, which says that the sync of mirror.toml has run.
OWN_SYNC = "own-sync"


class GoodSync(msgspec.Struct):
    """When the last sync that had no failure ended, and how many records it changed."""

    finished_at: datetime
    added: int
    updated: int
    unchanged: int
    pruned: int
    # How many papers it looked at again, of those that were held.
    asked: int
    held: int


def remember_good_sync(cache: Path, good: GoodSync) -> None:
    """Save the figures of a sync with no failure in the cache, for `status` to show."""
    write_atomically(cache / LAST_SYNC, msgspec.json.encode(good) + b"\n")


def last_good_sync(cache: Path) -> GoodSync | None:
    with suppress(OSError, ValueError):
        return msgspec.json.decode((cache / LAST_SYNC).read_bytes(), type=GoodSync)
    return None
