"""Another mirror, at an address or in a folder. Every route is made here, from validated parts."""

from collections.abc import AsyncIterator, Awaitable, Callable

from .. import limits
from ..format import routes
from ..format.index import (
    Entry,
    ForeignIndexError,
    Index,
    ShardReference,
    decode_index,
    decode_shard,
    root_digest,
)
from ..protocol.canonical import BadJsonError, sha256
from ..system.clock import Clock
from ..system.spool import Spool
from .reader import BadDataError, DisagreementError, FolderReader, MissingError, Reader, SourceError

DEPLOY_PAUSES_SECONDS = (1, 3)


class Mirror:
    def __init__(self, reader: Reader, clock: Clock) -> None:
        self._reader = reader
        self._clock = clock
        self._pauses = () if isinstance(reader, FolderReader) else DEPLOY_PAUSES_SECONDS
        self._states = Spool(tuple[str, str])

    async def read(self, route: str, limit: int = limits.FILE_BYTES) -> bytes:
        return await self._reader.read(route, limit)

    async def attempts(self) -> AsyncIterator[bool]:
        """For reading again, after a pause, what a deploy may have mixed. True for the last."""
        for pause in self._pauses:
            yield False
            await self._clock.sleep(pause)
        yield True

    async def index(self) -> Index:
        async for is_last in self.attempts():
            data = await self.read(routes.INDEX, limits.INDEX_BYTES)
            try:
                index = decode_index(data)
                break
            except BadJsonError as error:
                if is_last:
                    raise DisagreementError(str(error)) from None
            except ForeignIndexError as error:
                raise MissingError(str(error)) from None
            except ValueError as error:
                raise BadDataError(str(error)) from None
        return index

    async def shard(self, reference: ShardReference) -> bytes:
        data = await self.read(routes.shard(reference.sha256), limits.SHARD_BYTES)
        if sha256(data) != reference.sha256:
            raise DisagreementError("the shard does not match its hash")
        return data

    async def entries(
        self,
        index: Index,
        on_failure: Callable[[str, SourceError], None] | None = None,
        read_shard: Callable[[ShardReference], Awaitable[bytes]] | None = None,
    ) -> AsyncIterator[list[Entry]]:
        """Those of each shard. With `on_failure`, which is told the route, the walk goes on."""
        self._states = Spool(tuple[str, str])
        for reference in index.shards:
            try:
                entries = _entries_in(await (read_shard or self.shard)(reference), reference)
            except SourceError as error:
                if not on_failure:
                    raise
                on_failure(reference.path, error)
            else:
                self._states.extend((entry.id, entry.state_sha256) for entry in entries)
                yield entries

    def require_whole(self, index: Index) -> None:
        """After a walk with no failure: that the shards held what the index says."""
        if (found := len(self._states)) != index.records:
            raise DisagreementError(
                f"the index counts {index.records:,} records and its shards hold {found:,}"
            )
        if root_digest(self._states) != index.root_digest:
            raise DisagreementError("the index has another root digest than its shards give")


def document_route(entry: Entry) -> str:
    return routes.bundle(entry.id) if entry.verdict == "verified" else routes.record(entry.id)


def _entries_in(data: bytes, reference: ShardReference) -> list[Entry]:
    try:
        return decode_shard(data, reference)
    except ValueError as error:
        raise BadDataError(str(error)) from None
