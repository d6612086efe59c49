"""`content/denylist.txt`: how it is read and written, and where its takedowns hold."""

import shutil
from dataclasses import replace

import pytest

from ..support.findings import integrity_file, separate
from ..support.history import PAPERS, add_key, build, seal
from ..support.preview import serving
from ..support.project import eventually, tree
from ..support.signer import SIGNER

PAPER, OTHER = PAPERS[:2]
VERSION_2 = replace(PAPER, version=2)
FINDING = separate(PAPER)
LIST = "content/denylist.txt"


def online(project):
    project.build()
    return {page.parent.name for page in project.site.glob("pith/*/index.html")}


def entries(project):
    return [line for line in (project.folder / LIST).read_text().splitlines() if line[0] != "#"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_list_is_read_as_typed_and_gains_the_settings_once(mirror, encoding):
    mirror.add(*map(SIGNER.bundle, PAPERS[:4]))
    typed = f"\r\n  ARXIV:{PAPER.arxiv_id}  # Privé\r\n\t{OTHER.number.lower()}"
    mirror.write(LIST, typed.encode(encoding))
    mirror.configure(f'denylist = ["{PAPER.arxiv_id}", "{PAPERS[2].arxiv_id}"]')
    mirror.run("sync", "--from", mirror.write("none/a", "").parent, "--dry-run")
    assert (mirror.folder / LIST).read_bytes() == typed.encode(encoding)
    seal(mirror)
    seal(mirror)
    added = f"\narXiv:{PAPERS[2].arxiv_id}\n"
    assert (mirror.folder / LIST).read_bytes().decode() == typed.replace("\r", "") + added
    mirror.configure()
    assert online(mirror) == {PAPERS[3].suffix}
    assert mirror.build()["skipped"] == []
    assert not any("Privé".encode() in data for data in tree(mirror.site).values())


@pytest.mark.parametrize("fault", ["zeros", "dead link"])
def test_a_list_that_cannot_be_read_stops_all_but_check(mirror, upstream, fault):
    upstream.add(SIGNER.bundle(PAPER))
    if fault == "zeros":
        upstream.write(LIST, bytes(99))
    else:
        (upstream.folder / LIST).symlink_to("absent")
    for command in (["build"], ["status"], ["history", "seal"], ["sync", "--from", mirror.content]):
        assert "denylist.txt" in upstream.run(*command, expect=2).stderr
    assert "denylist.txt" in mirror.run("sync", "--from", upstream.content, expect=1).stderr
    assert online(mirror) == set()
    upstream.run("check", PAPER.arxiv_id, "--from", "content")


def test_a_line_that_names_no_paper_is_reported_and_stops_no_takedown(mirror):
    mirror.add(SIGNER.bundle(PAPER), SIGNER.bundle(OTHER))
    mirror.write(LIST, f"2401.002\n{PAPER.arxiv_id}\n")
    assert f"{LIST}:1 takes nothing down" in mirror.run("build").stderr
    assert online(mirror) == {OTHER.suffix}
    assert [p["path"] for p in mirror.report("status", expect=1)["problems"]] == [f"{LIST}:1"]


@pytest.mark.slow
def test_the_preview_follows_the_list(mirror):
    mirror.add(SIGNER.bundle(PAPER), SIGNER.bundle(OTHER))
    page = f"/sub/pith/{PAPER.suffix}/"
    with serving(mirror) as preview:
        assert preview.get(page)[0] == 200
        mirror.write(LIST, PAPER.arxiv_id)
        eventually(lambda: preview.get(page)[0] == 404)


def test_a_sync_from_the_folder_leaves_out_what_check_still_reports(mirror, upstream):
    upstream.add(*map(SIGNER.bundle, (PAPER, VERSION_2)), integrity_file(PAPER, FINDING))
    upstream.write(LIST, PAPER.number)
    mirror.run("sync", "--from", upstream.content)
    assert online(mirror) == {VERSION_2.suffix}
    assert not (mirror.content / "synced/findings").exists()
    checked = upstream.run("check", f"{PAPER.arxiv_id}v1", "--from", "content", expect=1)
    assert FINDING["payload"]["note"] in checked.stdout


def test_a_pith_number_denies_its_findings_after_its_file_is_gone(mirror):
    [file, _] = mirror.add(*map(SIGNER.bundle, (PAPER, VERSION_2)))
    mirror.add(integrity_file(PAPER, FINDING))
    seal(mirror)
    mirror.write(LIST, PAPER.number)
    file.unlink()
    mirror.run("history", "seal")
    assert online(mirror) == {VERSION_2.suffix}
    note = FINDING["payload"]["note"].encode()
    assert not any(note in data for data in tree(mirror.site).values())


def test_a_restore_writes_the_list_from_the_log(mirror, upstream):
    key = add_key(upstream)
    upstream.add(*map(SIGNER.bundle, (PAPER, VERSION_2, *PAPERS[1:3])))
    upstream.add(integrity_file(PAPER, FINDING))
    seal(upstream)
    for denied in ((PAPER, OTHER, PAPERS[2]), (PAPER, OTHER)):
        upstream.write(LIST, "\n".join(paper.number for paper in denied))
        seal(upstream)
    build(upstream)
    mirror.run("restore", upstream.host.url, "--log-key", key)
    assert sorted(entries(mirror)) == [f"arXiv:{PAPER.arxiv_id}v1", f"arXiv:{OTHER.arxiv_id}"]
    (upstream.folder / LIST).unlink()
    assert mirror.report("sync", "--from", upstream.content)["history"] == []
    assert online(mirror) == {VERSION_2.suffix, PAPERS[2].suffix}


@pytest.mark.parametrize("watched", ["", f"{PAPER.arxiv_id} {OTHER.arxiv_id}"])
def test_a_follower_is_told_once_of_a_dropped_paper(mirror, upstream, watched, monkeypatch):
    upstream.add(SIGNER.bundle(PAPER), SIGNER.bundle(OTHER))
    build(upstream)
    mirror.add(SIGNER.bundle(PAPERS[5]))
    mirror.write("list.txt", watched)
    source = f'sources = ["{upstream.host.url}"]'
    mirror.configure(f'[sync]\n{source}\nwatchlists = ["list.txt"]\nmissing = "wait"')
    assert mirror.run("sync").stderr == ""
    upstream.write(LIST, PAPER.arxiv_id)
    build(upstream)
    mirror.run("sync", "--dry-run")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := mirror.folder / "summary"))
    [told] = mirror.report("sync")["warnings"]
    assert f"arXiv:{PAPER.arxiv_id}v1" in told in summary.read_text()
    shutil.rmtree(mirror.cache)
    assert mirror.run("sync").stderr == ""
    assert PAPER.suffix in online(mirror)
