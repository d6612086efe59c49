"""What a build tells its caller."""

from collections.abc import Iterable

from msgspec import Struct

from ..content.editions import Edition
from ..content.files import Notice
from ..errors import MirrorError
from ..protocol.identifiers import Selection, explain_refusal, parse_identifier

NO_BASE_URL = (
    "No base URL is set, so the feeds, the sitemap, canonical links and pith-mirrors.json "
    "are left out, and the 404 page assumes the host's root."
)


class BuildReport(Struct):
    """What a build found and did. docs/commands.md describes each field."""

    output: str
    records: int
    verified: int
    receipt_only: int
    root_digest: str
    rejected: list[Notice]
    withheld: list[Notice]
    skipped: list[Notice]
    warnings: list[Notice]
    files_verified: int
    notes: list[str] = []
    search: bool = False
    files: int = 0
    bytes: int = 0
    files_written: int = 0
    files_removed: int = 0
    not_withdrawn: list[Notice] = []


class BuildError(MirrorError):
    """A build that found its content but did not publish it. `report` says what it found."""

    def __init__(self, message: str, report: BuildReport) -> None:
        super().__init__(message)
        self.report = report


def denylist_notes(entries: Iterable[str], denied: Iterable[Edition]) -> list[str]:
    """A takedown that takes nothing down is most likely a typing error."""
    parsed = {typed: parse_identifier(typed) for typed in entries}
    selection = Selection(tuple(filter(None, parsed.values())))
    used = {item for e in denied for item in selection.naming(e.suffix, e.arxiv_id, e.version)}
    return [
        f"The denylist entry {typed!r} matches nothing in the content"
        + ("." if identifier else f": it {explain_refusal(typed)}.")
        for typed, identifier in parsed.items()
        if identifier not in used
    ]
