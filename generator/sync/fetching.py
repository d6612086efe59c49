"""Taking what is new from each source, for `sync` and `check` alike."""

import asyncio
from contextlib import AsyncExitStack, suppress
from itertools import islice

from ..config.locations import is_url
from ..format import routes
from ..lists.watchlist import EMPTY
from ..remote.errors import (
    DisagreementError,
    HostDownError,
    MissingError,
    NotFoundError,
    SourceError,
    TransportError,
)
from ..remote.mirror import Mirror
from ..remote.pith import PithHost, is_pith_itself
from ..system.files import display_path
from .budget import BudgetSpentError
from .dropped import find_dropped
from .from_mirror import copy_folder, copy_mirror, had_an_index
from .from_pith import ask_paper_by_paper, look_after_published
from .harvest import Harvester
from .plan import DENIED, Source
from .results import WHOLE_SOURCE
from .run import Run


def fetch(run: Run) -> None:
    """Learn from arXiv, and take what is new from each source. `run.results` says how it went."""
    if run.plan.arxiv:
        Harvester(run).harvest()
        run.backlog.save()
    _note_inputs(run)
    _copy_folders(run)
    try:
        asyncio.run(_fetch_from_hosts(run))
    except BudgetSpentError:
        run.is_cut_short = True
    run.catalog.choose_again()


def _note_inputs(run: Run) -> None:
    """Note what is wrong with the reading lists and the saved metadata, and what is denylisted."""
    plan, results = run.plan, run.results
    for notice in plan.skipped:
        # An entry that names no paper is no fault, and would be mailed every night.
        notes = results.warnings if notice.reason == EMPTY else results.routine_notes
        notes.append(f"{notice.path}: {notice.reason}")
    for notice in plan.broken:
        results.fail("watchlist", notice.path, notice.reason)
    for identifier in filter(run.catalog.denylist.denies, plan.wanted.watched):
        results.denied(identifier, DENIED)
    results.warnings += [
        f"{display_path(path)} has a damaged line. It is dropped, and arXiv's lists are read anew."
        for path in sorted(run.backlog.damaged)
    ]
    if not plan.sources:
        is_archive = not run.config.settings.sync.enabled
        reason = "this mirror is an archive" if is_archive else "the watchlist names no paper"
        results.routine_notes.append(f"Nothing to fetch: {reason}.")


def _copy_folders(run: Run) -> None:
    for source in run.plan.sources:
        if source.is_scanned:
            try:
                copy_folder(source, run)
            except SourceError as error:
                run.results.fail_unread(source.location, WHOLE_SOURCE, error)


async def _fetch_from_hosts(run: Run) -> None:
    """Copy from the hosts that have an index, and then ask the others paper by paper."""
    results, pith_hosts = run.results, dict[Source, PithHost]()
    async with AsyncExitStack() as connections:
        for source in run.plan.sources:
            if source.is_scanned or source.location in run.hosts_given_up:
                continue
            opened = run.transport.open(source.location, on_request=run.budget.spend)
            mirror = Mirror(await connections.enter_async_context(opened), run.transport.clock)
            try:
                if host := await _copy_if_mirror(source, mirror, run):
                    pith_hosts[source] = host
            except (SourceError, HostDownError) as error:
                run.give_up_on(source.location, error)
        run.catalog.choose_again()
        if hosts := [host for source, host in pith_hosts.items() if source.may_lack_index]:
            await ask_paper_by_paper(hosts, run)
        elif not results.has_unread_source:
            # An index answers for every paper at once.
            results.asked.update(run.schedule.all_papers())
        run.is_cut_short = run.budget.is_spent
        _note_sources_without_index(pith_hosts, run)
        is_following = run.plan.looks_after_published and len(pith_hosts) < len(run.plan.sources)
        if is_following and not (results.has_unread_source or run.sources_without_index):
            run.catalog.choose_again()
            run.dropped = find_dropped(run, has_other_sources=bool(hosts))
        # A source that could not be read may list the very papers that would be asked for.
        hosts = [host for source, host in pith_hosts.items() if source.looks_after_published]
        if hosts and not results.has_unread_source:
            run.catalog.choose_again()
            with suppress(BudgetSpentError):
                await look_after_published(hosts, run)


def _note_sources_without_index(pith_hosts: dict[Source, PithHost], run: Run) -> None:
    """A host passes for one with Pith's routes if it served some, and never had an index."""
    for source, host in pith_hosts.items():
        if source.is_kept_whole and (had_an_index(source, run.config) or not host.has_served):
            run.sources_without_index.append(source.location)


async def _copy_if_mirror(source: Source, mirror: Mirror, run: Run) -> PithHost | None:
    """Copy from a host that has an index. Return one that has none, to be asked later."""
    try:
        if is_pith_itself(source.location):
            raise NotFoundError("Pith has none")
        index = await mirror.index()
    except (MissingError, DisagreementError) as error:
        host = PithHost(
            source.location,
            mirror,
            answers_404=isinstance(error, NotFoundError),
            known_routes=map(routes.bundle, islice(run.catalog.suffixes(), 1)),
        )
        if is_url(source.location) and await _can_do_without_index(source, host, run):
            return host
        raise TransportError(
            f"{routes.INDEX}: {error}. Check the address. "
            "A host that is not a pith-mirror needs a watchlist, or a category and --arxiv"
        ) from None
    await copy_mirror(source, mirror, index, run)
    return None


async def _can_do_without_index(source: Source, host: PithHost, run: Run) -> bool:
    """Tell whether there is something to ask of a host that lists nothing."""
    if source.may_lack_index or not source.looks_after_published:
        return source.may_lack_index
    # Asked only for findings, a wrong address or a broken mirror would seem to know of none.
    return is_pith_itself(source.location) or (
        not had_an_index(source, run.config) and await host.serves_a_known_file()
    )
