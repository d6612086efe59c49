"""Getting records, older editions and the log back from a published site."""

import shutil

import pytest

from ..support.history import (
    FINDING,
    LATER,
    PAPERS,
    add_key,
    build,
    log_lines,
    seal,
    synthetic_lines,
    with_findings,
)
from ..support.project import Project, eventually, tree
from ..support.signer import SIGNER, encoded

ONCE_FLAGGED = SIGNER.bundle(with_findings(PAPERS[0], FINDING))
CLEARED = SIGNER.bundle(with_findings(PAPERS[0]), built_at=LATER)


@pytest.fixture
def site(upstream, mirror):
    """`mirror` is an empty project with the same key."""
    upstream.key = add_key(upstream, f'denylist = ["{PAPERS[3].arxiv_id}"]')
    settings = (upstream.folder / "mirror.toml").read_text()
    upstream.configure('history.key = "log.key"')
    [upstream.evidence, *_] = upstream.add(ONCE_FLAGGED, *map(SIGNER.bundle, PAPERS[1:4]))
    seal(upstream)
    shutil.copytree(upstream.content, upstream.folder / "earlier")
    upstream.add(CLEARED, SIGNER.record(PAPERS[4]), SIGNER.bundle(PAPERS[1], built_at=LATER))
    upstream.write("mirror.toml", settings)
    seal(upstream)
    upstream.write("content/history/checked", "2026-05-17\n")
    build(upstream)
    shutil.copy(upstream.folder / "log.key", mirror.folder)
    mirror.configure('history.key = "log.key"\nhistory.strict = true')
    return upstream


def restore(mirror, site, *more, **options):
    return mirror.report("restore", site.host.url, *more, **options)


@pytest.mark.parametrize("start", ["empty", "behind"])
def test_a_build_gives_the_same_site_and_the_next_entry_extends_its_log(mirror, site, start):
    if start == "behind":
        shutil.copytree(site.folder / "earlier", mirror.content, dirs_exist_ok=True)
        next(p for p in mirror.content.glob("*.json") if PAPERS[3].suffix in p.read_text()).unlink()
    saved = "--log-key", site.key, "--save-checkpoint", "saved"
    mirror.run("audit", site.host.url, *saved)
    report = restore(mirror, site)
    assert (report["records"], report["entries"], report["failures"]) == (4, 8, [])
    assert f"denylist.txt: arXiv:{PAPERS[3].arxiv_id}." in report["notes"][-1]
    build(mirror)
    assert tree(mirror.site) == tree(site.site)
    mirror.add(SIGNER.bundle(PAPERS[6]))
    assert mirror.run("history", "seal").stderr == ""
    build(mirror)
    assert mirror.report("audit", "_site", *saved, "--since", "saved")["log"]["size"] == 9

    before = tree(mirror.content)
    site.host.requests.clear()
    assert restore(mirror, site)["entries"] == 9
    assert tree(mirror.content) == before
    assert not [route for route in site.host.requests if route.startswith("pith/")]


def test_the_tiles_of_earlier_checkpoints_come_back_at_each_level(mirror, site):
    for start, stop in ((8, 300), (300, 520), (520, 523)):
        site.write(f"content/history/{start:09}.jsonl", synthetic_lines(start, stop))
        seal(site)
    build(site)
    restore(mirror, site)
    build(mirror)
    assert tree(mirror.site / "mirror/log") == tree(site.site / "mirror/log")
    assert log_lines(mirror) == log_lines(site)


@pytest.mark.parametrize("fault", ["entry", "key", "no key", "diverged"])
def test_a_log_that_does_not_hold_or_fit_restores_nothing(mirror, site, fault):
    more, code, words = (), 1, "does not hold"
    if fault == "entry":
        tile = site.site / "mirror/log/tile/entries/000.p/8"
        tile.write_bytes(tile.read_bytes().replace(b'"at":"2', b'"at":"1', 1))
    elif fault == "key":
        more = "--log-key", add_key(Project(mirror.folder / "other"))
    elif fault == "no key":
        mirror.configure()
        code, words = 2, "--log-key"
    else:
        mirror.add(SIGNER.bundle(PAPERS[7]))
        seal(mirror)
        words = "Move content/history/ aside"
    before = tree(mirror.content)
    assert words in restore(mirror, site, *more, expect=code)["error"]
    assert "restore was begun" in mirror.run("history", "seal", expect=1).stderr
    (mirror.content / "history/restoring").unlink()
    assert {path: data for path, data in tree(mirror.content).items() if data} == before


def stop_at(route, status):
    return lambda site: site.host.overrides.update({route: lambda request: request.answer(status)})


@pytest.mark.parametrize(
    "accident",
    [
        stop_at("mirror/log/checkpoint", 404),
        stop_at("mirror/log/checkpoint", 403),
        stop_at("mirror/index.json", 503),
        stop_at("status/", 503),
    ],
)
def test_nothing_is_signed_or_built_until_a_restore_has_succeeded(mirror, site, accident):
    accident(site)
    restore(mirror, site, expect=1)
    before = tree(mirror.content)
    for command in (("sync", "--from", site.site), ("history", "seal"), ("build",), ("status",)):
        assert "delete content/history/restoring" in mirror.run(*command, expect=1).stderr
    assert (tree(mirror.content), mirror.site.exists()) == (before, False)
    site.host.overrides.clear()
    restore(mirror, site)
    assert (seal(mirror), log_lines(mirror)) == ([], log_lines(site))


def test_a_restore_from_a_mistyped_folder_counts_as_one_that_failed(mirror, site):
    mirror.run("restore", "../upstraem/_site", expect=2)
    mirror.run("sync", "--from", site.site, expect=1)


def test_a_failed_restore_does_not_stop_a_log_that_extends_its_published_checkpoint(site):
    before = tree(site.content)
    stop_at("mirror/log/checkpoint", 403)(site)
    assert "restoring" not in " ".join(restore(site, site, expect=1)["notes"])
    build(site)
    assert (seal(site), tree(site.content)) == ([], before)


def test_a_site_that_never_had_a_log_gives_its_records_and_names_the_way_on(mirror, upstream):
    upstream.add(SIGNER.bundle())
    build(upstream)
    add_key(mirror)
    report = restore(mirror, upstream, expect=1)
    assert (report["records"], report["failures"][0]["item"]) == (1, "mirror/log/checkpoint")
    assert report["notes"][-1].endswith("never had a signed log, delete content/history/restoring.")
    (mirror.content / "history/restoring").unlink()
    assert len(seal(mirror)) == 1


def test_a_damaged_signature_here_is_replaced_and_one_by_a_new_key_stays(mirror, site):
    restore(mirror, site)
    path = mirror.content / "history/checkpoint"
    note = path.read_bytes()
    path.write_bytes(note[:-10] + note[-10:-2][::-1] + note[-2:])
    restore(mirror, site)
    assert path.read_bytes() == note
    for gone in (path, mirror.folder / "log.key"):
        gone.unlink()
    add_key(mirror)
    seal(mirror)
    before = tree(mirror.content)
    restore(mirror, site, "--log-key", site.key)
    assert tree(mirror.content) == before


def test_what_is_forged_swapped_or_unsealed_fails_and_the_rest_is_restored(mirror, site):
    site.add(SIGNER.bundle(PAPERS[8]))
    build(site)
    forged = SIGNER.bundle(PAPERS[2]) | {"built_at": LATER}
    site.host.overrides[f"pith/{PAPERS[2].suffix}/bundle.json"] = encoded(forged)
    site.host.overrides[f"pith/{PAPERS[1].suffix}/bundle.json"] = encoded(SIGNER.bundle(PAPERS[1]))
    report = restore(mirror, site, expect=1)
    failed = {failure["item"].split("/")[1] for failure in report["failures"]}
    assert (failed, report["entries"]) == ({PAPERS[n].suffix for n in (1, 2, 8)}, 8)
    assert "is gone" in mirror.run("build", expect=1).stderr


def test_a_site_with_no_log_gives_its_records_to_an_empty_folder(mirror, upstream):
    upstream.add_samples()
    build(upstream)
    shutil.rmtree(mirror.folder)
    mirror.folder.mkdir()
    report = mirror.report("restore", upstream.site)
    assert (report["records"], report["entries"]) == (5, 0)
    assert "no signed log" in report["notes"][0]


def test_a_kill_before_the_log_is_read_leaves_nothing_to_sign(mirror, site):
    site.host.overrides["mirror/index.json"] = lambda request: process.kill()
    with mirror.start("restore", site.host.url) as process:
        eventually(lambda: process.poll() is not None)
    assert "restore was begun" in mirror.run("sync", "--from", site.site, expect=1).stderr


def test_after_a_kill_nothing_is_signed_and_the_next_restore_goes_on(mirror, site):
    mirror.configure('history.key = "log.key"\nsync.concurrency = 1')
    last = f"pith/{max(PAPERS[n].suffix for n in (0, 1, 2))}/bundle.json"
    site.host.overrides[last] = lambda request: process.kill()
    with mirror.start("restore", site.host.url) as process:
        eventually(lambda: process.poll() is not None)
    held = {path.name[:26] for path in mirror.content.rglob("*.json")}
    assert "pith-mirror restore" in mirror.run("history", "seal", expect=1).stderr
    site.host.overrides.clear()
    site.host.requests.clear()
    assert (restore(mirror, site)["records"], len(held) >= 2) == (4, True)
    assert not [route for route in site.host.requests if route[5:31] in held]


def test_lost_evidence_is_a_loss_like_any_other(mirror, site):
    restore(mirror, site)
    next(p for p in mirror.content.rglob("*.json") if "No DOI" in p.read_text()).unlink()
    for command in ("build", "status"):
        assert "an older edition of arXiv:2401.00001v1" in mirror.run(command, expect=1).stderr
    assert mirror.report("sync", "--from", site.host.url)["history"] == []
    mirror.build()
    mirror.run("status")

    kept = site.evidence.read_bytes()
    site.evidence.unlink()
    site.configure('history.key = "log.key"\nhistory.strict = false')
    build(site)
    audit = "audit", "_site", "--log-key", site.key
    assert "an older edition" in site.run(*audit, expect=1).stdout
    assert "older edition lost" in site.run("history", "seal").stderr
    build(site)
    site.run(*audit)
    site.evidence.write_bytes(kept)
    assert seal(site) == [(PAPERS[0].suffix, "updated", "evidence-added")]


def test_evidence_that_a_newer_edition_makes_needless_is_no_loss(mirror):
    correction = SIGNER.event(PAPERS[0], "correction", {"note": "A sign"})
    for year, events in enumerate(([correction], [], [correction]), 2027):
        mirror.write(
            "peer/1.json", encoded(SIGNER.bundle(PAPERS[0], events, built_at=f"{year}{LATER[4:]}"))
        )
        [entry] = mirror.report("sync", "--from", "peer")["history"]
        assert len(entry["editions"]) == (not events)
    assert (entry["what"], seal(mirror)) == (["correction"], [])
