"""The pool of workers, as forks and as new Pythons."""

import filecmp
import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from pith_mirror.commands import export
from pith_mirror.errors import MirrorError
from pith_mirror.system import workers
from pith_mirror.system.workers import core_count, in_parallel

from ..support.corpus import write_corpus
from ..support.project import eventually


@pytest.fixture(params=["forks", "new Pythons"])
def either_kind(request, monkeypatch):
    if request.param != "forks":
        monkeypatch.delattr(os, "fork")
        monkeypatch.setattr(workers, "BATCHES_WORTH_A_START", 2)


def first_waits_for_last(sign, last, number):
    if number == last:
        sign.touch()
    if number == 0:
        eventually(sign.exists)
    return number


def results_behind_a_slow_task(folder, count, *, ordered):
    work = partial(first_waits_for_last, folder / "last began", count - 1)
    return [result for [result] in in_parallel(work, zip(range(count)), 2, ordered=ordered)]


def test_ordered_results_wait_for_a_slow_batch(tmp_path):
    assert results_behind_a_slow_task(tmp_path, 6, ordered=True) == list(range(6))


def test_otherwise_a_slow_batch_holds_up_no_other(tmp_path):
    assert sorted(results_behind_a_slow_task(tmp_path, 50, ordered=False)) == list(range(50))


def test_an_error_or_a_death_in_a_worker_is_raised(either_kind):
    with pytest.raises(ValueError, match="invalid literal"):
        list(in_parallel(int, [["1"], ["one"]], 2))
    with pytest.raises(MirrorError, match="A worker process died"):
        list(in_parallel(os._exit, [[1]] * 9, 2))


# Each worker says that it has begun, and then holds the parent's standard error open.
BUSY_WORKERS = """
from pith_mirror.system.workers import in_parallel
import os
del os.fork
task = "import os, time; os.write(2, b'begun'); time.sleep(600)"
try:
    list(in_parallel(exec, [[task]] * 20, 2))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_new_pythons_end_with_their_parent_and_import_nothing_from_its_folder(tmp_path, stop):
    (tmp_path / "pickle.py").write_text("raise SystemExit('imported')")
    command = [sys.executable, "-P", "-c", BUSY_WORKERS]
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, **options) as parent:
        assert parent.stderr.read(10) == b"begun" * 2
        os.killpg(parent.pid, stop)
        assert parent.communicate(timeout=60)[1] == b""


@pytest.mark.skipif(core_count() < 2, reason="one core starts no workers")
@pytest.mark.parametrize("full_tasks", [1, 2])
def test_an_export_has_the_same_bytes_whichever_worker_finishes_first(mirror, full_tasks):
    # The last task has one record, and so tends to overtake a full one.
    write_corpus(mirror.content, range(full_tasks * export._RECORDS_PER_TASK + 1), varied=True)
    mirror.run("export", "workers.sqlite", text=True)
    mirror.run("export", "alone.sqlite")
    by_workers, alone = (mirror.folder / name for name in ("workers.sqlite", "alone.sqlite"))
    assert filecmp.cmp(by_workers, alone, shallow=False)
