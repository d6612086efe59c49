"""What is kept of a verified file, and the choice among editions of one record."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from ..protocol.canonical import digest, sha256
from ..protocol.documents import instant, object_at, text_at
from ..protocol.identifiers import plain_arxiv_id
from ..protocol.merge import SNAPSHOT
from ..protocol.verdict import Accepted
from ..protocol.verify import Passed

Rank = tuple[str, str]
Substance = tuple[str, str | None]


class Edition(Struct, frozen=True, array_like=True):
    """One signed state of a record. With no bundle, its canonical hash stands for the state."""

    suffix: str
    pith_number: str
    arxiv_id: str
    version: int
    submitted_at: str
    categories: tuple[str, ...]
    verdict: Literal["verified", "receipt-only"]
    built_at: str | None
    bundle_sha256: str
    state_sha256: str
    proofs_sha256: str | None
    sha256: str
    has_integrity: bool
    snapshot_ids: tuple[str, ...]
    other_event_ids: tuple[str, ...]

    @property
    def event_ids(self) -> set[str]:
        return {*self.snapshot_ids, *self.other_event_ids}

    @property
    def rank(self) -> Rank:
        """Greater wins. A record has neither value, so any bundle beats it."""
        return instant(self.built_at), self.bundle_sha256

    @property
    def substance(self) -> Substance:
        """Equal for editions that were only signed again."""
        return self.state_sha256, self.proofs_sha256


class Paper(NamedTuple):
    """The words that listings and search need, with their TeX as typed."""

    title: str
    authors: str
    abstract: str


def edition_of(passed: Passed) -> Edition:
    accepted = passed.accepted
    document, merged, is_bundle = accepted.document, accepted.merged, accepted.is_bundle
    source = document["canonical_record"]["source"]
    metadata = document["canonical_record"]["metadata"]
    categories = dict.fromkeys((metadata["primary_cat"], *metadata.get("cross_cats_sorted", ())))
    events = merged.valid + merged.invalid
    return Edition(
        suffix=accepted.suffix,
        pith_number=document["pith_number"],
        arxiv_id=plain_arxiv_id(source["id"]),
        version=source["version"],
        submitted_at=metadata["submitted_at"],
        categories=tuple(filter(None, categories)),
        verdict="verified" if is_bundle else "receipt-only",
        built_at=document["built_at"] if is_bundle else None,
        bundle_sha256=text_at(document, "bundle_signature", "bundle_sha256"),
        state_sha256=text_at(document, "state", "state_sha256") or document["canonical_sha256"],
        proofs_sha256=digest(document.get("timestamp_proofs", [])) if is_bundle else None,
        sha256=sha256(passed.published),
        has_integrity=bool(object_at(merged.snapshot(), "integrity")),
        snapshot_ids=tuple(event.id for event in events if event.type == SNAPSHOT),
        other_event_ids=tuple(event.id for event in events if event.type != SNAPSHOT),
    )


def paper_of(accepted: Accepted) -> Paper:
    holder = accepted.merged.snapshot() if accepted.is_bundle else accepted.document
    fields = ("title", "authors_text", "abstract_excerpt")
    return Paper(*(text_at(holder, "paper", field) for field in fields))


def choose(editions: Iterable[Edition]) -> tuple[Edition, list[Edition]]:
    """The winner, and the older editions that hold an event which it lacks, newest first."""
    by_bytes = sorted(editions, key=lambda edition: edition.sha256)
    winner, *older = sorted(by_bytes, key=lambda edition: edition.rank, reverse=True)
    evidence: dict[str, Edition] = {}
    for edition in older:
        if edition.event_ids - winner.event_ids:
            evidence.setdefault(edition.state_sha256, edition)
    return winner, list(evidence.values())


def lost_events(older: Edition, winner: Edition) -> int:
    """Events that went missing. Pith may replace a snapshot, so those are history, not loss."""
    return len(set(older.other_event_ids) - winner.event_ids)
