"""No command signs or publishes a log that does not extend the published one."""

import shutil

import pytest

from ..support.history import PAPERS, add_key, build, seal
from ..support.project import Project, git, tree
from ..support.signer import SIGNER

HISTORY = "content/history"


@pytest.fixture
def published(mirror, tmp_path):
    """It has published a log of three entries, and `backup` holds the first two."""
    mirror.key, mirror.remote = add_key(mirror), tmp_path / "remote.git"
    mirror.add(*map(SIGNER.bundle, PAPERS[:2]))
    seal(mirror)
    shutil.copytree(mirror.folder / HISTORY, tmp_path / "backup")
    mirror.add(SIGNER.bundle(PAPERS[2]))
    seal(mirror)
    git(tmp_path, "init", "-q", "--bare", mirror.remote)
    git(mirror.folder, "init", "-q")
    mirror.run("publish", "--remote", mirror.remote)
    return mirror


def go_back(project):
    shutil.rmtree(project.folder / HISTORY)
    shutil.copytree(project.folder.with_name("backup"), project.folder / HISTORY)


def log_on(remote):
    return git(remote, "rev-parse", "gh-pages:mirror/log")


def test_a_stale_backup_is_refused_by_each_command_until_the_restore_that_they_name(published):
    go_back(published)
    (published.folder / "peer").mkdir()
    before = tree(published.content), tree(published.site)
    for command in (("history", "seal"), ("sync", "--from", "peer"), ("build",), ("status",)):
        assert "`pith-mirror restore _site`" in published.run(*command, expect=1).stderr
    assert (tree(published.content), tree(published.site)) == before
    assert published.report("restore", "_site")["entries"] == 3
    assert (seal(published), build(published).records) == ([], 3)


def test_a_fresh_project_with_the_same_key_cannot_publish_its_own_log(published, tmp_path):
    fresh = Project(tmp_path / "fresh")
    shutil.copy(published.folder / "log.key", fresh.folder)
    fresh.configure('history.key = "log.key"\nhistory.strict = false')
    fresh.add(SIGNER.bundle(PAPERS[5]))
    git(fresh.folder, "init", "-q")
    fresh.run("sync", "--from", published.site)
    log, publish = log_on(published.remote), ("publish", "--remote", published.remote)
    assert "pith-mirror restore" in fresh.run(*publish, expect=1).stderr
    assert "does not extend" in fresh.run(*publish, "--no-history", expect=1).stderr
    assert not fresh.site.exists()
    floor = "--floor", published.site / "mirror/log/checkpoint"
    assert "does not extend" in fresh.run("build", *floor, expect=1).stderr

    fresh.run(*publish, "--keep-going")
    assert log_on(published.remote) == log
    assert PAPERS[5].suffix in git(published.remote, "ls-tree", "gh-pages:pith")
    fresh.run(*publish, "--replace")
    assert log_on(published.remote) != log


@pytest.mark.parametrize("lost", ["history", "checkpoint", "an entry"])
def test_a_takedown_goes_out_and_leaves_the_published_log_as_it_is(published, lost):
    log = tree(published.site / "mirror/log")
    if lost == "history":
        shutil.rmtree(published.folder / HISTORY)
    elif lost == "checkpoint":
        (published.folder / HISTORY / "checkpoint").unlink()
    else:
        published.write(f"{HISTORY}/000000000.jsonl", "")
    takedown = f'denylist = ["{PAPERS[0].arxiv_id}"]\n'
    published.configure(takedown)
    published.run("build", "--keep-going", expect=1)
    published.configure(f"{takedown}history.strict = false")
    assert "--keep-going" in published.run("build", expect=1).stderr
    for _ in range(2):
        assert published.build("--keep-going")["records"] == 2
        assert tree(published.site / "mirror/log") == log
        shutil.rmtree(published.cache)
    published.run("restore", "_site", "--log-key", published.key, expect=1)
    published.build()
    assert tree(published.site / "mirror/log") == log


def test_a_new_key_may_sign_the_same_entries(published):
    for name in (f"{HISTORY}/checkpoint", "log.key"):
        (published.folder / name).unlink()
    key = add_key(published)
    assert "history seal" in published.run("build", expect=1).stderr
    seal(published)
    published.run("publish", "--remote", published.remote)
    published.run("audit", "_site", "--log-key", key)


@pytest.mark.parametrize("way", ["clean", "off"])
def test_the_floor_can_be_lowered_on_purpose(published, way):
    go_back(published)
    if way == "clean":
        published.run("clean")
    else:
        published.configure("history.enabled = false")
    published.build()
    assert published.text("mirror/log/checkpoint").splitlines()[1] == "2"


CHANGES = {
    "CRLF": lambda note: b"\xef\xbb\xbf" + note.replace(b"\n", b"\r\n"),
    "cut short": lambda note: note[:30],
    "zeroed": lambda note: bytes(len(note)),
    "empty": lambda note: b"",
}


def change_published(project, place, change, *deleted):
    """Change the checkpoint in one place, and take away the other place's."""
    folder = project.site
    if place == "branch":
        shutil.rmtree(project.site)
        folder = project.folder.with_name("clone")
        git(project.folder, "clone", "-q", "-b", "gh-pages", project.remote, folder)
    path = folder / "mirror/log/checkpoint"
    path.write_bytes(CHANGES[change](path.read_bytes()))
    for name in deleted:
        (folder / "mirror/log" / name).unlink()
    if place == "output":
        return ("build",)
    git(folder, "commit", "-qam", "An accident")
    git(folder, "push", "-q")
    return "publish", "--remote", project.remote


@pytest.mark.slow
@pytest.mark.parametrize("place", ["output", "branch"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_damaged_checkpoint_stops_a_fork_and_is_mended_by_the_true_log(published, place, change):
    note = (published.site / "mirror/log/checkpoint").read_text()
    (published.folder / HISTORY).rename(whole := published.folder.with_name("whole"))
    published.site.rename(aside := published.folder.with_name("aside"))
    [extra] = published.add(SIGNER.bundle(PAPERS[3]))
    seal(published)
    aside.rename(published.site)
    command = change_published(published, place, change)
    published.configure('history.key = "log.key"\nhistory.strict = false')
    for _ in range(2):
        assert "pith-mirror restore" in published.run(*command, expect=1).stderr
        published.run(*command, "--keep-going")

    extra.unlink()
    shutil.rmtree(published.folder / HISTORY)
    whole.rename(published.folder / HISTORY)
    published.run(*command)
    assert (published.site / "mirror/log/checkpoint").read_text() == note
    assert git(published.remote, "show", "gh-pages:mirror/log/checkpoint") == note


def test_with_its_tiles_gone_too_a_damaged_checkpoint_stops_every_log(published):
    change_published(published, "output", "empty", "tile/0/000.p/3")
    for command in (("build",), ("history", "seal")):
        assert "delete mirror/log/checkpoint in _site" in published.run(*command, expect=1).stderr
    (published.site / "mirror/log/checkpoint").unlink()
    published.build()


def test_a_checkpoint_with_other_line_ends_can_be_restored_from(published):
    go_back(published)
    change_published(published, "output", "CRLF")
    assert "`pith-mirror restore _site`" in published.run("history", "seal", expect=1).stderr
    assert published.report("restore", "_site")["entries"] == 3
