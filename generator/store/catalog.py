"""Reading the SQLite catalog: each file's verdict, and each record's chosen edition."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from ..protocol.events import Judgement
from ..protocol.verdict import Verdict
from .cache import recall
from .content import BESIDE_ITS_BUNDLE, Notice, shown
from .editions import Edition, Paper, choose

# Paths are bytes because a file name need not be UTF-8. A record's `identity` changes with the
# bytes of its winning edition or of its evidence.
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, stamp TEXT, disposition TEXT, reason TEXT, kind TEXT, suffix TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_suffix ON files (suffix, kind, disposition);
CREATE TABLE IF NOT EXISTS details (path BLOB UNIQUE, held BLOB, paper BLOB, findings BLOB);
CREATE TABLE IF NOT EXISTS records (
    suffix TEXT PRIMARY KEY, arxiv_id TEXT, version INTEGER, submitted_at TEXT, verdict TEXT,
    built TEXT, state TEXT, identity TEXT, words TEXT, path BLOB) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS records_by_paper ON records (arxiv_id, version, suffix, identity);
CREATE TABLE IF NOT EXISTS categories (
    suffix TEXT, category TEXT, PRIMARY KEY (suffix, category)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS remarks (suffix TEXT, kind TEXT, path BLOB, reason TEXT);
CREATE INDEX IF NOT EXISTS remarks_by_suffix ON remarks (suffix);
"""
_HAS_BUNDLE = """(files.kind = 'record' AND EXISTS (
    SELECT 1 FROM files AS other
    WHERE other.suffix = files.suffix AND other.kind = 'bundle' AND other.disposition = 'accepted'))
"""


class Held(Struct, frozen=True, array_like=True):
    """An edition, the file that holds it, and the hash of that file as it was verified."""

    path: bytes
    file_sha256: str
    edition: Edition
    warnings: tuple[str, ...]
    words_fingerprint: str


class Findings(Struct, frozen=True, array_like=True):
    verdict: Verdict
    judgements: list[Judgement]


class Choice(NamedTuple):
    winner: Held
    evidence: list[Held]


_decode_held = msgspec.msgpack.Decoder(Held).decode
_decode_paper = msgspec.msgpack.Decoder(Paper).decode
_decode_findings = msgspec.msgpack.Decoder(Findings).decode


class Catalog:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self.db = connection
        self.folder = folder

    @classmethod
    def read_only(cls, path: Path, folder: Path) -> "Catalog":
        """For a worker, while its parent's lock on the cache keeps writers away."""
        return cls(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True), folder)

    def close(self) -> None:
        self.db.close()

    def query(self, sql: str, *parameters: Any) -> Iterator[Any]:
        return self.db.execute(sql, parameters)

    @property
    def generation(self) -> bytes:
        """Changes whenever the chosen editions may have."""
        return bytes(recall(self.db, "generation"))

    def starting_with(self, prefix: str) -> list[str]:
        query = "SELECT suffix FROM records WHERE suffix BETWEEN ? AND ? ORDER BY suffix"
        return [suffix for (suffix,) in self.query(query, prefix, prefix + "~")]

    def held(self, suffix: str) -> list[Held]:
        rows = self.query(
            "SELECT held FROM files JOIN details USING (path) WHERE suffix = ?", suffix
        )
        return [_decode_held(held) for (held,) in rows]

    def choice(self, suffix: str) -> Choice:
        return choice_among(self.held(suffix))

    def described(self, suffix: str) -> tuple[Edition, Paper]:
        [(held, paper)] = self.query(
            "SELECT held, paper FROM records JOIN details USING (path) WHERE suffix = ?", suffix
        )
        return _decode_held(held).edition, _decode_paper(paper)

    def findings(self, held: Held) -> Findings:
        [(findings,)] = self.query("SELECT findings FROM details WHERE path = ?", held.path)
        return _decode_findings(findings)

    def location(self, held: Held) -> str:
        return f"{self.folder}/{os.fsdecode(held.path)}"

    def rejected(self) -> list[Notice]:
        return self._notices(
            f"""SELECT path, reason FROM files
            WHERE disposition = 'rejected' AND NOT {_HAS_BUNDLE}"""
        )

    def skipped(self) -> list[Notice]:
        return self._notices(
            f"""SELECT path, iif(kind = 'record', '{BESIDE_ITS_BUNDLE}', reason)
            FROM files WHERE disposition = 'skipped' OR {_HAS_BUNDLE}"""
        )

    def warnings(self) -> list[Notice]:
        return self._notices("SELECT path, reason FROM remarks WHERE kind = 'warning'")

    def withheld(self) -> list[tuple[str, Notice]]:
        """Each withheld file, after the suffix of its record."""
        rows = self.query(
            f"""SELECT suffix, path, reason FROM files
            WHERE disposition = 'revoked' AND NOT {_HAS_BUNDLE}
            UNION ALL SELECT suffix, path, reason FROM remarks WHERE kind = 'denied' ORDER BY 2"""
        )
        return [(suffix, self._notice(path, reason)) for suffix, path, reason in rows]

    def _notices(self, sql: str) -> list[Notice]:
        return [self._notice(path, reason) for path, reason in sorted(self.query(sql))]

    def _notice(self, path: bytes, reason: str) -> Notice:
        return Notice(shown(self.folder / os.fsdecode(path)), reason)


def choice_among(files: list[Held]) -> Choice:
    if len(files) == 1:
        return Choice(files[0], [])
    by_sha256 = {file.edition.sha256: file for file in sorted(files, key=lambda file: file.path)}
    winner, evidence = choose(file.edition for file in by_sha256.values())
    return Choice(by_sha256[winner.sha256], [by_sha256[edition.sha256] for edition in evidence])
