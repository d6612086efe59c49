"""Which papers a run asks for one by one, and in what order when its requests are limited."""

import hashlib
import math
from collections.abc import Container, Iterator, Sequence
from datetime import date
from enum import Enum, IntEnum, auto
from itertools import chain, filterfalse
from operator import itemgetter
from typing import NamedTuple

from ..catalog.listings import named_by
from ..catalog.scan import OpenCatalog
from ..protocol.arxiv import predicted_identity, version_numbers
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Identity
from .backlog import Backlog
from .budget import Budget
from .plan import Plan

# How many of a paper's latest versions get a predicted number.
PREDICTED_VERSIONS = 20

LONGEST_GAP_DAYS = 30

# How many published papers a run asks about that nothing else made it ask for.
LOOKED_AFTER_PER_RUN = 1000

# Steps of this share of a circle leave the smallest gaps, however many are taken.
_GOLDEN_SHARE = 0.6180339887498949


class Question(NamedTuple):
    """What a host is to be asked about one paper."""

    identifier: Identifier
    # The suffixes that arXiv's metadata predicts, from the latest version on.
    predicted: Sequence[str]
    # The suffixes of the versions that are held.
    held: Sequence[str]
    # A list or the command line names it, so it is not just one of a field.
    is_watched: bool


class Urgency(IntEnum):
    NEVER_ASKED = 0
    DUE = 1
    NOT_DUE = 2


class Turn(NamedTuple):
    """A place in today's queue. The smaller goes first."""

    urgency: Urgency
    position: float = 0


class Group(Enum):
    """The papers that share one claim on a limited budget."""

    NEW_WATCHED = auto()
    WATCHED = auto()
    # Papers of a field, which are held or have yet to come.
    HELD = auto()
    FILL = auto()
    # Watched papers that have waited so long that they are not asked for daily.
    WATCHED_NOT_DUE = auto()


class Round(NamedTuple):
    """Papers to ask for in order, for as long as the budget has more than `reserve` left."""

    papers: list[Identifier]
    reserve: float = 0


def turn(name: str, *, today: date, waiting_since: date | None) -> Turn:
    """Return a held or waiting paper's place in today's queue.

    A held paper is due daily. A waiting one is due about every Nth day, after N weeks of waiting.
    """
    if not waiting_since or (waited := (today - waiting_since).days) <= 7:
        return regular_turn(name, today=today, days_apart=1)
    return _turn(name, _turns_within(waited - 1), _turns_within(waited))


def regular_turn(name: str, *, today: date, days_apart: int) -> Turn:
    """Return the place in today's queue of something that is due every so many days."""
    return _turn(name, (today.toordinal() - 1) / days_apart, today.toordinal() / days_apart)


def _turns_within(days: int) -> float:
    """Return how many turns a paper has had after waiting so many days.

    It grows by 1/N a day after N weeks. Being one curve, it skips no turn as the gaps widen.
    """
    widest_from = 7 * LONGEST_GAP_DAYS
    return 7 * math.log(min(days, widest_from)) + max(days - widest_from, 0) / LONGEST_GAP_DAYS


def _turn(name: str, turns_by_yesterday: float, turns_by_today: float) -> Turn:
    """Place a name in today's queue, with no stored state.

    Each name has a point on a circle, which moves on with every turn that it is due. So the names
    are due on different days, and all come to the front about equally often.
    """
    point = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) / 2**32
    laps = math.floor(turns_by_today + point)
    is_due = laps > math.floor(turns_by_yesterday + point)
    return Turn(Urgency.DUE if is_due else Urgency.NOT_DUE, (point + laps * _GOLDEN_SHARE) % 1)


class Schedule:
    """Orders the wanted papers of one run, and says what to ask about each."""

    def __init__(self, plan: Plan, catalog: OpenCatalog, backlog: Backlog, today: date) -> None:
        self._wanted = plan.wanted
        self._filters = plan.filters
        self._catalog = catalog
        self._backlog = backlog
        self._today = today
        # A paper that went first in its round, and for which even that left too few requests.
        self.too_costly: set[Identifier] = set()

    def all_papers(self) -> Iterator[Identifier]:
        """Yield the watched papers that are not denylisted, and then those of the fields."""
        watched = filterfalse(self._catalog.denylist.denies, self._wanted.watched)
        return chain(watched, self.field_papers())

    def rounds(self, budget: Budget) -> Iterator[Round]:
        """Yield the papers to ask for, each round once the one before it is over.

        Watched papers go first. Filling a field then gets half of what is left, so that its held
        papers are still looked at, and afterwards whatever those did not need.
        """
        if not budget.is_limited:
            yield Round(list(self.all_papers()))
            return
        queues = self._queues(fill_length=int(budget.left))
        yield Round(queues[Group.NEW_WATCHED] + _in_rotation(queues[Group.WATCHED], self._today))
        yield Round(queues[Group.FILL], reserve=budget.left / 2 if queues[Group.HELD] else 0)
        yield Round(_in_rotation(queues[Group.HELD], self._today))
        yield Round(queues[Group.FILL])
        yield Round(queues[Group.WATCHED_NOT_DUE])

    def papers_to_look_after(self, answered: Container[str]) -> list[Identifier]:
        """Return today's share of the published papers whose arXiv ids are not in `answered`."""
        others = (name for name in self._catalog.arxiv_ids() if name not in answered)
        papers = [Identifier(arxiv_id=arxiv_id) for arxiv_id in others]
        return _in_rotation(papers, self._today)[:LOOKED_AFTER_PER_RUN]

    def field_papers(self) -> Iterator[Identifier]:
        """Yield each paper of a wanted field that is held or known to arXiv, and is not watched."""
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
        """Return the held records that an identifier names."""
        return named_by(self._catalog, identifier)

    def waiting_since(self, identifier: Identifier) -> date | None:
        """Return the day on which the sources were first found to lack a paper, if they were."""
        wait = self._backlog.wait_of(_backlog_name(identifier))
        return wait.first_asked if wait else None

    def turn(self, identifier: Identifier) -> Turn:
        """Return a paper's place in today's queue."""
        wait = self._backlog.wait_of(_backlog_name(identifier))
        is_held = bool(self.held(identifier))
        is_new = wait.first_asked is None if wait else not is_held
        if is_new:
            return Turn(Urgency.NEVER_ASKED)
        since = wait.first_asked if wait and not is_held else None
        return turn(str(identifier), today=self._today, waiting_since=since)

    def question(self, identifier: Identifier) -> Question:
        """Return what a host is to be asked about a paper."""
        return Question(
            identifier,
            predicted=self._predicted_suffixes(identifier),
            held=[paper.suffix for paper in self.held(identifier) if self._wanted.has(paper)],
            is_watched=identifier in self._wanted.watched,
        )

    def note_waiting(self, asked: set[Identifier]) -> None:
        """Note in the backlog since when each paper waits, once the catalog has the new records."""
        had_a_turn = asked | self.too_costly
        missing = {_backlog_name(item) for item in had_a_turn if not self.held(item)}
        for name in map(_backlog_name, had_a_turn):
            if name in missing:
                self._backlog.note_missing(name, self._today)
            else:
                self._backlog.note_held(name)

    def _queues(self, *, fill_length: int) -> dict[Group, list[Identifier]]:
        """Return the papers of each group, in order of their turns."""
        queues: dict[Group, list[tuple[Turn, Identifier]]] = {group: [] for group in Group}
        fill = queues[Group.FILL]
        for identifier in self.all_papers():
            place = self.turn(identifier)
            if group := self._group_of(identifier, place):
                queues[group].append((place, identifier))
            if len(fill) > 2 * fill_length:  # A field may have a million papers to come.
                fill[:] = sorted(fill, key=itemgetter(0))[:fill_length]
        return {
            group: [identifier for _, identifier in sorted(queue, key=itemgetter(0))]
            for group, queue in queues.items()
        }

    def _group_of(self, identifier: Identifier, place: Turn) -> Group | None:
        """Return a paper's group. A field's paper that is not due has none."""
        is_watched = identifier in self._wanted.watched
        if place.urgency is Urgency.NOT_DUE:
            return Group.WATCHED_NOT_DUE if is_watched else None
        if is_watched:
            return Group.NEW_WATCHED if place.urgency is Urgency.NEVER_ASKED else Group.WATCHED
        return Group.HELD if place.urgency is Urgency.DUE and self.held(identifier) else Group.FILL

    def _predicted_suffixes(self, identifier: Identifier) -> list[str]:
        predictions = []
        for recency, line in enumerate(self._backlog.metadata(identifier.arxiv_id)):
            versions = version_numbers(line)[:PREDICTED_VERSIONS]
            for version in versions:
                if identifier.version in (None, version):
                    # A version is best predicted by a line from the time when it was the latest.
                    likelihood = version, version == versions[0], recency
                    predictions.append((likelihood, predicted_identity(line, version).suffix))
        return list(dict.fromkeys(suffix for _, suffix in sorted(predictions, reverse=True)))

    def _is_in_a_field(self, paper: Identity) -> bool:
        is_kept_out = self._catalog.denylist.denies_record(paper) or self._filters.objection(paper)
        return self._wanted.has_in_a_field(paper) and not is_kept_out


def _in_rotation(papers: list[Identifier], today: date) -> list[Identifier]:
    """Return papers in a fixed circle that starts at another place each day, with no stored state.

    If each day gets through one Nth of them, none waits longer than about 2N days.
    """
    circle = sorted(papers, key=str)
    start = int(len(circle) * (today.toordinal() * _GOLDEN_SHARE % 1))
    return circle[start:] + circle[:start]


def _backlog_name(identifier: Identifier) -> str:
    return identifier.arxiv_id or str(identifier)
