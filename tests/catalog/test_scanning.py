"""What a scan of the content verifies again, and what it remembers for the next build."""

import os

import pytest

from ..support.corpus import write_corpus
from ..support.history import PAPERS, corrected
from ..support.project import as_a_plain_user, modification_times, tree
from ..support.rebuilds import equals_a_clean_build, rendered_by_build
from ..support.signer import SIGNER


def test_an_idle_build_leaves_the_cache_alone_and_a_busy_one_leaves_it_usable(mirror):
    for numbers in (range(3), [3]):
        write_corpus(mirror.content, numbers)
        assert mirror.report("build", "--no-search")["files_verified"] == len(numbers)
        before = modification_times(mirror.cache)
        assert mirror.report("build", "--no-search")["files_verified"] == 0
        assert modification_times(mirror.cache) == before


def test_an_edit_that_keeps_size_and_time_is_still_caught(mirror):
    [file] = mirror.add(SIGNER.bundle())
    mirror.build()
    info = file.stat()
    file.write_bytes(file.read_bytes().replace(b"signed things", b"forged things"))
    os.utime(file, ns=(info.st_atime_ns, info.st_mtime_ns))
    assert mirror.build(expect=1)["rejected"]


def test_a_build_learns_of_each_change_that_other_commands_scanned_first(mirror):
    kept, updated, removed, added, passing = PAPERS[:5]
    *_, removed_file = mirror.add(*map(SIGNER.bundle, (kept, updated, removed)))
    mirror.build()
    [_, passing_file] = mirror.add(SIGNER.bundle(added), SIGNER.bundle(passing))
    mirror.run("list")
    mirror.add(corrected(updated))
    mirror.run("list")
    removed_file.unlink()
    passing_file.unlink()
    mirror.run("list")
    rendered = rendered_by_build(mirror)
    pages = [paper for paper in PAPERS if f"pith/{paper.suffix}/index.html" in rendered]
    assert pages == [updated, added]
    assert equals_a_clean_build(mirror)


def test_a_file_that_cannot_be_read_is_not_taken_for_gone(mirror):
    [file, _] = mirror.add(*map(SIGNER.bundle, PAPERS[:2]))
    mirror.build()
    before = tree(mirror.site)
    file.chmod(0)
    [rejected] = mirror.build(expect=1, preexec_fn=as_a_plain_user)["rejected"]
    assert (rejected["path"], tree(mirror.site)) == (f"content/{file.name}", before)
    file.chmod(0o644)
    report = mirror.build()
    assert (report["records"], report["files_verified"], tree(mirror.site)) == (2, 1, before)


DAMAGE = {
    "cut": lambda data: data[:999],
    "no database": lambda data: b"junk",
    "one word changed": lambda data: data.replace(b"signed things", b"forged things"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_catalog_is_made_again_from_the_content(mirror, damage):
    mirror.add(SIGNER.bundle())
    mirror.build()
    before, catalog = tree(mirror.site), mirror.cache / "catalog.sqlite"
    catalog.write_bytes(DAMAGE[damage](catalog.read_bytes()))
    assert (mirror.build()["files_verified"], tree(mirror.site)) == (1, before)
