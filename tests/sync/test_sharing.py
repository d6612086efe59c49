"""docs/guides/sharing-a-folder.md, followed as it is written with real rsync and git."""

import os
import shlex
import shutil
import subprocess

import pytest

from ..support.findings import integrity_file, separate
from ..support.history import PAPERS, add_key, build, seal
from ..support.project import Project, git, tool, tree
from ..support.signer import SIGNER
from ..test_manual import blocks

GUIDE = "docs/guides/sharing-a-folder.md"
FINDING = separate(PAPERS[1])


@pytest.mark.parametrize("role", ["replica", "second mirror"])
@pytest.mark.parametrize("way", ["rsync", "git"])
def test_additions_findings_and_takedowns_travel(upstream, tmp_path, role, way):
    tool(way)
    is_replica, ours = role == "replica", Project(tmp_path / "ours")
    recipe = blocks(GUIDE, "sh")[2 * (not is_replica) + (way == "git")]
    recipe = recipe.replace("ITS_HOST:mirror", str(upstream.folder))
    lines = recipe.replace("URL_OF_ITS_REPOSITORY", str(upstream.folder)).splitlines()
    key = add_key(upstream)
    upstream.write(".gitignore", "*.key\n_site\n.pith-cache\n")
    git(upstream.folder, "init", "-q")
    if not is_replica:
        ours.configure(f"[sync]\n{blocks(GUIDE, 'toml')[0]}")
    elif way == "git":
        shutil.rmtree(ours.folder)
        ours.folder.mkdir()

    def night(expect=0):
        git(upstream.folder, "add", "-A")
        git(upstream.folder, "commit", "-qm", "A night")
        for line in lines:
            if line.startswith("pith-mirror"):
                mail = ours.run(*shlex.split(line)[1:], expect=expect).stderr
            else:
                subprocess.run(line, shell=True, cwd=ours.folder, check=True, capture_output=True)
        lines[:] = [line for line in lines if "# once" not in line]
        if not is_replica:
            build(ours)
        # A day passes. Rsync takes two files of one size and one second for the same.
        for path in (*ours.content.rglob("*"), *tmp_path.glob("first/content/**/*")):
            os.utime(path, (0, 0))
        return mail, {page.parent.name for page in ours.site.glob("pith/*/index.html")}

    first, flagged, never_online, added = (paper.suffix for paper in PAPERS[:4])
    files = upstream.add(*map(SIGNER.bundle, PAPERS[:3]))
    upstream.configure(f'history.key = "log.key"\ndenylist = ["{never_online}"]')
    seal(upstream)
    assert night() == ("", {first, flagged})

    upstream.add(SIGNER.bundle(PAPERS[3]), integrity_file(PAPERS[1], FINDING))
    seal(upstream)
    mail, online = night()
    assert online == {first, flagged, added}
    assert FINDING["payload"]["note"] in ours.page(flagged)
    assert (FINDING["payload"]["note"] in mail) != is_replica

    upstream.write("content/denylist.txt", PAPERS[0].arxiv_id)
    seal(upstream)
    mail, online = night()
    if is_replica:
        assert (mail, online) == ("", {flagged, added})
        ours.run("audit", "_site", "--log-key", key)
    else:
        assert ([mail], online) == (blocks(GUIDE, "text"), {first, flagged, added})
        assert tree(ours.content / "history") != tree(upstream.content / "history")

    files[1].unlink()
    mail, after_a_loss = night(expect=int(is_replica))
    assert (after_a_loss, PAPERS[0].arxiv_id in mail) == (online, False)
