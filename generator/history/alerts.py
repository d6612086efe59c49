"""Alerts: printing each at least once, and finding Pith's own words for it."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, get_args

from ..catalog.queries import Catalog
from ..catalog.scan import OpenCatalog
from ..catalog.separate_events import papers_with_events
from ..config.project import Config
from ..format.log.entries import KEYS_PER_ENTRY, LogEntry, describe, phrases_for
from ..format.wording import correction_line, finding_line
from ..old_data import changes_of_old_entry, corrections_of_old_entry
from ..protocol.events import Event
from ..protocol.findings import (
    ChangeKind,
    FindingChange,
    changes_between,
    every_wording,
    findings_of,
)
from ..protocol.merge import NO_EVENTS
from ..system.clock import utc_now
from . import files
from .differences import entries_since_noted
from .event_sets import forget_told, hashes_of, logged_set, note_told, told_sets
from .news import change_key, correction_key
from .soundness import judge, read_facts
from .tables import History, current_history


class Alert(NamedTuple):
    """Something that the operator is told at once, with Pith's words for it."""

    headline: str
    arxiv_id: str
    changes: list[FindingChange]
    corrections: list[Event]
    # None for the findings of a paper with no record, which the log cannot hold.
    entry: LogEntry | None = None

    @property
    def texts(self) -> list[str]:
        """A line for each finding and correction, the gravest first."""
        payloads = (event.body.get("payload") for event in self.corrections)
        texts = [*map(change_text, self.changes), *map(correction_line, payloads)]
        is_cut = self.entry and len(self.entry.about or ()) >= KEYS_PER_ENTRY
        return [*texts, "The paper's page may have more."] if is_cut else texts

    @property
    def is_critical(self) -> bool:
        """Whether it tells of a new critical finding."""
        return ("finding-added", "critical") in {(kind, f.severity) for kind, f in self.changes}


# Prints alerts, and returns only once they are out.
PrintAlerts = Callable[[Catalog, list[Alert]], None]


class Alerts:
    """The alerts that no run has printed yet.

    A mirror that keeps no log knows only of what has changed since this was made.
    """

    def __init__(self, catalog: OpenCatalog, config: Config, print_alerts: PrintAlerts) -> None:
        self._catalog = catalog
        self._config = config
        self._print_alerts = print_alerts
        # With no log, the hashes of the separate events that each paper had at the start.
        self._at_start: dict[str, set[str]] = {}
        if not config.settings.history.enabled:
            catalog.note_published()
            for paper in papers_with_events(catalog.db):
                self._at_start[paper] = hashes_of(catalog.allowed_events(paper))

    def print_new(self) -> None:
        """Print them, and only then note that, so that a run that could not loses none."""
        catalog, config = self._catalog, self._config
        history, has_log = current_history(catalog), config.settings.history.enabled
        start = files.read_told(catalog.folder)
        if start is None or judge(read_facts(history, []), config).damage:
            start = history.size
        entries = history.alerts_from(start)
        if not has_log:
            changed = entries_since_noted(catalog, self._at_start, at=utc_now())
            entries += (entry for entry in changed if entry.is_alert)
        told = told_sets(catalog.folder) if has_log else {}
        unlogged = list(self._apart_from_the_log(history, told))
        logged = (self._without_repeats(alert_of(catalog, entry), told) for entry in entries)
        self._print_alerts(catalog, [*unlogged, *filter(None, logged)])

        for alert in unlogged if has_log else ():
            note_told(catalog.folder, alert.arxiv_id, catalog.allowed_events(alert.arxiv_id))
        if start < history.size:
            files.write_told(catalog.folder, history.size)
        for paper in told:
            held = hashes_of(catalog.allowed_events(paper))
            if logged_set(catalog, history.last_of_paper(paper)) == held:
                forget_told(catalog.folder, paper)

    def _apart_from_the_log(self, history: History, told: dict[str, set[str]]) -> Iterator[Alert]:
        """Yield the news of each paper that has no record, or whose first record has just come."""
        catalog = self._catalog
        for paper in sorted({*catalog.papers_without_record(), *told}):
            known = told.get(paper) or self._at_start.get(paper)
            known = known or logged_set(catalog, history.last_of_paper(paper)) or set()
            events = catalog.allowed_events(paper)
            earlier = [event for event in events if event.payload_sha256 in known]
            if changes := changes_between(findings_of((), earlier), findings_of((), events)):
                name = f"arXiv:{paper}" + ("" if catalog.versions(paper) else " (no record yet)")
                news = ", ".join(phrases_for([change.kind for change in changes]))
                yield Alert(f"{name}: {news}", paper, changes, [])

    def _without_repeats(self, alert: Alert, told: Collection[str]) -> Alert | None:
        """Leave out the separate findings of a paper whose news is told apart from the log."""
        if not (alert.entry and alert.arxiv_id in told):
            return alert
        events = self._catalog.allowed_events(alert.arxiv_id)
        changes = [c for c in alert.changes if all(c.finding.body != e.payload for e in events)]
        return alert._replace(changes=changes) if changes or alert.corrections else None


def alert_of(catalog: Catalog, entry: LogEntry) -> Alert:
    """Return an entry with the findings and corrections that it is news of.

    What the content no longer holds is left out, and so is all of an unpublished record.
    """
    alert = Alert(describe(entry), entry.arxiv_id, [], [], entry)
    if not (entry.is_alert and catalog.count(entry.id)):
        return alert
    winner, evidence = catalog.choice(entry.id)
    editions = {file.edition.key: catalog.merged(file) for file in (winner, *evidence)}
    events, keys = catalog.published_events(entry.arxiv_id), entry.about or ()
    wordings = every_wording([(entry.version, merged) for merged in editions.values()], events)
    possible = (FindingChange(kind, said) for kind in get_args(ChangeKind) for said in wordings)
    known = {change_key(change): change for change in possible}
    corrections = {
        correction_key(event): event
        for merged in editions.values()
        for event in merged.valid
        if event.type == "correction"
    }
    own = editions.get(entry.edition_key, NO_EVENTS) if entry.edition_key else NO_EVENTS
    return alert._replace(
        changes=[known[key] for key in keys if key in known]
        or changes_of_old_entry(entry, own, events, wordings),
        corrections=[corrections[key] for key in keys if key in corrections]
        or corrections_of_old_entry(entry, own),
    )


def change_text(change: FindingChange) -> str:
    """Say in one line what happened to a finding, in Pith's words."""
    kind, finding = change
    label = "Finding" if kind == "finding-added" else "Former finding"
    label += f" ({finding.severity[:20]})" if finding.severity else ""
    return finding_line(label, finding.version, finding.ref_index, finding.note, finding.excerpt)
