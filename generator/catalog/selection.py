"""A copy of some of the catalog's records, which can be read after its lock is let go."""

from collections.abc import Container, Iterator
from typing import IO

import msgspec
from msgspec.structs import replace

from ..config.scope import Scope
from .queries import OLDEST_FIRST, Catalog, Record

_decode_record = msgspec.json.Decoder(Record).decode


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
