"""Rendering the pages and files that no record affects."""

from collections.abc import Iterable

from ...catalog.schema import Changes
from ...format import routes
from ..family import Family, Files

TEMPLATES = {
    routes.VERIFY: "verify.html",
    routes.NOT_FOUND: "404.html",
    routes.ROBOTS: "robots.txt",
    routes.HEADERS: "_headers",
}


class Fixed(Family):
    """The verify, search and 404 pages and the files for hosts and crawlers, as one unit."""

    def units(self) -> Iterable[str]:
        return ["all"]

    def touched(self, changes: Changes) -> Iterable[str]:
        return ()

    def render(self, unit: str) -> Files:
        for route, template in TEMPLATES.items():
            yield self.site.templates.page(template, route)
        yield self.site.templates.page("search.html", routes.SEARCH, search=self.site.search)
        yield routes.NOJEKYLL, b""
