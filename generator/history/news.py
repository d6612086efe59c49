"""What is new about a record since its last entry in the log, as the words of the next entry."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from ..catalog.queries import Catalog
from ..catalog.schema import StoredFile
from ..content.editions import Edition, item_of, lost_events
from ..format.index import EditionKey
from ..format.log.entries import HASH_DIGITS, KEYS_PER_ENTRY
from ..protocol.canonical import digest
from ..protocol.documents import instant
from ..protocol.events import INTEGRITY, Event
from ..protocol.findings import FindingChange, changes_between, completed_detectors
from ..protocol.merge import ATTESTATIONS, NO_EVENTS


class News(NamedTuple):
    """The `what` and the `about` of an entry."""

    what: list[str]
    about: tuple[str, ...] = ()


def change_key(change: FindingChange) -> str:
    """Return the key by which an entry's `about` names what happened to a finding, in its words."""
    return digest([change.kind, change.finding.body])[:HASH_DIGITS]


def correction_key(event: Event) -> str:
    """Return the key by which an entry's `about` names a correction."""
    return item_of(event).checksum[:HASH_DIGITS]


def is_older(edition: Edition, logged: EditionKey) -> bool:
    return instant(edition.built_at) < instant(logged.built_at)


def news_of(
    catalog: Catalog, edition: Edition, before: EditionKey | None, earlier_events: Collection[str]
) -> News:
    """Compare a published record with the edition that it had `before`, if any.

    `earlier_events` are the hashes of the separate events that its paper had. Where the earlier
    edition can no longer be had, whatever this one says counts as news.
    """
    events = catalog.published_events(edition.identity.arxiv_id)
    if not (before or edition.summary.is_flagged or events):
        return News([])
    winner = catalog.choice(edition.identity.suffix).winner
    old_file = _file_of(before, winner, catalog) if before else None
    old, new = catalog.merged(old_file) if old_file else NO_EVENTS, catalog.merged(winner)

    # An event that is withheld or lost is on neither side, since that is no news of Pith's.
    earlier = [event for event in events if event.payload_sha256 in earlier_events]
    held = {record.identity.version for record in catalog.versions(edition.identity.arxiv_id)}
    changes = [
        change
        for change in changes_between(
            catalog.findings_in([old_file] if old_file else [], earlier),
            catalog.findings_in([winner], events),
            completed_detectors(new.snapshot.get("integrity")),
        )
        # A snapshot's finding can become one of every version, and is still this record's to tell.
        if change.finding.listed_under(held) == edition.identity.version
        or not change.finding.is_separate
    ]
    known = {correction_key(event) for event in old.valid if event.type == "correction"}
    corrections = [
        key for key in map(correction_key, new.current("correction")) if key not in known
    ]

    what: list[str] = list(dict.fromkeys(change.kind for change in changes))
    what += ["correction"] if corrections else []
    if before and before != edition.key:
        what += _how_edition_changed(catalog, before, old_file, winner, is_quiet=not what)
    keys = dict.fromkeys([*map(change_key, changes), *corrections])
    return News(what, tuple(islice(keys, KEYS_PER_ENTRY)))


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
