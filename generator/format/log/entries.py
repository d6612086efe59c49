"""One line of a mirror's history, and how it is worded for people."""

from collections.abc import Collection
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from ...protocol.documents import Sha256, Suffix, instant
from ...protocol.identifiers import ARXIV_ID, Identifier, Selection, short_number
from ..findings_file import FindingsKey
from ..index import EditionKey

# An entry takes about 340 bytes, and 19 more for each older edition and each key. Every release
# refuses a longer line than this, so the two lists have limits that keep an entry below it.
ENTRY_BYTES = 4096
EDITIONS_PER_ENTRY = 100
KEYS_PER_ENTRY = 50
HASH_DIGITS = 16

ShortHash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]

# The values of `what` that raise an alert, with their wording, in the order of printing.
_ALERTS = {
    "finding-added": "new finding",
    "finding-withdrawn": "finding withdrawn",
    "finding-unlisted": "finding no longer listed, though not withdrawn",
    "correction": "correction",
    "event-lost": "event lost",
    "evidence-lost": "older edition lost",
    "findings-lost": "signed finding lost",
}
_PHRASES = _ALERTS | {
    "review": "review changed",
    "attestation": "new attestation",
    "timestamp-proof": "timestamp proofs changed",
    "bundle": "bundle in place of a receipt",
    "evidence-added": "older edition added",
    "findings-withheld": "signed finding withheld",
    "re-signed": "signed again",
    "older": "back to an older edition",
    "other": "updated",
    "pruned": "removed (pruned)",
    "denylisted": "removed (on the denylist)",
    "revoked": "removed (signed by a revoked key)",
    "missing": "removed (its file was missing)",
}


class LogEntry(Struct, frozen=True, kw_only=True):
    """One change to one record. `at` is when it was logged, and `what` says what changed."""

    at: str
    id: Suffix
    source: Annotated[str, Meta(pattern=rf"\A{ARXIV_ID}v[0-9]{{1,4}}\Z")]
    change: Literal["added", "updated", "removed"]
    built_at: str | UnsetType | None = UNSET
    state_sha256: Sha256 | UnsetType = UNSET
    proofs_sha256: Sha256 | UnsetType | None = UNSET
    # The start of `bundle_sha256` of each older edition that is kept. Unset means unknown.
    editions: tuple[ShortHash, ...] | UnsetType = UNSET
    # Not a closed list, so that the log of a later release can still be read.
    what: tuple[Annotated[str, Meta(pattern=r"\A[a-z-]{1,40}\Z")], ...]
    # The hash of the paper's findings.json and the number of its events, if it has one.
    findings_sha256: Sha256 | UnsetType = UNSET
    findings_count: Annotated[int, Meta(ge=0)] | UnsetType = UNSET
    # The keys of the findings and corrections that the entry is news of, critical ones first.
    about: tuple[ShortHash, ...] | UnsetType = UNSET

    def __post_init__(self) -> None:
        if not instant(self.at) or (self.built_at and not instant(self.built_at)):
            raise ValueError("a time is not like 2026-05-17T23:58:14Z")
        if self.change != "removed" and not self.state_sha256:
            raise ValueError("state_sha256 is missing")

    @property
    def edition_key(self) -> EditionKey | None:
        """The edition that the mirror holds after this entry, if any."""
        if self.change == "removed" or not self.state_sha256:
            return None
        return EditionKey(self.built_at or None, self.state_sha256, self.proofs_sha256 or None)

    @property
    def findings_key(self) -> FindingsKey:
        """The findings.json that the mirror holds for the record's paper after this entry."""
        return FindingsKey(self.findings_sha256 or "", self.findings_count or 0)

    @property
    def arxiv_id(self) -> str:
        return self.source.rpartition("v")[0]

    @property
    def version(self) -> int:
        return int(self.source.rpartition("v")[2])

    @property
    def is_alert(self) -> bool:
        """Whether the operator should be told of this change at once."""
        return not _ALERTS.keys().isdisjoint(self.what)

    @property
    def is_good_news(self) -> bool:
        """Whether the only alert is that a finding was withdrawn."""
        return _ALERTS.keys() & self.what == {"finding-withdrawn"}

    @property
    def record_name(self) -> str:
        return f"arXiv:{self.source} ({short_number(self.id)})"

    def named_by(self, selection: Selection) -> list[Identifier]:
        """Return the identifiers in `selection` that match this entry's record."""
        return selection.naming(self.id, self.arxiv_id, self.version)


_decode = msgspec.json.Decoder(LogEntry).decode


def encode_entry(entry: LogEntry) -> bytes:
    return msgspec.json.encode(entry)


def decode_entry(line: bytes) -> LogEntry:
    """Parse one line of the log, or raise ValueError if it is malformed or too long."""
    if len(line) > ENTRY_BYTES:
        raise ValueError(f"it is longer than {ENTRY_BYTES:,} bytes")
    try:
        return _decode(line)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def phrases_for(what: Collection[str]) -> list[str]:
    return [phrase for name, phrase in _PHRASES.items() if name in what]


def happening(entry: LogEntry) -> str:
    """Say in words what changed, such as "new finding, correction"."""
    phrases = phrases_for(entry.what)
    return ", ".join(["added", *phrases] if entry.change == "added" else phrases) or entry.change


def describe(entry: LogEntry) -> str:
    """Name the record and its change, as in "arXiv:2402.13499v1 (pith:K3Q7ZJ2M): correction"."""
    return f"{entry.record_name}: {happening(entry)}"
