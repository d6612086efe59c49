"""The records that a build would publish, as one SQLite file. See docs/reference/commands.md."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import astuple

from ..catalog.queries import Catalog, Choice
from ..catalog.scan import locked_inputs, open_catalog
from ..config.project import Config, require_content
from ..errors import ConfigError, MirrorError, Notice
from ..format.log.entries import LogEntry
from ..format.row import Row
from ..protocol.documents import list_at, text_at
from ..protocol.findings import Finding, changes_between, completed_detectors
from ..site.tex import Prose
from ..site.views.rows import row_of
from ..system.cache import open_read_only
from ..system.locks import locked
from ..system.progress import Progress
from ..system.workers import batched, core_count, in_parallel
from .history import read_history

_FINDING_TEXTS = ("detector", "finding_type", "severity", "note", "audited_at")
_CLAIM_TEXTS = ("kind", "text", "status")
_TABLES = {
    "records": (
        *Row._fields[:-1],
        "primary_category",
        "abstract",
        "publisher_doi",
        Row._fields[-1],
    ),
    "findings": ("id", *_FINDING_TEXTS, "withdrawn", "ref_index", "detected_doi", "version"),
    "corrections": ("id", "created_at", "payload"),
    "claims": ("id", *_CLAIM_TEXTS),
    "history": LogEntry.__struct_fields__,
}
# DuckDB goes by the declared type, and only TEXT keeps the last zero of an arXiv id.
_INTEGERS = (
    "version",
    "critical",
    "advisory",
    "corrections",
    "reviewed",
    "withdrawn",
    "findings_count",
    "ref_index",
    "findings_in_other_versions",
)
_OTHER_FORMATS = (
    ".csv .tsv .json .jsonl .ndjson .xml .yaml .yml .xlsx .xls .ods .parquet .duckdb .sql "
    ".bib .ris .txt .md .html .pdf .zip .gz"
).split()
# What SQLite keeps beside a database, and would apply to any new file of the same name.
_SIDE_FILES = ("-wal", "-shm", "-journal")
_SCRATCH = ".pith-export"
_RECORDS_PER_TASK = 200

# A table's name, and a row of it.
TableRow = tuple[str, tuple[object, ...]]


class Exported(NamedTuple):
    """How many records were exported, and the rejected files that were left out."""

    records: int
    rejected: list[Notice]


def export(config: Config, target: Path, progress: Progress) -> Exported:
    """Write the published records to the SQLite file `target`, replacing it only once whole."""
    require_content(config)
    _require_replaceable(target)
    with locked_inputs(config, progress, shared=True), _scratch_file(target, progress) as whole:
        with open_catalog(config, progress, lock=None) as catalog:
            exported = Exported(catalog.count(), catalog.rejected())
        progress.stage("Exporting", exported.records)
        try:
            _write(whole, _all_rows(config, progress))
        except sqlite3.Error as error:
            raise MirrorError(f"{target} could not be written: {error}.") from None
        for ending in _SIDE_FILES:
            Path(f"{target}{ending}").unlink(missing_ok=True)
        whole.replace(target)
    return exported


@contextmanager
def _scratch_file(target: Path, progress: Progress) -> Iterator[Path]:
    """Yield a free path on the target's disk, after removing what a killed export left there."""
    with locked(folder := target.parent / _SCRATCH, progress, create=True):
        (folder / "whole").unlink(missing_ok=True)
        try:
            yield folder / "whole"
        finally:
            with suppress(OSError):
                (folder / "whole").unlink(missing_ok=True)
                folder.rmdir()


def _require_replaceable(target: Path) -> None:
    """Raise ConfigError unless the target is new, empty or an export, and named as SQLite is."""
    if not target.parent.is_dir():
        raise ConfigError(f"The folder {target.parent} does not exist.")
    if target.suffix.lower() in _OTHER_FORMATS:
        raise ConfigError(
            f"An export is an SQLite file, so {target.name} would mislead. Name it "
            f"{target.stem}.sqlite, or use `pith-mirror list --format` for CSV, JSON or BibTeX."
        )
    if not target.exists() or (target.is_file() and not target.stat().st_size):
        return
    if (tables := _tables_in(target)) != set(_TABLES):
        what = "no SQLite file" if tables is None else "a database with other tables than an export"
        raise ConfigError(f"{target} exists and is {what}. Give another name, or delete it.")


def _tables_in(path: Path) -> set[str] | None:
    """Return the names of a database's tables, or None if it is none. Nothing is written."""
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    if path.is_file():
        with suppress(sqlite3.Error), closing(open_read_only(path)) as db:
            return {name for (name,) in db.execute(sql)}
    return None


def _write(path: Path, rows: Iterator[TableRow]) -> None:
    """Create the tables in a new database, and insert the rows."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA journal_mode = OFF")
        inserts = {}
        for table, columns in _TABLES.items():
            db.execute(f"CREATE TABLE {table} ({', '.join(_column(table, c) for c in columns)})")
            inserts[table] = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
        for table, row in rows:
            db.execute(inserts[table], row)


def _column(table: str, name: str) -> str:
    """Return the SQL definition of a column."""
    column = f'"{name}" {"INTEGER" if name in _INTEGERS else "TEXT"}'
    # Datasette links rows by these keys. The history has none, since it also names removed records.
    if name != "id" or table == "history":
        return column
    return f"{column} PRIMARY KEY" if table == "records" else f"{column} REFERENCES records (id)"


def _all_rows(config: Config, progress: Progress) -> Iterator[TableRow]:
    """Yield the rows of every table: the records' in order of submission, then the history's."""
    with closing(Catalog.read_only(config.cache, config.content)) as catalog:
        suffixes = (suffix for suffix, _ in catalog.oldest_first(only_flagged=False))
        tasks = batched(batched(suffixes, _RECORDS_PER_TASK), 1)
        # In order, so that the same content always gives the same bytes.
        for [rows] in in_parallel(
            partial(_read_records, config), tasks, core_count(), ordered=True
        ):
            yield from rows
            progress.advance(sum(table == "records" for table, _ in rows))
    for entry in read_history(config.content, ids=[], since=None):
        yield "history", tuple(map(_cell, astuple(entry)))


def _read_records(config: Config, suffixes: list[str]) -> list[TableRow]:
    """Return the rows of these records. This runs in a worker, so it opens its own connection."""
    with closing(Catalog.read_only(config.cache, config.content)) as catalog:
        return [
            (table, tuple(map(_cell, row)))
            for suffix in suffixes
            for table, row in _rows_of(catalog, suffix)
        ]


def _rows_of(catalog: Catalog, suffix: str) -> Iterator[TableRow]:
    """Yield a record's own row, and those of its findings, corrections and claims."""
    record = catalog.record(suffix)
    row, supplement = row_of(record), record.supplement
    abstract = Prose(supplement.abstract or record.text.abstract).text
    more = "".join(row.categories[:1]), abstract, " ".join(supplement.dois)
    yield "records", (*row[:-1], *more, row[-1])
    merged = catalog.merged((choice := catalog.choice(suffix)).winner)
    completed = completed_detectors(merged.snapshot.get("integrity"))
    for finding in _findings_ever_shown(catalog, choice, completed):
        texts = (text_at(finding.body, name) for name in _FINDING_TEXTS)
        place = finding.ref_index, text_at(finding.body, "detected_doi"), finding.version
        yield "findings", (row.id, *texts, finding.withdrawn, *place)
    for event in merged.current("correction"):
        payload = json.dumps(event.body.get("payload"), ensure_ascii=False)
        yield "corrections", (row.id, event.body["created_at"], payload)
    for claim in list_at(merged.snapshot, "claims", "items"):
        yield "claims", (row.id, *(text_at(claim, name) for name in _CLAIM_TEXTS))


def _findings_ever_shown(catalog: Catalog, choice: Choice, completed: list[str]) -> list[Finding]:
    """Return the findings that are listed under a record, and those that its older editions had.

    One that is merely no longer listed is left out, unless its detector has `completed` without it.
    """
    paper = choice.winner.edition.identity
    if shown := catalog.findings(paper.arxiv_id):
        held = {record.identity.version for record in catalog.versions(paper.arxiv_id)}
        shown = [f for f in shown if f.is_listed_under(paper.version, held)]
    for older in choice.evidence:
        # As all count as standing here, each one that `shown` lacks makes a change.
        had = [finding._replace(withdrawn=False) for finding in catalog.findings_in([older], [])]
        changes = changes_between(had, [f._replace(withdrawn=False) for f in shown], completed)
        shown += [
            finding._replace(withdrawn=True)
            for kind, finding in changes
            if kind == "finding-withdrawn" or (kind == "finding-unlisted" and finding.withdrawn_at)
        ]
    return shown


def _cell(value: object) -> object:
    """Convert a value for SQLite: a list becomes JSON, and an empty or unset value NULL."""
    if isinstance(value, tuple | list):
        return json.dumps(value, ensure_ascii=False)
    return None if value is UNSET or value == "" else value
