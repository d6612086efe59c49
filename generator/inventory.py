"""What a mirror holds, record by record: the rows of `pith-mirror list`."""

import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import IO, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from .catalog.listings import membership_of
from .catalog.queries import OLDEST_FIRST, Catalog, Record
from .catalog.scan import project_catalog
from .config.project import Config, require_content
from .config.scope import Scope
from .errors import Notice
from .lists.watchlist import named_collection, read_collections
from .protocol.findings import Integrity
from .site.views.common import authors_of, title_of
from .system.progress import Progress

_decode_record = msgspec.json.Decoder(Record).decode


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


def write_selection(
    catalog: Catalog,
    file: IO[bytes],
    *,
    scope: Scope,
    only_flagged: bool,
    among: Container[str] | None,
) -> None:
    """In order of submission, and without their abstracts. `among` holds suffixes."""
    # Sorting the suffixes alone keeps the records' text out of SQLite's sorter.
    condition = "flagged" if only_flagged else "true"
    sql = f"SELECT suffix, submitted_at FROM records WHERE {condition} ORDER BY {OLDEST_FIRST}"
    for suffix, submitted_at in catalog.query(sql):
        if scope.has_year(submitted_at) and (among is None or suffix in among):
            edition, text, supplement = catalog.record(suffix)
            if scope.has_category(edition.categories):
                short = Record(
                    edition, text._replace(abstract=""), replace(supplement, abstract="")
                )
                file.write(msgspec.json.encode(short) + b"\n")


def read_selection(file: IO[bytes]) -> Iterator[Record]:
    file.seek(0)
    return map(_decode_record, file)
