"""Named queries that sort the catalog's records for listings, lookup, search and sitemaps."""

from collections.abc import Iterator

from .. import limits
from ..format import routes
from .queries import NEWEST_FIRST, Catalog, Record


def listings_of(categories: tuple[str, ...]) -> dict[str, str]:
    """The routes of the categories that list a record, with their names. "" lists them all."""
    listed = categories[: limits.LISTED_CATEGORIES]
    return {"": "", **{routes.category(name): name for name in reversed(listed)}}


def listing_sizes(catalog: Catalog) -> Iterator[tuple[str, str, str, int]]:
    """The route, name, year and size of each listing, in order of route and then newest first.

    Names that differ only in letter case share a route, and so a listing.
    """
    return catalog.query(
        """SELECT route, min(category), year, count(*) FROM listings
        GROUP BY route, year ORDER BY route, year DESC"""
    )


def latest_listed(catalog: Catalog, route: str, count: int) -> list[Record]:
    rows = catalog.query(
        f"""SELECT suffix FROM listings JOIN records USING (suffix)
        WHERE route = ? ORDER BY year DESC, {NEWEST_FIRST} LIMIT ?""",
        route,
        count,
    )
    return [catalog.record(suffix) for (suffix,) in rows]


def identifiers(catalog: Catalog) -> Iterator[tuple[str, str, int]]:
    """Each record's suffix, arXiv id and version."""
    return catalog.query("SELECT suffix, arxiv_id, version FROM records")


def publisher_dois(catalog: Catalog) -> Iterator[tuple[str, str, int, str]]:
    """Likewise, with each DOI that arXiv's metadata gives it, in lower case."""
    return catalog.query(
        "SELECT suffix, arxiv_id, version, doi FROM dois JOIN records USING (suffix)"
    )


def time_number(timestamp: str) -> int:
    """The digits of a time, down to the second."""
    return int("".join(filter(str.isdigit, timestamp[:19])))


def first_submissions(catalog: Catalog) -> Iterator[int]:
    """For each paper, the earliest time that a record of it states, in order."""
    rows = catalog.query("SELECT min(submitted) FROM records GROUP BY arxiv_id ORDER BY 1")
    return (time for (time,) in rows)


def first_submitted_in(catalog: Catalog, span: range) -> list[str]:
    """The arXiv ids of the papers whose earliest time is in `span`, in that order."""
    rows = catalog.query(
        """SELECT arxiv_id, min(submitted) AS first FROM records GROUP BY arxiv_id
        HAVING first >= ? AND first < ? ORDER BY first, arxiv_id""",
        span.start,
        span.stop,
    )
    return [arxiv_id for arxiv_id, _ in rows]


def build_times(catalog: Catalog, *, skip: int, count: int) -> Iterator[tuple[str, str]]:
    """Suffixes in order, each with the time of its edition or ""."""
    sql = "SELECT suffix, built FROM records ORDER BY suffix LIMIT ? OFFSET ?"
    return catalog.query(sql, count, skip)
