"""Which separate events a paper had in the past, as files of their hashes in `content/history/`.

The log has only a hash and a count of a paper's events. `findings/` has each such set under that
hash. `findings-told/` has those that were told of a paper with no record, which no log can hold.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..catalog.queries import Catalog
from ..catalog.scan import OpenCatalog
from ..catalog.separate_events import every_copy, papers_with_events
from ..format.findings_file import findings_key
from ..format.log.entries import LogEntry
from ..protocol.findings import SeparateEvent
from ..protocol.identifiers import ARXIV_ID
from ..system.files import read_limited, write_atomically
from .files import FOLDER

LOGGED = f"{FOLDER}/findings"
TOLD = f"{FOLDER}/findings-told"


def hashes_of(events: Iterable[SeparateEvent]) -> set[str]:
    return {event.payload_sha256 for event in events}


def store_published_sets(catalog: Catalog) -> None:
    """Write the set of each paper's published events, unless it is there already."""
    for arxiv_id in papers_with_events(catalog.db):
        if events := catalog.published_events(arxiv_id):
            path = catalog.folder / LOGGED / findings_key(arxiv_id, events).sha256
            if _read(path) != hashes_of(events):
                _write(path, events)


def logged_set(catalog: OpenCatalog, entry: LogEntry | None) -> set[str] | None:
    """Return the hashes of the events that an entry names, or None if they cannot be known."""
    if not (entry and (key := entry.findings_key).event_count):
        return set()
    if len(stored := _read(catalog.folder / LOGGED / key.sha256)) == key.event_count:
        return stored
    held = catalog.allowed_events(entry.arxiv_id)
    return hashes_of(held) if findings_key(entry.arxiv_id, held) == key else None


def has_lost_events(catalog: OpenCatalog, entry: LogEntry) -> bool:
    """Tell whether an event that an entry names has left the content. A withheld one has not."""
    held, logged = hashes_of(every_copy(catalog.db, entry.arxiv_id)), logged_set(catalog, entry)
    return len(held) < entry.findings_key.event_count if logged is None else not logged <= held


def told_sets(content: Path) -> dict[str, set[str]]:
    """Return the events that were told of each paper while it had no record, by arXiv id."""
    names = os.listdir(content / TOLD) if (content / TOLD).is_dir() else []
    papers = (name.replace("_", "/") for name in names)
    return {p: _read(_told_path(content, p)) for p in papers if re.fullmatch(ARXIV_ID, p)}


def note_told(content: Path, arxiv_id: str, events: list[SeparateEvent]) -> None:
    _write(_told_path(content, arxiv_id), events)


def forget_told(content: Path, arxiv_id: str) -> None:
    _told_path(content, arxiv_id).unlink()


def _told_path(content: Path, arxiv_id: str) -> Path:
    return content / TOLD / arxiv_id.replace("/", "_")


def _read(path: Path) -> set[str]:
    data = read_limited(path) if path.exists() else b""
    return {name.decode() for name in re.findall(rb"[0-9a-f]{64}", data.lower())}


def _write(path: Path, events: list[SeparateEvent]) -> None:
    write_atomically(path, "".join(f"{name}\n" for name in sorted(hashes_of(events))).encode())
