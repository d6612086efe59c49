"""Choosing the authors and abstract of a record's page, from Pith's file or arXiv's metadata."""

import re
from typing import NamedTuple

from ...protocol.arxiv import Supplement
from ...protocol.documents import EXCERPT_LENGTH
from ...protocol.verdict import PaperText
from ..tex import Prose
from .byline import signed_names_in

# A longer list is folded after the first few, so that a phone shows what follows it.
UNFOLDED_NAMES = 10
NAMES_ABOVE_THE_FOLD = 6

# A page cannot carry these, so a text with one could not be hashed again from the page.
_CONTROL = re.compile("[\0-\x1f\x7f\ufffe\uffff]")


class Authors(NamedTuple):
    """The authors on a record's page. `first` is in view, and `folded` is the rest, if any."""

    first: str
    folded: str
    # As typed, in arXiv's order. Empty if the names are in Pith's alphabetical order.
    byline: str = ""
    # Pith's list as well, where the byline cannot be proven to hold all of its names.
    signed: str = ""

    @property
    def typed(self) -> str:
        """The byline as typed, which an audit needs if rendering its TeX changed it, or else ""."""
        return "" if self.byline == f"{self.first} {self.folded}".strip() else self.byline


class Abstract(NamedTuple):
    """The abstract on a record's page.

    `is_whole` marks the full text from arXiv, and `is_cut` an excerpt of Pith's that stops short.
    """

    text: Prose
    is_cut: bool = False
    is_whole: bool = False

    @property
    def typed(self) -> str:
        """The whole abstract as typed, for an audit of its hash, or "" if it is shown unchanged."""
        source = self.text.source
        return source if self.is_whole and self.text.html.unescape() != source else ""


def authors_view(text: PaperText, supplement: Supplement) -> Authors:
    """Return arXiv's byline if its names are the signed ones, or else Pith's alphabetical list."""
    signed, byline = text.authors, ", ".join(supplement.byline)
    coverage = signed_names_in(byline, signed) if byline and not _CONTROL.search(byline) else "none"
    if coverage == "none":
        return Authors(*_split_at_fold(signed))
    first, folded = _split_at_fold(byline)
    return Authors(first, folded, byline, Prose(signed).text if coverage == "some" else "")


def abstract_view(text: PaperText, supplement: Supplement) -> Abstract:
    """Return the whole abstract if it is known and a page can carry it, or else Pith's excerpt."""
    whole, excerpt = supplement.abstract, text.abstract
    if whole and not _CONTROL.search(whole):
        return Abstract(Prose(whole), is_whole=True)
    return Abstract(Prose(excerpt), is_cut=len(excerpt) >= EXCERPT_LENGTH)


def _split_at_fold(typed: str) -> tuple[str, str]:
    """Return the names that are always in view and the rest, which only a long list has."""
    text = Prose(typed).text
    if text.count(", ") < UNFOLDED_NAMES:
        return text, ""
    *first, rest = text.split(", ", NAMES_ABOVE_THE_FOLD)
    return ", ".join(first) + ",", rest
