"""Choosing the reader for a reading list."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .entries import Item
from .files import BIBTEX_ENDINGS, LATEX_ENDINGS, MARKUP_ENDINGS, STANDARD_INPUT, text_of

_DOCUMENT_ENDINGS = ".rst .html .htm .xml .enw .nbib .isi .ciw".split()
# A pipe has no ending, so the first line that is no comment must show its format.
_ENDING_BY_START = {
    ".bib": r"@\w+[ \t]*[{(]",
    ".ris": r"TY {1,2}- ",
    ".tex": r"\\documentclass",
    ".bbl": r"\\begin\{thebibliography\}",
}


def read_list(path: Path, boundary: Path | None = None) -> Iterable[Item]:
    """Read a reading list in the format of its ending, and no file outside `boundary` with it."""
    # Some readers are slow to import, and a build loads this module on every run.
    from .formats import csl, document, spreadsheet, text_list

    text = text_of(path)
    ending = path.suffix.lower() or (_ending_of_piped(text) if _is_pipe(path) else "")
    if ending in BIBTEX_ENDINGS:
        from .formats.bibtex import read_bibtex

        return read_bibtex(text)
    if ending == ".ris":
        from .formats.ris import read_ris

        return read_ris(text)
    if ending in (*LATEX_ENDINGS, *MARKUP_ENDINGS, ".aux", ".bcf"):
        from .manuscripts.manuscript import read_manuscript

        return read_manuscript(text, path, ending, boundary)
    if ending == ".json":
        return csl.read_csl(text)
    if ending in (".csv", ".tsv"):
        return spreadsheet.read_spreadsheet(text)
    if ending == ".bbl":
        return document.read_bbl(text)
    if ending in (".yml", ".yaml"):
        return document.read_yaml(text)
    if ending in _DOCUMENT_ENDINGS:
        return document.read_document(text)
    return text_list.read_text_list(text)


def _is_pipe(path: Path) -> bool:
    return path in (STANDARD_INPUT, Path("/dev/stdin")) or not os.path.isfile(path)


def _ending_of_piped(text: str) -> str:
    """Return the ending that a file with this text would have. Most text is a document."""
    from .formats.document import is_plain_list

    for ending, start in _ENDING_BY_START.items():
        if re.match(rf"(?:\s++|%.*+)*+{start}", text):
            return ending
    return ".txt" if is_plain_list(text) else ".md"
