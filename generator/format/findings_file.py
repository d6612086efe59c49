"""A paper's findings.json: the separate events that a mirror holds of it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..protocol.canonical import compact, sha256
from ..protocol.findings import SeparateEvent

SCHEMA = "pith-mirror-findings-v1"


class FindingsKey(NamedTuple):
    """A findings.json as the index and the log name it. Both parts are empty if there is none."""

    sha256: str = ""
    event_count: int = 0


def encode_findings(arxiv_id: str, events: Sequence[SeparateEvent]) -> bytes:
    """Return the bytes of a file that holds these events, in the order given."""
    return compact(
        {"schema": SCHEMA, "arxiv_id": arxiv_id, "events": [e._asdict() for e in events]}
    )


def findings_key(arxiv_id: str, events: Sequence[SeparateEvent]) -> FindingsKey:
    """Return the hash and the size of the file that would hold these events."""
    if not events:
        return FindingsKey()
    return FindingsKey(sha256(encode_findings(arxiv_id, events)), len(events))
