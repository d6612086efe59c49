"""`Prose`, which gives a text from a bundle as HTML, as plain text and as BibTeX."""

from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from .escaping import escape_bibtex
from .syntax import TEX_CHARACTERS

if TYPE_CHECKING:
    from .rendering import Rendering


class Prose:
    """A title, name or abstract that may hold TeX. One with no TeX costs next to nothing."""

    def __init__(self, typed: str) -> None:
        self.source = " ".join(typed.split())

    def __bool__(self) -> bool:
        return bool(self.source)

    @property
    def text(self) -> str:
        """The plain text, with its formulas on one line."""
        rendering = _rendering(self.source)
        return rendering.text if rendering else self.source

    @property
    def html(self) -> Markup:
        """The text as HTML, with MathML for its formulas."""
        rendering = _rendering(self.source)
        return rendering.html if rendering else escape(self.source)

    @property
    def bibtex(self) -> str:
        """The text as the value of a BibTeX field."""
        rendering = _rendering(self.source)
        return rendering.bibtex if rendering else escape_bibtex(self.source)


def _rendering(text: str) -> "Rendering | None":
    """Return the rendering of a text, or None if it has no TeX or is too long to render."""
    has_tex = "\\" in text or "$" in text or "{" in text or "`" in text or "~" in text
    if not (has_tex or "--" in text) or len(text) > TEX_CHARACTERS:
        return None
    from .rendering import rendering_of  # Slow to import, and often unused.

    return rendering_of(text)
