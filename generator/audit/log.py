"""Holding a mirror to its signed log: the checkpoint, the tiles, and the records they lead to."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path

from ..errors import ConfigError
from ..format import routes
from ..format.index import Entry
from ..format.log import tiles
from ..format.log.entries import EditionKey, LogEntry, decode_entry
from ..format.log.notes import (
    Checkpoint,
    VerifierKey,
    parse_checkpoint,
    parse_saved_checkpoint,
    parse_verifier_key,
)
from ..format.log.tiles import CHECKPOINT, WIDTH, Tile
from ..limits import MIB
from ..remote.reader import Reader, SourceError
from ..system.files import read_text
from .faults import Cause, Fault, fault_of

# An audit keeps a hash of each entry in memory.
LOG_ENTRIES = 5_000_000
# A tile of the longest entries that there can be takes just over 1 MiB.
LOG_FILE_BYTES = 2 * MIB


class LogCause(StrEnum):
    NO_LOG = "The mirror publishes no signed log, or has taken it down."
    OTHER_KEY = "The key is not this log's, or the checkpoint was altered."
    REWRITTEN = (
        "The mirror rewrote its history, or went back to an old copy of it. Keep both "
        "checkpoints, which carry its signature."
    )
    UNSEALED = (
        "The site was changed, and the change was not sealed: the mirror dropped, added or "
        "replaced a record without a word in its log."
    )
    TOO_LONG = "The log is longer than this release can audit."


class _LogError(Exception):
    """The log cannot be followed any further."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


def read_verifier_key(typed: str) -> VerifierKey:
    """The value of --log-key."""
    try:
        return parse_verifier_key(typed)
    except ValueError as error:
        raise ConfigError(f"--log-key is not usable: {error}.") from None


def read_saved_checkpoint(path: Path, key: VerifierKey) -> Checkpoint:
    """The file of --since."""
    try:
        saved = parse_saved_checkpoint(read_text(path))
    except ValueError as error:
        raise ConfigError(f"{path} is not a checkpoint: {error}.") from None
    if not key.has_signed(saved):
        raise ConfigError(f"{path} was not signed by --log-key, so it proves nothing of this log.")
    return saved


async def log_faults(
    reader: Reader, entries: Iterable[Entry], key: VerifierKey, since: Checkpoint | None = None
) -> list[Fault]:
    """`entries` are all those of the site's index. `since` has been checked against the key."""
    log = _Replay(reader)
    try:
        checkpoint = await log.read_checkpoint(key)
        await log.read_tiles(checkpoint)
    except _LogError as error:
        return [error.fault]
    faults = log.faults
    if since and since.size > checkpoint.size:
        problem = f"the log shrank from {since.size:,} entries to {checkpoint.size:,}"
        faults.append(Fault(CHECKPOINT, problem, LogCause.REWRITTEN))
    elif since and log.root_hash(since.size) != since.root:
        problem = f"the log does not begin with the {since.size:,} entries of the saved checkpoint"
        faults.append(Fault(CHECKPOINT, problem, LogCause.REWRITTEN))
    return [*faults, *_disagreements(log.held, entries)]


class _Replay:
    """Computes the tree from the entries alone, and compares what the site serves with that."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._levels: dict[int, list[bytes]] = {}
        self.faults: list[Fault] = []
        # The arXiv id and the edition of each record that the log leads to.
        self.held: dict[str, tuple[str, EditionKey]] = {}

    async def read_checkpoint(self, key: VerifierKey) -> Checkpoint:
        note = await self._read(CHECKPOINT, missing=LogCause.NO_LOG)
        try:
            checkpoint = parse_checkpoint(note)
        except ValueError as error:
            raise _LogError(Fault(CHECKPOINT, str(error), Cause.ALTERED)) from None
        if not key.has_signed(checkpoint):
            raise _LogError(Fault(CHECKPOINT, f"not signed by {key}", LogCause.OTHER_KEY))
        if checkpoint.size > LOG_ENTRIES:
            problem = f"it signs more than {LOG_ENTRIES:,} entries"
            raise _LogError(Fault(CHECKPOINT, problem, LogCause.TOO_LONG))
        return checkpoint

    async def read_tiles(self, checkpoint: Checkpoint) -> None:
        for tile in tiles.tiles_of(checkpoint.size):
            if tile.level == 0:
                await self._read_entries(tile)
            hashes = self._hashes(tile)
            if tile.width == WIDTH:
                self._levels.setdefault(tile.level + 1, []).append(tiles.tree_hash(hashes))
            if await self._read(tile.route) != b"".join(hashes):
                problem = "the tile does not hold the hashes of the log's entries"
                self.faults.append(Fault(tile.route, problem, Cause.ALTERED))
        if self.root_hash(checkpoint.size) != checkpoint.root:
            problem = "the log's entries do not have the root hash that the checkpoint signs"
            raise _LogError(Fault(f"{routes.LOG}tile/entries/", problem, Cause.ALTERED))

    def root_hash(self, size: int) -> bytes:
        return tiles.root_hash(size, self._hashes)

    def _hashes(self, tile: Tile) -> list[bytes]:
        return self._levels[tile.level][tile.start : tile.stop]

    async def _read_entries(self, tile: Tile) -> None:
        data = await self._read(tile.entries_route)
        try:
            leaves = tiles.decode_leaves(data, tile.width)
            for leaf in leaves:
                self._follow(decode_entry(leaf))
        except ValueError as error:
            problem = f"not a list of the log's entries: {str(error)[:300]}"
            raise _LogError(Fault(tile.entries_route, problem, Cause.ALTERED)) from None
        self._levels.setdefault(0, []).extend(map(tiles.leaf_hash, leaves))

    def _follow(self, entry: LogEntry) -> None:
        if entry.edition_key:
            self.held[entry.id] = entry.source, entry.edition_key
        else:
            self.held.pop(entry.id, None)

    async def _read(self, route: str, missing: StrEnum = Cause.INCOMPLETE) -> bytes:
        try:
            return await self._reader.read(route, LOG_FILE_BYTES)
        except SourceError as error:
            raise _LogError(fault_of(route, error, missing)) from None


def _disagreements(
    logged: dict[str, tuple[str, EditionKey]], entries: Iterable[Entry]
) -> Iterator[Fault]:
    listed = {
        e.id: (f"{e.arxiv_id}v{e.version}", (e.built_at, e.state_sha256, e.proofs_sha256))
        for e in entries
    }
    for suffix in sorted({*logged, *listed}):
        if suffix not in listed:
            problem = f"the signed log holds arXiv:{logged[suffix][0]}, and the site does not"
        elif suffix not in logged:
            problem = f"the site holds arXiv:{listed[suffix][0]}, and the signed log does not"
        elif logged[suffix] != listed[suffix]:
            problem = f"the signed log holds another edition of arXiv:{listed[suffix][0]}"
        else:
            continue
        yield Fault(routes.page(suffix), problem, LogCause.UNSEALED)
