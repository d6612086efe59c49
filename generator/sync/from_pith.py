"""Asking paper by paper, of hosts that have Pith's routes and list nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile

from ..content.editions import edition_of
from ..format import routes
from ..protocol.canonical import BadJsonError, parse
from ..protocol.documents import text_at
from ..protocol.identifiers import Identifier, parse_identifier
from ..protocol.verdict import Accepted
from ..remote.reader import (
    BadDataError,
    DisagreementError,
    HostDownError,
    MissingError,
    Reader,
    RefusedError,
    SourceError,
    TransportError,
    for_each,
)
from .intake import Intake
from .report import WHOLE_SOURCE
from .schedule import BudgetSpentError, Question, Schedule

REFUSALS_BEFORE_A_CHECK = 40
# With fewer requests than this left for each at once, papers go one at a time. Otherwise a small
# budget could end in the middle of them all.
REQUESTS_KEPT_FOR_A_PAPER = 16

Route = Callable[[str], str]
_EVERY_ROUTE = routes.bundle, routes.well_known, routes.record


async def ask_in_turn(hosts: list["PithHost"], schedule: Schedule, intake: Intake) -> None:
    """Put each question of the schedule to every host. One that is down leaves `hosts`."""
    tally, budget, one_at_a_time = intake.tally, schedule.budget, asyncio.Lock()
    concurrency = intake.config.settings.sync.concurrency
    ample = REQUESTS_KEPT_FOR_A_PAPER * concurrency * len(hosts)
    # Asked for, but of a host whose refusals may yet turn out to be a block.
    in_doubt: list[Identifier] = []

    async def on_each_host(action: Callable[[PithHost], Awaitable[None]]) -> None:
        for host in list(hosts):
            try:
                await action(host)
            except BudgetSpentError:
                raise
            except SourceError as error:
                if host in hosts:
                    hosts.remove(host)
                    tally.fail(host.location, WHOLE_SOURCE, error)

    async def ask(identifier: Identifier) -> None:
        await on_each_host(partial(PithHost.ask, question=schedule.question(identifier)))

    def note_asked(*identifiers: Identifier) -> None:
        in_doubt.extend(identifiers)
        if hosts and not any(host.is_in_doubt for host in hosts):
            schedule.asked.update(in_doubt)
            in_doubt.clear()

    async def take_turn(identifier: Identifier) -> None:
        if budget.left >= ample:
            await ask(identifier)
        else:
            async with one_at_a_time:
                await ask(identifier)
                await on_each_host(PithHost.require_open)
        note_asked(identifier)
        intake.progress.advance()

    # No other question may lead to a damaged record, if it is an earlier version.
    for suffix in sorted(intake.folder.damaged.difference(tally.outcomes)):
        await ask(Identifier(prefix=suffix))
    queue = schedule.queue(budget)
    intake.progress.stage("Asking for each paper", len(queue))
    try:
        await for_each(takewhile(lambda _: hosts, queue), take_turn, concurrency)
    except BudgetSpentError:
        # Its turn counts, or it would go first on every run and leave nothing for the others.
        if queue[0] not in schedule.asked:
            schedule.too_costly.add(queue[0])
            tally.notes.append(f"The budget did not cover even the first paper, {queue[0]}.")
        raise
    await on_each_host(PithHost.require_open)
    note_asked()


class PithHost:
    """Tells a host that lacks a file from one that turns us away, since both may answer 403."""

    def __init__(self, location: str, reader: Reader, intake: Intake) -> None:
        self.location = location
        self._reader = reader
        self._intake = intake
        self._refusals: list[RefusedError] = []
        self._answers_404 = False
        self._served: str | None = None

    @property
    def is_in_doubt(self) -> bool:
        """Whether it has refused something, and served nothing since."""
        return bool(self._refusals)

    @property
    def has_served(self) -> bool:
        return self._served is not None

    async def ask(self, question: Question) -> None:
        """A failure of one paper is tallied. That of the whole host is raised."""
        try:
            await self._ask(question)
        except HostDownError:
            raise
        except SourceError as error:
            self._intake.tally.found.add(question.identifier)
            self._intake.tally.failed.add(question.identifier)
            self._intake.tally.fail(self.location, question.identifier, error)

    async def _ask(self, question: Question) -> None:
        """Look at each held version again, and take the latest that the host has.

        The likeliest requests go first, since the budget may end before the others.
        """
        identifier, came = question.identifier, set[str]()

        async def take(suffix: str, *choices: Route) -> bool:
            if suffix not in came and await self._take(identifier, suffix, choices):
                came.add(suffix)
            return suffix in came

        async def take_named(start: str) -> bool:
            is_new = start and not any(suffix.startswith(start) for suffix in question.held)
            return bool(is_new) and await take(start, *_EVERY_ROUTE)

        for suffix in question.held:
            await take(suffix, *_EVERY_ROUTE)
        # Going by the resolver takes two requests, however many versions the host lacks.
        by_resolver = self._intake.plan.is_one_off or not question.predicted
        if by_resolver and await take_named(identifier.prefix or await self._resolve(identifier)):
            return
        later = []
        for suffix in question.predicted:
            if suffix in came or (
                suffix not in question.held and await take(suffix, routes.bundle)
            ):
                # The host may also have a version that arXiv did not tell us of.
                if question.is_watched and not (identifier.version or by_resolver):
                    await take_named(await self._hint(identifier))
                break
            later.append(suffix)
        else:
            if not by_resolver:
                await take_named(await self._resolve(identifier))
        # Most papers of a field are not there, and every route would triple their cost.
        for suffix in later if question.is_watched else ():
            if suffix not in question.held and await take(suffix, *_EVERY_ROUTE[1:]):
                break

    async def require_open(self) -> None:
        """After refusals, the host must serve something, or they did not mean "no such file"."""
        if not self._refusals:
            return
        refusal = self._refusals[-1]
        held = map(routes.bundle, islice(self._intake.catalog.suffixes(), 1))
        for route in filter(None, (self._served, routes.MIRRORS, routes.SIGNING_KEY, *held)):
            with suppress(MissingError):
                await self._reader.read(route)
                self._refusals.clear()
                return
        raise HostDownError(f"the host refuses every request: {refusal}")

    async def _take(self, identifier: Identifier, suffix: str, choices: Iterable[Route]) -> bool:
        for route in choices:
            with suppress(MissingError):
                accepted = await self._document(route(suffix))
                paper = accepted.identity
                if not identifier.names(paper.suffix, paper.arxiv_id, paper.version):
                    raise BadDataError(
                        f"the source sent another record: {accepted.identity.pith_number}, "
                        f"which is arXiv:{paper.arxiv_id}v{paper.version}"
                    )
                if (
                    self._intake.plan.wanted.has(paper)
                    or paper.suffix in self._intake.folder.damaged
                ):
                    self._intake.take(edition_of(accepted), accepted)
                else:
                    self._intake.tally.leave_out(paper, "it is signed as a paper of another field")
                return True
        return False

    async def _document(self, route: str) -> Accepted:
        try:
            return self._intake.admit(await self._read(route))
        except DisagreementError:
            return self._intake.admit(await self._read(route))

    async def _hint(self, identifier: Identifier) -> str:
        """Where numbers can be predicted, a host need have no resolver that works."""
        try:
            return await self._resolve(identifier)
        except HostDownError:
            raise
        except SourceError:
            return ""

    async def _resolve(self, identifier: Identifier) -> str:
        try:
            data = await self._read(routes.resolver(str(identifier).removeprefix("arXiv:")))
        except MissingError:
            return ""
        with suppress(BadJsonError):
            named = parse_identifier(text_at(parse(data), "pith_number")[:100])
            if named and named.prefix:
                return named.prefix
        raise BadDataError("the resolver's reply has no pith_number")

    async def _read(self, route: str) -> bytes:
        try:
            data = await self._reader.read(route)
        except RefusedError as error:
            # Many servers refuse any path that starts with a dot.
            if not route.startswith("."):
                self._refusals.append(error)
                if len(self._refusals) >= REFUSALS_BEFORE_A_CHECK:
                    await self.require_open()
                if self._answers_404:
                    raise TransportError(f"refused: {error}") from None
            raise
        except MissingError:
            self._answers_404 = True
            raise
        self._refusals.clear()
        self._served = route
        return data
