"""Pith Numbers and arXiv ids, as signed and as people type them.

static/identifiers.js reads the same forms.
"""

import base64
import re
from typing import NamedTuple
from urllib.parse import unquote

ORIGIN = "https://pith.science"
SHORT_LENGTH = 8
SUFFIX_LENGTH = 26

SUFFIX = "[A-Z2-7]{26}"
ARXIV_ID = r"(?:[0-9]{4}\.[0-9]{4,6}|[a-z]{1,12}(?:-[a-z]{1,8})?(?:\.[A-Za-z-]{2,12})?/[0-9]{7})"

_PITH = re.compile(
    r"(?:(?:.*/)?(?:pith|paper|pith-number)/)?(?:pith:(?:[0-9]{4}:)?)?([a-z2-7]{8,26})"
    r"(?:\.json|/.*)?"
)
_ARXIV = re.compile(
    r"(?:.*10\.48550/arxiv\.|(?:.*/)?(?:abs|pdf|html|pith)/|arxiv:)?"
    rf"({ARXIV_ID})(?:v([0-9]{{1,4}}))?(?:\.pdf|/|/integrity\.json|\[[a-z.-]+\])?"
)


class Identifier(NamedTuple):
    """Either the start of a Pith suffix, or an arXiv id with or without a version."""

    prefix: str = ""
    arxiv_id: str = ""
    version: int | None = None

    def names(self, suffix: str, arxiv_id: str, version: int) -> bool:
        if self.prefix:
            return suffix.startswith(self.prefix)
        return self.arxiv_id == arxiv_id and self.version in (None, version)

    def __str__(self) -> str:
        if self.prefix:
            return f"pith:{self.prefix}"
        return f"arXiv:{self.arxiv_id}" + (f"v{self.version}" if self.version else "")


class Selection:
    """Many identifiers, asked about one record at a time."""

    def __init__(self, identifiers: tuple[Identifier, ...]) -> None:
        self._by_start: dict[str, list[Identifier]] = {}
        for identifier in identifiers:
            start = identifier.prefix[:SHORT_LENGTH] or identifier.arxiv_id
            self._by_start.setdefault(start, []).append(identifier)

    def naming(self, suffix: str, arxiv_id: str, version: int) -> list[Identifier]:
        near = self._by_start.get(suffix[:SHORT_LENGTH], []) + self._by_start.get(arxiv_id, [])
        return [identifier for identifier in near if identifier.names(suffix, arxiv_id, version)]


def parse_identifier(typed: str) -> Identifier | None:
    """Read an arXiv id, an arXiv DOI, a Pith Number or a URL of any of them."""
    text = re.split("[?#]", "".join(unquote(typed).split()).lower())[0]
    if match := _ARXIV.fullmatch(text):
        return Identifier(arxiv_id=plain_arxiv_id(match[1]), version=int(match[2] or 0) or None)
    if match := _PITH.fullmatch(text):
        return Identifier(prefix=match[1].upper())
    return None


def plain_arxiv_id(arxiv_id: str) -> str:
    """Drop the subject class of an old id: math.GT/0309136 is math/0309136."""
    archive, slash, number = arxiv_id.partition("/")
    return f"{archive.partition('.')[0]}/{number}" if slash else arxiv_id


def suffix_of(sha256_hex: str) -> str:
    # Encoding only 16 bytes would get the last character wrong.
    return base64.b32encode(bytes.fromhex(sha256_hex)).decode()[:SUFFIX_LENGTH]


def short_number(suffix: str) -> str:
    return f"pith:{suffix[:SHORT_LENGTH]}"


def doi_of(arxiv_id: str) -> str:
    return f"10.48550/arxiv.{arxiv_id}"
