"""The package inside other people's programs."""

import pickle
import signal
import subprocess
import sys

import pith_mirror
import pytest

from .support.corpus import paper, write_corpus
from .support.project import SAMPLES, Project, tree
from .support.signer import SIGNER, Paper
from .support.syncing import act_as_pith


def run(script, *arguments, cwd):
    (cwd / "script.py").write_text(script)
    command = [sys.executable, "-W", "error", "script.py", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


WITHOUT_FCNTL = """
import os, signal, sys
sys.modules["fcntl"] = None
del os.fork, os.O_NONBLOCK, os.O_DIRECTORY, signal.pthread_sigmask
import pith_mirror
from pith_mirror.cli import main
from pathlib import Path
print(pith_mirror.verify(Path(sys.argv[2], "bundle-2402.13499.json").read_bytes()).status)
sys.exit(main())
"""


def test_verifying_needs_no_posix(mirror):
    result = run(WITHOUT_FCNTL, "verify", SAMPLES, cwd=mirror.folder)
    assert (result.returncode, result.stdout.split()[0]) == (0, "verified"), result.stderr
    assert "4 verified, 1 receipt-only" in result.stdout


def test_checking_needs_no_posix_and_leaves_no_file(mirror, upstream, tmp_path, monkeypatch):
    write_corpus(mirror.folder / "peer", range(70))
    act_as_pith(upstream, SIGNER.bundle())
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    script = WITHOUT_FCNTL.replace("argv[2]", "argv.pop()")
    sources = "--from", "peer", "--from", upstream.host.url
    papers = Paper().arxiv_id, paper(69).number
    result = run(script, "check", *papers, *sources, SAMPLES, cwd=mirror.folder)
    assert (result.returncode, result.stderr) == (0, "")
    assert "2 entries" in result.stdout
    assert "absent" not in result.stdout
    assert (tree(scratch), mirror.cache.exists()) == ({}, False)


UNGUARDED = """
import os, sys, pith_mirror
from concurrent.futures import ThreadPoolExecutor
forks = []
os.register_at_fork(before=lambda: forks.append(1))
build = lambda folder: pith_mirror.build(folder, jobs=2).records
with ThreadPoolExecutor() as pool:
    print(*pool.map(build, sys.argv[1:3]), len(forks))
print(build(sys.argv[3]), bool(forks))
"""


@pytest.mark.slow
def test_threads_build_without_forking_and_a_script_needs_no_main_guard(tmp_path):
    projects = [Project(tmp_path / name) for name in "abc"]
    for project in projects:
        write_corpus(project.content, range(110))
    result = run(UNGUARDED, "a", "b", "c", cwd=tmp_path)
    assert (result.stdout, result.stderr) == ("110 110 0\n110 True\n", "")
    assert tree(projects[0].site) == tree(projects[1].site) == tree(projects[2].site)


INTERRUPTED_EARLY = """
import os, signal, sys
module = sys.argv.pop()
def interrupt(event, arguments):
    if event == "import" and arguments[0] == module:
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(interrupt)
from pith_mirror.cli import main
sys.exit(main())
"""


@pytest.mark.parametrize(
    "module", ["argparse", "msgspec", "pith_mirror.config.project", "nacl", "jinja2"]
)
def test_ctrl_c_in_the_first_moments_gives_one_line(mirror, module):
    result = run(INTERRUPTED_EARLY, "build", module, cwd=mirror.folder)
    assert result.returncode == 128 + signal.SIGINT
    assert result.stderr == "Interrupted. Run the command again to finish.\n"


def test_a_build_error_crosses_a_process_pool(mirror):
    mirror.write("content/broken.json", "{")
    with pytest.raises(pith_mirror.BuildError) as raised:
        pith_mirror.build(mirror.folder)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), copy.report) == (
        raised.type,
        str(raised.value),
        raised.value.report,
    )
