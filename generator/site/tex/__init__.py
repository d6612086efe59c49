"""Titles, names and abstracts with TeX in them. docs/tex.md describes the rules."""

from ...format.page.bibtex_text import escape_bibtex
from .prose import Prose

__all__ = ["Prose", "escape_bibtex"]
