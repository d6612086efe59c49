"""Findings from Pith's integrity file are stored, logged, told, copied, and never lost unseen."""

import json
import shutil
import time
from dataclasses import replace

import pytest
from pith_mirror.format.log.entries import ENTRY_BYTES

from ..support.cases import OTHER, PAPER, STRANGER
from ..support.findings import forged, integrity_file, separate, withdrawal
from ..support.history import add_key, log_lines, seal
from ..support.project import Project, modification_times, tree
from ..support.signer import SIGNER, Paper, encoded
from ..support.syncing import act_as_pith, build, counts, integrity_route, run_sync, synced

FINDING, SECOND = separate(PAPER), separate(PAPER, 8, 11, severity="advisory")
NOTE, SECOND_NOTE = (event["payload"]["note"] for event in (FINDING, SECOND))
VERSION_2 = replace(PAPER, version=2)
ROUTE = f"pith/{PAPER.arxiv_id}/findings.json"


def stored_notes(project):
    files = project.content.glob("synced/findings/*.json")
    return [e["payload"]["note"] for f in files for e in json.loads(f.read_bytes())["events"]]


def what_of(report):
    return [(entry["id"], *entry["what"]) for entry in report["history"]]


@pytest.fixture
def night(mirror, upstream):
    """Pith serves the paper with these events, and the mirror runs its own sync."""
    mirror.write("watch.txt", PAPER.arxiv_id)
    mirror.settings = f'sync.sources = ["{upstream.host.url}"]\nsync.watchlists = ["watch.txt"]\n'
    mirror.configure(mirror.settings)
    act_as_pith(upstream, SIGNER.bundle())

    def run(*events, typed=(), expect=0):
        act_as_pith(upstream, integrity_file(PAPER, *events))
        upstream.host.requests.clear()
        result = run_sync(mirror, "--json", *typed, expect=expect)
        return json.loads(result.stdout) | {"mail": result.stderr}

    return run


def test_a_finding_and_its_withdrawal_are_each_stored_logged_and_told_once(mirror, night):
    assert night()["mail"] == ""
    report = night(FINDING)
    assert (counts(report), what_of(report)) == ((0, 1, 0, 0), [(PAPER.suffix, "finding-added")])
    assert f"Finding (critical): {NOTE}" in report["mail"]
    assert night(FINDING)["mail"] == ""
    report = night(FINDING, SECOND)
    assert (SECOND_NOTE in report["mail"], NOTE in report["mail"]) == (True, False)
    report = night(FINDING, SECOND, withdrawal(PAPER))
    assert what_of(report) == [(PAPER.suffix, "finding-withdrawn")]
    assert f"Former finding (critical): {NOTE}" in report["mail"]
    assert len(list(mirror.content.glob("synced/findings/*"))) == 1


def test_a_paper_that_comes_flagged_is_told(night):
    report = night(FINDING)
    assert (counts(report), what_of(report)) == ((1, 0, 0, 0), [(PAPER.suffix, "finding-added")])
    assert NOTE in report["mail"]


def test_a_rerun_a_renumbered_copy_or_a_shorter_list_writes_nothing(mirror, upstream, night):
    night(FINDING, SECOND)
    before = modification_times(mirror.content)
    renumbered = FINDING | {"event_id": 1, "created_at": "2027-01-01T00:00:00Z"}
    for events in ((SECOND, renumbered), (SECOND,), ()):
        report = night(*events)
        assert (counts(report), report["mail"]) == ((0, 0, 1, 0), "")
        assert upstream.host.requests.count(integrity_route(PAPER.arxiv_id)) == 1
    assert modification_times(mirror.content) == before


def test_the_valid_events_beside_a_forged_or_an_unknown_one_are_taken(mirror, night):
    unknown = separate(PAPER, 9, event_type="pith.hologram.v1")
    report = night(FINDING, forged(SECOND), unknown, expect=1)
    assert "event 2 is invalid" in report["failures"][0]["reason"]
    assert (stored_notes(mirror), NOTE in report["mail"]) == ([NOTE], True)
    assert "its type is unknown" in night(FINDING, unknown)["notes"][0]


def test_a_dry_run_stores_nothing(mirror, night):
    night()
    before = tree(mirror.content)
    assert counts(night(FINDING, typed=["--dry-run"])) == (0, 1, 0, 0)
    assert tree(mirror.content) == before


def test_a_finding_of_a_version_that_is_not_held_is_told_with_the_latest(night):
    night()
    report = night(separate(VERSION_2))
    assert what_of(report) == [(PAPER.suffix, "finding-added")]
    assert f"Finding (critical): {NOTE} [version 2, reference 7]" in report["mail"]


def test_a_mirror_with_no_log_is_told_too(mirror, night):
    mirror.configure(f"{mirror.settings}history.enabled = false")
    night(SECOND)
    mail = night(FINDING, SECOND)["mail"]
    assert (NOTE in mail, SECOND_NOTE in mail, night(FINDING, SECOND)["mail"]) == (True, False, "")


def test_the_entry_for_many_findings_and_editions_fits_a_line_of_the_log(mirror):
    paper = Paper("cond-mat/9807195", version=9999)
    for number in range(102):
        correction = SIGNER.event(paper, "correction", {"note": number})
        mirror.add(SIGNER.bundle(paper, [correction], built_at=f"{2030 + number}-01-01T00:00:00Z"))
    mirror.add(integrity_file(paper, *(separate(paper, ref) for ref in range(60))))
    seal(mirror)
    [line] = log_lines(mirror)
    entry = json.loads(line)
    assert (len(entry["editions"]), len(entry["about"]), entry["findings_count"]) == (100, 50, 60)
    assert len(line) < ENTRY_BYTES - 500


def test_pruning_a_paper_takes_its_findings_along_and_is_no_loss(mirror, upstream, night):
    act_as_pith(upstream, SIGNER.bundle(OTHER))
    mirror.write("watch.txt", f"{PAPER.arxiv_id}\n{OTHER.arxiv_id}")
    night(FINDING)
    mirror.write("watch.txt", OTHER.arxiv_id)
    report = night(FINDING, typed=["--prune"])
    assert (what_of(report), stored_notes(mirror)) == ([(PAPER.suffix, "pruned")], [])
    mirror.run("status")


def test_a_damaged_file_is_reported_and_fetched_again(mirror, night):
    night(FINDING)
    before = synced(mirror)
    next(mirror.content.glob("synced/findings/*")).write_bytes(b"\0" * 99)
    assert "damaged on disk" in mirror.run("status", expect=1).stderr
    report = night(FINDING)
    assert ("Repaired the findings" in report["mail"], report["history"]) == (True, [])
    assert synced(mirror) == before


@pytest.fixture
def source(upstream):
    """A mirror with a signed log, and with findings for one of its two papers."""
    upstream.key = add_key(upstream)
    upstream.add(SIGNER.bundle(), SIGNER.record(VERSION_2), SIGNER.bundle(OTHER))
    seal(upstream)
    [upstream.findings] = upstream.add(integrity_file(PAPER, FINDING))
    seal(upstream)
    build(upstream)
    return upstream


def test_a_copy_of_a_mirror_gets_them_and_an_idle_sync_is_one_request(mirror, source, sync):
    # So slow that both versions of the paper come to want the file while it is on its way.
    source.host.on_request = lambda request: time.sleep(0.2 * (request.route == ROUTE))
    assert counts(sync()) == (3, 0, 0, 0)
    assert (stored_notes(mirror), source.host.requests.count(ROUTE)) == ([NOTE], 1)
    mirror.run("diff", "content", source.host.url)
    source.add(integrity_file(PAPER, SECOND))
    build(source)
    assert len(mirror.report("diff", "content", source.host.url, expect=1)["conflicting"]) == 2
    assert counts(sync()) == (0, 2, 1, 0)
    assert not [route for route in source.host.requests if route.endswith("bundle.json")]
    for lose_cache in (False, True):
        if lose_cache:
            shutil.rmtree(mirror.cache)
        assert (counts(sync()), source.host.requests) == ((0, 0, 3, 0), ["mirror/index.json"])


def test_a_follower_that_holds_more_than_its_source_is_idle_too(mirror, source, sync):
    mirror.add(integrity_file(PAPER, SECOND))
    sync()
    assert (counts(sync()), source.host.requests) == ((0, 0, 3, 0), ["mirror/index.json"])


@pytest.mark.parametrize("folder", ["content", "_site"])
def test_a_copy_of_a_folder_gets_them(mirror, source, folder):
    run_sync(mirror, "--from", source.folder / folder)
    assert stored_notes(mirror) == [NOTE]


@pytest.mark.parametrize("reply", [encoded(integrity_file(PAPER)), lambda r: r.answer(404)])
def test_a_source_that_lists_findings_and_does_not_serve_them_fails(source, sync, reply):
    source.host.overrides[ROUTE] = reply
    failed = {failure["item"] for failure in sync(expect=1)["failures"]}
    assert failed == {PAPER.number, VERSION_2.number}


def test_diff_calls_the_side_that_alone_has_findings_newer(mirror, source):
    shutil.copytree(source.content, mirror.content, dirs_exist_ok=True)
    (mirror.content / source.findings.name).unlink()
    report = mirror.report("diff", "content", source.host.url, expect=1)
    assert sorted(report["newer_in_b"]) == sorted([PAPER.suffix, VERSION_2.suffix])


def test_a_restored_mirror_builds_the_same_site(tmp_path, source):
    copy = Project(tmp_path / "copy")
    for name in ("log.key", "mirror.toml"):
        shutil.copy(source.folder / name, copy.folder)
    copy.run("restore", source.host.url)
    copy.run("status")
    build(copy)
    assert tree(copy.site) == tree(source.site)


def test_losing_the_file_is_a_loss_for_status_strict_and_the_audit(source):
    source.findings.unlink()
    assert "a signed finding of" in source.run("status", expect=1).stderr
    assert "history.strict" in source.run("build", expect=1).stderr
    source.configure('history.key = "log.key"\nhistory.strict = false')
    source.build()
    source.run("audit", "_site")
    faults = source.run("audit", "_site", "--log-key", source.key, expect=1)
    assert "the signed log holds findings" in faults.stdout + faults.stderr
    assert [what for _, _, *what in seal(source, prune_limit=100)] == [["findings-lost"]] * 2
    source.build()
    source.run("audit", "_site", "--log-key", source.key)


def test_an_event_under_a_revoked_key_is_withheld_which_is_no_loss(mirror):
    mirror.write("second.json", encoded(STRANGER.key_object))
    trust = 'trust.keys = ["key.json", "second.json"]\nhistory.strict = true\n'
    mirror.write("mirror.toml", trust)
    mirror.add(SIGNER.bundle(), integrity_file(PAPER, separate(PAPER, signer=STRANGER), SECOND))
    seal(mirror)
    mirror.write("mirror.toml", f'{trust}trust.revoked = ["{STRANGER.fingerprint}"]')
    mirror.build()
    assert [note in mirror.text(ROUTE) for note in (NOTE, SECOND_NOTE)] == [False, True]
    assert seal(mirror) == [(PAPER.suffix, "updated", "findings-withheld")]
    mirror.run("status")


@pytest.mark.parametrize("keys", [(SIGNER, STRANGER), (STRANGER, SIGNER)])
def test_a_follower_gets_an_event_under_the_key_that_was_pinned_last(mirror, upstream, sync, keys):
    for project in (mirror, upstream):
        project.write("old.json", encoded(keys[0].key_object))
        project.write("new.json", encoded(keys[1].key_object))
        project.write("mirror.toml", 'trust.pith_keys = ["old.json", "new.json"]')
    upstream.add(keys[1].bundle())
    for key in keys:
        upstream.add(integrity_file(PAPER, separate(PAPER, signer=key)))
        build(upstream)
        sync()
    revoked = f'trust.revoked = ["{keys[0].fingerprint}"]'
    mirror.write("mirror.toml", f'trust.pith_keys = ["old.json", "new.json"]\n{revoked}')
    build(mirror)
    assert NOTE in mirror.text(ROUTE)
