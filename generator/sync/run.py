"""A sync: learn from arXiv, take what is new, record it in the history, and only then delete."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..catalog.scan import scanned
from ..config.settings import HistorySettings
from ..content.paper import Paper
from ..errors import explaining_os_errors
from ..format.log.entries import LogEntry
from ..history.recording import is_too_many
from ..protocol.identifiers import Identifier
from ..protocol.keys import Keyring
from ..remote.transport import Transport
from ..system.cache import cache_folder
from ..system.files import shown
from ..system.folders import locked
from ..system.progress import Progress
from .backlog import Backlog, open_backlog
from .fetch import Fetcher
from .folder import SyncedFolder
from .harvest import Harvester, forget_unwanted
from .intake import Intake
from .plan import Plan
from .recorder import Recorder
from .report import Failure, SyncReport, note_success
from .schedule import Absences, Agenda, Budget, absences_of


class Folders(NamedTuple):
    project: Path
    content: Path
    cache: Path
    output: Path


def sync(
    plan: Plan,
    folders: Folders,
    *,
    keyring: Keyring,
    denylist: tuple[Identifier, ...],
    history: HistorySettings,
    transport: Transport,
    today: date,
    progress: Progress,
) -> SyncReport:
    uses_backlog = bool(plan.arxiv or plan.budget or plan.prune)
    with (
        explaining_os_errors(folders.content),
        _content_folder(folders.content, dry_run=plan.dry_run) as content,
        locked(content, progress),
        cache_folder(folders.cache, progress),
    ):
        with (
            scanned(
                content,
                cache=folders.cache,
                keyring=keyring,
                denylist=denylist,
                progress=progress,
            ) as catalog,
            open_backlog(catalog, is_used=uses_backlog, dry_run=plan.dry_run) as backlog,
        ):
            intake = Intake(
                SyncedFolder(catalog, dry_run=plan.dry_run),
                keyring=keyring,
                wanted=plan.wanted,
                filters=plan.filters,
                concurrency=plan.concurrency,
                progress=progress,
            )
            _note_inputs(plan, backlog, intake)
            recorder = Recorder(
                intake, history, project=folders.project, prune_limit=plan.prune_limit
            )
            recorder.begin(output=folders.output)

            budget = Budget(plan.budget)
            if plan.arxiv:
                Harvester(backlog, intake, budget=budget, today=today).harvest(
                    plan.arxiv, transport
                )
                backlog.save()
            agenda = Agenda(backlog, intake, today)
            fetcher = Fetcher(
                intake, agenda, cache=folders.cache, transport=transport, budget=budget
            )
            fetcher.fetch(plan.sources)
            catalog.choose_again()
            absences = absences_of(plan, intake, agenda)
            intake.failures += absences.failures
            if plan.arxiv or plan.budget:
                agenda.remember()

            pruned = choose_pruned(plan, intake, budget) if plan.prune else None
            recorder.finish(pruned or ())
            intake.folder.tidy(pruned or ())
            catalog.choose_again()
            if pruned is not None:
                forget_unwanted(backlog, plan.kept)
            backlog.save()
            intake.notes += [
                f"A build will reject {n.path}: {n.reason}" for n in catalog.rejected()
            ]
        report = _report(intake, absences, budget, pruned=pruned or [], history=recorder.entries)
        if not plan.dry_run and not report.failures:
            note_success(folders.cache, report)
    return report


@contextmanager
def _content_folder(folder: Path, *, dry_run: bool) -> Iterator[Path]:
    if dry_run and not folder.exists():
        with TemporaryDirectory() as empty:
            yield Path(empty)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def _note_inputs(plan: Plan, backlog: Backlog, intake: Intake) -> None:
    intake.notes += [f"{notice.path}: {notice.reason}" for notice in plan.skipped]
    intake.failures += [Failure("watchlist", notice.path, notice.reason) for notice in plan.broken]
    intake.notes += [
        f"{shown(path)} has a damaged line. It is dropped, and arXiv's lists are read anew."
        for path in sorted(backlog.damaged)
    ]
    if not plan.sources:
        intake.notes.append("Nothing to fetch: the watchlist names no paper.")


def _report(
    intake: Intake,
    absences: Absences,
    budget: Budget,
    *,
    pruned: list[str],
    history: list[LogEntry],
) -> SyncReport:
    counts = Counter(intake.outcomes.values())
    changes = {suffix: str(done) for suffix, done in intake.outcomes.items() if done != "unchanged"}
    return SyncReport(
        dry_run=intake.folder.dry_run,
        added=counts["added"],
        updated=counts["updated"],
        unchanged=counts["unchanged"],
        failed=len(intake.failures),
        filtered=len(intake.filtered),
        pruned=len(pruned),
        changes=dict(sorted((changes | dict.fromkeys(pruned, "pruned")).items())),
        failures=sorted(intake.failures, key=lambda failure: (failure.source, failure.item)),
        notes=intake.notes,
        history=history,
        waiting=absences.waiting,
        waiting_count=absences.waiting_count,
        left_out=absences.left_out,
        budget_spent=budget.is_spent,
    )


def choose_pruned(plan: Plan, intake: Intake, budget: Budget) -> list[str] | None:
    """None if this run may not prune."""
    if obstacle := _obstacle(plan, intake, budget):
        intake.notes.append(f"Refused to prune: {obstacle}.")
        return None
    held, gone = 0, []
    for edition in intake.folder.fetched():
        held += 1
        if edition.suffix not in intake.offered and not plan.kept.has(Paper.of(edition)):
            gone.append(edition.suffix)
    if is_too_many(len(gone), of=held, limit_percent=plan.prune_limit):
        reason = (
            f"refused to remove {len(gone)} of {held} fetched records, a suspiciously large share. "
            "If that is right, pass --prune-limit 100"
        )
        intake.failures.append(Failure("all sources", "prune", reason))
        return None
    return gone


def _obstacle(plan: Plan, intake: Intake, budget: Budget) -> str:
    if intake.failures:
        return "a source failed, so what it offers is not known"
    if budget.is_spent:
        return "the budget of requests is spent"
    if intake.unlisted:
        return f"{intake.unlisted[0]} may be a mirror to copy whole, whose index is missing for now"
    if plan.unasked:
        return f"mirror.toml copies {plan.unasked[0]} whole, and this run did not ask it"
    return ""
