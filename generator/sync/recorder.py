"""Entering a run in the history, and telling the operator what they would want mail about."""

from collections.abc import Collection, Iterator
from pathlib import Path

from ..config.settings import HistorySettings
from ..format.log.entries import LogEntry, describe
from ..history.differences import what_changed
from ..history.recording import record_changes, require_recordable
from ..history.tables import History, edition_key
from ..system.clock import utc_now
from .intake import Intake
from .report import Failure


class Recorder:
    def __init__(
        self, intake: Intake, settings: HistorySettings, *, project: Path, prune_limit: int
    ) -> None:
        self._intake = intake
        self._catalog = intake.folder.catalog
        self._settings = settings
        self._project = project
        self._prune_limit = prune_limit
        self.entries: list[LogEntry] = []

    def begin(self, *, output: Path) -> None:
        """Refuse before anything is fetched what could not be recorded afterwards."""
        catalog = self._catalog
        require_recordable(catalog, settings=self._settings, project=self._project, output=output)
        # In a first log, a correction that this run brings would otherwise pass for an addition.
        if catalog.count() and not History(catalog).size:
            self._record(())

    def finish(self, pruned: Collection[str]) -> None:
        """Call it before any edition is deleted."""
        self._record(pruned)
        told = [*self.entries]
        updated = {entry.id for entry in told if entry.change == "updated"}
        told += (entry for entry in self._updates() if entry.id not in updated)
        for entry in told:
            if entry.is_alert:
                self._intake.progress.say(describe(entry))

    def _record(self, pruned: Collection[str]) -> None:
        if self._intake.folder.dry_run:
            return
        entries, notes, failed = record_changes(
            self._catalog,
            settings=self._settings,
            project=self._project,
            prune_limit=self._prune_limit,
            pruned=pruned,
        )
        self.entries += entries
        if failed:
            self._intake.failures.append(Failure("content", "history", notes.pop(0)))
        self._intake.notes += notes

    def _updates(self) -> Iterator[LogEntry]:
        """This run's own updates, for a history that is off or did not hold the record yet."""
        now = utc_now()
        for suffix, before in sorted(self._intake.replaced.items()):
            after = self._catalog.choice(suffix).winner.edition
            yield LogEntry(
                at=now,
                id=suffix,
                source=after.versioned_id,
                change="updated",
                state_sha256=after.state_sha256,
                what=what_changed(self._catalog, edition_key(before), after),
            )
