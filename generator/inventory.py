"""What a mirror holds, record by record: the rows of `pith-mirror list`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from .builder.pipeline import require_content
from .catalog.members import membership_of
from .catalog.project import project_catalog
from .catalog.queries import Record
from .catalog.selection import read_selection, write_selection
from .config.project import Config
from .config.scope import Scope
from .content.files import Notice
from .lists.collections import named_collection, read_collections
from .protocol.findings import Integrity
from .site.views.common import authors_of, title_of
from .system.progress import Progress


class Row(NamedTuple):
    """One record. docs/collections.md describes each field."""

    id: str
    pith_number: str
    arxiv_id: str
    version: int
    title: str
    authors: str
    categories: tuple[str, ...]
    submitted_at: str
    verdict: Literal["verified", "receipt-only"]
    built_at: str | None
    integrity: Integrity
    critical: int
    advisory: int
    corrections: int
    reviewed: bool


class Inventory(NamedTuple):
    records: Iterator[Record]
    # The citation keys of the collection's watchlist, by suffix.
    keys: dict[str, str]
    # Rejected files and unreadable entries of the watchlist, for which records may be missing.
    left_out: list[Notice]


@contextmanager
def open_inventory(
    config: Config, *, collection: str | None, scope: Scope, only_flagged: bool, progress: Progress
) -> Iterator[Inventory]:
    """The records go through a temporary file, so that a slow reader holds up no build or sync."""
    require_content(config)
    chosen = None
    if collection is not None:
        collections = read_collections(config.settings.collection, config.project)
        chosen = named_collection(collections, collection)
    with tempfile.TemporaryFile() as file:
        with project_catalog(config, progress, shared=True) as catalog:
            among, keys, left_out = None, dict[str, str](), catalog.rejected()
            if chosen:
                members, keys, _ = membership_of(catalog, chosen)
                among = {member.suffix for member in members}
                left_out += chosen.broken
            write_selection(catalog, file, scope=scope, only_flagged=only_flagged, among=among)
        yield Inventory(read_selection(file), keys, left_out)


def row_of(record: Record) -> Row:
    edition, standing = record.edition, record.edition.standing
    severities = [severity for _, severity in standing.findings]
    return Row(
        id=edition.suffix,
        pith_number=edition.pith_number,
        arxiv_id=edition.arxiv_id,
        version=edition.version,
        title=title_of(record).text,
        authors=authors_of(record),
        categories=edition.categories,
        submitted_at=edition.submitted_at,
        verdict=edition.verdict,
        built_at=edition.built_at,
        integrity=standing.integrity,
        critical=severities.count("critical"),
        advisory=severities.count("advisory"),
        corrections=standing.corrections,
        reviewed=bool(standing.review_sha256),
    )
