"""Getting the text of a reading list, from a file, a pipe or standard input."""

import logging
import re
import sys
from contextlib import nullcontext
from pathlib import Path

from ..errors import ConfigError
from ..limits import MIB

READING_LIST_BYTES = 64 * MIB
STANDARD_INPUT = Path("-")
BIBTEX_ENDINGS = (".bib", ".bibtex")
LATEX_ENDINGS = (".tex", ".ltx")
MARKUP_ENDINGS = (".md", ".qmd", ".rmd", ".typ")

_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_WORD_PROCESSORS = (".docx", ".doc", ".odt", ".rtf", ".pages")
_ARCHIVE_ADVICE = "Unpack it, and name the .tex or .bib file in it."
_BY_FIRST_BYTES = {
    b"%PDF-": "a PDF. Pipe its text in, as in: pdftotext paper.pdf - | pith-mirror check -",
    b"PK\3\4": f"a zip file. {_ARCHIVE_ADVICE}",
    b"\x1f\x8b": f"a gzip file. {_ARCHIVE_ADVICE}",
}


def text_of(path: Path) -> str:
    """Return a file's text, whatever its encoding and line ends, or raise ConfigError."""
    # A BOM decides, and then this order. Libraries that guess misread some short UTF-8 files.
    from bs4.dammit import UnicodeDammit

    name = "The standard input" if path == STANDARD_INPUT else path
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            data = file.read(READING_LIST_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{name} cannot be read: {error.strerror}.") from None
    if kind := _other_kind_of_file(path, data):
        raise ConfigError(f"{name} is {kind}")
    if len(data) > READING_LIST_BYTES:
        raise ConfigError(f"{name} is over {READING_LIST_BYTES // MIB} MiB. Split it.")
    logging.getLogger("bs4").setLevel(logging.ERROR)  # It warns of an empty file.
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise ConfigError(f"{name} is not text that can be read. Save it as UTF-8.")
    return re.sub("\r\n?", "\n", text)


def _other_kind_of_file(path: Path, data: bytes) -> str:
    """Say what a file is and how to get a reading list out of it, or return "" if it may be one."""
    if path.suffix.lower() in _WORKBOOKS:
        return "a workbook. Save its sheet as CSV in UTF-8."
    if path.suffix.lower() in _WORD_PROCESSORS:
        return "a word processor's file. Save it as a web page, or export its references as RIS."
    return next((kind for start, kind in _BY_FIRST_BYTES.items() if data.startswith(start)), "")
