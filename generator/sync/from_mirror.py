"""Copying from a source that lists its records: another mirror, or a folder."""

import asyncio
import os
import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from ..catalog.file_rows import left_out_events
from ..catalog.listings import named_by
from ..catalog.queries import Catalog, Choice
from ..catalog.scan import OpenCatalog, open_catalog
from ..catalog.schema import CATALOG_NAME, StoredFile
from ..catalog.separate_events import every_copy, papers_with_events
from ..config.project import Config
from ..content.editions import Edition, Evidence, Rank, edition_of, missing_items
from ..errors import MirrorError
from ..format import routes
from ..format.findings_file import findings_key
from ..format.index import Entry, Index, OlderEdition, ShardReference
from ..protocol.canonical import sha256
from ..protocol.documents import instant
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Accepted, Identity
from ..remote.errors import (
    MID_DEPLOY_ERRORS,
    BadDataError,
    DisagreementError,
    SourceError,
    TransportError,
)
from ..remote.findings import Findings, read_mirrored_findings
from ..remote.mirror import Mirror, document_route
from ..remote.reader import for_each
from ..system.cache import checksum
from ..system.files import remove
from .folder import change_by
from .intake import storable
from .plan import Source
from .results import Change
from .run import Run

# Gets a record's verified winner from a source, or one of its older editions.
Download = Callable[[Entry, OlderEdition | None], Awaitable[Accepted]]
# Gets a paper's verified findings from a source, given its arXiv id and their listed hash.
ReadFindings = Callable[[str, str], Awaitable[Findings]]


async def copy_mirror(source: Source, mirror: Mirror, index: Index, run: Run) -> None:
    """Copy what is new and wanted from a mirror on the web."""

    async def download(entry: Entry, older: OlderEdition | None) -> Accepted:
        route = routes.edition(entry.id, older.bundle_sha256) if older else document_route(entry)
        return run.intake.verify(await mirror.read(route))

    async def read_findings(arxiv_id: str, findings_sha256: str) -> Findings:
        return await read_mirrored_findings(mirror, arxiv_id, findings_sha256, run.config.keyring)

    cache = _cache_of(source, run.config)
    read_shard = partial(_cached_shard, mirror, cache, run.catalog)
    copier = _Copier(source, download, read_findings, run)
    run.progress.stage(f"Syncing from {source.location}", index.records)
    try:
        listing = await mirror.listing(index, visit=copier.copy_all, read_shard=read_shard)
    finally:
        copier.report_failures()
    for route, error in listing.errors.items():
        run.results.fail_unread(source.location, route, error)
    current = {reference.sha256 for reference in listing.root.shards}
    for cached in _cached_shards(cache):
        if cached.name not in current:
            remove(cached)


def copy_folder(source: Source, run: Run) -> None:
    """Copy what is new and wanted from a folder, whose files are verified as content is."""
    if not os.path.isdir(source.location):
        raise TransportError("no such folder. A URL starts with https://")
    (cache := _cache_of(source, run.config)).mkdir(parents=True, exist_ok=True)
    theirs = replace(run.config, content=Path(source.location), cache=cache, denylist=())
    with ExitStack() as stack:
        try:
            ignore = run.plan.ignores_denylists
            opened = open_catalog(theirs, run.progress, lock=None, ignore_denylist=ignore)
            catalog = stack.enter_context(opened)
        except MirrorError as error:
            cause = error.__cause__
            reason = f"{cause.filename}: {cause.strerror}" if isinstance(cause, OSError) else error
            raise TransportError(reason) from None
        asyncio.run(_copy_catalog(source, catalog, run))
        _note_unusable_files(source, catalog, run)


def lend_catalog(project: Config, source: Source, run: Run) -> None:
    """Start a source's cache from the project's catalog of it, so only changes are verified.

    The copy needs no lock. One that is caught half written fails its hash, and is discarded.
    """
    (cache := _cache_of(source, run.config)).mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        for path in project.cache.glob(f"{Path(CATALOG_NAME).stem}.*"):
            shutil.copyfile(path, cache / path.name)


def had_an_index(source: Source, config: Config) -> bool:
    """Tell whether an earlier run read this source as a mirror."""
    return bool(_cached_shards(_cache_of(source, config)))


def _cache_of(source: Source, config: Config) -> Path:
    """Return a source's own cache folder, which spares fetching or verifying the same again."""
    return config.cache / "sources" / checksum(os.fsencode(source.location)).hex()


def _cached_shards(cache: Path) -> list[Path]:
    return list(cache.glob("?" * 64))


async def _cached_shard(
    mirror: Mirror, cache: Path, ours: Catalog, reference: ShardReference
) -> bytes:
    """Return a shard of a mirror's index, with no request if its bytes can be had here."""
    path = cache / reference.sha256
    with suppress(OSError):
        if sha256(data := path.read_bytes()) == reference.sha256:
            return data
    # With no cache, as in a fresh checkout, a faithful copy can still write the shard itself.
    data = ours.shard(reference.prefix)
    if sha256(data) != reference.sha256:
        data = await mirror.shard(reference)
    cache.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return data


async def _copy_catalog(source: Source, catalog: OpenCatalog, run: Run) -> None:
    keyring = run.config.keyring

    @lru_cache(maxsize=1)
    def files_of(suffix: str) -> dict[str, StoredFile]:
        return {file.edition.sha256: file for file in catalog.files_of(suffix)}

    async def download(entry: Entry, older: OlderEdition | None) -> Accepted:
        await asyncio.sleep(0)  # Ctrl-C only takes effect where a task yields.
        file = files_of(entry.id)[(older or entry).sha256]
        try:
            return storable(catalog.accepted(file, keyring.trusted), keyring)
        except (MirrorError, OSError) as error:
            raise TransportError(str(error).removesuffix(".")) from None

    async def read_findings(arxiv_id: str, _: str = "") -> Findings:
        copies = every_copy(catalog.db, arxiv_id)
        trusted = (event for event in copies if event.public_key_fingerprint not in keyring.revoked)
        events = [event for event in trusted if not catalog.denies_version(arxiv_id, event.version)]
        return Findings(events, warnings=left_out_events(catalog.db, arxiv_id))

    copier = _Copier(source, download, read_findings, run)
    entries, count = catalog.entries(), catalog.count()
    wanted = run.plan.wanted
    if not (source.is_kept_whole or wanted.fields):
        named = {p.suffix for item in wanted.watched for p in named_by(catalog, item)}
        entries, count = chain.from_iterable(map(catalog.entries, sorted(named))), len(named)
    run.progress.stage(f"Syncing from {source.location}", count)
    for entry in entries:
        await copier.copy(entry)
    copier.report_failures()
    if run.plan.looks_after_published:
        run.listed_records.update(catalog.suffixes())
        run.listed_papers.update(catalog.arxiv_ids())
    # A folder may hold the findings of a paper and no record of it.
    for arxiv_id in sorted(wanted.arxiv_ids.union(papers_with_events(catalog.db))):
        if copier.wants_findings_of(arxiv_id):
            try:
                run.intake.take_findings(arxiv_id, await read_findings(arxiv_id))
            except SourceError as error:
                run.results.fail_findings(source.location, f"arXiv:{arxiv_id}", error, arxiv_id)


def _note_unusable_files(source: Source, catalog: Catalog, run: Run) -> None:
    """Fail the papers that a folder's rejected files may hold, and warn of its withheld files."""
    results, wanted = run.results, run.plan.wanted
    for notice, record, arxiv_id in catalog.rejected_with_claims():
        failure = source.location, notice.path, f"rejected: {notice.reason}"
        if record:
            run.listed_records.add(record.suffix)
            results.fail(*failure, *wanted.asking_for(record))
        elif arxiv_id:
            results.fail_findings(*failure, arxiv_id)
        else:
            results.fail_unread(*failure)
    taken_down = {paper.suffix for paper in catalog.denied()}
    for suffix, notice in catalog.withheld():
        # A revoked key is this mirror's choice, and does not mean that the source dropped a record.
        if suffix not in taken_down:
            run.listed_records.add(suffix)
            if source.is_kept_whole:
                run.listed_by_sources.add(suffix)
        results.routine_notes.append(f"{notice.path} is withheld: {notice.reason}")


class _Copier:
    """Copies the records that a source lists, one entry at a time."""

    def __init__(
        self, source: Source, download: Download, read_findings: ReadFindings, run: Run
    ) -> None:
        self._source = source
        self._download = download
        self._read_findings = read_findings
        self._run = run
        self._wanted = run.plan.wanted
        self._folder = run.folder
        self._intake = run.intake
        self._redundant = _cache_of(source, run.config) / "redundant"
        # By arXiv id. A paper's versions are copied at once, and share one findings.json.
        self._findings_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # By suffix, why the last attempt at a record failed.
        self._errors: dict[str, tuple[Entry, SourceError]] = {}

    async def copy_all(self, entries: list[Entry]) -> list[SourceError]:
        """Copy several records at once, and return the errors that they met."""
        await for_each(entries, self.copy, self._run.config.settings.sync.concurrency)
        failed = (self._errors.get(entry.id) for entry in entries)
        return [error for _, error in filter(None, failed)]

    async def copy(self, entry: Entry) -> None:
        """Copy one record if it is wanted. What has arrived already is not fetched again."""
        self._run.progress.advance()
        if self._source.is_kept_whole:
            self._run.listed_by_sources.add(entry.id)
        if self._run.plan.looks_after_published:
            self._run.listed_records.add(entry.id)
            self._run.listed_papers.add(entry.arxiv_id)
        if self._has_failed_for_good(entry):
            return
        self._errors.pop(entry.id, None)
        try:
            is_copied = self._is_wanted(entry.identity) and await self._copy_record(entry)
            await self._copy_findings_if_wanted(entry, is_copied=is_copied)
        except SourceError as error:
            self._errors[entry.id] = entry, error

    def wants_findings_of(self, arxiv_id: str) -> bool:
        """Tell whether a paper's findings are wanted even if none of its records here is."""
        if arxiv_id in self._wanted.arxiv_ids:
            return not self._run.catalog.denylist.denies(Identifier(arxiv_id=arxiv_id))
        return self._run.plan.looks_after_published and bool(self._run.catalog.versions(arxiv_id))

    def report_failures(self) -> None:
        """Enter in the results each record whose last attempt failed."""
        for entry, error in self._errors.values():
            papers = self._wanted.asking_for(entry.identity)
            # What failed may have been the findings, which bear on every version.
            if entry.findings_sha256 and not papers:
                papers = [item for item in self._wanted.watched if item.arxiv_id == entry.arxiv_id]
            self._run.results.fail(self._source.location, entry.pith_number, error, *papers)

    def _has_failed_for_good(self, entry: Entry) -> bool:
        _, error = self._errors.get(entry.id, (entry, None))
        return error is not None and not isinstance(error, MID_DEPLOY_ERRORS)

    def _is_wanted(self, paper: Identity) -> bool:
        return self._source.is_copied_whole or self._wanted.has(paper)

    def _require_wanted(self, signed: Identity) -> None:
        if not self._is_wanted(signed):
            raise BadDataError(
                "the index lists it as a paper that was asked for, but it is signed as another: "
                f"arXiv:{signed.versioned_id}"
            )

    async def _copy_record(self, entry: Entry) -> bool:
        """Copy a wanted record, unless the settings keep it out. Tell whether they let it in."""
        paper = entry.identity
        if held := self._folder.held(entry.id):
            # Its signed fields count, whatever the index says of them.
            self._require_wanted(paper := held.winner.edition.identity)
        if not self._intake.allows(paper):
            return False
        await self._copy_winner(entry, paper, held)
        if entry.editions and not self._folder.dry_run:
            await self._copy_evidence(entry)
        return True

    async def _copy_findings_if_wanted(self, entry: Entry, *, is_copied: bool) -> None:
        if not entry.findings_sha256:
            return
        held = self._folder.held(entry.id) if is_copied else None
        arxiv_id = held.winner.edition.identity.arxiv_id if held else entry.arxiv_id
        if held or self.wants_findings_of(arxiv_id):
            async with self._findings_locks[arxiv_id]:
                await self._copy_findings(arxiv_id, entry.findings_sha256)

    async def _copy_findings(self, arxiv_id: str, listed_sha256: str) -> None:
        """Copy a paper's separate events, unless the source's are known to add nothing."""
        config, folder = self._run.config, self._run.findings_folder

        def held_sha256() -> str:
            return findings_key(arxiv_id, folder.held(arxiv_id)).sha256

        def marker() -> Path:
            """Name the file which says that the source's findings added nothing to those held."""
            denied = self._run.catalog.denylist.state()
            ours = sorted(folder.signatures(arxiv_id)), denied, config.keyring.state()
            return self._redundant / f"{listed_sha256[:32]}-{checksum(ours).hex()}"

        # One hash stands for one copy of each event, and a folder may have another by a new key.
        if not self._source.is_scanned and (held_sha256() == listed_sha256 or marker().exists()):
            return
        self._intake.take_findings(arxiv_id, await self._read_findings(arxiv_id, listed_sha256))
        # We may hold more events than the source does, and then the two hashes never agree.
        if held_sha256() != listed_sha256 and not self._folder.dry_run:
            self._redundant.mkdir(parents=True, exist_ok=True)
            marker().touch()

    async def _copy_winner(self, entry: Entry, paper: Identity, held: Choice | None) -> None:
        content_key = entry.edition_key.content_key
        # This holds for nearly every record of a nightly sync, and needs no time to be parsed.
        if held and held.winner.edition.content_key == content_key:
            self._intake.count(paper, Change.UNCHANGED)
            return
        rank = Rank(instant(entry.built_at), entry.bundle_sha256 or "")
        change = change_by(held, rank, content_key)
        if change is Change.UNCHANGED:
            self._intake.warn_if_blocked(held, content_key)
        if change is Change.UNCHANGED or self._folder.dry_run:
            self._intake.count(paper, change)
            return
        edition, accepted = await self._verified(entry, None)
        # A file that is newer than its index is as good as any: it is signed.
        if edition.content_key != content_key and edition.rank <= rank:
            raise DisagreementError("the file is older than the index says")
        self._intake.take(edition, accepted)

    async def _copy_evidence(self, entry: Entry) -> None:
        """Copy those of a record's older editions that hold something which ours lack."""
        held = self._folder.held(entry.id)
        if not held or (winner := held.winner.edition).state_sha256 != entry.state_sha256:
            return
        kept = [file.edition for file in held.evidence]
        known = {edition.bundle_sha256 for edition in (winner, *kept)}
        evidence, holding = _evidence_of(winner, kept), checksum(sorted(known)).hex()
        for older in entry.editions:
            # An index does not tell whether an edition is only one of ours, signed again.
            # So an empty file remembers each that turned out to add nothing to those held.
            marker = self._redundant / f"{older.bundle_sha256[:32]}-{holding}"
            if older.bundle_sha256 in known or marker.exists():
                continue
            edition, accepted = await self._verified(entry, older)
            if edition.rank > winner.rank and missing_items(edition, winner):
                winner = await self._catch_up(entry, winner)
                evidence = _evidence_of(winner, kept)
            if evidence.offer(edition):
                kept.append(edition)
                self._intake.count(edition.identity, Change.UPDATED)
                self._intake.store(edition, accepted)
            elif edition.bundle_sha256 == older.bundle_sha256:
                self._redundant.mkdir(parents=True, exist_ok=True)
                marker.touch()

    async def _catch_up(self, entry: Entry, winner: Edition) -> Edition:
        """Store the source's winner although it is only ours signed again, and return it.

        Something came and went since ours was built, and the evidence of that must not become the
        winner.
        """
        edition, accepted = await self._verified(entry, None)
        if edition.rank <= winner.rank or edition.content_key != winner.content_key:
            return winner
        self._intake.store(edition, accepted)
        return edition

    async def _verified(self, entry: Entry, older: OlderEdition | None) -> tuple[Edition, Accepted]:
        """Download an edition, and check that it is signed as the record which the entry names."""
        accepted = await self._download(entry, older)
        if (edition := edition_of(accepted)).identity.suffix != entry.id:
            raise BadDataError(f"the source sent another record, {edition.identity.pith_number}")
        self._require_wanted(edition.identity)
        return edition, accepted


def _evidence_of(winner: Edition, kept: list[Edition]) -> Evidence:
    evidence = Evidence(winner)
    for edition in kept:
        evidence.offer(edition)
    return evidence
