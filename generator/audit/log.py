"""Checking a mirror against its signed log: the checkpoint, the tiles and the records."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum

from msgspec import Struct

from ..format import routes
from ..format.index import Entry
from ..format.log import tiles
from ..format.log.entries import HASH_DIGITS, LogEntry, decode_entry
from ..format.log.notes import Checkpoint, VerifierKey, parse_checkpoint, parse_saved_note
from ..format.log.tiles import CHECKPOINT, WIDTH, Tile
from ..remote.errors import DisagreementError, HostDownError, SourceError
from ..remote.log import LOG_FILE_BYTES, read_hashes, read_leaves
from ..remote.reader import Reader
from ..system.cache import checksum
from .faults import Cause, Fault, fault_of

# An audit keeps a hash of each entry in memory.
LOG_ENTRIES = 5_000_000


class LogCause(StrEnum):
    """What usually lies behind a fault in a mirror's log."""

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
    NOT_WITNESSED = "The witness is no partner of this mirror, or its key is another."
    TOO_LONG = "The log is longer than this release can audit."


class LogError(Exception):
    """The log cannot be followed any further."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class _Held(Struct, gc=False):
    """As little of a record's last entry as it takes to compare it, since there may be many."""

    source: str
    edition_checksum: bytes
    older_editions: tuple[str, ...]
    findings_sha256: str


class Replay:
    """Reads a mirror's log from its first entry, and works out its tree and its records.

    The methods that read raise LogError.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._levels: dict[int, list[bytes]] = {}
        self._size = 0
        self._held: dict[str, _Held] = {}

    async def read_checkpoint(self, key: VerifierKey, *, any_line_ends: bool = False) -> Checkpoint:
        """Return the mirror's checkpoint, provided that `key` signed it."""
        with _reading(CHECKPOINT, missing=LogCause.NO_LOG):
            note = await self._reader.read(CHECKPOINT, LOG_FILE_BYTES)
            checkpoint = parse_saved_note(note) if any_line_ends else parse_checkpoint(note)
        if not key.has_signed(checkpoint):
            raise LogError(Fault(CHECKPOINT, f"not signed by {key}", LogCause.OTHER_KEY))
        if checkpoint.size > LOG_ENTRIES:
            problem = f"it signs more than {LOG_ENTRIES:,} entries"
            raise LogError(Fault(CHECKPOINT, problem, LogCause.TOO_LONG))
        return checkpoint

    async def read_entries(
        self, checkpoint: Checkpoint, keep: Callable[[list[bytes]], object] = len
    ) -> None:
        """Read every entry, and check that together they have the checkpoint's root hash.

        `keep` gets the entries of each tile as bytes, which are proven only once this returns.
        """
        for tile in tiles.tiles_of(checkpoint.size):
            if tile.level == 0:
                with _reading(tile.entries_route, "not a list of the log's entries: "):
                    leaves = await read_leaves(self._reader, tile)
                    for leaf in leaves:
                        self._apply(decode_entry(leaf))
                    keep(leaves)
                self._levels.setdefault(0, []).extend(map(tiles.leaf_hash, leaves))
            if tile.width == WIDTH:
                above = self._levels.setdefault(tile.level + 1, [])
                above.append(tiles.tree_hash(self._hashes(tile)))
        self._size = checkpoint.size
        if not self.extends(checkpoint):
            problem = "the log's entries do not have the root hash that the checkpoint signs"
            raise LogError(Fault(f"{routes.LOG}tile/entries/", problem, Cause.ALTERED))

    async def tile_faults(self) -> list[Fault]:
        """Check the tiles of hashes. The replay does not need them, but other readers do."""
        faults = []
        for tile in tiles.tiles_of(self._size):
            with _reading(tile.route):
                with suppress(DisagreementError):
                    if await read_hashes(self._reader, tile) == self._hashes(tile):
                        continue
                problem = "the tile does not hold the hashes of the log's entries"
                faults.append(Fault(tile.route, problem, Cause.ALTERED))
        return faults

    def root_hash(self, size: int) -> bytes:
        """Return the root hash of the first `size` entries."""
        return tiles.root_hash(size, self._hashes)

    def extends(self, checkpoint: Checkpoint) -> bool:
        """Tell whether the log begins with the entries that a checkpoint signs."""
        return checkpoint.size <= self._size and self.root_hash(checkpoint.size) == checkpoint.root

    def faults_unless_extending(self, earlier: Checkpoint, name: str) -> list[Fault]:
        """Return a fault unless the log extends an earlier checkpoint, which `name` describes."""
        if self.extends(earlier):
            return []
        problem = f"the log does not begin with the {earlier.size:,} entries of {name}"
        if earlier.size > self._size:
            problem = f"the log shrank from {earlier.size:,} entries to {self._size:,}, by {name}"
        return [Fault(CHECKPOINT, problem, LogCause.REWRITTEN)]

    def disagreements(self, entries: Iterable[Entry]) -> Iterator[Fault]:
        """Yield a fault for each record on which the log and the site's whole index differ."""
        logged = dict(self._held)
        for entry in entries:
            if problem := _disagreement(logged.pop(entry.id, None), entry):
                yield Fault(routes.page(entry.id), problem, LogCause.UNSEALED)
        for suffix, last in sorted(logged.items()):
            problem = f"the signed log holds arXiv:{last.source}, and the site does not"
            yield Fault(routes.page(suffix), problem, LogCause.UNSEALED)

    def _apply(self, entry: LogEntry) -> None:
        self._held.pop(entry.id, None)
        if key := entry.edition_key:
            older, findings = entry.editions or (), entry.findings_key.sha256
            self._held[entry.id] = _Held(entry.source, checksum(key), older, findings)

    def _hashes(self, tile: Tile) -> list[bytes]:
        return self._levels[tile.level][tile.start : tile.stop]


@contextmanager
def _reading(route: str, bad: str = "", missing: StrEnum = Cause.INCOMPLETE) -> Iterator[None]:
    """Turn a failure to read or decode `route` into a LogError."""
    try:
        yield
    except (SourceError, HostDownError) as error:
        raise LogError(fault_of(route, error, missing)) from None
    except ValueError as error:
        raise LogError(Fault(route, bad + str(error)[:300], Cause.ALTERED)) from None


def _disagreement(last: _Held | None, entry: Entry) -> str:
    """Say how a record's last entry in the log differs from the index, or return ""."""
    source = entry.identity.versioned_id
    if not last:
        return f"the site holds arXiv:{source}, and the signed log does not"
    if (last.source, last.edition_checksum) != (source, checksum(entry.edition_key)):
        return f"the signed log holds another edition of arXiv:{source}"
    served = {older.bundle_sha256[:HASH_DIGITS] for older in entry.editions}
    if not served.issuperset(last.older_editions):
        return f"the signed log holds an older edition of arXiv:{source}, and the site does not"
    if last.findings_sha256 != (entry.findings_sha256 or ""):
        if not entry.findings_sha256:
            return f"the signed log holds findings of arXiv:{source}, and the site does not"
        return f"the site holds other findings of arXiv:{source} than the signed log does"
    return ""
