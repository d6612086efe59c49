"""The values that many templates share: the site, links, records in a list, and feeds."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...catalog.queries import Record
from ...format import routes
from ...format.index import Profile
from ...format.summary import FindingsSummary, flags_of
from ...lists.collections import Collection
from ...protocol.documents import EXCERPT_LENGTH
from ...protocol.identifiers import ORIGIN
from ...protocol.keys import Key
from ...protocol.verdict import Accepted
from ...version import VERSION
from ..tex import Prose
from .categories import category_label

LISTED_AUTHORS_LENGTH = 180


class Link(NamedTuple):
    """A link within the site. `total` counts the records behind it, where a page shows that."""

    label: str
    route: str
    total: int = 0
    description: str = ""


class Site(NamedTuple):
    """What every template is given as `site`."""

    name: str
    description: str
    contact: str
    base_url: str
    profile: Profile
    keys: tuple[Key, ...]
    pith_keys: tuple[Key, ...]
    revoked: tuple[str, ...]
    pages: list[Link]
    # The names of the files in static/.
    static: tuple[str, ...]
    origin: str = ORIGIN
    version: str = VERSION
    # Those of the revoked keys that are pinned, and so are known by more than a fingerprint.
    revoked_keys: tuple[Key, ...] = ()
    # Whether words can be searched for. Identifiers can always be looked up.
    search: bool = True

    @property
    def contact_url(self) -> str:
        """The contact as a link's target, or "" if it is neither an email nor a web address."""
        if re.fullmatch(r"[\w.+-]+@[\w.-]+", self.contact):
            return f"mailto:{self.contact}"
        return self.contact if re.fullmatch(r"(https?://|mailto:)\S+", self.contact) else ""


class Listed(NamedTuple):
    """What a list of records shows of each one."""

    route: str
    pith_number: str
    arxiv: str
    title: Prose
    authors: str
    has_byline: bool
    category: str
    submitted: str
    verified: bool
    standing: FindingsSummary
    standing_label: str

    @property
    def flags(self) -> list[str]:
        return flags_of(self.standing)

    @property
    def category_label(self) -> str:
        return category_label(self.category)


def collection_links(collections: Iterable[Collection]) -> list[Link]:
    return [
        Link(item.name, routes.collection(item.slug), description=item.description)
        for item in collections
    ]


def title_of(record: Record | Accepted) -> Prose:
    """Return a record's title, or its arXiv id if the title is blank."""
    return Prose(record.text.title) or Prose(f"arXiv:{record.identity.versioned_id}")


def authors_of(record: Record) -> str:
    """Return the authors as plain text: in arXiv's order if known, or else in Pith's (A to Z)."""
    return Prose(", ".join(record.supplement.byline) or record.text.authors).text


def excerpt_of(record: Record, ellipsis: str = "…") -> str:
    """Return Pith's excerpt of the abstract, without any word or formula that its end cuts off."""
    excerpt = record.text.abstract
    if len(excerpt) < EXCERPT_LENGTH:
        return excerpt
    ends_in_formula = excerpt.count("$") % 2 == 1 and "\\" in excerpt[-80:]
    whole, _, _ = excerpt.rpartition("$" if ends_in_formula else " ")
    return f"{whole or excerpt} {ellipsis}"


def shortened(authors: str) -> str:
    """Cut a long list of authors at a comma, and end it with an ellipsis."""
    if len(authors) <= LISTED_AUTHORS_LENGTH:
        return authors
    return authors[:LISTED_AUTHORS_LENGTH].rsplit(",", 1)[0] + ", …"


def standing_label(record: Record) -> str:
    """Return what a list says of a record's findings beside its flags, which may be nothing."""
    summary = record.summary
    # A correction's flag would seem to contradict "No findings", and a receipt has its own label.
    is_corrected = summary.is_flagged and summary.integrity == "clean"
    is_bare_receipt = record.edition.verdict != "verified" and not summary.withdrawn
    return "" if is_corrected or is_bare_receipt else summary.label


def listed(record: Record) -> Listed:
    """Return what a list shows of a record."""
    edition = record.edition
    return Listed(
        route=routes.page(edition.identity.suffix),
        pith_number=edition.identity.pith_number,
        arxiv=edition.identity.versioned_id,
        title=title_of(record),
        authors=shortened(authors_of(record)),
        has_byline=bool(record.supplement.byline),
        category=edition.identity.categories[0] if edition.identity.categories else "",
        submitted=edition.identity.submitted_at[:10],
        verified=edition.verdict == "verified",
        standing=record.summary,
        standing_label=standing_label(record),
    )
