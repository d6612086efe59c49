"""Named queries on the catalog: each file's verdict, and each record's chosen edition."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..content.editions import Edition, choose, entry_of
from ..content.files import BESIDE_ITS_BUNDLE
from ..errors import MirrorError, Notice
from ..format.findings_file import FindingsKey
from ..format.index import Entry, encode_shard, root_digest
from ..format.summary import FindingsSummary
from ..protocol.arxiv import Supplement
from ..protocol.canonical import parse_and_compact, parse_compact, sha256
from ..protocol.events import Event
from ..protocol.findings import Finding, SeparateEvent, findings_of
from ..protocol.keys import Key
from ..protocol.merge import NO_EVENTS, Merged, merge
from ..protocol.verdict import Accepted, Identity, PaperText
from ..protocol.verify import rebuild_accepted
from ..system.cache import open_read_only, read_memo
from ..system.files import display_path, read_limited
from . import separate_events
from .schema import (
    CATALOG_NAME,
    CachedVerdict,
    Changes,
    Revision,
    StoredFile,
    Updated,
    decode_cached_verdict,
    decode_identity,
    decode_record_stamp,
    decode_stored,
    decode_summary,
    decode_supplement,
    decode_text,
)

# Past this many, listing the changes would take more memory than a build may.
MAX_CHANGES = 10_000

# An SQL condition: this file is a record, and an accepted bundle of it makes it redundant.
_HAS_BUNDLE = """(files.type = 'record' AND EXISTS (
    SELECT 1 FROM files AS other
    WHERE other.suffix = files.suffix AND other.type = 'bundle' AND other.disposition = 'accepted'))
"""
_BY_SUBMISSION = "submitted_at {0}, arxiv_id {0}, version {0}, suffix {0}"
OLDEST_FIRST, NEWEST_FIRST = _BY_SUBMISSION.format("ASC"), _BY_SUBMISSION.format("DESC")


class Choice(NamedTuple):
    """A record's file to publish, and the older files that are kept as evidence."""

    winner: StoredFile
    evidence: list[StoredFile]


class Record(NamedTuple):
    """What the catalog knows of a published record, without reading its file."""

    edition: Edition
    text: PaperText
    supplement: Supplement
    # Unlike the edition's own summary, this takes in all the paper's findings.
    summary: FindingsSummary

    @property
    def identity(self) -> Identity:
        return self.edition.identity


class RejectedFile(NamedTuple):
    """A file that failed verification, and what it claims to be about."""

    notice: Notice
    # Of a bundle or a record, unless that part of it is damaged.
    record: Identity | None
    # Of an integrity file, or else "".
    arxiv_id: str


class Totals(NamedTuple):
    """The figures that sum up the published records."""

    records: int
    verified: int
    receipt_only: int
    newest_built_at: str | None
    root_digest: str


class Catalog:
    """Read access to the catalog of the content in `folder`.

    `query` and `records_where` take raw SQL, and are only for modules that own tables in the
    catalog.
    """

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self.db = db
        self.folder = folder

    @classmethod
    def read_only(cls, cache: Path, folder: Path) -> "Catalog":
        """Open an existing catalog for reading, without SQLite's own locks.

        The caller must hold the lock on the cache, which keeps writers away.
        """
        db = open_read_only(cache / CATALOG_NAME)
        db.execute("PRAGMA cache_size = -12000")
        return cls(db, folder)

    def close(self) -> None:
        self.db.close()

    def query(self, sql: str, *parameters: Any) -> Iterator[Any]:
        return self.db.execute(sql, parameters)

    def records_where(self, clauses: str, *parameters: Any) -> Iterator[Record]:
        """Yield the published records that SQL clauses, such as WHERE and ORDER BY, select."""
        sql = "SELECT stored, text, supplement, summary FROM records JOIN details USING (path)"
        for stored, text, supplement, packed in self.db.execute(f"{sql} {clauses}", parameters):
            edition = decode_stored(stored).edition
            summary = decode_summary(packed) if packed else edition.summary
            yield Record(edition, decode_text(text), decode_supplement(supplement), summary)

    # What changed

    @property
    def revision(self) -> Revision:
        return Revision(read_memo(self.db, "origin"), read_memo(self.db, "revision"))

    def changes_since(self, since: Revision | None) -> Changes | None:
        """Return the records added, updated and removed since a revision.

        The result is None if the changes are not known, or are too many to list.
        """
        if since is None or not self._journal_reaches(since):
            return None
        rows = self.db.execute(
            """SELECT before, record_stamp, min(revision)
            FROM journal LEFT JOIN records USING (suffix)
            WHERE revision > ? GROUP BY suffix LIMIT ?""",
            (since.number, MAX_CHANGES + 1),
        ).fetchall()
        changes = Changes([], [], [])
        for before, after, _ in rows:
            if before and after:
                changes.updated.append(
                    Updated(decode_record_stamp(before), decode_record_stamp(after))
                )
            elif after:
                changes.added.append(decode_record_stamp(after))
            elif before:
                changes.removed.append(decode_record_stamp(before))
        return changes if len(rows) <= MAX_CHANGES else None

    def suffixes_changed_since(self, since: Revision) -> Iterator[str] | None:
        """Return the suffixes of the records changed since a revision, or None if not known."""
        if not self._journal_reaches(since):
            return None
        rows = self.query("SELECT suffix FROM journal WHERE revision > ?", since.number)
        return (suffix for (suffix,) in rows)

    def _journal_reaches(self, since: Revision) -> bool:
        """Say whether the journal still holds every change made after a revision."""
        origin, number = self.revision
        return bool(
            since.origin == origin and read_memo(self.db, "journal start") <= since.number <= number
        )

    # Published records

    def totals(self) -> Totals:
        [(records, verified, newest)] = self.query(
            "SELECT count(*), total(verdict = 'verified'), max(built) FROM records"
        )
        if newest:
            # Equal times may be spelled differently, and the order of rows must not decide.
            [(newest_suffix,)] = self.query(
                "SELECT min(suffix) FROM records WHERE built = ?", newest
            )
        return Totals(
            records=records,
            verified=int(verified),
            receipt_only=records - int(verified),
            newest_built_at=self.record(newest_suffix).edition.built_at if newest else None,
            root_digest=root_digest(
                self.query("SELECT suffix, state FROM records ORDER BY suffix")
            ),
        )

    def count(self, prefix: str = "") -> int:
        """Count the published records whose suffixes start with `prefix`."""
        sql = "SELECT count(*) FROM records WHERE suffix BETWEEN ? AND ?"
        return int(next(self.query(sql, prefix, prefix + "~"))[0])

    def count_papers(self) -> int:
        return int(next(self.query("SELECT count(DISTINCT arxiv_id) FROM records"))[0])

    def count_with_findings(self) -> int:
        return int(next(self.query("SELECT count(*) FROM records WHERE has_findings"))[0])

    def suffixes(self, prefix: str = "") -> Iterator[str]:
        """Yield the published suffixes that start with `prefix`, in order."""
        sql = "SELECT suffix FROM records WHERE suffix BETWEEN ? AND ? ORDER BY suffix"
        return (suffix for (suffix,) in self.query(sql, prefix, prefix + "~"))

    def prefixes(self, length: int) -> Iterator[str]:
        """Yield the distinct first `length` characters of the published suffixes, in order."""
        sql = "SELECT DISTINCT substr(suffix, 1, ?) FROM records ORDER BY 1"
        return (prefix for (prefix,) in self.query(sql, length))

    def arxiv_ids(self) -> Iterator[str]:
        """Yield each paper's id, in the order its files were read, which is quickest to reread."""
        sql = """SELECT arxiv_id FROM records JOIN details USING (path)
            GROUP BY arxiv_id ORDER BY min(details.rowid)"""
        return (arxiv_id for (arxiv_id,) in self.query(sql))

    def record(self, suffix: str) -> Record:
        """Return a record that is known to be published."""
        [record] = self.records_where("WHERE suffix = ?", suffix)
        return record

    def published(self, suffix: str) -> Record | None:
        """Return the record with this suffix, or None if it is not published."""
        return next(self.records_where("WHERE suffix = ?", suffix), None)

    def starting_with(self, prefix: str) -> list[Record]:
        """Return the published records whose suffixes start with `prefix`, in order."""
        clauses = "WHERE suffix BETWEEN ? AND ? ORDER BY suffix"
        return list(self.records_where(clauses, prefix, prefix + "~"))

    def versions(self, arxiv_id: str) -> list[Record]:
        """Return a paper's published records, lowest version first."""
        return list(self.records_where("WHERE arxiv_id = ? ORDER BY version, suffix", arxiv_id))

    def oldest_first(self, *, only_flagged: bool) -> Iterator[tuple[str, str]]:
        """Yield each record's suffix and time of submission, oldest first.

        Selecting no more than these keeps text out of SQLite's sorter.
        """
        condition = "flagged" if only_flagged else "true"
        return self.query(
            f"SELECT suffix, submitted_at FROM records WHERE {condition} ORDER BY {OLDEST_FIRST}"
        )

    def newest_editions(self, count: int) -> list[Record]:
        """Return the `count` records built last. A receipt counts by its time of submission."""
        return list(
            self.records_where(
                """WHERE suffix IN (SELECT suffix FROM records
                    ORDER BY iif(built = '', submitted_at, built) DESC, suffix LIMIT ?)
                ORDER BY iif(built = '', submitted_at, built) DESC, suffix""",
                count,
            )
        )

    def entries(self, prefix: str = "") -> Iterator[Entry]:
        """Yield the mirror index's entry for each record whose suffix starts with `prefix`."""
        # With CROSS JOIN, SQLite starts from the records, which are in order already.
        sql = """SELECT suffix, findings_sha256, stored
            FROM records CROSS JOIN files USING (suffix) JOIN details ON details.path = files.path
            WHERE suffix BETWEEN ? AND ? ORDER BY suffix"""
        rows = self.query(sql, prefix, prefix + "~")
        for (_, findings_sha256), files in groupby(rows, itemgetter(0, 1)):
            winner, evidence = choice_among([decode_stored(stored) for _, _, stored in files])
            entry = entry_of(winner.edition, (older.edition for older in evidence))
            yield replace(entry, findings_sha256=findings_sha256) if findings_sha256 else entry

    def shard(self, prefix: str) -> bytes:
        """Return the file of the mirror index for the records whose suffixes have this prefix."""
        return encode_shard(self.entries(prefix))

    # Findings

    def findings(self, arxiv_id: str) -> list[Finding]:
        """Return a published paper's findings, of all its versions."""
        sql = """SELECT stored FROM records JOIN details USING (path)
            WHERE arxiv_id = ? AND summary NOTNULL"""
        winners = [decode_stored(stored) for (stored,) in self.query(sql, arxiv_id)]
        return self.findings_in(winners, self.published_events(arxiv_id)) if winners else []

    def findings_in(
        self, files: Iterable[StoredFile], events: list[SeparateEvent]
    ) -> list[Finding]:
        """Return the findings in a paper's separate events and in some of its files."""
        held = (
            (file.edition.identity.version, self.merged(file))
            for file in files
            if file.edition.summary.findings or file.edition.summary.withdrawn
        )
        return findings_of(held, events)

    def published_events(self, arxiv_id: str) -> list[SeparateEvent]:
        """Return the events in a paper's findings.json."""
        sql = "SELECT separate_events FROM records WHERE arxiv_id = ? LIMIT 1"
        [packed] = next(self.query(sql, arxiv_id), [None])
        return separate_events.unpack(packed) if packed else []

    def findings_key(self, suffix: str) -> FindingsKey | None:
        """Return the hash and size of a record's findings.json, or None if it is not published."""
        sql = "SELECT findings_sha256, findings_count FROM records WHERE suffix = ?"
        row = next(self.query(sql, suffix), None)
        return FindingsKey(*row) if row else None

    # Files

    def files_of(self, suffix: str) -> list[StoredFile]:
        """Return every accepted file of a record, published or not."""
        sql = "SELECT stored FROM files JOIN details USING (path) WHERE suffix = ?"
        return [decode_stored(stored) for (stored,) in self.query(sql, suffix)]

    def suffixes_of_paper(self, arxiv_id: str) -> list[str]:
        """Return the suffix of each version of a paper that has an accepted file."""
        sql = "SELECT DISTINCT suffix FROM files WHERE arxiv_id = ? AND disposition = 'accepted'"
        return [suffix for (suffix,) in self.query(sql, arxiv_id)]

    def stored_suffixes(self, *, at_least: int = 1) -> list[str]:
        """Return the suffixes of the records that have `at_least` accepted files."""
        sql = """SELECT suffix FROM files WHERE disposition = 'accepted'
            GROUP BY suffix HAVING count(*) >= ?"""
        return [suffix for (suffix,) in self.query(sql, at_least)]

    def choice(self, suffix: str) -> Choice:
        """Choose the winner and the evidence among a record's accepted files."""
        return choice_among(self.files_of(suffix))

    def cached_verdict(self, stored: StoredFile) -> CachedVerdict:
        [(verdict,)] = self.query("SELECT verdict FROM details WHERE path = ?", stored.path)
        return decode_cached_verdict(verdict)

    def location(self, stored: StoredFile) -> str:
        """Return a stored file's full path."""
        return f"{self.folder}/{os.fsdecode(stored.path)}"

    def read(self, stored: StoredFile) -> bytes:
        """Return a file as compact JSON, or raise MirrorError if it changed since verification."""
        data = read_limited(path := self.location(stored))
        if sha256(data) != stored.file_sha256:
            raise MirrorError(f"{path} changed after it was verified. Run the command again.")
        return data if stored.file_sha256 == stored.edition.sha256 else parse_and_compact(data)[1]

    def accepted(self, stored: StoredFile, trusted: Iterable[Key]) -> Accepted:
        """Load a file as a verified bundle or receipt, without checking signatures again."""
        cached = self.cached_verdict(stored)
        [key] = (key for key in trusted if key.fingerprint == cached.verdict.key_fingerprint)
        return rebuild_accepted(self.read(stored), cached.verdict, cached.judgements, key)

    def merged(self, stored: StoredFile) -> Merged:
        """Load a bundle's events, as they were judged when it was verified. A receipt has none."""
        if not stored.edition.built_at:
            return NO_EVENTS
        events = parse_compact(self.read(stored))["events"]
        return merge(map(Event.of, events, self.cached_verdict(stored).judgements))

    # Notices about files

    def rejected(self) -> list[Notice]:
        """List the files that failed verification, except records whose bundle is here too."""
        return self._notices(
            f"SELECT path, reason FROM files WHERE disposition = 'rejected' AND NOT {_HAS_BUNDLE}"
        )

    def rejected_with_claims(self) -> Iterator[RejectedFile]:
        """Yield each rejected file, with what is known of the record or the paper it is about."""
        rows = self.query(
            f"""SELECT path, reason, claimed_paper, arxiv_id FROM files
            WHERE disposition = 'rejected' AND NOT {_HAS_BUNDLE} ORDER BY path"""
        )
        for path, reason, packed, arxiv_id in rows:
            record = decode_identity(packed) if packed else None
            yield RejectedFile(self._notice(path, reason), record, arxiv_id)

    def skipped(self) -> list[Notice]:
        """List the files that are not Pith's documents, and records whose bundle is here too."""
        return self._notices(
            f"""SELECT path, iif(type = 'record', '{BESIDE_ITS_BUNDLE}', reason)
            FROM files WHERE disposition = 'skipped' OR {_HAS_BUNDLE}"""
        )

    def warnings(self) -> list[Notice]:
        """List the warnings about published files and about arXiv's metadata."""
        return self._notices(
            """SELECT path, reason FROM remarks WHERE kind = 'warning'
            UNION ALL SELECT path, reason FROM files WHERE disposition = 'findings' AND reason != ''
            UNION ALL SELECT path, reason FROM metadata_problems"""
        )

    def metadata_problems(self) -> list[Notice]:
        """List the lines and the files of arXiv's metadata that had to be left out."""
        return self._notices("SELECT path, reason FROM metadata_problems")

    def withheld(self) -> list[tuple[str, Notice]]:
        """Return its record's suffix and a notice for each denylisted or revoked file."""
        rows = self.query(
            f"""SELECT suffix, path, reason FROM files
            WHERE disposition = 'revoked' AND NOT {_HAS_BUNDLE}
            UNION ALL SELECT suffix, path, reason FROM remarks WHERE kind = 'denied' ORDER BY 2"""
        )
        return [(suffix, self._notice(path, reason)) for suffix, path, reason in rows]

    def denied(self) -> list[Identity]:
        """Return the identity of each file that the denylist withholds."""
        sql = "SELECT stored FROM remarks JOIN details USING (path) WHERE kind = 'denied'"
        return [decode_stored(stored).edition.identity for (stored,) in self.query(sql)]

    def revoked_files(self, suffix: str) -> list[Path]:
        """Return the paths of a record's files that a revoked key signed."""
        sql = "SELECT path FROM files WHERE suffix = ? AND disposition = 'revoked'"
        return [self.folder / os.fsdecode(path) for (path,) in self.query(sql, suffix)]

    def accepted_files(self, folder: str) -> Iterator[StoredFile]:
        """Yield every bundle and record that verified, in one folder of the content."""
        sql, start = "SELECT stored FROM details WHERE path BETWEEN ? AND ?", f"{folder}/".encode()
        return (decode_stored(stored) for (stored,) in self.query(sql, start, start + b"\xff"))

    def unverified_paths(self) -> Iterator[str]:
        """Yield the path within the content folder of each rejected or skipped file."""
        sql = "SELECT path FROM files WHERE disposition IN ('rejected', 'skipped') ORDER BY path"
        return (os.fsdecode(path) for (path,) in self.query(sql))

    def _notices(self, sql: str) -> list[Notice]:
        return [self._notice(path, reason) for path, reason in sorted(self.query(sql))]

    def _notice(self, path: bytes, reason: str) -> Notice:
        return Notice(display_path(self.folder / os.fsdecode(path)), reason)


def choice_among(files: list[StoredFile]) -> Choice:
    """Choose the winner and the evidence among the files of one record. Copies count once."""
    if len(files) == 1:
        return Choice(files[0], [])
    by_sha256 = {file.edition.sha256: file for file in sorted(files, key=lambda file: file.path)}
    winner, evidence = choose(file.edition for file in by_sha256.values())
    return Choice(by_sha256[winner.sha256], [by_sha256[edition.sha256] for edition in evidence])
