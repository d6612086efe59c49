"""Learning from arXiv which papers a field has, and what predicts their numbers."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from ..config.locations import is_url
from ..config.scope import Scope, has_other_names, usual_spelling
from ..content.arxiv import Harvest
from ..errors import Notice
from ..old_data import WITH_OTHER_NAMES
from ..protocol.arxiv import Metadata, predicted_identity
from ..protocol.identifiers import Identifier
from ..remote import oai
from ..remote.errors import HostDownError, SourceError
from ..remote.reader import Reader
from ..remote.snapshot import read_snapshot
from .backlog import Backlog
from .plan import Wanted
from .results import WHOLE_SOURCE, Change
from .run import Run
from .schedule import Turn, Urgency, regular_turn

WATCHED = "watched"
# To spare git, changes to papers that we do not want move a harvest's day on only once they fill
# more than a page, and then only this seldom.
QUIET_DAYS = 7
# A list can miss a change, so each watched paper is asked for again this often. That is twice in
# 30 days, in case one run fails, and on another day of the week each time.
RECHECK_DAYS = 13
_AT_ONCE = Turn(Urgency.NEVER_ASKED)


def harvest_of(category: str, field: Scope) -> Harvest:
    """Return the harvest that lists one category of a field, in that field's years."""
    ending = WITH_OTHER_NAMES if has_other_names(category) else ""
    return Harvest(category, (",".join(field.years) or "all") + ending)


def forget_unwanted(backlog: Backlog, kept: Wanted) -> None:
    """Drop from the backlog the papers that are no longer wanted.

    A harvest goes with its papers, so that it starts anew if they are wanted again.
    """
    names = kept.arxiv_ids | {str(identifier) for identifier in kept.watched}
    backlog.keep_only(lambda name, paper: name in names or bool(paper and kept.has(paper)))
    needed = {harvest_of(category, field) for field in kept.fields for category in field.categories}
    needed.update(_harvests_of_watched(backlog, kept))
    backlog.harvests = {item: day for item, day in backlog.harvests.items() if item in needed}


class Harvester:
    """Reads arXiv's metadata of the wanted papers into the backlog."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._plan = run.plan
        self._wanted = run.plan.wanted
        self._backlog = run.backlog
        self._schedule = run.schedule
        self._budget = run.budget
        self._results = run.results
        self._progress = run.progress
        self._transport = run.transport
        self._today = run.transport.clock.today()
        self._held_or_watched = {*run.catalog.arxiv_ids(), *self._wanted.arxiv_ids}

    def harvest(self) -> None:
        """Read the service or the snapshot that the plan names, keeping what precedes a failure."""
        if self._held_or_watched or self._wanted.fields:
            self._read(self._ask_for_all)

    def harvest_new_numbers(self) -> None:
        """Read the metadata of the papers that are watched by Pith Number, and have just come."""
        changes = self._results.changes
        came = {
            paper.arxiv_id
            for item in self._wanted.watched
            for paper in (self._schedule.held(item) if item.prefix else ())
            if changes.get(paper.suffix) is Change.ADDED and not self._backlog.paper(paper.arxiv_id)
        }
        if came and self._plan.arxiv not in self._run.hosts_given_up:
            self._read(lambda service, url: self._get_papers(service, url, sorted(came)))

    def _read(self, ask: Callable[[Reader, str], Awaitable[None]]) -> None:
        """Read the snapshot, or put the questions of `ask` to the service."""
        location = self._plan.arxiv

        async def ask_service() -> None:
            # A list is never cut short by the budget, since its token would not last a day.
            async with self._transport.open_slowly(
                location,
                seconds_per_request=oai.SECONDS_PER_REQUEST,
                on_request=self._budget.overdraw,
            ) as service:
                await ask(service, location)

        try:
            if is_url(location):
                asyncio.run(ask_service())
            else:
                self._read_snapshot(Path(location))
        except (SourceError, HostDownError) as error:
            self._run.hosts_given_up.add(location)
            self._results.fail(location, WHOLE_SOURCE, error)

    def _read_snapshot(self, path: Path) -> None:
        def may_be_wanted(arxiv_id: str, categories: list[str]) -> bool:
            return arxiv_id in self._held_or_watched or any(
                field.has_category(categories) for field in self._wanted.fields
            )

        for item in read_snapshot(path, may_be_wanted, self._progress):
            if isinstance(item, Notice):
                self._results.warn_of(item)
            else:
                self._learn(item)

    async def _ask_for_all(self, service: Reader, url: str) -> None:
        """List the fields' changes, then the watched papers that are due, then their categories."""
        fields = self._wanted.fields
        # A paper cannot have changed before the year in which it was submitted.
        starts = {
            harvest_of(category, field): f"{field.years[0]}-01-01" if field.years else ""
            for field in fields
            for category in field.categories
        }
        await self._list_in_turn(service, url, starts)
        await self._get_papers(service, url, self._due_watched())
        if not self._plan.lists_watched_categories:
            return
        # A day's changes in their categories cost fewer requests than each paper again.
        starts = {
            harvest: str(self._today - timedelta(days=1))
            for harvest in _harvests_of_watched(self._backlog, self._wanted)
            if not any(field.has_category([harvest.category]) for field in fields)
        }
        await self._list_in_turn(service, url, starts)

    async def _list_in_turn(self, service: Reader, url: str, starts: dict[Harvest, str]) -> None:
        """List each harvest from its first day in `starts`, using at most half of the budget."""

        def turn(harvest: Harvest) -> Turn:
            return regular_turn(" ".join(harvest), today=self._today, days_apart=1)

        for harvest in sorted(starts, key=turn) if self._budget.is_limited else starts:
            if self._budget.is_half_spent:
                break
            with self._noting_failure(url, f"the list of {usual_spelling(harvest.category)}"):
                await self._list(service, harvest, start=starts[harvest])

    async def _list(self, service: Reader, harvest: Harvest, *, start: str) -> None:
        """Read a category's changes since its last harvest, and note the day to go on from."""
        self._progress.stage(f"Asking arXiv for {harvest.category}")
        harvests = self._backlog.harvests
        last, days, has_news = harvests.get(harvest, ""), list[str](), False
        async for page in oai.list_records(service, harvest.category, last or start):
            if last > page.day:
                self._backlog.drop_damaged(harvest)
                await self._list(service, harvest, start=start)
                return
            days.append(page.day)
            has_news |= sum(map(self._learn, page.records)) > 0
            for notice in page.unreadable:
                self._results.warn_of(notice)
            self._progress.advance(len(page.records))
            if page.reached and not page.is_last:
                harvests[harvest] = page.reached
        is_stale = last <= str(date.fromisoformat(days[0]) - timedelta(days=QUIET_DAYS))
        harvests[harvest] = days[0] if not last or has_news or (days[1:] and is_stale) else last

    async def _get_papers(self, service: Reader, url: str, due: list[str]) -> None:
        """Ask for each of these papers, using at most half of the budget left."""
        self._progress.stage("Asking arXiv for the watched papers", len(due))
        spared = self._budget.left / 2 if self._budget.is_limited else 0
        for arxiv_id in due:
            if self._budget.left <= spared:
                break
            with self._noting_failure(url, f"arXiv:{arxiv_id}"):
                if metadata := await oai.get_record(service, arxiv_id):
                    self._learn(metadata)
            self._progress.advance()

    def _due_watched(self) -> list[str]:
        """Return the watched papers that are unknown, or may have a version that no list gave."""
        # A reading list may name a held paper by a DOI that only its damaged line had.
        lost = filter(self._backlog.may_have_lost, sorted(self._held_or_watched))
        turns: dict[str, Turn] = dict.fromkeys(lost if self._backlog.damaged else (), _AT_ONCE)
        for item in self._wanted.watched:
            if not (name := self._arxiv_id_of(item)) or self._run.catalog.denylist.denies(item):
                continue
            if not self._backlog.paper(name):
                is_rationed = self._budget.is_limited
                turns[name] = self._schedule.turn(item) if is_rationed else _AT_ONCE
            elif not item.version:
                turns[name] = regular_turn(name, today=self._today, days_apart=RECHECK_DAYS)
        due = (name for name, turn in turns.items() if turn.urgency != Urgency.NOT_DUE)
        return sorted(due, key=turns.__getitem__)

    def _arxiv_id_of(self, item: Identifier) -> str:
        """Return a watched paper's arXiv id, or "" for a Pith Number whose record is not held."""
        return item.arxiv_id or next((paper.arxiv_id for paper in self._schedule.held(item)), "")

    @contextmanager
    def _noting_failure(self, url: str, item: str) -> Iterator[None]:
        """Enter a failure of one item in the results, and go on with the others."""
        try:
            yield
        except SourceError as error:
            self._results.fail(url, item, error)

    def _learn(self, metadata: Metadata) -> bool:
        """Keep a paper's metadata if the paper concerns us, and tell whether it was news."""
        paper = predicted_identity(metadata)
        is_ours = paper.arxiv_id in self._held_or_watched or self._wanted.has(paper)
        # Another run's papers are kept current too, since the day of this harvest moves on.
        if is_ours or self._backlog.paper(paper.arxiv_id):
            return self._backlog.learn(metadata, paper)
        return False


def _harvests_of_watched(backlog: Backlog, wanted: Wanted) -> list[Harvest]:
    """Return a harvest for the primary category of each watched paper."""
    papers = filter(None, map(backlog.paper, wanted.arxiv_ids))
    return sorted({Harvest(paper.categories[0].lower(), WATCHED) for paper in papers})
