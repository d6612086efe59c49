"""Named queries on the catalog's copy of the history."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from ..catalog.queries import Catalog, Record
from ..content.editions import Edition
from ..content.files import Notice, shown
from ..format.log.entries import EditionKey, LogEntry, decode_entry
from ..format.log.tiles import Tile
from ..system.cache import recall
from . import files as history_files
from . import tables as history
from .tables import Signing


class Compared(NamedTuple):
    """A record's last entry, and the edition of it that would be published."""

    suffix: str
    entry: LogEntry | None
    edition: Edition | None


def edition_key(edition: Edition) -> EditionKey:
    return edition.built_at, edition.state_sha256, edition.proofs_sha256


class History:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._db = catalog.db

    @property
    def size(self) -> int:
        return history.size(self._db)

    @property
    def rewrites(self) -> int:
        """While this stays the same, the log has only grown."""
        return recall(self._db, "history rewrites") or 0

    def signing(self) -> Signing:
        return msgspec.msgpack.decode(recall(self._db, "signing"), type=Signing)

    def bad_lines(self) -> list[Notice]:
        sql = "SELECT name, problem FROM history_files WHERE problem NOTNULL ORDER BY number"
        return [self._notice(os.fsdecode(name), why) for name, why in self._catalog.query(sql)]

    def bad_checkpoint(self) -> list[Notice]:
        problem = self.signing().problem
        return [self._notice(history_files.CHECKPOINT, problem)] if problem else []

    # The tree

    def leaves(self, tile: Tile) -> list[bytes]:
        return history.leaves(self._db, tile)

    def hashes(self, tile: Tile) -> list[bytes]:
        return history.hashes(self._db, tile)

    def root_hash(self) -> bytes:
        return history.root_hash(self._db, self.size)

    # Entries

    def of_record(self, suffix: str) -> list[LogEntry]:
        """Oldest first."""
        return list(map(decode_entry, history.leaves_of(self._db, suffix)))

    def last_entry(self, suffix: str) -> LogEntry | None:
        latest = self._entries("WHERE suffix = ? ORDER BY position DESC LIMIT 1", suffix)
        return next(iter(latest.values()), None)

    def positions(self, suffix: str) -> Iterator[int]:
        sql = "SELECT position FROM history WHERE suffix = ?"
        return (position for (position,) in self._catalog.query(sql, suffix))

    def between(self, start: int, stop: int) -> dict[int, LogEntry]:
        return self._entries("WHERE position >= ? AND position < ?", start, stop)

    def latest_alerts(self, count: int) -> dict[int, LogEntry]:
        return self._entries("WHERE is_alert ORDER BY position DESC LIMIT ?", count)

    # The log beside the content

    def compare_changed(self) -> None:
        """Bring `unrecorded` up to date for the records that a scan has entered in `changed`."""
        self._db.execute("DELETE FROM unrecorded WHERE suffix IN changed")
        if not self.size:
            return
        for suffix, entry, edition in self._beside_log("changed"):
            if (entry and entry.edition_key) != (edition and edition_key(edition)):
                self._db.execute("INSERT INTO unrecorded VALUES (?)", (suffix,))

    def record_count(self) -> int:
        """How many records the log leads to."""
        [(count,)] = self._catalog.query(
            """SELECT count(*) FROM (SELECT is_removal, max(position) FROM history GROUP BY suffix)
            WHERE NOT is_removal"""
        )
        return int(count)

    def unrecorded(self) -> Iterator[Compared]:
        """The records of which the log and the content say different things."""
        return self._beside_log("unrecorded" if self.size else "records")

    def unrecorded_with_entry(self) -> Iterator[Compared]:
        """Likewise, less those that the log has never heard of."""
        known = "EXISTS (SELECT 1 FROM history WHERE history.suffix = unrecorded.suffix)"
        return self._beside_log(f"unrecorded WHERE {known}")

    def has_unrecorded(self) -> bool:
        return any(self.unrecorded())

    def published(self, suffix: str) -> Record | None:
        return next(self._catalog.records_where("WHERE suffix = ?", suffix), None)

    def is_revoked(self, suffix: str) -> bool:
        sql = "SELECT 1 FROM files WHERE suffix = ? AND disposition = 'revoked'"
        return any(self._catalog.query(sql, suffix))

    def _beside_log(self, rows: str) -> Iterator[Compared]:
        for (suffix,) in self._catalog.query(f"SELECT suffix FROM {rows} ORDER BY suffix"):
            record = self.published(suffix)
            yield Compared(suffix, self.last_entry(suffix), record and record.edition)

    def _entries(self, clauses: str, *parameters: int | str) -> dict[int, LogEntry]:
        rows = self._catalog.query(f"SELECT position, leaf FROM history {clauses}", *parameters)
        return {position: decode_entry(leaf) for position, leaf in rows}

    def _notice(self, name: str, reason: str) -> Notice:
        return Notice(shown(self._catalog.folder / history_files.FOLDER / name), reason)
