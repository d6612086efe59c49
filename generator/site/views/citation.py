"""Writing records as BibTeX entries, for a record's page and for a bibliography."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ...catalog.queries import Record
from ...protocol.identifiers import doi_of
from ...protocol.verdict import Identity
from ..tex import Prose, escape_bibtex
from .common import title_of
from .names import bibtex_authors, proven_authors

# What both BibTeX and \cite take. A key that starts with "pith:" could be another entry's own.
_USABLE_KEY = re.compile(r"(?!pith:)[\w:./+-]{1,200}", re.IGNORECASE)
_NO_AUTHORS = "% The next entry names no authors, since this mirror does not know their order.\n"


def bibtex_entry(identity: Identity, *, title: Prose, byline: Iterable[str]) -> str:
    """Return the entry on a record's page. `byline` is empty if the authors' order is unknown."""
    return _entry(f"pith:{identity.suffix}", _fields(identity, title, bibtex_authors(byline)))


def bibliography(
    records: Iterable[Record], keys: Mapping[str, str], listed_authors: Mapping[str, str]
) -> Iterator[str]:
    """Yield a BibTeX entry for each record.

    `keys` and `listed_authors` are a reading list's citation keys and author fields, by suffix.
    """
    for key, record in with_keys(records, keys):
        identity = record.identity
        authors = cited_authors_of(record, listed_authors.get(identity.suffix, ""))
        fields = _fields(identity, title_of(record), authors)
        # The standard styles print neither `eprint` nor `url`.
        fields["howpublished"] = f"arXiv:{identity.versioned_id}"
        yield f"{'' if authors else _NO_AUTHORS}{_entry(key, fields)}\n"


def with_keys(records: Iterable[Record], keys: Mapping[str, str]) -> Iterator[tuple[str, Record]]:
    """Yield a citation key with each record.

    It is the one in `keys` (by suffix) if that is usable and still free, or else "pith:<suffix>".
    """
    taken: set[str] = set()
    for record in records:
        key = keys.get(record.identity.suffix, "")
        if _USABLE_KEY.fullmatch(key) and key.lower() not in taken:
            taken.add(key.lower())
            yield key, record
        else:
            yield f"pith:{record.identity.suffix}", record


def cited_authors_of(record: Record, listed: str) -> str:
    """Return a record's BibTeX author field, or "" if the order of its authors is not known.

    It comes from arXiv's byline, or else from `listed`, a reading list's author field, if that has
    the signed names. A receipt's names are unsigned, so they cannot confirm such a field.
    """
    if record.supplement.byline:
        return bibtex_authors(record.supplement.byline)
    is_signed = record.edition.verdict == "verified"
    return proven_authors(listed, record.text.authors) if listed and is_signed else ""


def _fields(identity: Identity, title: Prose, authors: str) -> dict[str, str]:
    """Return the fields of an entry.

    With no `authors` it has no author field, since Pith's alphabetical list would miscredit the
    paper.
    """
    fields = {"author": authors} if authors else {}
    return fields | {
        "title": f"{{{title.bibtex}}}",
        "year": identity.submitted_at[:4],
        "eprint": identity.versioned_id,
        "archivePrefix": "arXiv",
        "primaryClass": escape_bibtex(" ".join("".join(identity.categories[:1]).split())),
        "doi": doi_of(identity.arxiv_id),
        "url": f"https://arxiv.org/abs/{identity.versioned_id}",
        "note": f"Pith Number {identity.pith_number}",
    }


def _entry(key: str, fields: dict[str, str]) -> str:
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{key},\n{lines}}}"
