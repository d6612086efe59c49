"""`status` exits 1 for each way in which a mirror can be unwell, and changes no content."""

import json
import os
import shutil
from unittest.mock import ANY

import pytest
from pith_mirror.catalog import scan
from pith_mirror.history import tables

from ..support.arxiv import snapshot_of
from ..support.findings import integrity_file, separate
from ..support.history import (
    FINDING,
    PAPERS,
    add_key,
    build,
    corrected,
    synthetic_lines,
    with_findings,
)
from ..support.project import git, modification_times
from ..support.signer import SIGNER, encoded

SETTINGS = 'sync.sources = ["peer"]\nsync.watchlists = ["watch.txt"]\nsync.missing = "wait"\n'


@pytest.fixture
def well(mirror):
    add_key(mirror, SETTINGS)
    bundles = SIGNER.bundle(with_findings(PAPERS[0], FINDING)), corrected(PAPERS[1])
    for number, bundle in enumerate((*bundles, SIGNER.bundle(PAPERS[2]))):
        mirror.write(f"peer/{number}.json", encoded(bundle))
    mirror.write("watch.txt", "\n".join(paper.arxiv_id for paper in PAPERS[:4]))
    mirror.run("sync")
    return mirror


def problems(project, *typed):
    before = modification_times(project.content)
    found = project.report("status", *typed, expect=1)["problems"]
    assert modification_times(project.content) == before
    return " ".join(f"{problem['path']}: {problem['reason']}" for problem in found)


def test_a_well_mirror_gives_its_counts_and_no_mail(well):
    status = well.report("status", "--max-age", "1h")
    counts = [status[name] for name in ("records", "with_findings", "waiting_count", "log_size")]
    assert (counts, status["last_sync"]["added"]) == ([3, 1, 1, 3], 3)
    shutil.rmtree(well.cache)
    result = well.run("status")
    assert (result.stderr, "Waiting: 1." in result.stdout) == ("", True)
    assert "no good sync" in problems(well, "--max-age", "1h")
    build(well)
    assert "<dt>Entries in the log</dt><dd>3</dd>" in well.text("status/index.html")


@pytest.mark.parametrize(("pattern", "words"), [("*.json", "damaged"), ("*.jsonl", "not extend")])
def test_rot_that_leaves_the_times_alone_is_found(well, monkeypatch, pattern, words):
    for module in (scan, scan.content, tables):
        monkeypatch.setattr(module, "stamp", lambda file: str(os.path.exists(file)))
    well.run("status")
    path = next(well.content.rglob(pattern))
    path.write_bytes(path.read_bytes().replace(b'"2026-', b'"2025-'))
    assert words in problems(well)
    if pattern == "*.json":
        assert "Repaired" in well.run("sync").stderr
        well.run("status")


def test_missing_rejected_and_unsigned_records_are_problems(well):
    [added] = well.add(SIGNER.bundle(PAPERS[5]))
    assert "ahead of the signed log" in problems(well)
    added.write_text("{")
    next(well.content.glob("synced/*/*.json")).unlink()
    assert ("rejected" in (found := problems(well)), "is gone" in found) == (True, True)


def date_last_sync(project, finished_at):
    last = project.cache / "last-sync.json"
    last.write_text(json.dumps(json.loads(last.read_text()) | {"finished_at": finished_at}))


def test_a_failed_sync_is_a_problem_until_a_good_one_and_one_by_hand_is_neither(well):
    well.run("sync", "--from", "absent", expect=1)
    well.run("sync", "absent.bib", "--year", "x", expect=2)
    well.run("status")
    (well.folder / "peer").rename(well.folder / "moved")
    well.run("sync", expect=1)
    well.run("sync", "--from", "moved")
    (well.folder / "moved").rename(well.folder / "peer")
    well.run("sync", PAPERS[0].arxiv_id)
    well.run("sync", "--dry-run")
    assert ("the last sync failed" in (found := problems(well)), "no such" in found) == (True, True)
    well.run("sync", "--year", "x", expect=2)
    assert "no such folder" not in problems(well)
    well.run("sync")
    well.run("status")


def test_a_sync_with_from_counts_where_there_is_no_other(mirror):
    mirror.write("peer/a.json", encoded(SIGNER.bundle()))
    mirror.run("sync", "--from", "peer")
    mirror.run("status", "--max-age", "1h")
    mirror.run("sync", "--from", "absent", expect=1)
    assert "the last sync failed" in problems(mirror)


@pytest.mark.parametrize(("year", "words"), [(2020, "no good sync"), (2999, "in the future")])
def test_a_last_sync_that_is_old_or_yet_to_come_is_a_problem_with_max_age(well, year, words):
    date_last_sync(well, f"{year}-01-01T00:00:00Z")
    well.run("status")
    assert words in problems(well, "--max-age", "30d")


def test_a_failed_build_is_a_problem_until_a_good_one(well):
    template = well.write("templates/record.html", "{% if %}")
    well.run("build", expect=ANY)
    template.unlink()
    assert "the last build failed" in problems(well)
    well.build()
    well.run("status")


def test_a_failed_publish_is_a_problem_until_a_good_one(well):
    remote = well.folder.with_name("remote.git")
    git(well.folder, "init", "--quiet")
    well.run("publish", "--remote", remote, expect=ANY)
    well.build()
    assert "the last publish failed" in problems(well)
    git(well.folder, "init", "--quiet", "--bare", remote)
    well.run("publish", "--remote", remote)
    well.run("status")


@pytest.mark.parametrize("change", ["record", "finding", "takedown", "log"])
def test_a_built_site_that_lags_the_content_is_a_problem_with_max_age(well, change):
    well.build()
    well.run("status", "--max-age", "1h")
    if change == "record":
        well.add(SIGNER.bundle(PAPERS[5]))
    elif change == "finding":
        well.add(integrity_file(PAPERS[2], separate(PAPERS[2])))
    elif change == "takedown":
        well.configure(f'history.key = "log.key"\n{SETTINGS}denylist = ["{PAPERS[2].arxiv_id}"]')
    else:
        well.write("content/history/more.jsonl", synthetic_lines(0, 1))
    well.run("history", "seal")
    well.run("status", expect=1 if change == "takedown" else 0)
    assert "_site: the built site lags" in problems(well, "--max-age", "1h")
    well.build()
    well.run("status", "--max-age", "1h")


@pytest.mark.parametrize("kept", ["content/history/verifier", "log.key"])
def test_it_gives_the_verifier_key_and_finds_a_damaged_signature(well, kept):
    key = (well.content / "history/verifier").read_text().strip()
    for name in {"content/history/verifier", "log.key"} - {kept}:
        (well.folder / name).unlink()
    assert (well.report("status")["log_key"], key in well.run("status").stdout) == (key, True)
    checkpoint = well.content / "history/checkpoint"
    note = checkpoint.read_bytes()
    checkpoint.write_bytes(note[:-20] + note[-20:-10].swapcase() + note[-10:])
    assert "signature is damaged" in problems(well)


def test_a_changed_unsigned_byte_in_a_synced_file_is_found(well):
    well.write("peer/f.json", encoded(integrity_file(PAPERS[2], separate(PAPERS[2]))))
    well.run("sync")
    bundle, findings = (next(well.content.glob(f"synced/{p}/*.json")) for p in ("??", "findings"))
    bundle.write_bytes(b'"signed_at":"1'.join(bundle.read_bytes().rsplit(b'"signed_at":"2', 1)))
    findings.write_bytes(findings.read_bytes().replace(b"findings-v1", b"findings-v9"))
    assert problems(well).count("a part that no signature covers") == 2
    for path in (bundle, findings):
        path.unlink()
    well.run("sync")
    well.run("status")


@pytest.mark.parametrize("zeroed", [b"\0" * 300, b""], ids=["zeros", "empty"])
@pytest.mark.parametrize("pattern", ["synced-*.jsonl", "waiting/*.tsv"])
def test_zeroed_metadata_is_found_and_the_next_sync_mends_it(well, pattern, zeroed):
    well.write("arxiv.jsonl", snapshot_of(PAPERS[:4]))
    well.run("sync", "--arxiv", "arxiv.jsonl")
    path = next((well.content / "arxiv").glob(pattern))
    path.write_bytes(zeroed)
    assert path.name in problems(well)
    well.run("sync", "--arxiv", "arxiv.jsonl")
    well.run("status")
    assert PAPERS[3 if "tsv" in pattern else 0].arxiv_id in path.read_text()


def test_the_status_page_shows_a_revoked_key_only_as_revoked(mirror):
    mirror.configure(f'trust.revoked = ["{SIGNER.fingerprint}"]')
    build(mirror)
    trusted, _, revoked = mirror.text("status/index.html").partition("Revoked keys")
    assert (SIGNER.fingerprint in trusted, SIGNER.fingerprint in revoked) == (False, True)
