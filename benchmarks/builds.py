"""Cold, idle and one-record builds, with Hugo and the readers of the content in the same rounds."""

import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from tests.support.corpus import write_corpus

from .measure import MIRROR, Run, run

# The command with the workers that macOS and Windows get.
WITHOUT_FORK = (
    sys.executable,
    "-c",
    "import os; del os.fork; from pith_mirror.cli import main; main()",
)


def time_builds(project: Path, records: int, rounds: int, hugo: str | None) -> dict[str, list[Run]]:
    """Time each kind of build, and `status`, `export` and `list`, once in each round.

    Each cold build gets a new folder, since deleting one would slow the disk for the next build.
    """
    runs: dict[str, list[Run]] = defaultdict(list)

    def warm() -> None:
        """Read the bundles, so that the next command finds them in the page cache."""
        for path in (project / "bundles").glob("*.json"):
            path.read_bytes()

    def build(name: str, output: str, verified: int, *program: str) -> None:
        if verified == records:
            shutil.rmtree(project / ".pith-cache", ignore_errors=True)
            warm()
        result = run([*(program or [MIRROR]), "build", "--json", "--output", output], project)
        report = json.loads(result.output)
        if report["files_verified"] != verified or report["rejected"]:
            raise SystemExit(f"The {name} build did not do the work that it stands for.")
        runs[name].append(result)

    for number in range(rounds):
        if hugo:
            warm()
            runs["hugo"].append(run([hugo, "--quiet", "--destination", f"hugo-{number}"], project))
            written = sum(path.is_file() for path in (project / f"hugo-{number}").rglob("*"))
            if written != 7 * records:
                raise SystemExit(f"Hugo wrote {written:,} files, not seven for each record.")
            build("cold, without fork", f"unforked-{number}", records, *WITHOUT_FORK)
        build("cold", f"site-{number}", records)
        build("nothing changed", f"site-{number}", 0)
        # A kernel may evict the site's inodes during a long build. By now they are back in memory.
        build("nothing changed, again", f"site-{number}", 0)
        for command in (["status"], ["export", "all.sqlite"], ["list", "--format", "csv"]):
            warm()
            runs[command[0]].append(run([MIRROR, *command], project))
        write_corpus(project / "bundles", [records + number])
        build("one added", f"site-{number}", 1)
        (project / "bundles" / f"{records + number}.json").unlink()
    return runs
