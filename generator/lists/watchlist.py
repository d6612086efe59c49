"""The papers that an operator wants: arguments, and reading lists in any of the formats."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..config.scope import Scope
from ..config.settings import CollectionSettings
from ..content.arxiv import waiting_in
from ..errors import ConfigError, Notice
from ..format import routes
from ..limits import MIB
from ..protocol.canonical import sha256
from ..protocol.identifiers import Identifier, explain_refusal, parse_identifier
from ..system.files import read_text, shown
from .entries import Entry, Unreadable

READING_LIST_BYTES = 64 * MIB


SLUG_CHARACTERS = 80


@dataclass
class Watchlist:
    # Each with the key of its entry, or "".
    identifiers: dict[Identifier, str] = field(default_factory=dict)
    # Entries that name no paper.
    skipped: list[Notice] = field(default_factory=list)
    # What could not be read, and so may have named one.
    broken: list[Notice] = field(default_factory=list)

    def add(self, identifier: Identifier, key: str = "") -> None:
        self.identifiers[identifier] = self.identifiers.get(identifier) or key


def read_watchlist(arguments: Iterable[str], files: Iterable[Path]) -> Watchlist:
    """An argument is an identifier, or else the name of a file of them."""
    watchlist = Watchlist()
    paths = list(files)
    for argument in arguments:
        if os.path.isfile(argument):
            paths.append(Path(argument))
        elif identifier := parse_identifier(argument):
            watchlist.add(identifier)
        else:
            raise ConfigError(f"{argument!r} is not a file, and {explain_refusal(argument)}.")
    for path in paths:
        name = shown(path)
        items = list(_read(path))
        # A failed export must not pass for an empty watchlist, which would copy every source.
        if not items and path.suffix.lower() in (".ris", ".json", ".csv", ".tsv"):
            watchlist.broken.append(Notice(name, "the file holds no entry"))
        for item in items:
            location = f"{name}:{item.line}" if item.line else name
            if isinstance(item, Unreadable):
                watchlist.broken.append(Notice(location, item.reason))
            elif item.identifier:
                watchlist.add(item.identifier, item.key)
            elif item.key:
                watchlist.skipped.append(Notice(name, f"the entry {item.key[:80]!r} {item.lack}"))
            else:
                watchlist.skipped.append(Notice(location, f"the entry {item.lack}"))
    return watchlist


def _read(path: Path) -> Iterator[Entry | Unreadable]:
    ending = path.suffix.lower()
    if ending in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ConfigError(f"{path} is a workbook. Save its sheet as CSV in UTF-8.")
    if os.path.isfile(path) and path.stat().st_size > READING_LIST_BYTES:
        raise ConfigError(f"{path} is over {READING_LIST_BYTES // MIB} MiB. Split it.")
    text = read_text(path)
    # Some readers are slow to import, and a build loads this module on every run.
    if ending in (".bib", ".bibtex"):
        from .bibtex import read_bibtex as read
    elif ending == ".ris":
        from .ris import read_ris as read
    elif ending == ".json":
        from .csl import read_csl as read
    elif ending in (".csv", ".tsv"):
        from .spreadsheet import read_spreadsheet as read
    else:
        from .text_list import read_text_list as read
    return read(text)


class Collection(NamedTuple):
    """A `[[collection]]`: the papers of its watchlist, and also all those in its scope.

    `identifiers` have their citation keys in that list, or "".
    """

    name: str
    slug: str
    description: str
    identifiers: dict[Identifier, str]
    scope: Scope | None
    has_watchlist: bool = False
    # The watchlist's entries that name no paper, and those that cannot be read.
    skipped: tuple[Notice, ...] = ()
    broken: tuple[Notice, ...] = ()
    # The arXiv ids in its scope that sync has learnt of, and has not got.
    waiting: tuple[str, ...] = ()


def read_collections(written: Iterable[CollectionSettings], project: Path) -> list[Collection]:
    by_slug: dict[str, Collection] = {}
    for settings in written:
        files = [project / os.path.expanduser(settings.watchlist)] if settings.watchlist else []
        scope = Scope.parse(settings.categories, settings.years)
        watchlist = read_watchlist([], files)
        collection = Collection(
            name=" ".join(settings.name.split()),
            slug=_slug(settings.name),
            description=settings.description,
            identifiers=watchlist.identifiers,
            scope=scope if any(scope) else None,
            has_watchlist=bool(files),
            skipped=tuple(watchlist.skipped),
            broken=tuple(watchlist.broken),
        )
        if by_slug.setdefault(collection.slug, collection) is not collection:
            raise ConfigError(
                f"The collections {by_slug[collection.slug].name!r} and {collection.name!r} would "
                f"both be at /{routes.collection(collection.slug)}. Rename one."
            )
    return list(by_slug.values())


def with_waiting(collections: list[Collection], content: Path) -> list[Collection]:
    return [
        item._replace(waiting=tuple(waiting_in(content, item.scope))) if item.scope else item
        for item in collections
    ]


def named_collection(collections: list[Collection], typed: str) -> Collection:
    """By its name in any letter case, or by its slug."""
    for collection in collections:
        if collection.slug == _slug(typed):
            return collection
    known = ", ".join(repr(collection.name) for collection in collections) or "none"
    raise ConfigError(f"There is no collection {typed!r}. The settings have {known}.")


def _slug(name: str) -> str:
    """A name with no Latin letter or digit gives its hash."""
    if not (folded := " ".join(unicodedata.normalize("NFKD", name.casefold()).split())):
        raise ConfigError("A collection's name is empty. Give it one.")
    unaccented = "".join(letter for letter in folded if not unicodedata.combining(letter))
    slug = re.sub("[^a-z0-9]+", "-", unaccented).lstrip("-")[:SLUG_CHARACTERS].rstrip("-")
    return slug or f"x-{sha256(folded.encode(errors='replace'))[:12]}"
