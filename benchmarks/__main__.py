"""`make bench`. docs/performance.md describes the method and holds the last figures."""

import json
import shutil
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from .builds import make_project, time_builds
from .measure import MIRROR, Run, describe, meets, paired_ratio, run, seconds
from .syncs import time_syncs


def main() -> int:
    parser = ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--large", type=int, default=100_000, help="0 leaves the large run out")
    parser.add_argument("--large-rounds", type=int, default=1)
    options = parser.parse_args()
    if not (hugo := shutil.which("hugo")):
        raise SystemExit("Hugo is missing. `make bench` installs it with micromamba.")
    print(run([hugo, "version"], Path()).output.strip(), flush=True)

    with TemporaryDirectory(prefix="pith-mirror-bench-") as scratch:
        project = Path(scratch, "small")
        make_project(project, options.records, 3 * options.rounds + 2)
        small = time_builds(project, options.records, options.rounds, hugo)
        report(options.records, small)
        syncs = sizes_and_syncs(project, options.records)
        large = {}
        if options.large:
            make_project(Path(scratch, "large"), options.large, options.large_rounds)
            large = time_builds(Path(scratch, "large"), options.large, options.large_rounds, None)
            report(options.large, large)

        # A run with search is left out of the memory figure: its largest process is Pagefind.
        ours = [small[name] for name in small if name not in ("hugo", "cold with search")]
        peak = max(one.megabytes for runs in (*ours, syncs, *large.values()) for one in runs)
        ratios = [
            (small, "cold", "hugo", 0.67),
            (small, "cold with search", "hugo", 1),
            (small, "nothing changed", "cold", 0.10),
            (small, "one added", "cold", 0.15),
            *((large, name, "cold", 0.05) for name in large if name.startswith("nothing changed")),
        ]
        print("\nTargets")
        met = [
            meets(f"{a} / {b}{', large' * (runs is large)}", paired_ratio(runs[a], runs[b]), target)
            for runs, a, b, target in ratios
        ]
        met.append(meets("peak memory, MB", peak, 200))
        if large:
            growth = seconds(large["cold"]) / seconds(small["cold"])
            met.append(
                meets("time a record, large / small", growth * options.records / options.large, 1.3)
            )
        print("Cleaning up", flush=True)
    return 0 if all(met) else 1


def report(records: int, runs: dict[str, list[Run]]) -> None:
    print(f"\n{records:,} records: median, peak memory of the largest process, each round")
    for name, results in runs.items():
        describe(name, results)
    for name in ("cold", "cold with search"):
        if name in runs:
            describe_size(name, runs[name][0])


def sizes_and_syncs(project: Path, records: int) -> list[Run]:
    with (project / "mirror.toml").open("a") as settings:
        settings.write('profile = "lean"\n')
    describe_size("lean", run([MIRROR, "build", "--json", "--no-search"], project))
    return time_syncs(project, project / "_site", records)


def describe_size(name: str, result: Run) -> None:
    built = json.loads(result.output)
    print(f"size, {name}: {built['files']:,} files, {built['bytes']:,} bytes", flush=True)


if __name__ == "__main__":
    raise SystemExit(main())
