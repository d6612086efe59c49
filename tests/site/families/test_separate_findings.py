"""A site shows the findings of an integrity file wherever it shows a bundle's."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pith_mirror
import pytest

from ...support.cases import OTHER, PAPER
from ...support.findings import bare, integrity_file, separate, withdrawal
from ...support.history import seal
from ...support.project import BASE_URL, REPOSITORY, Project, tree
from ...support.signer import SIGNER, Paper, encoded

VERSION_2 = replace(PAPER, version=2)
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
    assert {"flag", "finding", "other-version"}.intersection(marks(other)) == {"other-version"}
    assert "Pith lists for version 1: 1 critical finding." in other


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
