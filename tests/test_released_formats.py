"""What each release stored opens whole."""

import json
import shutil

import pytest

from .support.arxiv import arxiv_service
from .support.cases import OTHER
from .support.history import PAPERS, audit_log, build, log_lines, seal
from .support.project import BASE_URL, SAMPLES, tree
from .support.released import RELEASED, RELEASES, write_old_site
from .support.signer import SIGNER, encoded

ID = "RN364QGB5BOP63WVSRSBO6VNWV"


@pytest.mark.parametrize("release", RELEASES)
def test_a_build_over_its_site_equals_a_clean_build(mirror, release):
    write_old_site(mirror, release)
    mirror.add(SIGNER.bundle())
    mirror.run("build")
    mirror.run("build", "--output", "clean")
    assert tree(mirror.site) == tree(mirror.folder / "clean")


def test_a_bundle_in_a_folder_that_a_later_release_uses_is_still_content(mirror):
    mirror.write("content/history/a.json", encoded(SIGNER.bundle()))
    mirror.write("content/arxiv/b.txt", encoded(SIGNER.bundle(OTHER)))
    assert mirror.build()["verified"] == 2


@pytest.mark.parametrize("release", RELEASES)
def test_its_index_still_feeds_a_sync_into_the_same_file_names(mirror, upstream, release):
    upstream.add_samples()
    digest = upstream.build()["root_digest"]
    write_old_site(upstream, release, only="mirror/")
    assert mirror.report("audit", upstream.host.url)["root_digest"] == digest
    assert mirror.report("sync", "--from", upstream.host.url)["added"] == 5
    names = (name for name in tree(mirror.content) if not name.startswith("history/"))
    assert sorted(names) == (RELEASED / "1.0/synced-names.txt").read_text().split()
    assert upstream.build()["records"] == 5


def test_its_history_opens_whole_and_can_be_continued(mirror):
    release = RELEASED / "1.1/history"
    shutil.copytree(release / "history", mirror.content / "history")
    shutil.copy(release / "test-only-private-key", mirror.folder / "log.key")
    mirror.configure('[history]\nstrict = true\nkey = "log.key"')
    mirror.add_samples()
    entries = mirror.report("history")["entries"]
    assert entries == list(map(json.loads, log_lines(mirror)))
    assert [entry["what"] for entry in entries[6:]] == [
        ["finding-added", "correction", "bundle"],
        ["missing"],
    ]
    assert seal(mirror) == []
    verifier = {"verifier": (release / "verifier-key").read_bytes()}
    assert tree(mirror.content / "history") == tree(release / "history") | verifier

    mirror.add(SIGNER.bundle(PAPERS[1]))
    assert seal(mirror) == [(PAPERS[1].suffix, "added")]
    build(mirror)
    key = (release / "verifier-key").read_text()
    for saved in ("first-checkpoint", "history/checkpoint"):
        assert audit_log(mirror, key, since=release / saved) == []


def test_its_page_is_no_fault_in_an_audit(mirror):
    shutil.copy(next(SAMPLES.glob("*2402.13499*")), mirror.content)
    mirror.build()
    shutil.copy(RELEASED / "1.1/record-page.html", mirror.site / "pith" / ID / "index.html")
    assert mirror.report("audit", "_site")["faults"] == []


def test_what_its_sync_kept_of_arxiv_still_opens_whole(mirror, upstream):
    mirror.add_samples()
    kept = shutil.copytree(RELEASED / "1.1/arxiv", mirror.content / "arxiv")
    assert mirror.build()["warnings"] == []
    assert mirror.page(ID).count("citation_author") == 6
    mirror.configure('sync.missing = "wait"')
    with arxiv_service() as arxiv:
        sources = "--arxiv", arxiv.url, "--from", upstream.host.url
        report = mirror.report("sync", "2402.13499", "2612.00001", *sources)
    assert report["notes"] == []
    assert tree(kept) == tree(RELEASED / "1.1/arxiv")
    # It went on from the day of its last list.
    assert any("from" in query for query in arxiv.queries)


def test_its_evidence_alerts_and_partners_still_open_whole(mirror):
    release = RELEASED / "1.2"
    shutil.copytree(release / "content", mirror.content, dirs_exist_ok=True)
    shutil.copy(release / "test-only-private-key", mirror.folder / "log.key")
    shutil.copy(release / "mirror.toml", mirror.folder)
    mirror.write("watchlist.txt", "")
    mirror.add_samples()
    after = tree(mirror.content) | {"history/verifier": (release / "verifier-key").read_bytes()}
    sealed = mirror.run("history", "seal")
    after["denylist.txt"] = (mirror.content / "denylist.txt").read_bytes()
    assert after["denylist.txt"].endswith(b"95v2\n")
    assert (sealed.stdout, sealed.stderr, tree(mirror.content)) == ("New entries: 0.\n", "", after)
    said = {word for entry in mirror.report("history")["entries"] for word in entry["what"]}
    assert said >= {"evidence-lost", "evidence-added", "finding-unlisted"}

    status = mirror.report("status", expect=1)
    [conflict], [partner] = status["problems"], status["partners"]
    assert ("two logs" in conflict["reason"], partner["size"]) == (True, 3)
    assert partner["first_seen"].startswith("2026-12-27")
    mirror.build()
    assert {path.name for path in mirror.site.glob("mirror/witness/*/*")} == {
        "checkpoint",
        "conflict",
    }
    key = (release / "verifier-key").read_text()
    assert mirror.report("audit", "_site", "--log-key", key)["log"]["size"] == status["log_size"]


@pytest.fixture
def with_separate_findings(mirror):
    """The content of 1.3, whose paper has one finding that stands and one that is withdrawn."""
    shutil.copytree(RELEASED / "1.3/content", mirror.content, dirs_exist_ok=True)
    shutil.copy(RELEASED / "1.3/test-only-private-key", mirror.folder / "log.key")
    mirror.configure(f'base_url = "{BASE_URL}"\n[history]\nkey = "log.key"\nstrict = true')
    return mirror


def test_its_separate_findings_and_their_log_still_open_whole(with_separate_findings):
    mirror, content = with_separate_findings, tree(RELEASED / "1.3/content")
    sealed = mirror.run("history", "seal")
    assert (sealed.stdout, sealed.stderr) == ("New entries: 0.\n", "")
    assert content.items() <= tree(mirror.content).items()
    [events] = (mirror.content / "history/findings").iterdir()
    assert events.name.encode() in content["history/000000000.jsonl"]
    mirror.build()
    assert "Finding (critical): Reference 7 has" in mirror.text("mirror/changes.xml")
    status = mirror.report("status")
    assert (status["records"], status["with_findings"]) == (3, 1)
    assert status["log_key"] == content["history/verifier"].decode().strip()
    assert mirror.report("audit", "_site", "--log-key", status["log_key"])["log"]["size"] == 5
    assert mirror.json("mirror/index.json")["checked_on"] == "2026-12-31"
    # The log names these by the keys in `about`.
    changes = mirror.text("mirror/changes.xml")
    texts = "Reference 7 has", "Reference 8 has", "Table 2 was wrong"
    assert [changes.count(text) for text in texts] == [1, 2, 1]


def test_its_site_is_still_audited_synced_from_and_restored(with_separate_findings, upstream):
    mirror, findings = with_separate_findings, "pith/2401.00001/findings.json"
    mirror.build()
    assert (mirror.site / findings).read_bytes() == (RELEASED / "1.3/site" / findings).read_bytes()
    shutil.copytree(RELEASED / "1.3/site", mirror.site, dirs_exist_ok=True)
    assert mirror.report("audit", "_site")["faults"] == []
    upstream.run("sync", "--from", mirror.site)
    assert tree(upstream.content / "synced") == tree(RELEASED / "1.3/content/synced")
    shutil.rmtree(mirror.content)
    mirror.content.mkdir()
    mirror.run("restore", "_site")
    for name in ("synced", "history"):
        restored, stored = tree(mirror.content / name), tree(RELEASED / "1.3/content" / name)
        assert all(restored[path] == stored[path] for path in stored if ".json" in path)


@pytest.fixture
def with_a_takedown(mirror):
    """The project of 1.4. Its source has dropped one paper, and has only a finding of another."""
    shutil.copytree(RELEASED / "1.4/content", mirror.content, dirs_exist_ok=True)
    shutil.copy(RELEASED / "1.4/test-only-private-key", mirror.folder / "log.key")
    mirror.configure(f'base_url = "{BASE_URL}"\nhistory.key = "log.key"\nsync.sources = ["peer"]')
    shutil.copytree(RELEASED / "1.4/content/synced", mirror.folder / "peer")
    shutil.rmtree(mirror.folder / "peer" / PAPERS[3].suffix[:2])
    return mirror


def test_its_takedown_holds_and_nothing_that_it_told_is_told_again(with_a_takedown):
    mirror, content = with_a_takedown, tree(RELEASED / "1.4/content")
    assert mirror.run("sync").stderr == ""
    del content["history/checked"]  # A good sync renews it.
    assert content.items() <= tree(mirror.content).items()
    assert mirror.build()["records"] == 2
    assert not (mirror.site / f"pith/{PAPERS[1].suffix}").exists()
    status = mirror.report("status")
    assert (status["log_size"], status["flagged_without_record"]) == (5, [PAPERS[2].arxiv_id])
    changes = mirror.text("mirror/changes.xml")
    assert [changes.count(f"Reference {number} has") for number in (7, 8)] == [1, 2]


def test_its_site_gives_back_its_log_findings_and_takedown(with_a_takedown):
    mirror, stored = with_a_takedown, tree(RELEASED / "1.4/content")
    key = stored["history/verifier"].decode().strip()
    shutil.copytree(RELEASED / "1.4/site", mirror.site)
    assert mirror.report("audit", "_site", "--log-key", key)["log"]["size"] == 5
    shutil.rmtree(mirror.content)
    mirror.run("restore", "_site")
    restored = tree(mirror.content)
    assert restored["denylist.txt"].endswith(stored["denylist.txt"])
    for path in ("history/000000000.jsonl", "synced/findings/2401.00001-261e3969be1eaeb2.json"):
        assert restored[path] == stored[path]
