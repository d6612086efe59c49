"""`/mirror/log/`: the signed part of the history, as tiles. A unit is one tile."""

from collections.abc import Iterable

from ...catalog.schema import Changes
from ...format import routes
from ...format.log import tiles
from ...format.log.tiles import Tile
from ...history.tables import History
from ..family import Family, Files


class Log(Family):
    pattern = rf"""
        {routes.LOG}(checkpoint|tile/([0-9]+|entries)/(x[0-9]{{3}}/)*[0-9]{{3}}(\.p/[0-9]+)?)"""
    folders = ("mirror",)

    def depends_on(self) -> object:
        return History(self.site.catalog).rewrites

    def units(self) -> Iterable[str]:
        signing = History(self.site.catalog).signing()
        published = tiles.published_tiles(signing.size, signing.earlier_sizes)
        return (f"{level} {number} {width}" for level, number, width in published)

    def touched(self, changes: Changes) -> Iterable[str]:
        """A tile never changes while the log only grows."""
        return ()

    def render(self, unit: str) -> Files:
        history, tile = History(self.site.catalog), Tile(*map(int, unit.split()))
        yield tile.route, b"".join(history.hashes(tile))
        if tile.level == 0:
            yield tile.entries_route, tiles.encode_leaves(history.leaves(tile))

    def render_root(self, paths: dict[str, list[str]]) -> Files:
        if note := History(self.site.catalog).signing().note:
            yield tiles.CHECKPOINT, note


FAMILY = Log
