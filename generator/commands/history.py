"""Reading the log, and sealing into it what was changed by hand."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..catalog.denylist import add_to_denylist
from ..catalog.listings import membership_of
from ..catalog.scan import open_catalog
from ..config.project import Config
from ..content.files import log_files
from ..errors import ConfigError, MirrorError, Notice
from ..format.log.entries import LogEntry
from ..history.alerts import Alerts, PrintAlerts
from ..history.files import damage_message, read_log
from ..history.recording import Recorded, record_changes, require_recordable
from ..lists.collections import named_collection, read_collections
from ..protocol.identifiers import Identifier, Selection, explain_refusal, parse_identifier
from ..system.clock import AGE, parse_age
from ..system.progress import Progress


def seal(config: Config, progress: Progress, print_alerts: PrintAlerts) -> Recorded:
    """Record and sign what was changed by hand, and print the alerts that no run has printed."""
    with open_catalog(config, progress, lock="exclusive") as catalog:
        add_to_denylist(config.content, config.denylist)
        if not config.settings.history.enabled:
            return Recorded([], ["Nothing was sealed, since history.enabled is false."])
        alerts = Alerts(catalog, config, print_alerts)
        alerts.print_new()
        require_recordable(catalog, config)
        if rejected := catalog.rejected():
            raise MirrorError(
                "Nothing was sealed, since a rejected file would count as a removed record. "
                "Mend or remove these files, or trust the key that signed them:"
                + "".join(f"\n{notice.path}: {notice.reason}" for notice in rejected)
            )
        recorded = record_changes(catalog, config, all_or_nothing=True)
        alerts.print_new()
        return recorded


def papers_of(config: Config, name: str, progress: Progress) -> Selection:
    """Return the papers of a collection, to select entries by.

    Its watchlist names removed records too. Its categories and years can name only held ones.
    """
    collection = named_collection(read_collections(config), name)
    with open_catalog(config, progress, lock="shared") as catalog:
        members = membership_of(catalog, collection).members
    held = (Identifier(prefix=member.suffix) for member in members)
    return Selection((*collection.watchlist.identifiers, *held))


def read_history(content: Path, *, ids: list[str], since: str | None) -> Iterator[LogEntry]:
    """Yield the log's entries, oldest first, with no cache and no trusted key.

    With no `ids`, those of all records.
    """
    selection = Selection(tuple(map(_identifier, ids)))
    start = None if since is None else _moment(since)
    files = log_files(content)
    for path in files:
        for line in read_log(path, is_last=path is files[-1]):
            if isinstance(line, Notice):
                raise MirrorError(damage_message([line]))
            _, entry = line
            is_recent = start is None or datetime.fromisoformat(entry.at) >= start
            if is_recent and (not ids or entry.named_by(selection)):
                yield entry


def _identifier(typed: str) -> Identifier:
    if identifier := parse_identifier(typed):
        return identifier
    raise ConfigError(f"{typed!r} {explain_refusal(typed)}.")


def _moment(typed: str) -> datetime:
    """Return the time that a typed date, time or age stands for."""
    try:
        if AGE.fullmatch(typed):
            return datetime.now(UTC) - parse_age(typed)
        moment = datetime.fromisoformat(typed.strip().upper())
    except (ValueError, OverflowError):
        raise ConfigError(
            f"{typed!r} is not a date or an age. "
            "Write it like 2026-05-17, 2026-05-17T08:00:00Z or 7d."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
