import hashlib

from ..support.cases import PAPER
from ..support.signer import SIGNER, Paper, encoded

ID = PAPER.suffix
ATTESTATION = SIGNER.event(PAPER, "author_attestation", {"statement": "I wrote this"})


def published(mirror, *documents):
    mirror.add(*documents)
    assert mirror.build()["records"] == 1
    return mirror.json(f"pith/{ID}/bundle.json")


def test_the_latest_build_time_wins_and_any_bundle_beats_a_record(mirror):
    times = ["2026-09-01T02:00:00+03:00", "2026-09-01T00:00:00Z", "2026-09-01T00:00:00.5Z"]
    editions = [SIGNER.bundle(built_at=time) for time in times]
    assert published(mirror, *editions, SIGNER.record()) == editions[-1]
    assert not (mirror.site / f"pith/{ID}/editions").exists()


def test_a_tie_goes_to_the_greater_bundle_hash(mirror):
    editions = [SIGNER.bundle(extra=number) for number in range(4)]
    greatest = max(editions, key=lambda bundle: bundle["bundle_signature"]["bundle_sha256"])
    assert published(mirror, *editions) == greatest


def test_a_tie_that_is_left_goes_to_the_smaller_hash_of_the_bytes(mirror):
    editions = [SIGNER.bundle() for _ in range(4)]
    for number, edition in enumerate(editions):
        edition["bundle_signature"]["signed_at"] = str(number)
    smallest = min(editions, key=lambda bundle: hashlib.sha256(encoded(bundle)).digest())
    assert published(mirror, *editions) == smallest


def test_an_edition_with_a_lost_event_stays_as_evidence_and_is_not_mixed_in(mirror):
    mirror.configure('profile = "lean"')
    older, newer = SIGNER.bundle(more=[ATTESTATION]), SIGNER.bundle(built_at="2027-01-01T00:00:00Z")
    assert published(mirror, older, newer) == newer
    route = f"pith/{ID}/editions/{older['bundle_signature']['bundle_sha256']}.json"
    assert mirror.json(route) == older
    page = mirror.page(ID)
    assert route in page
    assert "1 event that went missing" in page
    assert "I wrote this" not in page


def test_a_replaced_snapshot_is_history_and_no_warning(mirror):
    newer = SIGNER.bundle(Paper(headline="Now reviewed"), built_at="2027-01-01T00:00:00Z")
    published(mirror, SIGNER.bundle(), newer)
    assert "has since been replaced" in mirror.page(ID)
    assert "went missing" not in mirror.page(ID)


def test_a_dropped_timestamp_proof_is_a_warning(mirror):
    older = SIGNER.bundle(proofs=[{"kind": "ots"}])
    published(mirror, older, SIGNER.bundle(built_at="2027-01-01T00:00:00Z"))
    assert "a timestamp proof that was dropped" in mirror.page(ID)
