"""A manuscript as a reading list: the entries that it cites, and the papers that it mentions."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..entries import Item, ListEntry, NeedsAPaper, Unreadable
from ..files import MARKUP_ENDINGS, text_of
from ..formats.bibtex import Bibliography
from ..formats.document import advice_on_dropped_ids, mentioned_entries, read_document
from .latex import scan_latex
from .markup import scan_markup
from .sources import Citation, Files, Manuscript, SourceFile

# Packages cite such entries to pass options to their styles.
_CONTROL_KEY = re.compile(r"(?:biblatex|achemso)-control|[a-zA-Z]+4\dControl|.*BSTcontrol")
_BCF_ELEMENT = re.compile(r"<bcf:(citekey|datasource)\b([^<>]*+)>([^<>]*+)")


def read_manuscript(text: str, path: Path, ending: str, boundary: Path | None) -> Iterator[Item]:
    """Yield the entries that a manuscript cites, and then the other papers that it mentions."""
    files = Files(path, boundary)
    main = files.add(path, text)
    if ending in (".aux", ".bcf"):
        found = _scan_aux(main, files) if ending == ".aux" else _scan_bcf(main, files)
        # Citing nothing must not pass for an empty watchlist.
        yield from list(_items(found)) or [Unreadable(None, "the manuscript cites nothing")]
        return
    is_markup = ending in MARKUP_ENDINGS
    found = scan_markup(main, files) if is_markup else scan_latex([main], files)
    if not (found.bib_files if is_markup else "\\" in text):
        yield from (*found.unreadable, *read_document(text), *_written(found.texts[1:]))
        return
    # Where a .bib file is not there, the typeset bibliographies are all that LaTeX needs.
    own = [files.find(f"{file.path.stem}.bbl", "", [file.path.parent]) for file in found.texts]
    bbl_paths = dict.fromkeys([*own, *files.companions(".bbl")] if found.lost else [])
    if typeset := _written(files.read(bbl_paths, found.unreadable)):
        found.lost.clear()
        yield from advice_on_dropped_ids(typeset)
    yield from list(_items(found, [*typeset, *_written(found.texts)])) or [NeedsAPaper()]


def _written(texts: list[SourceFile]) -> list[ListEntry]:
    r"""Return the \bibitem entries of some files, and the other papers that they mention."""
    return [
        replace(entry, file=file.path, line=(entry.line or 0) + file.lines_before)
        for file in texts
        for entry in mentioned_entries(file.text)
    ]


def _scan_aux(main: SourceFile, files: Files) -> Manuscript:
    """Read an .aux file, and those that LaTeX wrote beside it for other bibliographies."""
    failures: list[Unreadable] = []
    others = files.read(files.companions(".aux"), failures)
    found = scan_latex([main, *(file for file in others if "\\bibdata" in file.text)], files)
    found.unreadable += failures
    if found.bib_files or found.lost:
        return found
    if "\\abx@aux@" in main.text and (control_file := main.path.with_suffix(".bcf")).is_file():
        return _scan_bcf(SourceFile(control_file, text_of(control_file)), files)
    reason = "the file names no .bib file. Check the main .tex file instead"
    return Manuscript(unreadable=[Unreadable(None, reason)])


def _scan_bcf(main: SourceFile, files: Files) -> Manuscript:
    """Read what biblatex's control file asks biber for."""
    if "</bcf:controlfile>" not in main.text:
        reason = "the file is not whole. Run LaTeX to its end again"
        return Manuscript(unreadable=[Unreadable(None, reason)])
    found = Manuscript()
    for line, text in enumerate(main.text.split("\n"), 1):
        for tag, attributes, escaped in _BCF_ELEMENT.findall(text):
            name = html.unescape(escaped).strip()
            if tag == "citekey":
                members = re.findall(r'members="([^"]*)', attributes)
                found.sets.update([name] if members else [])
                keys = members[0].split(",") if members else [name]
                found.citations += (Citation(key.strip(), main.path, line, True) for key in keys)
            elif paths := files.matching(name):
                found.bib_files += files.read(paths, found.unreadable)
            else:
                found.lost.append(Unreadable(line, files.why_not_found(name, ".bib")))
    return found


def _items(found: Manuscript, written: Sequence[ListEntry] = ()) -> Iterator[Item]:
    """Yield what stands in the way, each cited entry once, and each written one that is new."""
    yield from dict.fromkeys([*found.unreadable, *found.lost])
    bibliography = Bibliography(dict.fromkeys(found.bib_files))
    defined = {"*", *found.sets, *(entry.key for entry in written)}
    # The order is that of citing. Of each key, the first citation that is certain is kept.
    citations = {citation.key: citation for citation in found.citations}
    citations |= {c.key: c for c in reversed(found.citations) if c.is_certain}
    cited: dict[ListEntry | Unreadable, None] = {}
    for key, citation in citations.items():
        items = bibliography.cited_by(key)
        if not items and citation.is_certain and key not in defined:
            items = [_missing(citation, is_loose=not (found.bib_files or found.lost))]
        if not _CONTROL_KEY.fullmatch(key) or any(getattr(i, "identifier", None) for i in items):
            cited |= dict.fromkeys(items)
    entries = [item for item in cited if isinstance(item, ListEntry)]
    papers = {entry.key: entry.identifier for entry in entries}
    named = {entry.identifier for entry in (*entries, *written) if entry.key}
    yield from cited
    for entry in written:
        is_in_a_bib_file = entry.key in papers and entry.identifier in (None, papers[entry.key])
        if not is_in_a_bib_file and (entry.key or entry.identifier not in named):
            named.add(entry.identifier)
            yield entry


def _missing(citation: Citation, *, is_loose: bool) -> Unreadable:
    key, file, line, _ = citation
    reason = f"{key[:80]!r} is cited, but no bibliography that the manuscript names has it"
    if "\\" in key:
        reason = f"only LaTeX can tell which key {key[:80]!r} is. Check the .aux file instead"
    return Unreadable(line, reason, key=key, file=file, is_missing=True, is_loose=is_loose)
