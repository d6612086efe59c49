"""Builds that are killed, starved of disk or run at once."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pith_mirror
import pytest

from ..support.cases import OTHER
from ..support.corpus import write_corpus
from ..support.project import REPOSITORY, Project, eventually, tree
from ..support.signer import SIGNER

# A child of this script dies, as kill -9 would have it, just before its Nth step that changes a
# folder. Forking spares each step the start-up of Python.
KILLED_BUILDS = """
import os, signal, sys, jinja2, markdown_it
from pith_mirror import build
def count(event, arguments):
    global steps
    if event in ("os.rename", "os.remove", "os.rmdir") and "_site" in str(arguments):
        if (steps := steps - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
for line in sys.stdin:
    if not os.fork():
        steps = int(line)
        sys.addaudithook(count)
        build(jobs=1)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def build(project):
    pith_mirror.build(project.folder)
    return tree(project.site)


@pytest.mark.parametrize("first_build", [True, False])
@pytest.mark.slow
def test_after_a_kill_at_any_step_the_next_build_equals_a_clean_one(mirror, first_build):
    # The templates have no part in this, and compiling them would be most of each step's time.
    for template in (REPOSITORY / "templates").glob("*.*ml"):
        mirror.write(f"templates/{template.name}", "{{ site.pages }}")
    mirror.add(SIGNER.bundle())
    expected = build(mirror)
    command = [sys.executable, "-c", KILLED_BUILDS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=mirror.folder, **pipes) as builds:
        for step in range(999):
            if first_build:
                shutil.rmtree(mirror.site)
            extras = [*mirror.add(SIGNER.bundle(OTHER)), mirror.write("content/pages/a.md", "# A")]
            print(step, file=builds.stdin, flush=True)
            code = int(builds.stdout.readline())
            for path in extras:
                path.unlink()
            if step % 2:
                shutil.rmtree(mirror.cache)
            assert build(mirror) == expected, step
            if code != -signal.SIGKILL:
                break
    assert (code, step > 20) == (0, True)


KILLED_BEFORE_DELETING = """
import os, signal, sys
from pith_mirror.cli import main
def kill(event, arguments):
    if event == "os.remove" and "_site/pith/" in str(arguments):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
main()
"""


def test_status_tells_of_a_takedown_that_was_killed_and_the_next_build_finishes_it(mirror):
    mirror.add(SIGNER.bundle(), SIGNER.bundle(OTHER))
    mirror.build()
    mirror.write(f"_site/pith/{OTHER.suffix}/index 2.html", "")
    mirror.configure(f'denylist = ["{OTHER.arxiv_id}"]')
    command = [sys.executable, "-c", KILLED_BEFORE_DELETING, "build"]
    assert subprocess.run(command, cwd=mirror.folder).returncode == -signal.SIGKILL
    assert "the last build failed" in mirror.run("status", expect=1).stderr
    shutil.rmtree(mirror.cache)
    said = mirror.run("status", expect=1).stderr
    assert ("did not finish" in said, "still in the built site" in said) == (True, True)
    mirror.build()
    assert not any(OTHER.suffix in path for path in tree(mirror.site))
    assert "All is well" in mirror.run("status").stdout


def processes_in(folder):
    """The command line of each process that works in `folder`, by its id."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink().is_relative_to(folder):
                found[int(process.name)] = (process / "cmdline").read_text()
        except OSError:
            pass
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_no_worker_outlives_a_build(mirror, stop):
    write_corpus(mirror.content, range(300))
    process = mirror.start("build", "--jobs", 2, start_new_session=True)
    eventually(lambda: len(processes_in(mirror.folder)) > 1)
    # A terminal sends Ctrl-C to every process of the command.
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    assert "Traceback" not in process.communicate(timeout=90)[1]
    eventually(lambda: not processes_in(mirror.folder))
    mirror.build()
    mirror.build("--output", "clean")
    assert tree(mirror.site) == tree(mirror.folder / "clean")


@pytest.mark.parametrize("largest_file", [1000, 200_000])
def test_a_full_disk_keeps_the_last_site_and_the_next_build_finishes(mirror, largest_file):
    mirror.add(SIGNER.bundle())
    before = build(mirror)
    mirror.add(SIGNER.bundle(OTHER, padding="x" * 300_000))

    def starve():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    assert "free space" in mirror.run("build", "--no-search", expect=1, preexec_fn=starve).stderr
    assert tree(mirror.site) == before
    mirror.build()
    mirror.build("--output", "clean")
    assert tree(mirror.site) == tree(mirror.folder / "clean")


@pytest.mark.slow
def test_two_builds_do_not_collide_and_a_reader_never_sees_half_a_file(mirror, tmp_path):
    rival = Project(tmp_path / "rival")
    rival.configure('name = "Rival"')
    write_corpus(mirror.content, range(150))
    write_corpus(rival.content, range(50, 200))
    outcomes = [build(mirror), build(rival)]
    shared = [name for name in outcomes[0] if name in outcomes[1] and name.endswith(".html")]
    mirror.write("templates/unused.html", "makes the first mirror render again")
    builds = [p.start("build", "--output", mirror.site) for p in (rival, mirror)]
    while any(process.poll() is None for process in builds):
        assert json.loads(mirror.text("mirror/index.json"))["records"] == 150
        for name in shared[::20]:
            assert (mirror.site / name).read_bytes() in (outcomes[0][name], outcomes[1][name])
    assert [(process.communicate(), process.returncode)[1] for process in builds] == [0, 0]
    assert tree(mirror.site) in outcomes


def test_the_index_goes_online_after_all_that_it_names(mirror, monkeypatch):
    mirror.add(SIGNER.bundle())
    build(mirror)
    mirror.add(SIGNER.bundle(OTHER))
    targets, rename = [], os.replace

    def noting(source, target):
        if Path(target).is_relative_to(mirror.site):
            targets.append(Path(target).relative_to(mirror.site).as_posix())
        rename(source, target)

    monkeypatch.setattr(os, "replace", noting)
    build(mirror)
    assert f"pith/{OTHER.suffix}" in targets
    assert targets[-1] == "mirror/index.json"
