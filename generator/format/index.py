"""The mirror index, a small root over hash-named shards, and the file list."""

import hashlib
from collections.abc import Iterable
from datetime import date
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from ..protocol.canonical import parse
from ..protocol.documents import ArxivId, PithNumber, Sha256, Suffix, at
from ..protocol.verdict import Identity
from . import routes

FORMAT = "pith-mirror-index"
VERSION = 1

Profile = Literal["full", "lean"]
Shape = TypeVar("Shape", bound=Struct)


class ContentKey(NamedTuple):
    """The hashes of an edition's content. They stay the same if it is only signed again."""

    state_sha256: str
    proofs_sha256: str | None


class EditionKey(NamedTuple):
    """An edition as the index and the log name it. A receipt has no `built_at`."""

    built_at: str | None
    state_sha256: str
    proofs_sha256: str | None

    @property
    def content_key(self) -> ContentKey:
        return ContentKey(self.state_sha256, self.proofs_sha256)


class OlderEdition(Struct, frozen=True):
    """An older edition that a mirror keeps as evidence. `sha256` is the hash of its file."""

    bundle_sha256: Sha256
    state_sha256: Sha256
    sha256: Sha256


class Entry(Struct, frozen=True, omit_defaults=True):
    """One record in the index, with the hashes of the edition that the mirror publishes."""

    id: Suffix
    pith_number: PithNumber
    arxiv_id: ArxivId
    version: int
    submitted_at: str
    categories: tuple[str, ...]
    verdict: Literal["verified", "receipt-only"]
    built_at: str | None
    bundle_sha256: Sha256 | None
    state_sha256: Sha256
    proofs_sha256: Sha256 | None
    sha256: Sha256
    integrity: bool
    editions: tuple[OlderEdition, ...]
    # The hash of the paper's findings.json. It is left out if the paper has none.
    findings_sha256: Sha256 | None = None

    @property
    def edition_key(self) -> EditionKey:
        return EditionKey(self.built_at, self.state_sha256, self.proofs_sha256)

    @property
    def identity(self) -> Identity:
        return Identity(
            self.pith_number,
            self.id,
            self.arxiv_id,
            self.version,
            self.submitted_at,
            self.categories,
        )


class Shard(Struct, frozen=True):
    """A file of the index, with the entries whose suffixes share a prefix."""

    records: list[Entry]


class ShardReference(Struct, frozen=True):
    """What the index's root says of a shard: where it is, its hash and its size in records."""

    prefix: Annotated[str, Meta(pattern=r"\A[A-Z2-7]{0,8}\Z")]
    path: str
    sha256: Sha256
    records: int


class Index(Struct, frozen=True, omit_defaults=True):
    """The root of the index, `mirror/index.json`."""

    format: str
    version: int
    profile: Profile
    records: int
    verified: int
    receipt_only: int
    newest_built_at: str | None
    root_digest: Sha256
    shards: list[ShardReference]
    # The mirror asked its sources on this day or later, by its own word. It may be left out.
    checked_on: date | None = None


class ForeignIndexError(ValueError):
    """JSON that does not claim to be a mirror index."""


def decode_index(data: bytes) -> Index:
    """Parse and check the root of an index, and raise ValueError if it is invalid.

    The error is a BadJsonError for what is not JSON, which may be half a file, and a
    ForeignIndexError for JSON of another kind.
    """
    value = parse(data)
    if at(value, "format") != FORMAT:
        raise ForeignIndexError("not a pith-mirror index")
    if at(value, "version") != VERSION:
        raise ValueError("the index is of an unknown version. Upgrade pith-mirror")
    index = _convert(value, Index)
    if any(shard.path != routes.shard(shard.sha256) for shard in index.shards):
        raise ValueError(f"the index names a shard outside {routes.SHARDS}")
    # If the prefixes are sorted and none starts another, no shard or record can repeat.
    for one, other in pairwise(shard.prefix for shard in index.shards):
        if other <= one or other.startswith(one):
            raise ValueError("the index repeats a shard, or has its shards out of order")
    return index


def encode_shard(entries: Iterable[Entry]) -> bytes:
    return msgspec.json.encode(Shard(list(entries)))


def decode_shard(data: bytes, reference: ShardReference) -> list[Entry]:
    """Parse a shard, and raise ValueError unless its prefix and size fit `reference`.

    The caller checks its hash.
    """
    entries = _convert(parse(data), Shard).records
    has_strays = not all(entry.id.startswith(reference.prefix) for entry in entries)
    if has_strays or len(entries) != reference.records:
        raise ValueError("the shard does not hold what the index says of it")
    return entries


def prefix_length(records: int) -> int:
    """Return how many characters of a suffix choose its shard, in a mirror of this size.

    This keeps the root within 1,024 shards, and shards small enough to fetch for one change.
    """
    if records <= 200:
        return 0
    return 1 if records <= 20_000 else 2


def root_digest(states: Iterable[tuple[str, str]]) -> str:
    """Return the one hash that sums up what a mirror holds.

    `states` are (suffix, state hash) pairs in order of suffix, so sharding does not affect it.
    """
    digest = hashlib.sha256()
    for suffix, state_sha256 in states:
        digest.update(digest_line(suffix, state_sha256))
    return digest.hexdigest()


def digest_line(suffix: str, state_sha256: str) -> bytes:
    """Return the bytes that one record adds to the root digest."""
    return f"{suffix} {state_sha256}\n".encode()


def _convert(value: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ValueError(f"not a valid index file: {str(error)[:300]}") from None


class _FileList(msgspec.Struct):
    """`mirror/files.json`, which names the files of a build that no route pattern matches."""

    format: Literal["pith-mirror-files"]
    version: Literal[1]
    files: list[str]


def encode_file_list(paths: Iterable[str]) -> bytes:
    return msgspec.json.encode(_FileList("pith-mirror-files", 1, sorted(set(paths))))


def decode_file_list(data: bytes) -> list[str]:
    """Return the paths in a file list, or raise ValueError if it is malformed."""
    return msgspec.json.decode(data, type=_FileList).files
