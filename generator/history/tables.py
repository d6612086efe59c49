"""Keeping the catalog's copy of `content/history/` current. A scan alone calls this."""

import os
import sqlite3
from pathlib import Path

import msgspec

from ..content.files import Notice, stamp
from ..format.log import tiles as log_tiles
from ..format.log.entries import LogEntry
from ..format.log.tiles import WIDTH, Tile
from ..system.cache import recall, remember
from . import files as history_files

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
