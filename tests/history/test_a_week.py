"""An operator's week under the manual's cron line, and a second operator who audits the result."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ..support.history import FINDING, PAPERS, add_key, corrected, with_findings
from ..support.hosts import file_host
from ..support.outside import bare_environment
from ..support.project import COMMAND, REPOSITORY, Project, git, tool, tree
from ..support.signer import SIGNER
from ..support.syncing import act_as_pith

FLAGGED, CORRECTED, LATE, DENIED, DROPPED = WATCHED = PAPERS[:5]


def on(day):
    return f"2027-01-{day:02}T00:00:00Z"


class Operator(Project):
    """Has the Makefile of `init`, and publishes to a bare repository whose branch is served."""

    def __init__(self, home, source, public):
        super().__init__(home / "mirror")
        self.home, self.public = home, public
        self.settings = (
            f'base_url = "{public.url}"\nhistory.strict = true\nsync.missing = "wait"\n'
            f'sync.watchlists = ["watchlist.txt"]\nsync.sources = ["{source.url}"]\n'
        )
        self.key = add_key(self, self.settings)
        self.write("watchlist.txt", "\n".join(paper.arxiv_id for paper in WATCHED))
        shutil.copy(REPOSITORY / "generator/scaffold/Makefile", self.folder)
        self.write("requirements.txt", "")
        self.write(".venv/installed", "")
        (self.folder / ".venv/bin").symlink_to(Path(COMMAND).parent)
        git(home, "init", "--bare", "remote.git")
        git(self.folder, "init")
        git(self.folder, "remote", "add", "origin", home / "remote.git")

    def night(self):
        """Returns the mail."""
        manual = (REPOSITORY / "docs/guides/running-a-mirror.md").read_text(encoding="utf-8")
        command, _status = re.findall(r"```crontab\n(?:\S+ ){5}(.+)", manual)
        environment = bare_environment(self.home)
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.deploy()
        return (done.stdout + done.stderr).splitlines()

    def deploy(self):
        shutil.rmtree(self.public.folder, ignore_errors=True)
        git(self.home, "clone", "--branch", "gh-pages", "remote.git", self.public.folder)

    def feed(self):
        entries = ElementTree.parse(self.public.folder / "mirror/changes.xml").findall("{*}entry")
        return [entry.findtext("{*}title") for entry in entries]


@pytest.fixture
def operator(tmp_path, upstream):
    tool("make")
    with file_host(tmp_path / "public") as public:
        yield Operator(tmp_path, upstream.host, public)


@pytest.mark.slow
def test_each_alert_reaches_mail_and_feed_and_an_auditor_catches_cheating(
    operator, upstream, tmp_path
):
    def mail(paper, happening):
        return f"arXiv:{paper.arxiv_id}v1 (pith:{paper.suffix[:8]}): {happening}"

    def audit(expect):
        arguments = operator.public.url, "--log-key", operator.key, "--since", "saved"
        return [f["problem"] for f in auditor.report("audit", *arguments, expect=expect)["faults"]]

    act_as_pith(upstream, *(SIGNER.bundle(paper) for paper in WATCHED if paper is not LATE))
    assert operator.night() == []
    auditor = Project(tmp_path / "auditor")
    auditor.write("saved", (operator.public.folder / "mirror/log/checkpoint").read_bytes())

    content = tree(operator.content)
    act_as_pith(upstream, SIGNER.bundle(FLAGGED, built_at=on(2)))
    assert (operator.night(), tree(operator.content)) == ([], content)

    flagged = SIGNER.bundle(with_findings(FLAGGED, FINDING), built_at=on(3))
    act_as_pith(upstream, flagged, corrected(CORRECTED, on(3)), SIGNER.bundle(LATE))
    assert {mail(FLAGGED, "new finding"), mail(CORRECTED, "correction")} <= set(operator.night())
    assert {f"New finding: {FLAGGED.title}", f"Correction: {CORRECTED.title}"} <= {*operator.feed()}
    page = operator.page(FLAGGED.suffix)
    assert page.index("mirror's own word") < page.rindex("New finding") < page.rindex("Added")

    cleared = SIGNER.bundle(with_findings(FLAGGED), built_at=on(4))
    act_as_pith(upstream, cleared, SIGNER.bundle(CORRECTED, built_at=on(4)))
    operator.configure(
        f'history.key = "log.key"\n{operator.settings}denylist = ["{DENIED.number}"]'
    )
    alerts = {mail(FLAGGED, "finding withdrawn"), mail(CORRECTED, "event lost")}
    assert alerts <= set(operator.night())
    assert set(operator.feed()[:3]) == {
        f"Finding withdrawn: {FLAGGED.title}",
        f"Event lost: {CORRECTED.title}",
        f"Removed (on the denylist): arXiv:{DENIED.arxiv_id}v1",
    }
    assert audit(expect=0) == []

    next(operator.content.rglob(f"{DROPPED.suffix}-*")).unlink()
    assert "history seal" in operator.run("publish", expect=1).stderr
    settings = operator.folder / "mirror.toml"
    settings.write_text(settings.read_text().replace("strict = true", "strict = false"))
    operator.run("publish")
    operator.deploy()
    assert audit(expect=1) == [
        f"the signed log holds arXiv:{DROPPED.arxiv_id}v1, and the site does not"
    ]

    shutil.rmtree(operator.content / "history")
    operator.add(*map(SIGNER.bundle, PAPERS[5:7]))
    operator.run("clean")
    operator.run("history", "seal")
    operator.run("publish", "--replace")
    operator.deploy()
    assert audit(expect=1) == ["the log does not begin with the 4 entries of the saved checkpoint"]
