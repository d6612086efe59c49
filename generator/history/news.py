"""What is new about a record since its last entry in the log, as the words of the next entry."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from math import comb
from typing import NamedTuple

from ..catalog.queries import Catalog
from ..catalog.schema import StoredFile
from ..catalog.separate_events import every_copy
from ..content.editions import Edition, item_of, lost_events
from ..format.findings_file import FindingsKey, findings_key
from ..format.index import EditionKey
from ..format.log.entries import HASH_DIGITS, KEYS_PER_ENTRY, LogEntry
from ..format.statements import ATTESTATIONS
from ..protocol.documents import instant, text_at
from ..protocol.events import INTEGRITY, Event
from ..protocol.findings import Finding, SeparateEvent, completed_detectors, findings_of
from ..protocol.merge import NO_EVENTS, Merged
from ..protocol.verdict import Identity
from .tables import Compared

SUBSETS_TRIED = 500


class RecordState(NamedTuple):
    """What a mirror held of a record at one time: its edition, and its paper's findings.json."""

    edition: EditionKey
    findings: FindingsKey


class News(NamedTuple):
    """The `what` and the `about` of an entry."""

    what: list[str]
    about: tuple[str, ...] = ()


def state_after(entry: LogEntry | None) -> RecordState | None:
    """Return what the mirror held of a record after an entry, or None if it held nothing."""
    if entry and entry.edition_key:
        return RecordState(entry.edition_key, entry.findings_key)
    return None


def finding_key(finding: Finding) -> str:
    """Return the key by which an entry's `about` names a finding."""
    return finding.key[:HASH_DIGITS]


def correction_key(event: Event) -> str:
    """Return the key by which an entry's `about` names a correction."""
    return item_of(event).checksum[:HASH_DIGITS]


def is_older(edition: Edition, logged: EditionKey) -> bool:
    return instant(edition.built_at) < instant(logged.built_at)


def news_of(catalog: Catalog, before: RecordState | None, record: Compared) -> News:
    """Compare a published record with its state `before`.

    Where that state can no longer be had, whatever stands now counts as news.
    """
    assert record.edition
    if not (before or record.edition.summary.is_flagged or record.findings.event_count):
        return News([])
    paper, winner = record.edition.identity, catalog.choice(record.suffix).winner
    old_file = _file_of(before.edition, winner, catalog) if before else None
    old, new = catalog.merged(old_file) if old_file else NO_EVENTS, catalog.merged(winner)

    events = catalog.published_events(record.suffix)
    logged = logged_events(catalog, paper.arxiv_id, before.findings) if before else []
    published = {event.payload_sha256 for event in events}
    # An event that the operator has withheld since is no news of Pith's.
    earlier = [event for event in logged or () if event.payload_sha256 in published]
    what, about = _compare_statements(
        old,
        new,
        were=findings_of(old, _reported_with(catalog, paper, earlier)),
        are=findings_of(new, _reported_with(catalog, paper, events)),
    )
    if logged is None:
        what.append("findings-lost")
    elif len(earlier) < len(logged):
        what.append("findings-withheld")
    if before and before.edition != record.edition.key:
        what += _how_edition_changed(catalog, before.edition, old_file, winner, is_quiet=not what)
    return News(what, about)


def logged_events(catalog: Catalog, arxiv_id: str, key: FindingsKey) -> list[SeparateEvent] | None:
    """Return the separate events that an entry named, or None if the content has lost some.

    The log has only their number and their hash. Events only accumulate, and mostly in order of
    time, so the first subsets of that size soon give the hash. If there are too many subsets to
    try, the result is empty.
    """
    if not key.event_count:
        return []
    held = every_copy(catalog.db, arxiv_id)
    for subset in islice(combinations(held, key.event_count), SUBSETS_TRIED):
        if findings_key(arxiv_id, subset) == key:
            return list(subset)
    return [] if comb(len(held), key.event_count) > SUBSETS_TRIED else None


def _reported_with(
    catalog: Catalog, paper: Identity, events: list[SeparateEvent]
) -> list[SeparateEvent]:
    """Return the events whose alerts go with this record.

    Those are the ones that flag it and, for the latest version that is held, the ones that flag
    no held record.
    """
    held = {record.identity.version for record in catalog.versions(paper.arxiv_id)}
    others = held - {paper.version}
    if paper.version == max(held):
        return [event for event in events if event.version not in others]
    return [event for event in events if event.version in (None, paper.version)]


def _compare_statements(
    old: Merged, new: Merged, *, were: list[Finding], are: list[Finding]
) -> News:
    """Say which findings came or went, and which corrections came."""
    stood, stand = ([f for f in findings if not f.withdrawn] for findings in (were, are))
    # A finding whose severity changed counts as new, and not as gone.
    gained = Counter((f.key, f.severity) for f in stand) - Counter(
        (f.key, f.severity) for f in stood
    )
    lost = Counter(f.key for f in stood) - Counter(f.key for f in stand)
    added = [finding for finding in stand if (finding.key, finding.severity) in gained]
    gone = [finding for finding in stood if finding.key in lost]
    known = {correction_key(event) for event in old.valid if event.type == "correction"}
    corrections = [
        key for key in map(correction_key, new.current("correction")) if key not in known
    ]

    what = ["finding-added"] if added else []
    what += _why_findings_left(gone, new, are)
    what += ["correction"] if corrections else []
    critical = [finding for finding in added if finding.severity == "critical"]
    keys = [*map(finding_key, critical), *corrections, *map(finding_key, added + gone)]
    return News(what, tuple(islice(dict.fromkeys(keys), KEYS_PER_ENTRY)))


def _why_findings_left(gone: Iterable[Finding], new: Merged, now: list[Finding]) -> list[str]:
    """Say whether the findings that are gone were withdrawn, or just unlisted, or both.

    A finding is withdrawn only if Pith rescinded it, or its detector completed without it.
    """
    rescinded = {finding.key for finding in now if finding.withdrawn}
    completed = completed_detectors(new.snapshot.get("integrity"))
    was_withdrawn = [f.key in rescinded or text_at(f.body, "detector") in completed for f in gone]
    reasons = {"finding-withdrawn": any(was_withdrawn), "finding-unlisted": not all(was_withdrawn)}
    return [reason for reason, applies in reasons.items() if applies]


def _file_of(logged: EditionKey, winner: StoredFile, catalog: Catalog) -> StoredFile | None:
    """Return the file of the logged edition to compare the winner with, if one is still held.

    One with the same state will do, unless it has findings that a state need not cover.
    """
    if logged == winner.edition.key:
        return winner
    if is_older(winner.edition, logged) or logged.built_at is None:
        return None
    files = catalog.files_of(winner.edition.identity.suffix)
    exact = [file for file in files if file.edition.key == logged]
    alike = [
        file
        for file in files
        if file.edition.content_key == logged.content_key
        and not any(item.kind == INTEGRITY for item in file.edition.items)
    ]
    return max(exact or alike, key=lambda file: file.edition.rank, default=None)


def _how_edition_changed(
    catalog: Catalog, logged: EditionKey, old: StoredFile | None, new: StoredFile, *, is_quiet: bool
) -> list[str]:
    """Say how a new edition differs, beyond its findings and corrections.

    `is_quiet` means that those have not changed, so that something must be said here.
    """
    if is_older(new.edition, logged):
        return ["older"]
    if logged.built_at is None:
        return ["bundle"]
    if not old:
        return ["other"]
    if (changes := list(_other_changes(old.edition, new.edition))) or not is_quiet:
        return changes
    # A state names the key of each event, so a new key alone gives a new state.
    keys = {catalog.cached_verdict(file).verdict.key_fingerprint for file in (old, new)}
    has_only_new_key = len(keys) > 1 and set(old.edition.items) == set(new.edition.items)
    is_same = new.edition.content_key == logged.content_key or has_only_new_key
    return ["re-signed" if is_same else "other"]


def _other_changes(before: Edition, after: Edition) -> Iterator[str]:
    gained = {item.kind for item in set(after.items).difference(before.items)}
    changes = {
        "review": before.summary.review_sha256 != after.summary.review_sha256,
        "attestation": gained.intersection(ATTESTATIONS),
        "timestamp-proof": before.proofs_sha256 != after.proofs_sha256,
        "event-lost": lost_events(before, after),
    }
    return (name for name, has_changed in changes.items() if has_changed)
