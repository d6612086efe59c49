"""Timing whole commands, with the peak memory of their largest process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

MIRROR = str(Path(sys.executable).with_name("pith-mirror"))


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(command: list[str], folder: Path) -> Run:
    os.sync()  # So that no command pays for the writes of the one before.
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed")
        output.seek(0)
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(seconds, usage.ru_maxrss * unit / 1e6, output.read().decode())


def seconds(runs: list[Run]) -> float:
    return median(one.seconds for one in runs)


def paired_ratio(ours: list[Run], theirs: list[Run]) -> float:
    return median(a.seconds / b.seconds for a, b in zip(ours, theirs, strict=True))


def describe(name: str, runs: list[Run]) -> None:
    each = ", ".join(f"{one.seconds:.2f}" for one in runs)
    peak = max(one.megabytes for one in runs)
    print(f"{name:<34}{seconds(runs):8.2f} s {peak:6.0f} MB   ({each})", flush=True)


def meets(name: str, value: float, target: float) -> bool:
    verdict = "met" if value <= target else "MISSED"
    print(f"{name:<50}{value:8.3f}   at most {target:<5g} {verdict}", flush=True)
    return value <= target
