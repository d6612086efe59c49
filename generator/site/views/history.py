"""Typed values for the pages and the feed that show the mirror's history."""

from typing import NamedTuple

from ...catalog.queries import Catalog
from ...format.log.entries import LogEntry, describe, happening
from ...format.wording import moment_text
from ...history.alerts import alert_of
from ...history.tables import History
from ...protocol.identifiers import short_number
from .common import Listed, listed

ENTRIES_ON_A_RECORD = 20


class Logged(NamedTuple):
    """An entry of the log as a page shows it.

    `at` is its timestamp, and `when` is the same for readers. Both come from the mirror's own
    clock, and Pith has not signed them.
    """

    at: str
    when: str
    happening: str
    is_alert: bool
    is_good_news: bool
    what: tuple[str, ...]
    # When Pith built the edition that the entry leads to, if it does lead to a bundle.
    edition: str


class RecordHistory(NamedTuple):
    """What `_history.html` is given as `history`. The newest entry comes first."""

    entries: list[Logged]
    left_out: int


class Change(NamedTuple):
    """A log entry in the list of all changes. `record` is None unless the record is published."""

    number: int
    logged: Logged
    suffix: str
    short_number: str
    arxiv: str
    description: str
    record: Listed | None
    # Pith's words for what an alert is about.
    texts: list[str]
    is_critical: bool


def record_history(catalog: Catalog, suffix: str) -> RecordHistory:
    """Return the latest log entries of one record, and how many earlier ones are left out."""
    entries = History(catalog).of_record(suffix)
    newest = [_logged(entry) for entry in reversed(entries[-ENTRIES_ON_A_RECORD:])]
    return RecordHistory(newest, len(entries) - len(newest))


def changes_of(history: History, entries: dict[int, LogEntry]) -> list[Change]:
    """Return log entries, given by their positions in the log, as changes in the same order."""
    return [
        Change(
            number=position + 1,
            logged=_logged(entry),
            suffix=entry.id,
            short_number=short_number(entry.id),
            arxiv=entry.source,
            description=describe(entry),
            record=listed(record) if (record := history.catalog.published(entry.id)) else None,
            texts=alert.texts,
            is_critical=alert.is_critical,
        )
        for position, entry in entries.items()
        for alert in [alert_of(history.catalog, entry)]
    ]


def _logged(entry: LogEntry) -> Logged:
    return Logged(
        at=entry.at,
        when=moment_text(entry.at),
        happening=happening(entry).capitalize(),
        is_alert=entry.is_alert,
        is_good_news=entry.is_good_news,
        what=entry.what,
        edition=moment_text(entry.built_at),
    )
