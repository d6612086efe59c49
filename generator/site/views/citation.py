"""A record as a BibTeX entry, and its authors as reference managers read them."""

import re
from itertools import groupby
from typing import NamedTuple

from ...content.editions import Edition
from ...format.page.tex_syntax import GROUP
from ...protocol.identifiers import doi_of
from ...protocol.verdict import Identity
from ..tex import Prose, escape_bibtex

_ENDING = r"(?:(?i:jr|sr)\.?|II|III|IV)"
_BETWEEN_NAMES = re.compile(rf", (?!{_ENDING}(?:,|$))")
_WITH_ENDING = re.compile(rf"(.*[^,]),? ({_ENDING})")
_OTHERS = re.compile(r"(?:^| )et\.? ?al\.?$")
_WORD = re.compile(rf"(?:{GROUP}|\S)+")
# BibTeX would take the last word for a family name, or "and" for the start of another author.
_CORPORATE = re.compile(
    r"\b(?:collaborations?|consortium|team|group|project|survey|experiment|and)\b|,", re.IGNORECASE
)


class Author(NamedTuple):
    """With its TeX as typed. `ending` is the Jr. of a name that has one."""

    name: str
    ending: str = ""


def cited_authors(byline: str) -> tuple[list[Author], bool]:
    """The authors of a byline, and whether it ends in "et al."."""
    named, others = _OTHERS.subn("", byline)
    names = filter(None, _BETWEEN_NAMES.split(named.rstrip(", ")))
    authors = [
        Author(*match.groups()) if (match := _WITH_ENDING.fullmatch(name)) else Author(name)
        for name in names
    ]
    return authors, bool(others)


def citation_tag_names(byline: str) -> list[str]:
    names = []
    for name, ending in cited_authors(byline)[0]:
        text = Prose(name).text
        if ending:
            given, family = _given_and_family(text)
            text = f"{family}, {given}, {ending}"
        names.append(text)
    return names


def bibtex_entry(identity: Identity | Edition, *, title: Prose, byline: str) -> str:
    """With no byline there is no author: Pith's alphabetical list would miscredit the paper."""
    fields = {"author": _bibtex_authors(byline)} if byline else {}
    fields |= {"title": f"{{{title.bibtex}}}", **identifying_fields(identity)}
    return bibtex_text(identity.suffix, fields)


def bibtex_text(suffix: str, fields: dict[str, str]) -> str:
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{pith:{suffix},\n{lines}}}"


def identifying_fields(identity: Identity | Edition) -> dict[str, str]:
    return {
        "year": identity.submitted_at[:4],
        "eprint": identity.versioned_id,
        "archivePrefix": "arXiv",
        "primaryClass": escape_bibtex(" ".join("".join(identity.categories[:1]).split())),
        "doi": doi_of(identity.arxiv_id),
        "url": f"https://arxiv.org/abs/{identity.versioned_id}",
        "note": f"Pith Number {identity.pith_number}",
    }


def names_in_bibtex(value: str) -> list[str]:
    """As BibTeX parts them: at each "and" outside braces."""
    runs = groupby(_WORD.findall(value), key=lambda part: part.lower() == "and")
    return [" ".join(parts) for is_separator, parts in runs if not is_separator]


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
    parts = _WORD.findall(name)
    start = next((n for n, part in enumerate(parts) if n and part[0].islower()), -1)
    return " ".join(parts[:start]), " ".join(parts[start:])
