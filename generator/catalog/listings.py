"""Queries that sort the records for listings, collections, lookup, search and sitemaps."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from .. import limits
from ..format import routes
from ..lists.collections import Collection
from ..protocol.arxiv import Supplement
from ..protocol.identifiers import Identifier
from ..protocol.verdict import Identity
from .queries import NEWEST_FIRST, OLDEST_FIRST, Catalog
from .schema import decode_record_stamp, decode_supplement


def listings_of(categories: tuple[str, ...]) -> dict[str, str]:
    """Map the route of each listing that shows a record to its category's name.

    The empty route stands for the listing of all records.
    """
    listed = categories[: limits.LISTED_CATEGORIES]
    return {"": "", **{routes.category(name): name for name in reversed(listed)}}


def listing_sizes(catalog: Catalog) -> Iterator[tuple[str, str, str, int]]:
    """Yield the route, name, year and size of each listing, by route and then newest first.

    Names that differ only in letter case share a route, and so a listing.
    """
    return catalog.query(
        """SELECT route, min(category), year, count(*) FROM listings
        GROUP BY route, year ORDER BY route, year DESC"""
    )


def latest_listed(catalog: Catalog, route: str, count: int) -> list[str]:
    """Return the suffixes of the `count` most recently submitted records in a listing."""
    rows = catalog.query(
        f"""SELECT suffix FROM listings JOIN records USING (suffix)
        WHERE route = ? ORDER BY year DESC, {NEWEST_FIRST} LIMIT ?""",
        route,
        count,
    )
    return [suffix for (suffix,) in rows]


def identifiers(catalog: Catalog) -> Iterator[tuple[str, str, int]]:
    """Yield each record's suffix, arXiv id and version."""
    return catalog.query("SELECT suffix, arxiv_id, version FROM records")


def publisher_dois(catalog: Catalog) -> Iterator[tuple[str, str, int, str]]:
    """Yield a record's suffix, arXiv id, version and DOI, for each DOI in arXiv's metadata.

    The DOIs are in lower case.
    """
    return catalog.query(
        "SELECT suffix, arxiv_id, version, doi FROM dois JOIN records USING (suffix)"
    )


def has_arxiv_metadata(catalog: Catalog) -> bool:
    """Return whether arXiv's metadata adds anything to any published record."""
    sql = "SELECT 1 FROM records WHERE supplement != ? LIMIT 1"
    return any(catalog.query(sql, msgspec.msgpack.encode(Supplement())))


def time_number(timestamp: str) -> int:
    """Turn a time into a number that sorts as it does, such as 20260517235814."""
    return int("".join(filter(str.isdigit, timestamp[:19])))


def first_submissions(catalog: Catalog) -> Iterator[int]:
    """Yield each paper's earliest time of submission, as a `time_number`, in rising order."""
    rows = catalog.query("SELECT min(submitted) FROM records GROUP BY arxiv_id ORDER BY 1")
    return (time for (time,) in rows)


def first_submitted_in(catalog: Catalog, span: range) -> list[str]:
    """Return the arXiv ids of the papers whose earliest time is in `span`, oldest first."""
    rows = catalog.query(
        """SELECT arxiv_id, min(submitted) AS first FROM records GROUP BY arxiv_id
        HAVING first >= ? AND first < ? ORDER BY first, arxiv_id""",
        span.start,
        span.stop,
    )
    return [arxiv_id for arxiv_id, _ in rows]


def build_times(catalog: Catalog, *, skip: int, count: int) -> Iterator[tuple[str, str]]:
    """Yield one page of suffixes in order, each with the time of its edition or ""."""
    sql = "SELECT suffix, built FROM records ORDER BY suffix LIMIT ? OFFSET ?"
    return catalog.query(sql, count, skip)


class Member(NamedTuple):
    """A record in a list. It holds little, since a list may have every record of a mirror."""

    suffix: str
    # The time of its edition, or else of its submission.
    updated: str
    # The two checksums of its RecordStamp: of what a list shows, and of what its own files show.
    listed: bytes
    whole: bytes


class Membership(NamedTuple):
    """The records of a collection, with what its watchlist says about them."""

    members: list[Member]
    # The watchlist's citation keys by suffix. Each goes to the latest version that its entry names.
    keys: dict[str, str]
    # The watchlist's author fields by suffix, for every version that an entry names.
    authors: dict[str, str]
    # How many papers of the watchlist, or waiting in the scope, have no record.
    lacking: int


def in_listing(catalog: Catalog, route: str, year: str) -> list[Identity]:
    """Return the records of one year of a listing, oldest first."""
    condition = "suffix IN (SELECT suffix FROM listings WHERE route = ? AND year = ?)"
    return [identity for identity, _ in _oldest_first(catalog, condition, route, year)]


class IntegrityCounts(NamedTuple):
    """How many records are flagged, and what is known of the others. Each counts once."""

    flagged: int
    clean: int
    no_result: int
    only_withdrawn: int


def integrity_counts(catalog: Catalog) -> IntegrityCounts:
    [(records, flagged, withdrawn, clean)] = catalog.query(
        """SELECT count(*), total(flagged), total(withdrawn AND NOT flagged),
        total(integrity = 'clean' AND NOT withdrawn AND NOT flagged) FROM records"""
    )
    no_result = records - flagged - withdrawn - clean
    return IntegrityCounts(int(flagged), int(clean), int(no_result), int(withdrawn))


def flagged(catalog: Catalog) -> list[Member]:
    """Return the records with a standing finding or a correction, oldest first."""
    return [member for _, member in _oldest_first(catalog, "flagged")]


def of_papers_with_findings(catalog: Catalog) -> set[str]:
    """Return the suffixes of the records whose paper has any finding, even a withdrawn one."""
    return {
        suffix for (suffix,) in catalog.query("SELECT suffix FROM records WHERE summary NOTNULL")
    }


def with_byline(catalog: Catalog) -> set[str]:
    """Return the suffixes of the records whose order of authors is known from arXiv's metadata."""
    rows = catalog.query("SELECT suffix, supplement FROM records")
    return {suffix for suffix, packed in rows if decode_supplement(packed).byline}


def named_by(catalog: Catalog, identifier: Identifier) -> list[Identity]:
    """Return the published records that an identifier matches, oldest first."""
    if prefix := identifier.prefix:
        found = _oldest_first(catalog, "suffix BETWEEN ? AND ?", prefix, prefix + "~")
    else:
        found = _oldest_first(catalog, "arxiv_id = ?", identifier.arxiv_id)
    return [paper for paper, _ in found if identifier.version in (None, paper.version)]


def membership_of(catalog: Catalog, collection: Collection) -> Membership:
    """Find the records that a collection's watchlist names or its scope covers, oldest first."""
    named: set[str] = set()
    keys: dict[str, str] = {}
    authors: dict[str, str] = {}
    lacking = set()
    for identifier, key in collection.watchlist.identifiers.items():
        papers = named_by(catalog, identifier)
        named.update(paper.suffix for paper in papers)
        if listed := collection.watchlist.authors.get(identifier):
            authors.update((paper.suffix, listed) for paper in papers)
        if not papers:
            lacking.add(identifier.arxiv_id or identifier.prefix)
        elif key:
            keys.setdefault(papers[-1].suffix, key)
    if not (scope := collection.scope):
        is_named = "suffix IN (SELECT value FROM json_each(?))"
        found = _oldest_first(catalog, is_named, json.dumps(list(named)))
        return Membership([member for _, member in found], keys, authors, len(lacking))
    members, waiting = [], set[str]().union(*(group.ids for group in collection.waiting))
    for paper, member in _oldest_first(catalog, "true"):
        if is_in_scope := scope.has(paper.categories, paper.submitted_at):
            waiting.discard(paper.arxiv_id)
        if is_in_scope or paper.suffix in named:
            members.append(member)
    return Membership(members, keys, authors, len(waiting) + len(lacking - waiting))


def _oldest_first(
    catalog: Catalog, condition: str, *parameters: str
) -> Iterator[tuple[Identity, Member]]:
    """Yield the records that meet an SQL condition, in order of submission."""
    sql = f"""SELECT record_stamp, iif(built = '', submitted_at, built) FROM records
        WHERE {condition} ORDER BY {OLDEST_FIRST}"""
    for packed, updated in catalog.query(sql, *parameters):
        record_stamp = decode_record_stamp(packed)
        yield (
            record_stamp.identity,
            Member(record_stamp.identity.suffix, updated, record_stamp.listed, record_stamp.whole),
        )
