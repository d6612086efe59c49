"""Going through the sources: first those that list their records, then paper by paper."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from ..config.locations import is_url
from ..format import routes
from ..format.index import Index
from ..protocol.identifiers import Identifier
from ..remote.mirror import read_index
from ..remote.reader import (
    DEPLOY_PAUSES_SECONDS,
    DisagreementError,
    HostDownError,
    MissingError,
    Reader,
    SourceError,
    TransportError,
    for_each,
)
from ..remote.transport import Transport
from ..system.cache import checksum
from .from_mirror import cached_shards, copy_folder, copy_mirror
from .from_pith import RoutedHost
from .intake import Intake
from .plan import Source
from .report import WHOLE_SOURCE, Failure
from .schedule import Agenda, Budget, BudgetSpentError

# With fewer requests than this left for each at once, papers go one at a time. Otherwise a small
# budget could end in the middle of them all.
REQUESTS_KEPT_FOR_A_PAPER = 16


class Fetcher:
    def __init__(
        self, intake: Intake, agenda: Agenda, *, cache: Path, transport: Transport, budget: Budget
    ) -> None:
        self._intake = intake
        self._agenda = agenda
        self._cache = cache
        self._transport = transport
        self._budget = budget
        self._hosts: list[RoutedHost] = []
        # Asked for, but of a host whose refusals may yet turn out to be a block.
        self._in_doubt: list[Identifier] = []
        self._has_lost_a_source = False

    def fetch(self, sources: list[Source]) -> None:
        for source in sources:
            if not is_url(source.location):
                with self._noting_failure(source.location):
                    copy_folder(source, cache=self._cache_of(source), intake=self._intake)
        with suppress(BudgetSpentError):
            asyncio.run(self._fetch_from_hosts([s for s in sources if is_url(s.location)]))

    async def _fetch_from_hosts(self, sources: list[Source]) -> None:
        async with AsyncExitStack() as stack:
            for source in sources:
                opened = self._transport.open(source.location, on_request=self._budget.spend)
                reader = await stack.enter_async_context(opened)
                with self._noting_failure(source.location):
                    await self._copy_if_listed(source, reader)
            self._intake.folder.catalog.choose_again()
            if self._hosts:
                await self._ask_in_turn()
                self._note_unlisted([source for source in sources if source.is_kept_whole])
            elif not self._has_lost_a_source:
                self._agenda.asked.update(self._agenda.queue(Budget(None)))

    async def _copy_if_listed(self, source: Source, reader: Reader) -> None:
        try:
            index = await self._settled_index(reader)
        except (MissingError, DisagreementError) as error:
            if not source.may_lack_index:
                raise TransportError(
                    f"{routes.INDEX}: {error}. Check the address. "
                    "A host that is not a pith-mirror needs a watchlist, or a category and --arxiv"
                ) from None
            self._hosts.append(RoutedHost(source.location, reader, self._intake))
        else:
            await copy_mirror(
                source,
                reader,
                index,
                cache=self._cache_of(source),
                transport=self._transport,
                intake=self._intake,
            )

    async def _settled_index(self, reader: Reader) -> Index:
        try:
            return await read_index(reader)
        except DisagreementError:
            await self._transport.pause(DEPLOY_PAUSES_SECONDS[0])
            return await read_index(reader)

    async def _ask_in_turn(self) -> None:
        intake, one_at_a_time = self._intake, asyncio.Lock()
        ample = REQUESTS_KEPT_FOR_A_PAPER * intake.concurrency * len(self._hosts)

        async def take_turn(identifier: Identifier) -> None:
            if self._budget.left >= ample:
                await self._ask(identifier)
            else:
                async with one_at_a_time:
                    await self._ask(identifier)
                    await self._settle_doubts()
            self._note_asked([identifier])
            intake.progress.advance()

        # No other question may lead to a damaged record, if it is an earlier version.
        for suffix in sorted(intake.folder.damaged.difference(intake.outcomes)):
            await self._ask(Identifier(prefix=suffix))
        queue = self._agenda.queue(self._budget)
        intake.progress.stage("Asking for each paper", len(queue))
        await for_each(takewhile(lambda _: self._hosts, queue), take_turn, intake.concurrency)
        await self._settle_doubts()
        self._note_asked([])

    async def _ask(self, identifier: Identifier) -> None:
        question = self._agenda.question(identifier)
        for host in list(self._hosts):
            with self._noting_failure(host.location):
                try:
                    await host.ask(question)
                except HostDownError:
                    raise
                except SourceError as error:
                    self._intake.found.add(identifier)
                    failure = Failure(host.location, str(identifier), str(error))
                    self._intake.failures.append(failure)

    async def _settle_doubts(self) -> None:
        for host in list(self._hosts):
            with self._noting_failure(host.location):
                await host.require_open()

    def _note_asked(self, identifiers: list[Identifier]) -> None:
        self._in_doubt += identifiers
        if self._hosts and not any(host.is_in_doubt for host in self._hosts):
            self._agenda.asked.update(self._in_doubt)
            self._in_doubt.clear()

    def _note_unlisted(self, sources: list[Source]) -> None:
        """A host passes for one with Pith's routes if it served some, and never had an index."""
        hosts = {host.location: host for host in self._hosts}
        for source in sources:
            host = hosts.get(source.location)
            if host and (not host.has_served or cached_shards(self._cache_of(source))):
                self._intake.unlisted.append(source.location)

    @contextmanager
    def _noting_failure(self, location: str) -> Iterator[None]:
        try:
            yield
        except BudgetSpentError:
            raise
        except SourceError as error:
            self._has_lost_a_source = True
            self._hosts = [host for host in self._hosts if host.location != location]
            failures = self._intake.failures
            if not any((f.source, f.item) == (location, WHOLE_SOURCE) for f in failures):
                failures.append(Failure(location, WHOLE_SOURCE, str(error)))

    def _cache_of(self, source: Source) -> Path:
        return self._cache / "sources" / checksum(os.fsencode(source.location)).hex()
