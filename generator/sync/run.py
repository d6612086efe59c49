"""The parts of one run of `sync`, `check` or `restore`, which its steps share."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import replace

from ..catalog.denylist import add_to_denylist
from ..catalog.scan import OpenCatalog, open_catalog
from ..config.project import Config
from ..errors import explaining_os_errors
from ..remote.transport import Transport
from ..system.progress import Progress
from .backlog import Backlog, open_backlog
from .budget import Budget
from .intake import Intake
from .plan import Plan
from .results import WHOLE_SOURCE, Results
from .schedule import Schedule


@dataclass
class Run:
    """A run's inputs, and the objects that are made from them before anything is fetched."""

    plan: Plan
    config: Config
    catalog: OpenCatalog
    backlog: Backlog
    transport: Transport
    progress: Progress
    # The records that the sources which are copied whole list, and which so are never pruned.
    listed_by_sources: set[str] = field(default_factory=set)
    # The suffixes and the arXiv ids that any source with an index lists, and so answers for.
    listed_records: set[str] = field(default_factory=set)
    listed_papers: set[str] = field(default_factory=set)
    # The fetched records that no followed mirror lists, or None if this run cannot tell.
    dropped: list[str] | None = None
    # The budget was spent before all that is wanted had been asked for.
    is_cut_short: bool = False
    # The locations of the hosts on which the work has ended, which get no further request.
    hosts_given_up: set[str] = field(default_factory=set)
    # Sources that are copied whole and gave no index, which may only be out of order.
    sources_without_index: list[str] = field(default_factory=list)
    # The unsigned `integrity` block of each watched paper's integrity files, by arXiv id.
    unsigned_blocks: dict[str, list[Any]] = field(default_factory=dict)
    # The suffixes of the records that each host has sent, by its location.
    sent_by: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # By host too. A list may name one paper in several ways, and its findings are asked for once.
    asked_for_findings: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def __post_init__(self) -> None:
        today = self.transport.clock.today()
        self.results = Results(self.plan.wanted)
        self.budget = Budget(self.plan.budget)
        self.intake = Intake(self.catalog, self.plan, self.config.keyring, self.results, today)
        self.folder = self.intake.folder
        self.findings_folder = self.intake.findings_folder
        self.schedule = Schedule(self.plan, self.catalog, self.backlog, today)

    def give_up_on(self, location: str, error: Exception) -> None:
        """End the work on a host, and fail all that it may have held."""
        if location not in self.hosts_given_up:
            self.hosts_given_up.add(location)
            self.results.fail_unread(location, WHOLE_SOURCE, error)


@contextmanager
def open_run(plan: Plan, config: Config, transport: Transport, progress: Progress) -> Iterator[Run]:
    """Lock the content folder, and open its catalog and backlog."""
    with explaining_os_errors(config.content), ExitStack() as stack:
        if plan.dry_run and not config.content.exists():
            config = replace(config, content=Path(stack.enter_context(TemporaryDirectory())))
        config.content.mkdir(parents=True, exist_ok=True)
        catalog = stack.enter_context(open_catalog(config, progress, lock="exclusive"))
        if not plan.dry_run:
            add_to_denylist(config.content, config.denylist)
        is_used = bool(plan.arxiv or plan.budget or plan.prune)
        backlog = stack.enter_context(open_backlog(catalog, is_used=is_used, dry_run=plan.dry_run))
        yield Run(plan, config, catalog, backlog, transport, progress)
