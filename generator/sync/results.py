"""What became of each record and each wanted paper in one run, which `sync` and `check` report."""

from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct

from ..errors import Notice
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Identity
from .plan import Wanted

WHOLE_SOURCE = "the whole source"


class Change(IntEnum):
    """What a run did to a record. If its sources led to different ones, the greatest counts."""

    UNCHANGED = 0
    UPDATED = 1
    ADDED = 2


class Outcome(IntEnum):
    """How a run ended for a wanted paper. If its sources differ, the greatest counts."""

    NOT_ASKED = 0
    ABSENT = 1
    LEFT_OUT = 2
    CAME = 3
    FAILED = 4


class Result(NamedTuple):
    """A wanted paper's outcome. One that was left out has the setting that did so, in words."""

    outcome: Outcome
    left_out_because: str = ""


class Failure(Struct, frozen=True):
    """Something that a source did not give. It is only ever shown, and decides nothing."""

    source: str
    item: str
    reason: str

    def __str__(self) -> str:
        return f"{self.item} ({self.source}): {self.reason}"


class Results:
    """Collects the sources' answers, and gives each wanted paper one result."""

    def __init__(self, wanted: Wanted) -> None:
        # By suffix: the records that came, and those that a filter or the denylist kept out.
        self.changes: dict[str, Change] = {}
        self.filtered: set[str] = set()
        # The arXiv ids of the papers that were held already, and that a source had.
        self.looked_at_again: set[str] = set()
        # The papers for which every source that works has given its answer.
        self.asked: set[Identifier] = set()
        self.failures: list[Failure] = []
        # Warnings are for the operator to act on. Routine notes may be the same every night.
        self.warnings: list[str] = []
        self.routine_notes: list[str] = []
        # Messages about the records that a followed mirror has dropped, each given only once.
        self.dropped: list[str] = []
        self.has_unread_source = False
        self._wanted = wanted
        self._answers: dict[Identifier, Result] = {}
        # The papers whose findings could not be read, and the paper of each Pith Number that came.
        self._papers_that_failed: set[str] = set()
        self._paper_of: dict[Identifier, str] = {}

    def result_of(self, identifier: Identifier) -> Result:
        """Return how the run has ended for a wanted paper."""
        unanswered = Outcome.ABSENT if identifier in self.asked else Outcome.NOT_ASKED
        result = self._answers.get(identifier, Result(unanswered))
        if self._paper_of.get(identifier, identifier.arxiv_id) in self._papers_that_failed:
            return Result(Outcome.FAILED)
        if self.has_unread_source and _unread_source_matters(identifier, result.outcome):
            return Result(Outcome.FAILED)
        return result

    def came(self, paper: Identity, change: Change) -> None:
        """Note that a source had this record."""
        self.changes[paper.suffix] = max(change, self.changes.get(paper.suffix, change))
        if self.changes[paper.suffix] is not Change.ADDED:
            self.looked_at_again.add(paper.arxiv_id)
        if identifiers := self._wanted.asking_for(paper):
            self._paper_of.update((item, paper.arxiv_id) for item in identifiers if item.prefix)
            self._answer(identifiers, Result(Outcome.CAME))

    def gained_findings(self, suffix: str) -> None:
        """Note that a held record's paper has a new separate event."""
        self.changes[suffix] = max(Change.UPDATED, self.changes.get(suffix, Change.UPDATED))

    def left_out(self, paper: Identity, reason: str) -> None:
        """Note that a source had this record, and that the settings keep it out."""
        self.filtered.add(paper.suffix)
        self._answer(self._wanted.asking_for(paper), Result(Outcome.LEFT_OUT, reason))

    def denied(self, identifier: Identifier, reason: str) -> None:
        """Note that a wanted paper is not asked for, since the settings would keep it out."""
        self._answer([identifier], Result(Outcome.LEFT_OUT, reason))

    def fail(self, source: str, item: object, reason: object, *papers: Identifier) -> None:
        """Note a failure, which fails the run and each of `papers`."""
        self.failures.append(Failure(source, str(item), str(reason)))
        self._answer(list(papers), Result(Outcome.FAILED))

    def fail_findings(self, source: str, item: object, reason: object, arxiv_id: str) -> None:
        """Note a failure to read a paper's findings, which fails every version of it."""
        self.fail(source, item, reason)
        self._papers_that_failed.add(arxiv_id)

    def fail_unread(self, source: str, item: object, reason: object) -> None:
        """Note a failure to read a source, or a part of it that may have held any paper."""
        self.fail(source, item, reason)
        self.has_unread_source = True

    def warn_of(self, notice: Notice) -> None:
        self.warnings.append(f"{notice.path}: {notice.reason}")

    def _answer(self, identifiers: list[Identifier], result: Result) -> None:
        """Give these papers a source's result, unless another source gave a greater one."""
        for identifier in identifiers:
            so_far = self._answers.get(identifier)
            if so_far is None or result.outcome >= so_far.outcome:
                self._answers[identifier] = result


def _unread_source_matters(identifier: Identifier, outcome: Outcome) -> bool:
    """Tell whether what could not be read may have held the paper, or a later version of it."""
    if outcome is Outcome.CAME:
        return not (identifier.prefix or identifier.version)
    return outcome is not Outcome.LEFT_OUT
