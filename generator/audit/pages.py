"""Checking a record's page by making it again, and comparing the marks of the two.

A mark is an element that shows something signed. A theme may move and restyle the marks, so the
rest of the page is not compared.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from ..format import routes
from ..protocol.arxiv import Supplement
from ..protocol.canonical import text_digest
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Bundle
from ..site.templating import Templates
from ..site.theme import MARKS, TEMPLATES, files_in, packaged
from ..site.views.common import Site
from ..site.views.history import RecordHistory
from ..site.views.record import Paper, record_view
from .faults import Cause, Fault
from .marks import PAGE_ATTRIBUTES, Mark, MarkedPage, read_page

QUOTED_CHARACTERS = 700
WORDS_BEFORE, WORDS_AFTER = 3, 6

# Our page has no <base>, which would change where every link leads.
_COMPARED_TAGS = (
    *"citation_title citation_author citation_date citation_arxiv_id citation_doi".split(),
    *"cite-as describedby item license base data-file".split(),
    *sorted(PAGE_ATTRIBUTES),
)


class ServedPage(NamedTuple):
    """A record's page as a mirror serves it, and the verified files that it must follow from."""

    data: bytes
    accepted: Accepted
    paper: Paper


class PageChecker:
    """Compares served pages with those that the packaged theme gives for the same signed files."""

    def __init__(self, keyring: Keyring) -> None:
        self._site = Site(
            name="",
            description="",
            contact="",
            base_url="",
            profile="lean",
            keys=tuple(keyring.trusted),
            pith_keys=(),
            revoked=(),
            pages=[],
            static=(),
        )

    def faults(self, page: ServedPage) -> list[Fault] | None:
        """Return a page's faults, or None if it is not marked as this release marks its own."""
        route = routes.page(page.accepted.identity.suffix)
        try:
            served = read_page(page.data)
        except ValueError as error:
            return [Fault(route, f"is not HTML: {str(error)[:200]}", Cause.ALTERED)]
        if str(MARKS) not in served.tags.get("data-marks", ()):
            return None
        problems = self.problems(served, page.accepted, page.paper)
        return [Fault(route, f"{fact}: {problem}", Cause.FALSE_PAGE) for fact, problem in problems]

    @cached_property
    def _templates(self) -> Templates:
        return Templates(files_in(packaged(TEMPLATES)), self._site)

    def problems(
        self, served: MarkedPage, accepted: Accepted, paper: Paper
    ) -> Iterator[tuple[str, str]]:
        """Yield the name of each mark or tag that a page gets wrong, and what is wrong with it."""
        found, suffix = _by_name(served), accepted.identity.suffix
        view = record_view(
            accepted,
            paper,
            self._site,
            supplement=_supplement_in(found, accepted),
            published=[(routes.bundle if isinstance(accepted, Bundle) else routes.record)(suffix)],
            older_editions=[],
        )
        _, html = self._templates.page(
            "record.html", routes.page(suffix), record=view, history=RecordHistory([], 0)
        )
        made = read_page(html)
        expected = _by_name(made)
        for name in expected | found:
            if problem := _first_problem(found.get(name, []), expected.get(name, [])):
                yield name[:40], problem
        for name in _COMPARED_TAGS:
            if served.tags.get(name) != (values := made.tags.get(name)):
                yield name, f"it should be {_quoted('; '.join(values)) if values else 'absent'}"
        [title] = made.tags["citation_title"]
        if not any(title in tab.text for tab in served.tab_titles[:1]):
            yield "tab-title", f"the page's <title> lacks the signed title, {_quoted(title)}"


def _by_name(page: MarkedPage) -> dict[str, list[Mark]]:
    """Group the marks that show anything."""
    marks: dict[str, list[Mark]] = {}
    for mark in page.marks:
        if mark.text or mark.mathml:
            marks.setdefault(mark.name, []).append(mark)
    return marks


def _supplement_in(marks: dict[str, list[Mark]], accepted: Accepted) -> Supplement:
    """Return what a page took from arXiv's metadata, less what the signed file does not confirm.

    The byline is left whole, since the page's own code compares it with the signed names.
    """

    def as_typed(name: str) -> str:
        parts = marks.get(name, [Mark(name)])
        return " ".join(parts[0].typed.split()) or " ".join(part.text for part in parts)

    abstract = as_typed("whole-abstract")
    return Supplement(
        abstract=abstract if text_digest(abstract) == accepted.identity.abstract_sha256 else "",
        byline=(as_typed("byline"),) if isinstance(accepted, Bundle) else (),
        dois=tuple(mark.text for mark in marks.get("publisher-doi", ())),
        journal_reference=as_typed("journal"),
    )


def _first_problem(found: list[Mark], expected: list[Mark]) -> str:
    """Compare the marks of one name in order. Return the first problem, or "" if there is none."""
    for mark, true_mark in zip_longest(found, expected):
        if not (mark and true_mark and mark.text == true_mark.text):
            if len(found) > len(expected):
                return f"the page shows {_quoted(mark.text)}, which the signed file does not give"
            if len(found) < len(expected):
                return f"the page lacks {_quoted(true_mark.text)}"
            return _difference(mark.text.split(), true_mark.text.split())
        if mark.is_hidden or (mark.is_folded and not true_mark.is_folded):
            return f"the page hides or obscures {_quoted(mark.text)}"
        if mark.links != true_mark.links:
            target = f"to {', '.join(true_mark.links)}" if true_mark.links else "nowhere"
            return f"the link on {_quoted(mark.text)} should lead {target}"
        if mark.mathml != true_mark.mathml:
            return f"the page draws another formula in {_quoted(mark.text)}"
    return ""


def _difference(words: list[str], true_words: list[str]) -> str:
    """Quote two texts around the first word in which they differ."""
    place = [word == true_word for word, true_word in zip_longest(words, true_words)].index(False)

    def around(text: list[str]) -> str:
        first, end = max(place - WORDS_BEFORE, 0), place + WORDS_AFTER
        opening, closing = "… " if first else "", " …" if end < len(text) else ""
        return _quoted(opening + " ".join(text[first:end]) + closing)

    return f"the page has {around(words)} where the signed file gives {around(true_words)}"


def _quoted(text: str) -> str:
    return f"“{text[:QUOTED_CHARACTERS]}{'…' if len(text) > QUOTED_CHARACTERS else ''}”"
