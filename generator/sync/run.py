"""The parts of one run of `sync` or `check`, which its steps share."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ..catalog.scan import OpenCatalog
from ..config.project import Config
from ..remote.transport import Transport
from ..system.progress import Progress
from .backlog import Backlog
from .budget import Budget
from .intake import Intake
from .plan import Plan
from .results import Results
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
    # Such sources that gave no index, and may only be out of order.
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
