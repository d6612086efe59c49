"""Copying from a source that lists its records: another mirror, or a folder."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path

from ..catalog.queries import Catalog, Choice
from ..catalog.scan import scanned
from ..content.editions import Edition, Evidence, edition_of, missing_items
from ..content.paper import Paper
from ..errors import MirrorError
from ..format import routes
from ..format.index import Entry, Index, OlderEdition, ShardReference, encode_shard
from ..protocol.canonical import sha256
from ..protocol.documents import instant
from ..protocol.verdict import Accepted
from ..remote.mirror import document_route, entries_in, read_index, read_shard, require_whole
from ..remote.reader import (
    DEPLOY_PAUSES_SECONDS,
    BadDataError,
    DisagreementError,
    FolderReader,
    HostDownError,
    MissingError,
    Reader,
    SourceError,
    TransportError,
    for_each,
)
from ..remote.transport import Transport
from ..system.cache import checksum
from ..system.files import remove
from .folder import outcome_of
from .intake import Intake, admit
from .plan import Source
from .report import Failure

Download = Callable[[Entry, OlderEdition | None], Awaitable[bytes]]


class Copier:
    def __init__(self, source: Source, download: Download, cache: Path, intake: Intake) -> None:
        self._source = source
        self._download = download
        self._intake = intake
        self._needless = cache / "needless"
        self._given_up: set[str] = set()
        # Failures that may pass, if the source is in the middle of a deploy.
        self.unsettled: list[Failure] = []

    async def copy(self, entry: Entry) -> None:
        intake = self._intake
        intake.progress.advance()
        if self._source.is_kept_whole:
            intake.offered.add(entry.id)
        paper = Paper.of(entry)
        if not self._is_wanted(paper) or entry.pith_number in self._given_up:
            return
        try:
            if held := intake.folder.held(entry.id):
                # Its signed fields count, whatever the index says of them.
                self._require_wanted(paper := Paper.of(held.winner.edition))
            if intake.allows(paper):
                await self._copy_winner(entry, paper, held)
                if entry.editions and not intake.folder.dry_run:
                    await self._copy_evidence(entry)
        except SourceError as error:
            self.note_failure(entry.pith_number, error)
            intake.found.update(intake.wanted.naming(Paper.of(entry)))

    def note_failure(self, item: str, error: SourceError) -> None:
        if isinstance(error, HostDownError):
            raise error
        failure = Failure(self._source.location, item, str(error))
        if isinstance(error, MissingError | DisagreementError):
            self.unsettled.append(failure)
        elif item not in self._given_up:
            self._given_up.add(item)
            self._intake.failures.append(failure)

    def _is_wanted(self, paper: Paper) -> bool:
        return self._source.is_copied_whole or self._intake.wanted.has(paper)

    def _require_wanted(self, signed: Paper) -> None:
        if not self._is_wanted(signed):
            raise BadDataError(
                "the index lists it as a paper that was asked for, but it is signed as another: "
                f"arXiv:{signed.arxiv_id}v{signed.version}"
            )

    async def _copy_winner(self, entry: Entry, paper: Paper, held: Choice | None) -> None:
        rank = instant(entry.built_at), entry.bundle_sha256 or ""
        substance = entry.state_sha256, entry.proofs_sha256
        outcome = outcome_of(held, rank, substance)
        if outcome == "unchanged" or self._intake.folder.dry_run:
            self._intake.count(paper, outcome)
            return
        edition, accepted = await self._verified(entry, None)
        # A file that is newer than its index is as good as any: it is signed.
        if edition.substance != substance and edition.rank <= rank:
            raise DisagreementError("the file is older than the index says")
        self._intake.take(accepted)

    async def _copy_evidence(self, entry: Entry) -> None:
        intake = self._intake
        held = intake.folder.held(entry.id)
        if not held or (winner := held.winner.edition).state_sha256 != entry.state_sha256:
            return
        kept = [file.edition for file in held.evidence]
        known = {edition.bundle_sha256 for edition in (winner, *kept)}
        evidence, holding = _evidence_of(winner, kept), checksum(sorted(known)).hex()
        for older in entry.editions:
            # An index does not tell whether an edition is only one of ours, signed again.
            mark = self._needless / f"{older.bundle_sha256[:32]}-{holding}"
            if older.bundle_sha256 in known or mark.exists():
                continue
            edition, accepted = await self._verified(entry, older)
            if edition.rank > winner.rank and missing_items(edition, winner):
                winner = await self._catch_up(entry, winner)
                evidence = _evidence_of(winner, kept)
            if evidence.offer(edition):
                kept.append(edition)
                intake.count(Paper.of(edition), "updated")
                intake.store(edition, accepted)
            elif edition.bundle_sha256 == older.bundle_sha256:
                self._needless.mkdir(parents=True, exist_ok=True)
                mark.touch()

    async def _catch_up(self, entry: Entry, winner: Edition) -> Edition:
        """Something came and went since ours was built. Evidence of it must not become the winner.

        So the source's winner is stored, although it is only ours signed again.
        """
        edition, accepted = await self._verified(entry, None)
        if edition.rank <= winner.rank or edition.substance != winner.substance:
            return winner
        self._intake.store(edition, accepted)
        return edition

    async def _verified(self, entry: Entry, older: OlderEdition | None) -> tuple[Edition, Accepted]:
        accepted = admit(await self._download(entry, older), self._intake.keyring)
        if (edition := edition_of(accepted)).suffix != entry.id:
            raise BadDataError(f"the source sent another record, {edition.pith_number}")
        self._require_wanted(Paper.of(edition))
        return edition, accepted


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


def _evidence_of(winner: Edition, kept: list[Edition]) -> Evidence:
    evidence = Evidence(winner)
    for edition in kept:
        evidence.offer(edition)
    return evidence
