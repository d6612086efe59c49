"""Pith Numbers and arXiv ids, as signed and as people type them.

static/lookup/identifiers.js reads the same forms.
"""

import base64
import re
from typing import NamedTuple

from .grammar import YEAR_MONTH, recognise

ORIGIN = "https://pith.science"
SHORT_LENGTH = 8
SUFFIX_LENGTH = 26

SUFFIX = "[A-Z2-7]{26}"
ARXIV_ID = r"(?:[0-9]{4}\.[0-9]{4,6}|[a-z]{1,12}(?:-[a-z]{1,8})?(?:\.[A-Za-z-]{2,12})?/[0-9]{7})"

_PREFIX = re.compile("[A-Z2-7]{8,26}")
# Ids have had five digits after the full stop since January 2015, and began in April 2007.
_LOST_ZERO = re.compile(
    rf"^(?=1[5-9]|[2-9]){YEAR_MONTH}\.(?=[0-9]{{4}}$)|^(?=[7-9](?:0[1-9]|1[0-2])\.[0-9]{{4}}$)"
)


class Identifier(NamedTuple):
    """Either the start of a Pith suffix, or an arXiv id with or without a version."""

    prefix: str = ""
    arxiv_id: str = ""
    version: int | None = None

    def names(self, suffix: str, arxiv_id: str, version: int) -> bool:
        """Say whether this identifier matches the record with this suffix, id and version."""
        if self.prefix:
            return suffix.startswith(self.prefix)
        return self.arxiv_id == arxiv_id and self.version in (None, version)

    def __str__(self) -> str:
        if self.prefix:
            return f"pith:{self.prefix}"
        return f"arXiv:{self.arxiv_id}" + (f"v{self.version}" if self.version else "")


class Selection:
    """A set of identifiers, indexed to find quickly those that match a record."""

    def __init__(self, identifiers: tuple[Identifier, ...]) -> None:
        self._by_start: dict[str, list[Identifier]] = {}
        for identifier in identifiers:
            start = identifier.prefix[:SHORT_LENGTH] or identifier.arxiv_id
            self._by_start.setdefault(start, []).append(identifier)

    def naming(self, suffix: str, arxiv_id: str, version: int) -> list[Identifier]:
        """Return the identifiers that match the record with this suffix, id and version."""
        near = self._by_start.get(suffix[:SHORT_LENGTH], []) + self._by_start.get(arxiv_id, [])
        return [identifier for identifier in near if identifier.names(suffix, arxiv_id, version)]


def parse_identifier(typed: str) -> Identifier | None:
    """Parse an arXiv id, an arXiv DOI, a Pith Number or a URL of any of them, or return None."""
    reading = recognise(typed)
    if reading and reading.kind == "arxiv":
        arxiv_id = _LOST_ZERO.sub(r"\g<0>0", reading.text)
        if re.fullmatch(ARXIV_ID, arxiv_id):
            return Identifier(arxiv_id=plain_arxiv_id(arxiv_id), version=reading.version)
    if reading and reading.kind == "pith" and _PREFIX.fullmatch(reading.text):
        return Identifier(prefix=reading.text)
    return None


def explain_refusal(typed: str) -> str:
    """Say why a text is not an identifier, and what would work.

    The result is the rest of a sentence whose subject is the text, such as "is not a whole arXiv
    id".
    """
    reading = recognise(typed)
    if not reading or not reading.is_certain:
        return "is not a Pith Number, an arXiv id, an arXiv DOI or a URL of one"
    return {
        "arxiv": "is not a whole arXiv id, which looks like 2402.13499, 0704.0001 or "
        "hep-th/9807195",
        "pith": "is not a Pith Number, which has 8 to 26 of the letters A to Z and digits 2 to 7",
        "doi": "is a publisher's DOI, which Pith's records do not hold: give the paper's arXiv id",
    }[reading.kind]


def plain_arxiv_id(arxiv_id: str) -> str:
    """Drop the subject class of an old id: math.GT/0309136 is math/0309136."""
    archive, slash, number = arxiv_id.partition("/")
    return f"{archive.partition('.')[0]}/{number}" if slash else arxiv_id


def suffix_of(sha256_hex: str) -> str:
    """Return the last part of a Pith Number: the first 26 characters of a hash in base32."""
    # Encoding only 16 bytes would get the last character wrong.
    return base64.b32encode(bytes.fromhex(sha256_hex)).decode()[:SUFFIX_LENGTH]


def short_number(suffix: str) -> str:
    """Return the short form of a Pith Number, such as pith:K3Q7ZJ2M."""
    return f"pith:{suffix[:SHORT_LENGTH]}"


def doi_of(arxiv_id: str) -> str:
    """Return the DOI that arXiv gives a paper."""
    return f"10.48550/arxiv.{arxiv_id}"
