"""The papers that an operator wants: arguments, and reading lists in any of the formats."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..content.arxiv import skim
from ..errors import ConfigError, Notice
from ..protocol.arxiv import dois_in
from ..protocol.identifiers import Identifier, explain_refusal, parse_identifier
from ..system.files import display_path
from .entries import Advice, Item, ListEntry, NeedsAPaper, Unreadable, unmistakable_identifier
from .files import BIBTEX_ENDINGS, STANDARD_INPUT
from .mentions import journal_doi
from .readers import read_list

EMPTY = "the file holds no entry. Did its export fail?"
_NO_PAPER = "the file names no paper. In a document, an id needs a link or 'arXiv:' before it"


class Reference(NamedTuple):
    """One entry of a reading list, or one identifier on the command line, as a report names it."""

    # Its citation key, or else the text that named the paper, or else its place.
    key: str
    identifier: Identifier | None
    # The file that was named, and the one that holds the entry, such as a manuscript's .bib file.
    listed_in: str | None = None
    file: str | None = None
    line: int | None = None
    title: str = ""
    is_unreadable: bool = False
    # If a manuscript cites the key and no entry has it, the notice that says so.
    missing: Notice | None = None

    @property
    def may_be_a_slip(self) -> bool:
        """Whether it is an argument that fits a Pith Number, but looks like a word or a file."""
        if self.listed_in or unmistakable_identifier(self.key):
            return False
        is_a_word = self.key.isalpha() or not self.key.replace(" ", "").isalnum()
        return bool(is_a_word and self.identifier and self.identifier.prefix)


class Submission(str):
    """An argument that names someone else's manuscript, which may read nothing outside `folder`."""

    folder: Path


@dataclass
class Watchlist:
    """The papers that some reading lists name, and the problems met in reading them."""

    # The papers that are named, each with the citation key of its entry, or "".
    identifiers: dict[Identifier, str] = field(default_factory=dict)
    # Entries that name no paper, and BibTeX files that have no entry.
    skipped: list[Notice] = field(default_factory=list)
    # What could not be read, and so may have named a paper.
    broken: list[Notice] = field(default_factory=list)
    # A BibTeX file had no entry. It may be a new list or a failed export, so nothing may be pruned.
    was_empty: bool = False
    # The author field of each BibTeX entry that has one.
    authors: dict[Identifier, str] = field(default_factory=dict)
    # For `check`: each entry in order, and what else the lists' owner should know. A build compares
    # watchlists by their repr, and shows neither.
    entries: list[Reference] = field(default_factory=list, repr=False)
    advice: list[Notice] = field(default_factory=list, repr=False)
    broken_by_list: dict[str, list[Notice]] = field(default_factory=dict, repr=False)

    def add(self, identifier: Identifier, key: str = "") -> None:
        """Add a paper. The first citation key given for it is the one that stays."""
        self.identifiers[identifier] = self.identifiers.get(identifier) or key


def read_watchlist(
    arguments: Iterable[str], files: Iterable[Path], metadata: Iterable[Path] = ()
) -> Watchlist:
    """Read files and command-line arguments into one watchlist.

    An argument is a reading list if it is - or names a file or a pipe, and otherwise an identifier.
    """
    named = (Path(argument) if _is_a_list(argument) else argument for argument in arguments)
    return read_watchlists([list(dict.fromkeys([*files, *named]))], metadata)[0]


def read_watchlists(
    lists: Iterable[Sequence[Path | str]], metadata: Iterable[Path]
) -> list[Watchlist]:
    """Read each group of files and typed identifiers into a watchlist of its own.

    Journals' DOIs are looked up in the files of arXiv's `metadata`. Those are read once for all
    groups, and only if some entry needs them.
    """
    read = [[(part, _items_of(part)) for part in parts] for parts in lists]
    every_item = (item for parts in read for _, items in parts for item in items)
    papers: dict[str, set[str]] = {doi: set() for doi in filter(None, map(_doi_of, every_item))}
    for arxiv_id, dois, _ in skim(metadata) if papers else ():
        for doi in filter(papers.__contains__, dois_in(dois.lower())):
            papers[doi].add(arxiv_id)
    watchlists = [Watchlist() for _ in read]
    for watchlist, parts in zip(watchlists, read, strict=True):
        keys = {i.key.casefold() for _, items in parts for i in items if isinstance(i, ListEntry)}
        for part, items in parts:
            resolved = [_resolve_doi(item, papers) for item in items]
            _add_items(watchlist, part, resolved, keys)
    return watchlists


def _is_a_list(argument: str) -> bool:
    is_there = os.path.exists(argument) and not os.path.isdir(argument)
    return (is_there or argument == str(STANDARD_INPUT)) and not isinstance(argument, Submission)


def _items_of(part: Path | str) -> list[Item]:
    if isinstance(part, Submission):
        try:
            return list(read_list(Path(part), part.folder))
        except ConfigError as error:
            return [Unreadable(None, str(error).removesuffix("."))]
    if isinstance(part, Path):
        return list(read_list(part))
    if identifier := parse_identifier(part):
        return [ListEntry(None, identifier=identifier)]
    return [Unreadable(None, explain_refusal(part), journal_doi(part))]


def _doi_of(item: Item) -> str:
    return item.doi if isinstance(item, ListEntry | Unreadable) else ""


def _resolve_doi(item: Item, papers: Mapping[str, set[str]]) -> Item:
    """Give an item the paper that its DOI belongs to, if exactly one paper has that DOI.

    `papers` maps DOIs to arXiv ids.
    """
    if not isinstance(item, ListEntry | Unreadable) or not (named := papers.get(item.doi)):
        return item
    entry = item if isinstance(item, ListEntry) else ListEntry(item.line, typed=item.doi)
    if len(named) == 1:
        return replace(entry, identifier=Identifier(arxiv_id=min(named)))
    lack = (
        f"has a DOI that {len(named)} papers share, such as arXiv:{min(named)}: give its arXiv id"
    )
    if isinstance(item, ListEntry):
        return replace(item, lack=lack)
    return Unreadable(item.line, f"the entry {lack}")


def _add_items(watchlist: Watchlist, part: Path | str, items: list[Item], keys: set[str]) -> None:
    """Add the items of one file or argument to a watchlist, with notices for the bad ones.

    `keys` are those of all its lists, in lower case. An argument that is no identifier raises
    ConfigError.
    """
    if isinstance(part, Submission):
        part, keys = Path(part), set()  # Other lists do not make up for what it lacks.
    if isinstance(part, str):
        _add_argument(watchlist, part, items[0])
        return
    name, ending = display_path(part), part.suffix.lower()
    # A failed export must not pass for an empty watchlist, which would copy every source.
    if not items and ending in (".ris", ".json", ".csv", ".tsv"):
        watchlist.broken.append(Notice(name, "the file holds no entry"))
    elif not items and ending in BIBTEX_ENDINGS:
        watchlist.skipped.append(Notice(name, EMPTY))
        watchlist.was_empty = True
    for item in items:
        if isinstance(item, NeedsAPaper):
            if not any(isinstance(other, ListEntry) and other.identifier for other in items):
                _add_item(watchlist, Unreadable(None, _NO_PAPER), name)
        elif not (isinstance(item, Unreadable) and item.is_loose and item.key.casefold() in keys):
            _add_item(watchlist, item, name)


def _add_argument(watchlist: Watchlist, typed: str, item: Item) -> None:
    if isinstance(item, Unreadable):
        raise ConfigError(f"{typed!r} is not a file, and {item.reason}.")
    assert isinstance(item, ListEntry)
    assert item.identifier
    watchlist.add(item.identifier)
    watchlist.entries.append(Reference(typed, item.identifier))


def _add_item(watchlist: Watchlist, item: ListEntry | Unreadable | Advice, listed_in: str) -> None:
    file = display_path(item.file) if item.file else listed_in
    place = f"{file}:{item.line}" if item.line else file
    if isinstance(item, Advice):
        watchlist.advice.append(Notice(place, item.reason))
        return
    if isinstance(item, Unreadable):
        watchlist.broken.append(notice := Notice(place, item.reason))
        watchlist.broken_by_list.setdefault(listed_in, []).append(notice)
        if item.key:
            unread = Reference(item.key, None, listed_in, file, item.line, is_unreadable=True)
            watchlist.entries.append(unread._replace(missing=notice if item.is_missing else None))
        return
    key = item.key or item.typed or str(item.identifier or place)
    watchlist.entries.append(
        Reference(key, item.identifier, listed_in, file, item.line, item.title)
    )
    if item.identifier:
        watchlist.add(item.identifier, item.key)
        if item.authors:
            watchlist.authors.setdefault(item.identifier, item.authors)
    elif item.key:
        watchlist.skipped.append(Notice(file, f"the entry {item.key[:80]!r} {item.lack}"))
    else:
        watchlist.skipped.append(Notice(place, f"the entry {item.lack}"))
