"""Manuscripts as reading lists: the entries that a paper cites."""
