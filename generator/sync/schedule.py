"""Which papers a run asks for one by one, in what order, and why some did not come."""

import hashlib
import heapq
import math
from collections.abc import Iterator, Sequence
from datetime import date
from enum import IntEnum
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from ..catalog.listings import named_by
from ..format import routes
from ..history.recording import is_too_many
from ..protocol.arxiv import predicted_identity, version_numbers
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Identity
from ..remote.reader import HostDownError
from .backlog import Backlog
from .intake import Intake
from .plan import DENIED, Plan
from .report import WHOLE_SOURCE, Failure

# How many of a paper's latest versions get a predicted number.
PREDICTED_VERSIONS = 20

LONGEST_GAP_DAYS = 30

# Steps of this share of a circle leave the smallest gaps, however many are taken.
_GOLDEN_SHARE = 0.6180339887498949

LISTED_FIELD_PAPERS = 500

NEVER_CAME = "no source has it"
GONE = "it is held here, but its source no longer has it"
NOT_ASKED = "its turn has not come yet"


class Question(NamedTuple):
    """A paper, the numbers that its metadata predicts from the latest on, and those held of it."""

    identifier: Identifier
    predicted: Sequence[str]
    held: Sequence[str]
    is_watched: bool


class BudgetSpentError(HostDownError):
    """It ends the work on a source as a dead host does, but is no failure."""


class Budget:
    def __init__(self, requests: int | None) -> None:
        self.is_limited = requests is not None
        self.left: float = math.inf if requests is None else requests
        self._half = self.left / 2

    @property
    def is_spent(self) -> bool:
        return self.left <= 0

    @property
    def is_half_spent(self) -> bool:
        return self.is_limited and self.left <= self._half

    def spend(self) -> None:
        if self.is_spent:
            raise BudgetSpentError
        self.left -= 1

    def charge(self) -> None:
        """For a request that is made whatever is left."""
        self.left -= 1


class Urgency(IntEnum):
    NEVER_ASKED = 0
    DUE = 1
    NOT_DUE = 2


Turn = tuple[Urgency, float]


def turn(name: str, *, today: date, waiting_since: date | None) -> Turn:
    """A held or waiting paper's place in today's queue. Smaller goes first.

    A held paper is due daily. A waiting one is due about every Nth day, after N weeks of waiting.
    """
    if not waiting_since or (waited := (today - waiting_since).days) <= 7:
        return regular_turn(name, today=today, days_apart=1)
    return _turn(name, _turns_within(waited - 1), _turns_within(waited))


def regular_turn(name: str, *, today: date, days_apart: int) -> Turn:
    return _turn(name, (today.toordinal() - 1) / days_apart, today.toordinal() / days_apart)


def _turns_within(days: int) -> float:
    """It grows by 1/N a day after N weeks. Being one curve, it skips no turn as the gaps widen."""
    widest_from = 7 * LONGEST_GAP_DAYS
    return 7 * math.log(min(days, widest_from)) + max(days - widest_from, 0) / LONGEST_GAP_DAYS


def _turn(name: str, turns_by_yesterday: float, turns_by_today: float) -> Turn:
    """Each name has a point on a circle that moves on with every turn that it is due.

    So the names are due on different days, and all come to the front about equally often.
    """
    point = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) / 2**32
    laps = math.floor(turns_by_today + point)
    is_due = laps > math.floor(turns_by_yesterday + point)
    return Urgency.DUE if is_due else Urgency.NOT_DUE, (point + laps * _GOLDEN_SHARE) % 1


def name_of(identifier: Identifier) -> str:
    """What the backlog calls it."""
    return identifier.arxiv_id or str(identifier)


class Schedule:
    def __init__(self, backlog: Backlog, intake: Intake, budget: Budget, today: date) -> None:
        self.budget = budget
        self._backlog = backlog
        self._intake = intake
        self._catalog = intake.catalog
        self._wanted = intake.plan.wanted
        self._today = today
        # Those for which every source that works has given its answer.
        self.asked: set[Identifier] = set()
        # One that went first, and for which even that left too few requests.
        self.too_costly: set[Identifier] = set()
        for identifier in filter(intake.plan.filters.denies, intake.plan.wanted.watched):
            intake.tally.left_out[identifier] = DENIED

    def queue(self, budget: Budget) -> list[Identifier]:
        watched = [
            item for item in self._wanted.watched if not self._intake.plan.filters.denies(item)
        ]
        if not budget.is_limited:
            return [*watched, *self.field_papers()]
        turns = ((self.turn(item), item) for item in chain(watched, self.field_papers()))
        # What is left of the budget goes to the watched papers, even if it is not their day.
        due = (
            (position, item)
            for position, item in turns
            if position[0] != Urgency.NOT_DUE or item in self._wanted.watched
        )
        return [item for _, item in heapq.nsmallest(int(budget.left), due, key=itemgetter(0))]

    def field_papers(self) -> Iterator[Identifier]:
        """Each paper of a wanted field that is held or known to arXiv, unless it is watched."""
        if not self._wanted.fields:
            return
        known = (paper for paper in self._backlog.papers() if self._is_in_a_field(paper))
        only_held = (
            arxiv_id
            for arxiv_id in self._catalog.arxiv_ids()
            if not ((paper := self._backlog.paper(arxiv_id)) and self._is_in_a_field(paper))
            and any(map(self._is_in_a_field, self.held(Identifier(arxiv_id=arxiv_id))))
        )
        for arxiv_id in chain((paper.arxiv_id for paper in known), only_held):
            if (identifier := Identifier(arxiv_id=arxiv_id)) not in self._wanted.watched:
                yield identifier

    def held(self, identifier: Identifier) -> list[Identity]:
        return named_by(self._catalog, identifier)

    def first_asked(self, identifier: Identifier) -> str | None:
        return self._backlog.first_asked(name_of(identifier))

    def question(self, identifier: Identifier) -> Question:
        # A version is best predicted by a line from the time when it was the latest.
        lines = self._backlog.metadata(identifier.arxiv_id)
        predictions = [
            (
                version,
                version_numbers(line)[0] == version,
                position,
                predicted_identity(line, version).suffix,
            )
            for position, line in enumerate(lines)
            for version in version_numbers(line)[:PREDICTED_VERSIONS]
            if identifier.version in (None, version)
        ]
        return Question(
            identifier,
            predicted=list(dict.fromkeys(item[-1] for item in sorted(predictions, reverse=True))),
            held=[paper.suffix for paper in self.held(identifier) if self._wanted.has(paper)],
            is_watched=identifier in self._wanted.watched,
        )

    def remember(self) -> None:
        """Note since when each paper waits. Call it once the catalog has this run's records."""
        had_a_turn = self.asked | self.too_costly
        missing = {name_of(item) for item in had_a_turn if not self.held(item)}
        for name in map(name_of, had_a_turn):
            if name in missing:
                self._backlog.note_missing(name, str(self._today))
            else:
                self._backlog.note_held(name)

    def _is_in_a_field(self, paper: Identity) -> bool:
        return self._wanted.has_in_a_field(paper) and not self._intake.plan.filters.objection(paper)

    def turn(self, identifier: Identifier) -> Turn:
        first_asked, is_held = self.first_asked(identifier), bool(self.held(identifier))
        if first_asked == "" or not (first_asked or is_held):
            return Urgency.NEVER_ASKED, identifier not in self._wanted.watched
        since = date.fromisoformat(first_asked) if first_asked and not is_held else None
        return turn(str(identifier), today=self._today, waiting_since=since)


def note_absences(intake: Intake, schedule: Schedule) -> None:
    """Why each wanted paper that did not come did not. Some of them count as failures."""
    tally, waiting = intake.tally, intake.tally.waiting
    if not _has_every_answer(intake.plan, tally.failures):
        return
    absent = [identifier for identifier in tally.wanted.watched if identifier not in tally.found]
    for identifier in absent:
        if identifier not in tally.left_out and (reason := _reason(identifier, schedule)):
            if intake.config.settings.sync.missing == "fail" and identifier in schedule.asked:
                tally.fail("watchlist", identifier, reason)
            else:
                waiting.append(tally.absence(identifier, reason))
    tally.waiting_count, room = len(waiting), len(waiting) + LISTED_FIELD_PAPERS
    for identifier in schedule.field_papers():
        has_answer = identifier.arxiv_id in tally.papers_seen or identifier in tally.found
        if not has_answer and (reason := _reason(identifier, schedule)):
            tally.waiting_count += 1
            if len(waiting) < room or reason == GONE:
                waiting.append(tally.absence(identifier, reason))
    _require_most_still_there(sum(item.reason.endswith(GONE) for item in waiting), intake, schedule)


def _require_most_still_there(gone: int, intake: Intake, schedule: Schedule) -> None:
    """A source that has lost many papers has moved or broken, and waiting would hide that."""
    asked = sum(bool(schedule.held(item)) for item in schedule.asked) if gone else 0
    # One paper says little of its source, even if it was the only one asked for.
    if is_too_many(gone, of=max(asked, 2), limit_percent=intake.config.prune_limit):
        reason = (
            f"{gone} of the {asked} that were asked for have vanished, so they are no longer "
            "watched. Check the sources' addresses. If that is right, pass --prune-limit 100"
        )
        intake.tally.fail("all sources", "held papers", reason)


def _has_every_answer(plan: Plan, failures: list[Failure]) -> bool:
    """A source that failed may well have the paper."""
    sources = {source.location for source in plan.sources}
    return not any(
        failure.source in sources
        and failure.item.startswith((WHOLE_SOURCE, routes.INDEX, routes.SHARDS))
        for failure in failures
    )


def _reason(identifier: Identifier, schedule: Schedule) -> str:
    is_asked = identifier in schedule.asked
    if schedule.held(identifier):
        return GONE if is_asked else ""
    return NEVER_CAME if is_asked or schedule.first_asked(identifier) else NOT_ASKED
