"""What a mirror holds, record by record: the rows of `pith-mirror list`."""

import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import IO, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from .catalog.listings import membership_of
from .catalog.queries import Catalog, Record
from .catalog.scan import open_catalog
from .config.project import Config, require_content
from .config.scope import Scope
from .errors import Notice
from .lists.collections import named_collection, read_collections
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
        collections = read_collections(config)
        chosen = named_collection(collections, collection)
    with tempfile.TemporaryFile() as file:
        with open_catalog(config, progress, lock="shared") as catalog:
            among, keys, left_out = None, dict[str, str](), catalog.rejected()
            if chosen:
                members, keys, _ = membership_of(catalog, chosen)
                among = {member.suffix for member in members}
                left_out += chosen.broken
            _write_selection(catalog, file, scope=scope, only_flagged=only_flagged, among=among)
        yield Inventory(_read_selection(file), keys, left_out)


def row_of(record: Record) -> Row:
    edition, summary = record.edition, record.edition.summary
    severities = [severity for _, severity in summary.findings]
    return Row(
        id=edition.identity.suffix,
        pith_number=edition.identity.pith_number,
        arxiv_id=edition.identity.arxiv_id,
        version=edition.identity.version,
        title=title_of(record).text,
        authors=authors_of(record),
        categories=edition.identity.categories,
        submitted_at=edition.identity.submitted_at,
        verdict=edition.verdict,
        built_at=edition.built_at,
        integrity=summary.integrity,
        critical=severities.count("critical"),
        advisory=severities.count("advisory"),
        corrections=summary.corrections,
        reviewed=bool(summary.review_sha256),
    )


def _write_selection(
    catalog: Catalog,
    file: IO[bytes],
    *,
    scope: Scope,
    only_flagged: bool,
    among: Container[str] | None,
) -> None:
    """In order of submission, and without their abstracts. `among` holds suffixes."""
    for suffix, submitted_at in catalog.oldest_first(only_flagged=only_flagged):
        if scope.has_year(submitted_at) and (among is None or suffix in among):
            edition, text, supplement = catalog.record(suffix)
            if scope.has_category(edition.identity.categories):
                short = Record(
                    edition, text._replace(abstract=""), replace(supplement, abstract="")
                )
                file.write(msgspec.json.encode(short) + b"\n")


def _read_selection(file: IO[bytes]) -> Iterator[Record]:
    file.seek(0)
    return map(_decode_record, file)
