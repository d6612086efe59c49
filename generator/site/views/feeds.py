"""The items of the Atom feeds of records."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...catalog.queries import Catalog, Record
from ...history.alerts import change_text
from ...history.news import change_key
from ...history.tables import History
from ...protocol.canonical import digest
from ...protocol.documents import instant
from ...protocol.findings import FindingChange
from ..tex import Prose
from .common import Listed, excerpt_of, listed

FEED_ENTRIES = 50
# The time that a feed with no entries gives as its last update.
NEVER = "1970-01-01T00:00:00Z"


class FeedEntry(NamedTuple):
    """One record in an Atom feed."""

    record: Listed
    updated: str
    abstract: str


class FeedFinding(NamedTuple):
    """A finding or its withdrawal in an Atom feed. Its `id` is new whenever there is news."""

    id: str
    record: Listed
    updated: str
    is_withdrawn: bool
    text: str


class FeedValues(NamedTuple):
    """What the template of a feed is given."""

    entries: list[FeedEntry]
    findings: list[FeedFinding]
    updated: str


def feed_of(entries: Iterable[FeedEntry], findings: Iterable[FeedFinding] = ()) -> FeedValues:
    entries, findings = list(entries), list(findings)
    times = [item.updated for items in (entries, findings) for item in items]
    return FeedValues(entries, findings, max(times, key=instant, default=NEVER))


def feed_entry(record: Record, logged_at: str = "") -> FeedEntry:
    """Return a record's item, dated by its edition or by `logged_at`, whichever is later."""
    built = record.edition.built_at
    return FeedEntry(
        record=listed(record),
        updated=max(built or record.identity.submitted_at, logged_at, key=instant),
        # A feed reader would show a record's unsigned abstract without our label.
        abstract=Prose(excerpt_of(record)).text if built else "",
    )


def feed_findings(catalog: Catalog, record: Record) -> Iterator[FeedFinding]:
    """Yield an item for each finding of a record's paper, dated by the log if that told of it."""
    arxiv_id, history = record.identity.arxiv_id, History(catalog)
    entries = (
        e for one in catalog.versions(arxiv_id) for e in history.of_record(one.identity.suffix)
    )
    logged_at = {key: entry.at for entry in entries for key in entry.about or ()}
    for finding in catalog.findings(arxiv_id):
        change = FindingChange(
            "finding-withdrawn" if finding.withdrawn else "finding-added", finding
        )
        name = finding.evidence_hash or finding.subject
        news = digest([change.kind, finding.version, name, finding.severity, finding.withdrawn_at])
        own_time = finding.withdrawn_at if finding.withdrawn else finding.time
        yield FeedFinding(
            id=f"https://arxiv.org/abs/{arxiv_id}#pith-finding-{news[:16]}",
            record=listed(record),
            updated=logged_at.get(change_key(change)) or own_time or NEVER,
            is_withdrawn=finding.withdrawn,
            text=change_text(change),
        )
