"""A sync, from top to bottom. Its order follows from these rules, since a kill can come anywhere.

1. What could not be recorded afterwards is refused before anything is fetched.
2. What arXiv said is saved before any paper is asked for, so that it is not harvested twice.
3. Sources that list their records go before those that are asked paper by paper.
4. The history is written while the editions that were replaced are still there to compare.
5. Nothing is deleted until the history holds it.
"""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ..catalog.scan import open_catalog
from ..config.project import Config
from ..errors import explaining_os_errors
from ..format.log.entries import LogEntry, describe
from ..history.differences import what_changed
from ..history.recording import record_changes, require_recordable
from ..history.tables import current_history, edition_key
from ..remote.transport import Transport
from ..system.clock import utc_now
from ..system.progress import Progress
from .backlog import Backlog, open_backlog
from .fetching import fetch
from .harvest import forget_unwanted
from .intake import Intake
from .plan import Plan, Request, plan_sync
from .pruning import choose_pruned
from .report import SyncReport, note_success, report_of
from .schedule import absences_of


def sync(request: Request, config: Config, transport: Transport, progress: Progress) -> SyncReport:
    plan = plan_sync(request, config)
    with _started(plan, config, progress) as (intake, backlog):
        catalog, tally = intake.catalog, intake.tally
        require_recordable(catalog, config)
        # In a first log, a correction that this run brings would otherwise pass for an addition.
        is_first_log = catalog.count() and not current_history(catalog).size
        entries = _record(intake, pruned=()) if is_first_log else []

        schedule = fetch(intake, backlog, transport)
        absences = absences_of(intake, schedule)
        if plan.arxiv or plan.budget:
            schedule.remember()

        pruned = choose_pruned(intake, schedule.budget) if plan.prune else None
        entries += _record(intake, pruned or ())
        _tell(intake, entries)

        intake.folder.tidy(pruned or ())
        catalog.choose_again()
        if pruned is not None:
            forget_unwanted(backlog, plan.kept)
        backlog.save()

        tally.notes += [f"A build will reject {n.path}: {n.reason}" for n in catalog.rejected()]
        report = report_of(
            tally,
            absences,
            pruned=pruned or [],
            history=entries,
            dry_run=plan.dry_run,
            budget_spent=schedule.budget.is_spent,
        )
        if not plan.dry_run and not report.failures:
            note_success(config.cache, report)
    return report


@contextmanager
def _started(plan: Plan, config: Config, progress: Progress) -> Iterator[tuple[Intake, Backlog]]:
    with explaining_os_errors(config.content), ExitStack() as stack:
        if plan.dry_run and not config.content.exists():
            config = replace(config, content=Path(stack.enter_context(TemporaryDirectory())))
        config.content.mkdir(parents=True, exist_ok=True)
        catalog = stack.enter_context(open_catalog(config, progress, lock="exclusive"))
        is_used = bool(plan.arxiv or plan.budget or plan.prune)
        backlog = stack.enter_context(open_backlog(catalog, is_used=is_used, dry_run=plan.dry_run))
        yield Intake(catalog, plan, config, progress), backlog


def _record(intake: Intake, pruned: Collection[str]) -> list[LogEntry]:
    if intake.plan.dry_run:
        return []
    entries, notes, failed = record_changes(intake.catalog, intake.config, pruned=pruned)
    if failed:
        intake.tally.fail("content", "history", notes.pop(0))
    intake.tally.notes += notes
    return entries


def _tell(intake: Intake, entries: list[LogEntry]) -> None:
    """This run's own updates count too, for a history that is off or lacked the record."""
    told, logged = [*entries], {entry.id for entry in entries if entry.change == "updated"}
    for suffix in sorted(intake.replaced.keys() - logged):
        after = intake.catalog.choice(suffix).winner.edition
        told.append(
            LogEntry(
                at=utc_now(),
                id=suffix,
                source=after.identity.versioned_id,
                change="updated",
                state_sha256=after.state_sha256,
                what=what_changed(intake.catalog, edition_key(intake.replaced[suffix]), after),
            )
        )
    for entry in told:
        if entry.is_alert:
            intake.progress.say(describe(entry))
