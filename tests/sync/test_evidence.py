"""Older editions that hold what the newest lacks."""

import pytest
from pith_mirror.catalog.queries import Catalog

from ..support.cases import PAPER
from ..support.signer import SIGNER, encoded
from ..support.syncing import LATER, build, counts, held, offer, sync_report, synced

ATTESTATION = SIGNER.event(PAPER, "author_attestation", {"statement": "Mine"})
PROOF = {"kind": "ots", "signature_b64": "AAAA"}


def spoiled(event):
    return event | {"signature": event["signature"] | {"signature_b64": "A" * 86 + "=="}}


def built(year, **fields):
    return SIGNER.bundle(built_at=f"{year}-01-01T00:00:00Z", **fields)


CORRECTED = [spoiled(ATTESTATION), SIGNER.event(PAPER, "correction", {})]
NO_SNAPSHOT = [SIGNER.created(PAPER), spoiled(SIGNER.snapshot(PAPER))]
LOSSES = {
    "dropped proof": ({"proofs": [PROOF]}, {}, "timestamp proofs"),
    "spoiled proof": (
        {"proofs": [PROOF]},
        {"proofs": [PROOF | {"signature_b64": ""}]},
        "timestamp proofs",
    ),
    "spoiled event": ({"more": [ATTESTATION]}, {"more": CORRECTED}, "events"),
    "spoiled snapshot": ({}, {"events": NO_SNAPSHOT, "proofs": [1]}, "events"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_our_only_valid_copy_is_kept_described_and_passed_on(mirror, upstream, sync, loss):
    before, after, kind = LOSSES[loss]
    offer(upstream, built(2027, **before))
    sync()
    offer(upstream, built(2028, **after))
    [note] = sync("--prune")["notes"]
    assert f"lacks a valid copy of 1 of the {kind} held here" in note
    assert len(held(mirror)) == 2
    build(mirror)
    upstream.host.folder = mirror.site
    sync("--content", "next")
    copied = (mirror.folder / "next/synced").rglob("*.json")
    assert {path.read_bytes() for path in copied} == set(synced(mirror).values())


def test_a_spoiled_edition_does_not_stand_in_for_a_valid_one_with_its_state(mirror):
    more = [ATTESTATION, other := SIGNER.event(PAPER, "correction", {})]
    editions = built(2027, more=more), built(2028, more=[spoiled(ATTESTATION), other]), built(2029)
    assert editions[0]["state"] == editions[1]["state"]
    for number, edition in enumerate(editions):
        mirror.write(f"peer/{number}.json", encoded(edition))
    sync_report(mirror, "--from", "peer")
    assert editions[0] in held(mirror)


def test_editions_that_differ_only_in_proofs_are_all_copied(mirror, upstream, sync):
    offer(upstream, built(2027, proofs=[1]), built(2029))
    sync()
    offer(upstream, built(2027, proofs=[1]), built(2028, proofs=[2]), built(2029))
    assert counts(sync()) == (0, 1, 0, 0)
    assert len(held(mirror)) == 3


def test_a_proof_that_came_and_went_between_two_runs_is_copied(mirror, upstream, sync):
    offer(upstream, built(2027))
    sync()
    offer(upstream, built(2028, proofs=[1]), built(2029))
    sync()
    assert sorted(edition["built_at"][:4] for edition in held(mirror)) == ["2028", "2029"]


def test_evidence_that_is_ours_signed_again_is_fetched_once(mirror, upstream, sync):
    mirror.add(built(2027, proofs=[1]), built(2029))
    offer(upstream, built(2028, proofs=[1]), built(2029))
    assert counts(sync()) == (0, 0, 1, 0)
    assert counts(sync()) == (0, 0, 1, 0)
    assert upstream.host.requests == ["mirror/index.json"]


def test_a_records_files_are_gone_through_equally_often_however_many(mirror, monkeypatch):
    real, calls = Catalog.files_of, []
    monkeypatch.setattr(Catalog, "files_of", lambda *given: calls.append(1) or real(*given))

    def passes(editions):
        for number in range(editions):
            edition = SIGNER.bundle(built_at=f"{2030 + number}{LATER[4:]}", proofs=[number])
            mirror.write(f"peer-{editions}/{number}.json", encoded(edition))
        calls.clear()
        for _ in ("first", "idle"):
            sync_report(mirror, "--from", f"peer-{editions}", "--content", f"copy-{editions}")
        assert len(list(mirror.folder.glob(f"copy-{editions}/synced/*/*"))) == editions
        return len(calls)

    assert passes(20) <= passes(5) + 2
