"""Filling a project from a published mirror, of which nothing is trusted.

Before anything can fail, the content gets a note that keeps other commands from signing. Then the
checkpoint is written, and the entries last. So after a failure or a kill, nothing is signed or
published until a restore has finished.
"""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from msgspec import Struct

from ..audit.log import LogError, Replay
from ..catalog.denylist import add_to_denylist
from ..catalog.scan import OpenCatalog
from ..config.locations import existing_location
from ..config.project import Config, verifier_key
from ..content.editions import edition_of
from ..content.files import DENYLIST
from ..errors import ConfigError, MirrorError, explaining_os_errors
from ..format import routes
from ..format.findings_file import findings_key
from ..format.index import Entry, Index
from ..format.log.notes import Checkpoint, VerifierKey
from ..format.log.tiles import CHECKPOINT, WIDTH, partial_tiles
from ..history import files
from ..history.checked import note_good_sync, read_checked
from ..history.floor import output_floor
from ..history.keys import read_log_key, save_verifier, usable_verifier
from ..history.restoring import begin_restore, end_restore
from ..history.soundness import judge, read_facts
from ..history.tables import History, current_history
from ..protocol.identifiers import Identifier
from ..remote.errors import DisagreementError, HostDownError, MissingError, SourceError
from ..remote.findings import read_mirrored_findings
from ..remote.mirror import Mirror, document_route
from ..remote.reader import for_each
from ..remote.transport import Transport
from ..sync.plan import empty_plan
from ..sync.restoring_partners import PartnerRestorer
from ..sync.results import WHOLE_SOURCE, Failure
from ..sync.run import Run, open_run
from ..system.files import display_path
from ..system.program import command
from ..system.progress import Progress
from ..system.spool import Spool

NO_CHECKPOINT = "the site does not serve it, though a log key is known, so no log was restored"
UNLISTED_PARTNER = "The site witnesses {}. Name it in mirror.toml as a [[partner]] again."
NO_LOG = "The site serves no signed log, so it gives only its records."
NOT_GIVEN_BACK = (
    "A site cannot give back settings, reading lists, pages, templates or keys, so take those from "
    "a backup. The next sync reads arXiv's metadata again."
)


class Restored(Struct):
    """How many records and log entries the project holds afterwards, and what to say of it."""

    records: int
    entries: int
    failures: list[Failure]
    notes: list[str]


class _PublishedLog(NamedTuple):
    """A site's log, read and checked. `leaves` are its entries as bytes."""

    checkpoint: Checkpoint
    key: VerifierKey
    replay: Replay
    leaves: Spool[bytes]
    signed_sizes: list[int]


def restore(
    site: str, typed_key: str | None, config: Config, transport: Transport, progress: Progress
) -> Restored:
    """Copy a mirror's records, log and partners' checkpoints into the content folder.

    The log is checked with `typed_key`, or else with the project's own key.
    """

    async def run(location: str, key: VerifierKey | None) -> Restored:
        async with transport.open_mirror(location) as mirror:
            return await _restore(mirror, location, key, config, transport, progress)

    with explaining_os_errors(config.content):
        begin_restore(config.content)
        return asyncio.run(run(existing_location(site), _log_key(typed_key, config)))


def _log_key(typed: str | None, config: Config) -> VerifierKey | None:
    """Return the key of the log that the site should have, if any is known."""
    if typed is not None:
        return verifier_key(typed, "--log-key")
    private = read_log_key(config)
    return private.verifier if private else usable_verifier(config.content)


async def _restore(
    mirror: Mirror,
    location: str,
    key: VerifierKey | None,
    config: Config,
    transport: Transport,
    progress: Progress,
) -> Restored:
    try:
        index = await mirror.index()
        log = await _read_log(mirror, key, progress)
    except (SourceError, HostDownError) as error:
        raise MirrorError(
            f"Nothing was restored, since {location} cannot be read as a mirror: {error}."
        ) from None
    with open_run(empty_plan(), config, transport, progress) as run:
        catalog = run.catalog
        # A sync that ran meanwhile may have removed the note.
        begin_restore(config.content)
        if log:
            _begin_log(current_history(catalog), log)
        partners = PartnerRestorer(mirror, key, config)
        await partners.restore_all()
        failures = await _RecordRestorer(location, mirror, run).restore_all(index, log)
        run.folder.flush()
        if log:
            _finish_log(History(catalog), log)
        taken_down = _restore_denylist(catalog)
        if index.checked_on and not read_checked(config.content):
            note_good_sync(config.content, index.checked_on)
        # Without these, the next signature could contradict one that is published.
        lacking = partners.problems | ({CHECKPOINT: NO_CHECKPOINT} if key and not log else {})
        failures += [Failure(location, route, problem) for route, problem in lacking.items()]
        if not lacking:
            end_restore(config.content)
        facts = read_facts(current_history(catalog), output_floor(config))
        soundness = judge(facts, config)
        failures += [Failure("content", n.path, n.reason) for n in soundness.bad_checkpoint]
        notes = [NOT_GIVEN_BACK] if key else [NO_LOG, NOT_GIVEN_BACK]
        notes += [UNLISTED_PARTNER.format(origin) for origin in partners.unlisted]
        if taken_down:
            path, names = display_path(config.content / DENYLIST), ", ".join(map(str, taken_down))
            notes.append(f"The log's takedowns were added to {path}: {names}.")
        if log and soundness.fork:
            notes.append(
                f"{config.output} holds a log that this one does not extend. If it was published, "
                f"restore from there too. If it never was, run {command('clean')}."
            )
        notes += [soundness.unfinished_restore] if soundness.unfinished_restore else []
        return Restored(catalog.count(), facts.size, failures, notes)


async def _read_log(
    mirror: Mirror, key: VerifierKey | None, progress: Progress
) -> _PublishedLog | None:
    """Return the site's log, or None if it serves no checkpoint."""
    if not await mirror.with_retries(
        partial(_has, mirror, CHECKPOINT), until=lambda has: has or not key
    ):
        return None
    if not key:
        raise ConfigError(
            "The site has a signed log, and there is no key to check it with. Pass --log-key with "
            "its verifier key, or set history.key."
        )
    try:
        attempt = partial(_replay_log, mirror, key, progress)
        checkpoint, replay, leaves = await mirror.with_retries(attempt, on_error=(LogError,))
    except LogError as error:
        raise MirrorError(
            f"Nothing was restored, since the log does not hold. /{error.fault.path}: "
            f"{error.fault.problem}.\n{error.fault.likely_cause}"
        ) from None
    # Readers of earlier checkpoints rely on the narrower tiles, which no list names.
    progress.stage("Looking for the log's earlier tiles")
    sizes = [
        (tile.start + width) * WIDTH**tile.level
        for tile in partial_tiles(checkpoint.size)
        for width in range(1, tile.width)
        if await _has(mirror, tile._replace(width=width).route)
    ]
    return _PublishedLog(checkpoint, key, replay, leaves, [*sizes, checkpoint.size])


async def _replay_log(
    mirror: Mirror, key: VerifierKey, progress: Progress
) -> tuple[Checkpoint, Replay, Spool[bytes]]:
    """Read and check the whole log once. Return its checkpoint, its replay and its entries."""
    replay, kept = Replay(mirror), Spool(bytes)

    def keep(leaves: list[bytes]) -> None:
        if not all(map(files.fits_a_line, leaves)):
            raise ValueError("an entry is not one line")
        kept.extend(leaves)
        progress.advance(len(leaves))

    checkpoint = await replay.read_checkpoint(key, any_line_ends=True)
    progress.stage("Reading the log", checkpoint.size)
    await replay.read_entries(checkpoint, keep)
    return checkpoint, replay, kept


async def _has(mirror: Mirror, route: str) -> bool:
    with suppress(MissingError):
        await mirror.read(route)
        return True
    return False


def _begin_log(history: History, log: _PublishedLog) -> None:
    """Write the published checkpoint, provided that the log here has not diverged from it."""
    content, published = history.catalog.folder, log.checkpoint
    shared = min(history.size, published.size)
    if history.bad_lines() or history.root_hash(shared) != log.replay.root_hash(shared):
        raise MirrorError(
            "Nothing was restored, since the log here is damaged, or has diverged from the "
            "published one. Move content/history/ aside, out of content/, and restore again."
        )
    note, key = published.note, log.key
    # A later checkpoint stays, as does one of the same entries under a new key.
    with suppress(ValueError):
        own = files.read_note(content / files.FOLDER / files.CHECKPOINT)
        if own and (own.size > published.size or own.root == published.root):
            for known in (log.key, usable_verifier(content)):
                if known and known.has_signed(own):
                    note, key = own.note, known
    save_verifier(content, key)
    files.write_checkpoint(content, note, sizes=log.signed_sizes)


def _finish_log(history: History, log: _PublishedLog) -> None:
    """Append the published entries that the log here lacks."""
    content, size = history.catalog.folder, history.size
    files.append(content, islice(log.leaves, size, None), size=size)
    # What was published has been told.
    if size < log.checkpoint.size and (files.read_told(content) or 0) >= size:
        (content / files.FOLDER / files.TOLD).unlink(missing_ok=True)


class _RecordRestorer:
    """Hands `Intake` the very editions that an index lists, where a sync takes only news."""

    def __init__(self, location: str, mirror: Mirror, run: Run) -> None:
        self._location = location
        self._mirror = mirror
        self._run = run
        self._intake = run.intake
        # By suffix and then by route, why the last attempt at a file failed.
        self._errors: dict[str, dict[str, SourceError]] = {}

    async def restore_all(self, index: Index, log: _PublishedLog | None) -> list[Failure]:
        """Copy every record, compare them with the log, and return what failed."""
        self._run.progress.stage("Restoring records", index.records)
        try:
            listing = await self._mirror.listing(index, visit=self._restore_shard)
        except (SourceError, HostDownError) as error:
            problems = {WHOLE_SOURCE: str(error)}
        else:
            problems = {route: str(error) for route, error in listing.errors.items()}
            if log and not problems:
                problems = {f.path: f.problem for f in log.replay.disagreements(listing.entries)}
        failed_files = (item for errors in self._errors.values() for item in errors.items())
        return [
            Failure(self._location, route, str(problem))
            for route, problem in chain(failed_files, problems.items())
        ]

    async def _restore_shard(self, entries: list[Entry]) -> list[SourceError]:
        await for_each(entries, self._restore, self._run.config.settings.sync.concurrency)
        return [error for entry in entries for error in self._errors.get(entry.id, {}).values()]

    async def _restore(self, entry: Entry) -> None:
        self._run.progress.advance()
        self._errors.pop(entry.id, None)
        if not self._intake.allows(entry.identity):
            return
        editions = (file.edition for file in self._run.catalog.files_of(entry.id))
        held = {edition.bundle_sha256: edition for edition in editions}
        # The winner is first, so that a kill cannot leave an older edition in its place.
        wanted = {entry.bundle_sha256 or "": document_route(entry)}
        wanted |= {
            e.bundle_sha256: routes.edition(entry.id, e.bundle_sha256) for e in entry.editions
        }
        for digest, route in wanted.items():
            try:
                if not (edition := held.get(digest)):
                    accepted = self._intake.verify(await self._mirror.read(route))
                    if (edition := edition_of(accepted)).identity.suffix == entry.id:
                        self._intake.store(edition, accepted)
                is_listed = (edition.identity.suffix, edition.bundle_sha256) == (entry.id, digest)
                is_winner = route == document_route(entry)
                if not is_listed or (is_winner and edition.key != entry.edition_key):
                    raise DisagreementError("it is not the edition that the index describes")
            except SourceError as error:
                self._errors.setdefault(entry.id, {})[route] = error
        try:
            await self._restore_findings(entry)
        except SourceError as error:
            self._errors.setdefault(entry.id, {})[routes.findings(entry.arxiv_id)] = error

    async def _restore_findings(self, entry: Entry) -> None:
        arxiv_id, listed = entry.arxiv_id, entry.findings_sha256
        held = self._run.findings_folder.held(arxiv_id)
        if listed and listed != findings_key(arxiv_id, held).sha256:
            keyring = self._run.config.keyring
            findings = await read_mirrored_findings(self._mirror, arxiv_id, listed, keyring)
            # The log names those of a denylisted version too, so they would count as lost.
            self._intake.store_findings(arxiv_id, findings.events)
            findings.require_valid()


def _restore_denylist(catalog: OpenCatalog) -> list[Identifier]:
    """Add the log's takedowns to the denylist, and return those that it lacked.

    Each covers as much of its paper as it can, without a record that the log still holds.
    """
    history, lacking = current_history(catalog), []
    for entry in history.last_removals():
        if "denylisted" in entry.what and not entry.named_by(catalog.denylist):
            held = history.versions_held(entry.arxiv_id)
            paper = Identifier(arxiv_id=entry.arxiv_id, version=entry.version if held else None)
            lacking.append(Identifier(prefix=entry.id) if entry.version in held else paper)
    add_to_denylist(catalog.folder, lacking)
    return list(dict.fromkeys(lacking))
