"""The guides' commands, run as they are written but against mirrors on loopback."""

import re
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest

from .support.history import FINDING, PAPER, PAPERS, add_key, with_findings
from .support.hosts import file_host
from .support.project import REPOSITORY, SAMPLES, Project, tree
from .support.signer import SIGNER

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *REPOSITORY.glob("docs/**/*.md")]
PAGES += [
    path for folder in ("content", "tests") for path in REPOSITORY.glob(f"{folder}/**/README.md")
]
MIRROR, OTHER = "https://example.org/mirror/", "https://example.org/other/"


def blocks(page, language):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def follow(page, project, words, *, only="", expect=0):
    """Returns what each of the page's commands printed. `words` replace its examples."""
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    commands = [line for line in lines if line.startswith("pith-mirror ") and "&&" not in line]
    typed = (shlex.split(line, comments=True)[1:] for line in commands if only in line)
    printed = [
        project.run(*(words.get(w, w) for w in line), expect=expect).stdout for line in typed
    ]
    assert printed
    return printed


@pytest.fixture
def signed(upstream):
    upstream.add(SIGNER.bundle(with_findings(PAPER, FINDING)))
    upstream.key = add_key(upstream)
    upstream.run("history", "seal")
    upstream.build()
    upstream.words = {MIRROR: upstream.host.url, "$KEY": upstream.key}
    return upstream


def test_the_readme_checks_its_real_records(mirror):
    mirror.add_samples()
    [report] = follow("README.md", mirror, {}, only="--from content")
    assert [report] == blocks("README.md", "text")


def test_checking_a_bibliography(mirror, signed):
    mirror.write("refs.bib", f"@misc{{luo2024, eprint = {{{PAPER.arxiv_id}}}}}")
    [report] = follow(
        "docs/guides/checking-a-manuscript.md", mirror, signed.words, only="--from", expect=1
    )
    assert FINDING["note"] in report
    mirror.configure(f'sync.sources = ["{signed.host.url}"]')
    assert (
        "luo2024 (ignored)"
        in follow("docs/guides/checking-a-manuscript.md", mirror, {}, only="--ignore")[0]
    )


def test_following_another_mirror(mirror, upstream):
    names = "bundle-2402.13499.json", "bundle-2208.11174.json"
    for name in names:
        shutil.copy(SAMPLES / name, upstream.content)
    upstream.build()
    shutil.copytree(upstream.site, mirror.folder.with_name("seed"))
    (mirror.folder / "mirror.toml").unlink()
    mirror.run("init", ".")
    [setting] = blocks("docs/guides/following-a-mirror.md", "toml")
    add_under_sync(mirror, setting.replace(MIRROR, upstream.host.url))
    seeded, *later = follow(
        "docs/guides/following-a-mirror.md", mirror, {MIRROR: upstream.host.url}
    )
    assert [seeded, "".join(later)] == blocks("docs/guides/following-a-mirror.md", "text")
    assert not [route for route in upstream.host.requests if "bundle" in route]


def add_under_sync(project, settings):
    text = (project.folder / "mirror.toml").read_text()
    project.write("mirror.toml", text.replace("[sync]\n", f"[sync]\n{settings}"))


def test_when_pith_is_gone(mirror, upstream):
    mirror.add(*map(SIGNER.bundle, PAPERS[:2]))
    mirror.write("list.txt", "\n".join(paper.arxiv_id for paper in PAPERS[:2]))
    sources = f'sources = ["{upstream.host.url}"]'
    mirror.configure(f'[sync]\n{sources}\nwatchlists = ["list.txt"]\nmissing = "wait"')
    failure, quiet = blocks("docs/guides/keeping-an-archive.md", "text")
    assert mirror.run("sync", expect=1).stderr == failure
    add_under_sync(mirror, *blocks("docs/guides/keeping-an-archive.md", "toml"))
    synced, status = follow("docs/guides/keeping-an-archive.md", mirror, {})
    assert (synced, status.splitlines()[-1]) == (quiet, "All is well.")


def test_restoring(mirror, signed):
    mirror.configure(f'sync.sources = ["{signed.host.url}"]')
    follow("docs/guides/backing-up-and-restoring.md", mirror, signed.words)
    assert tree(mirror.site / "mirror/log") == tree(signed.site / "mirror/log")


def test_checking_someones_mirror(mirror, signed):
    mirror.run("sync", "--from", signed.host.url)
    follow("docs/guides/checking-someones-mirror.md", mirror, signed.words)
    assert (mirror.folder / "saved").read_text() == signed.text("mirror/log/checkpoint")


def test_witnessing(signed, tmp_path):
    ours = Project(tmp_path / "ours")
    key = ours.run("history", "keygen", "k", "--origin", "ours.example/log").stdout.strip()
    [table] = blocks("docs/guides/witnessing-with-a-partner.md", "toml")
    table = table.replace(OTHER, signed.host.url).replace("ITS_VERIFIER_KEY", signed.key)
    ours.configure(f'history.key = "k"\n{table}')
    with file_host(ours.site) as host:
        words = {MIRROR: host.url, "$KEY": key, OTHER: signed.host.url, "$OTHER_KEY": signed.key}
        assert (
            "ours.example/log witnessed 1 of them"
            in follow("docs/guides/witnessing-with-a-partner.md", ours, words)[-1]
        )


def test_taking_the_data_out(mirror, signed):
    shutil.copytree(signed.content, mirror.content, dirs_exist_ok=True)
    mirror.configure('[[collection]]\nname = "GPU work"\nyears = [2024]')
    assert all(
        PAPER.arxiv_id in printed
        for printed in follow("docs/guides/taking-the-data-out.md", mirror, {})[1:]
    )
    with closing(sqlite3.connect(mirror.folder / "pith.sqlite")) as db:
        rows = db.execute(*blocks("docs/guides/taking-the-data-out.md", "sql")).fetchall()
    assert rows == [("cs.DC", FINDING["detector"], 1)]


def test_every_link_between_the_pages_holds():
    def anchors(page):
        headings = re.findall("(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    dead = []
    for page in PAGES:
        prose = re.sub("(?s)`+.*?`+", "", page.read_text(encoding="utf-8"))
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append((page.name, name, anchor))
    assert dead == []
