"""The history as the catalog's database holds it: a copy of `content/history/`, to be queried."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..catalog.queries import NEWEST_FIRST, Catalog
from ..catalog.scan import OpenCatalog
from ..content.editions import Edition
from ..content.files import log_files
from ..errors import Notice
from ..format.findings_file import FindingsKey
from ..format.log import tiles
from ..format.log.entries import EDITIONS_PER_ENTRY, HASH_DIGITS, LogEntry, decode_entry
from ..format.log.notes import Checkpoint
from ..format.log.tiles import WIDTH, Tile
from ..old_data import logged_evidence
from ..protocol.documents import instant
from ..system.cache import code_checksum, read_memo, write_memo
from ..system.files import display_path, stamp
from . import files

HISTORY_CODE = ("history",)
_TABLES = ("history_files", "history", "history_tree", "unrecorded")

# `history_files` has the position of each file's first entry, and the fault that ended its reading.
# `history_tree` has the hashes above level 0. `unrecorded` has the records whose last entry is not
# what the catalog holds; while the log is empty that is all of them, and it stays empty too.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS history_files (
    number INTEGER PRIMARY KEY, name BLOB, stamp TEXT, start INTEGER, problem TEXT);
CREATE TABLE IF NOT EXISTS history (
    position INTEGER PRIMARY KEY, suffix TEXT, arxiv_id TEXT, change TEXT, is_alert INTEGER,
    at TEXT, leaf BLOB);
CREATE INDEX IF NOT EXISTS history_by_paper ON history (arxiv_id);
CREATE INDEX IF NOT EXISTS history_by_suffix ON history (suffix);
CREATE INDEX IF NOT EXISTS history_alerts ON history (position) WHERE is_alert;
CREATE TABLE IF NOT EXISTS history_tree (
    level INTEGER, position INTEGER, hash BLOB, PRIMARY KEY (level, position)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unrecorded (suffix TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE IF NOT EXISTS to_compare (suffix TEXT PRIMARY KEY) WITHOUT ROWID
"""


class Signing(msgspec.Struct, frozen=True):
    """The note and size of the last checkpoint, or the `problem` that makes it unusable."""

    note: bytes = b""
    size: int = 0
    earlier_sizes: tuple[int, ...] = ()
    problem: str = ""


class Compared(NamedTuple):
    """A record's last entry, and the editions of it that would be published."""

    suffix: str
    entry: LogEntry | None
    edition: Edition | None
    evidence: tuple[str, ...] = ()
    findings: FindingsKey = FindingsKey()

    @property
    def agrees(self) -> bool:
        """Whether the last entry describes the editions that would be published."""
        entry, edition = self.entry, self.edition
        if (entry and entry.edition_key) != (edition and edition.key):
            return False
        if entry and entry.findings_key != self.findings:
            return False
        return not entry or logged_evidence(entry, held=self.evidence) == set(self.evidence)


class History:
    """Queries on the log. `current_history` gives one that is up to date."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._db = catalog.db

    @property
    def size(self) -> int:
        [(size,)] = self._db.execute("SELECT coalesce(max(position) + 1, 0) FROM history")
        return int(size)

    @property
    def rewrites(self) -> int:
        """A count that stays the same for as long as the log only grows."""
        return read_memo(self._db, "history rewrites") or 0

    def signing(self) -> Signing:
        return msgspec.msgpack.decode(read_memo(self._db, "signing"), type=Signing)

    def bad_lines(self) -> list[Notice]:
        """Return a notice for each file whose reading ended at a line that is no entry."""
        sql = "SELECT name, problem FROM history_files WHERE problem NOTNULL ORDER BY number"
        return [self._notice(os.fsdecode(name), why) for name, why in self._db.execute(sql)]

    def repeated_files(self) -> list[Notice]:
        """Return a notice for each file that begins with an entry which another file has too.

        A repeat that is signed already has become part of the log, and stays.
        """
        rows = self._db.execute("SELECT start, name FROM history_files ORDER BY number").fetchall()
        starts, names = [row[0] for row in rows], [os.fsdecode(row[1]) for row in rows]
        twins = """SELECT other.position FROM history JOIN history AS other USING (suffix, leaf)
            WHERE history.position = ?"""
        notices: dict[str, Notice] = {}
        for start in starts if len(starts) > 1 else ():
            for (twin,) in self._db.execute(twins, (start,)):
                pair = {names[bisect_right(starts, position) - 1] for position in (start, twin)}
                if len(pair) > 1 and max(start, twin) >= self.signing().size:
                    original, copy = sorted(pair, key=files.likely_original_first)
                    reason = f"it repeats entries of {original}, so it is a copy to be removed"
                    notices.setdefault(copy, self._notice(copy, reason))
        return list(notices.values())

    # The tree

    def leaves(self, tile: Tile) -> list[bytes]:
        """Return the entries behind a tile of level 0, as bytes."""
        sql = "SELECT leaf FROM history WHERE position >= ? AND position < ? ORDER BY position"
        return [leaf for (leaf,) in self._db.execute(sql, (tile.start, tile.stop))]

    def hashes(self, tile: Tile) -> list[bytes]:
        """Return the hashes in a tile."""
        if tile.level == 0:
            return list(map(tiles.leaf_hash, self.leaves(tile)))
        sql = """SELECT hash FROM history_tree
            WHERE level = ? AND position >= ? AND position < ? ORDER BY position"""
        return [row[0] for row in self._db.execute(sql, (tile.level, tile.start, tile.stop))]

    def root_hash(self, size: int) -> bytes:
        """Return the root hash of the first `size` entries."""
        return tiles.root_hash(size, self.hashes)

    def extends(self, checkpoint: Checkpoint) -> bool:
        """Tell whether the log begins with the entries that a checkpoint signs."""
        return checkpoint.size <= self.size and self.root_hash(checkpoint.size) == checkpoint.root

    # Entries

    def of_record(self, suffix: str) -> list[LogEntry]:
        """Return a record's entries, oldest first."""
        return list(self._entries("WHERE suffix = ? ORDER BY position", suffix).values())

    def last_entry(self, suffix: str) -> LogEntry | None:
        latest = self._entries("WHERE suffix = ? ORDER BY position DESC LIMIT 1", suffix)
        return next(iter(latest.values()), None)

    def last_of_paper(self, arxiv_id: str) -> LogEntry | None:
        """Return the last entry that added or updated any record of a paper."""
        clauses = "WHERE arxiv_id = ? AND change != 'removed' ORDER BY position DESC LIMIT 1"
        return next(iter(self._entries(clauses, arxiv_id).values()), None)

    def last_news(self) -> dict[str, str]:
        """Return, by suffix, the time of the last entry that added a record or is an alert."""
        sql = "SELECT suffix, max(at) FROM history WHERE is_alert OR change = 'added' GROUP BY 1"
        return dict(self._db.execute(sql))

    def lately_added(self, count: int) -> list[str]:
        """Return the suffixes of the published records that came last."""
        return self._latest("change = 'added'", "true", NEWEST_FIRST, count)

    def lately_flagged(self, count: int) -> list[str]:
        """Return the suffixes of the flagged records whose alerts came last."""
        order = f"is_critical DESC, {NEWEST_FIRST}"
        return self._latest("is_alert OR change = 'added'", "flagged", order, count)

    def positions(self, suffix: str) -> Iterator[int]:
        """Yield the positions in the log of a record's entries."""
        sql = "SELECT position FROM history WHERE suffix = ?"
        return (position for (position,) in self._db.execute(sql, (suffix,)))

    def between(self, start: int, stop: int) -> dict[int, LogEntry]:
        """Return the entries from `start` up to `stop`, by position."""
        return self._entries("WHERE position >= ? AND position < ?", start, stop)

    def latest_alerts(self, count: int) -> dict[int, LogEntry]:
        """Return the latest alerts by position: the last day first, and in it the critical ones."""
        clauses = """LEFT JOIN records USING (suffix) WHERE is_alert
            ORDER BY substr(at, 1, 10) DESC, is_critical DESC, position DESC LIMIT ?"""
        return self._entries(clauses, count)

    def alerts_from(self, position: int) -> list[LogEntry]:
        """Return the alerts from a position on, oldest first."""
        clauses = "WHERE is_alert AND position >= ? ORDER BY position"
        return list(self._entries(clauses, position).values())

    def alert_count(self) -> int:
        [(count,)] = self._db.execute("SELECT count(*) FROM history WHERE is_alert")
        return int(count)

    # The log beside the content

    def record_count(self) -> int:
        """Count the records whose last entry is not a removal."""
        [(count,)] = self._db.execute(
            """SELECT count(*) FROM (SELECT change, max(position) FROM history GROUP BY suffix)
            WHERE change != 'removed'"""
        )
        return int(count)

    def last_removals(self) -> list[LogEntry]:
        """Return the last entry of each record that has left, and has not come back."""
        clauses = """AS removal WHERE change = 'removed'
            AND position = (SELECT max(position) FROM history WHERE suffix = removal.suffix)"""
        return list(self._entries(clauses).values())

    def versions_held(self, arxiv_id: str) -> set[int]:
        """Return the versions of a paper that have a record whose last entry is not a removal."""
        entries = self._entries("WHERE arxiv_id = ? ORDER BY position", arxiv_id).values()
        last = {entry.id: entry for entry in entries}
        return {entry.version for entry in last.values() if entry.change != "removed"}

    def unrecorded(self) -> Iterator[Compared]:
        """Yield the records of which the log and the content say different things."""
        return map(
            self.compared, self._suffixes("unrecorded") if self.size else self.catalog.suffixes()
        )

    def unrecorded_with_entry(self) -> Iterator[Compared]:
        """Yield the records that differ from their last entry, leaving out those that have none."""
        known = "EXISTS (SELECT 1 FROM history WHERE history.suffix = unrecorded.suffix)"
        return map(self.compared, self._suffixes(f"unrecorded WHERE {known}"))

    def compared(self, suffix: str) -> Compared:
        """Return a record's last entry beside what the content holds of it."""
        if (findings := self.catalog.findings_key(suffix)) is None:
            return Compared(suffix, self.last_entry(suffix), None)
        winner, evidence = self.catalog.choice(suffix)
        digits = (file.edition.bundle_sha256[:HASH_DIGITS] for file in evidence)
        kept = tuple(islice(digits, EDITIONS_PER_ENTRY))
        return Compared(suffix, self.last_entry(suffix), winner.edition, kept, findings)

    def _latest(self, entries: str, records: str, order: str, count: int) -> list[str]:
        """Order some records by the day of their last entry of some kind. With none, it is new."""
        sql = f"""SELECT suffix FROM records LEFT JOIN (
                SELECT suffix, substr(max(at), 1, 10) AS day FROM history WHERE {entries} GROUP BY 1
            ) USING (suffix) WHERE {records}
            ORDER BY day DESC NULLS FIRST, {order} LIMIT ?"""
        return [suffix for (suffix,) in self._db.execute(sql, (count,))]

    def _suffixes(self, rows: str) -> Iterator[str]:
        found = self._db.execute(f"SELECT suffix FROM {rows} ORDER BY suffix")
        return (suffix for (suffix,) in found)

    def _entries(self, clauses: str, *parameters: int | str) -> dict[int, LogEntry]:
        rows = self.catalog.query(f"SELECT position, leaf FROM history {clauses}", *parameters)
        return {position: decode_entry(leaf) for position, leaf in rows}

    def _notice(self, name: str, reason: str) -> Notice:
        return Notice(display_path(self.catalog.folder / files.FOLDER / name), reason)


def current_history(catalog: OpenCatalog, *, reread: bool = False) -> History:
    """Return the history, after reading the files that changed, or with `reread` all of them."""
    catalog.choose_again()
    # The catalog lends its database, and knows nothing of the code that fills these tables.
    if write_memo(catalog.db, "history code", code_checksum(HISTORY_CODE, ())):
        for table in _TABLES:
            catalog.db.execute(f"DROP TABLE IF EXISTS {table}")
        reread = True
    for statement in _SCHEMA.split(";"):  # `executescript` would end the transaction.
        catalog.db.execute(statement)
    if reread:
        catalog.db.execute("UPDATE history_files SET stamp = ''")
        write_memo(catalog.db, "signing stamps", "")
    _Refresh(catalog).run()
    return History(catalog)


class _Refresh(History):
    """Brings the tables up to date with the files and with the catalog."""

    catalog: OpenCatalog

    def run(self) -> None:
        db, folder, was_empty = self._db, self.catalog.folder / files.FOLDER, not self.size
        has_changed = self._read_log(log_files(self.catalog.folder))
        stamps = " ".join(stamp(folder / name) for name in (files.CHECKPOINT, files.SIGNED_SIZES))
        if write_memo(db, "signing stamps", stamps) or has_changed:
            has_changed |= write_memo(db, "signing", msgspec.msgpack.encode(self._read_signing()))
        if has_changed:
            self.catalog.touch(self._suffixes("to_compare"))
        self._compare(everything=was_empty)

    def _compare(self, *, everything: bool) -> None:
        """Update the table of records that differ from their last entry."""
        db, catalog = self._db, self.catalog
        since = catalog.revision._replace(number=read_memo(db, "history compared") or 0)
        if not write_memo(db, "history compared", catalog.revision.number):
            return
        if not self.size:
            db.execute("DELETE FROM unrecorded")
            return
        if everything or (changed := catalog.suffixes_changed_since(since)) is None:
            db.execute("INSERT OR IGNORE INTO to_compare SELECT suffix FROM history")
            db.execute("DELETE FROM unrecorded")
            changed = catalog.suffixes()
        db.executemany("INSERT OR IGNORE INTO to_compare VALUES (?)", zip(changed))
        db.execute("DELETE FROM unrecorded WHERE suffix IN to_compare")
        for suffix in self._suffixes("to_compare"):
            if not self.compared(suffix).agrees:
                db.execute("INSERT INTO unrecorded VALUES (?)", (suffix,))
        db.execute("DELETE FROM to_compare")

    def _read_log(self, paths: list[Path]) -> bool:
        """Read the files from the first that changed, and tell whether any entry did."""
        db = self._db
        # A half-written line is forgiven only in the last file, so that is part of its stamp.
        found = [(os.fsencode(path.name), f"{stamp(path)} {path is paths[-1]}") for path in paths]
        known = db.execute(
            "SELECT name, stamp, start FROM history_files ORDER BY number"
        ).fetchall()
        kept = 0
        while kept < min(len(found), len(known)) and found[kept] == known[kept][:2]:
            kept += 1
        if kept == len(found) == len(known):
            return False
        position = known[kept][2] if kept < len(known) else self.size
        db.execute("DELETE FROM history_files WHERE number >= ?", (kept,))
        has_changed = False
        for number, path in enumerate(paths[kept:], kept):
            start, problem = position, None
            for line in files.read_log(path, is_last=path is paths[-1]):
                if isinstance(line, Notice):
                    problem = line.reason
                else:
                    has_changed |= self._put(position, *line)
                    position += 1
            row = number, *found[number], start, problem
            db.execute("INSERT INTO history_files VALUES (?, ?, ?, ?, ?)", row)
        return self._cut(position) or has_changed

    def _put(self, position: int, leaf: bytes, entry: LogEntry) -> bool:
        """Store the entry at a position, and tell whether it is new there."""
        db = self._db
        if row := db.execute("SELECT leaf FROM history WHERE position = ?", (position,)).fetchone():
            if row[0] == leaf:
                return False
            self._cut(position)
        row = (
            position,
            entry.id,
            entry.arxiv_id,
            entry.change,
            entry.is_alert,
            instant(entry.at),
            leaf,
        )
        db.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        db.execute("INSERT OR IGNORE INTO to_compare VALUES (?)", (entry.id,))
        level, count = 0, position + 1
        while count % WIDTH == 0:
            count //= WIDTH
            filled = tiles.tree_hash(self.hashes(Tile(level, count - 1)))
            level += 1
            # Any hash that `_cut` left lies past the end of the log until it is replaced here.
            db.execute("REPLACE INTO history_tree VALUES (?, ?, ?)", (level, count - 1, filled))
        return True

    def _cut(self, position: int) -> bool:
        """Forget the entries from `position` on, which a checkout or an edit has undone."""
        if position >= self.size:
            return False
        sql = "INSERT OR IGNORE INTO to_compare SELECT suffix FROM history WHERE position >= ?"
        self._db.execute(sql, (position,))
        self._db.execute("DELETE FROM history WHERE position >= ?", (position,))
        write_memo(self._db, "history rewrites", self.rewrites + 1)
        return True

    def _read_signing(self) -> Signing:
        """Read the checkpoint, and check that the log extends it."""
        content = self.catalog.folder
        try:
            checkpoint = files.read_note(content / files.FOLDER / files.CHECKPOINT)
        except ValueError as error:
            return Signing(problem=f"this is not a checkpoint: {error}")
        if checkpoint is None:
            return Signing()
        signed, held = checkpoint.size, self.size
        if not self.extends(checkpoint):
            fate = f"the log now has {held:,}" if signed > held else "they have been changed since"
            return Signing(
                problem=f"the history does not extend this checkpoint, which signs {signed:,} "
                f"entries: {fate}"
            )
        return Signing(checkpoint.note, signed, tuple(files.read_signed_sizes(content)))
