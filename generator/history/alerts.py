"""Alerts: printing each at least once, and finding Pith's own words for it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import UNSET

from ..catalog.queries import Catalog
from ..catalog.scan import OpenCatalog
from ..config.project import Config
from ..format.log.entries import KEYS_PER_ENTRY, LogEntry
from ..format.statements import fields
from ..old_data import subjects_of
from ..protocol.documents import at, text_at
from ..protocol.findings import Finding, about_version, findings_of
from ..protocol.merge import NO_EVENTS
from ..system.clock import utc_now
from . import files
from .differences import entries_since_noted
from .news import correction_key, finding_key
from .soundness import judge, read_facts
from .tables import current_history

TEXTS_PER_ALERT = 10
TEXT_CHARACTERS = 600

# Prints alerts, and returns only once they are out.
PrintAlerts = Callable[[Catalog, list[LogEntry]], None]


_LEFT = {"finding-withdrawn", "finding-unlisted"}


class AlertTexts(NamedTuple):
    """Pith's words for an alert, and whether they tell of a new critical finding."""

    texts: list[str]
    is_critical: bool


class _Text(NamedTuple):
    text: str
    is_critical: bool = False


class Alerts:
    """The alerts that no run has printed yet.

    A mirror that keeps no log knows only of what has changed since this was made.
    """

    def __init__(self, catalog: OpenCatalog, config: Config, print_alerts: PrintAlerts) -> None:
        self._catalog = catalog
        self._config = config
        self._print_alerts = print_alerts
        if not config.settings.history.enabled:
            catalog.note_published()

    def print_new(self) -> None:
        """Print them, and only then move `told` on, so that a run that could not loses none."""
        catalog, config = self._catalog, self._config
        history = current_history(catalog)
        start = files.read_told(catalog.folder)
        if start is None or judge(read_facts(history, []), config).damage:
            start = history.size
        alerts = history.alerts_from(start)
        if not config.settings.history.enabled:
            alerts += (e for e in entries_since_noted(catalog, at=utc_now()) if e.is_alert)
        self._print_alerts(catalog, alerts)
        if start < history.size:
            files.write_told(catalog.folder, history.size)


def texts_of(catalog: Catalog, entry: LogEntry) -> AlertTexts:
    """Return Pith's words for the findings and corrections that an alert is about.

    A text that the content no longer holds is left out, and so are all of an unpublished record.
    """
    if not (entry.is_alert and catalog.count(entry.id)):
        return AlertTexts([], is_critical=False)
    known = _known_texts(catalog, entry)
    keys = _keys_of(catalog, entry)
    found = [known[key] for key in keys if key in known]
    found.sort(key=lambda said: not said.is_critical)
    texts = list(dict.fromkeys(_shortened(said.text) for said in found))
    if len(texts) > TEXTS_PER_ALERT:
        # A full list of keys may itself have been cut.
        more = (
            f"{len(texts) - TEXTS_PER_ALERT:,}{' or' if len(keys) >= KEYS_PER_ENTRY else ''} more"
        )
        texts[TEXTS_PER_ALERT:] = [f"The paper's page has {more}."]
    return AlertTexts(texts, any(said.is_critical for said in found))


def _known_texts(catalog: Catalog, entry: LogEntry) -> dict[str, _Text]:
    """Return the text of every finding and correction that is held of a record, by key."""
    winner, evidence = catalog.choice(entry.id)
    events = catalog.published_events(entry.id)
    # Where editions word a finding differently, the entry's own counts, and then the newest.
    files = sorted((winner, *evidence), key=lambda file: file.edition.key != entry.edition_key)
    editions = list(map(catalog.merged, files))
    findings = [f for e in editions for f in findings_of(e, about_version(events, entry.version))]
    for version in sorted({event.version for event in events if event.version}):
        findings += findings_of(NO_EVENTS, about_version(events, version))
    standing = {f.key for f in findings_of(editions[0], events) if not f.withdrawn}

    known: dict[str, _Text] = {}
    for finding in findings:
        may_have_left = not _LEFT.isdisjoint(entry.what) and finding.key not in standing
        is_former = may_have_left or "finding-added" not in entry.what
        known.setdefault(finding_key(finding), _finding_text(finding, entry, is_former=is_former))
    for event in (e for merged in editions for e in merged.valid if e.type == "correction"):
        known[correction_key(event)] = _Text(f"Correction: {_data_text(event.body.get('payload'))}")
    return known


def _keys_of(catalog: Catalog, entry: LogEntry) -> Sequence[str]:
    """Return the keys of what an entry is about. If it names none, go by its edition, if held."""
    if entry.about is not UNSET:
        return entry.about
    winner, evidence = catalog.choice(entry.id)
    files = (file for file in (winner, *evidence) if file.edition.key == entry.edition_key)
    findings, corrections = subjects_of(entry, next(map(catalog.merged, files), NO_EVENTS))
    return [*map(finding_key, findings), *map(correction_key, corrections)]


def _finding_text(finding: Finding, entry: LogEntry, *, is_former: bool) -> _Text:
    label = "Former finding" if is_former else "Finding"
    if finding.severity:
        label += f" ({finding.severity})"
    if (version := at(finding.body, "paper_version")) not in (None, entry.version):
        label += f" in version {version}"
    text = f"{label}: {text_at(finding.body, 'note') or _data_text(finding.body)}"
    return _Text(text, is_critical=finding.severity == "critical" and not is_former)


def _data_text(payload: object) -> str:
    """Return a payload as text, with the names of its fields if it has several."""
    named = fields(payload)
    return "; ".join(text if len(named) == 1 else f"{name}: {text}" for name, text in named)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= TEXT_CHARACTERS else f"{text[:TEXT_CHARACTERS]}…"
