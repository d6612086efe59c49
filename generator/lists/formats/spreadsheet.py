"""Reading lists in CSV, as a reference manager or a spreadsheet saves them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ...protocol.grammar import YEAR_MONTH
from ...protocol.identifiers import Identifier, parse_identifier
from ..entries import (
    ID_FIELDS,
    NOTE_FIELDS,
    SOURCE_FIELDS,
    ListEntry,
    Unreadable,
    entry_of,
    unmistakable_identifier,
)
from ..mentions import BARE_ID
from .text_list import read_line

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
# A column's field, by its heading in lower-case letters. The first pattern to match wins.
_HEADINGS = {
    "title": r"(paper|article|document|item)?title",
    "prose": r".*(title|abstract|summary|authors?|cites|cited|related|references|comments?).*",
    "key": r"(bib|bibtex|cite|citation)?key",
    "pith": r"pith(number|id)?s?",
    "arxiv": r"(arxiv|eprint)(id|identifier|number|no|eprint|link|url)?s?|archiveid",
    "id": r"(paper)?(id|identifier)s?|papers?|preprints?",
    "url": r".*(url|link)s?",
    "note": r"notes|extra",
}
_VENUE_HEADINGS = "publicationtitle publication sourcetitle containertitle venue citation".split()
# A spreadsheet takes an id for a number, and drops the zeros at its end.
_CUT_ID = re.compile(
    rf"(?=1[5-9]|[2-9]){YEAR_MONTH}[.,][0-9]{{1,4}}|(?:{YEAR_MONTH}|[7-9][01][0-9])[.,][0-9]{{1,3}}"
)
_CUT_ADVICE = (
    "is not a whole arXiv id. A spreadsheet takes an id for a number, and may drop its last zeros "
    "or regroup it, so format the column as text and type it again"
)
# It may also save that number as 1,706.03762, 170.603.762 or 1.70603762E+03.
_REFORMATTED_ID = re.compile(
    r"[0-9]{1,3}(?:[.,'\s][0-9]{3})+[.,][0-9]+|[0-9][.,][0-9]+[eE]\+?[0-9]+"
)
_DECIMAL_COMMA = re.compile(r"^([0-9]{3,4}),([0-9]{4,5})$")


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_spreadsheet(text: str) -> Iterator[ListEntry | Unreadable]:
    """Yield the entries of a table, after working out its separator and its header row."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    text = "\n".join(line.strip(" ") for line in text.split("\n"))
    separator = max(_SEPARATORS, key=lambda separator: _separator_score(text, separator))
    rows = list(_rows(text, separator))
    yield from _bad_quoting(text, separator)
    header = _header(rows)
    rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
    fields = [_field(cell) for cell in header.cells]
    items = [item for row in rows for item in _read_row(row, fields)]
    if all(isinstance(item, ListEntry) and not item.identifier for item in items):
        # No heading led to a paper, so try each column that is not known to be something else.
        width = max((len(row.cells) for row in rows), default=0)
        fields += [""] * (width - len(fields))
        fields = [field if field and width > 1 else "id" for field in fields]
        items = [item for row in rows for item in _read_row(row, fields)]
    yield from items


def _rows(text: str, separator: str) -> Iterator[_Row]:
    """Yield the rows that are neither blank nor comments, with their line numbers."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        # ="..." and a leading apostrophe are how a spreadsheet is told that a cell is text.
        cells = [re.sub(r"^(?:=\"(.*)\"$|')", r"\1", cell.strip()) for cell in cells]
        if any(cells) and not _is_comment(cells):
            yield _Row(line, cells)
        line = reader.line_num + 1


def _is_comment(cells: list[str]) -> bool:
    """Say whether a row is one cell that starts with #. Beside others, it may be a title."""
    return len(cells) == 1 and cells[0].startswith("#")


def _bad_quoting(text: str, separator: str) -> Iterator[Unreadable]:
    """Yield an Unreadable for each unclosed quotation mark, which swallows the rows after it."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            if next(reader, None) is None:
                return
        except csv.Error as error:
            if reader.line_num > line or "end of data" in str(error):
                yield Unreadable(line, "a quotation mark in this row is not closed")


def _separator_score(text: str, separator: str) -> tuple[int, int, int]:
    """Score a separator by the known headings, identifiers and cells that it gives.

    csv.Sniffer would be misled by a title above the header, and by a single column.
    """
    rows = list(islice(_rows(text, separator), _ROWS_ABOVE_HEADER))
    cells = [cell for row in rows for cell in row.cells]
    identifiers = sum(bool(unmistakable_identifier(cell)) for cell in cells)
    return _known_headings(_header(rows)), identifiers, len(cells)


def _header(rows: list[_Row]) -> _Row:
    """Return the row with most known headings above the first paper, or else an empty row."""
    header = _Row(0, [])
    for row in rows[:_ROWS_ABOVE_HEADER]:
        if any(map(unmistakable_identifier, row.cells)):
            break
        # Among equals, a row of one cell was a title.
        is_title = sum(map(bool, header.cells)) == 1
        if _known_headings(row) + is_title > max(_known_headings(header), is_title):
            header = row
    return header


def _known_headings(row: _Row) -> int:
    return sum(bool(_field(cell)) for cell in row.cells)


def _field(heading: str) -> str:
    """Return the field that a column's heading stands for, or "" if it is unknown."""
    if len(heading) > 30 or re.search("[,;\t|]", heading):
        return ""
    name = re.sub("[^a-z]", "", heading.lower())
    if name in (*ID_FIELDS, *SOURCE_FIELDS, *NOTE_FIELDS, "archiveprefix"):
        return name
    if name in _VENUE_HEADINGS:
        return "journal"
    return next((field for field, names in _HEADINGS.items() if re.fullmatch(names, name)), "")


def _read_row(row: _Row, fields: list[str]) -> list[ListEntry | Unreadable]:
    """Read a row as one entry, or as several if it lists several papers.

    `fields` has the field of each column. An id that lost its last zeros may give an Unreadable.
    """
    cells: dict[str, list[str]] = {}
    listed: list[Identifier] = []
    cut: list[str] = []
    for column, (field, cell) in enumerate(zip(fields, row.cells, strict=False)):
        if field in (*ID_FIELDS, "id"):
            if _CUT_ID.fullmatch(cell) or (field != "id" and _REFORMATTED_ID.fullmatch(cell)):
                cut.append(cell)
                continue
            cell = _DECIMAL_COMMA.sub(r"\1.\2", cell)
        if field in ("id", "arxiv", "arxivid"):
            listed += _listed_in(cell, is_alone=len(row.cells) == 1)
        if cell and field != "prose":
            cells.setdefault(field or str(column), []).append(cell)
    values = {field: "\n".join(texts) for field, texts in cells.items()}
    title = values.pop("title", "")
    entry = replace(entry_of(values, line=row.line, key=values.get("key", "")), title=title)
    if not (entry.identifier or listed):
        bare = filter(BARE_ID.fullmatch, values.values())
        listed = list(filter(None, map(parse_identifier, bare)))
    if entry.identifier and len({item.arxiv_id for item in listed} - {""}) < 2:
        return [entry]
    items: list[ListEntry | Unreadable] = [ListEntry(row.line, entry.key, item) for item in listed]
    if not listed or len(listed) + len(cut) == len(row.cells):
        items += [Unreadable(row.line, f"{cell!r} {_CUT_ADVICE}") for cell in cut]
    return items or [entry]


def _listed_in(cell: str, *, is_alone: bool) -> list[Identifier]:
    """Return the identifiers in a cell, provided that it holds nothing else.

    Unless the cell is alone in its row, a short Pith Number needs its label, since Zotero's keys
    have the same form.
    """
    if is_alone:
        if cell.isalpha() and cell.istitle():  # A word, though it may fit a Pith Number's form.
            return []
        items = read_line(cell.partition("#")[0], line=0)
        found = [item.identifier if isinstance(item, ListEntry) else None for item in items]
    else:
        found = [unmistakable_identifier(word) for word in re.findall(r"[^\s,;]+", cell)]
        found = found if all(found) else [unmistakable_identifier(cell)]
    return list(filter(None, found)) if all(found) else []
