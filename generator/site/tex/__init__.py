"""Rendering titles, names and abstracts that hold TeX."""

from .escaping import escape_bibtex
from .prose import Prose

__all__ = ["Prose", "escape_bibtex"]
