"""Checking a list of papers: a sync into a temporary folder, and a look at what came."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from ..catalog.listings import named_by
from ..catalog.queries import Record
from ..catalog.scan import open_catalog
from ..config.project import Config
from ..content.arxiv import metadata_files, skim
from ..content.editions import Rank
from ..errors import ConfigError, Notice
from ..format.row import Row
from ..lists.files import LATEX_ENDINGS, MARKUP_ENDINGS
from ..lists.watchlist import Reference, Watchlist
from ..protocol.arxiv import Metadata, predicted_identity
from ..protocol.documents import text_at
from ..protocol.findings import Finding, Integrity, completed_detectors, listed_findings, standing
from ..protocol.merge import Merged
from ..remote.transport import Transport, transport_of
from ..site.views.rows import row_of
from ..sync.backlog import Backlog, open_backlog
from ..sync.fetching import fetch
from ..sync.from_mirror import lend_catalog
from ..sync.mistyped_ids import other_title, plain_title
from ..sync.plan import Plan, SyncOptions, plan_check
from ..sync.results import Failure, Outcome
from ..sync.run import Run
from ..sync.versions import watch_every_version
from ..system.clock import Clock
from ..system.progress import Progress
from .submissions import CheckSubmission, with_folders_opened

Status = Integrity | Literal["absent", "no-identifier", "failed"]


class CheckFinding(NamedTuple):
    """A finding that Pith has not withdrawn."""

    severity: str
    detector: str
    note: str
    version: int | None = None
    ref_index: int | None = None
    # The reference as the paper printed it.
    excerpt: str | None = None


class OtherVersion(NamedTuple):
    """What Pith says of a version of the paper that the entry does not stand for."""

    version: int
    findings: tuple[CheckFinding, ...]
    corrections: tuple[Any, ...]


class CheckEntry(NamedTuple):
    """One entry of a list. docs/reference/commands.md describes each field."""

    key: str
    status: Status
    record: Row | None = None
    findings: tuple[CheckFinding, ...] = ()
    corrections: tuple[Any, ...] = ()
    ignored: bool = False
    # How many findings Pith has withdrawn.
    withdrawn: int = 0
    # What the source claims with no signature. Neither has any bearing on `status`.
    detectors: tuple[str, ...] = ()
    unsigned_findings: tuple[CheckFinding, ...] = ()
    file: str | None = None
    line: int | None = None
    other_versions: tuple[OtherVersion, ...] = ()
    title_differs: bool = False
    # The title and the version that the entry itself gives.
    cited_title: str | None = None
    cited_version: int | None = None
    # The file that was named, which for a manuscript is not the one that holds the entry.
    listed_in: str | None = None


class CheckReport(NamedTuple):
    """The entries of the lists in their order, what failed, and other messages."""

    entries: list[CheckEntry]
    failures: list[Failure]
    notes: list[str]
    submissions: tuple[CheckSubmission, ...] = ()


def check_papers(
    items: Sequence[str],
    config: Config,
    *,
    sources: Sequence[str],
    arxiv: str | None,
    ignore: Sequence[str],
    clock: Clock,
    progress: Progress,
) -> CheckReport:
    """Return what Pith says of each paper that `items` name, changing nothing in the project."""
    if not items:
        raise ConfigError("Nothing to check. Name papers or a reading list.")
    items, submissions = with_folders_opened(items)
    config = _unfiltered(config)
    plan = plan_check(SyncOptions(items, sources, arxiv=arxiv), config)
    with _scratch_run(plan, config, transport_of(config, clock), progress) as run:
        _fetch_every_version(run, config)
        _refuse_slips(plan.named.entries, run)
        entries = [_entry(reference, run) for reference in plan.named.entries]
    entries, unused = _with_ignored(entries, ignore)
    notes = [f"{notice.path}: {notice.reason}." for notice in plan.named.advice]
    notes += [f"No entry has the ignored key {key!r}." for key in unused]
    accepted = _accepted_missing_keys(plan.named.entries, entries)
    notes += [f"{notice.path}: {notice.reason}, which is ignored." for notice in accepted]
    failed = {
        entry.listed_in for entry in entries if entry.status == "failed" and not entry.ignored
    }
    failed |= {name for name, own in plan.named.broken_by_list.items() if set(own) - {*accepted}}
    # A source that is read twice may fail twice.
    failures, warnings = dict.fromkeys(run.results.failures), dict.fromkeys(run.results.warnings)
    return CheckReport(
        entries,
        list(_own_failures(failures, plan.named, accepted)),
        [*warnings, *notes],
        tuple(found._replace(failed=found.manuscript in failed - {None}) for found in submissions),
    )


def is_manuscript(file: str | None) -> bool:
    """Say whether a file that was named is a manuscript, or what LaTeX wrote of one."""
    return Path(file or "").suffix.lower() in (*LATEX_ENDINGS, *MARKUP_ENDINGS, ".aux", ".bcf")


def _accepted_missing_keys(references: list[Reference], entries: list[CheckEntry]) -> list[Notice]:
    """Return the notices of the missing keys that are ignored wherever they are cited."""
    is_accepted: dict[Notice, bool] = {}
    for reference, entry in zip(references, entries, strict=True):
        if notice := reference.missing:
            is_accepted[notice] = entry.ignored and is_accepted.get(notice, True)
    return list(filter(is_accepted.get, is_accepted))


def _own_failures(
    failures: Iterable[Failure], named: Watchlist, accepted: list[Notice]
) -> Iterator[Failure]:
    """Yield a sync's failures but for the accepted ones, and call no list a watchlist."""
    kinds = {
        notice: "manuscript" if is_manuscript(name) else "reading list"
        for name, notices in named.broken_by_list.items()
        for notice in notices
    }
    for failure in failures:
        if failure.source != "watchlist":
            yield failure
        elif (notice := Notice(failure.item, failure.reason)) not in accepted:
            yield replace(failure, source=kinds.get(notice, "reading list"))


def _refuse_slips(references: list[Reference], run: Run) -> None:
    """Raise ConfigError for a word that was read as a Pith Number, if no source has that."""
    for word in (reference for reference in references if reference.may_be_a_slip):
        if word.identifier and run.results.result_of(word.identifier).outcome is Outcome.ABSENT:
            raise ConfigError(
                f"{word.key!r} is not a file, and no source has such a Pith Number. "
                "If it is one, write pith: before it."
            )


def _fetch_every_version(run: Run, project: Config) -> None:
    """Fetch all that the sources have of the wanted papers, with what the project can lend."""
    for source in run.plan.sources:
        if os.path.realpath(source.location) == str(project.content):
            lend_catalog(project, source, run)
    watch_every_version(run)
    _borrow_metadata(project.content, run.plan.wanted.arxiv_ids, run.backlog)
    fetch(run)
    if named_by_number := watch_every_version(run):
        _borrow_metadata(project.content, named_by_number, run.backlog)
        fetch(run)
    run.backlog.save()
    run.catalog.read_metadata()
    run.catalog.choose_again()


def _with_ignored(
    entries: list[CheckEntry], ignore: Sequence[str]
) -> tuple[list[CheckEntry], list[str]]:
    """Mark the entries that `ignore` names as KEY or FILE:KEY, and return its unused names too."""
    typed, used, marked = {name.casefold() for name in ignore}, set[str](), []
    for entry in entries:
        names = entry.key, *(f"{file}:{entry.key}" for file in (entry.file, entry.listed_in))
        used |= (matching := typed.intersection(name.casefold() for name in names))
        marked.append(entry._replace(ignored=bool(matching)))
    return marked, [name for name in ignore if name.casefold() not in used]


def _unfiltered(config: Config) -> Config:
    """Return the config without its filters, which have no bearing on what Pith says of a paper."""
    sync = replace(config.settings.sync, categories=(), years=(), budget=None)
    settings = replace(config.settings, sync=sync, collection=())
    return replace(config, settings=settings, collection_lists=(), denylist=())


@contextmanager
def _scratch_run(
    plan: Plan, config: Config, transport: Transport, progress: Progress
) -> Iterator[Run]:
    """Open a run on temporary folders. Nobody else knows them, so they need no lock."""
    with TemporaryDirectory() as content, TemporaryDirectory() as cache:
        config = replace(config, content=Path(content), cache=Path(cache))
        with (
            open_catalog(config, progress, lock=None, jobs=1) as catalog,
            open_backlog(catalog, is_used=True, dry_run=False) as backlog,
        ):
            yield Run(plan, config, catalog, backlog, transport, progress)


def _borrow_metadata(content: Path, arxiv_ids: Container[str], backlog: Backlog) -> None:
    """Copy the project's metadata of these papers, which predicts their numbers and bylines."""
    for arxiv_id, _, line in skim(metadata_files(content)):
        if arxiv_id in arxiv_ids:
            with suppress(ValueError):
                metadata = msgspec.json.decode(line, type=Metadata)
                backlog.learn(metadata, predicted_identity(metadata))


def _entry(reference: Reference, run: Run) -> CheckEntry:
    """Return what Pith says of one entry of a list."""
    entry = CheckEntry(
        reference.key,
        "failed" if reference.is_unreadable else "no-identifier",
        file=reference.file,
        line=reference.line,
        cited_title=plain_title(reference.title) or None,
        listed_in=reference.listed_in,
    )
    if not (identifier := reference.identifier):
        return entry
    catalog = run.catalog
    if records := [catalog.record(paper.suffix) for paper in named_by(catalog, identifier)]:
        record = max(records, key=_newness)
        arxiv_id, version = record.identity.arxiv_id, record.identity.version
        cited = version if identifier.prefix else identifier.version
        entry = _with_findings(_with_record(entry, record, run), arxiv_id, version, run)
    else:
        cited = identifier.version
        entry = _with_findings(entry._replace(status="absent"), identifier.arxiv_id, cited, run)
    entry = entry._replace(cited_version=cited)
    # What failed may have been a later version, of which Pith says something else.
    if run.results.result_of(identifier).outcome is Outcome.FAILED:
        return entry._replace(status="failed")
    return entry


def _newness(record: Record) -> tuple[int, Rank]:
    return record.identity.version, record.edition.rank


def _with_record(entry: CheckEntry, record: Record, run: Run) -> CheckEntry:
    """Fill in the entry for a record that came."""
    catalog, row = run.catalog, row_of(record)
    return entry._replace(
        status=row.integrity,
        record=row,
        corrections=_corrections(catalog.merged(catalog.choice(row.id).winner)),
        title_differs=bool(other_title(catalog, row.arxiv_id, entry.cited_title or "")),
    )


def _with_findings(entry: CheckEntry, arxiv_id: str, version: int | None, run: Run) -> CheckEntry:
    """Fill in what Pith has found in one version of a paper, or with None in any of them."""
    catalog = run.catalog
    records = sorted(catalog.versions(arxiv_id), key=_newness)
    winners = [catalog.choice(record.identity.suffix).winner for record in records]
    findings = catalog.findings_in(winners, catalog.allowed_events(arxiv_id))
    own = [finding for finding in findings if not version or finding.bears_on(version)]

    held = {winner.edition.identity.version: winner for winner in winners}
    others = (
        OtherVersion(
            other,
            _reported(finding for finding in findings if finding.bears_on(other)),
            _corrections(catalog.merged(held[other])) if other in held else (),
        )
        for other in sorted({*held, *(f.version for f in findings if f.version)})
        if version and other != version
    )
    blocks, signed = run.unsigned_blocks.get(arxiv_id, []), {f.subject for f in findings}
    unsigned = {f.subject: f for block in blocks for f in listed_findings(block)}
    return entry._replace(
        status="findings" if standing(own) else entry.status,
        findings=_reported(own),
        withdrawn=sum(finding.withdrawn for finding in own),
        other_versions=tuple(other for other in others if other.findings or other.corrections),
        detectors=tuple(dict.fromkeys(chain.from_iterable(map(completed_detectors, blocks)))),
        unsigned_findings=_reported(f for subject, f in unsigned.items() if subject not in signed),
    )


def _corrections(merged: Merged) -> tuple[Any, ...]:
    return tuple(event.body.get("payload") for event in merged.current("correction"))


def _reported(findings: Iterable[Finding]) -> tuple[CheckFinding, ...]:
    return tuple(
        CheckFinding(
            severity=finding.severity,
            detector=text_at(finding.body, "detector"),
            note=finding.note,
            version=finding.version,
            ref_index=finding.ref_index,
            excerpt=finding.excerpt or None,
        )
        for finding in standing(findings)
    )
