"""Rendering titles, names and abstracts that hold TeX. docs/tex.md describes the rules."""

from .escaping import escape_bibtex
from .prose import Prose

__all__ = ["Prose", "escape_bibtex"]
