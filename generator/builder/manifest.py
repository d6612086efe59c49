"""What the last build wrote, unit by unit, so that the next one can skip what is unchanged."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ..catalog.schema import Revision
from ..system.cache import database, read_memo, write_memo

_SCHEMA = """
CREATE TABLE IF NOT EXISTS units (
    family TEXT, name TEXT, paths TEXT, stamp BLOB, crc INTEGER, files INTEGER, size INTEGER,
    UNIQUE (family, name));
CREATE TEMP TABLE due (family TEXT, name TEXT, UNIQUE (family, name));
CREATE TEMP TABLE stale (path TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class Unit(NamedTuple):
    """A group of files that are rendered together, named within its family."""

    family: str
    name: str


class Written(NamedTuple):
    """A unit's files. The stamp changes when any is touched, and the CRC when a byte differs."""

    unit: Unit
    paths: list[str]
    stamp: bytes
    crc: int
    size: int


# A unit's rowid, its paths joined by line ends, its stamp and its CRC.
Stamped = tuple[int, bytes, bytes, int]


class LastBuild(Struct, frozen=True):
    """What the last build was made from, to tell what has changed since."""

    folder_stamp: str = ""
    revision: Revision | None = None
    # Checksums of all inputs but the catalog: of the whole site, and of each family.
    inputs: bytes = b""
    family_inputs: dict[str, bytes] = {}
    notes: list[str] = []


@contextmanager
def open_manifest(cache: Path) -> Iterator["Manifest"]:
    with database(cache / "manifest.sqlite", _SCHEMA) as db:
        yield Manifest(db)


class Manifest:
    """The database of the units in the site.

    During a build it also holds the units that are due to be rendered and the stale files that are
    to be deleted, since there may be too many for memory.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def last_build(self) -> LastBuild:
        packed = read_memo(self._db, "last build")
        return msgspec.msgpack.decode(packed, type=LastBuild) if packed else LastBuild()

    def finish(self, build: LastBuild) -> None:
        """Store what this build was made from, for the next build to compare."""
        write_memo(self._db, "last build", msgspec.msgpack.encode(build))

    def written(self, family: str | None = None) -> Iterator[Written]:
        """Yield the files of each unit of one family, or of every family."""
        sql = "SELECT family, name, paths, stamp, crc, size FROM units"
        rows = (
            self._db.execute(f"{sql} WHERE family = ?", (family,))
            if family
            else self._db.execute(sql)
        )
        for owner, name, paths, stamp, crc, size in rows:
            yield Written(Unit(owner, name), paths.split("\n"), stamp, crc, size)

    def stamps(self, units: int) -> Iterator[list[Stamped]]:
        """Yield the stamps of all units, in lists of `units`.

        Every build reads them all, so they stay plain rows for speed.
        """
        rows = self._db.execute("SELECT rowid, CAST(paths AS BLOB), stamp, crc FROM units")
        return iter(lambda: rows.fetchmany(units), [])

    def unit_in(self, row: int) -> Unit:
        """Return the unit with a rowid that `stamps` gave."""
        sql = "SELECT family, name FROM units WHERE rowid = ?"
        return Unit(*self._db.execute(sql, (row,)).fetchone())

    def names(self, family: str) -> Iterator[str]:
        """Yield the names of a family's units that have been written."""
        rows = self._db.execute("SELECT name FROM units WHERE family = ?", (family,))
        return (name for (name,) in rows)

    def make_due(self, family: str, names: Iterable[str]) -> None:
        """Mark units to be rendered in this build."""
        self._db.executemany(
            "INSERT OR IGNORE INTO due VALUES (?, ?)", ((family, n) for n in names)
        )

    def count_due(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM due").fetchone()[0])

    def due(self, family: str) -> Iterator[Unit]:
        """Yield a family's units that are to be rendered, in the order they were marked."""
        rows = self._db.execute("SELECT name FROM due WHERE family = ? ORDER BY rowid", (family,))
        return (Unit(family, name) for (name,) in rows)

    def drop(self, family: str, names: Iterable[str]) -> None:
        """Forget units. Their files are stale until a unit claims them again."""
        for name in names:
            # Two statements, since RETURNING needs SQLite 3.35.
            unit = "FROM units WHERE family = ? AND name = ?"
            for (paths,) in self._db.execute(f"SELECT paths {unit}", (family, name)).fetchall():
                self._db.execute(f"DELETE {unit}", (family, name))
                self._make_stale(paths.split("\n"))

    def _make_stale(self, paths: Iterable[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO stale VALUES (?)", ((p,) for p in paths))

    def record(self, batch: Iterable[Written]) -> None:
        """Store the files of rendered units, which are then no longer stale."""
        units = [written for written in batch if written.paths]
        self._db.executemany(
            "REPLACE INTO units VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(*w.unit, "\n".join(w.paths), w.stamp, w.crc, len(w.paths), w.size) for w in units],
        )
        self._unmark_stale(units)

    def make_unclaimed_stale(self, paths: Iterable[str]) -> None:
        """Mark as stale each of these paths that no unit has written."""
        self._make_stale(paths)
        self._unmark_stale(self.written())

    def stale(self) -> Iterator[str]:
        """Yield the paths that are marked for deletion."""
        return (path for (path,) in self._db.execute("SELECT path FROM stale"))

    def totals(self) -> tuple[int, int]:
        """Return how many files the site has, and how many bytes."""
        [(files, size)] = self._db.execute("SELECT sum(files), sum(size) FROM units")
        return files, size

    def _unmark_stale(self, units: Iterable[Written]) -> None:
        if self._db.execute("SELECT 1 FROM stale").fetchone():
            paths = ((path,) for written in units for path in written.paths)
            self._db.executemany("DELETE FROM stale WHERE path = ?", paths)
