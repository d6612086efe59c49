"""`pith-mirror list`: print the records that a mirror holds, as a table, CSV, JSON or BibTeX."""

import csv
import io
import json
import re
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from ...commands.list import Inventory, list_held_records
from ...config.scope import Scope
from ...format.row import Row
from ...format.summary import FindingsSummary, flags_of
from ...protocol.identifiers import SHORT_LENGTH
from ...site.views.citation import bibliography
from ...site.views.common import title_of
from ...site.views.rows import row_of
from ..arguments import add_shared, config_of, switch
from ..terminal import Terminal, escape_controls, labelled, write_capped

SHORTEST_TITLE = 30

# What a spreadsheet would run as a formula. Some take the full-width signs too.
_FORMULA = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_COLUMNS = "{:<8}  {:<14}  {:<10}  {:<12}  {:<11}  {}"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", type=str.lower, choices=_FORMATS, default="table", help="default: table"
    )
    parser.add_argument("--collection", metavar="NAME", help="only this [[collection]]")
    parser.add_argument(
        "--findings", **switch("only those with a standing finding or a correction")
    )
    add_shared(parser, "--category", "--year", "--content", "--trust-key")


def run(arguments: Namespace, terminal: Terminal) -> bool:
    inventory = list_held_records(
        config_of(arguments),
        collection=arguments.collection,
        scope=Scope.parse(arguments.category, arguments.year),
        only_flagged=arguments.findings,
        progress=terminal,
    )
    for line in _FORMATS[arguments.format](inventory):
        terminal.show(line)
    write_capped(terminal.say, labelled("Left out", inventory.left_out), hint="")
    return True


def _table(inventory: Inventory) -> Iterator[str]:
    """Yield the lines of a table. Its columns have fixed widths, so no row waits for the last."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    yield _COLUMNS.format("ID", "ARXIV", "SUBMITTED", "VERDICT", "INTEGRITY", "TITLE")
    for record in inventory.records:
        edition, summary = record.edition, record.summary
        start = _COLUMNS.format(
            edition.identity.suffix[:SHORT_LENGTH],
            edition.identity.versioned_id,
            edition.identity.submitted_at[:10],
            edition.verdict,
            _integrity_word(summary),
            f"[{', '.join(flags)}] " if (flags := flags_of(summary)) else "",
        )
        title, room = title_of(record).text, max(width - len(start), SHORTEST_TITLE)
        yield start + (title if len(title) <= room else f"{title[: room - 1]}…")


def _integrity_word(summary: FindingsSummary) -> str:
    """Return the table's word for a record's findings. The other formats give the stored value."""
    if summary.findings:
        return "findings"
    if summary.elsewhere:
        return "elsewhere"
    if summary.withdrawn:
        return "withdrawn"
    if summary.integrity == "clean":
        return "corrected" if summary.corrections else "clean"
    return "no result"


def _csv(inventory: Inventory) -> Iterator[str]:
    yield _csv_line(Row._fields)
    for record in inventory.records:
        yield _csv_line(map(_cell, row_of(record)))


def _csv_line(cells: Iterable[str]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(cells)
    return line.getvalue()


def _cell(value: object) -> str:
    """Format a value for CSV, so that no spreadsheet runs it as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if value is None:
        return ""
    text = " ".join(value) if isinstance(value, tuple) else str(value)
    return escape_controls(f"'{text}" if _FORMULA.match(text) else text)


def _jsonl(inventory: Inventory) -> Iterator[str]:
    return (json.dumps(row_of(record)._asdict()) for record in inventory.records)


def _bibtex(inventory: Inventory) -> Iterator[str]:
    for entry in bibliography(inventory.records, inventory.keys, inventory.authors):
        yield from entry.split("\n")


_FORMATS = {"table": _table, "csv": _csv, "jsonl": _jsonl, "bibtex": _bibtex}
