"""The product as it is installed: from a wheel or a git URL, far from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib

import pytest

from ..support.outside import REAL_ENVIRONMENT
from ..support.project import REPOSITORY, SAMPLES, git, tree


def run(*command, cwd, expect=0):
    installs = "pip" in command or any(str(part).startswith("PYTHON=") for part in command)
    # Python then compiles the modules that are used, once, and pip need not compile them all.
    on_demand = {"PIP_COMPILE": "false", "PYTHONDONTWRITEBYTECODE": ""}
    not_from_make_test = {"MAKEFLAGS": "", "ARGS": ""}
    environment = (REAL_ENVIRONMENT if installs else os.environ) | on_demand | not_from_make_test
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert result.returncode == expect, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    for name in ("generator", "templates", "static"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    return folder


def commit_all(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Release")
    return git(folder, "rev-parse", "HEAD").strip()


def install(requirement, folder):
    """A new environment that borrows our libraries, but not our editable copy of the product."""
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    [packages] = folder.glob("lib/*/site-packages")
    pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
    run(*pip, "install", "--no-deps", requirement, cwd=folder.parent)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/pith-mirror"


def checks_a_paper(command, folder):
    before = tree(folder)
    said = run(command, "check", "2402.13499", "--from", SAMPLES, cwd=folder)
    return "1 entry" in said and tree(folder) == before


@pytest.mark.slow
def test_a_wheel_builds_with_no_config_and_its_project_installs_itself(source, tmp_path, mirror):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source, cwd=tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    command = install(wheel, tmp_path / "environment")
    shutil.rmtree(source)
    (mirror.folder / "mirror.toml").unlink()
    mirror.add_samples()
    assert "4 verified, 1 receipt-only" in run(command, "build", cwd=mirror.folder)
    assert checks_a_paper(command, mirror.content)
    mirror.run("build", "--output", "from-checkout")
    assert tree(mirror.site) == tree(mirror.folder / "from-checkout")

    project = tmp_path / "my mirror"
    assert "Next steps" in run(command, "init", project, cwd=tmp_path)
    wheel.unlink()
    assert "0 verified" in run("make", "site", f"PYTHON={sys.executable}", cwd=project)
    assert "5 added" in run("make", "sync", f"ARGS=--from {SAMPLES}", cwd=project)
    run("make", "site", "BASE_URL=https://mirror.example/a`b`", cwd=project)
    assert "mirror.example/a%60b%60/" in (project / "_site/robots.txt").read_text()
    assert "No faults" in run("make", "audit", cwd=project)
    for target in ("site", "clean"):
        for output in ("", "."):
            assert "output folder" in run("make", target, f"OUTPUT={output}", cwd=project, expect=2)
    run("make", "clean", cwd=project)
    assert not (project / "_site").exists()

    run("make", "site", cwd=project)
    status = "make", "status", f"PYTHON={sys.executable}"
    requirements = (project / "requirements.txt").read_text()
    for mistake in (requirements.replace("vendor", "vender"), "# Nothing\n"):
        (project / "requirements.txt").write_text(mistake)
        assert "Nothing was installed" in run(*status, cwd=project, expect=2)
        assert "All is well" in run(".venv/bin/pith-mirror", "status", cwd=project)
    (project / "requirements.txt").write_text(requirements)
    (project / ".venv/installed").touch()
    moved = project.rename(tmp_path / "moved")
    assert "All is well" in run(*status, cwd=moved)
    assert "pip install" not in run(*status, cwd=moved)
    assert [path.name for path in moved.glob(".venv*")] == [".venv"]


@pytest.mark.slow
def test_a_git_url_builds_and_init_pins_its_commit(source, tmp_path, mirror):
    commit = commit_all(source)
    command = install(f"git+{source.as_uri()}", tmp_path / "environment")
    (mirror.folder / "mirror.toml").unlink()
    mirror.add_samples()
    assert "4 verified, 1 receipt-only" in run(command, "build", cwd=mirror.folder)
    assert checks_a_paper(command, mirror.content)
    assert "GitHub cannot reach" in run(command, "init", "new", cwd=tmp_path)
    pinned = f"git+{source.as_uri()}@{commit}\n"
    assert (tmp_path / "new/requirements.txt").read_text().endswith(pinned)


@pytest.mark.slow
def test_a_project_installs_itself_from_the_git_url_that_init_was_given(source, tmp_path, mirror):
    commit = commit_all(source)
    (source / "generator/version.py").write_text('VERSION = "0.0.1"\n')
    commit_all(source)
    url, project = f"git+{source.as_uri()}@{commit}", tmp_path / "new"
    mirror.run("init", project, "--source", url)
    shutil.copytree(SAMPLES, project / "content/bundles")
    said = run("make", "seal", "site", f"PYTHON={sys.executable}", cwd=project)
    assert "New entries: 5" in said
    assert "4 verified, 1 receipt-only" in said
    version = run(".venv/bin/pith-mirror", "--version", cwd=project)
    assert version == mirror.run("--version").stdout
    # Where the theming guide sends an operator.
    assert len(list(project.glob(".venv/lib/python*/site-packages/pith_mirror/templates"))) == 1


def test_init_overwrites_nothing_and_takes_no_bare_name(mirror):
    before = tree(mirror.folder)
    assert "Kept your mirror.toml" in mirror.run("init", ".").stdout
    assert (mirror.folder / "mirror.toml").read_bytes() == before["mirror.toml"]
    assert "not a URL" in mirror.run("init", "new", "--source", "pith-mirror", expect=2).stderr


def test_every_commented_setting_of_a_new_project_is_valid(mirror):
    mirror.run("init", "new")
    text = (mirror.folder / "new/mirror.toml").read_text()
    uncommented = re.sub(r"(?m)^# (\w+ = |\[\[)", r"\1", text)
    assert {"base_url", "collection"} < tomllib.loads(uncommented).keys()
    settings = tomllib.loads(text)
    assert (settings["sync"]["missing"], settings["history"]) == ("wait", {})
    assert settings["sync"]["arxiv"] == "https://oaipmh.arxiv.org/oai"
    mirror.write("watchlist.txt", "")
    mirror.write("mirror.toml", uncommented)
    assert mirror.build()["ok"]
