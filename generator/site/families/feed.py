"""Rendering `/feed.xml`, the Atom feed of the newest editions."""

from collections.abc import Iterable

from ...format import routes
from ..family import Family, Files
from ..views.feeds import FEED_ENTRIES, feed_entry, feed_of


class Feed(Family):
    """The site's feed. It needs absolute links, so a site with no base URL has none."""

    def units(self) -> Iterable[str]:
        return [routes.FEED] if self.site.values.base_url else []

    def render(self, unit: str) -> Files:
        feed = feed_of(map(feed_entry, self.site.catalog.newest_editions(FEED_ENTRIES)))
        yield self.site.templates.page("feed.xml", unit, **feed._asdict())
