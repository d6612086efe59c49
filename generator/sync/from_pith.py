"""Asking paper by paper, of hosts that have Pith's routes and list nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import TypeVar

from ..content.editions import edition_of
from ..format import routes
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Accepted
from ..remote.errors import (
    BadDataError,
    DisagreementError,
    HostDownError,
    MissingError,
    RefusedError,
    SourceError,
    TransportError,
)
from ..remote.findings import decode_findings
from ..remote.pith import PithHost, refusal_as_failure, resolved_prefix
from ..remote.reader import for_each
from .budget import BudgetSpentError
from .run import Run
from .schedule import Question, Round
from .versions import rounds_for_every_version

# With fewer requests than this left for each at once, papers go one at a time. Otherwise a small
# budget could end in the middle of them all.
REQUESTS_KEPT_PER_PAPER = 16

Verified = TypeVar("Verified")
Route = Callable[[str], str]
_OTHER_ROUTES = routes.well_known, routes.record
_EVERY_ROUTE = routes.bundle, *_OTHER_ROUTES


async def ask_paper_by_paper(hosts: list[PithHost], run: Run) -> None:
    """Ask every host for each paper whose turn it is, until the budget is spent."""
    asker = _Asker(hosts, run)
    try:
        await asker.repair_damaged_records()
        await asker.work_through_rounds()
    finally:
        asker.fail_refused_papers()


async def look_after_published(hosts: list[PithHost], run: Run) -> None:
    """Ask for the findings of the published papers that no source has answered for in this run."""
    asked = set.intersection(*(run.asked_for_findings[host.location] for host in hosts))
    asker = _Asker(hosts, run)
    try:
        await asker.ask_for_findings(run.schedule.papers_to_look_after(run.listed_papers | asked))
    finally:
        asker.fail_refused_papers()


class _Asker:
    """Puts the papers to the hosts. A host that is down is dropped, and the others go on."""

    def __init__(self, hosts: list[PithHost], run: Run) -> None:
        self._hosts = hosts
        self._run = run
        self._results = run.results
        self._schedule = run.schedule
        self._concurrency = run.config.settings.sync.concurrency
        self._one_at_a_time = asyncio.Lock()
        self._had_a_turn: set[Identifier] = set()
        # Asked for, but of a host whose refusals may yet turn out to be a block.
        self._unconfirmed: list[Identifier] = []
        # For each refusal that was taken to mean "no such file", how to enter it as a failure.
        self._refusals: dict[PithHost, list[Callable[[], None]]] = {host: [] for host in hosts}

    async def repair_damaged_records(self) -> None:
        """Ask for each damaged record by its number, since it may be an earlier version."""
        for suffix in sorted(self._run.folder.damaged.difference(self._results.changes)):
            await self._ask(Identifier(prefix=suffix))

    async def work_through_rounds(self) -> None:
        run = self._run
        rounds = (
            rounds_for_every_version(run)
            if run.plan.wants_every_version
            else run.schedule.rounds(run.budget)
        )
        for round_ in rounds:
            await self._work_through(round_)
        await self._on_each_host(PithHost.require_not_blocking)
        self._confirm_asked()

    async def ask_for_findings(self, papers: list[Identifier]) -> None:
        """Ask for as many papers' integrity files as the budget covers, and for no record."""

        async def ask(paper: Identifier) -> None:
            question = Question(paper, predicted=(), held=(), is_watched=False)
            await self._on_each_host(
                lambda host: self._ask_findings(_Inquiry(question, host, self._run), paper.arxiv_id)
            )
            self._results.looked_at_again.add(paper.arxiv_id)
            self._run.progress.advance()

        # Requests that are under way when the budget ends would be made in vain.
        papers = papers[: int(min(len(papers), max(self._run.budget.left, 0) / len(self._hosts)))]
        if papers:
            self._run.progress.stage("Asking for the findings of other papers", len(papers))
            await for_each(papers, ask, self._concurrency)
            await self._on_each_host(PithHost.require_not_blocking)

    def fail_refused_papers(self) -> None:
        """Fail the papers that a host refused before it showed that it can answer 404."""
        for host, failures in self._refusals.items():
            for enter_failure in failures if host.answers_404 else ():
                enter_failure()

    async def _work_through(self, round_: Round) -> None:
        """Ask for the papers of a round that have had no turn yet."""
        papers = [paper for paper in round_.papers if paper not in self._had_a_turn]
        if not (papers and self._may_go_on(round_)):
            return
        is_first_round = not self._had_a_turn
        self._run.progress.stage("Asking for each paper", len(papers))
        try:
            in_time = takewhile(lambda _: self._may_go_on(round_), papers)
            await for_each(in_time, partial(self._take_turn, round_), self._concurrency)
        except BudgetSpentError:
            # Its turn counts, or it would go first on every run and leave nothing for the others.
            if (first := papers[0]) not in self._results.asked:
                self._schedule.too_costly.add(first)
                if is_first_round:
                    warning = f"The budget did not cover even the first paper, {first}."
                    self._results.warnings.append(warning)
            raise

    def _may_go_on(self, round_: Round) -> bool:
        return bool(self._hosts) and self._run.budget.left > round_.reserve

    async def _take_turn(self, round_: Round, identifier: Identifier) -> None:
        plenty = REQUESTS_KEPT_PER_PAPER * self._concurrency * len(self._refusals)
        if self._run.budget.left - round_.reserve >= plenty:
            await self._ask(identifier)
        else:
            async with self._one_at_a_time:
                if not self._may_go_on(round_):
                    return
                await self._ask(identifier)
                await self._on_each_host(PithHost.require_not_blocking)
        self._had_a_turn.add(identifier)
        self._unconfirmed.append(identifier)
        self._confirm_asked()
        self._run.progress.advance()

    async def _ask(self, identifier: Identifier) -> None:
        await self._on_each_host(partial(self._ask_host, self._schedule.question(identifier)))

    async def _ask_host(self, question: Question, host: PithHost) -> None:
        """Ask one host for a paper's records, and then for its findings."""
        identifier, inquiry = question.identifier, _Inquiry(question, host, self._run)

        def fail_record(error: SourceError) -> None:
            self._results.fail(host.location, identifier, error, identifier)

        await self._attempt(inquiry.fetch_records(), inquiry, fail_record)
        if arxiv_id := inquiry.paper_to_get_findings_of():
            await self._ask_findings(inquiry, arxiv_id)

    async def _ask_findings(self, inquiry: "_Inquiry", arxiv_id: str) -> None:
        """Ask a host for a paper's findings, unless this run has done so."""
        location = inquiry.host.location

        def fail(error: SourceError) -> None:
            self._results.fail_findings(location, f"arXiv:{arxiv_id}", error, arxiv_id)

        if arxiv_id not in (asked := self._run.asked_for_findings[location]):
            asked.add(arxiv_id)
            await self._attempt(inquiry.fetch_findings(arxiv_id), inquiry, fail)

    async def _attempt(
        self, requests: Awaitable[None], inquiry: "_Inquiry", fail: Callable[[SourceError], None]
    ) -> None:
        """Await some of an inquiry's requests, and note their failure or any refusal among them."""
        inquiry.refusal = None
        try:
            await requests
        except SourceError as error:
            fail(error)
        else:
            if inquiry.refusal:
                refused = partial(fail, refusal_as_failure(inquiry.refusal))
                self._refusals[inquiry.host].append(refused)

    async def _on_each_host(self, action: Callable[[PithHost], Awaitable[None]]) -> None:
        for host in list(self._hosts):
            try:
                await action(host)
            except (HostDownError, SourceError) as error:
                if host in self._hosts:
                    self._hosts.remove(host)
                    self._run.give_up_on(host.location, error)

    def _confirm_asked(self) -> None:
        """Count the papers so far as asked for, unless a host may only have been blocking us."""
        if self._hosts and not any(host.may_be_blocking for host in self._hosts):
            self._results.asked.update(self._unconfirmed)
            self._unconfirmed.clear()


class _Inquiry:
    """The requests that one host gets for one paper."""

    def __init__(self, question: Question, host: PithHost, run: Run) -> None:
        self._question = question
        self._identifier = question.identifier
        self.host = host
        self._run = run
        self._intake = run.intake
        # The suffixes, or the starts of them, under which a record has come.
        self._came: set[str] = set()
        if run.plan.wants_every_version and question.identifier.arxiv_id:
            versions = run.catalog.suffixes_of_paper(question.identifier.arxiv_id)
            self._came = run.sent_by[host.location].intersection(versions)
        self._taken: list[str] = []
        # The last refusal that was taken to mean "no such file".
        self.refusal: RefusedError | None = None

    async def fetch_records(self) -> None:
        """Look at each held version again, and take the latest that the host has.

        The likeliest requests go first, since the budget may end before the others.
        """
        if self._identifier.version and self._came.intersection(self._question.held):
            return
        await self._refresh_held_versions()
        # Going by the resolver takes two requests, however many versions the host lacks.
        if self._run.plan.wants_every_version or not self._question.predicted:
            if await self._fetch_named_record():
                return
            found = await self._fetch_latest_predicted()
        else:
            found = await self._fetch_latest_predicted()
            if not found:
                await self._fetch_named_record()
            elif self._question.is_watched and not self._identifier.version:
                await self._fetch_unpredicted_version()
        # Most papers of a field are not there, and every route would triple their cost.
        if self._question.is_watched:
            await self._try_other_routes(later_than=found)

    def paper_to_get_findings_of(self) -> str:
        """Return the paper's arXiv id if it is held now, or is watched by that id."""
        for suffix in (*self._question.held, *self._taken):
            if held := self._run.folder.held(suffix):
                return held.winner.edition.identity.arxiv_id
        return self._identifier.arxiv_id if self._question.is_watched else ""

    async def fetch_findings(self, arxiv_id: str) -> None:
        """Take the signed findings in a paper's integrity file. A missing file means none."""
        decode = partial(decode_findings, arxiv_id=arxiv_id, keyring=self._run.config.keyring)
        try:
            findings = await self._download(routes.integrity(arxiv_id), decode)
        except MissingError:
            return
        if self._question.is_watched:
            self._run.unsigned_blocks.setdefault(arxiv_id, []).append(findings.unsigned_block)
        self._intake.take_findings(arxiv_id, findings)

    async def _refresh_held_versions(self) -> None:
        for suffix in self._question.held:
            await self._fetch_record(suffix, _EVERY_ROUTE)

    async def _fetch_named_record(self) -> bool:
        """Fetch the record that the identifier or the resolver names. Tell whether it is new."""
        if prefix := self._identifier.prefix:
            return not self._is_held(prefix) and await self._fetch_record(prefix, _EVERY_ROUTE)
        try:
            prefix = resolved_prefix(await self._read(self._resolver_route()))
        except MissingError:
            return False
        return await self._fetch_resolved(prefix)

    async def _fetch_latest_predicted(self) -> str | None:
        """Try the numbers that arXiv's metadata predicts, and return the first that is there."""
        for suffix in self._question.predicted:
            if suffix in self._came:
                return suffix
            if not self._is_held(suffix) and await self._fetch_record(suffix, [routes.bundle]):
                return suffix
        return None

    async def _fetch_unpredicted_version(self) -> None:
        """Ask the resolver for a version that arXiv did not tell us of."""
        try:
            prefix = resolved_prefix(await self.host.read(self._resolver_route()))
        except SourceError:
            return  # Where numbers can be predicted, a host need have no resolver that works.
        await self._fetch_resolved(prefix)

    async def _try_other_routes(self, *, later_than: str | None) -> None:
        """Look for the predicted versions that have no bundle at the usual route."""
        for suffix in takewhile(lambda suffix: suffix != later_than, self._question.predicted):
            if not self._is_held(suffix) and await self._fetch_record(suffix, _OTHER_ROUTES):
                return

    async def _fetch_resolved(self, prefix: str) -> bool:
        """Fetch a record that the resolver named, and so must be there. Tell whether it is new."""
        if self._is_held(prefix):
            is_served = any(suffix.startswith(prefix) for suffix in self._came)
        else:
            is_served = await self._fetch_record(prefix, _EVERY_ROUTE)
        if not is_served:
            raise TransportError(f"the resolver names pith:{prefix}, which the host does not serve")
        return not self._is_held(prefix)

    async def _fetch_record(self, suffix: str, candidates: Iterable[Route]) -> bool:
        """Take a record from the first of these routes that has it. Tell whether any did."""
        for route in candidates:
            if suffix not in self._came:
                with suppress(MissingError):
                    self._take(await self._download(route(suffix), self._intake.verify))
                    self._came.add(suffix)
        return suffix in self._came

    def _take(self, accepted: Accepted) -> None:
        paper = accepted.identity
        if not self._identifier.names(paper.suffix, paper.arxiv_id, paper.version):
            raise BadDataError(
                f"the source sent another record: {paper.pith_number}, "
                f"which is arXiv:{paper.versioned_id}"
            )
        if self._run.plan.wanted.has(paper) or paper.suffix in self._run.folder.damaged:
            self._intake.take(edition_of(accepted), accepted)
            self._taken.append(paper.suffix)
            self._run.sent_by[self.host.location].add(paper.suffix)
        else:
            self._run.results.left_out(paper, "it is signed as a paper of another field")

    async def _download(self, route: str, verify: Callable[[bytes], Verified]) -> Verified:
        try:
            return verify(await self._read(route))
        except DisagreementError:
            # It was not even JSON, so the download may have broken off.
            return verify(await self._read(route))

    async def _read(self, route: str) -> bytes:
        try:
            return await self.host.read(route)
        except RefusedError as refusal:
            self.refusal = refusal
            raise

    def _is_held(self, prefix: str) -> bool:
        return any(suffix.startswith(prefix) for suffix in self._question.held)

    def _resolver_route(self) -> str:
        return routes.resolver(str(self._identifier).removeprefix("arXiv:"))
