"""The typed values behind an Atom feed of records."""

from collections.abc import Iterable
from typing import NamedTuple

from ...catalog.queries import Record
from ..tex import Prose
from .common import Listed, listed

FEED_ENTRIES = 50
NEVER = "1970-01-01T00:00:00Z"


class FeedEntry(NamedTuple):
    record: Listed
    updated: str
    abstract: str


class FeedValues(NamedTuple):
    entries: list[FeedEntry]
    updated: str


def feed_of(newest_first: Iterable[Record]) -> FeedValues:
    entries = [
        FeedEntry(
            record=listed(record),
            updated=record.edition.built_at or record.edition.submitted_at,
            # A feed reader would show a record's unsigned abstract without our label.
            abstract=Prose(record.text.abstract).text if record.edition.built_at else "",
        )
        for record in newest_first
    ]
    return FeedValues(entries, entries[0].updated if entries else NEVER)
