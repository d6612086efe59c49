"""Records as BibTeX entries, and their authors as reference managers read them."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ...catalog.queries import Record
from ...format.page.citation import NAME_WORD, bibtex_text, cited_authors, identifying_fields
from ...protocol.verdict import Identity
from ..tex import Prose
from .common import title_of
from .paper import authors_view

# BibTeX would take the last word for a family name, or "and" for the start of another author.
_CORPORATE = re.compile(
    r"\b(?:collaborations?|consortium|team|group|project|survey|experiment|and)\b|,", re.IGNORECASE
)

# What both BibTeX and \cite take. A key that starts with "pith:" could be another entry's own.
_USABLE_KEY = re.compile(r"(?!pith:)[\w:./+-]{1,200}", re.IGNORECASE)


def citation_tag_names(byline: str) -> list[str]:
    names = []
    for name, ending in cited_authors(byline)[0]:
        text = Prose(name).text
        if ending:
            given, family = _given_and_family(text)
            text = f"{family}, {given}, {ending}"
        names.append(text)
    return names


def bibtex_entry(identity: Identity, *, title: Prose, byline: str) -> str:
    """With no byline there is no author: Pith's alphabetical list would miscredit the paper."""
    fields = {"author": _bibtex_authors(byline)} if byline else {}
    fields |= {"title": f"{{{title.bibtex}}}", **identifying_fields(identity)}
    return bibtex_text(identity.suffix, fields)


def _bibtex_authors(byline: str) -> str:
    authors, has_others = cited_authors(byline)
    names = []
    for name, ending in authors:
        value = Prose(name).bibtex
        if _CORPORATE.search(value):
            value = f"{{{value}}}"
        if ending:
            given, family = _given_and_family(value)
            value = f"{family}, {ending}, {given or '{}'}"
        names.append(value)
    return " and ".join([*names, "others"] if has_others else names)


def _given_and_family(name: str) -> tuple[str, str]:
    """The family name is the last word, or starts at a particle such as "van"."""
    parts = NAME_WORD.findall(name)
    start = next((n for n, part in enumerate(parts) if n and part[0].islower()), -1)
    return " ".join(parts[:start]), " ".join(parts[start:])


def bibliography(records: Iterable[Record], keys: Mapping[str, str]) -> Iterator[str]:
    """Each record's entry, under its key in `keys` (by suffix) if that is usable and still free."""
    taken: set[str] = set()
    for record in records:
        entry, key = _entry(record), keys.get(record.identity.suffix, "")
        if _USABLE_KEY.fullmatch(key) and key.lower() not in taken:
            taken.add(key.lower())
            entry = f"{entry.partition('{')[0]}{{{key},{entry.partition(',')[2]}"
        yield f"{entry}\n"


def _entry(record: Record) -> str:
    byline = authors_view(record).byline if record.supplement.byline else ""
    return bibtex_entry(record.identity, title=title_of(record), byline=byline)
