"""A record as a row of data, for `list`, `check`, `export` and a collection's `papers.json`."""

from typing import Literal, NamedTuple

from ..protocol.findings import Integrity


class Row(NamedTuple):
    """One record. docs/reference/commands.md describes each field."""

    id: str
    pith_number: str
    arxiv_id: str
    version: int
    title: str
    authors: str
    categories: tuple[str, ...]
    submitted_at: str
    verdict: Literal["verified", "receipt-only"]
    built_at: str | None
    integrity: Integrity
    critical: int
    advisory: int
    corrections: int
    reviewed: bool
    findings_in_other_versions: int = 0
