"""Comparing the names in a byline with the authors that Pith signed.

A byline is the list of authors in the paper's own order.
"""

import re
from collections import Counter
from typing import Literal

from ...protocol.arxiv import PITHS_SEPARATOR

# What may still separate two names after the list is split where Pith splits it.
_FURTHER_SEPARATOR = re.compile(r"[,;:&]|(?:^| )(?:and|for|on behalf of)(?= )| (?=et\.? ?al)")
_NUMBERED_AFFILIATION = re.compile(r"\(1\) ?[A-Z]")
_BRACKET = re.compile("([()])")


def signed_names_in(byline: str, signed_authors: str) -> Literal["all", "some", "none"]:
    """Return how many of the signed names a byline has, or "none" if it adds a name.

    Pith splits its list at every comma and sorts the pieces. Where that splits an affiliation, a
    town looks like a name, so only then may a byline have just "some" of the names.
    """
    pieces = PITHS_SEPARATOR.split(" ".join(signed_authors.split()))
    signed = _name_keys(", ".join(map(_outside_brackets, pieces)))
    in_byline = _name_keys(byline)
    if not in_byline or in_byline - signed:
        return "none"
    if in_byline == signed:
        return "all"
    has_split_brackets = any(piece.count("(") != piece.count(")") for piece in pieces)
    return "some" if has_split_brackets or _NUMBERED_AFFILIATION.search(signed_authors) else "none"


def _outside_brackets(piece: str) -> str:
    """Return the text that is not in round brackets, which need not be balanced."""
    depth, outside = 0, ""
    for part in _BRACKET.split(piece):
        if part == "(":
            depth += 1
        elif part != ")":
            outside += "" if depth else part
        elif depth:
            depth -= 1
        else:
            outside = ""  # The piece began inside a bracket.
    return outside


def _name_keys(names: str) -> Counter[str]:
    """Count the names in a list, each reduced to its letters and digits.

    They are put in lower case, since Pith may change the case.
    """
    separate_names = _FURTHER_SEPARATOR.split(" ".join(names.lower().split()))
    keys = ("".join(filter(str.isalnum, name)) for name in separate_names)
    return Counter(key for key in keys if key)
