"""The deterministic merge of a bundle's events, `pith-open-graph-merge-v1`."""

from collections.abc import Iterable
from typing import NamedTuple

from .canonical import JsonObject
from .documents import instant, list_at, object_at, text_at
from .events import Event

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
KNOWN_TYPES = (CREATED, *LISTED_TYPES)


class Merged(NamedTuple):
    valid: list[Event]
    invalid: list[Event]
    superseded: set[str]
    equivocations: list[list[Event]]

    def current(self, event_type: str) -> list[Event]:
        return [e for e in self.valid if e.type == event_type and e.id not in self.superseded]

    def snapshot(self) -> JsonObject:
        """The latest graph snapshot that is valid and current, or an empty object."""
        snapshots = self.current(SNAPSHOT)
        return object_at(snapshots[-1].body, "payload", SNAPSHOT) if snapshots else {}


def merge(events: Iterable[Event]) -> Merged:
    # Copies of one event differ only in their signatures, and a good one wins.
    ranked = sorted(events, key=lambda e: (e.valid, e.judgement.fingerprint, e.judgement.problem))
    distinct = {event.id: event for event in ranked}
    valid = sorted(
        (event for event in distinct.values() if event.valid),
        key=lambda event: (instant(event.body["created_at"]), event.type != CREATED, event.id),
    )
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
    return Merged(valid, invalid, superseded, [f for f in successors.values() if len(f) > 1])


def replay(bundle: JsonObject, merged: Merged) -> JsonObject:
    """The state that these events lead to, without its `state_sha256`."""
    created = next(event for event in merged.valid if event.type == CREATED)
    return {
        "state_type": "pith_open_graph_state",
        "state_version": "1.0",
        "pith_number": bundle["pith_number"],
        "merge_version": MERGE_VERSION,
        "event_count": len(merged.valid) + len(merged.invalid),
        "valid_event_count": len(merged.valid),
        "invalid_event_count": len(merged.invalid),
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
        "invalid_events": [{"event_id": event.id} for event in merged.invalid],
        "applied_event_ids": [event.id for event in merged.valid],
    }


def _entry(event: Event) -> JsonObject:
    fields = ("event_id", "target", "created_at", "signer", "payload")
    return {field: event.body.get(field) for field in fields}
