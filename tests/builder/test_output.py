import json
import os
import shutil
import stat

import pytest

from ..support.cases import OTHER, PAPER
from ..support.project import modification_times, tree
from ..support.signer import SIGNER

FOREIGN = (
    *("CNAME", ".git/HEAD", ".well-known/security.txt", "static/theirs.css", "about/photo.png"),
    *(f"pith/{PAPER.suffix}/notes.txt", "browse/mine.html", "pagefind/notes.txt"),
)


@pytest.mark.parametrize("command", ["build", "clean"])
@pytest.mark.parametrize(
    "output",
    ["", " ", ".", "..", "content", "content/out", "templates", ".pith-cache", "link", "theirs"],
)
def test_a_dangerous_output_is_refused(mirror, command, output):
    mirror.add(SIGNER.bundle())
    mirror.write("theirs/index.html", "precious")
    (mirror.folder / "link").symlink_to("content")
    before = {k: v for k, v in tree(mirror.folder).items() if k != "link"}
    assert "output folder" in mirror.run(command, "--output", output, expect=2).stderr
    assert before.items() <= tree(mirror.folder).items()


@pytest.mark.parametrize("keep_cache", [True, False])
def test_only_what_a_build_wrote_is_deleted(mirror, keep_cache):
    mirror.add(SIGNER.bundle())
    ours = [
        *mirror.add(SIGNER.bundle(OTHER)),
        mirror.write("content/pages/about.md", "# About"),
        mirror.write("static/extra.css", ""),
    ]
    mirror.run("build")
    for name in FOREIGN:
        mirror.write(f"_site/{name}", "theirs")
    for path in ours:
        path.unlink()
    if not keep_cache:
        shutil.rmtree(mirror.cache)
    mirror.build()
    mirror.build("--output", "clean")
    theirs = dict.fromkeys(FOREIGN, b"theirs")
    assert tree(mirror.site) == tree(mirror.folder / "clean") | theirs

    mirror.run("clean")
    assert set(tree(mirror.site)) == {*theirs, "mirror/files.json"}
    assert mirror.build()["records"] == 1


def test_a_folder_with_only_the_finders_files_counts_as_empty(mirror):
    mirror.add(SIGNER.bundle())
    left = [mirror.write(f"_site/{name}", "") for name in (".DS_Store", "._.DS_Store", "a/._b")]
    assert mirror.build()["records"] == 1
    assert all(path.exists() for path in left)


def test_clean_removes_a_folder_that_holds_nothing_else(mirror):
    mirror.add(SIGNER.bundle())
    mirror.run("build")
    mirror.run("clean")
    assert not mirror.site.exists()


def test_nothing_outside_is_reached_through_the_file_list_or_a_link(mirror):
    [file] = mirror.add(SIGNER.bundle())
    mirror.build()
    outside = mirror.write("outside/index.html", "precious")
    (mirror.site / "link").symlink_to(outside.parent)
    listed = mirror.json("mirror/files.json")
    listed["files"] += ["../outside/index.html", str(outside), "link/index.html", ""]
    mirror.write("_site/mirror/files.json", json.dumps(listed))
    mirror.build()
    shutil.rmtree(mirror.site / "pith" / PAPER.suffix)
    (mirror.site / "pith" / PAPER.suffix).symlink_to(outside.parent)
    assert "is a link" in mirror.build(expect=1)["error"]
    assert tree(outside.parent) == {"index.html": b"precious"}
    assert file.exists()


@pytest.mark.parametrize("umask", [0o022, 0o002])
def test_modes_follow_the_umask(mirror, umask):
    mirror.add(SIGNER.bundle())
    mirror.write("static/private.css", "").chmod(0o600)
    mirror.run("build", umask=umask)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in mirror.site.rglob("*")}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


@pytest.mark.parametrize("broken", ["{% if %}", "{{ record.nonsense }}", "{{ 1 // 0 }}"])
def test_a_broken_template_leaves_the_last_good_site(mirror, broken):
    mirror.add(SIGNER.bundle())
    mirror.build()
    before = modification_times(mirror.site)
    mirror.configure('name = "Changes every page"')
    mirror.write("templates/record.html", f"first line\n{broken}")
    assert "templates/record.html, line 2" in mirror.build(expect=1)["error"]
    assert modification_times(mirror.site) == before


def test_the_locale_changes_nothing(mirror):
    mirror.add_samples()
    mirror.configure('name = "Bibliothèque"')
    mirror.write("content/pages/a.md", "# Ünï")
    plain = {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "Asia/Tokyo"}
    mirror.run("build", "--output", "other", env=os.environ | plain)
    mirror.run("build")
    assert tree(mirror.site) == tree(mirror.folder / "other")
