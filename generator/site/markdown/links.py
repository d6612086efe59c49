"""Resolving the links in the operator's pages, and finding the broken ones."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from ...format import routes
from .pages import Page, Reference

# Stands for the base URL where none is set. It is never contacted.
_NO_BASE_URL = "https://mirror.invalid/"


class Destination(NamedTuple):
    """The place in the site that a link leads to."""

    route: str
    fragment: str


def destination(reference: Reference, route: str, base_url: str) -> Destination | None:
    """Return where a link on the page at `route` leads, or None if that is outside the mirror."""
    base_url = base_url or _NO_BASE_URL
    with suppress(ValueError):
        if (url := urljoin(base_url + route, reference.address)).startswith(base_url):
            parts = urlsplit(url)
            path = parts.path.removeprefix(urlsplit(base_url).path)
            return Destination(unquote(path), unquote(parts.fragment))
    return None


def references_in(markup: str) -> list[Reference]:
    """Return the target of each `href` and `src` attribute in some HTML."""
    found = re.findall(r"""\s(href|src)=(["'])(.*?)\2""", markup)
    addresses = ((attribute, html.unescape(value)) for attribute, _, value in found)
    return [Reference(address, address, attribute == "src") for attribute, address in addresses]


class LinkChecker:
    """Checks links against the built site.

    `drafts` has the routes of the drafts, and `exists` tells whether the site has a file.
    """

    def __init__(
        self, pages: list[Page], drafts: Iterable[str], base_url: str, exists: Callable[[str], bool]
    ) -> None:
        self._ids = {routes.file_of(page.route): page.ids for page in pages}
        self._drafts = set(map(routes.file_of, drafts))
        self._base_url = base_url
        self._exists = exists

    def problems(self, references: list[Reference], route: str) -> Iterator[str]:
        """Yield a sentence for each broken link or image of the page at `route`."""
        for reference in dict.fromkeys(references):
            if problem := self._problem(reference, route):
                kind = "image" if reference.is_image else "link"
                yield f"the {kind} {reference.typed} {problem}."

    def _problem(self, reference: Reference, route: str) -> str:
        if not (found := destination(reference, route, self._base_url)):
            if not reference.is_image:
                return ""
            if re.match("https?:|//|data:", reference.address, re.IGNORECASE):
                return "is not on this site, so browsers will not load it"
            return "leads out of the site"
        # Hosts add the closing slash to a folder's address.
        files = routes.file_of(found.route), routes.file_of(f"{found.route}/")
        if not (file := next(filter(self._exists, files), None)):
            is_draft = self._drafts.intersection(files)
            return "leads to a draft, which is not published" if is_draft else "leads nowhere"
        if file in self._ids and found.fragment not in ("", "top", *self._ids[file]):
            return "names a heading that its page lacks"
        return ""
