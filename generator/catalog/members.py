"""Named queries for the records that an operator picks out: collections, and flagged papers."""

from collections.abc import Iterator
from typing import NamedTuple

from ..config.scope import Collection, Scope
from ..protocol.identifiers import Identifier
from .queries import OLDEST_FIRST, Catalog
from .schema import decode_outline

_COLUMNS = "submitted_at, arxiv_id, version, suffix, iif(built = '', submitted_at, built), outline"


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
