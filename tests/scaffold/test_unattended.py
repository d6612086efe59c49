"""The Pages workflow and the cron line, run against a local repository and a loopback host."""

import json
import os
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from markdown_it import MarkdownIt

from ..support.cases import OTHER, PAPER, TWINS
from ..support.history import FINDING, PAPERS, with_findings
from ..support.hosts import file_host
from ..support.outside import bare_environment
from ..support.project import REPOSITORY, SAMPLES, Project, git, tool, tree
from ..support.signer import SIGNER
from ..support.syncing import LATER
from .github import WORKFLOW, GitHub, borrow_installation

RECORDED = {"record": True}
DEPLOYED = {"record": True, "build": True, "deploy": True, "audit": True}
CORRECTED = SIGNER.bundle(
    more=[SIGNER.event(PAPER, "correction", {"summary": "A sign was wrong"})], built_at=LATER
)


@pytest.fixture
def source(tmp_path):
    project = Project(tmp_path / "source")
    project.add(SIGNER.bundle())
    return project


@pytest.fixture
def github(mirror, source, tmp_path):
    """`mirror` is the operator's clone of a project from `init`, which syncs from `source`."""
    mirror.run("init", ".")
    mirror.settings = f'sync.sources = ["{source.content}"]\n'
    mirror.configure(mirror.settings)
    key = tmp_path / "log.key"
    mirror.log_key = mirror.run("history", "keygen", key, "--origin", "m.example").stdout.strip()
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    git(mirror.folder, "init", "-q", "-b", "main")
    git(mirror.folder, "remote", "add", "origin", tmp_path / "remote.git")
    with file_host(tmp_path / "pages") as host:
        yield GitHub(tmp_path, pages=host.folder, url=host.url, secret=key.read_text())


def push(mirror):
    git(mirror.folder, "add", "-A")
    git(mirror.folder, "commit", "-qm", "By hand")
    git(mirror.folder, "push", "-qu", "origin", "main")


def log_of(github):
    text = git(github.remote, "show", "main:content/history/000000000.jsonl")
    entries = map(json.loads, text.splitlines())
    return [(entry["id"], entry["change"], entry["what"]) for entry in entries]


def online(github):
    return {page.parent.name for page in github.pages.glob("pith/*/index.html")}


@pytest.mark.slow
def test_each_content_is_sealed_pushed_and_deployed_under_its_own_commit(github, mirror, source):
    mirror.add(SIGNER.bundle(OTHER))
    push(mirror)
    assert github.start("push") == [RECORDED, DEPLOYED], github.log
    assert online(github) == {OTHER.suffix}
    assert github.start("schedule") == [RECORDED, DEPLOYED], github.log
    assert online(github) == {OTHER.suffix, PAPER.suffix}
    assert len(set(github.deployed)) == 2
    pushed = git(github.remote, "show", f"{github.deployed[-1]}:content/history/checkpoint")
    assert (github.pages / "mirror/log/checkpoint").read_text() == pushed
    mirror.run("audit", github.url, "--log-key", mirror.log_key)

    assert github.start("schedule") == [DEPLOYED], github.log
    assert github.head() == github.deployed[1]

    assert github.issues == []

    github.ignores_deploys = True
    source.add(CORRECTED)
    assert github.start("schedule") == [RECORDED, DEPLOYED | {"audit": False}], github.log
    assert "\n      Correction: A sign was wrong\n" in github.summary.read_text()
    assert re.search("(?m)^::warning::arXiv:2401.00001v1 .*%0A.*A sign was wrong", github.log)

    git(mirror.folder, "pull", "-q")
    shutil.rmtree(mirror.content / "history")
    push(mirror)
    assert github.start("push") == [RECORDED, RECORDED | {"build": False}], github.log
    assert "does not extend the published checkpoint in live.checkpoint" in github.log


@pytest.mark.slow
def test_a_finding_opens_one_issue_in_which_its_text_stays_text(github, mirror, source):
    text = "@someone #1 [a](https://other.example/) <b> $(touch ran) `touch ran`\n```\r\n\n# Hello"
    paper = replace(OTHER, title=text)
    source.add(SIGNER.bundle(with_findings(paper, FINDING | {"note": text})), CORRECTED)
    push(mirror)
    assert github.start("schedule") == [RECORDED, DEPLOYED], github.log
    assert github.start("schedule") == [DEPLOYED], github.log
    [issue] = github.issues
    blocks = MarkdownIt("gfm-like").parse(issue)
    code = "".join(block.content for block in blocks if block.type == "code_block")
    assert (code.count("@someone #1"), "A sign was wrong" in code) == (2, True)
    prose = [block.content for block in blocks if block.type == "inline"]
    links = [f"<{github.url}pith/{record.suffix}/>" for record in (paper, PAPER)]
    assert prose == ["The mirror has this news:", *links]
    assert not list(github.folder.rglob("ran"))


@pytest.mark.slow
def test_an_issue_is_cut_to_what_github_takes(github, mirror, source):
    findings = [FINDING | {"ref_index": n, "note": f"{n} {'é' * 900}"} for n in range(10)]
    source.add(*(SIGNER.bundle(with_findings(paper, *findings)) for paper in PAPERS[2:]))
    push(mirror)
    github.start("schedule")
    [issue] = github.issues
    assert len(issue.encode()) < 65_536 < github.summary.stat().st_size
    assert issue.endswith("has the rest.\n")


@pytest.mark.slow
def test_an_issue_that_cannot_be_opened_turns_the_run_red_and_stops_nothing(github, mirror):
    (github.folder / "no-issues").touch()
    mirror.add(CORRECTED)
    push(mirror)
    assert github.start("push") == [{"record": False}, DEPLOYED], github.log
    assert "A sign was wrong" in github.summary.read_text()


@pytest.mark.slow
def test_a_push_during_a_sync_loses_no_record_and_merges_no_history(github, mirror, source):
    signing = os.environ | {"PITH_MIRROR_LOG_KEY": github.secret}
    mirror.run("sync", env=signing)
    push(mirror)
    source.add(CORRECTED, SIGNER.bundle(OTHER))

    def seal_and_push():
        mirror.add(SIGNER.bundle(TWINS[0]))
        mirror.run("history", "seal", env=signing)
        push(mirror)

    github.after_step["sync"] = seal_and_push
    assert github.start("schedule") == [RECORDED, DEPLOYED], github.log
    log = log_of(github)
    assert log[:2] == [(PAPER.suffix, "added", []), (TWINS[0].suffix, "added", [])]
    fetched = [(PAPER.suffix, "updated", ["correction"]), (OTHER.suffix, "added", [])]
    assert sorted(log[2:]) == sorted(fetched)
    theirs = mirror.content / "history/checkpoint"
    mirror.run("audit", github.url, "--log-key", mirror.log_key, "--since", theirs)


@pytest.mark.slow
def test_a_sync_that_runs_out_of_time_ends_and_what_came_is_deployed(github, mirror, source):
    first, last = sorted((PAPER.suffix, OTHER.suffix))
    source.add(SIGNER.bundle(OTHER))
    source.build()
    stalled, over = threading.Event(), threading.Event()

    class Stalling(SimpleHTTPRequestHandler):
        def do_GET(self):
            if last in self.path:
                stalled.set()
                over.wait()
            else:
                self.directory = source.site
                super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Stalling) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            mirror.configure(f'sync.mirrors = ["http://127.0.0.1:{server.server_port}/"]')
            push(mirror)
            github.is_time_up = lambda work: (
                stalled.is_set() and any(work.glob(f"content/**/*{first}*"))
            )
            assert github.start("schedule") == [{"record": False}, DEPLOYED], github.log
        finally:
            over.set()
            server.shutdown()
    assert (log_of(github), online(github)) == ([(first, "added", [])], {first})


@pytest.mark.slow
def test_a_seal_that_cannot_be_pushed_is_not_deployed(github, mirror):
    mirror.add(SIGNER.bundle())
    push(mirror)
    hook = github.remote / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert github.start("push") == [{"record": False}]
    assert "could not be pushed" in github.log


def test_lost_content_is_not_deployed_though_there_is_no_site_to_compare(github, mirror, source):
    lost = mirror.add(SIGNER.bundle(OTHER), *map(SIGNER.bundle, TWINS))
    mirror.run("history", "seal")
    for path in lost:
        path.unlink()
    push(mirror)
    assert github.start("schedule") == [{"record": False}]
    assert "Run workflow" in github.log
    assert PAPER.suffix in git(github.remote, "ls-tree", "-r", "main", "content/synced")


@pytest.mark.slow
def test_a_newcomer_deletes_the_samples_and_ticks_the_box(github, mirror):
    mirror.configure('content = "my records"')
    samples = shutil.copytree(SAMPLES, mirror.folder / "my records/bundles")
    push(mirror)
    assert github.start("push") == [RECORDED, DEPLOYED], github.log
    git(mirror.folder, "pull", "-q")
    shutil.rmtree(samples)
    push(mirror)
    assert (github.start("push"), len(online(github))) == ([{"record": False}], 5)
    inputs = yaml.safe_load((mirror.folder / WORKFLOW).read_text())[True]["workflow_dispatch"]
    assert f'tick "{inputs["inputs"]["accept_losses"]["description"]}"' in github.log
    assert github.start("workflow_dispatch", accept_losses=True) == [RECORDED, DEPLOYED], github.log
    assert online(github) == set()


@pytest.mark.slow
def test_a_disk_that_fails_for_three_nights_costs_no_record(github, mirror, tmp_path):
    line = re.search(
        r"(?m)^\d+ \d+ \* \* \* (.*)", (REPOSITORY / "docs/guides/running-a-mirror.md").read_text()
    )
    mirror.configure('history.key = "~/log.key"\nsync.enabled = false\ncontent = "archive"')
    files = [mirror.folder / "archive" / p.name for p in mirror.add(*map(SIGNER.bundle, PAPERS))]
    archive = mirror.content.rename(mirror.folder / "archive")
    borrow_installation(mirror.folder)

    def run(typed):
        options = {"cwd": mirror.folder, "env": bare_environment(tmp_path), "text": True}
        return subprocess.run(typed, shell=True, capture_output=True, **options)

    def published():
        return git(github.remote, "rev-parse", "gh-pages"), tree(archive / "history")

    assert run(line[1]).stderr == ""
    assert git(mirror.folder, "status", "--porcelain", "archive") == ""
    before = published()
    for night in range(3):
        files[night].unlink()
        mailed = run(line[1])
        assert (mailed.returncode, published()) == (2, before)
    restore, accept = dict.fromkeys(re.findall("run `(.*?)`", mailed.stderr))
    assert run(restore).returncode == 0
    assert (run(line[1]).stderr, published()) == ("", before)

    for path in list(archive.rglob("*.json")):
        path.unlink()
    assert (run(accept).returncode, run(line[1]).stderr) == (0, "")
    assert git(github.remote, "ls-tree", "gh-pages", "pith") == ""


@pytest.mark.slow
def test_a_failed_source_turns_the_run_red_and_the_rest_is_deployed(github, mirror, source):
    github.secret = ""
    source.write("content/forged.json", json.dumps(SIGNER.bundle(OTHER) | {"built_at": LATER}))
    push(mirror)
    assert github.start("schedule") == [{"record": False}, DEPLOYED], github.log
    assert online(github) == {PAPER.suffix}


@pytest.mark.slow
def test_the_cron_line_keeps_the_log_signed_when_a_sync_cannot_start(github, mirror, tmp_path):
    guide = (REPOSITORY / "docs/guides/running-a-mirror.md").read_text()
    [line, *_] = re.findall(r"(?m)^\d+ \d+ \* \* \* (.*)", guide)
    assert re.search("ExecStart=/usr/bin/(.*)", guide)[1] in line
    mirror.add(SIGNER.bundle())
    mirror.configure('history.key = "~/log.key"\nsync.watchlists = ["absent.bib"]')
    borrow_installation(mirror.folder)
    environment = bare_environment(tmp_path)
    mailed = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
    assert (mailed.returncode, "absent.bib" in mailed.stderr) == (2, True)
    git(tmp_path, "clone", "-q", "-b", "gh-pages", github.remote, github.pages)
    assert mirror.report("audit", github.url, "--log-key", mirror.log_key)["checked"] == 1
    assert git(mirror.folder, "status", "--porcelain", "content") == ""


@pytest.mark.slow
def test_the_nginx_guide_takes_a_paper_off_the_served_folder(github, mirror, tmp_path):
    guide = (
        (REPOSITORY / "docs/guides/choosing-a-host.md")
        .read_text(encoding="utf-8")
        .partition("## nginx")[2]
    )
    settings = re.search("(?s)```toml\n(.*?)```", guide)[1].replace(
        "/var/www", str(tmp_path / "www")
    )
    line = re.search(r"(?m)^\d+ \d+ \* \* \* (.*)", guide)[1]
    borrow_installation(mirror.folder)
    takedown = re.search(r"\| nginx \| `(.*?)`", guide)[1]
    for denied, command in (([], line), ([PAPER.arxiv_id], takedown)):
        mirror.configure(f"{settings}denylist = {denied}\n{mirror.settings}")
        environment = bare_environment(tmp_path)
        subprocess.run(command, shell=True, cwd=mirror.folder, env=environment, check=True)
        assert (tmp_path / "www/mirror/pith" / PAPER.suffix).exists() != bool(denied)
    subprocess.run(["make", "audit"], cwd=mirror.folder, env=environment, check=True)


def test_the_workflow_passes_actionlint():
    actionlint = tool("actionlint")
    path = f"{os.path.dirname(actionlint)}:{os.environ['PATH']}"
    # GitHub has `queue`, and not every release of actionlint knows it.
    command = [actionlint, "-ignore", 'unexpected key "queue"', REPOSITORY / WORKFLOW]
    result = subprocess.run(command, env={"PATH": path}, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_workflow_keeps_dot_files_and_lets_no_expression_reach_a_shell(mirror):
    mirror.run("init", "new")
    text = (mirror.folder / "new" / WORKFLOW).read_text()
    assert text == (REPOSITORY / WORKFLOW).read_text()
    workflow = yaml.safe_load(text)
    jobs = workflow["jobs"]
    assert jobs["build"]["steps"][-1]["with"]["include-hidden-files"] is True
    assert not any("${{" in step.get("run", "") for job in jobs.values() for step in job["steps"])
    assert (workflow["permissions"], workflow["concurrency"]["cancel-in-progress"]) == ({}, False)
    assert workflow["concurrency"]["queue"] == "max"
    writers = [name for name, job in jobs.items() if job["permissions"].get("contents") == "write"]
    assert writers == ["record"]
    assert jobs["record"]["permissions"]["issues"] == "write"
    assert [name for name, job in jobs.items() if "secrets." in str(job)] == ["record"]
