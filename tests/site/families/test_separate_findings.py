"""A site shows the findings of an integrity file wherever it shows a bundle's."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from xml.etree import ElementTree

import pith_mirror
import pytest
from pith_mirror.history import recording
from pith_mirror.site.families import changes, collections

from ...support.cases import OTHER, PAPER
from ...support.findings import bare, integrity_file, separate, withdrawal
from ...support.history import seal
from ...support.project import BASE_URL, REPOSITORY, Project, tree
from ...support.signer import SIGNER, Paper, encoded, integrity_block

VERSION_2 = replace(PAPER, version=2)
CLEAN_VERSION_2 = replace(VERSION_2, blocks={"integrity": integrity_block([])})
RECEIPT, CLEARED = Paper("2401.00003", title="A receipt"), Paper("2401.00004", title="Cleared")
FINDING = separate(PAPER, note="A <b>DOI</b> does not resolve.")
SHOWN_NOTE = "A &lt;b&gt;DOI&lt;/b&gt; does not resolve."
ROUTE = f"pith/{PAPER.arxiv_id}/findings.json"
SETTINGS = f'base_url = "{BASE_URL}"\n'
COLLECTION = '[[collection]]\nname = "All"\ncategories = ["cs.DC"]'


def fill(project):
    project.add(*map(SIGNER.bundle, (PAPER, VERSION_2, OTHER, CLEARED)), SIGNER.record(RECEIPT))
    project.add(
        integrity_file(PAPER, FINDING),
        integrity_file(RECEIPT, separate(RECEIPT, paper_version=None)),
        integrity_file(CLEARED, separate(CLEARED), withdrawal(CLEARED)),
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("separate"))
    project.configure(SETTINGS + COLLECTION)
    fill(project)
    seal(project)
    project.run("build")
    return project


def marks(page):
    return re.findall(r'data-fact="([a-z-]+)"', page)


def test_a_finding_flags_its_own_version_and_is_mentioned_by_the_others(project):
    flagged, other = project.page(PAPER.suffix), project.page(VERSION_2.suffix)
    assert {"flag", "finding"} <= set(marks(flagged))
    assert SHOWN_NOTE in flagged
    assert {"finding", "other-finding"}.intersection(marks(other)) == {"other-finding"}
    assert "Pith reports 1 critical finding in version 1." in other
    assert SHOWN_NOTE in other
    assert f'{PAPER.suffix}/">version 1</a>' in other


def test_a_finding_that_names_no_version_flags_a_receipt_too(project):
    assert {"flag", "finding"} <= set(marks(project.page(RECEIPT.suffix)))


def test_lists_and_feeds_show_it(project):
    for route in ("browse/findings/index.html", "browse/collection/all/index.html"):
        assert "1 critical finding" in project.text(route), route
    assert "1 critical finding" in project.text("browse/collection/all/feed.xml")
    assert SHOWN_NOTE in project.text("mirror/changes.xml")
    assert "It is no retraction." in project.text("browse/findings/index.html")


def test_a_list_and_a_page_use_the_same_words_for_a_withdrawn_finding(project):
    assert "No standing finding" in project.page(CLEARED.suffix)
    rows = project.text("browse/collection/all/index.html").split("<li")
    [cleared] = (row for row in rows if CLEARED.suffix in row and "Finding withdrawn" not in row)
    assert "No standing finding" in cleared
    assert any(OTHER.suffix in row and "No signed result" in row for row in rows)


def test_list_and_export_have_it(project):
    flagged = {row.id: row.critical for row in pith_mirror.list_records(project.folder)}
    assert {suffix for suffix in flagged if flagged[suffix]} == {PAPER.suffix, RECEIPT.suffix}
    project.run("export", "all.sqlite")
    with closing(sqlite3.connect(project.folder / "all.sqlite")) as db:
        found = set(db.execute("SELECT id, withdrawn FROM findings"))
    assert found == {(PAPER.suffix, 0), (RECEIPT.suffix, 0), (CLEARED.suffix, 1)}


def test_the_published_file_is_valid_content_and_named_by_index_and_page(project):
    data = (project.site / ROUTE).read_bytes()
    assert pith_mirror.verify(data, trust_keys=[SIGNER.key_object]).status == "findings-only"
    assert list(json.loads(data)) == ["schema", "arxiv_id", "events"]
    assert "created_at" not in json.loads(data)["events"][0]
    [shard] = (project.site / "mirror/shards").iterdir()
    listed = {e["id"]: e.get("findings_sha256") for e in json.loads(shard.read_bytes())["records"]}
    assert (listed[PAPER.suffix] == listed[VERSION_2.suffix], listed[OTHER.suffix]) == (True, None)
    assert f'data-findings-sha256="{listed[PAPER.suffix]}"' in project.page(VERSION_2.suffix)
    assert project.report("audit", "_site")["pages_checked"] == 5


def test_the_same_events_give_the_same_site_from_whichever_files(mirror, tmp_path):
    second = separate(PAPER, 8)
    mirror.add(SIGNER.bundle(), integrity_file(PAPER, second, FINDING))
    other = Project(tmp_path / "other")
    other.add(SIGNER.bundle(), integrity_file(PAPER, FINDING | {"event_id": 1}))
    other.write("content/saved.JSON", json.dumps(integrity_file(PAPER, second), indent=2))
    for project in (mirror, other):
        project.build()
    assert tree(mirror.site) == tree(other.site)


def test_an_event_that_the_bundle_holds_too_counts_once(mirror):
    event = bare(PAPER, FINDING["payload"], 12)
    mirror.add(SIGNER.bundle(more=[event]), integrity_file(PAPER, event))
    mirror.build()
    assert marks(mirror.page(PAPER.suffix)).count("finding") == 1


@pytest.mark.parametrize("denied", [PAPER.arxiv_id, f"{PAPER.arxiv_id}v1", PAPER.number])
def test_the_findings_of_a_denylisted_version_are_published_nowhere(mirror, denied):
    mirror.add(*map(SIGNER.bundle, (PAPER, VERSION_2, OTHER)), integrity_file(PAPER, FINDING))
    seal(mirror)
    mirror.configure(SETTINGS + 'profile = "lean"')
    mirror.build()
    assert (mirror.site / ROUTE).exists()
    mirror.configure(f'{SETTINGS}profile = "lean"\ndenylist = ["{denied}"]')
    mirror.build()
    assert not any(re.search(b"b(>|&gt;)DOI", data) for data in tree(mirror.site).values())


def test_a_forged_file_in_the_content_stops_the_build(mirror):
    mirror.add(SIGNER.bundle())
    mirror.write("content/f.json", encoded(integrity_file(PAPER, FINDING)).replace(b"DOI", b"URL"))
    assert "event 1 is invalid" in str(mirror.build(expect=1)["rejected"])


@pytest.mark.parametrize("name", ["record.html", "_statements.html", "_findings.html"])
def test_a_copy_of_a_records_template_from_another_release_stops_the_build(mirror, name):
    mirror.add(SIGNER.bundle())
    current = (REPOSITORY / "templates" / name).read_text()
    mirror.write(f"templates/{name}", current.replace("\n", "\r\n"))
    mirror.build()
    mirror.write(f"templates/{name}", current.replace("{% set marks = 3 %}", ""))
    error = mirror.build(expect=1)["error"]
    assert f"templates/{name}" in error
    assert "copy it again" in error


@pytest.mark.parametrize("profile", ["full", "lean"])
@pytest.mark.parametrize("sign", [SIGNER.bundle, SIGNER.record])
def test_integrity_json_has_what_stands_and_verifies(mirror, profile, sign):
    events = (
        FINDING,
        separate(PAPER, 8, severity="advisory"),
        separate(PAPER, 9),
        withdrawal(PAPER, 9),
    )
    mirror.configure(f'profile = "{profile}"')
    mirror.add(sign(CLEAN_VERSION_2), integrity_file(PAPER, *events))
    mirror.build()
    path = mirror.site / f"pith/{PAPER.arxiv_id}/integrity.json"
    file = json.loads(path.read_bytes())
    block = file["integrity"]
    assert (file["version"], file["pith_number"]) == (2, VERSION_2.number)
    assert (block["clean"], block["summary"]["critical"], block["summary"]["advisory"]) == (
        False,
        1,
        1,
    )
    assert [finding["ref_index"] for finding in block["findings"]] == [7, 8]
    assert all(set(FINDING) <= set(event) for event in file["events"])
    assert (
        pith_mirror.verify(path.read_bytes(), trust_keys=[SIGNER.key_object]).status
        == "findings-only"
    )
    mirror.run("audit", "_site")
    path.write_bytes(path.read_bytes().replace(b'"clean":false', b'"clean":true'))
    assert "integrity.json" in mirror.run("audit", "_site", expect=1).stdout


def test_a_finding_of_a_version_that_is_not_held_is_listed_under_the_latest(mirror):
    mirror.configure(SETTINGS + COLLECTION)
    mirror.add(SIGNER.bundle(CLEAN_VERSION_2), integrity_file(PAPER, FINDING))
    mirror.run("build")
    for route in ("", "browse/findings/", "browse/collection/all/", f"pith/{VERSION_2.suffix}/"):
        page = mirror.text(f"{route}index.html")
        page = re.sub('<div class="standings">.*?</div>', "", page, flags=re.DOTALL)
        assert "1 critical finding in version 1" in page, route
        assert "No findings" not in page, route
    [row] = pith_mirror.list_records(mirror.folder, findings=True)
    assert (row.integrity, row.critical, row.findings_in_other_versions) == ("clean", 0, 1)
    mirror.add(SIGNER.bundle(PAPER))
    assert [row.version for row in pith_mirror.list_records(mirror.folder, findings=True)] == [1]


def test_a_bundles_finding_shows_on_the_pages_of_the_other_versions(mirror):
    mirror.add(SIGNER.bundle(VERSION_2))
    mirror.build()
    mirror.add(
        SIGNER.bundle(replace(PAPER, blocks={"integrity": integrity_block([FINDING["payload"]])}))
    )
    mirror.build()
    assert SHOWN_NOTE in mirror.page(VERSION_2.suffix)
    mirror.run("audit", "_site")


def test_a_collections_feed_gets_an_item_for_each_paper_finding_and_withdrawal(mirror, monkeypatch):
    def new_items(*documents):
        mirror.add(*documents)
        day = len(list(mirror.content.glob("*.json")))
        monkeypatch.setattr(recording, "utc_now", lambda: f"2027-01-{day:02}T00:00:00Z")
        seal(mirror)
        mirror.build()
        feed = ElementTree.fromstring(mirror.text("browse/collection/all/feed.xml"))
        new = [e for e in feed.iterfind("{*}entry") if e.findtext("{*}id") not in seen]
        seen.update(entry.findtext("{*}id") for entry in new)
        assert {entry.findtext("{*}updated")[:10] for entry in new} == {f"2027-01-{day:02}"}
        return [entry.findtext("{*}title") for entry in new]

    seen = set()
    monkeypatch.setattr(collections, "FEED_ENTRIES", 1)
    mirror.configure(SETTINGS + COLLECTION)
    assert new_items(SIGNER.bundle(PAPER)) == [PAPER.title]
    assert new_items(SIGNER.bundle(CLEARED, built_at="2020-01-01T00:00:00Z")) == ["Cleared"]
    assert new_items(integrity_file(PAPER, FINDING)) == [f"Finding: {PAPER.title}"]
    assert new_items(integrity_file(PAPER, withdrawal(PAPER))) == [
        f"Finding withdrawn: {PAPER.title}"
    ]
    assert new_items(integrity_file(PAPER, separate(PAPER, day=30))) == [f"Finding: {PAPER.title}"]


def test_the_hash_of_the_index_catches_a_deploy_that_lacks_a_finding(mirror):
    mirror.add(SIGNER.bundle())
    mirror.build()
    stale = shutil.copytree(mirror.site, mirror.folder / "stale")
    mirror.add(integrity_file(PAPER, FINDING))
    mirror.build()
    digest = sha256((mirror.site / "mirror/index.json").read_bytes()).hexdigest()
    mirror.run("audit", "_site", "--expect-digest", digest)
    mirror.run("audit", stale, "--expect-digest", digest, expect=1)


def test_a_lost_finding_is_a_loss_though_more_have_come(mirror):
    mirror.configure("history.strict = true")
    [_, lost, *_] = mirror.add(
        SIGNER.bundle(), *(integrity_file(PAPER, separate(PAPER, n)) for n in range(12))
    )
    seal(mirror)
    # As after an earlier release, the set is stored only by the next run.
    shutil.rmtree(mirror.content / "history/findings")
    seal(mirror)
    lost.unlink()
    mirror.add(integrity_file(PAPER, *(separate(PAPER, n) for n in range(12, 17))))
    assert "a signed finding of" in mirror.build(expect=1)["error"]
    mirror.run("status", expect=1)


def test_the_changes_page_has_every_critical_finding_of_a_busy_night(mirror, monkeypatch):
    monkeypatch.setattr(changes, "ALERTS_ON_THE_PAGE", 4)
    for number in range(10):
        paper = Paper(f"2405.{number:05}")
        event = separate(paper, severity="advisory" if number % 3 else "critical")
        mirror.add(SIGNER.bundle(paper), integrity_file(paper, event))
    seal(mirror)
    mirror.build()
    alerts = mirror.text("status/changes/index.html").split("Latest changes")[0]
    assert (alerts.count("Finding (critical)"), alerts.count("Finding (advisory)")) == (4, 0)
