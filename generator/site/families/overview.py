"""Rendering the files that describe the mirror as a whole, and so change with any record."""

from collections.abc import Iterable

from markupsafe import Markup

from ...catalog.listings import has_arxiv_metadata, integrity_counts
from ...format import routes
from ...format.endpoints import mirror_manifest
from ...history.tables import History
from ...protocol.canonical import compact
from ..family import Family, Files
from ..views.common import collection_links, listed

LATELY_ADDED, LATELY_FLAGGED = 10, 5


class Overview(Family):
    """The home page, Pith's signing key and the manifest of mirrors, as one unit."""

    def depends_on(self) -> object:
        collections = collection_links(self.site.collections)
        return super().depends_on(), self.site.search, self._introduction(), collections

    def units(self) -> Iterable[str]:
        return [routes.HOME]

    def render(self, unit: str) -> Files:
        site, page, totals = self.site.values, self.site.templates.page, self.site.totals
        catalog, history = self.site.catalog, History(self.site.catalog)
        flagged = history.lately_flagged(LATELY_FLAGGED)
        yield page(
            "home.html",
            routes.HOME,
            summary=totals,
            records=[listed(catalog.record(s)) for s in history.lately_added(LATELY_ADDED)],
            lately_flagged=[listed(catalog.record(suffix)) for suffix in flagged],
            has_log=history.size > 0,
            introduction=Markup(self._introduction()),
            collections=collection_links(self.site.collections),
            flagged=integrity_counts(catalog).flagged,
            thanks_arxiv=has_arxiv_metadata(catalog),
        )
        key = site.pith_keys[-1].as_object() if site.pith_keys else None
        if key:
            yield routes.SIGNING_KEY, compact(key)
        if site.base_url:
            manifest = mirror_manifest(site.name, site.base_url, key, totals.newest_built_at)
            yield routes.MIRRORS, compact(manifest)

    def _introduction(self) -> str:
        """Return the HTML of the operator's own text for the home page, if there is any."""
        return "".join(page.body for page in self.site.pages if page.route == routes.HOME)
