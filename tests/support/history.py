"""What the tests of the history share."""

import asyncio
import json
from dataclasses import replace

import msgspec
import pith_mirror
from pith_mirror.audit.log import LogError, Replay
from pith_mirror.commands.history import seal as seal_config
from pith_mirror.config.project import load_config, verifier_key
from pith_mirror.format.index import Shard
from pith_mirror.history.files import read_saved_checkpoint
from pith_mirror.remote.reader import FolderReader
from pith_mirror.system.progress import Progress

from .signer import SIGNER, Paper, base32, hashed, integrity_block

PAPER = Paper()
PAPERS = [Paper(f"2401.{n:05}", title=f"Paper number {n}") for n in range(1, 13)]
LATER = "2027-01-01T00:00:00Z"
FINDING = {"detector": "doi_compliance", "severity": "critical", "ref_index": 3, "note": "No DOI"}
ORIGIN = "mirror.example/log"


def with_findings(paper, *findings):
    return replace(paper, blocks={"integrity": integrity_block(list(findings))})


def corrected(paper, built_at=LATER):
    correction = SIGNER.event(paper, "correction", {"note": "Table 2 was wrong"})
    return SIGNER.bundle(paper, more=[correction], built_at=built_at)


def seal(project, prune_limit=100):
    config = load_config(project.folder, prune_limit=prune_limit)
    recorded = seal_config(config, Progress(), lambda catalog, alerts: None)
    return [(entry.id, entry.change, *entry.what) for entry in recorded.entries]


def build(project, **options):
    return pith_mirror.build(project.folder, search=False, **options)


def audit_log(project, typed_key, since=None):
    shards = (project.site / "mirror/shards").glob("*.json")
    entries = [e for s in shards for e in msgspec.json.decode(s.read_bytes(), type=Shard).records]
    log = Replay(FolderReader(project.site))

    async def read():
        await log.read_entries(await log.read_checkpoint(verifier_key(typed_key, "The key")))
        return await log.tile_faults()

    try:
        faults = asyncio.run(read())
    except LogError as error:
        return [error.fault]
    faults += (
        log.faults_unless_extending(read_saved_checkpoint(since), "the saved checkpoint")
        if since
        else []
    )
    return [*faults, *log.disagreements(entries)]


def add_key(project, settings=""):
    """Returns the verifier key."""
    printed = project.run("history", "keygen", "log.key", "--origin", ORIGIN).stdout
    project.configure(f'history.key = "log.key"\n{settings}')
    return printed.strip()


def log_lines(project):
    files = sorted((project.content / "history").glob("*.jsonl"))
    return [line for path in files for line in path.read_bytes().splitlines()]


def synthetic_lines(start, stop):
    """Removals of records that never were, so that a long log agrees with an empty mirror."""
    entry = {"at": LATER, "source": "2401.00001v1", "change": "removed", "what": ["pruned"]}
    lines = (json.dumps(entry | {"id": base32(hashed(n))}) + "\n" for n in range(start, stop))
    return "".join(lines)


def grow(project, size):
    """Sign and publish a log of that size."""
    start = len(log_lines(project))
    project.write(f"content/history/{start:09}.jsonl", synthetic_lines(start, size))
    seal(project)
    build(project)
