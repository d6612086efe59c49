"""No record or page leaves a site, or stays on it, without a word."""

import fcntl
import os
import shutil

import pytest

from ..support.cases import OTHER, PAPER
from ..support.corpus import write_corpus
from ..support.project import as_a_plain_user, modification_times, tree
from ..support.signer import SIGNER, encoded


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_link_to_a_disk_that_is_not_mounted_is_an_error(mirror, mount_point_stays):
    mirror.add(SIGNER.bundle())
    disk = mirror.write("disk/2024/a.json", encoded(SIGNER.bundle(OTHER))).parent.parent
    (mirror.content / "archive").symlink_to(disk)
    assert mirror.build()["records"] == 2
    before = tree(mirror.site)
    away = disk.rename(disk.with_name("away"))
    if mount_point_stays:
        disk.mkdir()
    for _ in ("now", "and the next time"):
        assert "content/archive" in mirror.build("--keep-going", expect=1)["error"]
    assert tree(mirror.site) == before
    away.rename(disk)
    assert mirror.build()["records"] == 2


def test_an_old_takedown_does_not_let_the_site_empty(mirror):
    [_, other] = mirror.add(SIGNER.bundle(), SIGNER.bundle(OTHER))
    mirror.configure(f'denylist = ["{PAPER.arxiv_id}"]')
    mirror.build()
    before = tree(mirror.site)
    other.unlink()
    for flags in ([], ["--keep-going"]):
        assert "no record to publish" in mirror.build(*flags, expect=1)["error"]
    assert tree(mirror.site) == before


def test_a_new_takedown_covers_only_the_records_that_it_names(mirror):
    files = mirror.add(SIGNER.bundle(), SIGNER.bundle(OTHER))
    mirror.build()
    for file in files:
        file.unlink()
    mirror.configure(f'denylist = ["{PAPER.arxiv_id}"]')
    assert "no record to publish" in mirror.build(expect=1)["error"]
    mirror.configure(f'denylist = ["{PAPER.arxiv_id}", "{OTHER.number}"]')
    assert mirror.build()["records"] == 0
    assert not (mirror.site / "pith").exists()


@pytest.mark.parametrize("keep_cache", [True, False])
@pytest.mark.parametrize("name", ["pith", f"pith/{OTHER.suffix}", ".well-known", "api"])
def test_a_takedown_behind_a_link_fails_the_build_before_anything_changes(mirror, name, keep_cache):
    mirror.add(SIGNER.bundle(), SIGNER.bundle(OTHER))
    mirror.build()
    elsewhere = (mirror.site / name).rename(mirror.folder / "elsewhere")
    (mirror.site / name).symlink_to(elsewhere)
    before = modification_times(mirror.site), tree(elsewhere)
    if not keep_cache:
        shutil.rmtree(mirror.cache)
    mirror.configure(f'denylist = ["{OTHER.arxiv_id}"]')
    report = mirror.build(expect=1)
    assert f"_site/{name} is a link" in report["error"]
    assert len(report["not_withdrawn"]) == 1
    assert (modification_times(mirror.site), tree(elsewhere)) == before


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [
        (f"pith/{OTHER.suffix}", "is a file where"),
        (f"pith/{OTHER.suffix}.json/theirs", "is a folder where"),
        ("zebra", "is a file where"),
    ],
)
def test_what_stands_in_the_way_is_found_before_the_first_rename(mirror, obstacle, cause):
    mirror.add(SIGNER.bundle())
    mirror.build()
    mirror.write(f"_site/{obstacle}", "theirs")
    before = tree(mirror.site)
    mirror.add(SIGNER.bundle(OTHER))
    mirror.write("content/pages/zebra.md", "# Changes every page")
    assert cause in mirror.build(expect=1)["error"]
    assert tree(mirror.site) == before


def test_a_folder_that_cannot_be_written_is_found_before_the_first_rename(mirror):
    mirror.add(SIGNER.bundle())
    mirror.build()
    (mirror.site / "status").chmod(0o555)
    before = tree(mirror.site)
    mirror.add(SIGNER.bundle(OTHER))
    result = mirror.run("build", "--no-search", expect=1, preexec_fn=as_a_plain_user)
    assert "_site/status cannot be written to" in result.stderr
    assert tree(mirror.site) == before


def test_a_static_file_and_a_folder_can_swap_their_names(mirror):
    for name in ("static/a", "static/a/b/c", "static/a"):
        shutil.rmtree(mirror.folder / "static", ignore_errors=True)
        mirror.write(name, name)
        mirror.build()
        assert mirror.text(name) == name


def test_each_denylist_entry_that_matches_nothing_is_named(mirror):
    mirror.add(SIGNER.bundle(), SIGNER.bundle(OTHER))
    useless = ["2401.00010", "2401.00001v2", "pith:RN364QG8", "A study of signed things"]
    mirror.configure(f"denylist = {[*useless, OTHER.arxiv_id, OTHER.number]}")
    for _ in ("now", "and when nothing changed"):
        notes = [note for note in mirror.build()["notes"] if "denylist" in note]
        assert [note.split("'")[1] for note in notes] == useless


def test_a_folder_that_holds_only_empty_folders_is_nobodys(mirror):
    mirror.add(SIGNER.bundle())
    mirror.build()
    challenge = mirror.site / ".well-known/acme-challenge"
    challenge.mkdir()
    mirror.run("clean")
    assert mirror.build()["records"] == 1
    assert challenge.is_dir()


def test_a_build_waits_for_clean_and_then_builds(mirror):
    mirror.add(SIGNER.bundle())
    mirror.build()
    expected = tree(mirror.site)
    lock = os.open(mirror.site, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with mirror.start("build", "--no-search") as build:
        assert "Waiting" in build.stderr.readline()
        shutil.rmtree(mirror.site)
        os.close(lock)
        build.communicate()
    assert (build.returncode, tree(mirror.site)) == (0, expected)


@pytest.mark.parametrize(
    ("held", "gone", "limit", "is_recorded"),
    [(2, 1, 25, True), (10, 5, 25, True), (3, 2, 25, False), (12, 6, 25, False), (4, 1, 0, False)],
)
def test_a_loss_past_the_limit_is_recorded_only_if_it_is_a_few_and_at_most_half(
    mirror, held, gone, limit, is_recorded
):
    write_corpus(mirror.content, range(held))
    mirror.run("history", "seal")
    for number in range(gone):
        (mirror.content / f"{number}.json").unlink()
    report = mirror.report("history", "seal", "--prune-limit", limit, expect=int(not is_recorded))
    assert len(report["entries"]) == (gone if is_recorded else 0)
