"""Checking anyone's mirror, trusting nothing but pinned keys."""

import asyncio
import random
import re
from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from ..config.locations import is_url, mirror_location
from ..errors import ConfigError
from ..format import routes
from ..format.index import Entry, Index, root_digest
from ..format.log.notes import Checkpoint, VerifierKey
from ..protocol.canonical import parse
from ..protocol.documents import instant
from ..protocol.keys import Keyring
from ..remote.mirror import entries_in, read_index, read_shard
from ..remote.reader import (
    DEPLOY_PAUSES_SECONDS,
    FolderReader,
    HostDownError,
    MissingError,
    Reader,
    SourceError,
    for_each,
)
from ..remote.transport import Transport
from ..system.progress import Progress
from .faults import Cause, Fault, fault_of
from .inspection import Inspector
from .log import log_faults
from .site_files import key_faults, manifest_faults, own_address, unlisted_faults

_NOT_CHECKED_ON_PAGES = (
    "on records' pages, unmarked text, what is unsigned, the order of a byline, and how a formula "
    "is drawn (its TeX source stands for it)"
)
_NEVER_CHECKED = (
    "scripts and styles, all other pages, the search and lookup indexes, feeds and sitemaps",
    "timestamp proofs",
    "whether Pith has newer editions or more records",
)

_AGE_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class AuditOptions(NamedTuple):
    keyring: Keyring
    concurrency: int = 1
    sample: int | None = None
    max_age: timedelta | None = None
    expected_digest: str | None = None
    log_key: VerifierKey | None = None
    since: Checkpoint | None = None


def parse_age(typed: str) -> timedelta:
    if match := re.fullmatch(r"(\d{1,8})\s*([smhdw])", typed.strip().lower()):
        return timedelta(**{_AGE_UNITS[match[2]]: int(match[1])})
    raise ConfigError(f"{typed!r} is not an age. Write a number and s, m, h, d or w, such as 30d.")


def parse_digest(typed: str) -> str:
    if re.fullmatch("[0-9a-f]{64}", digest := typed.strip().lower()):
        return digest
    raise ConfigError(f"{typed!r} is not a root digest, which has 64 hex digits.")


class AuditReport(Struct):
    target: str
    root_digest: str | None = None
    records: int = 0
    checked: int = 0
    pages_checked: int = 0
    newest_built_at: str | None = None
    faults: list[Fault] = []
    notes: list[str] = []
    not_checked: list[str] = []


def audit(
    target: str, options: AuditOptions, *, transport: Transport, progress: Progress
) -> AuditReport:
    opened: AbstractAsyncContextManager[Reader]
    if isinstance(location := mirror_location(target), Path):
        opened = nullcontext(FolderReader(location))
    else:
        target, opened = location, transport.open(location)

    async def run() -> AuditReport:
        async with opened as reader:
            report, index = await _audit(reader, target, options, progress)
            if report.faults and index and is_url(target):
                await transport.pause(DEPLOY_PAUSES_SECONDS[0])
                if await _has_moved(reader, index):
                    progress.say("The mirror changed during the audit, so it is checked again.")
                    report, _ = await _audit(reader, target, options, progress)
            return report

    report = asyncio.run(run())
    if report.root_digest:
        report.faults += _unmet_expectations(report, options)
    return report


async def _audit(
    reader: Reader, target: str, options: AuditOptions, progress: Progress
) -> tuple[AuditReport, Index | None]:
    report = AuditReport(target)
    try:
        index = await read_index(reader)
    except SourceError as error:
        report.faults.append(fault_of(routes.INDEX, error, missing=Cause.NO_INDEX))
        report.not_checked.append("anything else")
        return report, None
    report.records = index.records
    entries = await _entries(reader, index, report)
    has_all_entries = report.root_digest is not None
    inspector = Inspector(reader, options.keyring, index.profile, entries, report.faults)
    checks_log = False
    try:
        await _inspect_records(inspector, entries, options, report, progress)
        await _inspect_site_files(reader, options, report)
        if options.log_key and has_all_entries:
            report.faults += await log_faults(reader, entries, options.log_key, options.since)
            checks_log = True
    except HostDownError as error:
        report.faults.append(fault_of("", error))
    if has_all_entries and not is_url(target):
        report.faults += unlisted_faults(Path(target), entries)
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
    return report, index


async def _entries(reader: Reader, index: Index, report: AuditReport) -> list[Entry]:
    entries: list[Entry] = []
    if len({reference.sha256 for reference in index.shards}) < len(index.shards):
        report.faults.append(Fault(routes.INDEX, "the index repeats a shard", Cause.ALTERED))
        return entries
    for reference in index.shards:
        try:
            entries += entries_in(await read_shard(reader, reference), reference)
        except SourceError as error:
            report.faults.append(fault_of(reference.path, error))
            if isinstance(error, HostDownError):
                break
    if report.faults:
        return entries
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
    return entries


async def _inspect_records(
    inspector: Inspector,
    entries: list[Entry],
    options: AuditOptions,
    report: AuditReport,
    progress: Progress,
) -> None:
    async def inspect(entry: Entry) -> None:
        await inspector.inspect(entry)
        report.checked += 1
        progress.advance()

    is_sampled = options.sample is not None and options.sample < len(entries)
    chosen = random.sample(entries, options.sample or 0) if is_sampled else entries
    progress.stage("Auditing", len(chosen))
    await for_each(chosen, inspect, options.concurrency)
    newest = max(entries, key=lambda entry: instant(entry.built_at), default=None)
    if newest and is_sampled and newest not in chosen:
        await inspector.verified(newest)  # The mirror's age must rest on a signature.


async def _inspect_site_files(reader: Reader, options: AuditOptions, report: AuditReport) -> None:
    """A site need not have either file."""

    async def read(route: str) -> list[Any]:
        try:
            return [parse(await reader.read(route))]
        except MissingError:
            pass
        except SourceError as error:
            report.faults.append(fault_of(route, error))
        except ValueError as error:
            report.faults.append(Fault(route, str(error), Cause.ALTERED))
        return []

    for key_object in await read(routes.SIGNING_KEY):
        report.faults += key_faults(routes.SIGNING_KEY, key_object, options.keyring)
    for manifest in await read(routes.MIRRORS):
        report.faults += dict.fromkeys(manifest_faults(manifest, options.keyring))
        address = own_address(manifest)
        if is_url(report.target) and address not in ("", report.target):
            report.notes.append(f"{routes.MIRRORS} gives the site's address as {address[:200]}")


def _report_marks(inspector: Inspector, report: AuditReport) -> None:
    if inspector.marked_pages:
        problem = "has no marks to check it by, though other pages of this site have"
        report.faults += [
            Fault(route, problem, Cause.FALSE_PAGE) for route in inspector.unmarked_pages
        ]
        report.not_checked.append(_NOT_CHECKED_ON_PAGES)
    else:
        report.not_checked.append("what pages say, since none has marks that this release knows")


def _unmet_expectations(report: AuditReport, options: AuditOptions) -> list[Fault]:
    faults = []
    if options.expected_digest not in (None, report.root_digest):
        problem = f"the root digest is {report.root_digest}, not {options.expected_digest}"
        faults.append(Fault(routes.INDEX, problem, Cause.OTHER_BUILD))
    newest = report.newest_built_at
    if options.max_age is not None and (
        not newest or datetime.now(UTC) - datetime.fromisoformat(newest) > options.max_age
    ):
        problem = f"the newest verified edition ({newest or 'none'}) is older than --max-age"
        faults.append(Fault(routes.INDEX, problem, Cause.STALE))
    return faults


async def _has_moved(reader: Reader, index: Index) -> bool:
    try:
        return await read_index(reader) != index
    except SourceError:
        return False
