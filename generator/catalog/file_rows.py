"""Verifying one content file, turning the result into rows, and what sync reads from those."""

import os
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.msgpack import encode

from ..content.editions import Edition, edition_of
from ..content.files import Disposition, classify_integrity_file, classify_rejection, examine_file
from ..protocol.canonical import sha256
from ..protocol.integrity_file import IntegrityFile, separate_events_in
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Bundle, Rejection, RejectionKind
from ..system.cache import checksum
from .schema import CachedVerdict, StoredFile
from .separate_events import EventRow, rows_of


class FileRow(NamedTuple):
    """A row of the `files` table. Of a file that did not verify, it has only the file's claims."""

    path: bytes
    stamp: str
    disposition: Disposition
    reason: str
    type: str
    claimed_paper: bytes | None = None
    suffix: str = ""
    arxiv_id: str = ""


class FileRows(NamedTuple):
    """One file's rows for the tables `files`, `details` and `separate_events`."""

    file: FileRow
    details: tuple[bytes, bytes, bytes, bytes] | None = None
    events: Sequence[EventRow] = ()


def examine_to_rows(folder: bytes, keyring: Keyring, file: tuple[bytes, str]) -> FileRows:
    """Verify one file, given as its path and stamp, and return its rows. Workers run this."""
    path, stamp = file
    name = os.fsdecode(folder + b"/" + path)
    data, result = examine_file(name, keyring)
    if isinstance(result, IntegrityFile):
        return rows_of_integrity_file(path, stamp, result)
    if not isinstance(result, Rejection):
        return rows_of_accepted(path, stamp, data, edition_of(result), result)
    if result.kind is RejectionKind.UNREADABLE:
        stamp = ""  # A failed read says nothing about the file, so it is tried again next time.
    disposition, reason = classify_rejection(name, result)
    paper = encode(result.claimed_paper) if result.claimed_paper else None
    claims = result.claimed_type, paper, result.claimed_suffix
    return FileRows(FileRow(path, stamp, disposition, reason, *claims))


def unreadable_paths(db: sqlite3.Connection) -> list[str]:
    """Return the path of each file that the last scan could not read."""
    sql = "SELECT path FROM files WHERE stamp = '' ORDER BY path"
    return [os.fsdecode(path) for (path,) in db.execute(sql)]


def left_out_events(db: sqlite3.Connection, arxiv_id: str) -> tuple[str, ...]:
    """Say which events of a paper's integrity files have an unknown type or a revoked key."""
    sql = """SELECT reason FROM files WHERE arxiv_id = ? AND reason != ''
        AND disposition IN ('findings', 'revoked') ORDER BY path"""
    return tuple(reason for (reason,) in db.execute(sql, (arxiv_id,)))


def rows_of_integrity_file(path: bytes, stamp: str, file: IntegrityFile) -> FileRows:
    """Return the rows for an integrity file. Its valid events count even if it is rejected."""
    disposition, reason = classify_integrity_file(file)
    events = rows_of(path, file.arxiv_id, file.events)
    events += rows_of(path, file.arxiv_id, file.revoked, is_revoked=True)
    row = FileRow(path, stamp, disposition, reason, "findings", arxiv_id=file.arxiv_id)
    return FileRows(row, events=events)


def rows_of_accepted(
    path: bytes, stamp: str, data: bytes, edition: Edition, accepted: Accepted
) -> FileRows:
    """Return the rows for a bundle or a record that verified. `data` is the file on disk."""
    paper = accepted.identity
    stored = StoredFile(
        path=path,
        file_sha256=edition.sha256 if data is accepted.published else sha256(data),
        edition=edition,
        warnings=accepted.verdict.warnings,
        text_checksum=checksum(accepted.text),
    )
    judgements = accepted.judgements if isinstance(accepted, Bundle) else []
    document_type = "bundle" if isinstance(accepted, Bundle) else "record"
    return FileRows(
        file=FileRow(
            path, stamp, "accepted", "", document_type, None, paper.suffix, paper.arxiv_id
        ),
        details=(
            path,
            encode(stored),
            encode(accepted.text),
            encode(CachedVerdict(accepted.verdict, judgements)),
        ),
        events=rows_of(path, paper.arxiv_id, separate_events_in(accepted.merged)),
    )
