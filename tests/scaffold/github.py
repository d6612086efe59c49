"""A stand-in for GitHub: it runs a workflow's shell steps against a bare repository."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import yaml

from ..support.project import COMMAND, eventually, git

WORKFLOW = ".github/workflows/pages.yml"


def borrow_installation(project):
    """Stands for the Makefile's own install, which test_installation.py covers."""
    (project / ".venv/bin").mkdir(parents=True)
    (project / ".venv/bin/pith-mirror").symlink_to(COMMAND)
    (project / ".venv/bin/python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (project / ".venv/bin/python").chmod(0o755)
    (project / ".venv/installed").touch()


def evaluate(expression, values):
    """The part of GitHub's expression language that the workflow uses."""
    operators = {
        "&&": " and ",
        "||": " or ",
        "!": " not ",
        "cancelled()": "False",
        "always()": "True",
    }

    def translated(match):
        return operators.get(match[0]) or repr(values.get(match[0], ""))

    return eval(re.sub(r"&&|\|\||!(?!=)|\w+\(\)|\w+(\.\w+)+", translated, expression).strip())


def expanded(text, values):
    def shown(match):
        value = evaluate(match[1], values)
        return str(value).lower() if isinstance(value, bool) else value

    return re.sub(r"\$\{\{(.*?)\}\}", shown, text)


def is_due(step_or_job, values, *, succeeded):
    condition = step_or_job.get("if", "${{ True }}")
    return (succeeded or "()" in condition) and evaluate(condition[3:-2], values)


def stop_as_the_runner_does(shell):
    """Signals the step's shell alone, ever harder."""
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        shell.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            shell.wait(timeout=2.5)


class GitHub:
    def __init__(self, folder, *, pages, url, secret):
        self.folder, self.remote = folder, folder / "remote.git"
        self.pages, self.url, self.secret = pages, url, secret
        self.deployed = []
        self.ignores_deploys = False
        # What to do after a shell step, by its id.
        self.after_step = {}
        # Given the workspace, says when a step with a time limit has reached it.
        self.is_time_up = None
        self.log, self.summary = "", folder / "summary"
        self._requests = folder / "requested-runs"
        # The body of each issue that was opened. While `no-issues` exists, none can be.
        self.issues, self._new_issue = [], folder / "new-issue"
        gh = f"""case "$1 $2 $3 $5" in
            'issue create --title --body-file')
                test ! -e "{folder}/no-issues" && cp "$6" "{self._new_issue}" ;;
            *) echo "$*" >>"{self._requests}" ;;
        esac"""
        (folder / "bin").mkdir()
        for name, script in {"gh": gh, "sleep": ":"}.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)

    def head(self):
        return git(self.remote, "rev-parse", "main").strip()

    def start(self, event, **inputs):
        """The result of each job that ran, for this run and each that it asked for."""
        ticked = {f"inputs.{name}": value for name, value in inputs.items()}
        runs = [self._run({"github.event_name": event} | ticked)]
        while self._requests.exists():
            request = self._requests.read_text()
            assert request == "workflow run Pages --ref main --raw-field sync=false\n"
            assert len(runs) < 3, "the runs start each other for ever"
            self._requests.unlink()
            runs.append(self._run({"github.event_name": "workflow_dispatch", "inputs.sync": False}))
        return runs

    def _run(self, values):
        workflow = yaml.safe_load(git(self.remote, "show", f"main:{WORKFLOW}"))
        values |= {"github.sha": self.head(), "github.ref": "refs/heads/main"}
        values["secrets.PITH_MIRROR_LOG_KEY"] = self.secret
        results = {}
        for name, job in workflow["jobs"].items():
            if is_due(job, values, succeeded=all(results.values())):
                own = dict(values)
                results[name] = self._job(job["steps"], own)
                values[f"needs.{name}.result"] = "success" if results[name] else "failure"
                for output, text in job.get("outputs", {}).items():
                    values[f"needs.{name}.outputs.{output}"] = expanded(text, own)
        return results

    def _job(self, steps, values):
        workspace, succeeded = Path(mkdtemp(dir=self.folder)), True
        values["runner.temp"] = mkdtemp(dir=self.folder)
        for step in steps:
            if not is_due(step, values, succeeded=succeeded):
                continue
            if "uses" in step:
                self._action(step, workspace, values)
            else:
                succeeded &= self._shell(step, workspace, values)
                self.after_step.pop(step.get("id"), lambda: None)()
        return succeeded

    def _action(self, step, workspace, values):
        action, commit = step["uses"].split("@")[0], values["github.sha"]
        if action == "actions/checkout":
            git(workspace, "init", "-q")
            git(workspace, "remote", "add", "origin", self.remote.as_uri())
            reference = expanded(step["with"].get("ref", commit), values)
            git(workspace, "fetch", "-q", "--depth=1", "origin", reference)
            git(workspace, "checkout", "-q", "FETCH_HEAD")
            borrow_installation(workspace)
        elif action == "actions/configure-pages":
            values[f"steps.{step['id']}.outputs.base_url"] = self.url.rstrip("/")
        elif action == "actions/upload-pages-artifact":
            self._artifact = workspace / step["with"]["path"]
        elif action == "actions/deploy-pages":
            # As reported of Pages, a second deploy under one commit succeeds and changes nothing.
            if commit not in self.deployed and not self.ignores_deploys:
                shutil.rmtree(self.pages, ignore_errors=True)
                shutil.copytree(self._artifact, self.pages)
            self.deployed.append(commit)

    def _shell(self, step, workspace, values):
        outputs = self.folder / "outputs"
        outputs.write_text("")
        environment = os.environ | {
            "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}",
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "RUNNER_TEMP": values["runner.temp"],
            "GITHUB_REF": values["github.ref"],
            "GITHUB_REF_NAME": "main",
            "GITHUB_WORKFLOW": "Pages",
            # `make test ARGS=...` must not reach the project's own make.
            "ARGS": "",
            "MAKEFLAGS": "",
        }
        environment |= {name: expanded(text, values) for name, text in step.get("env", {}).items()}
        flags = ["-eo", "pipefail"] if step.get("shell") == "bash" else ["-e"]
        command = ["bash", *flags, "-c", step["run"]]
        with TemporaryFile("w+") as log:
            done = subprocess.Popen(command, cwd=workspace, env=environment, stdout=log, stderr=log)
            if self.is_time_up and "timeout-minutes" in step:
                eventually(lambda: self.is_time_up(workspace))
                stop_as_the_runner_does(done)
            done.wait(timeout=180)
            log.seek(0)
            self.log += log.read()
        if self._new_issue.exists():
            self.issues.append(self._new_issue.read_text(encoding="utf-8"))
            self._new_issue.unlink()
        for line in outputs.read_text().splitlines():
            name, _, value = line.partition("=")
            values[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode == 0
