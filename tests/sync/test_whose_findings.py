"""Sync asks for the findings of watched papers with no record, and of all that it publishes."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from pith_mirror.sync import schedule

from ..support.cases import OTHER, PAPER, STRANGER
from ..support.findings import integrity_file, separate
from ..support.project import as_a_plain_user
from ..support.signer import SIGNER, Paper, encoded
from ..support.syncing import (
    TODAY,
    act_as_pith,
    build,
    integrity_route,
    offer,
    run_sync,
    sync_report,
)

FINDING = separate(PAPER)
VERSION_2 = replace(PAPER, version=2)
KINDS_OF_SOURCE = pytest.mark.parametrize("kind", ["pith", "mirror", "folder"])


def serve(upstream, kind, *documents):
    """Offer the documents as one kind of source, and return its location."""
    if kind == "pith":
        act_as_pith(upstream, *documents)
    else:
        offer(upstream, *documents)
    return upstream.content if kind == "folder" else upstream.host.url


def watch(mirror, source, *items, settings=""):
    mirror.write("watch.txt", "\n".join(items))
    sync = f'sync = {{sources = ["{source}"], watchlists = ["watch.txt"], missing = "wait"}}'
    mirror.configure(f"{settings}\n{sync}")


def stored_signatures(mirror):
    files = mirror.content.glob("synced/findings/*.json")
    return {e["signature_b64"] for f in files for e in json.loads(f.read_bytes())["events"]}


@KINDS_OF_SOURCE
def test_findings_with_no_record_are_kept_for_as_long_as_the_paper_is_watched(
    mirror, upstream, kind
):
    # A mirror publishes a paper's findings only beside some record of it.
    records = [SIGNER.bundle(OTHER), *([SIGNER.bundle(VERSION_2)] if kind == "mirror" else [])]
    source = serve(upstream, kind, *records, integrity_file(PAPER, FINDING))
    watch(mirror, source, f"{PAPER.arxiv_id}v1", OTHER.arxiv_id)
    assert sync_report(mirror, "--prune")["changes"] == {OTHER.suffix: "added"}
    assert stored_signatures(mirror) == {FINDING["signature_b64"]}
    watch(mirror, source, OTHER.arxiv_id)
    run_sync(mirror)
    assert stored_signatures(mirror)
    run_sync(mirror, "--prune")
    assert not stored_signatures(mirror)


@KINDS_OF_SOURCE
@pytest.mark.parametrize("denied", [PAPER.arxiv_id, PAPER.number])
def test_the_denylist_keeps_out_the_findings_of_a_watched_paper(mirror, upstream, kind, denied):
    file = integrity_file(PAPER, FINDING, separate(PAPER, 8, paper_version=None))
    source = serve(upstream, kind, SIGNER.bundle(), file)
    watch(mirror, source, PAPER.arxiv_id, settings=f'denylist = ["{denied}"]')
    assert len(sync_report(mirror)["left_out"]) == 1
    assert not stored_signatures(mirror)


@KINDS_OF_SOURCE
@pytest.mark.parametrize("watched", [[], [OTHER.arxiv_id]])
def test_a_bundle_that_was_saved_by_hand_is_flagged_later(mirror, upstream, kind, watched):
    mirror.add(SIGNER.bundle())
    documents = SIGNER.bundle(), SIGNER.bundle(OTHER)
    watch(mirror, serve(upstream, kind, *documents), *watched)
    assert run_sync(mirror).stderr == ""
    serve(upstream, kind, *documents, integrity_file(PAPER, FINDING))
    assert FINDING["payload"]["note"] in run_sync(mirror).stderr


def test_pith_is_the_default_and_is_not_asked_for_an_index(mirror, upstream, monkeypatch):
    for module in ("sync.plan", "remote.pith"):
        monkeypatch.setattr(f"pith_mirror.{module}.ORIGIN", upstream.host.url.rstrip("/"))
    mirror.add(SIGNER.bundle())
    run_sync(mirror)
    assert upstream.host.requests == [integrity_route(PAPER.arxiv_id)]
    mirror.configure("sync.enabled = false")
    run_sync(mirror)
    assert len(upstream.host.requests) == 1


def test_an_address_that_serves_nothing_does_not_pass_for_one_with_no_findings(mirror, upstream):
    mirror.add(SIGNER.bundle())
    watch(mirror, upstream.host.url)
    assert "Check the address" in run_sync(mirror, expect=1).stderr


@pytest.mark.parametrize("limit", ["the cap", "the budget"])
def test_papers_that_no_mirror_lists_take_turns_with_no_cache(mirror, upstream, monkeypatch, limit):
    papers = [Paper(f"2402.0000{number}") for number in range(6)]
    mirror.add(*map(SIGNER.bundle, papers))
    act_as_pith(upstream, *map(SIGNER.bundle, papers))
    upstream.add(SIGNER.bundle())
    mirror.configure(
        f'sync = {{sources = ["{upstream.host.url}"], mirrors = ["{upstream.content}"]}}'
    )
    if limit == "the cap":
        monkeypatch.setattr(schedule, "LOOKED_AFTER_PER_RUN", 2)
    asked = set()
    for day in range(5):
        shutil.rmtree(mirror.cache, ignore_errors=True)
        upstream.host.requests.clear()
        # Four requests find out what kind of host it is.
        typed = ["--budget", 6] if limit == "the budget" else []
        run_sync(mirror, *typed, today=TODAY + timedelta(days=day))
        tonight = [route for route in upstream.host.requests if route.endswith("integrity.json")]
        assert len(tonight) == 2
        asked.update(tonight)
    assert asked == {integrity_route(paper.arxiv_id) for paper in papers}


@KINDS_OF_SOURCE
def test_a_finding_outlives_a_change_of_key(mirror, upstream, kind):
    def trust(project, more=""):
        project.write("old.json", encoded(STRANGER.key_object))
        project.write("mirror.toml", f'trust.keys = ["key.json", "old.json"]\n{more}')

    trust(mirror)
    trust(upstream)
    old = separate(PAPER, signer=STRANGER)
    for events in ([old], [old, FINDING] if kind == "folder" else [FINDING]):
        source = serve(upstream, kind, SIGNER.bundle(), integrity_file(PAPER, *events))
        result = run_sync(mirror, PAPER.arxiv_id, "--from", source)
    assert result.stderr == ""
    trust(mirror, f'trust.revoked = ["{STRANGER.fingerprint}"]')
    assert build(mirror).records == 1
    assert FINDING["signature_b64"] in mirror.text(f"pith/{PAPER.arxiv_id}/findings.json")


@pytest.mark.parametrize("folder", [PAPER.suffix[:2], "findings"])
def test_a_file_that_cannot_be_read_for_a_night_is_left_alone(mirror, upstream, folder):
    source = serve(upstream, "pith", SIGNER.bundle(), integrity_file(PAPER, FINDING))
    watch(mirror, source, PAPER.arxiv_id)
    run_sync(mirror)
    [file] = mirror.content.glob(f"synced/{folder}/*")
    inode = file.stat().st_ino
    file.chmod(0)
    act_as_pith(upstream, integrity_file(PAPER, separate(PAPER, 8)))
    for command in (["sync", "--prune"], ["status"]):
        said = mirror.run(*command, expect=1, preexec_fn=as_a_plain_user).stderr
        assert ("Permission denied" in said, "on disk" in said) == (True, False)
    file.chmod(0o644)
    assert file.stat().st_ino == inode
    run_sync(mirror)
    mirror.run("status")
    assert len(stored_signatures(mirror)) == 2


@pytest.mark.parametrize("kind", ["pith", "folder"])
def test_check_names_the_events_that_are_left_out_and_sync_mails_nothing(mirror, upstream, kind):
    bundle = SIGNER.bundle(PAPER, [SIGNER.event(PAPER, "hologram", {})])
    events = separate(PAPER, event_type="pith.hologram.v1"), separate(PAPER, 8, signer=STRANGER)
    revoked = f'trust.revoked = ["{STRANGER.fingerprint}"]'
    for project in (mirror, upstream):
        project.write("old.json", encoded(STRANGER.key_object))
        project.write("mirror.toml", f'trust.keys = ["key.json", "old.json"]\n{revoked}')
    source = serve(upstream, kind, bundle, integrity_file(PAPER, *events))
    notes = mirror.run("check", PAPER.arxiv_id, "--from", source).stderr
    for words in ("its type is unknown", "the revoked key", "unknown event type"):
        assert notes.count(words) == 1
    assert run_sync(mirror, PAPER.arxiv_id, "--from", source).stderr == ""
