"""The facts that arXiv's metadata may have added to. static/paper-facts.js expects the same.

What a page claims as the byline or the whole abstract counts only if the signed file bears it out.
"""

# ruff: noqa: RUF001
from collections.abc import Iterator

from ...protocol.canonical import text_digest
from ...protocol.documents import EXCERPT_LENGTH
from ...protocol.verdict import Accepted, Bundle
from ...site.views.paper import doi_url
from .byline import signed_names_in
from .facts import Fact
from .marks import Mark

Marks = dict[str, list[Mark]]


def proven_byline(accepted: Accepted, marks: Marks) -> str:
    """The page's byline as typed, if its names are the signed ones."""
    typed = _typed(marks, "byline") if isinstance(accepted, Bundle) else ""
    return typed if typed and signed_names_in(typed, accepted.text.authors) != "none" else ""


def paper_facts(accepted: Accepted, marks: Marks) -> Iterator[Fact]:
    yield from _author_facts(accepted, marks)
    yield from _abstract_facts(accepted, marks)
    # Nobody signed these, so only their label and the target of a link can be wrong.
    if "journal" in marks or "publisher-doi" in marks:
        yield Fact("publication-note", "Published as (arXiv’s word, unsigned)")
    for mark in marks.get("journal", ()):
        yield Fact("journal", mark.text)
    for mark in marks.get("publisher-doi", ()):
        yield Fact("publisher-doi", mark.text, doi_url(mark.text))


def _author_facts(accepted: Accepted, marks: Marks) -> Iterator[Fact]:
    signed = accepted.text.authors
    if "byline" in marks and isinstance(accepted, Bundle):
        byline = proven_byline(accepted, marks)
        yield Fact("authors-note", "Authors (the names are signed, the order is arXiv’s word):")
        yield Fact("byline", byline or signed, form="flat")
        if byline and signed_names_in(byline, signed) == "some":
            yield Fact("authors", signed, form="flat")
    elif signed.split():
        yield Fact("authors-note", "Authors, in alphabetical order (not the byline):")
        yield Fact("authors", signed, form="flat")
        if not isinstance(accepted, Bundle):
            yield Fact("authors-note", "Unverified")


def _abstract_facts(accepted: Accepted, marks: Marks) -> Iterator[Fact]:
    identity, excerpt = accepted.identity, accepted.text.abstract
    whole = _typed(marks, "whole-abstract")
    if whole and text_digest(whole) == identity.abstract_sha256:
        yield Fact("whole-abstract", whole, form="tex")
    elif excerpt.split():
        yield Fact("abstract", excerpt, form="tex")
        if not isinstance(accepted, Bundle):
            yield Fact("abstract-note", "Unverified")
        if len(excerpt) >= EXCERPT_LENGTH:
            address = f"https://arxiv.org/abs/{identity.versioned_id}"
            yield Fact("abstract-note", "Read on at arXiv", address)


def _typed(marks: Marks, name: str) -> str:
    return next((mark.typed or mark.text for mark in marks.get(name, ())), "")
