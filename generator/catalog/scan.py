"""Bringing the catalog up to date with the content folder."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from ..config.project import Config
from ..content import files as content
from ..content.editions import Edition
from ..errors import explaining_os_errors
from ..protocol.canonical import sha256
from ..protocol.integrity_file import IntegrityFile
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted
from ..system.cache import checksum, code_checksum, database, make_cache, read_memo, write_memo
from ..system.files import read_limited, stamp
from ..system.folders import unmounted
from ..system.locks import locked
from ..system.progress import Progress
from ..system.workers import batched, core_count, in_parallel
from . import metadata, separate_events
from .choosing import ChoosingCatalog
from .denylist import Denylist, read_denylist
from .file_rows import FileRows, examine_to_rows, rows_of_accepted, rows_of_integrity_file
from .schema import CATALOG_NAME, SCHEMA, StoredFile, decode_stored

# All the code that a verdict or a row of the catalog's database depends on.
VERIFYING_CODE = ("protocol", "format", "content", "catalog", "limits.py", "old_data.py")
VERIFYING_LIBRARIES = ("msgspec", "nacl")
JOURNAL_REVISIONS = 100

_WHOLE_SCHEMA = SCHEMA + metadata.SCHEMA + separate_events.SCHEMA
_NOTED = "suffix, path, findings_sha256, findings_count"


@contextmanager
def locked_inputs(config: Config, progress: Progress, *, shared: bool) -> Iterator[None]:
    """Lock the content folder and then the cache.

    With `shared`, others may read the content meanwhile, so the caller must not write to it.
    """
    with locked(config.content, progress, shared=shared):
        make_cache(config.cache)
        with locked(config.cache, progress):
            yield


@contextmanager
def open_catalog(
    config: Config,
    progress: Progress,
    *,
    lock: Literal["shared", "exclusive"] | None,
    jobs: int | None = None,
    reread: bool = False,
    ignore_denylist: bool = False,
) -> Iterator["OpenCatalog"]:
    """Open the catalog, and bring it up to date by verifying the files that changed.

    `lock` is the kind of lock to take on the content. With None, the caller must already have the
    cache to itself. With `reread`, a file counts as unchanged by its bytes, and not by its size and
    times.
    """
    rules = checksum((code_checksum(VERIFYING_CODE, VERIFYING_LIBRARIES), config.keyring.state()))
    with (
        explaining_os_errors(config.content),
        locked_inputs(config, progress, shared=lock == "shared") if lock else nullcontext(),
        database(config.cache / CATALOG_NAME, _WHOLE_SCHEMA, rules) as db,
    ):
        catalog = OpenCatalog(db, config.content, config.keyring)
        denylist = Denylist() if ignore_denylist else read_denylist(config.content, config.denylist)
        catalog.apply_denylist(denylist)
        if reread:
            catalog.forget_stamps_of_changed_files(progress)
        catalog.read_metadata()
        catalog.verify_new_files(jobs or core_count(), progress)
        catalog.choose_again()
        yield catalog
        catalog.choose_again()


class OpenCatalog(ChoosingCatalog):
    """A catalog that can be changed.

    The temporary table `changed` collects the papers whose files came or went, until `choose_again`
    updates their records.
    """

    def __init__(self, db: sqlite3.Connection, folder: Path, keyring: Keyring) -> None:
        super().__init__(db, folder, keyring)
        self.files_verified = 0
        db.execute("CREATE TEMP TABLE changed (arxiv_id TEXT PRIMARY KEY) WITHOUT ROWID")
        if read_memo(db, "origin") is None:
            for name, value in (("origin", os.urandom(16)), ("revision", 0), ("journal start", 0)):
                write_memo(db, name, value)
        self._opened_at = self.revision.number

    def apply_denylist(self, denylist: Denylist) -> None:
        """Withhold what a denylist names, from the next choice on."""
        self.denylist = denylist
        if write_memo(self.db, "denylist", checksum(denylist.state())):
            self.db.execute("INSERT OR IGNORE INTO changed SELECT arxiv_id FROM files")

    def forget_stamps_of_changed_files(self, progress: Progress) -> None:
        """Read every verified file, and mark those whose bytes changed to be verified again.

        A failing disk changes bytes and leaves the times as they were. Metadata files are all
        marked.
        """
        intact = "SELECT path FROM details WHERE is_intact(stored)"

        def is_intact(packed: bytes) -> bool:
            progress.advance()
            stored = decode_stored(packed)
            with suppress(OSError):
                return sha256(read_limited(self.location(stored))) == stored.file_sha256
            return False

        progress.stage("Reading every file")
        self.db.create_function("is_intact", 1, is_intact)
        self.db.execute(f"UPDATE files SET stamp = '' WHERE path NOT IN ({intact})")
        self.db.execute("UPDATE metadata_files SET stamp = ''")

    def verify_new_files(self, jobs: int, progress: Progress) -> None:
        """Walk the content, forget files that are gone, and verify new and changed ones."""
        db = self.db
        db.execute("CREATE TEMP TABLE seen (path BLOB, stamp TEXT)")
        found = ((os.fsencode(path), stamp) for path, stamp in content.walk(self.folder))
        db.executemany("INSERT INTO seen VALUES (?, ?)", found)
        db.execute(
            """CREATE TEMP TABLE new AS SELECT path, seen.stamp
            FROM seen LEFT JOIN files USING (path) WHERE files.stamp IS NOT seen.stamp
            ORDER BY path"""
        )
        [(self.files_verified, kept, known)] = db.execute(
            """SELECT count(*), (SELECT count(*) FROM seen) - count(*), (SELECT count(*) FROM files)
            FROM new"""
        )
        if kept < known:
            outdated = "SELECT path, stamp FROM files EXCEPT SELECT path, stamp FROM seen"
            db.execute(f"CREATE TEMP TABLE outdated AS {outdated}")
            self._require_mounted(path for (path,) in db.execute("SELECT path FROM outdated"))
            for (path,) in db.execute("SELECT path FROM outdated"):
                self.forget(path)
        if self.files_verified:
            progress.stage("Verifying", self.files_verified)
            examine = partial(examine_to_rows, os.fsencode(self.folder), self.keyring)
            for batch in in_parallel(examine, batched(db.execute("SELECT * FROM new"), 64), jobs):
                self._insert(batch)
                # This overlaps the workers' time. With an older catalog, a record whose file is
                # yet to be verified again would count as removed.
                if not known:
                    self.choose_again()
                progress.advance(len(batch))

    def read_metadata(self) -> None:
        """Read the changed files of arXiv's metadata, and mark the records that they affect."""
        sql = "INSERT OR IGNORE INTO changed SELECT arxiv_id FROM records WHERE arxiv_id = ?"
        for arxiv_id in metadata.refresh(self.db, self.folder):
            self.db.execute(sql, (arxiv_id,))

    def add(self, path: str, edition: Edition, accepted: Accepted) -> None:
        """Add a file that was just written from `accepted`, to save verifying it again."""
        now = stamp(self.folder / path)
        rows = rows_of_accepted(os.fsencode(path), now, accepted.published, edition, accepted)
        self._insert([rows])

    def add_findings(self, path: str, file: IntegrityFile) -> None:
        """Add an integrity file that was just written."""
        now = stamp(self.folder / path)
        self._insert([rows_of_integrity_file(os.fsencode(path), now, file)])

    def forget(self, path: bytes) -> None:
        """Remove a file from the catalog, and mark the records that it bore on as changed."""
        self._mark_changed([path])
        for table in ("files", "details", "separate_events"):
            self.db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))

    def choose_again(self) -> None:
        """Pick the edition of each record whose files changed, and note it in the journal."""
        db = self.db
        if not db.execute("SELECT 1 FROM changed").fetchone():
            return
        revision = self._next_revision()
        db.execute("DELETE FROM remarks WHERE arxiv_id IN changed")
        for (arxiv_id,) in db.execute("SELECT arxiv_id FROM changed"):
            before, after = self._delete_paper(arxiv_id), self._insert_paper(arxiv_id)
            db.executemany(
                "INSERT INTO journal VALUES (?, ?, ?)",
                [
                    (revision, s, before.get(s))
                    for s in before | after
                    if before.get(s) != after.get(s)
                ],
            )
        db.execute("DELETE FROM changed")

    def touch(self, suffixes: Iterable[str]) -> None:
        """Start a new revision in which these records count as changed, so that they are rebuilt.

        This is for a change outside their files that the site shows, such as to their history.
        """
        revision = self._next_revision()
        self.db.executemany(
            """INSERT INTO journal SELECT ?, suffix, record_stamp FROM records WHERE suffix = ?
            AND NOT EXISTS (
                SELECT 1 FROM journal WHERE suffix = records.suffix AND revision > ?)""",
            ((revision, suffix, self._opened_at) for suffix in suffixes),
        )

    def note_published(self) -> None:
        """Remember each record's file and findings as they are, for `changed_since_noted`."""
        self.db.execute(f"CREATE TEMP TABLE noted AS SELECT {_NOTED} FROM records")

    def changed_since_noted(self) -> Iterator[tuple[str, StoredFile | None]]:
        """Yield each record that came or changed since, with the file that it had."""
        rows = self.db.execute(
            f"""SELECT suffix, stored FROM (SELECT {_NOTED} FROM records EXCEPT SELECT * FROM noted)
            LEFT JOIN noted USING (suffix) LEFT JOIN details ON details.path = noted.path
            ORDER BY suffix"""
        )
        return ((suffix, stored and decode_stored(stored)) for suffix, stored in rows)

    def _next_revision(self) -> int:
        """Start a new revision, drop the journal's oldest rows, and return the new number."""
        revision: int = read_memo(self.db, "revision") + 1
        write_memo(self.db, "revision", revision)
        write_memo(self.db, "journal start", start := max(0, revision - JOURNAL_REVISIONS))
        self.db.execute("DELETE FROM journal WHERE revision <= ?", (start,))
        return revision

    def _require_mounted(self, gone: Iterable[bytes]) -> None:
        """Raise MirrorError if files are gone from behind a link that leads to an empty folder.

        That is how a disk looks when it is not mounted.
        """
        parents = {Path(os.fsdecode(os.path.dirname(path))) for path in gone}
        for link in {self.folder / part for path in parents for part in (path, *path.parents)}:
            if link.is_symlink() and link.is_dir() and not os.listdir(link):
                raise unmounted(link, "led to records, and now leads to an empty folder")

    def _insert(self, batch: list[FileRows]) -> None:
        db = self.db
        sql = "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        db.executemany(sql, [rows.file for rows in batch])
        details = [rows.details for rows in batch if rows.details]
        db.executemany("REPLACE INTO details VALUES (?, ?, ?, ?)", details)
        events = [event for rows in batch for event in rows.events]
        db.executemany("INSERT INTO separate_events VALUES (?, ?, ?, ?, ?)", events)
        self._mark_changed([rows.file.path for rows in batch])

    def _mark_changed(self, paths: list[bytes]) -> None:
        """Mark the files' papers as changed. Any version's findings show on all the others."""
        sql = "INSERT OR IGNORE INTO changed SELECT arxiv_id FROM files WHERE path = ?"
        self.db.executemany(sql, zip(paths))
