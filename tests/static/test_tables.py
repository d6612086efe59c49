"""The table of verdicts, in Chromium and in Firefox."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pith_mirror
import pytest

from ..support.cases import CASES, PITH_KEY_OBJECT
from ..support.hosts import file_host
from ..support.project import Project, eventually, tool
from ..support.signer import SIGNER

pytestmark = pytest.mark.browser

RUNNER = """<!doctype html><html data-root="./"><meta charset="utf-8">
<script type="module" src="run-tables.js"></script>"""
# With no name resolved and no proxy, Firefox reaches nothing but the loopback address.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.aboutwelcome.enabled": False,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("tables"))
    project.build()
    files = {name: f"cases/{number}" for number, name in enumerate(CASES)}
    for name, route in files.items():
        project.write(f"_site/{route}", CASES[name].data)
    tables = {
        "keys": [key["public_key_hex"] for key in (PITH_KEY_OBJECT, SIGNER.key_object)],
        "files": files,
    }
    project.write("_site/tables.json", json.dumps(tables))
    project.write("_site/run.html", RUNNER)
    project.write("_site/run-tables.js", Path(__file__).with_name("run-tables.js").read_bytes())
    return project


@contextmanager
def firefox_at(url, profile):
    lines = (f'user_pref("{name}", {json.dumps(v)});\n' for name, v in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [tool("firefox-esr"), "--headless", "--no-remote", "--profile", profile, url]
    with subprocess.Popen(
        command,
        env=os.environ | {"HOME": str(profile)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def chromium_at(url, browser):
    with browser.new_page() as page:
        page.goto(url)
        yield


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def results(request, project, tmp_path_factory):
    with file_host(project.site) as host:
        host.on_missing = lambda request: request.answer(200)
        url = f"{host.url}run.html"
        if request.param == "firefox":
            opened = firefox_at(url, tmp_path_factory.mktemp("firefox"))
        else:
            opened = chromium_at(url, request.getfixturevalue("browser"))
        with opened:
            eventually(lambda: any(r.startswith('result?["end"') for r in host.requests), 300)
    results = {}
    for route in host.requests:
        if route.startswith("result?"):
            table, name, result = json.loads(route.removeprefix("result?"))
            results.setdefault(table, {})[name] = result
    assert results["end"] == {"error": None}
    return results


def test_every_named_case_gets_pythons_verdict_steps_and_warnings(results):
    for name, case in CASES.items():
        python = pith_mirror.verify(case.data, trust_keys=[SIGNER.key_object])
        checks = [
            [check.name, check.outcome, check.detail if check.outcome == "warning" else ""]
            for check in python.checks
        ]
        is_unfolded = any(check.outcome != "passed" for check in python.checks)
        assert results["files"][name] == [case.status, checks, is_unfolded], name
