"""The catalog's tables, the values that it packs into them, and what it says has changed."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ..content.editions import Edition
from ..format.summary import FindingsSummary
from ..protocol.arxiv import Supplement
from ..protocol.events import Judgement
from ..protocol.verdict import Identity, PaperText, Verdict

CATALOG_NAME = "catalog.sqlite"

# Paths are bytes because a file name need not be UTF-8.
# `files` has a row for each content file, and `details` one for each that verified.
# `records` holds the chosen editions, with `submitted` as the number that search sorts by.
# `flagged`, `has_findings` and `is_critical` speak of what is listed under the record, which may
# be another version's. `summary` is NULL unless the paper has findings.
# `remarks` holds the chosen files' warnings, and the files that the denylist withholds.
# `listings` has a row for each category of a record, and one with no category.
# `journal` holds each record's stamp from before the revision that changed it.
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, stamp TEXT, disposition TEXT, reason TEXT, type TEXT,
    claimed_paper BLOB, suffix TEXT, arxiv_id TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_suffix ON files (suffix, type, disposition);
CREATE INDEX IF NOT EXISTS files_by_paper ON files (arxiv_id);
CREATE TABLE IF NOT EXISTS details (path BLOB UNIQUE, stored BLOB, text BLOB, verdict BLOB);
CREATE TABLE IF NOT EXISTS records (
    suffix TEXT UNIQUE, arxiv_id TEXT, version INTEGER, submitted_at TEXT, verdict TEXT,
    built TEXT, state TEXT, flagged INTEGER, path BLOB, record_stamp BLOB, supplement BLOB,
    submitted INTEGER, integrity TEXT, withdrawn INTEGER, has_findings INTEGER,
    is_critical INTEGER, findings_sha256 TEXT, findings_count INTEGER, summary BLOB,
    separate_events BLOB);
CREATE INDEX IF NOT EXISTS records_by_paper ON records (arxiv_id, version, suffix, submitted);
CREATE TABLE IF NOT EXISTS listings (
    route TEXT, year TEXT, suffix TEXT, category TEXT, PRIMARY KEY (route, year, suffix)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS dois (suffix TEXT, doi TEXT, PRIMARY KEY (suffix, doi)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS remarks (arxiv_id TEXT, suffix TEXT, kind TEXT, path BLOB, reason TEXT);
CREATE INDEX IF NOT EXISTS remarks_by_paper ON remarks (arxiv_id);
CREATE TABLE IF NOT EXISTS journal (
    revision INTEGER, suffix TEXT, before BLOB, UNIQUE (suffix, revision));
"""


class StoredFile(Struct, frozen=True, array_like=True):
    """An edition, the file that holds it, and the hash of that file as it was verified."""

    path: bytes
    file_sha256: str
    edition: Edition
    warnings: tuple[str, ...]
    text_checksum: bytes


class CachedVerdict(Struct, frozen=True, array_like=True):
    """What verification found, so that rendering need not check the signatures again."""

    verdict: Verdict
    judgements: list[Judgement]


class Revision(NamedTuple):
    """A point in one catalog's life. A catalog that starts anew gets another random `origin`."""

    origin: bytes
    number: int


class RecordStamp(Struct, frozen=True, array_like=True):
    """Enough of a record to tell which files show it, even once it is gone."""

    identity: Identity
    dois: tuple[str, ...]
    # Checksums of all that the record's own files show, and of all that a list shows of it.
    whole: bytes
    listed: bytes


class Updated(NamedTuple):
    """A record's stamps from before and after a change."""

    before: RecordStamp
    after: RecordStamp


class Changes(NamedTuple):
    """How the published records differ between two revisions."""

    added: list[RecordStamp]
    updated: list[Updated]
    removed: list[RecordStamp]

    def record_stamps(self) -> Iterator[RecordStamp]:
        """Yield the stamp of each changed record. An updated one gives its old and its new."""
        yield from self.added
        yield from (record_stamp for update in self.updated for record_stamp in update)
        yield from self.removed

    def listed(self) -> Iterator[RecordStamp]:
        """Yield the stamps of the changes that would show in a list of records."""
        seen = [update for update in self.updated if update.before.listed != update.after.listed]
        return self._replace(updated=seen).record_stamps()


decode_stored = msgspec.msgpack.Decoder(StoredFile).decode
decode_cached_verdict = msgspec.msgpack.Decoder(CachedVerdict).decode
decode_record_stamp = msgspec.msgpack.Decoder(RecordStamp).decode
decode_supplement = msgspec.msgpack.Decoder(Supplement).decode
decode_text = msgspec.msgpack.Decoder(PaperText).decode
decode_summary = msgspec.msgpack.Decoder(FindingsSummary).decode
decode_identity = msgspec.msgpack.Decoder(Identity).decode
