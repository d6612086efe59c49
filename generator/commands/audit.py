"""Checking anyone's mirror, trusting nothing but pinned keys."""

import asyncio
import random
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from .. import limits
from ..audit.faults import Cause, Fault, fault_of
from ..audit.inspection import Inspector
from ..audit.log import LogError, Replay
from ..audit.pages import PageChecker
from ..audit.site_files import site_file_faults, unlisted_faults
from ..audit.witnesses import Witnessing, ask_witness
from ..config.locations import existing_location, is_url, mirror_location
from ..config.project import Partner
from ..errors import ConfigError, explaining_os_errors
from ..format import routes
from ..format.index import Entry, Index, root_digest
from ..format.log.notes import Checkpoint, VerifierKey
from ..protocol.canonical import sha256
from ..protocol.documents import instant
from ..protocol.keys import Keyring
from ..remote.errors import HostDownError, SourceError
from ..remote.mirror import Mirror
from ..remote.reader import for_each
from ..remote.transport import Transport
from ..system.files import write_atomically
from ..system.progress import Progress
from ..system.workers import core_count, pool

_PAGES_WORTH_A_WORKER = 50
_NOT_CHECKED_ON_PAGES = "on records' pages, unmarked or unsigned text, and the order of a byline"
_NEVER_CHECKED = (
    "scripts and styles, all other pages, the search and lookup indexes, feeds and sitemaps",
    "timestamp proofs",
    "whether Pith has newer editions or more records",
)


class AuditOptions(NamedTuple):
    """The flags of `audit`, checked and parsed."""

    keyring: Keyring
    concurrency: int = 1
    sample: int | None = None
    max_age: timedelta | None = None
    expected_digest: str | None = None
    log_key: VerifierKey | None = None
    since: Checkpoint | None = None
    witnesses: tuple[Partner, ...] = ()
    save_checkpoint: Path | None = None


def parse_digest(typed: str) -> str:
    """Return a typed digest in lower case. Raise ConfigError if it is none."""
    if re.fullmatch("[0-9a-f]{64}", digest := typed.strip().lower()):
        return digest
    raise ConfigError(f"{typed!r} is not a root digest or a SHA-256, which has 64 hex digits.")


class AuditedLog(Struct):
    """The checkpoint that an audit found to hold."""

    origin: str
    size: int
    root: str


class AuditReport(Struct):
    """What an audit checked and found. docs/reference/audit.md describes each field."""

    target: str
    root_digest: str | None = None
    records: int = 0
    checked: int = 0
    pages_checked: int = 0
    newest_built_at: str | None = None
    faults: list[Fault] = []
    notes: list[str] = []
    not_checked: list[str] = []
    log: AuditedLog | None = None
    witnesses: list[Witnessing] = []


class _Audited(NamedTuple):
    """One pass over a mirror: its index then, the report, and its checkpoint if that holds."""

    root: Index | None
    report: AuditReport
    checkpoint: Checkpoint | None = None


def audit(
    target: str, options: AuditOptions, *, transport: Transport, progress: Progress
) -> AuditReport:
    """Check the mirror at an address or in a folder against the trusted keys."""
    location = existing_location(target)
    target = location if is_url(location) else target

    async def run() -> _Audited:
        async with transport.open_mirror(location) as mirror:
            return await _audit_until_stable(mirror, target, options, transport, progress)

    _, report, checkpoint = asyncio.run(run())
    if report.root_digest:
        report.faults += _age_faults(report, options.max_age)
    if (path := options.save_checkpoint) and checkpoint and not report.faults:
        with explaining_os_errors(path):
            write_atomically(
                path, checkpoint.note, incoming=path.with_name(f".{path.name}.incoming")
            )
    return report


async def _audit_until_stable(
    mirror: Mirror, target: str, options: AuditOptions, transport: Transport, progress: Progress
) -> _Audited:
    """Audit a mirror, and again if there were faults and its index has changed meanwhile."""
    last: _Audited | None = None
    has_changed = True

    async def attempt() -> _Audited:
        nonlocal last, has_changed
        try:
            index = await mirror.index()
        except (SourceError, HostDownError) as error:
            has_changed = False
            fault = fault_of(routes.INDEX, error, missing=Cause.NO_INDEX)
            unread = AuditReport(target, faults=[fault], not_checked=["anything else"])
            return last or _Audited(None, unread)
        if last and last.root == index:
            has_changed = False
            return last
        if last:
            progress.say("The mirror changed during the audit, so it is checked again.")
        last = await _audit(mirror, index, target, options, transport, progress)
        return last

    return await mirror.with_retries(
        attempt, until=lambda audited: not (audited.report.faults and has_changed)
    )


async def _audit(
    mirror: Mirror,
    index: Index,
    target: str,
    options: AuditOptions,
    transport: Transport,
    progress: Progress,
) -> _Audited:
    """Check every part of a mirror once."""
    report = AuditReport(target)
    index, entries = await _read_entries(mirror, index, report)
    report.records = index.records
    has_all_entries = report.root_digest is not None
    pages = min(len(entries), options.sample or len(entries))
    jobs = min(core_count(), options.concurrency, pages // _PAGES_WORTH_A_WORKER or 1)
    checkpoint, checks_log = None, False
    try:
        with pool(PageChecker(options.keyring).faults, jobs) as submit:
            inspector = Inspector(mirror, options.keyring, index.profile, report.faults, submit)
            if options.expected_digest and has_all_entries:
                report.faults += await _digest_faults(mirror, index, options.expected_digest)
            await _inspect_records(inspector, entries, options, report, progress)
        faults, address = await site_file_faults(mirror, options.keyring)
        report.faults += faults
        if is_url(target) and address not in ("", target):
            report.notes.append(f"{routes.MIRRORS} gives the site's address as {address[:200]}")
        if options.log_key and has_all_entries:
            checkpoint = await _audit_log(mirror, entries, options, transport, report)
            checks_log = True
    except HostDownError as error:
        report.faults.append(fault_of("", error))
    if has_all_entries and not is_url(target):
        report.faults += unlisted_faults(Path(mirror_location(target)), entries)
    report.newest_built_at = inspector.newest_built_at
    report.pages_checked = inspector.marked_pages
    if report.checked < index.records:
        report.not_checked.append(f"{index.records - report.checked:,} of the records")
    _report_marks(inspector, report)
    if not checks_log:
        report.not_checked.append(
            "the signed log" + ("" if options.log_key else " (see --log-key)")
        )
    if is_url(target):
        report.not_checked.append("files that the index does not list")
    report.not_checked += _NEVER_CHECKED
    report.faults.sort(key=lambda fault: fault.path)
    return _Audited(index, report, checkpoint)


async def _audit_log(
    mirror: Mirror,
    entries: Collection[Entry],
    options: AuditOptions,
    transport: Transport,
    report: AuditReport,
) -> Checkpoint | None:
    """Check the signed log and its witnesses, and return its checkpoint if it can be followed."""
    log, key = Replay(mirror), options.log_key
    assert key
    try:
        await log.read_entries(checkpoint := await log.read_checkpoint(key))
        report.faults += await log.tile_faults()
    except LogError as error:
        report.faults.append(error.fault)
        return None
    report.log = AuditedLog(checkpoint.origin, checkpoint.size, b64encode(checkpoint.root).decode())
    report.faults += log.disagreements(entries)
    if options.since:
        report.faults += log.faults_unless_extending(options.since, "the saved checkpoint")
    # One key is one witness, whatever its names.
    by_key = {}
    for witness in options.witnesses:
        async with transport.open(witness.location) as reader:
            by_key[witness.key.public], faults = await ask_witness(reader, witness, log, key)
        report.faults += faults
    report.witnesses = list(filter(None, by_key.values()))
    return checkpoint


async def _read_entries(
    mirror: Mirror, index: Index, report: AuditReport
) -> tuple[Index, Collection[Entry]]:
    """Return the index as it was last read, and its entries. Its faults go into the report."""
    if len({reference.sha256 for reference in index.shards}) < len(index.shards):
        report.faults.append(Fault(routes.INDEX, "the index repeats a shard", Cause.ALTERED))
        return index, ()
    try:
        index, entries, errors = await mirror.listing(index)
    except (SourceError, HostDownError) as error:
        report.faults.append(fault_of(routes.INDEX, error))
        return index, ()
    report.faults += [fault_of(route, e) for route, e in errors.items() if route != routes.INDEX]
    if not report.faults:
        _check_claims_of_index(index, entries, report)
    return index, entries


def _check_claims_of_index(index: Index, entries: Collection[Entry], report: AuditReport) -> None:
    """Compare all that the root of the index says with the entries of its shards."""
    report.root_digest = root_digest((entry.id, entry.state_sha256) for entry in entries)
    verified = sum(entry.verdict == "verified" for entry in entries)
    counts = len(entries), verified, len(entries) - verified
    newest = max((instant(entry.built_at) for entry in entries), default="")
    claims = {
        "root digest": index.root_digest == report.root_digest,
        "counts": (index.records, index.verified, index.receipt_only) == counts,
        "newest edition": instant(index.newest_built_at) == newest,
        "order of records": all(one.id < other.id for one, other in pairwise(entries)),
    }
    report.faults += [
        Fault(routes.INDEX, f"the index and its shards disagree on the {claim}", Cause.ALTERED)
        for claim, holds in claims.items()
        if not holds
    ]


async def _inspect_records(
    inspector: Inspector,
    entries: Collection[Entry],
    options: AuditOptions,
    report: AuditReport,
    progress: Progress,
) -> None:
    """Check every record, or a random sample of them with the other versions of their papers."""

    async def inspect(versions: list[Entry]) -> None:
        await inspector.inspect(versions)
        report.checked += len(versions)
        progress.advance(len(versions))

    chosen = Counter(entry.arxiv_id for entry in entries)
    if options.sample is not None and options.sample < len(entries):
        drawn = random.sample(list(chosen), options.sample, counts=list(chosen.values()))
        chosen = Counter({paper: chosen[paper] for paper in drawn})
    progress.stage("Auditing", chosen.total())
    await for_each(_by_paper(entries, chosen), inspect, options.concurrency)
    newest = max(entries, key=lambda entry: instant(entry.built_at), default=None)
    if newest and newest.arxiv_id not in chosen:
        await inspector.verified(newest)  # The mirror's age must rest on a signature.


def _by_paper(entries: Collection[Entry], counts: Counter[str]) -> Iterator[list[Entry]]:
    """Yield the entries of each paper in `counts` once that many have come, to save memory."""
    waiting: dict[str, list[Entry]] = {}
    for entry in entries:
        if (paper := entry.arxiv_id) in counts:
            waiting.setdefault(paper, []).append(entry)
            if len(waiting[paper]) == counts[paper]:
                yield waiting.pop(paper)


def _report_marks(inspector: Inspector, report: AuditReport) -> None:
    """Say how far the pages' text was checked. If only some have marks, the others are faults."""
    if inspector.marked_pages:
        problem = "lacks this release's marks, though other pages of this site have them"
        report.faults += [
            Fault(route, problem, Cause.FALSE_PAGE) for route in inspector.unmarked_pages
        ]
        report.not_checked.append(_NOT_CHECKED_ON_PAGES)
    else:
        report.not_checked.append("what pages say, since none has marks that this release knows")


async def _digest_faults(mirror: Mirror, index: Index, expected: str) -> list[Fault]:
    """Return a fault unless the index has the root digest or the SHA-256 of `--expect-digest`."""
    if expected == index.root_digest:
        return []
    try:
        own_hash = sha256(await mirror.read(routes.INDEX, limits.INDEX_BYTES))
    except SourceError as error:
        return [fault_of(routes.INDEX, error)]
    problem = f"the root digest is {index.root_digest} and its SHA-256 {own_hash}, not {expected}"
    return [] if own_hash == expected else [Fault(routes.INDEX, problem, Cause.OTHER_BUILD)]


def _age_faults(report: AuditReport, max_age: timedelta | None) -> list[Fault]:
    newest = report.newest_built_at
    if max_age is None or (
        newest and datetime.now(UTC) - datetime.fromisoformat(newest) <= max_age
    ):
        return []
    problem = f"the newest verified edition ({newest or 'none'}) is older than --max-age"
    return [Fault(routes.INDEX, problem, Cause.STALE)]
