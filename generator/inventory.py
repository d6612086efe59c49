"""What a mirror holds, record by record: the rows of `pith-mirror list`."""

import tempfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

import msgspec
from msgspec.structs import replace

from .catalog.listings import membership_of
from .catalog.queries import Catalog, Record
from .catalog.scan import open_catalog
from .config.project import Config, require_content
from .config.scope import Scope
from .errors import Notice
from .lists.collections import named_collection, read_collections
from .site.views.rows import Row as Row
from .site.views.rows import row_of as row_of
from .system.progress import Progress

_decode_record = msgspec.json.Decoder(Record).decode


class Inventory(NamedTuple):
    records: Iterator[Record]
    # The citation keys and the authors in the collection's watchlist, by suffix.
    keys: dict[str, str]
    authors: dict[str, str]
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
            among, left_out = None, catalog.rejected()
            keys, authors = dict[str, str](), dict[str, str]()
            if chosen:
                members, keys, authors, _ = membership_of(catalog, chosen)
                among = {member.suffix for member in members}
                left_out += chosen.broken
            _write_selection(catalog, file, scope=scope, only_flagged=only_flagged, among=among)
        yield Inventory(_read_selection(file), keys, authors, left_out)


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
