"""Reading the log straight from its files, which needs no cache and no trusted key."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..content.files import Notice
from ..errors import ConfigError, MirrorError
from ..format.log.entries import LogEntry
from ..protocol.identifiers import Identifier, Selection, explain_refusal, parse_identifier
from .files import log_files, read_log
from .recording import damage_message


def read_history(content: Path, *, ids: list[str], since: str | None) -> Iterator[LogEntry]:
    """Oldest first. With no `ids`, the entries of all records."""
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
    try:
        moment = datetime.fromisoformat(typed.strip().upper())
    except ValueError:
        raise ConfigError(
            f"{typed!r} is not a date. Write it like 2026-05-17, or 2026-05-17T08:00:00Z."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
