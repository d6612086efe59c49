"""Many records as one BibTeX file."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ...catalog.queries import Record
from .citation import bibtex_entry
from .common import title_of
from .paper import authors_view

# What both BibTeX and \cite take. A key that starts with "pith:" could be another entry's own.
_USABLE_KEY = re.compile(r"(?!pith:)[\w:./+-]{1,200}", re.IGNORECASE)


def bibliography(records: Iterable[Record], keys: Mapping[str, str]) -> Iterator[str]:
    """Each record's entry, under its key in `keys` (by suffix) if that is usable and still free."""
    taken: set[str] = set()
    for record in records:
        entry, key = _entry(record), keys.get(record.edition.suffix, "")
        if _USABLE_KEY.fullmatch(key) and key.lower() not in taken:
            taken.add(key.lower())
            entry = f"{entry.partition('{')[0]}{{{key},{entry.partition(',')[2]}"
        yield f"{entry}\n"


def _entry(record: Record) -> str:
    byline = authors_view(record).byline if record.supplement.byline else ""
    return bibtex_entry(record.edition, title=title_of(record), byline=byline)
