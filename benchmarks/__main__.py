"""`make bench`. docs/reference/performance.md describes the method and holds the last figures."""

import compileall
import json
import shutil
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from .builds import time_builds
from .commands import time_commands
from .measure import MIRROR, Run, describe, describe_size, meets, paired_ratio, run, seconds
from .projects import make_project, read_texts, sign_history
from .searches import measure_searches

Runs = dict[str, list[Run]]

# The time of one run, as a share of another's.
TARGETS = {
    ("cold", "hugo"): 0.65,
    ("cold, without fork", "cold"): 1.1,
    ("nothing changed", "hugo"): 0.03,
    ("one added", "hugo"): 0.06,
    ("first sync", "cold"): 2,
    ("restore", "first sync"): 1.2,
    ("status", "cold"): 0.35,
    ("export", "cold"): 0.5,
}
# A cold build's share of Hugo's time, where three texts in five hold TeX.
REAL_TEXT_TARGET = 0.75
MOST_MEGABYTES = 150


def main() -> int:
    """Run every benchmark, print the figures, and return 1 if a target is missed."""
    parser = ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--large", type=int, default=100_000, help="0 leaves the large run out")
    parser.add_argument("--texts", type=Path, help="real titles and abstracts, as JSON Lines")
    options = parser.parse_args()
    if not (hugo := shutil.which("hugo")):
        raise SystemExit("Hugo is missing. `make bench` installs it with micromamba.")
    print(run([hugo, "version"], Path()).output.strip(), flush=True)

    # As an installer would, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(Path(__file__).parent.parent / "generator", quiet=1)

    records, rounds, texts = options.records, options.rounds, options.texts
    with TemporaryDirectory(prefix="pith-mirror-bench-") as scratch:
        small = measure(Path(scratch, "small"), records, rounds, hugo)
        real = (
            measure_real_text(Path(scratch, "real"), records, rounds, hugo, texts) if texts else {}
        )
        large = measure(Path(scratch, "large"), options.large, 1, None) if options.large else {}
        print("\nTargets")
        met = [
            meets(f"{name} / {other}", paired_ratio(small[name], small[other]), most)
            for (name, other), most in TARGETS.items()
        ]
        ours = (runs[name] for runs in (small, real, large) for name in runs if name != "hugo")
        peak = max(result.megabytes for results in ours for result in results)
        met.append(meets("peak memory, MB", peak, MOST_MEGABYTES))
        if real:
            ratio = paired_ratio(real["cold"], real["hugo"])
            met.append(meets("cold / hugo, with real text", ratio, REAL_TEXT_TARGET))
        else:
            print("Real text was not measured, since --texts names no file.")
        if large:
            growth = seconds(large["cold"]) / seconds(small["cold"]) * records / options.large
            print(f"Time for each record, large / small: {growth:.3f}")
        print("Cleaning up", flush=True)
    return 0 if all(met) else 1


def measure(project: Path, records: int, rounds: int, hugo: str | None) -> Runs:
    """Time builds and commands, and measure searches, on a project of generated records."""
    make_project(project, records, trees=3 * rounds + 1)
    builds = time_builds(project, records, rounds, hugo)
    report(f"{records:,} records", builds)
    measure_searches(project / "site-0", records)
    commands = time_commands(project, records, rounds)
    for name, results in commands.items():
        describe(name, results)
    return builds | commands


def measure_real_text(project: Path, records: int, rounds: int, hugo: str, texts: Path) -> Runs:
    """Time builds of a project with real text, arXiv's metadata and a signed history."""
    make_project(project, records, trees=3 * rounds, texts=read_texts(texts))
    sign_history(project)
    run([MIRROR, "history", "seal"], project)
    builds = time_builds(project, records, rounds, hugo)
    report(f"{records:,} records with real text, metadata and a history", builds)
    return builds


def report(title: str, runs: Runs) -> None:
    """Print the times and sizes of one project's builds."""
    print(f"\n{title}: median, peak memory of the largest process, each round")
    for name, results in runs.items():
        describe(name, results)
    describe_size("full", runs["cold"][0])
    written = (json.loads(result.output)["files_written"] for result in runs["one added"])
    print(f"files written for one added: {', '.join(map(str, written))}", flush=True)


if __name__ == "__main__":
    raise SystemExit(main())
