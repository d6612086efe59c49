"""The catalog's table of separate events: the findings that Pith signs apart from any bundle.

A paper's separate events are the union of those in every content file, its bundles included.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..protocol.canonical import compact, parse_compact
from ..protocol.findings import SeparateEvent, in_fixed_order
from ..protocol.keys import Keyring

SCHEMA = """
CREATE TABLE IF NOT EXISTS separate_events (
    path BLOB, arxiv_id TEXT, version INTEGER, is_revoked INTEGER, event BLOB);
CREATE INDEX IF NOT EXISTS separate_events_by_paper ON separate_events (arxiv_id);
CREATE INDEX IF NOT EXISTS separate_events_by_path ON separate_events (path);
"""


class EventRow(NamedTuple):
    """One event of one file."""

    path: bytes
    arxiv_id: str
    version: int | None
    is_revoked: bool
    event: bytes


def rows_of(
    path: bytes, arxiv_id: str, events: Iterable[SeparateEvent], *, is_revoked: bool = False
) -> list[EventRow]:
    return [EventRow(path, arxiv_id, e.version, is_revoked, compact(e)) for e in events]


def pack(events: list[SeparateEvent]) -> bytes:
    """Return a list of events as bytes. It is JSON, in which every number keeps its spelling."""
    return compact(events)


def unpack(packed: bytes) -> list[SeparateEvent]:
    return [SeparateEvent(*fields) for fields in parse_compact(packed)]


def valid_events(db: sqlite3.Connection, arxiv_id: str, keyring: Keyring) -> list[SeparateEvent]:
    """Return each event of a paper that a trusted key signed, whatever the denylist says.

    Of one that several keys signed, it is the copy under the key that was pinned last.
    """
    copies = in_fixed_order(_select(db, "arxiv_id = ? AND NOT is_revoked", arxiv_id))
    ranks = {key.fingerprint: rank for rank, key in enumerate(keyring.trusted)}
    copies.sort(key=lambda event: ranks[event.public_key_fingerprint])
    return in_fixed_order({event.payload_sha256: event for event in copies}.values())


def every_copy(db: sqlite3.Connection, arxiv_id: str) -> list[SeparateEvent]:
    """Return a paper's events under each key that signed them, revoked ones too."""
    return in_fixed_order(_select(db, "arxiv_id = ?", arxiv_id))


def events_in(db: sqlite3.Connection, path: bytes) -> list[SeparateEvent]:
    """Return the events of one file, those under a revoked key too."""
    return list(_select(db, "path = ?", path))


def papers_with_events(db: sqlite3.Connection) -> list[str]:
    sql = "SELECT DISTINCT arxiv_id FROM separate_events WHERE NOT is_revoked ORDER BY 1"
    return [arxiv_id for (arxiv_id,) in db.execute(sql)]


def files_of_paper(db: sqlite3.Connection, arxiv_id: str) -> list[bytes]:
    """Return the path of each file that holds a separate event of a paper."""
    sql = "SELECT DISTINCT path FROM separate_events WHERE arxiv_id = ? ORDER BY 1"
    return [path for (path,) in db.execute(sql, (arxiv_id,))]


def papers_in_several_files(db: sqlite3.Connection) -> list[str]:
    sql = "SELECT arxiv_id FROM separate_events GROUP BY 1 HAVING count(DISTINCT path) > 1"
    return [arxiv_id for (arxiv_id,) in db.execute(sql)]


def _select(db: sqlite3.Connection, condition: str, value: str | bytes) -> Iterator[SeparateEvent]:
    sql = f"SELECT DISTINCT event FROM separate_events WHERE {condition}"
    return (SeparateEvent(*parse_compact(event)) for (event,) in db.execute(sql, (value,)))
