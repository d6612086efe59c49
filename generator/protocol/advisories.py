"""Checks that only warn, so that a mirror stays up when Pith's format grows."""

import re
from collections.abc import Iterator

from .canonical import JsonObject, digest, text_digest
from .documents import EXCERPT_LENGTH, at, object_at, text_at
from .events import INTEGRITY
from .merge import KNOWN_TYPES, MERGE_VERSION, Merged
from .verdict import Check

EMPTY_SNAPSHOT_SHA256 = digest({"payload": []})
_COUNTED_BLOCKS = {
    "claims": "count",
    "references": "count",
    "author_claims": "count",
    "formal_canon": "evidence_count",
}


def advise(bundle: JsonObject, merged: Merged, replayed: bool) -> Iterator[Check]:
    """Yield the outcome of each check that can warn about a bundle but never rejects it.

    `replayed` says whether our merge of the events reproduced the bundle's state.
    """
    metadata = bundle["canonical_record"]["metadata"]
    snapshot = merged.snapshot
    yield from _warnings_or_pass("events", list(_event_problems(merged)))
    yield _check(
        "merge-version",
        bundle.get("merge_version") == MERGE_VERSION,
        f"unknown merge_version {_quoted(text_at(bundle, 'merge_version'))}",
    )
    yield _check("replay", replayed, "our replay of the events did not reproduce Pith's state")
    yield _check(
        "year",
        bundle["pith_number"].split(":")[1] == metadata["submitted_at"][:4],
        "the year in the Pith Number is not the year of submission",
    )
    yield _check(
        "title",
        text_digest(text_at(snapshot, "paper", "title")) == metadata["title_canon_sha256"],
        "the snapshot's title is missing or does not match the canonical record's title hash",
    )
    abstract = text_at(snapshot, "paper", "abstract_excerpt")
    if 0 < len(abstract) < EXCERPT_LENGTH:
        yield _check(
            "abstract",
            text_digest(abstract) == metadata.get("abstract_canon_sha256"),
            "the snapshot's abstract does not match the canonical record's abstract hash",
        )
    if snapshot:
        yield from _warnings_or_pass("snapshot-hashes", list(_snapshot_problems(snapshot)))


def _event_problems(merged: Merged) -> Iterator[str]:
    """Yield a warning for each event that is invalid, about another paper or of an unknown type."""
    for event in merged.invalid:
        yield f"event {event.id[:19]} is not used: {event.judgement.problem}"
    for event in merged.valid:
        if event.type == INTEGRITY and not event.is_finding:
            yield f"event {event.id[:19]} is not shown: its finding is about another paper"
    for unknown in sorted({event.type for event in merged.valid}.difference(KNOWN_TYPES)):
        yield f"unknown event type {_quoted(unknown)}"


def _snapshot_problems(snapshot: JsonObject) -> Iterator[str]:
    """Yield a warning for each block of a graph snapshot that does not match its stated hash."""
    # The recipe for the hash of a filled block is not known, apart from integrity's.
    expected = {
        name: EMPTY_SNAPSHOT_SHA256
        for name, count in _COUNTED_BLOCKS.items()
        if at(snapshot, name, count) == 0
    }
    if integrity := object_at(snapshot, "integrity"):
        found = {"detectors": integrity.get("detectors_run"), "findings": integrity.get("findings")}
        expected["integrity"] = digest({"payload": found})
    for name, wanted in expected.items():
        if at(snapshot, name, "snapshot_sha256") not in (None, wanted):
            yield f"the {name} block does not match its snapshot_sha256"


def _quoted(name: str) -> str:
    """Quote a name for a message, cut short and with "?" for all but printable ASCII.

    Unlike `repr`, this gives the same text in every Python and in static/verifier/advisories.js.
    """
    return f"'{re.sub('[^ -~]', '?', name[:80])}'"


def _check(name: str, holds: bool, warning: str) -> Check:
    return Check(name, "passed") if holds else Check(name, "warning", warning)


def _warnings_or_pass(name: str, problems: list[str]) -> list[Check]:
    """Return a warning for each problem, or one passed check if there are none."""
    return [Check(name, "warning", problem) for problem in problems] or [Check(name, "passed")]
