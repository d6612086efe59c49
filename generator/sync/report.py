"""The tally of a sync as it runs, and the report that it ends with."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from ..errors import Notice
from ..format.log.entries import LogEntry
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Identity
from .plan import Wanted

WHOLE_SOURCE = "the whole source"
# Of two outcomes for one record, the later in this list counts.
Outcome = Literal["unchanged", "updated", "added"]


class Failure(Struct, frozen=True):
    source: str
    item: str
    reason: str


class Absence(Struct, frozen=True):
    """A wanted paper that did not come, by its key in a reading list if it has one."""

    item: str
    reason: str


@dataclass
class Tally:
    """What has become of each paper so far in a run."""

    wanted: Wanted
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    filtered: set[str] = field(default_factory=set)
    # The watched papers that came or failed, and those that were kept out, with the reason.
    found: set[Identifier] = field(default_factory=set)
    left_out: dict[Identifier, str] = field(default_factory=dict)
    # The watched papers for which some answer failed.
    failed: set[Identifier] = field(default_factory=set)
    # The arXiv ids of which a source had any version.
    papers_seen: set[str] = field(default_factory=set)
    # What the sources that are kept whole list.
    offered: set[str] = field(default_factory=set)
    # Such sources that gave no index, and may only be out of order.
    unlisted: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    # What the operator should hear of, and what is no fault and may be said every night.
    notes: list[str] = field(default_factory=list)
    routine: list[str] = field(default_factory=list)

    def count(self, paper: Identity, outcome: Outcome) -> None:
        self.papers_seen.add(paper.arxiv_id)
        self.found.update(self.wanted.naming(paper))
        so_far = self.outcomes.get(paper.suffix, outcome)
        self.outcomes[paper.suffix] = max(outcome, so_far, key=get_args(Outcome).index)

    def leave_out(self, paper: Identity, reason: str) -> None:
        self.filtered.add(paper.suffix)
        self.papers_seen.add(paper.arxiv_id)
        self.left_out |= dict.fromkeys(self.wanted.naming(paper), reason)

    def fail(self, source: str, item: object, reason: object) -> None:
        self.failures.append(Failure(source, str(item), str(reason)))

    def note(self, notice: Notice) -> None:
        self.notes.append(f"{notice.path}: {notice.reason}")


class SyncReport(Struct):
    dry_run: bool
    added: int
    updated: int
    unchanged: int
    failed: int
    filtered: int
    pruned: int
    changes: dict[str, str]
    failures: list[Failure]
    notes: list[str]
    # Those of the notes that are not routine.
    warnings: list[str]
    history: list[LogEntry]
    waiting: list[Absence]
    # It counts those papers of a field too that `waiting` has no room for.
    waiting_count: int
    left_out: list[Absence]
    budget_spent: bool


class Absences(NamedTuple):
    waiting: list[Absence]
    waiting_count: int
    left_out: list[Absence]


def report_of(
    tally: Tally,
    absences: Absences,
    *,
    pruned: list[str],
    history: list[LogEntry],
    dry_run: bool,
    budget_spent: bool,
) -> SyncReport:
    counts = Counter(tally.outcomes.values())
    changes = {suffix: str(done) for suffix, done in tally.outcomes.items() if done != "unchanged"}
    return SyncReport(
        dry_run=dry_run,
        added=counts["added"],
        updated=counts["updated"],
        unchanged=counts["unchanged"],
        failed=len(tally.failures),
        filtered=len(tally.filtered),
        pruned=len(pruned),
        changes=dict(sorted((changes | dict.fromkeys(pruned, "pruned")).items())),
        failures=sorted(tally.failures, key=lambda failure: (failure.source, failure.item)),
        notes=tally.notes + tally.routine,
        warnings=tally.notes,
        history=history,
        waiting=absences.waiting,
        waiting_count=absences.waiting_count,
        left_out=absences.left_out,
        budget_spent=budget_spent,
    )
