import compileall
import gc
import os
import signal
import ssl
from functools import cache

import jinja2
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from .support.hosts import file_host
from .support.outside import refusing_proxy
from .support.project import REPOSITORY, Project, tool
from .support.syncing import sync_report

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Each new context would load the address bar's pop-ups, at a second of CPU time a test. This
    # flag replaces Playwright's own, so the features from the second line on are from its list.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch",
]


def pytest_configure():
    # As an installer would. Under PYTHONDONTWRITEBYTECODE, each command would compile it all anew.
    compileall.compile_dir(REPOSITORY / "generator", quiet=1)


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects by these markers.
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


def pytest_collection_finish():
    # What is loaded by now stays to the end, so searching it for garbage is wasted.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def _start_up_once():
    """Compiling the theme and loading certificates are most of a small command in this process."""
    compile_template, compiled = jinja2.Environment.compile, {}

    def compile_once(environment, *source):
        if source not in compiled:
            compiled[source] = compile_template(environment, *source)
        return compiled[source]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2.Environment, "compile", compile_once)
        patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """Skip flushes in this process. Only a power cut could show that one was missing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        patch.setattr(os, "sync", lambda: None)
        yield


@pytest.fixture(scope="session")
def _proxy():
    with refusing_proxy() as proxy, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        for name, value in proxy.variables.items():
            patch.setenv(name, value)
        yield proxy


@pytest.fixture(autouse=True)
def _same_on_any_machine(monkeypatch):
    """These would make a command write annotations, or find a manuscript's files elsewhere."""
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "BIBINPUTS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def outside_requests(_proxy):
    """Fails the test that makes one."""
    yield _proxy.attempts
    attempts, _proxy.attempts[:] = list(_proxy.attempts), []
    assert attempts == [], "name a source on loopback"


@pytest.fixture
def mirror(tmp_path):
    return Project(tmp_path / "mirror")


@pytest.fixture
def upstream(tmp_path):
    """Another mirror, whose site is served on loopback as `upstream.host`."""
    project = Project(tmp_path / "upstream")
    with file_host(project.site) as project.host:
        yield project


@pytest.fixture
def sync(mirror, upstream):
    """From the upstream alone. Afterwards its `requests` are those of that run."""

    def run(*arguments, **options):
        upstream.host.requests.clear()
        return sync_report(mirror, "--from", upstream.host.url, *arguments, **options)

    return run


@pytest.fixture(scope="module")
def browser():
    executable = tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET_BROWSER)


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the policy or a request to another host."""
    context = browser.new_context()
    page = context.new_page()
    problems = []

    def note_console(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def note_request(request):
        if not request.url.startswith("http://127.0.0.1:"):
            problems.append(request.url)

    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("console", note_console)
    page.on("request", note_request)
    yield page
    context.close()
    assert problems == []
