"""A first and an idle sync from a built mirror, over HTTP on loopback."""

import json
from pathlib import Path

from tests.support.hosts import file_host

from .measure import MIRROR, Run, describe, run


def time_syncs(project: Path, site: Path, records: int) -> list[Run]:
    runs = []
    with file_host(site) as host:
        for name, added in (("sync, first run", records), ("sync, idle", 0)):
            host.requests.clear()
            command = [MIRROR, "sync", "--json", "--from", host.url, "--content", "synced-copy"]
            result = run(command, project)
            if json.loads(result.output)["added"] != added:
                raise SystemExit(f"The {name} did not add {added:,} records.")
            describe(f"{name}, {len(host.requests):,} requests", [result])
            runs.append(result)
    return runs
