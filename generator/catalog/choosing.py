"""Choosing what is published of a paper, from its verified files and the denylist."""

import sqlite3
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from msgspec.msgpack import encode

from ..errors import Notice
from ..format.findings_file import findings_key
from ..format.summary import summary_of
from ..protocol.arxiv import Supplement, supplement_of
from ..protocol.documents import instant
from ..protocol.findings import Finding, SeparateEvent, standing
from ..protocol.keys import Keyring
from ..protocol.verdict import Identity
from ..system.cache import checksum
from . import metadata, separate_events
from .denylist import Denylist
from .listings import listings_of, time_number
from .queries import Catalog, Choice, choice_among
from .schema import RecordStamp, StoredFile, decode_record_stamp, decode_stored, decode_text


class _Paper(NamedTuple):
    """What the published records of one paper share."""

    versions: set[int]
    events: list[SeparateEvent]
    findings: list[Finding]


class ChoosingCatalog(Catalog):
    """A catalog that knows the denylist, and writes the tables of what is published."""

    def __init__(self, db: sqlite3.Connection, folder: Path, keyring: Keyring) -> None:
        super().__init__(db, folder)
        self.keyring = keyring
        self.denylist = Denylist()

    def withheld(self) -> list[tuple[str, Notice]]:
        """Return a notice for each denylisted or revoked file, after any suffix that it has."""
        rows = self.query(
            """SELECT DISTINCT path, files.arxiv_id, version
            FROM separate_events JOIN files USING (path) WHERE disposition = 'findings'"""
        )
        paths = {path for path, arxiv_id, version in rows if self.denies_version(arxiv_id, version)}
        notices = (self._notice(path, "on the denylist") for path in sorted(paths))
        return super().withheld() + [("", notice) for notice in notices]

    def allowed_events(self, arxiv_id: str) -> list[SeparateEvent]:
        """Return a paper's valid separate events, less those of any denylisted version."""
        events = separate_events.valid_events(self.db, arxiv_id, self.keyring)
        return [event for event in events if not self.denies_version(arxiv_id, event.version)]

    def papers_without_record(self) -> list[str]:
        """Return the arXiv ids of the papers that have separate events, and no published record."""
        sql = """SELECT DISTINCT arxiv_id FROM separate_events
            WHERE arxiv_id NOT IN (SELECT arxiv_id FROM records) ORDER BY 1"""
        return [arxiv_id for (arxiv_id,) in self.query(sql)]

    def denies_version(self, arxiv_id: str, version: int | None) -> bool:
        """Tell whether the denylist names a version of a paper, or with None the whole paper."""
        # A Pith Number shows which version it stands for through the log, or a file of that record.
        if (arxiv_id, version) in self.denylist.logged_versions:
            return True
        held = (self.choice(s).winner.edition.identity for s in self.suffixes_of_paper(arxiv_id))
        suffixes = [paper.suffix for paper in held if paper.version == version]
        return any(self.denylist.naming(s, arxiv_id, version or 0) for s in suffixes or [""])

    def _delete_paper(self, arxiv_id: str) -> dict[str, bytes]:
        """Delete a paper's published records, and return the stamp that each had."""
        sql = "SELECT suffix, record_stamp FROM records WHERE arxiv_id = ?"
        stamps = dict(self.query(sql, arxiv_id))
        for packed in stamps.values():
            self._delete_record(decode_record_stamp(packed).identity)
        return stamps

    def _delete_record(self, paper: Identity) -> None:
        """Delete a record's rows from the tables of what is published."""
        for table in ("records", "dois"):
            self.db.execute(f"DELETE FROM {table} WHERE suffix = ?", (paper.suffix,))
        self.db.executemany(
            "DELETE FROM listings WHERE route = ? AND year = ? AND suffix = ?",
            [
                (route, paper.submitted_at[:4], paper.suffix)
                for route in listings_of(paper.categories)
            ],
        )

    def _insert_paper(self, arxiv_id: str) -> dict[str, bytes]:
        """Choose among a paper's files, and return the stamp of each record that is published."""
        sql = """SELECT suffix, stored FROM files JOIN details USING (path)
            WHERE arxiv_id = ? ORDER BY suffix"""
        remark, choices = "INSERT INTO remarks VALUES (?, ?, ?, ?, ?)", {}
        for suffix, rows in groupby(self.query(sql, arxiv_id), itemgetter(0)):
            files = [decode_stored(stored) for _, stored in rows]
            if self.denylist.naming(suffix, arxiv_id, files[0].edition.identity.version):
                remarks = [("denied", file.path, "on the denylist") for file in files]
            else:
                winner, _ = choices[suffix] = choice_among(files)
                remarks = [("warning", winner.path, warning) for warning in winner.warnings]
            self.db.executemany(remark, [(arxiv_id, suffix, *row) for row in remarks])
        winners = [choice.winner for choice in choices.values()]
        events = self.allowed_events(arxiv_id)
        versions = {winner.edition.identity.version for winner in winners}
        paper = _Paper(versions, events, self.findings_in(winners, events))
        return {suffix: self._insert_record(choice, paper) for suffix, choice in choices.items()}

    def _insert_record(self, choice: Choice, shared: _Paper) -> bytes:
        """Insert a record's rows into the tables of what is published, and return its stamp."""
        db, (winner, evidence) = self.db, choice
        edition = winner.edition
        paper, suffix = edition.identity, edition.identity.suffix
        supplement = self._supplement(winner)
        events, summary = shared.events, edition.summary
        if shared.findings:
            summary = summary_of(paper.version, self.merged(winner), shared.findings)
        answers_for = {
            finding.severity
            for finding in standing(shared.findings)
            if finding.is_listed_under(paper.version, shared.versions)
        }
        key = findings_key(paper.arxiv_id, events)
        listed = (
            paper.pith_number,
            edition.verdict,
            summary,
            winner.text_checksum,
            bool(answers_for),
        )
        files = (file.edition.sha256 for file in (winner, *evidence))
        record_stamp = RecordStamp(
            identity=paper,
            dois=tuple(doi.lower() for doi in supplement.dois),
            whole=checksum([supplement, key, ascii(shared.findings), *files]),
            listed=checksum((supplement, listed)),
        )
        row = {
            "suffix": suffix,
            "arxiv_id": paper.arxiv_id,
            "version": paper.version,
            "submitted_at": paper.submitted_at,
            "verdict": edition.verdict,
            "built": instant(edition.built_at),
            "state": edition.state_sha256,
            "flagged": bool(answers_for or summary.corrections),
            "path": winner.path,
            "record_stamp": (packed := encode(record_stamp)),
            "supplement": encode(supplement),
            "submitted": time_number(paper.submitted_at),
            "integrity": summary.integrity,
            "withdrawn": summary.withdrawn,
            "has_findings": bool(answers_for),
            "is_critical": "critical" in answers_for,
            "findings_sha256": key.sha256,
            "findings_count": key.event_count,
            "summary": encode(summary) if shared.findings else None,
            "separate_events": separate_events.pack(events) if events else None,
        }
        db.execute(f"INSERT INTO records VALUES (:{', :'.join(row)})", row)
        year = paper.submitted_at[:4]
        db.executemany(
            "INSERT INTO listings VALUES (?, ?, ?, ?)",
            [(route, year, suffix, name) for route, name in listings_of(paper.categories).items()],
        )
        for doi in record_stamp.dois:
            db.execute("INSERT OR IGNORE INTO dois VALUES (?, ?)", (suffix, doi))
        return packed

    def _supplement(self, winner: StoredFile) -> Supplement:
        """Return what arXiv's metadata adds to a record, from the line that adds most."""
        edition = winner.edition
        if not (lines := metadata.of_paper(self.db, edition.identity.arxiv_id)):
            return Supplement()
        [(text,)] = self.query("SELECT text FROM details WHERE path = ?", winner.path)
        authors = decode_text(text).authors if edition.verdict == "verified" else ""
        offered = (
            supplement_of(
                line, abstract_sha256=edition.identity.abstract_sha256, signed_authors=authors
            )
            for line in lines
        )
        return max(offered, key=lambda s: (bool(s.abstract), bool(s.byline), bool(s.dois)))
