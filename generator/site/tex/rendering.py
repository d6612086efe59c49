"""Rendering a text that holds TeX in each of its forms, and caching the results."""

import re
from functools import cached_property, lru_cache

from markupsafe import Markup, escape

from .bibtex import bibtex_of
from .escaping import escape_bibtex
from .flat import flattened
from .mathml import to_mathml
from .pieces import Piece, pieces_of
from .syntax import without_delimiters


class Rendering:
    """The plain, HTML and BibTeX forms of one text, each made on first use.

    A form that would be blank falls back to the source.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self._pieces = pieces_of(source)

    @cached_property
    def text(self) -> str:
        return re.sub("  +", " ", "".join(map(_flat_text, self._pieces))).strip() or self._source

    @cached_property
    def html(self) -> Markup:
        html = Markup("".join(map(_html, self._pieces)))
        return html if html.strip() else escape(self._source)

    @cached_property
    def bibtex(self) -> str:
        value = "".join(map(bibtex_of, self._pieces))
        return value if value.strip() else escape_bibtex(self._source)


# A title or a list of names is shown in many files of a site, and an abstract in few.
_SHORT_TEXT = 300
_short_rendering = lru_cache(maxsize=4096)(Rendering)
_long_rendering = lru_cache(maxsize=16)(Rendering)


def rendering_of(source: str) -> Rendering:
    """Return the rendering of a text, from a cache if it was used lately."""
    return _short_rendering(source) if len(source) < _SHORT_TEXT else _long_rendering(source)


def _html(piece: Piece) -> str:
    if piece.is_formula and (mathml := to_mathml(without_delimiters(piece.source))):
        return f'<math data-tex="{escape(piece.source)}">{mathml}</math>'
    return escape(piece.text)


def _flat_text(piece: Piece) -> str:
    text = flattened(without_delimiters(piece.source)) if piece.is_formula else None
    return piece.text if text is None else text
