"""Writing authors' names so that BibTeX and reference managers split them correctly."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from ..tex import Prose
from ..tex.syntax import GROUP
from .byline import signed_names_in

# The name of a group, which needs braces. Without them BibTeX would take its last word for a family
# name, or "and" for the start of another author.
_CORPORATE = re.compile(
    r"\b(?:collaborations?|consortium|team|group|project|survey|experiment|and|et\.? ?al)\b|,",
    re.IGNORECASE,
)
# Words that start a family name. BibTeX recognizes them only in lower case.
_PARTICLES = frozenset(
    "al ben da dal dalla das de degli dei del della delle dem den der di dos du el la le lo mac "
    "san st. ten ter van vanden vander von".split()
)
_ET_AL = re.compile(r"(?:^| )et\.? ?al\.?$")
_ON_BEHALF = re.compile(r"(?:^| )(?:on behalf of|for(?= (?:the )?\S+ collaboration)) ", re.I)
_GROUP_NAME = re.compile(r"[Tt]he .*|[^ .]+|[A-Z]{3}.*")
_STOP_WITHOUT_SPACE = re.compile(r"(?<!\\)\.(?=[^\W\d_]|[{\\])")
_BETWEEN_COMMAS = re.compile(rf"(?:{GROUP}|[^,])+")
# What may follow a family name, as in "King, Jr.".
_ENDING = r"(?:(?i:jr|sr)\.?|II|III|IV)"
_BETWEEN_NAMES = re.compile(rf", (?!{_ENDING}(?:,|$))")
_WITH_ENDING = re.compile(rf"(.*[^,]),? ({_ENDING})")
# One word of a name. To BibTeX, a space inside braces does not end a word.
_NAME_WORD = re.compile(rf"(?:{GROUP}|\S)+")


class Author(NamedTuple):
    """An author's name, with its TeX as typed. `ending` is the Jr. of a name that has one."""

    name: str
    ending: str = ""


def _authors_in(byline: Iterable[str]) -> tuple[list[Author], bool]:
    """Return the authors of a byline, with its common slips corrected, and if it has "et al."."""
    authors: list[Author] = []
    has_others = False
    for typed in (part for name in byline for part in _ON_BEHALF.split(name)):
        name, others = _ET_AL.subn("", typed)
        has_others |= bool(others)
        if re.search(r"(?i)^(?!the ).* collaborations$", name):
            # A byline is cut at each "and", even that of "The ABC and XYZ Collaborations".
            separator = " and "
            while (
                authors and _GROUP_NAME.fullmatch(authors[-1].name) and name[:4].lower() != "the "
            ):
                name, separator = authors.pop().name + separator + name, ", "
            authors.append(Author(name))
        else:
            spaced = name if _CORPORATE.search(name) else _STOP_WITHOUT_SPACE.sub(". ", name)
            for part in filter(None, _BETWEEN_NAMES.split(spaced.rstrip(", "))):
                match = _WITH_ENDING.fullmatch(part)
                authors.append(Author(*match.groups()) if match else Author(part))
    return authors, has_others


def citation_tag_names(byline: Iterable[str]) -> list[str]:
    """Return the value of the `citation_author` tag for each author of a byline."""
    names = []
    authors, _ = _authors_in(byline)
    for name, ending in authors:
        text = Prose(name).text
        if ending:
            given, family = _given_and_family(text)
            text = f"{family}, {given}, {ending}"
        names.append(text)
    return names


def bibtex_authors(byline: Iterable[str]) -> str:
    """Return the BibTeX author field for the names of a byline."""
    authors, has_others = _authors_in(byline)
    names = list(map(_bibtex_name, authors))
    return " and ".join([*names, "others"] if has_others else names)


def proven_authors(field: str, signed_authors: str) -> str:
    """Rewrite the author field of someone's BibTeX entry, or return "" unless it is confirmed.

    It is confirmed if it has all the signed names and no others.
    """
    plain_names, bibtex_names = [], []
    for name in _names_in_bibtex(field):
        parts = [Prose(part) for part in _BETWEEN_COMMAS.findall(name)]
        # "Family, Jr., Given" is "Given Family, Jr.".
        given, rest = (parts[-1:], parts[:-1]) if len(parts) > 1 else ([], parts)
        text = " ".join([*(part.text for part in given), ", ".join(part.text for part in rest)])
        plain_names.append(text)
        keeps_commas = len(parts) in (2, 3) and not _CORPORATE.search(text.replace(",", ""))
        bibtex_names.append(
            ", ".join(p.bibtex for p in parts) if keeps_commas else bibtex_authors([text])
        )
    is_signed = signed_names_in(", ".join(plain_names), Prose(signed_authors).text) == "all"
    return " and ".join(filter(None, bibtex_names)) if is_signed else ""


def _names_in_bibtex(value: str) -> list[str]:
    """Split an author field into names as BibTeX does: at each "and" outside braces."""
    runs = groupby(_NAME_WORD.findall(value), key=lambda part: part.lower() == "and")
    return [" ".join(parts) for is_separator, parts in runs if not is_separator]


def _bibtex_name(author: Author) -> str:
    """Write one name, with the braces that make BibTeX find its family name."""
    value = Prose(author.name).bibtex
    if _CORPORATE.search(value):
        value = f"{{{value}}}"
    given, family = _given_and_family(value)
    if author.ending:
        return f"{family}, {author.ending}, {given or '{}'}"
    # BibTeX starts a family name at a word in lower case, and for that a hyphen parts words too.
    first, *more = _NAME_WORD.findall(family) or [""]
    if (more and not first[0].islower()) or (first[:1].islower() and "-" in first):
        family = f"{{{family}}}"
    return " ".join([*map(_protect_given_name, _NAME_WORD.findall(given)), family])


def _protect_given_name(word: str) -> str:
    """Put braces around the lower-case parts of a given name, as in Yu-{ting}.

    To BibTeX a word in braces has no letter case, so it does not start the family name.
    """
    return re.sub(r"(?<=-)[a-z]+|^[a-z]+(?=[.-])", r"{\g<0>}", word)


def _given_and_family(name: str) -> tuple[str, str]:
    """Split a name into given names and family name.

    The family name is the last word, or starts at a particle such as "van".
    """
    parts = _NAME_WORD.findall(name)
    start = -1
    for position, part in enumerate(parts[1:], 1):
        if part[0].islower() or part.lower() in _PARTICLES:
            start = position
            break
    # These join two family names, as in Ortega y Gasset.
    if start > 1 and parts[start] in ("e", "i", "y"):
        start -= 1
    return " ".join(parts[:start]), " ".join(parts[start:])
