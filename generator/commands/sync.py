"""A sync, from top to bottom. Its order follows from these rules, since a kill can come anywhere.

1. What could not be recorded afterwards is refused before anything is fetched. What an earlier run
   stored and did not record is recorded then too, since this run may replace it.
2. What arXiv said is saved before any paper is asked for, so that it is not harvested twice.
3. Sources that list their records go before those that are asked paper by paper.
4. The history is written while the editions that were replaced are still there to compare.
5. Nothing is deleted until the history holds it, and its alerts have been told.
6. Partners come last, so that their failures hold back no record.
"""

from collections.abc import Collection
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path

from ..config.project import Config
from ..format.log.entries import LogEntry, describe
from ..history.alerts import Alerts, PrintAlerts
from ..history.checked import note_good_sync
from ..history.event_sets import store_published_sets
from ..history.recording import record_changes, require_recordable
from ..history.tables import History
from ..remote.transport import Transport
from ..sync.absences import judge_absences
from ..sync.dropped import tell_of_dropped
from ..sync.fetching import fetch
from ..sync.harvest import Harvester, forget_unwanted
from ..sync.last_run import OWN_SYNC, GoodSync, remember_good_sync
from ..sync.mistyped_ids import warnings_of_other_titles
from ..sync.plan import WAY_TO_ARCHIVE, SyncOptions, plan_sync
from ..sync.pruning import choose_pruned
from ..sync.report import SyncReport
from ..sync.results import Change
from ..sync.run import Run, open_run
from ..sync.witness import witness_partners
from ..system.clock import utc_now
from ..system.last_failure import UNFINISHED, LastFailure
from ..system.progress import Progress
from ..system.spool import Spool


def sync(
    options: SyncOptions,
    config: Config,
    transport: Transport,
    progress: Progress,
    print_alerts: PrintAlerts,
) -> SyncReport:
    """Fetch what is new into the content folder, record it in the log, and print its alerts."""
    is_noted, failure = _counts_for_status(options, config), LastFailure(config.cache, "sync")
    with (
        # A command that is run in the wrong folder should leave no cache there.
        failure.noting_errors() if is_noted and config.content.is_dir() else nullcontext(),
        open_run(plan_sync(options, config), config, transport, progress) as run,
    ):
        if not is_noted:
            return _sync(options, run, print_alerts)
        failure.note(UNFINISHED)
        if options.is_own_sync:
            (config.cache / OWN_SYNC).touch()
        papers_held = run.catalog.count_papers()
        report = _sync(options, run, print_alerts)
        _note_outcome(config.cache, report, papers_held=papers_held)
        if options.is_own_sync and run.plan.sources and not report.failures:
            note_good_sync(config.content, transport.clock.today())
        return report


def _sync(options: SyncOptions, run: Run, print_alerts: PrintAlerts) -> SyncReport:
    plan, config, catalog, results = run.plan, run.config, run.catalog, run.results
    logged, alerts = Spool(LogEntry), Alerts(catalog, config, print_alerts)
    if not plan.dry_run:
        alerts.print_new()
    require_recordable(catalog, config)
    if not plan.dry_run and config.settings.history.enabled:
        store_published_sets(catalog)  # Only now can a set that has no file be known.
    if not plan.dry_run and any(History(catalog).unrecorded()):
        logged.extend(_record(run, without_losses=True))

    fetch(run)
    run.folder.flush()
    results.warnings += dict.fromkeys(warnings_of_other_titles(run))
    if plan.arxiv:
        Harvester(run).harvest_new_numbers()
    absences = judge_absences(run)
    if options.is_own_sync and _sources_seem_gone(run):
        results.warnings.append(f"No record came from any source. {WAY_TO_ARCHIVE}.")
    if plan.arxiv or plan.budget:
        run.schedule.note_waiting(results.asked)

    pruned = choose_pruned(run) if plan.prune else None
    logged.extend(_record(run, pruned=pruned or ()))
    if not plan.dry_run:
        alerts.print_new()

    if pruned is not None:
        run.findings_folder.prune(pruned, watched=plan.kept.arxiv_ids)
    run.findings_folder.tidy()
    run.folder.tidy(pruned or ())
    catalog.choose_again()
    if pruned is not None:
        forget_unwanted(run.backlog, plan.kept)
    run.backlog.save()

    if options.is_own_sync:
        results.failures += witness_partners(config, run.transport, dry_run=plan.dry_run)

    tell_of_dropped(run, pruned or ())
    results.warnings += [f"A build will reject {n.path}: {n.reason}" for n in catalog.rejected()]
    return SyncReport(results, absences, pruned or [], logged, plan.dry_run, run.budget.is_spent)


def _counts_for_status(options: SyncOptions, config: Config) -> bool:
    """Tell whether a sync speaks for the mirror's health, which one by hand must not change.

    One with --from does so only for a mirror that is never synced in another way.
    """
    if options.dry_run or options.identifiers or not config.settings.sync.enabled:
        return False
    return not (options.sources and (config.cache / OWN_SYNC).exists())


def _note_outcome(cache: Path, report: SyncReport, *, papers_held: int) -> None:
    """Remember for `status` how a sync that ran to its end went."""
    failure = LastFailure(cache, "sync")
    if report.failures:
        first, more = report.failures[0], len(report.failures) - 1
        failure.note(f"{first}, and {more:,} more" if more else str(first))
        return
    good = GoodSync(
        finished_at=datetime.fromisoformat(utc_now()),
        added=report.count(Change.ADDED),
        updated=report.count(Change.UPDATED),
        unchanged=report.count(Change.UNCHANGED),
        pruned=len(report.pruned),
        asked=min(len(report.results.looked_at_again), papers_held),
        held=papers_held,
    )
    remember_good_sync(cache, good)
    failure.forget()


def _sources_seem_gone(run: Run) -> bool:
    """Tell whether the run fails since the sources gave nothing of what the mirror holds."""
    results, must_come = run.results, run.config.settings.sync.missing == "fail"
    is_unanswered = results.has_unread_source or (must_come and bool(results.failures))
    return is_unanswered and not results.changes and run.catalog.count() > 0


def _record(
    run: Run, *, pruned: Collection[str] = (), without_losses: bool = False
) -> Collection[LogEntry]:
    """Append to the log what has changed, and return the new entries."""
    if run.plan.dry_run:
        return ()
    results = run.results
    recorded = record_changes(run.catalog, run.config, pruned=pruned, without_losses=without_losses)
    if recorded.refusal and run.config.settings.history.strict:
        results.fail("content", "history", recorded.refusal)
    elif recorded.refusal:
        results.warnings.append(recorded.refusal)
    results.warnings += [note for note in recorded.notes if note not in results.warnings]
    results.warnings += [
        f"{describe(entry)}. If that was not meant, restore it."
        for entry in recorded.entries
        if "missing" in entry.what
    ]
    return recorded.entries
