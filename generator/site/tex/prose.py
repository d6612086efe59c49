"""Text from a bundle, in each form that a page needs. Text with no TeX costs next to nothing."""

from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from ...format.page.bibtex_text import escape_bibtex
from ...format.page.tex_syntax import TEX_CHARACTERS

if TYPE_CHECKING:
    from .rendering import Rendering


class Prose:
    def __init__(self, typed: str) -> None:
        self.source = " ".join(typed.split())

    def __bool__(self) -> bool:
        return bool(self.source)

    @property
    def text(self) -> str:
        rendering = _rendering(self.source)
        return rendering.text if rendering else self.source

    @property
    def unproven_text(self) -> str:
        """For where no check of pages reads it. The proof takes as long as making the text."""
        rendering = _rendering(self.source)
        return rendering.unproven_text if rendering else self.source

    @property
    def html(self) -> Markup:
        rendering = _rendering(self.source)
        return rendering.html if rendering else escape(self.source)

    traceable_html = html  # The name that the templates of 1.0 use.

    @property
    def bibtex(self) -> str:
        rendering = _rendering(self.source)
        return rendering.bibtex if rendering else escape_bibtex(self.source)


def _rendering(text: str) -> "Rendering | None":
    has_tex = "\\" in text or "$" in text or "{" in text or "`" in text or "~" in text
    if not (has_tex or "--" in text) or len(text) > TEX_CHARACTERS:
        return None
    from .rendering import rendering_of  # Slow to import, and often unused.

    return rendering_of(text)
