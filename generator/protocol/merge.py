"""The deterministic merge of a bundle's events, `pith-open-graph-merge-v1`."""

from collections.abc import Iterable
from typing import NamedTuple

from .canonical import JsonObject
from .documents import instant, list_at, object_at, text_at
from .events import INTEGRITY, Event, signs_only_its_payload

MERGE_VERSION = "pith-open-graph-merge-v1"
CREATED = "record_created"
SNAPSHOT = "graph_snapshot"
LISTED_TYPES = (
    SNAPSHOT,
    "author_attestation",
    "timestamp_anchor",
    "storage_attestation",
    "citation_signature",
    "replication_record",
    "correction",
    "mirror_hint",
)
ATTESTATIONS = (
    "author_attestation",
    "replication_record",
    "citation_signature",
    "storage_attestation",
    "timestamp_anchor",
)
KNOWN_TYPES = (CREATED, *LISTED_TYPES, INTEGRITY)


class Merged(NamedTuple):
    """A bundle's events, without duplicates, in order and grouped by whether they are valid."""

    valid: list[Event]
    invalid: list[Event]
    # The ids of the events that another event by the same signer replaces.
    superseded: set[str]
    # Groups of events in which one signer names the same event as the previous one.
    equivocations: list[list[Event]]
    # The latest graph snapshot that is valid and current, or an empty object.
    snapshot: JsonObject
    # Valid events that sign only their payload. They enter no state and no endpoint.
    unmerged: list[Event]

    def current(self, event_type: str) -> list[Event]:
        """Return the valid events of one type that are not superseded, oldest first."""
        return [e for e in self.valid if e.type == event_type and e.id not in self.superseded]


# What a record has in place of a bundle's events while only its receipt is held.
NO_EVENTS = Merged(
    valid=[], invalid=[], superseded=set(), equivocations=[], snapshot={}, unmerged=[]
)


def merge(events: Iterable[Event]) -> Merged:
    """Order and group verified events. The order in which they are given makes no difference."""
    # Copies of one event differ only in their signatures, and a good one wins.
    ranked = sorted(events, key=lambda e: (e.valid, e.judgement.fingerprint, e.judgement.problem))
    distinct = {event.id: event for event in ranked}
    ordered = sorted(
        (event for event in distinct.values() if event.valid),
        key=lambda event: (instant(event.body["created_at"]), event.type != CREATED, event.id),
    )
    valid = [event for event in ordered if not signs_only_its_payload(event.body)]
    invalid = sorted((e for e in distinct.values() if not e.valid), key=lambda e: e.id)
    signers = {event.id: event.signer for event in valid}
    superseded = {
        named
        for event in valid
        for named in list_at(event.body, "supersedes")
        if isinstance(named, str) and signers.get(named) == event.signer
    }
    successors: dict[tuple[tuple[str, str], str], list[Event]] = {}
    for event in valid:
        if previous := text_at(event.body, "prev_event"):
            successors.setdefault((event.signer, previous), []).append(event)
    snapshots = [event for event in valid if event.type == SNAPSHOT and event.id not in superseded]
    return Merged(
        valid=valid,
        invalid=invalid,
        superseded=superseded,
        equivocations=[fork for fork in successors.values() if len(fork) > 1],
        snapshot=object_at(snapshots[-1].body, "payload", SNAPSHOT) if snapshots else {},
        unmerged=[event for event in ordered if signs_only_its_payload(event.body)],
    )


def replay(bundle: JsonObject, merged: Merged) -> JsonObject:
    """Recompute a bundle's state from its events, without the `state_sha256` field."""
    created = next(event for event in merged.valid if event.type == CREATED)
    invalid = [event for event in merged.invalid if not signs_only_its_payload(event.body)]
    return {
        "state_type": "pith_open_graph_state",
        "state_version": "1.0",
        "pith_number": bundle["pith_number"],
        "merge_version": MERGE_VERSION,
        "event_count": len(merged.valid) + len(invalid),
        "valid_event_count": len(merged.valid),
        "invalid_event_count": len(invalid),
        "equivocation_count": len(merged.equivocations),
        "current": {
            "canonical_record": bundle["canonical_record"],
            "source_aliases": list_at(bundle, "source_aliases"),
            CREATED: _entry(created),
            **{f"{name}s": [_entry(e) for e in merged.current(name)] for name in LISTED_TYPES},
        },
        "equivocations": [
            {"prev_event": fork[0].body["prev_event"], "event_ids": [event.id for event in fork]}
            for fork in merged.equivocations
        ],
        "invalid_events": [{"event_id": event.id} for event in invalid],
        "applied_event_ids": [event.id for event in merged.valid],
    }


def _entry(event: Event) -> JsonObject:
    """Return the fields of an event that a state repeats."""
    fields = ("event_id", "target", "created_at", "signer", "payload")
    return {field: event.body.get(field) for field in fields}
