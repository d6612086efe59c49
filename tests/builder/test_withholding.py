"""Rejected, revoked, denylisted and absent content."""

import pytest

from ..support.cases import CASES, OTHER, PAPER
from ..support.project import BASE_URL, modification_times, tree
from ..support.signer import SIGNER, Paper

REVOKED = f'trust.revoked = ["{SIGNER.fingerprint}"]'
FORGERY = CASES["title edited"].data


def test_a_rejected_file_stops_the_build_and_leaves_the_site_untouched(mirror):
    mirror.add(SIGNER.bundle())
    mirror.build()
    before = modification_times(mirror.site)
    mirror.add(SIGNER.bundle(OTHER))
    mirror.write("content/forged.json", FORGERY)
    for _ in ("verified now", "remembered"):
        assert "content/forged.json: bundle-hash" in mirror.run("build", expect=1).stderr
    assert modification_times(mirror.site) == before
    report = mirror.build("--keep-going")
    assert (report["verified"], len(report["rejected"])) == (2, 1)


def test_every_named_case_builds_or_is_reported(mirror):
    for number, case in enumerate(CASES.values()):
        mirror.write(f"content/{number}.json", case.data)
    report = mirror.build("--keep-going")
    left_out = {notice["path"] for notice in report["rejected"] + report["skipped"]}
    for number, (name, case) in enumerate(CASES.items()):
        assert case.status != "rejected" or f"content/{number}.json" in left_out, name
    assert mirror.report("audit", "_site")["faults"] == []


def test_empty_content_builds_an_empty_mirror_but_never_over_records(mirror):
    assert mirror.report("build", "--base-url", BASE_URL)["records"] == 0
    [file] = mirror.add(SIGNER.bundle())
    mirror.build()
    before = tree(mirror.site)
    file.write_bytes(FORGERY)
    assert "no record to publish" in mirror.build("--keep-going", expect=1)["error"]
    file.unlink()
    assert "no record to publish" in mirror.build(expect=1)["error"]
    assert tree(mirror.site) == before


@pytest.mark.parametrize("settings", [REVOKED, f'denylist = ["{PAPER.number}", "2401.00002"]'])
def test_withheld_records_go_offline_even_if_none_remains(mirror, settings):
    mirror.add(SIGNER.bundle(), SIGNER.record(OTHER))
    mirror.build()
    mirror.configure(settings)
    report = mirror.build()
    assert (report["records"], len(report["withheld"])) == (0, 2)
    assert not (mirror.site / "pith").exists()


def test_a_key_that_is_revoked_and_no_longer_pinned_still_withholds(mirror):
    mirror.add(SIGNER.bundle())
    mirror.write("mirror.toml", REVOKED)
    assert len(mirror.build()["withheld"]) == 1


def test_a_denylist_entry_with_a_version_spares_the_others(mirror):
    mirror.add(*(SIGNER.bundle(Paper(version=version)) for version in (1, 2)))
    mirror.configure('denylist = ["https://arxiv.org/abs/2401.00001v1"]')
    mirror.build()
    assert [path.stem for path in mirror.site.glob("pith/*.json")] == [Paper(version=2).suffix]


def test_a_failed_build_says_which_withdrawals_it_could_not_apply(mirror):
    [file] = mirror.add(SIGNER.bundle())
    mirror.build()
    mirror.configure('denylist = ["2401.00001"]')
    mirror.write("content/forged.json", FORGERY)
    assert mirror.build(expect=1)["not_withdrawn"][0]["path"] == f"content/{file.name}"
    assert "STILL ON THE SITE" in mirror.run("build", expect=1).stderr


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("content/pages/bad.md", b"caf\xe9"),
        ("content/pages/status.md", "# Taken"),
        ("content/pages/link.md", None),
        ("static/a:b.css", ""),
        ("templates/_colophon.html", b"caf\xe9"),
        ("templates/page.html", "{{ nonsense }}"),
        ("templates/record.html", '{% extends "base.html" %}'),
    ],
)
def test_no_faulty_page_or_theme_file_holds_up_a_takedown(mirror, name, data):
    mirror.add(SIGNER.bundle(), SIGNER.bundle(OTHER))
    mirror.write("content/pages/good.md", "# Good")
    mirror.build()
    mirror.configure(f'denylist = ["{PAPER.arxiv_id}"]')
    if data is None:
        (mirror.folder / name).symlink_to("absent")
    else:
        mirror.write(name, data)
    failed = mirror.build(expect=2 if "colophon" in name else 1)
    assert len(failed["not_withdrawn"]) == 1
    notes = mirror.build("--keep-going")["notes"]
    assert any(note.startswith("Left out") and name.split("/")[-1] in note for note in notes)
    assert not any(PAPER.suffix in path for path in tree(mirror.site))
    assert "Good" in mirror.text("good/index.html")
    assert mirror.build(expect=2 if "colophon" in name else 1)["error"] == failed["error"]


@pytest.mark.parametrize("paper", [PAPER, Paper("hep-th/9901001")])
def test_the_folders_of_a_withdrawn_record_go_whole(mirror, paper):
    mirror.add(SIGNER.bundle(paper), SIGNER.bundle(OTHER))
    mirror.build()
    theirs = f"pith/{OTHER.suffix}/index 2.html", "pith/notes.txt", "paper/ABSTRACT.pdf"
    strays = [f"pith/{paper.suffix}{end}" for end in ("/index 2.html", " 2.json", " 2/a/.DS_Store")]
    strays += [f".well-known/pith/{paper.suffix}/b", f"paper/{paper.suffix[:8]}/index 2.html"]
    for name in (*theirs, *strays, f"pith/{paper.arxiv_id}/integrity 2.json"):
        mirror.write(f"_site/{name}", "")
    outside = mirror.write("outside/precious", "")
    (mirror.site / "pith" / paper.suffix / "link").symlink_to(outside.parent)
    mirror.configure(f'denylist = ["{paper.arxiv_id}"]')
    mirror.build()
    mirror.build("--output", "clean")
    assert tree(mirror.site) == tree(mirror.folder / "clean") | dict.fromkeys(theirs, b"")
    assert outside.exists()


def test_a_removed_record_leaves_no_trace(mirror):
    gone = Paper("1999.00009", title="Zymurgy", categories=("zz.ZZ",))
    mirror.add(SIGNER.bundle())
    [file] = mirror.add(SIGNER.bundle(gone))
    mirror.run("build", "--base-url", BASE_URL)
    assert any(b"zymurgy" in data for data in tree(mirror.site / "search").values())
    file.unlink()
    mirror.run("build", "--base-url", BASE_URL)
    for name, data in tree(mirror.site).items():
        for trace in (gone.suffix[:8], gone.arxiv_id, gone.title, "zymurgy", "zz.zz"):
            assert trace not in name
            assert trace.encode() not in data
