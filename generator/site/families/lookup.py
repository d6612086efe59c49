"""Rendering `/resolve/`: sharded tables from identifiers to records, for static/lookup/."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...catalog.listings import identifiers, publisher_dois
from ...catalog.schema import Changes
from ...format import routes
from ...protocol.canonical import compact
from ..family import Family, Files

SHARD_SIZE = 512
KINDS = ("pith", "pith-rest", "arxiv", "doi")
SHARD_COUNT = f"{routes.RESOLVE}index.json"


class Lookup(Family):
    """The lookup page and its tables. A unit is the page, or all the shards of one kind of key.

    Only a shard that differs is written.
    """

    pattern = rf"resolve/({'|'.join(KINDS)})/\d+\.json"
    folders = ("resolve",)

    def depends_on(self) -> object:
        return super().depends_on(), self._shard_count

    def units(self) -> Iterable[str]:
        return (routes.RESOLVE, *KINDS)

    def touched(self, changes: Changes) -> Iterable[str]:
        if changes.added or changes.removed:
            return KINDS
        return ["doi"] if any(old.dois != new.dois for old, new in changes.updated) else []

    def render(self, unit: str) -> Files:
        if unit == routes.RESOLVE:
            yield self.site.templates.page("resolve.html", unit)
            yield SHARD_COUNT, compact({"shards": self._shard_count})
            return
        shards: dict[int, list[bytes]] = defaultdict(list)
        for key, row in self._rows(unit):
            shards[zlib.crc32(key.encode()) % self._shard_count].append(compact(row))
        # An empty shard is written too: to a reader, a missing file must mean a broken mirror.
        for number in range(self._shard_count):
            yield (
                f"{routes.RESOLVE}{unit}/{number}.json",
                b"[%b]" % b",".join(sorted(shards[number])),
            )

    def _rows(self, kind: str) -> Iterator[tuple[str, object]]:
        """Yield each row of one kind of table, after the key that decides its shard."""
        if kind == "doi":
            for suffix, arxiv_id, version, doi in publisher_dois(self.site.catalog):
                yield doi, (suffix, arxiv_id, version, doi)
            return
        for row in identifiers(self.site.catalog):
            suffix, arxiv_id, _ = row
            # An ID with one wrong character is still found by one half of its short form.
            if kind == "pith":
                yield suffix[:4], row
            elif kind == "pith-rest":
                yield suffix[4:8], row
            else:
                yield arxiv_id, row

    @cached_property
    def _shard_count(self) -> int:
        """The number of shards: a power of two, so that it seldom changes as the mirror grows."""
        return 1 << (max(self.site.totals.records - 1, 0) // SHARD_SIZE).bit_length()
