"""What is kept of a verified file, and the choice among editions of one record."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..format.index import ContentKey, EditionKey, Entry, OlderEdition
from ..format.summary import FindingsSummary, summary_of
from ..protocol.canonical import digest, sha256
from ..protocol.documents import at, instant, object_at
from ..protocol.events import Event
from ..protocol.findings import findings_of
from ..protocol.merge import CREATED, SNAPSHOT
from ..protocol.verdict import Accepted, Bundle, Identity

PROOF = "timestamp proof"


class Rank(NamedTuple):
    """An edition's place among those of its record. The greater one wins."""

    built: str
    bundle_sha256: str


class Item(NamedTuple):
    """An event or a timestamp proof that an edition holds."""

    # The event's type, or PROOF.
    kind: str
    # A hash of what it says, which does not depend on the signing key.
    checksum: str


class Edition(Struct, frozen=True, array_like=True):
    """A summary of one verified file: one signed state of a record.

    A receipt has no state, so its canonical hash stands in as `state_sha256`.
    """

    identity: Identity
    sha256: str
    state_sha256: str
    verdict: Literal["verified", "receipt-only"] = "receipt-only"
    built_at: str | None = None
    bundle_sha256: str = ""
    proofs_sha256: str | None = None
    has_integrity: bool = False
    items: tuple[Item, ...] = ()
    invalid_items: tuple[Item, ...] = ()
    summary: FindingsSummary = FindingsSummary()

    @property
    def rank(self) -> Rank:
        """The key by which the greatest edition wins. Any bundle beats a receipt."""
        return Rank(instant(self.built_at), self.bundle_sha256)

    @property
    def content_key(self) -> ContentKey:
        return ContentKey(self.state_sha256, self.proofs_sha256)

    @property
    def key(self) -> EditionKey:
        return EditionKey(self.built_at, self.state_sha256, self.proofs_sha256)


def edition_of(accepted: Accepted) -> Edition:
    """Summarise a verified bundle or receipt."""
    identity = accepted.identity
    edition = Edition(
        identity=identity,
        sha256=sha256(accepted.published),
        state_sha256=identity.canonical_sha256,
    )
    if not isinstance(accepted, Bundle):
        return edition
    merged = accepted.merged
    proofs = (Item(PROOF, digest(proof)[:32]) for proof in accepted.proofs)
    return replace(
        edition,
        state_sha256=accepted.state_sha256,
        verdict="verified",
        built_at=accepted.built_at,
        bundle_sha256=accepted.bundle_sha256,
        proofs_sha256=digest(accepted.document.get("timestamp_proofs", [])),
        has_integrity=bool(object_at(merged.snapshot, "integrity")),
        items=(*map(item_of, merged.valid + merged.unmerged), *proofs),
        invalid_items=tuple(map(item_of, merged.invalid)),
        summary=summary_of(identity.version, merged, findings_of([(identity.version, merged)], ())),
    )


def entry_of(winner: Edition, evidence: Iterable[Edition] = ()) -> Entry:
    """Make a record's entry for the mirror index."""
    return Entry(
        id=winner.identity.suffix,
        pith_number=winner.identity.pith_number,
        arxiv_id=winner.identity.arxiv_id,
        version=winner.identity.version,
        submitted_at=winner.identity.submitted_at,
        categories=winner.identity.categories,
        verdict=winner.verdict,
        built_at=winner.built_at,
        bundle_sha256=winner.bundle_sha256 or None,
        state_sha256=winner.state_sha256,
        proofs_sha256=winner.proofs_sha256,
        sha256=winner.sha256,
        integrity=winner.has_integrity,
        editions=tuple(OlderEdition(e.bundle_sha256, e.state_sha256, e.sha256) for e in evidence),
    )


class Evidence:
    """Collects the older editions that hold something which the winner lacks, no two alike."""

    def __init__(self, winner: Edition) -> None:
        self._winner = winner
        self._valid, self._invalid = frozenset(winner.items), frozenset(winner.invalid_items)
        self._kept: dict[tuple[ContentKey, frozenset[Item]], Edition] = {}

    def missing_from_winner(self, older: Edition) -> set[Item]:
        """Return the events and proofs that `older` has and the winner lacks.

        A copy with a spoiled signature does not make up for a valid one.
        """
        return (set(older.invalid_items) - self._invalid).union(older.items) - self._valid

    def offer(self, older: Edition) -> bool:
        """Keep `older` if it is evidence and nothing like it is kept yet, and say if it is kept."""
        if older.rank >= self._winner.rank or not self.missing_from_winner(older):
            return False
        # A state does not cover signatures, so of two with one state either may be spoiled.
        kept = self._kept.setdefault((older.content_key, frozenset(older.items)), older)
        return kept is older


def choose(editions: Iterable[Edition]) -> tuple[Edition, list[Edition]]:
    """Return the winning edition of a record, and those kept as evidence, newest first."""
    by_bytes = sorted(editions, key=lambda edition: edition.sha256)
    winner, *older = sorted(by_bytes, key=lambda edition: edition.rank, reverse=True)
    return winner, list(filter(Evidence(winner).offer, older))


def missing_items(older: Edition, winner: Edition) -> set[Item]:
    """Return the events and proofs that `older` has and `winner` lacks."""
    return Evidence(winner).missing_from_winner(older)


def lost_events(older: Edition, winner: Edition) -> int:
    """Count the events of `older` that `winner` dropped or spoiled.

    Pith may replace a snapshot, so a dropped one is history, not loss.
    """
    missing = missing_items(older, winner)
    spoiled = missing.intersection(winner.invalid_items)
    return sum(item.kind not in (SNAPSHOT, PROOF) or item in spoiled for item in missing)


def lost_proofs(older: Edition, winner: Edition) -> int:
    """Count the timestamp proofs of `older` that `winner` dropped or altered."""
    return sum(item.kind == PROOF for item in missing_items(older, winner))


def item_of(event: Event) -> Item:
    """Reduce an event to what it says, so that it is equal to a copy signed by another key."""
    # A creation holds a receipt, which a new key changes. All else in it is the record's identity.
    if event.type == CREATED:
        return Item(CREATED, "")
    if not event.type:
        return Item("", event.id)
    said = [at(event.body, field) for field in ("payload", "target", "created_at")]
    _, signer_name = event.signer
    return Item(event.type[:100], digest([*said, signer_name])[:32])
