"""Dividing a long list of records into pages.

In most lists the oldest submission comes first, so that a new paper changes only the last page,
and the total on the first.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from ...catalog.listings import Member
from ...format import routes
from ...system.cache import checksum

PAGE_SIZE = 100

Item = TypeVar("Item")


class ListPage(NamedTuple):
    """One page of a list of records. Pages are numbered from 1."""

    # The route of the list's first page. `own_route` is that of this page.
    route: str
    number: int
    page_count: int
    suffixes: list[str]
    # A checksum of all that the page shows of its records.
    checksum: bytes
    # The length of the whole list on its first page, and 0 on the others.
    total: int

    @property
    def own_route(self) -> str:
        return routes.numbered(self.route, self.number)


def pages_of(route: str, members: list[Member]) -> Iterator[ListPage]:
    """Yield each page of the list at `route`."""
    count = page_count(len(members))
    for number in range(1, count + 1):
        page_members = on_page(members, number)
        suffixes = [member.suffix for member in page_members]
        shown = checksum([member.listed for member in page_members])
        yield ListPage(route, number, count, suffixes, shown, len(members) if number == 1 else 0)


def page_count(size: int) -> int:
    """Return the number of pages for a list of this size. An empty list still has one."""
    return max(1, (size + PAGE_SIZE - 1) // PAGE_SIZE)


def page_at(position: int) -> int:
    """Return the number of the page that holds the item at this index."""
    return position // PAGE_SIZE + 1


def on_page(items: Sequence[Item], number: int) -> Sequence[Item]:
    """Return the items on the page of this number."""
    return items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]


def unit_name(route: str, content: object) -> str:
    """Name a unit by its route and a checksum of its content.

    The name changes when the content does, so a build renders the unit again exactly then.
    """
    return f"{route} {checksum(content).hex()}"
