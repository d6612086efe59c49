"""Keeping the catalog's copy of `content/history/` current. A scan alone calls this."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..catalog.queries import Catalog, Record
from ..content.editions import Edition
from ..errors import Notice
from ..format.log import tiles as log_tiles
from ..format.log.entries import EditionKey, LogEntry, decode_entry
from ..format.log.tiles import WIDTH, Tile
from ..system.cache import recall, remember
from ..system.files import shown, stamp
from . import files as history_files
from . import tables as history

# `history_files` has the position of each file's first entry, and the fault that ended its reading.
# `history_tree` has the hashes above level 0. `unrecorded` has the records whose last entry is not
# what the catalog holds; while the log is empty that is all of them, and it stays empty too.
SCHEMA = """
CREATE TABLE IF NOT EXISTS history_files (
    number INTEGER PRIMARY KEY, name BLOB, stamp TEXT, start INTEGER, problem TEXT);
CREATE TABLE IF NOT EXISTS history (
    position INTEGER PRIMARY KEY, suffix TEXT, is_removal INTEGER, is_alert INTEGER, leaf BLOB);
CREATE INDEX IF NOT EXISTS history_by_suffix ON history (suffix);
CREATE INDEX IF NOT EXISTS history_alerts ON history (position) WHERE is_alert;
CREATE TABLE IF NOT EXISTS history_tree (
    level INTEGER, position INTEGER, hash BLOB, PRIMARY KEY (level, position)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unrecorded (suffix TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class Signing(msgspec.Struct, frozen=True):
    """The last checkpoint, if it can be read and the log extends it. Else `problem` says why."""

    note: bytes = b""
    size: int = 0
    earlier_sizes: tuple[int, ...] = ()
    problem: str = ""


def refresh(db: sqlite3.Connection, content: Path) -> bool:
    """Read what changed, and enter its records in `changed`. Says whether the history differs."""
    files = history_files.log_files(content)
    has_changed = _read_log(db, files)
    beside = history_files.CHECKPOINT, history_files.SIGNED_SIZES
    stamps = " ".join(stamp(content / history_files.FOLDER / name) for name in beside)
    if remember(db, "signing stamps", stamps) or has_changed:
        has_changed |= remember(db, "signing", msgspec.msgpack.encode(_signing(db, content)))
    return has_changed


def size(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(position) + 1, 0) FROM history").fetchone()[0])


def leaves_of(db: sqlite3.Connection, suffix: str) -> list[bytes]:
    """A record's entries, oldest first."""
    sql = "SELECT leaf FROM history WHERE suffix = ? ORDER BY position"
    return [leaf for (leaf,) in db.execute(sql, (suffix,))]


def leaves(db: sqlite3.Connection, tile: Tile) -> list[bytes]:
    sql = "SELECT leaf FROM history WHERE position >= ? AND position < ? ORDER BY position"
    return [leaf for (leaf,) in db.execute(sql, (tile.start, tile.stop))]


def hashes(db: sqlite3.Connection, tile: Tile) -> list[bytes]:
    if tile.level == 0:
        return list(map(log_tiles.leaf_hash, leaves(db, tile)))
    sql = """SELECT hash FROM history_tree
        WHERE level = ? AND position >= ? AND position < ? ORDER BY position"""
    return [row[0] for row in db.execute(sql, (tile.level, tile.start, tile.stop))]


def root_hash(db: sqlite3.Connection, entries: int) -> bytes:
    return log_tiles.root_hash(entries, lambda tile: hashes(db, tile))


def _read_log(db: sqlite3.Connection, files: list[Path]) -> bool:
    # A half-written line is forgiven only in the last file, so that counts as part of its stamp.
    found = [(os.fsencode(path.name), f"{stamp(path)} {path is files[-1]}") for path in files]
    known = db.execute("SELECT name, stamp, start FROM history_files ORDER BY number").fetchall()
    kept = 0
    while kept < min(len(found), len(known)) and found[kept] == known[kept][:2]:
        kept += 1
    if kept == len(found) == len(known):
        return False
    before = size(db)
    position = known[kept][2] if kept < len(known) else before
    db.execute("DELETE FROM history_files WHERE number >= ?", (kept,))
    has_changed = False
    for number, path in enumerate(files[kept:], kept):
        start, problem = position, None
        for line in history_files.read_log(path, is_last=path is files[-1]):
            if isinstance(line, Notice):
                problem = line.reason
            else:
                has_changed |= _put(db, position, *line)
                position += 1
        row = number, *found[number], start, problem
        db.execute("INSERT INTO history_files VALUES (?, ?, ?, ?, ?)", row)
    has_changed |= _cut(db, position)
    if bool(before) != bool(position):
        db.execute("INSERT OR IGNORE INTO changed SELECT suffix FROM records")
    return has_changed


def _put(db: sqlite3.Connection, position: int, leaf: bytes, entry: LogEntry) -> bool:
    if row := db.execute("SELECT leaf FROM history WHERE position = ?", (position,)).fetchone():
        if row[0] == leaf:
            return False
        _cut(db, position)
    row = position, entry.id, entry.change == "removed", entry.is_alert, leaf
    db.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?)", row)
    db.execute("INSERT OR IGNORE INTO changed VALUES (?)", (entry.id,))
    level, count = 0, position + 1
    while count % WIDTH == 0:
        count //= WIDTH
        filled = log_tiles.tree_hash(hashes(db, Tile(level, count - 1)))
        level += 1
        # Any hash that `_cut` left behind lies past the end of the log until it is replaced here.
        db.execute("REPLACE INTO history_tree VALUES (?, ?, ?)", (level, count - 1, filled))
    return True


def _cut(db: sqlite3.Connection, position: int) -> bool:
    """Forget the entries from `position` on, which a checkout or an edit has undone."""
    if position >= size(db):
        return False
    sql = "INSERT OR IGNORE INTO changed SELECT suffix FROM history WHERE position >= ?"
    db.execute(sql, (position,))
    db.execute("DELETE FROM history WHERE position >= ?", (position,))
    remember(db, "history rewrites", (recall(db, "history rewrites") or 0) + 1)
    return True


def _signing(db: sqlite3.Connection, content: Path) -> Signing:
    try:
        checkpoint = history_files.read_checkpoint(content)
    except ValueError as error:
        return Signing(problem=f"this is not a checkpoint: {error}")
    if checkpoint is None:
        return Signing()
    signed, held = checkpoint.size, size(db)
    if signed > held or root_hash(db, signed) != checkpoint.root:
        fate = f"the log now has {held:,}" if signed > held else "they have been changed since"
        return Signing(
            problem=f"the history does not extend this checkpoint, which signs {signed:,} "
            f"entries: {fate}"
        )
    return Signing(checkpoint.note, signed, tuple(history_files.read_signed_sizes(content)))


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
