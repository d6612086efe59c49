"""A sync, from top to bottom. Its order follows from these rules, since a kill can come anywhere.

1. What could not be recorded afterwards is refused before anything is fetched.
2. What arXiv said is saved before any paper is asked for, so that it is not harvested twice.
3. Sources that list their records go before those that are asked paper by paper.
4. The history is written while the editions that were replaced are still there to compare.
5. Nothing is deleted until the history holds it.
"""

import asyncio
from collections.abc import Collection, Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ..catalog.scan import open_catalog
from ..config.locations import is_url
from ..config.project import Config
from ..errors import explaining_os_errors
from ..format import routes
from ..format.index import Index
from ..format.log.entries import LogEntry, describe
from ..history.differences import what_changed
from ..history.recording import is_too_many, record_changes, require_recordable
from ..history.tables import current_history, edition_key
from ..remote.mirror import Mirror
from ..remote.reader import DisagreementError, MissingError, SourceError, TransportError
from ..remote.transport import Transport
from ..system.clock import utc_now
from ..system.files import shown
from ..system.progress import Progress
from .backlog import Backlog, open_backlog
from .from_mirror import cache_of, cached_shards, copy_folder, copy_mirror
from .from_pith import PithHost, ask_in_turn
from .harvest import Harvester, forget_unwanted
from .intake import Intake
from .plan import Plan, Request, Source, plan_sync
from .report import WHOLE_SOURCE, SyncReport, Tally, note_success, report_of
from .schedule import Budget, BudgetSpentError, Schedule, absences_of


def sync(request: Request, config: Config, transport: Transport, progress: Progress) -> SyncReport:
    plan = plan_sync(request, config)
    with _started(plan, config, progress) as (intake, backlog):
        catalog, tally = intake.catalog, intake.tally
        require_recordable(catalog, config)
        # In a first log, a correction that this run brings would otherwise pass for an addition.
        is_first_log = catalog.count() and not current_history(catalog).size
        entries = _record(intake, pruned=()) if is_first_log else []

        schedule = fetch(intake, backlog, transport)
        absences = absences_of(intake, schedule)
        if plan.arxiv or plan.budget:
            schedule.remember()

        pruned = _choose_pruned(intake, schedule.budget) if plan.prune else None
        entries += _record(intake, pruned or ())
        _tell(intake, entries)

        intake.folder.tidy(pruned or ())
        catalog.choose_again()
        if pruned is not None:
            forget_unwanted(backlog, plan.kept)
        backlog.save()

        tally.notes += [f"A build will reject {n.path}: {n.reason}" for n in catalog.rejected()]
        report = report_of(
            tally,
            absences,
            pruned=pruned or [],
            history=entries,
            dry_run=plan.dry_run,
            budget_spent=schedule.budget.is_spent,
        )
        if not plan.dry_run and not report.failures:
            note_success(config.cache, report)
    return report


def fetch(intake: Intake, backlog: Backlog, transport: Transport) -> Schedule:
    """Learn from arXiv, and take what is new from each source."""
    plan, budget, today = intake.plan, Budget(intake.plan.budget), transport.clock.today()
    _note_inputs(intake, backlog)
    if plan.arxiv:
        Harvester(backlog, intake, budget=budget, today=today).harvest(plan.arxiv, transport)
        backlog.save()
    schedule = Schedule(backlog, intake, budget, today)
    for source in plan.sources:
        if not is_url(source.location):
            with _failing_alone(source, intake.tally):
                copy_folder(source, intake)
    with suppress(BudgetSpentError):
        asyncio.run(_fetch_from_hosts(intake, schedule, transport))
    intake.catalog.choose_again()
    return schedule


@contextmanager
def _started(plan: Plan, config: Config, progress: Progress) -> Iterator[tuple[Intake, Backlog]]:
    with explaining_os_errors(config.content), ExitStack() as stack:
        if plan.dry_run and not config.content.exists():
            config = replace(config, content=Path(stack.enter_context(TemporaryDirectory())))
        config.content.mkdir(parents=True, exist_ok=True)
        catalog = stack.enter_context(open_catalog(config, progress, lock="exclusive"))
        is_used = bool(plan.arxiv or plan.budget or plan.prune)
        backlog = stack.enter_context(open_backlog(catalog, is_used=is_used, dry_run=plan.dry_run))
        yield Intake(catalog, plan, config, progress), backlog


def _note_inputs(intake: Intake, backlog: Backlog) -> None:
    plan, tally = intake.plan, intake.tally
    for notice in plan.skipped:
        tally.note(notice)
    for notice in plan.broken:
        tally.fail("watchlist", notice.path, notice.reason)
    tally.notes += [
        f"{shown(path)} has a damaged line. It is dropped, and arXiv's lists are read anew."
        for path in sorted(backlog.damaged)
    ]
    if not plan.sources:
        tally.notes.append("Nothing to fetch: the watchlist names no paper.")


async def _fetch_from_hosts(intake: Intake, schedule: Schedule, transport: Transport) -> None:
    tally, hosts = intake.tally, list[PithHost]()
    sources = {source.location: source for source in intake.plan.sources}
    async with AsyncExitStack() as stack:
        for source in (source for source in intake.plan.sources if is_url(source.location)):
            opened = transport.open(source.location, on_request=schedule.budget.spend)
            mirror = Mirror(await stack.enter_async_context(opened), transport.clock)
            with _failing_alone(source, tally):
                if index := await _index_of(source, mirror):
                    await copy_mirror(source, mirror, index, intake)
                else:
                    hosts.append(PithHost(source.location, mirror, intake))
        intake.catalog.choose_again()
        if hosts:
            await ask_in_turn(hosts, schedule, intake)
        elif not any(f.source in sources and f.item == WHOLE_SOURCE for f in tally.failures):
            schedule.asked.update(schedule.queue(Budget(None)))
    # A host passes for one with Pith's routes if it served some, and never had an index.
    for host in hosts:
        source = sources[host.location]
        had_an_index = cached_shards(cache_of(source, intake.config))
        if source.is_kept_whole and (had_an_index or not host.has_served):
            tally.unlisted.append(source.location)


async def _index_of(source: Source, mirror: Mirror) -> Index | None:
    try:
        return await mirror.index()
    except (MissingError, DisagreementError) as error:
        if source.may_lack_index:
            return None
        raise TransportError(
            f"{routes.INDEX}: {error}. Check the address. "
            "A host that is not a pith-mirror needs a watchlist, or a category and --arxiv"
        ) from None


@contextmanager
def _failing_alone(source: Source, tally: Tally) -> Iterator[None]:
    try:
        yield
    except BudgetSpentError:
        raise
    except SourceError as error:
        tally.fail(source.location, WHOLE_SOURCE, error)


def _choose_pruned(intake: Intake, budget: Budget) -> list[str] | None:
    """What sync fetched and the whole config no longer wants. None if this run may not prune."""
    plan, tally = intake.plan, intake.tally
    if obstacle := _obstacle_to_pruning(plan, tally, budget):
        tally.notes.append(f"Refused to prune: {obstacle}.")
        return None
    held, gone = 0, []
    for paper in (edition.identity for edition in intake.folder.fetched()):
        held += 1
        if paper.suffix not in tally.offered and not plan.kept.has(paper):
            gone.append(paper.suffix)
    if is_too_many(len(gone), of=held, limit_percent=intake.config.prune_limit):
        reason = (
            f"refused to remove {len(gone)} of {held} fetched records, a suspiciously large share. "
            "If that is right, pass --prune-limit 100"
        )
        tally.fail("all sources", "prune", reason)
        return None
    return gone


def _obstacle_to_pruning(plan: Plan, tally: Tally, budget: Budget) -> str:
    if tally.failures:
        return "a source failed, so what it offers is not known"
    if budget.is_spent:
        return "the budget of requests is spent"
    if tally.unlisted:
        return f"{tally.unlisted[0]} may be a mirror to copy whole, whose index is missing for now"
    if plan.unasked:
        return f"mirror.toml copies {plan.unasked[0]} whole, and this run did not ask it"
    return ""


def _record(intake: Intake, pruned: Collection[str]) -> list[LogEntry]:
    if intake.plan.dry_run:
        return []
    entries, notes, failed = record_changes(intake.catalog, intake.config, pruned=pruned)
    if failed:
        intake.tally.fail("content", "history", notes.pop(0))
    intake.tally.notes += notes
    return entries


def _tell(intake: Intake, entries: list[LogEntry]) -> None:
    """This run's own updates count too, for a history that is off or lacked the record."""
    told, logged = [*entries], {entry.id for entry in entries if entry.change == "updated"}
    for suffix in sorted(intake.replaced.keys() - logged):
        after = intake.catalog.choice(suffix).winner.edition
        told.append(
            LogEntry(
                at=utc_now(),
                id=suffix,
                source=after.identity.versioned_id,
                change="updated",
                state_sha256=after.state_sha256,
                what=what_changed(intake.catalog, edition_key(intake.replaced[suffix]), after),
            )
        )
    for entry in told:
        if entry.is_alert:
            intake.progress.say(describe(entry))
