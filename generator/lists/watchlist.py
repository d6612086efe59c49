"""The papers that an operator wants: arguments, and reading lists in any of the formats."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import ConfigError, Notice
from ..limits import MIB
from ..protocol.identifiers import Identifier, explain_refusal, parse_identifier
from ..system.files import shown
from .entries import ListEntry, Unreadable

READING_LIST_BYTES = 64 * MIB

_BIBTEX = (".bib", ".bibtex")
_DOCUMENTS = ".md .bbl .tex .html .htm .xml .enw .nbib .isi .ciw".split()


@dataclass
class Watchlist:
    # Each with the key of its entry, or "".
    identifiers: dict[Identifier, str] = field(default_factory=dict)
    # Entries that name no paper, and BibTeX files that have no entry.
    skipped: list[Notice] = field(default_factory=list)
    # What could not be read, and so may have named one.
    broken: list[Notice] = field(default_factory=list)
    # A BibTeX file had no entry. It may be a new list or a failed export, so nothing may be pruned.
    was_empty: bool = False
    # The author field of each BibTeX entry that has one.
    authors: dict[Identifier, str] = field(default_factory=dict)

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
        elif not items and path.suffix.lower() in _BIBTEX:
            watchlist.skipped.append(Notice(name, "the file holds no entry. Did its export fail?"))
            watchlist.was_empty = True
        for item in items:
            location = f"{name}:{item.line}" if item.line else name
            if isinstance(item, Unreadable):
                watchlist.broken.append(Notice(location, item.reason))
            elif item.identifier:
                watchlist.add(item.identifier, item.key)
                if item.authors:
                    watchlist.authors.setdefault(item.identifier, item.authors)
            elif item.key:
                watchlist.skipped.append(Notice(name, f"the entry {item.key[:80]!r} {item.lack}"))
            else:
                watchlist.skipped.append(Notice(location, f"the entry {item.lack}"))
    return watchlist


def _read(path: Path) -> Iterator[ListEntry | Unreadable]:
    ending = path.suffix.lower()
    if ending in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ConfigError(f"{path} is a workbook. Save its sheet as CSV in UTF-8.")
    if os.path.isfile(path) and path.stat().st_size > READING_LIST_BYTES:
        raise ConfigError(f"{path} is over {READING_LIST_BYTES // MIB} MiB. Split it.")
    text = _text_of(path)
    # Some readers are slow to import, and a build loads this module on every run.
    if ending in _BIBTEX:
        from .bibtex import read_bibtex as read
    elif ending == ".ris":
        from .ris import read_ris as read
    elif ending == ".json":
        from .csl import read_csl as read
    elif ending in (".csv", ".tsv"):
        from .spreadsheet import read_spreadsheet as read
    elif ending in _DOCUMENTS:
        from .document import read_document as read
    else:
        from .text_list import read_text_list as read
    return read(text)


def _text_of(path: Path) -> str:
    # It goes by a BOM and then by this order. Libraries that guess misread some short UTF-8 files.
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4").setLevel(logging.ERROR)  # It warns of an empty file.
    try:
        text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    if text is None or "\0" in text:
        raise ConfigError(f"{path} is not text that can be read. Save it as UTF-8.")
    return re.sub("\r\n?", "\n", text)
