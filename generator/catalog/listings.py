"""Named queries that sort the catalog's records for listings, lookup, search and sitemaps."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import limits
from ..config.scope import Scope
from ..format import routes
from ..lists.watchlist import Collection
from ..protocol.identifiers import Identifier
from .queries import NEWEST_FIRST, OLDEST_FIRST, Catalog, Record
from .schema import decode_outline

_COLUMNS = "submitted_at, arxiv_id, version, suffix, iif(built = '', submitted_at, built), outline"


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


class Member(NamedTuple):
    """These sort as listings do, with the oldest submission first."""

    submitted_at: str
    arxiv_id: str
    version: int
    suffix: str
    # The time of its edition, or else of its submission.
    updated: str
    # The checksums of its outline.
    listed: bytes
    whole: bytes


class Membership(NamedTuple):
    members: list[Member]
    # The watchlist's citation keys by suffix. Each goes to the latest version that its entry names.
    keys: dict[str, str]
    # How many papers of the watchlist, or waiting in the scope, have no record.
    lacking: int


def flagged(catalog: Catalog) -> list[Member]:
    return list(_members(catalog, "flagged"))


def membership_of(catalog: Catalog, collection: Collection) -> Membership:
    members = set(_members(catalog, "true", scope=collection.scope) if collection.scope else ())
    keys: dict[str, str] = {}
    lacking = set(collection.waiting).difference(member.arxiv_id for member in members)
    for identifier, key in collection.identifiers.items():
        members.update(named := _named(catalog, identifier))
        if not named:
            lacking.add(identifier.arxiv_id or identifier.prefix)
        elif key:
            keys.setdefault(named[-1].suffix, key)
    return Membership(sorted(members), keys, len(lacking))


def _named(catalog: Catalog, identifier: Identifier) -> list[Member]:
    if prefix := identifier.prefix:
        return list(_members(catalog, "suffix BETWEEN ? AND ?", prefix, prefix + "~"))
    versions = _members(catalog, "arxiv_id = ?", identifier.arxiv_id)
    return [m for m in versions if identifier.names(m.suffix, m.arxiv_id, m.version)]


def _members(
    catalog: Catalog, condition: str, *parameters: str, scope: Scope | None = None
) -> Iterator[Member]:
    sql = f"SELECT {_COLUMNS} FROM records WHERE {condition} ORDER BY {OLDEST_FIRST}"
    for submitted_at, arxiv_id, version, suffix, updated, packed in catalog.query(sql, *parameters):
        outline = decode_outline(packed)
        if scope is None or scope.has(outline.categories, submitted_at):
            yield Member(
                submitted_at, arxiv_id, version, suffix, updated, outline.listed, outline.whole
            )


class InListing(NamedTuple):
    submitted_at: str
    arxiv_id: str
    suffix: str
    # As this record spells it.
    category: str


def in_listing(catalog: Catalog, route: str, year: str) -> list[InListing]:
    rows = catalog.query(
        f"""SELECT submitted_at, arxiv_id, suffix, category
        FROM listings JOIN records USING (suffix)
        WHERE route = ? AND year = ? ORDER BY {OLDEST_FIRST}""",
        route,
        year,
    )
    return list(map(InListing._make, rows))
