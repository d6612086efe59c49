"""Bringing the catalog up to date with the content folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.msgpack import encode

from ..progress import Progress
from ..protocol.canonical import sha256
from ..protocol.documents import instant
from ..protocol.identifiers import Identifier, Selection
from ..protocol.keys import Keyring
from ..protocol.verify import Passed, Refused
from ..workers import batched, in_parallel
from . import content
from .cache import database, fingerprint, program_fingerprint, remember
from .catalog import SCHEMA, Catalog, Findings, Held, choice_among
from .editions import edition_of, paper_of

CATALOG_NAME = "catalog.sqlite"
_CHOICE_TABLES = ("records", "categories", "remarks")


class _Rows(NamedTuple):
    file: tuple[bytes, str, content.Disposition, str, str, str]
    details: tuple[bytes, bytes, bytes, bytes] | None


@contextmanager
def scanned(
    cache: Path,
    folder: Path,
    keyring: Keyring,
    denylist: tuple[Identifier, ...],
    jobs: int,
    progress: Progress,
) -> Iterator["OpenCatalog"]:
    """The catalog of `folder` as it is now. The caller holds the lock on `cache`."""
    with database(cache / CATALOG_NAME, SCHEMA) as db:
        catalog = OpenCatalog(db, folder, denylist)
        if remember(db, "rules", fingerprint((program_fingerprint(), keyring.state()))):
            for table in ("files", "details", *_CHOICE_TABLES):
                db.execute(f"DELETE FROM {table}")
            remember(db, "generation", os.urandom(16))
        if remember(db, "denylist", fingerprint(denylist)):
            db.execute("INSERT OR IGNORE INTO changed SELECT suffix FROM files")
        catalog.verify_new_files(keyring, jobs, progress)
        catalog.choose_again()
        yield catalog
        catalog.choose_again()


class OpenCatalog(Catalog):
    """A catalog that can be changed."""

    def __init__(self, db: sqlite3.Connection, folder: Path, denylist: tuple[Identifier, ...]):
        super().__init__(db, folder)
        self._denylist = Selection(denylist)
        self.files_verified = 0
        db.execute("CREATE TEMP TABLE changed (suffix TEXT PRIMARY KEY) WITHOUT ROWID")

    def verify_new_files(self, keyring: Keyring, jobs: int, progress: Progress) -> None:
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
            for (path,) in db.execute("SELECT path FROM outdated"):
                self.forget(path)
        if self.files_verified:
            progress.stage("Verifying", self.files_verified)
            inspect = partial(_inspect, os.fsencode(self.folder), keyring)
            for batch in batched(in_parallel(inspect, db.execute("SELECT * FROM new"), jobs), 64):
                self._insert(batch)
                progress.advance(len(batch))

    def add(self, path: str, passed: Passed) -> None:
        """Enter a file that was just written from `passed`, to save verifying it again."""
        stamp = content.stamp(self.folder / path)
        self._insert([_accepted(os.fsencode(path), stamp, passed.published, passed)])

    def forget(self, path: bytes) -> None:
        db = self.db
        db.execute("INSERT OR IGNORE INTO changed SELECT suffix FROM files WHERE path = ?", (path,))
        db.execute("DELETE FROM files WHERE path = ?", (path,))
        db.execute("DELETE FROM details WHERE path = ?", (path,))

    def choose_again(self) -> None:
        """Pick the edition of each record whose files changed."""
        db = self.db
        if not db.execute("SELECT 1 FROM changed").fetchone():
            return
        for table in _CHOICE_TABLES:
            db.execute(f"DELETE FROM {table} WHERE suffix IN changed")
        for (suffix,) in db.execute("SELECT suffix FROM changed"):
            if files := self.held(suffix):
                self._enter(files)
        db.execute("DELETE FROM changed")
        remember(db, "generation", os.urandom(16))

    def _insert(self, batch: list[_Rows]) -> None:
        db = self.db
        db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", [r.file for r in batch])
        details = [rows.details for rows in batch if rows.details]
        db.executemany("REPLACE INTO details VALUES (?, ?, ?, ?)", details)
        db.executemany("INSERT OR IGNORE INTO changed VALUES (?)", [r.file[-1:] for r in batch])

    def _enter(self, files: list[Held]) -> None:
        winner, evidence = choice_among(files)
        edition = winner.edition
        if self._denylist.naming(edition.suffix, edition.arxiv_id, edition.version):
            remarks = [("denied", file.path, "on the denylist") for file in files]
        else:
            remarks = [("warning", winner.path, warning) for warning in winner.warnings]
            row = (
                *(edition.suffix, edition.arxiv_id, edition.version, edition.submitted_at),
                *(edition.verdict, instant(edition.built_at), edition.state_sha256),
                fingerprint([file.edition.sha256 for file in (winner, *evidence)]).hex(),
                *(winner.words_fingerprint, winner.path),
            )
            self.db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            categories = [(edition.suffix, category) for category in edition.categories]
            self.db.executemany("INSERT INTO categories VALUES (?, ?)", categories)
        for remark in remarks:
            self.db.execute("INSERT INTO remarks VALUES (?, ?, ?, ?)", (edition.suffix, *remark))


def _inspect(folder: bytes, keyring: Keyring, file: tuple[bytes, str]) -> _Rows:
    path, stamp = file
    name = os.fsdecode(folder + b"/" + path)
    data, result = content.examine_file(name, keyring)
    if not isinstance(result, Refused):
        return _accepted(path, stamp, data, result)
    if result.verdict.checks[0].name == "read":
        stamp = ""  # A failed read says nothing about the file, so it is tried again next time.
    claims = result.claimed_kind or "", result.claimed_suffix
    return _Rows((path, stamp, *content.dispose(name, result), *claims), None)


def _accepted(path: bytes, stamp: str, data: bytes, passed: Passed) -> _Rows:
    edition, paper = edition_of(passed), paper_of(passed.accepted)
    words = fingerprint((edition.pith_number, edition.verdict, paper)).hex()
    held = Held(path, sha256(data), edition, passed.verdict.warnings, words)
    kind = "bundle" if passed.accepted.is_bundle else "record"
    findings = Findings(passed.verdict, passed.judgements)
    return _Rows(
        (path, stamp, "accepted", "", kind, edition.suffix),
        (path, encode(held), encode(paper), encode(findings)),
    )
