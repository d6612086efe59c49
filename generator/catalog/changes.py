"""What changed in the catalog since some earlier moment."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct


class Revision(NamedTuple):
    """A moment of one catalog. A catalog that starts anew has another origin."""

    origin: bytes
    number: int


class Outline(Struct, frozen=True, array_like=True):
    """Enough of a record to tell which files show it, even once it is gone."""

    suffix: str
    arxiv_id: str
    submitted_at: str
    categories: tuple[str, ...]
    dois: tuple[str, ...]
    # Checksums of all that the record's own files show, and of all that a list shows of it.
    whole: bytes
    listed: bytes


class Update(NamedTuple):
    before: Outline
    after: Outline


class Changes(NamedTuple):
    added: list[Outline]
    updated: list[Update]
    removed: list[Outline]

    def outlines(self) -> Iterator[Outline]:
        """Each changed record, as it was and as it is."""
        yield from self.added
        yield from (outline for update in self.updated for outline in update)
        yield from self.removed

    def listed(self) -> Iterator[Outline]:
        """Likewise, less the updates that no list of records shows."""
        seen = [update for update in self.updated if update.before.listed != update.after.listed]
        return self._replace(updated=seen).outlines()
