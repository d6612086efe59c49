import os
import random
import shutil
import subprocess

import pytest
from pith_mirror.publish.branch import Branch

from ..support.cases import CASES, OTHER, PAPER, TWINS
from ..support.hosts import file_host
from ..support.project import eventually, git
from ..support.released import write_old_site
from ..support.signer import SIGNER

pytestmark = pytest.mark.slow  # Each publish starts git many times.


@pytest.fixture
def remote(mirror, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    mirror.add(SIGNER.bundle())
    mirror.write(".gitignore", "_site\n")
    git(mirror.folder, "init", "-q", "-b", "main")
    git(mirror.folder, "config", "user.name", "Test operator")
    git(mirror.folder, "remote", "add", "origin", "../remote.git")
    git(mirror.folder, "add", "-A")
    git(mirror.folder, "commit", "-qm", "Start")
    git(mirror.folder, "push", "-q", "origin", "main")
    return tmp_path / "remote.git"


def clone(remote, name):
    git(remote.parent, "clone", "-q", "-b", "gh-pages", remote, name)
    return remote.parent / name


def on_branch(remote, branch="gh-pages"):
    listing = subprocess.check_output(["git", "ls-tree", "-rz", "--name-only", branch], cwd=remote)
    return set(os.fsdecode(listing).split("\0")[:-1])


def in_site(mirror):
    return {str(path.relative_to(mirror.site)) for path in mirror.site.rglob("*") if path.is_file()}


def start_branch(remote, names, branch="gh-pages"):
    folder = remote.parent / "theirs"
    git(remote.parent, "init", "-q", folder)
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"their {name}")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Their site")
    git(folder, "push", "-q", remote, f"HEAD:refs/heads/{branch}")


def test_what_is_published_passes_an_audit_and_the_project_is_untouched(mirror, remote):
    mirror.add_samples()
    state = [git(mirror.folder, *command) for command in (["status", "-sb"], ["show-ref"])]
    mirror.run("publish")
    assert [git(mirror.folder, *command) for command in (["status", "-sb"], ["show-ref"])] == state
    published = clone(remote, "published")
    assert git(published, "log", "--format=%cn") == "Test operator\n"
    assert (published / ".nojekyll").exists()
    with file_host(published) as host:
        assert mirror.report("audit", host.url)["checked"] == 6


def test_no_commit_when_nothing_changed_or_the_build_failed(mirror, remote):
    mirror.run("publish")
    head = git(remote, "rev-parse", "gh-pages")
    shutil.rmtree(mirror.cache)
    shutil.rmtree(mirror.site)
    assert "up to date" in mirror.run("publish").stdout
    mirror.add(SIGNER.bundle(OTHER))
    mirror.write("content/forged.json", CASES["title edited"].data)
    mirror.run("publish", expect=1)
    shutil.rmtree(mirror.content)
    shutil.rmtree(mirror.site)
    mirror.content.mkdir()
    assert "holds no record" in mirror.run("publish", expect=1).stderr
    assert git(remote, "rev-parse", "gh-pages") == head


def test_the_cname_on_the_branch_or_in_the_site_is_kept(mirror, remote):
    mirror.run("publish")
    edited = clone(remote, "edited")
    (edited / "CNAME").write_text("papers.example")
    git(edited, "add", "CNAME")
    git(edited, "commit", "-qm", "Set the domain")
    git(edited, "push", "-q")
    assert "up to date" in mirror.run("publish").stdout
    mirror.add(SIGNER.bundle(OTHER))
    mirror.run("publish")
    assert git(remote, "show", "gh-pages:CNAME") == "papers.example"
    mirror.write("_site/CNAME", "other.example\n")
    mirror.run("publish")
    assert git(remote, "show", "gh-pages:CNAME") == "other.example\n"
    assert git(remote, "rev-list", "--count", "gh-pages") == "4\n"


def test_a_url_works_from_a_folder_that_is_no_repository(mirror, remote):
    shutil.rmtree(mirror.folder / ".git")
    mirror.run("publish", "--remote", remote.as_uri(), "--branch", "site")
    assert on_branch(remote, "site") == in_site(mirror)


@pytest.mark.parametrize(
    ("flag", "code", "cause"),
    [
        ("--branch=main", 2, "not a mirror"),
        ("--branch=a b", 2, "not a valid branch"),
        ("--remote=absent", 2, "not a git remote"),
        ("--remote=--upload-pack=x:y", 2, "not a git remote"),
        ("--remote=file:///absent", 1, "Nothing was published"),
    ],
)
def test_a_wrong_target_is_refused(mirror, remote, flag, code, cause):
    before = git(remote, "show-ref")
    assert cause in mirror.run("publish", flag, expect=code).stderr
    assert git(remote, "show-ref") == before


def test_other_files_stay_until_replace_and_our_stale_ones_go(mirror, remote):
    theirs = {"slides/talk.pdf", "pith/notes.txt", ".well-known/security.txt", 'a "b"\n.txt'}
    start_branch(remote, {*theirs, "CNAME"})
    stale = [*mirror.add(SIGNER.bundle(OTHER)), mirror.write("content/pages/old.md", "# Old")]
    assert "Kept on gh-pages" in mirror.run("publish").stderr
    assert {"old/index.html", f"pith/{OTHER.suffix}/index.html"} < on_branch(remote)
    for path in stale:
        path.unlink()
    mirror.run("publish")
    assert on_branch(remote) == {*in_site(mirror), *theirs, "CNAME"}
    mirror.run("publish", "--replace")
    assert on_branch(remote) == {*in_site(mirror), "CNAME"}
    assert git(remote, "show", "gh-pages:CNAME") == "their CNAME"


@pytest.mark.parametrize(
    ("branch", "name", "cause"),
    [
        ("gh-pages", "index.html", "needs its own: index.html"),
        ("gh-pages", "browse", "needs its own: browse"),
        ("gh-pages", "robots.txt/a", "needs its own: robots.txt/a"),
        ("feature", "program.c", "not a mirror"),
    ],
)
def test_only_replace_takes_what_is_someone_elses(mirror, remote, branch, name, cause):
    start_branch(remote, [name], branch)
    assert cause in mirror.run("publish", "--branch", branch, expect=2).stderr
    assert on_branch(remote, branch) == {name}
    mirror.run("publish", "--branch", branch, "--replace")
    assert on_branch(remote, branch) == in_site(mirror)


def test_replace_refuses_the_projects_own_branch(mirror, remote):
    def is_refused(branch):
        before = git(remote, "show-ref")
        result = mirror.run("publish", "--replace", "--branch", branch, expect=2)
        return "project's own" in result.stderr and git(remote, "show-ref") == before

    git(mirror.folder, "push", "-q", "origin", "main:gh-pages")
    assert is_refused("gh-pages")
    git(mirror.folder, "rm", "-q", "--cached", "mirror.toml")
    git(mirror.folder, "commit", "-qm", "Keep the settings out of git")
    git(mirror.folder, "push", "-q", "origin", "main")
    git(mirror.folder, "switch", "-qc", "never-pushed")
    assert is_refused("main")
    assert is_refused("never-pushed")


def test_a_branch_that_an_earlier_release_published_ends_clean(mirror, remote):
    write_old_site(mirror, "1.0")
    git(mirror.site, "init", "-q")
    git(mirror.site, "add", "-A")
    git(mirror.site, "commit", "-qm", "Publish")
    git(mirror.site, "push", "-q", remote, "HEAD:refs/heads/gh-pages")
    assert "pagefind/pagefind.js" in on_branch(remote)
    shutil.rmtree(mirror.site)
    mirror.configure("search = false")
    mirror.run("publish")
    assert on_branch(remote) == in_site(mirror)


def test_an_edit_is_rendered_again_and_a_file_of_ones_own_is_pushed_as_it_is(mirror, remote):
    mirror.run("build")
    page = mirror.site / f"pith/{PAPER.suffix}/index.html"
    honest, before = page.read_text(), page.stat()
    page.write_text(honest.replace("<main", "<mian"))
    os.utime(page, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert page.read_text() != honest
    mirror.write("_site/.gitignore", "*")
    mirror.write("_site/.gitattributes", "* text")
    mirror.write("_site/caf\udce9.txt", "a name in Latin-1")
    for text in ("first\r\n", "second\r\n"):
        mirror.write("_site/extra.txt", text)
        mirror.run("publish")
        assert git(remote, "cat-file", "-s", "gh-pages:extra.txt") == f"{len(text)}\n"
    assert git(remote, "show", f"gh-pages:pith/{PAPER.suffix}/index.html") == honest
    assert on_branch(remote) == in_site(mirror)


def test_no_link_is_followed(mirror, remote):
    mirror.run("build")
    built, secret = in_site(mirror), mirror.write("private/secret.txt", "not for readers")
    (mirror.site / "file").symlink_to(secret)
    (mirror.site / "static/folder").symlink_to(secret.parent)
    (mirror.site / "robots.txt").unlink()
    (mirror.site / "robots.txt").symlink_to(secret)
    mirror.write("_site/clone/.git/config", "not for readers")
    os.mkfifo(mirror.site / "pipe")
    assert "links or special files: file, pipe, static/folder." in mirror.run("publish").stderr
    assert on_branch(remote) == built
    assert "User-agent" in git(remote, "show", "gh-pages:robots.txt")

    (mirror.site / "pith").rename(mirror.folder / "elsewhere")
    (mirror.site / "pith").symlink_to(mirror.folder / "elsewhere")
    assert "behind a link" in mirror.run("publish", expect=1).stderr
    assert on_branch(remote) == built


@pytest.mark.parametrize("second", ["clean", "publish"])
def test_another_command_waits_until_the_push(mirror, remote, second):
    mirror.run("build")
    mirror.write("_site/CNAME", "papers.example")
    whole, gate = in_site(mirror), mirror.folder / "gate"
    os.mkfifo(gate)
    # A git that stops after the build, when publish turns to its commit.
    script = f'[ "$1" = var ] && : >{gate}.reached && cat {gate}; exec {shutil.which("git")} "$@"'
    wrapper = mirror.write("bin/git", f"#!/bin/sh\n{script}\n")
    wrapper.chmod(0o755)
    environment = os.environ | {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"}
    with mirror.start("publish", env=environment) as publishing:
        eventually(gate.with_suffix(".reached").exists)
        with mirror.start(second) as waiting:
            first_line = waiting.stderr.readline()
            gate.write_text("")
            assert (publishing.wait(), waiting.wait()) == (0, 0)
    assert "Waiting" in first_line
    assert on_branch(remote) == whole
    assert mirror.site.joinpath("index.html").exists() == (second == "publish")


def test_an_old_takedown_does_not_empty_the_branch_but_a_new_one_does(mirror, remote):
    [last] = mirror.content.glob("*.json")
    mirror.add(SIGNER.bundle(OTHER))
    mirror.configure(f'denylist = ["{OTHER.suffix}"]')
    mirror.run("publish")
    last.unlink()
    shutil.rmtree(mirror.site)
    assert "gh-pages does" in mirror.run("publish", "--replace", expect=1).stderr
    assert f"pith/{PAPER.suffix}/index.html" in on_branch(remote)
    mirror.configure(f'denylist = ["{OTHER.suffix}", "{PAPER.arxiv_id}"]')
    mirror.run("publish")
    assert not any(PAPER.suffix in path for path in on_branch(remote))


def test_leftovers_are_not_pushed_and_those_on_the_branch_go(mirror, remote):
    start_branch(remote, [".DS_Store", "pith/._index.html"])
    mirror.run("build")
    built = in_site(mirror)
    for name in (".DS_Store", "static/Thumbs.db", "index.html.bak"):
        mirror.write(f"_site/{name}", "")
    assert "Kept" not in mirror.run("publish").stderr
    assert on_branch(remote) == built


@pytest.mark.parametrize("can_filter", [True, False])
def test_the_files_of_the_branch_are_not_downloaded(mirror, remote, monkeypatch, can_filter):
    def downloaded(*flags):
        """Bytes of the packs that git received."""
        packs.write_bytes(b"")
        mirror.run("publish", *flags)
        return packs.stat().st_size

    git(remote, "config", "uploadpack.allowFilter", str(can_filter))
    mirror.run("build")
    large = mirror.write("_site/large", random.Random(0).randbytes(500_000))
    mirror.run("publish")
    packs = remote.with_name("packs")
    monkeypatch.setenv("GIT_TRACE_PACKFILE", str(packs))
    assert downloaded() == 0
    [cached] = mirror.cache.glob("*.pack")
    cached.write_bytes(cached.read_bytes()[:-100])
    assert (downloaded() > large.stat().st_size) != can_filter
    large.unlink()
    mirror.add(SIGNER.bundle(OTHER))
    assert downloaded() < 50_000
    mirror.add(SIGNER.bundle(TWINS[0]))
    assert downloaded("--no-history") < 50_000
    assert on_branch(remote) == {*in_site(mirror), "large"}
    git(remote, "fsck", "--strict")


def test_a_server_that_filters_and_sends_no_single_file_is_fetched_whole(
    mirror, remote, monkeypatch
):
    git(remote, "config", "uploadpack.allowFilter", "true")
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'protocol.version=0'")
    mirror.run("publish")
    shutil.rmtree(mirror.cache)
    mirror.add(SIGNER.bundle(OTHER))
    mirror.run("publish")
    assert on_branch(remote) == in_site(mirror)


@pytest.mark.parametrize("has_file", [True, False])
def test_a_takedown_leaves_no_trace_in_any_commit_and_other_files_stay(mirror, remote, has_file):
    start_branch(remote, ["CNAME", "slides/talk.pdf"])
    [file] = mirror.add(SIGNER.bundle(OTHER))
    mirror.run("build")
    mirror.write(f"_site/pith/{OTHER.suffix}/index 2.html", "")
    mirror.run("publish")
    shutil.rmtree(mirror.site)
    mirror.configure(f'denylist = ["{OTHER.arxiv_id}"]')
    if has_file:
        mirror.write("content/pages/bad.md", b"\xff")
        assert "STILL ON THE SITE" in mirror.run("publish", expect=1).stderr
    else:
        file.unlink()
    mirror.run("publish", "--keep-going")
    assert OTHER.suffix not in git(remote, "rev-list", "--objects", "gh-pages")
    assert on_branch(remote) == {*in_site(mirror), "CNAME", "slides/talk.pdf"}
    mirror.add(SIGNER.bundle(TWINS[0]))
    mirror.run("publish", "--keep-going")
    assert git(remote, "rev-list", "--count", "gh-pages") == "2\n"


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_either_hash_works_where_git_defaults_to_sha256(mirror, remote, monkeypatch, hash_name):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    git(remote.parent, "init", "-q", "--bare", f"--object-format={hash_name}", "empty.git")
    empty = remote.with_name("empty.git")
    mirror.run("publish", "--remote", empty)
    assert "up to date" in mirror.run("publish", "--remote", empty).stdout
    shutil.rmtree(mirror.cache)
    mirror.add(SIGNER.bundle(OTHER))
    mirror.run("publish", "--remote", empty)
    assert on_branch(empty) == in_site(mirror)


def test_a_relative_ssh_command_starts_from_the_project(mirror, remote):
    # It stands for ssh, and runs here what the server would.
    mirror.write("keys/ssh", '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n').chmod(0o755)
    git(mirror.folder, "config", "core.sshCommand", "keys/ssh -i keys/deploy")
    mirror.run("publish", "--remote", f"localhost:{remote}")
    assert on_branch(remote) == in_site(mirror)


def test_no_history_leaves_one_commit_with_the_same_files(mirror, remote):
    start_branch(remote, ["CNAME", "slides/talk.pdf"])
    mirror.run("publish")
    files = git(remote, "rev-parse", "gh-pages^{tree}")
    assert "Published" in mirror.run("publish", "--no-history").stdout
    assert git(remote, "log", "--format=%T %cn", "gh-pages") == f"{files.strip()} Test operator\n"
    assert "up to date" in mirror.run("publish", "--no-history").stdout
    mirror.add(SIGNER.bundle(TWINS[0]))
    mirror.run("publish", "--no-history")
    assert git(remote, "rev-list", "--count", "gh-pages") == "1\n"
    assert on_branch(remote) == {*in_site(mirror), "CNAME", "slides/talk.pdf"}


@pytest.mark.parametrize("flags", [(), ("--no-history",)])
@pytest.mark.parametrize("exists", [True, False])
def test_a_push_by_someone_else_meanwhile_is_never_overwritten(
    mirror, remote, monkeypatch, flags, exists
):
    if exists:
        mirror.run("publish")
    mirror.add(SIGNER.bundle(OTHER))
    push = Branch.push

    def push_second(branch, commit):
        git(remote, "update-ref", "refs/heads/gh-pages", "main")
        push(branch, commit)

    monkeypatch.setattr(Branch, "push", push_second)
    assert "Nothing was published" in mirror.run("publish", *flags, expect=1).stderr
    assert git(remote, "rev-parse", "gh-pages") == git(remote, "rev-parse", "main")
