"""An earlier release, run from its wheel against the libraries of this environment."""

import compileall
import json
import os
import subprocess
import sys
import zipfile

from .project import REPOSITORY


class OldRelease:
    def __init__(self, version, folder):
        self.version = version
        with zipfile.ZipFile(
            REPOSITORY / f"tests/released/pith_mirror-{version}-py3-none-any.whl"
        ) as wheel:
            wheel.extractall(folder)
        self.package = folder / "pith_mirror"
        compileall.compile_dir(self.package, quiet=1)
        assert self.run(folder, "--version") == f"pith-mirror {version}\n"

    def run(self, folder, *arguments, expect=0):
        command = [sys.executable, "-m", "pith_mirror", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(self.package.parent)}
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == expect, result.stdout + result.stderr
        return result.stdout

    def report(self, project, *arguments, expect=0):
        return json.loads(self.run(project.folder, *arguments, "--json", expect=expect))
