"""Reading another mirror's index. Every address is made here, from validated parts."""

from .. import limits
from ..format import index, routes
from ..format.index import Entry, Index, ShardReference
from ..protocol.canonical import BadJsonError, sha256
from .reader import BadDataError, DisagreementError, MissingError, Reader


async def read_index(reader: Reader) -> Index:
    data = await reader.read(routes.INDEX, limits.INDEX_BYTES)
    try:
        return index.decode_index(data)
    except BadJsonError as error:
        raise DisagreementError(str(error)) from None
    except index.ForeignIndexError as error:
        raise MissingError(str(error)) from None
    except ValueError as error:
        raise BadDataError(str(error)) from None


async def read_shard(reader: Reader, reference: ShardReference) -> bytes:
    data = await reader.read(routes.shard(reference.sha256), limits.SHARD_BYTES)
    if sha256(data) != reference.sha256:
        raise DisagreementError("the shard does not match its hash")
    return data


def entries_in(data: bytes, reference: ShardReference) -> list[Entry]:
    try:
        return index.decode_shard(data, reference)
    except ValueError as error:
        raise BadDataError(str(error)) from None


def require_whole(root: Index, states: list[tuple[str, str]]) -> None:
    """`states` has the suffix and state hash of each entry in the shards, in their order."""
    if len(states) != root.records or index.root_digest(states) != root.root_digest:
        raise DisagreementError(
            f"the index counts {root.records:,} records and its shards hold {len(states):,}"
            if len(states) != root.records
            else "the index has another root digest than its shards give"
        )


def document_route(entry: Entry) -> str:
    return routes.bundle(entry.id) if entry.verdict == "verified" else routes.record(entry.id)
