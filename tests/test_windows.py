"""The commands on Windows' own Python, under Wine, compared with what they do on Linux."""

import re
import shutil
import threading
from dataclasses import replace

import httpx
import pytest
from pith_mirror.commands.build import FEW_RECORDS

from .support.cases import OTHER, PAPER
from .support.corpus import write_corpus
from .support.findings import integrity_file, separate
from .support.history import add_key, corrected
from .support.hosts import file_host
from .support.project import BASE_URL, Project, eventually, tree
from .support.signer import SIGNER, Paper, encoded
from .support.syncing import act_as_pith, build
from .support.wine import windows_in

pytestmark = pytest.mark.slow

# Its title has letters that Windows' old code page lacks.
OLD_STYLE = Paper("hep-th/9807195", title=r"On $\tau$, Erd\H{o}s and 量子", categories=("hep-th",))
FINDINGS = integrity_file(OLD_STYLE, separate(OLD_STYLE))
COUNTING_WORKERS = """
import os, sys
from pith_mirror.system import workers
workers.BATCHES_WORTH_A_START = 2
if "-m" not in sys.orig_argv:
    os.write(2, b"A worker began")
"""


def fill(project):
    project.add_samples()
    project.add(corrected(PAPER), SIGNER.record(OTHER), SIGNER.bundle(OLD_STYLE), FINDINGS)


def an_operators_first_day(windows, mirror, upstream):
    """`init`, `sync`, `build`, `audit`, `list`, `export`, `diff`, `restore` and `clean`."""
    fill(upstream)
    build(upstream)
    (mirror.folder / "mirror.toml").unlink()
    advice, _ = windows.run(mirror.folder.parent, "init", mirror.folder.name)
    assert (f'cd "{mirror.folder.name}"' in advice, "make" in advice) == (True, False)
    assert "pith-mirror sync" in advice

    key, _ = windows.run(mirror.folder, "history", "keygen", "log.key", "--origin", "w.example/log")
    mirror.configure(
        f'base_url = "{BASE_URL}"\nhistory.key = "log.key"\nsync.mirrors = ["{upstream.host.url}"]'
    )
    mirror.write("content/pages/notes/a.md", "# A page\r\n\r\n![A figure](figure.png)\r\n")
    mirror.write("content/pages/notes/figure.png", b"\x89PNG\r\n\x1a\n")
    mirror.write("static/fonts/own.txt", "A font\n")
    assert "Erdős and 量子" in windows.run(mirror.folder, "sync")[1]
    windows.run(mirror.folder, "build")
    assert "(0 written, 0 removed)" in windows.run(mirror.folder, "build")[0]
    windows.run(mirror.folder, "status", "--max-age", "1h")
    with file_host(mirror.site) as host:
        for site in (host.url, "_site"):
            windows.run(mirror.folder, "audit", site, "--log-key", key.strip())
        windows.run(mirror.folder, "diff", host.url, "content")
        windows.run(mirror.folder, "restore", host.url, "--content", "restored")
    assert tree(mirror.folder / "restored/synced") == tree(mirror.content / "synced")

    linux = Project(mirror.folder.with_name("linux"))
    ignored = shutil.ignore_patterns("_site", ".pith-cache")
    shutil.copytree(mirror.folder, linux.folder, ignore=ignored, dirs_exist_ok=True)
    linux.run("build")
    assert tree(mirror.site) == tree(linux.site)
    for style in ("table", "csv", "bibtex"):
        listed, _ = windows.run(mirror.folder, "list", "--format", style)
        assert listed == linux.run("list", "--format", style).stdout
    for _ in range(2):
        assert "8 records" in windows.run(mirror.folder, "export", "all.sqlite")[0]
    windows.run(mirror.folder, "clean")
    assert not mirror.site.exists()


def a_removed_record_goes_offline_though_the_cache_is_lost(windows, mirror, upstream):
    kept, removed = mirror.add(SIGNER.bundle(), SIGNER.bundle(OLD_STYLE))
    windows.run(mirror.folder, "build")
    removed.unlink()
    shutil.rmtree(mirror.cache)
    outside = mirror.write("outside.txt", "Not the site's")
    files = mirror.json("mirror/files.json")
    files["files"] += [r"..\outside.txt", "Z:" + str(outside).replace("/", "\\")]
    mirror.write("_site/mirror/files.json", encoded(files))
    windows.run(mirror.folder, "build")
    mirror.run("build", "--output", "linux")
    assert (tree(mirror.site), outside.exists()) == (tree(mirror.folder / "linux"), True)
    kept.write_bytes(kept.read_bytes().replace(b"signed things", b"forged things"))
    assert "Rejected" in windows.run(mirror.folder, "build", expect=1)[1]


def workers_give_the_bytes_of_linux(windows, mirror, upstream):
    write_corpus(mirror.content, range(FEW_RECORDS), varied=True)
    mirror.run("build", "--output", "linux")
    shutil.rmtree(mirror.cache)
    (hook := windows.home / "Lib/site-packages/sitecustomize.py").write_text(COUNTING_WORKERS)
    try:
        _, messages = windows.run(mirror.folder, "build", "--jobs", 2)
    finally:
        hook.unlink()
    assert messages.count("A worker began") == 4  # Two scanned, and two rendered.
    assert tree(mirror.site) == tree(mirror.folder / "linux")


def wildcards_are_expanded_and_a_closed_pipe_is_no_error(windows, mirror, upstream):
    act_as_pith(upstream, SIGNER.bundle(), SIGNER.bundle(OLD_STYLE), FINDINGS)
    for name, paper in (("a [1].bib", PAPER), ("b.bib", OLD_STYLE)):
        mirror.write(name, f"@misc{{key, eprint = {{{paper.arxiv_id}}}}}\r\n")
    report, _ = windows.run(mirror.folder, "check", "*.bib", "--from", upstream.host.url, expect=1)
    assert ("2 entries" in report, "Erdős" in report) == (True, True)
    mirror.add_samples()
    assert "4 verified" in windows.run(mirror.folder, "verify", r"content\bundles\bundle-*.json")[0]
    with windows.start(mirror.folder, "list") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def a_second_run_waits_until_the_first_is_killed(windows, mirror, upstream):
    add_key(mirror)
    mirror.add(SIGNER.bundle())
    answer = threading.Event()
    upstream.host.on_request = lambda request: answer.wait(120)
    with windows.start(mirror.folder, "sync", "--from", upstream.host.url) as first:
        eventually(lambda: upstream.host.requests)
        with windows.start(mirror.folder, "build") as second:
            assert b"Waiting for another pith-mirror" in second.stderr.readline()
            assert not mirror.site.exists()
            first.kill()
            second.communicate()
        answer.set()
    assert second.returncode == 0
    mirror.run("build", "--output", "linux")
    assert tree(mirror.site) == tree(mirror.folder / "linux")
    assert not [name for name in tree(mirror.folder) if "lock" in name]


def the_preview_serves_and_rebuilds(windows, mirror, upstream):
    mirror.add(SIGNER.bundle())
    with windows.start(mirror.folder, "serve", "--port", 0) as process:
        try:
            lines = (line.decode() for line in process.stderr)
            url = next(filter(None, (re.search(r"Serving (\S+)", line) for line in lines)))[1]
            assert PAPER.title in httpx.get(f"{url}pith/{PAPER.suffix}/").text
            assert "javascript" in httpx.get(f"{url}static/search.js").headers["content-type"]
            assert httpx.get(f"{url}Z:{mirror.folder}/mirror.toml").status_code == 404
            revised = replace(PAPER, version=2)
            mirror.add(SIGNER.bundle(revised))
            eventually(lambda: httpx.get(f"{url}pith/{revised.suffix}/").status_code == 200)
        finally:
            process.kill()


def test_every_command_works_on_windows(tmp_path, subtests):
    """One test for all, so that only one worker sets Wine up."""
    with windows_in(tmp_path / "wine") as windows:
        for steps in (
            an_operators_first_day,
            a_removed_record_goes_offline_though_the_cache_is_lost,
            workers_give_the_bytes_of_linux,
            wildcards_are_expanded_and_a_closed_pipe_is_no_error,
            a_second_run_waits_until_the_first_is_killed,
            the_preview_serves_and_rebuilds,
        ):
            folder = tmp_path / steps.__name__
            mirror, upstream = Project(folder / "Zoë's mirror"), Project(folder / "upstream")
            with subtests.test(steps.__name__), file_host(upstream.site) as upstream.host:
                steps(windows, mirror, upstream)
