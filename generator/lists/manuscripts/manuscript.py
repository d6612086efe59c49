"""A manuscript as a reading list: the entries that its .tex, .aux or .bcf file cites."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from xml.parsers import expat

from ...errors import ConfigError
from ..entries import Advice, Item, ListEntry, NeedsAPaper, UnknownKey, Unreadable
from ..files import text_of
from ..formats.bibtex import read_bibtex
from ..formats.document import mentioned_entries, read_document
from .latex import (
    Citation,
    Manuscript,
    SourceFile,
    find_file,
    missing_file,
    scan_manuscript,
    source_file,
)

BibItem = ListEntry | Unreadable

# Packages cite such entries to pass options to their styles.
_CONTROL_KEY = re.compile(r"(?:biblatex|achemso)-control|\w+\dControl|.*BSTcontrol")


def read_tex(text: str, path: Path) -> Iterator[Item]:
    """Yield the entries that a manuscript cites, and then the other papers that it mentions."""
    if "\\" not in text:
        yield from read_document(text)
        return
    manuscript = scan_manuscript(path, text)
    written = [
        replace(entry, file=file.path)
        for file in manuscript.texts
        for entry in mentioned_entries(file.text)
    ]
    yield from (cited := list(_cited(manuscript, {entry.key for entry in written})))
    entries = [item for item in (*cited, *written) if isinstance(item, ListEntry)]
    named = {entry.identifier for entry in entries if entry.key}
    for entry in written:
        if entry.key or entry.identifier not in named:
            named.add(entry.identifier)
            yield entry
    if all(isinstance(item, Advice) for item in cited):
        yield NeedsAPaper()


def read_aux(text: str, path: Path) -> Iterator[Item]:
    """Yield the entries that LaTeX saw cited when it wrote an .aux file."""
    manuscript = scan_manuscript(path, text)
    control_file = path.with_suffix(".bcf")
    if manuscript.bibliographies:
        yield from _cited_or_failure(manuscript)
    elif "\\abx@aux@" in text and control_file.is_file():
        yield from read_bcf(text_of(control_file), control_file)
    else:
        yield Unreadable(None, "the file names no .bib file. Check the main .tex file instead")


def read_bcf(text: str, path: Path) -> Iterator[Item]:
    """Yield the entries that biblatex's control file asks biber for."""
    try:
        elements = _xml_elements(text)
    except expat.ExpatError as error:
        yield Unreadable(error.lineno, "the file is not whole. Run LaTeX to its end again")
        return
    manuscript = Manuscript(bibliographies=[files := list[SourceFile]()])
    for tag, attributes, line, content in elements:
        if tag == "bcf:citekey" and "members" in attributes:
            manuscript.sets[content] = attributes["members"].split(",")
        elif tag == "bcf:citekey":
            manuscript.citations.append(Citation(content, path, line))
        elif tag == "bcf:datasource":
            try:
                if not (found := find_file(content, ".bib", path)):
                    raise ConfigError(missing_file(content))
                files.append(source_file(found))
            except ConfigError as error:
                reason = str(error).removesuffix(".")
                manuscript.unreadable.append(Unreadable(line, reason, file=path))
    yield from _cited_or_failure(manuscript)


def _xml_elements(text: str) -> list[tuple[str, dict[str, str], int, str]]:
    """Return the tag, attributes, line and own text of each element, as each one ends."""
    parser, elements, pieces = expat.ParserCreate(), [], list[str]()
    attributes: dict[str, str] = {}

    def start(_: str, its_attributes: dict[str, str]) -> None:
        nonlocal attributes
        attributes = its_attributes
        pieces.clear()

    def end(tag: str) -> None:
        elements.append((tag, attributes, parser.CurrentLineNumber, "".join(pieces).strip()))
        pieces.clear()

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    parser.Parse(text.lstrip(), True)
    return elements


def _cited_or_failure(manuscript: Manuscript) -> list[Item]:
    """Return what a manuscript cites. Citing nothing must not pass for an empty watchlist."""
    items = list(_cited(manuscript, set()))
    if all(isinstance(item, Advice) for item in items):
        items.append(Unreadable(None, "the manuscript cites nothing"))
    return items


def _cited(manuscript: Manuscript, written_keys: set[str]) -> Iterator[Item]:
    r"""Yield each cited entry once, in the order of citing, and what stands in the way.

    `written_keys` are those of the manuscript's own \bibitem entries.
    """
    yield from dict.fromkeys(manuscript.unreadable)
    groups = dict.fromkeys(tuple(dict.fromkeys(files)) for files in manuscript.bibliographies)
    bibliographies = list(map(_Bibliography, groups))
    cited: dict[Item, None] = {}
    for citation in _first_of_each(manuscript):
        key, file, line, is_certain = citation
        if found := [item for known in bibliographies for item in known.cited_by(key)]:
            cited |= dict.fromkeys(found)
        elif is_certain and key != "*" and key not in written_keys:
            cited[_missing(citation) if bibliographies else UnknownKey(line, key, file)] = None
    yield from cited
    cites_all = any(citation.key == "*" for citation in manuscript.citations)
    damage = (_other_damage(known.items, cited, cites_all) for known in bibliographies)
    yield from dict.fromkeys(chain.from_iterable(damage))


def _other_damage(items: list[BibItem], cited: Container[Item], cites_all: bool) -> Iterator[Item]:
    """Yield the damage in a bibliography that no citation names. It fails if it may hide a paper.

    Damage with no key may be a whole file, or the rest of the entry before it.
    """
    for before, item in zip([None, *items], items, strict=False):
        if isinstance(item, Unreadable) and item not in cited:
            follows_a_settled_entry = isinstance(before, ListEntry) and (
                before.identifier or before not in cited
            )
            if item.key or (item.line and follows_a_settled_entry and not cites_all):
                yield Advice(item.line, "an entry is damaged here, but is not cited", item.file)
            else:
                yield item


def _first_of_each(manuscript: Manuscript) -> list[Citation]:
    """Return one citation for each key: the first that is certain, in the place of the first."""
    by_key: dict[str, Citation] = {}
    for citation in manuscript.citations:
        for key in map(str.strip, manuscript.sets.get(citation.key, [citation.key])):
            if key not in by_key or citation.is_certain > by_key[key].is_certain:
                by_key[key] = citation._replace(key=key)
    return [
        citation
        for key, citation in by_key.items()
        if not _CONTROL_KEY.fullmatch(key) and (citation.is_certain or key != "*")
    ]


def _missing(citation: Citation) -> Unreadable:
    key, file, line, _ = citation
    if "\\" in key or "#" in key:
        reason = f"only LaTeX can tell which key {key[:80]!r} is. Check the .aux file instead"
    else:
        reason = f"{key[:80]!r} is cited, but no .bib file of the manuscript has it"
    return Unreadable(line, reason, key=key, file=file)


class _Bibliography:
    """The entries of some .bib files by their keys. The first with a key counts, as in BibTeX."""

    def __init__(self, files: tuple[SourceFile, ...]) -> None:
        strings: dict[str, str] = {}
        self.items = [_in_file(i, f.path) for f in files for i in read_bibtex(f.text, strings)]
        keyed = [item for item in self.items if item.key]
        entries = [item for item in keyed if isinstance(item, ListEntry)]
        self._by_key = {item.key: item for item in reversed(keyed)}
        self._all = [item for item in keyed if self._by_key[item.key] is item]
        self._by_alias: dict[str, BibItem] = {
            alias.casefold(): entry for entry in reversed(entries) for alias in entry.aliases
        }
        # BibTeX ignores the letter case of a key, where biber does not.
        self._by_alias |= {item.key.casefold(): item for item in reversed(keyed)}

    def cited_by(self, key: str) -> list[BibItem]:
        """Return the entry with a key, and those of its parts that name a paper which it lacks."""
        if key == "*":
            return self._all
        if not (entry := self._entry(key)):
            return []
        if isinstance(entry, Unreadable) or entry.identifier:
            return [entry]
        parts = filter(None, map(self._entry, entry.parts))
        return [entry, *(part for part in parts if isinstance(part, Unreadable) or part.identifier)]

    def _entry(self, key: str) -> BibItem | None:
        return self._by_key.get(key) or self._by_alias.get(key.casefold())


def _in_file(item: BibItem, path: Path) -> BibItem:
    return replace(item, file=path) if isinstance(item, ListEntry) else item._replace(file=path)
