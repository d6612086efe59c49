"""Copying from a source that lists its records: another mirror, or a folder."""

import asyncio
import os
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path

from ..catalog.queries import Catalog
from ..catalog.scan import scanned
from ..errors import MirrorError
from ..format import routes
from ..format.index import Entry, Index, OlderEdition, ShardReference, encode_shard
from ..protocol.canonical import sha256
from ..remote.mirror import document_route, entries_in, read_index, read_shard, require_whole
from ..remote.reader import (
    DEPLOY_PAUSES_SECONDS,
    FolderReader,
    Reader,
    SourceError,
    TransportError,
    for_each,
)
from ..remote.transport import Transport
from ..system.cache import remove
from .copier import Copier
from .intake import Intake
from .plan import Source
from .report import Failure


async def copy_mirror(
    source: Source,
    reader: Reader,
    index: Index,
    *,
    cache: Path,
    transport: Transport,
    intake: Intake,
) -> None:
    """`cache` is this source's own, and spares fetching the shards that have not changed."""

    async def download(entry: Entry, older: OlderEdition | None) -> bytes:
        route = routes.edition(entry.id, older.bundle_sha256) if older else document_route(entry)
        return await reader.read(route)

    copier = Copier(source, download, cache, intake)
    try:
        for pause in (*DEPLOY_PAUSES_SECONDS, None):
            intake.progress.stage(f"Syncing from {source.location}", index.records)
            await _copy_shards(reader, index, cache=cache, copier=copier, intake=intake)
            if not copier.unsettled or pause is None:
                break
            # The source may be in the middle of a deploy. What has arrived is not fetched again.
            await transport.pause(pause)
            index = await read_index(reader)
            copier.unsettled.clear()
    finally:
        intake.failures += copier.unsettled
    current = {reference.sha256 for reference in index.shards}
    for cached in cached_shards(cache):
        if cached.name not in current:
            remove(cached)


def cached_shards(cache: Path) -> list[Path]:
    return list(cache.glob("?" * 64))


def copy_folder(source: Source, *, cache: Path, intake: Intake) -> None:
    if not os.path.isdir(source.location):
        raise TransportError("no such folder. A URL starts with https://")
    cache.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        scan = scanned(
            Path(source.location),
            cache=cache,
            keyring=intake.keyring,
            denylist=(),
            progress=intake.progress,
        )
        try:
            catalog = stack.enter_context(scan)
        except MirrorError as error:
            raise TransportError(str(error)) from None
        except OSError as error:
            raise TransportError(f"{error.filename}: {error.strerror}") from None
        asyncio.run(_copy_catalog(source, catalog, cache, intake))


async def _copy_catalog(source: Source, catalog: Catalog, cache: Path, intake: Intake) -> None:
    name, reader = source.location, FolderReader(Path())

    @lru_cache(maxsize=1)
    def locations(suffix: str) -> dict[str, str]:
        return {file.edition.sha256: catalog.location(file) for file in catalog.held(suffix)}

    async def download(entry: Entry, older: OlderEdition | None) -> bytes:
        return await reader.read(locations(entry.id)[(older or entry).sha256])

    copier = Copier(source, download, cache, intake)
    intake.progress.stage(f"Syncing from {name}", catalog.count())
    for suffix in catalog.suffixes():
        await copier.copy(catalog.entry(suffix))
    intake.failures += copier.unsettled
    intake.failures += [Failure(name, n.path, f"rejected: {n.reason}") for n in catalog.rejected()]
    for suffix, notice in catalog.withheld():
        if source.is_kept_whole:
            intake.offered.add(suffix)
        intake.notes.append(f"{notice.path} is withheld: {notice.reason}")


async def _copy_shards(
    reader: Reader, index: Index, *, cache: Path, copier: Copier, intake: Intake
) -> None:
    states: list[tuple[str, str]] = []
    has_all_shards = True
    for reference in index.shards:
        try:
            shard = await _shard(reader, reference, cache, intake.folder.catalog)
            entries = entries_in(shard, reference)
        except SourceError as error:
            copier.note_failure(reference.path, error)
            has_all_shards = False
        else:
            states += ((entry.id, entry.state_sha256) for entry in entries)
            await for_each(entries, copier.copy, intake.concurrency)
    try:
        if has_all_shards:
            require_whole(index, states)
    except SourceError as error:
        copier.note_failure(routes.INDEX, error)


async def _shard(reader: Reader, reference: ShardReference, folder: Path, ours: Catalog) -> bytes:
    path = folder / reference.sha256
    with suppress(OSError):
        if sha256(data := path.read_bytes()) == reference.sha256:
            return data
    # With no cache, as in a fresh checkout, a faithful copy can still write the shard itself.
    if (
        sha256(data := encode_shard(map(ours.entry, ours.suffixes(reference.prefix))))
        != reference.sha256
    ):
        data = await read_shard(reader, reference)
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return data
