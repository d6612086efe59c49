"""Learning from arXiv which papers a field has, and what predicts their numbers."""

import asyncio
from datetime import date, timedelta
from pathlib import Path

from ..config.locations import is_url
from ..config.scope import Scope
from ..content.arxiv import Harvest
from ..errors import Notice
from ..protocol.arxiv import Metadata, predicted_identity
from ..remote import oai
from ..remote.reader import BadDataError, Reader, SourceError
from ..remote.snapshot import read_snapshot
from ..remote.transport import Transport
from .backlog import Backlog
from .intake import Intake
from .plan import Wanted
from .report import WHOLE_SOURCE
from .schedule import Budget

WATCHED = "watched"
# To spare git, changes to papers that we do not want move a harvest's day on only once they fill
# more than a page, and then only this seldom.
QUIET_DAYS = 7


def harvest_of(category: str, field: Scope) -> Harvest:
    return Harvest(category, ",".join(field.years) or "all")


def forget_unwanted(backlog: Backlog, kept: Wanted) -> None:
    """A harvest goes with its papers, so that it starts anew if they are wanted again."""
    names = kept.arxiv_ids | {str(identifier) for identifier in kept.watched}
    backlog.keep_only(lambda name, paper: name in names or bool(paper and kept.has(paper)))
    needed = {harvest_of(category, field) for field in kept.fields for category in field.categories}
    needed.update(_watching(backlog, kept))
    backlog.harvests = {item: day for item, day in backlog.harvests.items() if item in needed}


class Harvester:
    def __init__(self, backlog: Backlog, intake: Intake, *, budget: Budget, today: date) -> None:
        self._backlog = backlog
        self._intake = intake
        self._wanted = intake.plan.wanted
        self._budget = budget
        self._today = today
        self._held_or_watched = {*intake.catalog.arxiv_ids(), *intake.plan.wanted.arxiv_ids}

    def harvest(self, location: str, transport: Transport) -> None:
        """What came before a failure is kept, and the day of its harvest stays as it was."""
        try:
            if is_url(location):
                asyncio.run(self._ask_service(location, transport))
            else:
                self._read_snapshot(Path(location))
        except SourceError as error:
            self._intake.tally.fail(location, WHOLE_SOURCE, error)

    def _read_snapshot(self, path: Path) -> None:
        def may_be_wanted(arxiv_id: str, categories: list[str]) -> bool:
            return arxiv_id in self._held_or_watched or any(
                field.has_category(categories) for field in self._wanted.fields
            )

        for item in read_snapshot(path, may_be_wanted, self._intake.progress):
            if isinstance(item, Notice):
                self._intake.tally.note(item)
            else:
                self._learn(item)

    async def _ask_service(self, url: str, transport: Transport) -> None:
        # A list is never cut short by the budget, since its token would not last until tomorrow.
        async with transport.open_slowly(
            url, seconds_a_request=oai.SECONDS_A_REQUEST, on_request=self._budget.charge
        ) as service:
            fields = self._wanted.fields
            # A paper cannot have changed before the year in which it was submitted.
            starts = {
                harvest_of(category, field): f"{field.years[0]}-01-01" if field.years else ""
                for field in fields
                for category in field.categories
            }
            for harvest, start in starts.items():
                await self._list(service, harvest, start=start)
            await self._get_watched(service, url)
            # A day's changes in their categories cost fewer requests than each paper again.
            for harvest in _watching(self._backlog, self._wanted):
                is_covered = any(field.has_category([harvest.category]) for field in fields)
                if not (is_covered or self._budget.is_spent):
                    await self._list(service, harvest, start=str(self._today - timedelta(days=1)))

    async def _list(self, service: Reader, harvest: Harvest, *, start: str) -> None:
        self._intake.progress.stage(f"Asking arXiv for {harvest.category}")
        last = self._backlog.harvests.get(harvest)
        days, has_news = [], False
        async for page in oai.list_records(service, harvest.category, last or start):
            days.append(_date(page.day))
            has_news |= sum(map(self._learn, page.records)) > 0
            for notice in page.unreadable:
                self._intake.tally.note(notice)
            self._intake.progress.advance(len(page.records))
        if not last or has_news or (len(days) > 1 and (days[0] - _date(last)).days >= QUIET_DAYS):
            self._backlog.harvests[harvest] = str(days[0])

    async def _get_watched(self, service: Reader, url: str) -> None:
        denies = self._intake.plan.filters.denies
        named = (item.arxiv_id for item in self._wanted.watched if not denies(item))
        unknown = [name for name in dict.fromkeys(named) if name and not self._backlog.paper(name)]
        self._intake.progress.stage("Asking arXiv for the watched papers", len(unknown))
        spared = self._budget.left / 2 if self._budget.is_limited else 0
        for arxiv_id in unknown:
            if self._budget.left <= spared:
                break
            try:
                if metadata := await oai.get_record(service, arxiv_id):
                    self._learn(metadata)
            except BadDataError as error:
                self._intake.tally.fail(url, f"arXiv:{arxiv_id}", error)
            self._intake.progress.advance()

    def _learn(self, metadata: Metadata) -> bool:
        paper = predicted_identity(metadata)
        is_ours = paper.arxiv_id in self._held_or_watched or self._wanted.has(paper)
        # Another run's papers are kept current too, since the day of this harvest moves on.
        if is_ours or self._backlog.paper(paper.arxiv_id):
            return self._backlog.learn(metadata, paper)
        return False


def _watching(backlog: Backlog, wanted: Wanted) -> list[Harvest]:
    papers = filter(None, map(backlog.paper, wanted.arxiv_ids))
    return sorted({Harvest(paper.categories[0].lower(), WATCHED) for paper in papers})


def _date(day: str) -> date:
    try:
        return date.fromisoformat(day)
    except ValueError:
        raise BadDataError(f"arXiv gave the day as {day}") from None
