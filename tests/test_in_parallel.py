"""Each command that uses the pool of workers gets the same result from it as from one process.

These tests start the command as a real process, and count its workers to be sure that they did the
work. Each runs with forks, and with the new Pythons that macOS and Windows get.
"""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from .support.cases import CASES
from .support.corpus import paper, write_corpus
from .support.preview import serving
from .support.project import Project, eventually, tree

RECORDS = 100
WORKERS = 2

# Python runs this first in each process. It gives any machine two cores, and makes the batches
# small enough that a hundred records fill several.
SITECUSTOMIZE = f"""
import os, sys
from pith_mirror.builder import update
from pith_mirror.commands import export
from pith_mirror.system import workers

update.UNITS_PER_CHECK = export._RECORDS_PER_TASK = 20
workers.BATCHES_WORTH_A_START = 2
os.sched_getaffinity = lambda process: range({WORKERS})
if os.environ["START"] != "os.fork" and "serve" not in sys.orig_argv:
    del os.fork

def note_worker(event, arguments):
    if event == os.environ["START"]:
        with open(os.environ["WORKER_LOG"], "a") as log:
            log.write("started\\n")

sys.addaudithook(note_worker)
"""


class Workers:
    """An environment in which a command has several workers, and the count of those it starts."""

    def __init__(self, folder, start):
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
        self._log = folder / "started"
        self._log.touch()
        self.variables = {"PYTHONPATH": str(folder), "WORKER_LOG": str(self._log), "START": start}

    def pools(self):
        return len(self._log.read_text().split()) / WORKERS

    def run(self, project, *arguments, pools, expect=0):
        """Run a command that must start this many pools, and return what it printed."""
        self._log.write_text("")
        result = project.run(*arguments, expect=expect, env=os.environ | self.variables)
        assert self.pools() == pools
        return result.stdout


@pytest.fixture(params=["os.fork", "subprocess.Popen"])
def workers(tmp_path, request):
    return Workers(tmp_path / "workers", request.param)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A project that was built with no workers."""
    project = Project(tmp_path_factory.mktemp("alone"))
    write_corpus(project.content, range(RECORDS), varied=True)
    project.report("build")
    return project


@pytest.fixture
def mirror(mirror, alone):
    shutil.copytree(alone.content, mirror.content, dirs_exist_ok=True)
    return mirror


def test_workers_verify_each_file(mirror, workers):
    mirror.write("content/forged.json", CASES["title edited"].data)
    printed = workers.run(mirror, "verify", "content", "--json", pools=1, expect=1)
    assert printed == mirror.run("verify", "content", "--json", expect=1).stdout
    assert len(json.loads(printed)["files"]) == RECORDS + 1


def test_workers_scan_the_content_and_export_it(mirror, alone, workers):
    listed = workers.run(mirror, "list", "--format", "jsonl", pools=1)
    assert listed == alone.run("list", "--format", "jsonl").stdout
    assert len(listed.splitlines()) == RECORDS

    def rows(project):
        with closing(sqlite3.connect(project.folder / "out.sqlite")) as db:
            return sorted(db.iterdump())

    workers.run(mirror, "export", "out.sqlite", pools=1)
    alone.run("export", "out.sqlite")
    assert rows(mirror) == rows(alone)


def test_workers_render_the_site_and_find_its_damaged_files(mirror, alone, workers):
    mirror.run("list")  # This scans the content, so that only rendering is left for a pool.
    workers.run(mirror, "build", pools=1)
    expected = tree(alone.site)
    assert tree(mirror.site) == expected
    # With one damaged page in each record's unit, no batch can be lost unnoticed.
    for number in range(RECORDS):
        (mirror.site / f"pith/{paper(number).suffix}/index.html").write_text("defaced")
    workers.run(mirror, "build", pools=2)
    assert tree(mirror.site) == expected


def test_workers_check_the_pages_of_an_audit(mirror, alone, workers):
    shutil.copytree(alone.site, mirror.site)
    route = f"pith/{paper(7).suffix}/"
    mirror.write(
        f"_site/{route}index.html", alone.page(paper(7).suffix).replace("<h1", "<h1 hidden")
    )
    report = json.loads(workers.run(mirror, "audit", "_site", "--json", pools=1, expect=1))
    assert (report["pages_checked"], [f["path"] for f in report["faults"]]) == (RECORDS, [route])


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["subprocess.Popen"], indirect=True)
def test_a_preview_is_built_by_workers_although_the_server_has_threads(mirror, workers):
    with serving(mirror, **workers.variables) as preview:
        assert workers.pools() == 2  # One scanned, and one rendered.
        mirror.write("templates/_colophon.html", "Edited")
        eventually(lambda: preview.builds() == 2)
        assert workers.pools() == 4  # One looked for damage, and one rendered.
        for number in range(RECORDS):
            status, _, page = preview.get(f"/sub/pith/{paper(number).suffix}/")
            assert (status, b"Edited" in page) == (200, True)
