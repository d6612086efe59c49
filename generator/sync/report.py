"""What a sync says that it did."""

from pathlib import Path

import msgspec
from msgspec import Struct

from ..format.log.entries import LogEntry
from ..system.clock import utc_now

LAST_SYNC = "last-sync.json"
WHOLE_SOURCE = "the whole source"


class Failure(Struct, frozen=True):
    source: str
    item: str
    reason: str


class Absence(Struct, frozen=True):
    """A wanted paper that did not come, by its key in a reading list if it has one."""

    item: str
    reason: str


class SyncReport(Struct):
    dry_run: bool
    added: int
    updated: int
    unchanged: int
    failed: int
    filtered: int
    pruned: int
    changes: dict[str, str]
    failures: list[Failure]
    notes: list[str]
    history: list[LogEntry]
    waiting: list[Absence]
    # It counts those papers of a field too that `waiting` has no room for.
    waiting_count: int
    left_out: list[Absence]
    budget_spent: bool


def note_success(cache: Path, report: SyncReport) -> None:
    record = {
        "finished_at": utc_now(),
        **{name: getattr(report, name) for name in ("added", "updated", "unchanged", "pruned")},
    }
    temporary = cache / f"{LAST_SYNC}.new"
    temporary.write_bytes(msgspec.json.encode(record) + b"\n")
    temporary.replace(cache / LAST_SYNC)
