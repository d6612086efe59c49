"""An entry of a reading list in any format, and the paper that it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..protocol.grammar import YEAR_MONTH, recognise
from ..protocol.identifiers import Identifier, explain_refusal, parse_identifier
from .mentions import journal_doi, mentions

# Fields go by their BibTeX names. None is a title or an abstract, which may name other papers.
ID_FIELDS = ("eprint", "arxiv", "arxivid", "pith", "pithnumber")
NUMBER_FIELDS = ("volume", "number", "eid", "pages")
VENUE_FIELDS = ("journal", "journaltitle", "booktitle", "howpublished", "publisher", "series")
SOURCE_FIELDS = ("doi", "url", "ee", "link", "pdf", *VENUE_FIELDS, *NUMBER_FIELDS, "slaccitation")
NOTE_FIELDS = ("note", "addendum")
_DOI_FIELDS = ("doi", "url", "ee", "link", "id")

_FLAGS = re.ASCII | re.IGNORECASE
_ARXIV_LINK = re.compile(r"\S{0,100}(?:arxiv\.org|10\.48550)/\S*", _FLAGS)

_ABOUT_ANOTHER_PAPER = re.compile(
    r"\b(?:comments? on|repl(?:y|ies)|response to|errat(?:um|a)|corrigendum|see also|cf|overlaps?"
    r"|supersede[sd]|companion|follow-?up|sequel|based on|builds on|extends|cites|cited|related)\b",
    _FLAGS,
)
_WRAPPED_LINE = re.compile(r"\b(on|of|to|with|in|from|by|and|also|see) ?\n", _FLAGS)
_LAST_CLAUSE = re.compile(
    r"(?:.*(?:[.,;:(\[\n\d]|\b(?:version|available)\b))?(.*)", _FLAGS | re.DOTALL
)
_WORDS_BEFORE_OWN_PAPER = frozenset(
    "a accepted also an appeared appears archived arxiv as at be can doi draft e eprint found from "
    "in is link manuscript number on online paper pith posted preprint print prints published "
    "report retrieved submitted technical the unpublished url via working".split()
)


@dataclass(frozen=True)
class ListEntry:
    """One entry of a reading list.

    `identifier` is the paper that it names. If it names none, `lack` says why.
    """

    line: int | None
    key: str = ""
    identifier: Identifier | None = None
    lack: str = "has no arXiv id or Pith Number"
    # The author field of a BibTeX entry, with its TeX as typed.
    authors: str = ""
    # A journal's DOI in lower case, by which arXiv's metadata may yet name its paper.
    doi: str = ""
    # The text that named the paper, in a plain list.
    typed: str = ""
    # The title that the entry itself gives, with any TeX as typed.
    title: str = ""
    # The file that holds it, if that is not the one which was named, such as a manuscript's .bib.
    file: Path | None = None
    # The other keys by which it may be cited, and the keys of the entries that come with it.
    aliases: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()


class Unreadable(NamedTuple):
    """A part of a file that could not be read, and may have named a paper."""

    line: int | None
    reason: str
    doi: str = ""
    # The citation key of the entry, if that much is known.
    key: str = ""
    file: Path | None = None
    # The key is cited, and no entry has it.
    is_missing: bool = False
    # Its text names no bibliography, so another reading list may have the entry.
    is_loose: bool = False


class Advice(NamedTuple):
    """Something that the owner of a file should know, though no entry is lost by it."""

    line: int | None
    reason: str
    file: Path | None = None


class NeedsAPaper(NamedTuple):
    """Marks a document, which has failed if none of its entries turns out to name a paper."""


# All that a reader may find in a file.
Item = ListEntry | Unreadable | Advice | NeedsAPaper


def entry_of(fields: dict[str, str], *, line: int | None, key: str) -> ListEntry:
    """Make an entry from a reference's fields, by finding the paper that they name.

    The fields go by their BibTeX names, in lower case.
    """
    found = [*_in_id_fields(fields), *_in_source_fields(fields)]
    cited: list[Identifier] = []
    for name in NOTE_FIELDS:
        for identifier, lead, _ in mentions(fields.get(name, "")):
            if _leads_to_own_paper(lead):
                found.append(identifier)
            else:
                cited.append(identifier)
    title = fields.get("title", "")
    if found := found or list(_linked_by_any_field(fields)):
        return ListEntry(line, key, most_exact(found), title=title)
    doi = next(filter(None, (journal_doi(fields.get(name, "")) for name in _DOI_FIELDS)), "")
    return ListEntry(line, key, lack=ListEntry.lack + _hint(fields, cited), doi=doi, title=title)


def most_exact(found: list[Identifier]) -> Identifier:
    """Return the most specific of the identifiers that name an entry's paper.

    The first in `found` decides which paper that is. A Pith Number beats a version, which beats a
    bare arXiv id.
    """
    same_paper = [item for item in found if item.prefix or item.arxiv_id == found[0].arxiv_id]
    return max(same_paper, key=lambda item: (len(item.prefix), item.version or 0))


def unmistakable_identifier(typed: str) -> Identifier | None:
    """Parse a whole text as an identifier, unless it could as well be a word or a number."""
    reading = recognise(typed)
    return parse_identifier(typed) if reading and reading.is_certain else None


def _in_id_fields(fields: dict[str, str]) -> Iterator[Identifier]:
    """Yield the identifiers in the fields that are meant for one, such as `eprint`."""
    archive = fields.get("archiveprefix") or fields.get("eprinttype") or "arxiv"
    for name in ID_FIELDS:
        if not (value := fields.get(name)):
            continue
        if name.startswith("pith"):
            yield from filter(None, [parse_identifier(value)])
        elif name == "eprint" and "arxiv" not in archive.lower():
            yield from (mention.identifier for mention in mentions(value))
        else:
            if re.fullmatch(r"\d{7}(v\d+)?", value):
                value = f"{fields.get('primaryclass') or fields.get('eprintclass')}/{value}"
            yield from (mention.identifier for mention in mentions(f"arXiv:{value}"))
            if (whole := parse_identifier(value)) and whole.arxiv_id and "/" not in value:
                yield whole


def _in_source_fields(fields: dict[str, str]) -> Iterator[Identifier]:
    """Yield the identifiers in the fields that say where a paper appeared, such as `url`."""
    venue = " ".join(fields.get(name, "") for name in VENUE_FIELDS)
    is_at_arxiv = re.search(r"\b(?:arxiv|corr)\b", venue, _FLAGS)
    for name in (*SOURCE_FIELDS, *(name for name in fields if "url" in name and name != "url")):
        value = fields.get(name, "")
        if is_at_arxiv and name in NUMBER_FIELDS and re.match(rf"{YEAR_MONTH}\.", value):
            value = f"arXiv:{value}"
        yield from (mention.identifier for mention in mentions(value))


def _linked_by_any_field(fields: dict[str, str]) -> Iterator[Identifier]:
    """Yield the papers of fields that hold only a link to arXiv, whatever their names.

    People invent fields for links, such as `preprint` and `html`.
    """
    for name, value in fields.items():
        if _ARXIV_LINK.fullmatch(value) and not _ABOUT_ANOTHER_PAPER.search(name):
            yield from filter(None, [parse_identifier(value)])


def _leads_to_own_paper(before: str) -> bool:
    """Say whether the start of a note leads up to the entry's own paper, not to one it cites."""
    statement = re.split("[;\n]", _WRAPPED_LINE.sub(r"\1 ", before))[-1]
    clause = _LAST_CLAUSE.sub(r"\1", statement, count=1)
    return not _ABOUT_ANOTHER_PAPER.search(statement) and _WORDS_BEFORE_OWN_PAPER.issuperset(
        re.findall("[a-z]+", clause.lower())
    )


def _hint(fields: dict[str, str], cited: list[Identifier]) -> str:
    """Return a clause on why an entry's likeliest identifier was not used, or ""."""
    if cited:
        return f": its note cites {cited[0]}, which may be another paper"
    for name in (*ID_FIELDS, "doi"):
        value = fields.get(name, "")
        if (reading := recognise(value)) and reading.is_certain and not parse_identifier(value):
            return f": {value[:80]!r} {explain_refusal(value)}"
    return ""
