"""Showing the licence that a record names."""

import re

_CREATIVE_COMMONS = re.compile(r"https?://creativecommons\.org/licenses/([a-z-]+)/([0-9]\.[0-9])/?")
_LICENCE_NAMES = {
    "arxiv.org/licenses/nonexclusive-distrib/1.0/": "arXiv non-exclusive licence",
    "creativecommons.org/publicdomain/zero/1.0/": "CC0 1.0",
}


def licence_url(licence: str) -> str:
    """Return the licence if it is a web address that is safe to link to, or "" if not."""
    return licence if re.fullmatch(r"https?://[\w./-]+", licence, re.ASCII) else ""


def licence_name(url: str) -> str:
    """Return the short name of a well-known licence, such as "CC BY 4.0", or else its address."""
    if match := _CREATIVE_COMMONS.fullmatch(url):
        return f"CC {match[1].upper()} {match[2]}"
    return _LICENCE_NAMES.get(url.partition("://")[2], url)
