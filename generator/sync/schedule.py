"""The papers that a run asks for one by one, in their order, and what became of each."""

import heapq
from collections.abc import Iterator
from datetime import date
from itertools import chain
from operator import itemgetter

from ..content.paper import Paper
from ..protocol.arxiv import predicted_suffix, version_numbers
from ..protocol.identifiers import Identifier
from .backlog import Backlog
from .budget import Budget
from .from_pith import Question
from .intake import Intake
from .turns import Urgency, turn
from .wanted import DENIED

# How many of a paper's latest versions get a predicted number.
PREDICTED_VERSIONS = 20


def name_of(identifier: Identifier) -> str:
    """What the backlog calls it."""
    return identifier.arxiv_id or str(identifier)


class Agenda:
    def __init__(self, backlog: Backlog, intake: Intake, today: date) -> None:
        self._backlog = backlog
        self._intake = intake
        self._catalog = intake.folder.catalog
        self._wanted = intake.wanted
        self._today = today
        # Those for which every source that works has given its answer.
        self.asked: set[Identifier] = set()
        for identifier in filter(intake.filters.denies, intake.wanted.watched):
            intake.left_out[identifier] = DENIED

    def queue(self, budget: Budget) -> list[Identifier]:
        watched = [item for item in self._wanted.watched if not self._intake.filters.denies(item)]
        if not budget.is_limited:
            return [*watched, *self.field_papers()]
        turns = ((self._turn(item), item) for item in chain(watched, self.field_papers()))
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

    def held(self, identifier: Identifier) -> list[Paper]:
        if identifier.prefix:
            records = self._catalog.starting_with(identifier.prefix)
        else:
            records = self._catalog.versions(identifier.arxiv_id)
        papers = (Paper.of(record.edition) for record in records)
        return [paper for paper in papers if identifier.version in (None, paper.version)]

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
                predicted_suffix(line, version),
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
        missing = {name_of(item) for item in self.asked if not self.held(item)}
        for name in map(name_of, self.asked):
            if name in missing:
                self._backlog.note_missing(name, str(self._today))
            else:
                self._backlog.note_held(name)

    def _is_in_a_field(self, paper: Paper) -> bool:
        return self._wanted.has_in_a_field(paper) and not self._intake.filters.objection(paper)

    def _turn(self, identifier: Identifier) -> tuple[Urgency, float]:
        first_asked, is_held = self.first_asked(identifier), bool(self.held(identifier))
        if first_asked == "" or not (first_asked or is_held):
            return Urgency.NEVER_ASKED, identifier not in self._wanted.watched
        since = date.fromisoformat(first_asked) if first_asked and not is_held else None
        return turn(str(identifier), today=self._today, waiting_since=since)
