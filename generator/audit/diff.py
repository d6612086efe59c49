"""Comparing two mirrors, sites or content folders, record by record."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..catalog.queries import Catalog
from ..catalog.scan import project_catalog
from ..config.locations import mirror_location
from ..config.project import Config
from ..content.editions import Substance
from ..errors import MirrorError
from ..format import routes
from ..format.index import Entry
from ..protocol.documents import instant
from ..remote.mirror import entries_in, read_index, read_shard, require_whole
from ..remote.reader import (
    DEPLOY_PAUSES_SECONDS,
    DisagreementError,
    FolderReader,
    MissingError,
    Reader,
    SourceError,
)
from ..remote.transport import Transport
from ..system.progress import Progress


class DiffReport(Struct):
    """docs/history.md describes each field."""

    only_a: list[str] = []
    only_b: list[str] = []
    newer_in_a: list[str] = []
    newer_in_b: list[str] = []
    conflicting: list[str] = []
    same: int = 0
    taken_on_trust: list[str] = []
    notes: list[str] = []


class Comparison(NamedTuple):
    report: DiffReport
    # The arXiv id of each record that differs.
    papers: dict[str, str]


class _Held(NamedTuple):
    """As little of a record as a comparison needs."""

    paper: str
    built: str
    substance: Substance


def diff(a: str, b: str, *, config: Config, transport: Transport, progress: Progress) -> Comparison:
    report, papers = DiffReport(), {}
    in_a, in_b = (
        _read_side(name, location, config, transport, report, progress)
        for name, location in (("A", mirror_location(a)), ("B", mirror_location(b)))
    )
    for suffix in sorted({*in_a, *in_b}):
        one, other = in_a.get(suffix), in_b.get(suffix)
        if one and other and one.substance == other.substance:
            report.same += 1
            continue
        papers[suffix] = (one or in_b[suffix]).paper
        if not one or not other:
            (report.only_a if one else report.only_b).append(suffix)
        elif one.built == other.built:
            report.conflicting.append(suffix)
        else:
            (report.newer_in_a if one.built > other.built else report.newer_in_b).append(suffix)
    return Comparison(report, papers)


def _read_side(
    name: str,
    location: str | Path,
    config: Config,
    transport: Transport,
    report: DiffReport,
    progress: Progress,
) -> dict[str, _Held]:
    if isinstance(location, Path) and not os.path.lexists(location / routes.INDEX):
        held, left_out = _read_content(location, config, progress)
        report.notes += [f"Left out of {name}: {notice}" for notice in left_out]
        return held
    report.taken_on_trust.append(
        f"{name}'s index: no bundle was fetched or verified, which `pith-mirror audit` does"
    )
    progress.stage(f"Reading the index of {name}")
    try:
        if isinstance(location, Path):
            return asyncio.run(_read_index(FolderReader(location)))
        return asyncio.run(_read_host(location, transport))
    except SourceError as error:
        raise MirrorError(
            f"The index of {location} cannot be used: {error}. "
            "Check that this is the root of a whole pith-mirror site."
        ) from None


async def _read_host(url: str, transport: Transport) -> dict[str, _Held]:
    async with transport.open(url) as host:
        try:
            return await _read_index(host)
        except (DisagreementError, MissingError):
            # A deploy may have replaced the shards since the root was read.
            await transport.pause(DEPLOY_PAUSES_SECONDS[0])
            return await _read_index(host)


async def _read_index(reader: Reader) -> dict[str, _Held]:
    index = await read_index(reader)
    held: dict[str, _Held] = {}
    for reference in index.shards:
        held |= {e.id: _held(e) for e in entries_in(await read_shard(reader, reference), reference)}
    require_whole(index, [(suffix, record.substance[0]) for suffix, record in held.items()])
    return held


def _read_content(
    folder: Path, config: Config, progress: Progress
) -> tuple[dict[str, _Held], list[str]]:
    """The records that a build would publish, and the files that it would not."""
    with _catalog_of(folder, config, progress) as catalog:
        left_out = [*catalog.rejected(), *(notice for _, notice in catalog.withheld())]
        held = {suffix: _held(catalog.entry(suffix)) for suffix in catalog.suffixes()}
        return held, [f"{notice.path}: {notice.reason}" for notice in left_out]


@contextmanager
def _catalog_of(folder: Path, config: Config, progress: Progress) -> Iterator[Catalog]:
    """A comparison leaves no new cache folder behind."""
    is_ours = folder == config.content
    with TemporaryDirectory() as scratch:
        compared = replace(
            config,
            content=folder,
            cache=config.cache if is_ours and config.cache.is_dir() else Path(scratch),
            denylist=config.denylist if is_ours else (),
        )
        with project_catalog(compared, progress, shared=True) as catalog:
            yield catalog


def _held(entry: Entry) -> _Held:
    substance = entry.state_sha256, entry.proofs_sha256
    return _Held(f"{entry.arxiv_id}v{entry.version}", instant(entry.built_at), substance)
