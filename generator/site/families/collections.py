"""Rendering `/browse/collection/<slug>/`: the pages, downloads and feed of each collection."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from heapq import nlargest

import msgspec

from ...catalog.listings import (
    Member,
    Membership,
    membership_of,
    of_papers_with_findings,
    with_byline,
)
from ...catalog.schema import Changes
from ...config.scope import Scope, usual_spelling
from ...format import routes
from ...history.tables import History
from ...lists.collections import Collection
from ..family import Family, Files
from ..views.categories import category_label
from ..views.citation import bibliography, cited_authors_of, with_keys
from ..views.common import listed
from ..views.feeds import FEED_ENTRIES, feed_entry, feed_findings, feed_of
from ..views.paging import ListPage, pages_of, unit_name
from ..views.rows import row_of

BIBLIOGRAPHY = "papers.bib"
ROWS = "papers.json"
# More would pass what some hosts allow for one file, and would slow each build that adds one.
BIBLIOGRAPHY_ENTRIES = 10_000
# Findings have their own limit, so that one night's new papers cannot push one out of the feed.
FLAGGED_IN_THE_FEED = 200
NAMED_PROBLEMS = 20

Render = Callable[[], tuple[str, bytes]]


class Collections(Family):
    """The files of each `[[collection]]`. A unit is one file, named by its route and content."""

    pattern = r"browse/collection/[a-z0-9-]+/((page-\d+/)?index\.html|papers\.(bib|json)|feed\.xml)"
    folders = ("browse",)

    def units(self) -> Iterable[str]:
        return self._renderers

    def touched(self, changes: Changes) -> Iterable[str]:
        return ()  # A unit's name changes with what it shows.

    def render(self, unit: str) -> Files:
        yield self._renderers[unit]()

    def notes(self, exists: Callable[[str], bool]) -> list[str]:
        notes = []
        for collection in self.site.collections:
            start = f"The collection {collection.name!r} leaves out"
            broken = collection.watchlist.broken
            notes += [f"{start} {item.path}: {item.reason}" for item in broken[:NAMED_PROBLEMS]]
            if len(broken) > NAMED_PROBLEMS:
                notes.append(f"{start} {len(broken) - NAMED_PROBLEMS:,} more that cannot be read.")
            if collection.watchlist.was_empty:
                notes.append(f"The watchlist of the collection {collection.name!r} holds no entry.")
        return notes

    @cached_property
    def _renderers(self) -> dict[str, Render]:
        """The function that renders each unit, by the unit's name."""
        return dict(unit for item in self.site.collections for unit in self._units_of(item))

    def _units_of(self, collection: Collection) -> Iterator[tuple[str, Render]]:
        """Yield the name of each unit of a collection, with the function that renders it."""
        route = routes.collection(collection.slug)
        members, keys, authors, lacking = membership_of(self.site.catalog, collection)
        cited = Membership(members[-BIBLIOGRAPHY_ENTRIES:], keys, authors, lacking)
        heading: dict[str, object] = {
            "name": collection.name,
            "description": collection.description,
        }
        scope, watchlist = collection.scope or Scope(), collection.watchlist
        contents = {
            "has_watchlist": collection.has_watchlist,
            "lacking": lacking,
            "authorless": sum(not self._has_authors(m.suffix, authors) for m in cited.members),
            "unidentified": 0 if watchlist.was_empty else len(watchlist.skipped + watchlist.broken),
            "categories": [category_label(usual_spelling(code)) for code in scope.categories],
            "years": scope.year_ranges(),
            "bibliography_limit": BIBLIOGRAPHY_ENTRIES if cited.members != members else 0,
        }
        for page in pages_of(route, members[::-1]):
            values = heading | {"contents": contents if page.number == 1 else None}
            yield (
                unit_name(page.own_route, (page, values)),
                partial(self._render_page, page, values),
            )

        cited_records = [(member.suffix, member.listed) for member in cited.members]
        unit = unit_name(route + BIBLIOGRAPHY, (cited_records, keys, authors))
        yield unit, partial(self._render_bibliography, route + BIBLIOGRAPHY, cited)
        unit = unit_name(route + ROWS, (cited_records, keys, [m.updated for m in cited.members]))
        yield unit, partial(self._render_rows, route + ROWS, cited)

        if self.site.values.base_url:
            yield self._feed_unit(route, members, heading)

    def _feed_unit(
        self, route: str, members: list[Member], heading: dict[str, object]
    ) -> tuple[str, Render]:
        """Return the feed of the members with the latest news. One that the log lacks is new."""
        history = History(self.site.catalog)
        news, with_findings = history.last_news(), of_papers_with_findings(self.site.catalog)

        def recency(member: Member) -> tuple[bool, str, str]:
            return member.suffix not in news, news.get(member.suffix, ""), member.updated

        newest = nlargest(FEED_ENTRIES, members, key=recency)
        flagged = nlargest(
            FLAGGED_IN_THE_FEED, (m for m in members if m.suffix in with_findings), key=recency
        )
        dates = {member.suffix: news.get(member.suffix, "") for member in newest}
        shown = newest, flagged, heading, history.size, history.rewrites
        return unit_name(route + routes.FEED, (shown, dates)), partial(
            self._render_feed, route, dates, flagged, heading
        )

    def _render_page(self, page: ListPage, values: dict[str, object]) -> tuple[str, bytes]:
        records = [listed(self.site.catalog.record(suffix)) for suffix in page.suffixes]
        return self.site.templates.page(
            "collection.html", page.own_route, listing=page, records=records, **values
        )

    def _has_authors(self, suffix: str, listed: dict[str, str]) -> bool:
        """Return whether a record's BibTeX entry names authors. `listed` has a reading list's."""
        if suffix in self._with_byline:
            return True
        if suffix not in listed:
            return False
        return bool(cited_authors_of(self.site.catalog.record(suffix), listed[suffix]))

    @cached_property
    def _with_byline(self) -> set[str]:
        return with_byline(self.site.catalog)

    def _render_bibliography(self, route: str, cited: Membership) -> tuple[str, bytes]:
        records = (self.site.catalog.record(member.suffix) for member in cited.members)
        return route, "\n".join(bibliography(records, cited.keys, cited.authors)).encode()

    def _render_rows(self, route: str, cited: Membership) -> tuple[str, bytes]:
        records = (self.site.catalog.record(member.suffix) for member in cited.members)
        rows = [
            row_of(record)._asdict() | {"key": key, "url": routes.page(record.identity.suffix)}
            for key, record in with_keys(records, cited.keys)
        ]
        return route, msgspec.json.encode(rows)

    def _render_feed(
        self, route: str, dates: dict[str, str], flagged: list[Member], values: dict[str, object]
    ) -> tuple[str, bytes]:
        catalog = self.site.catalog
        entries = (feed_entry(catalog.record(suffix), date) for suffix, date in dates.items())
        # The versions of a paper share their findings, and the one with the latest news has them.
        records = [catalog.record(member.suffix) for member in reversed(flagged)]
        by_paper = {record.identity.arxiv_id: record for record in records}
        feed = feed_of(
            entries, (item for one in by_paper.values() for item in feed_findings(catalog, one))
        )
        return self.site.templates.page(
            "collection-feed.xml", route + routes.FEED, page=route, **values, **feed._asdict()
        )
