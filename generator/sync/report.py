"""The tally of a sync as it runs, and the report that it ends with."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from msgspec import Struct

from ..errors import Notice
from ..format.log.entries import LogEntry
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Identity
from ..system.spool import Spool
from .plan import Wanted

WHOLE_SOURCE = "the whole source"
# Of two outcomes for one record, the later in this list counts.
Outcome = Literal["unchanged", "updated", "added"]


class Failure(Struct, frozen=True):
    source: str
    item: str
    reason: str

    def __str__(self) -> str:
        return f"{self.item} ({self.source}): {self.reason}"


class Absence(Struct, frozen=True):
    """A wanted paper that did not come, by its key in a reading list if it has one."""

    item: str
    reason: str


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
    history: Iterable[LogEntry]
    waiting: list[Absence]
    # It counts those papers of a field too that `waiting` has no room for.
    waiting_count: int
    left_out: list[Absence]
    budget_spent: bool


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
    history: Spool[LogEntry] = field(default_factory=lambda: Spool(LogEntry))
    waiting: list[Absence] = field(default_factory=list)
    waiting_count: int = 0

    def count(self, paper: Identity, outcome: Outcome) -> None:
        self.papers_seen.add(paper.arxiv_id)
        self.found.update(self.wanted.naming(paper))
        so_far = self.outcomes.get(paper.suffix, outcome)
        self.outcomes[paper.suffix] = max(outcome, so_far, key=get_args(Outcome).index)

    def leave_out(self, paper: Identity, reason: str) -> None:
        self.filtered.add(paper.suffix)
        self.papers_seen.add(paper.arxiv_id)
        self.left_out |= dict.fromkeys(self.wanted.naming(paper), reason)

    def absence(self, identifier: Identifier, reason: str) -> Absence:
        key = self.wanted.watched.get(identifier)
        return Absence(key, f"{identifier}: {reason}") if key else Absence(str(identifier), reason)

    def fail(self, source: str, item: object, reason: object) -> None:
        self.failures.append(Failure(source, str(item), str(reason)))

    def note(self, notice: Notice) -> None:
        self.notes.append(f"{notice.path}: {notice.reason}")

    def report(self, pruned: list[str], *, dry_run: bool, budget_spent: bool) -> SyncReport:
        counts = Counter(self.outcomes.values())
        changes = {suffix: str(how) for suffix, how in self.outcomes.items() if how != "unchanged"}
        changes.update(dict.fromkeys(pruned, "pruned"))
        absent = (item for item in self.wanted.watched if item not in self.found)
        return SyncReport(
            dry_run=dry_run,
            added=counts["added"],
            updated=counts["updated"],
            unchanged=counts["unchanged"],
            failed=len(self.failures),
            filtered=len(self.filtered),
            pruned=len(pruned),
            changes={suffix: changes[suffix] for suffix in sorted(changes)},
            failures=sorted(self.failures, key=lambda failure: (failure.source, failure.item)),
            notes=self.notes + self.routine,
            warnings=self.notes,
            history=self.history,
            waiting=self.waiting,
            waiting_count=self.waiting_count,
            left_out=[self.absence(i, self.left_out[i]) for i in absent if i in self.left_out],
            budget_spent=budget_spent,
        )
