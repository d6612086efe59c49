"""What a build tells its caller."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from ..catalog.denylist import Denylist
from ..catalog.queries import Totals
from ..config.settings import HostKind
from ..errors import ConfigError, MirrorError, Notice
from ..protocol.identifiers import explain_refusal, parse_identifier
from ..protocol.verdict import Identity

NO_BASE_URL = (
    "No base URL is set, so the feeds, the sitemap, canonical links and pith-mirrors.json "
    "are left out, and the 404 page assumes the host's root."
)

# A build warns once the site reaches this share of a host's limit.
WARNING_SHARE = 0.8

_FILE_LIMITS = {"cloudflare-pages": 20_000, "cloudflare-pages-paid": 100_000}
_BYTE_LIMITS = {"github-pages": 1_000_000_000}


class BuildReport(Struct):
    """What a build found and did. docs/reference/commands.md describes each field."""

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
    # Those of `notes` that follow from the operator's own settings, and so recur on every build.
    routine_notes: list[str] = []

    def note_routine(self, *notes: str) -> None:
        self.notes += notes
        self.routine_notes += notes


class BuildError(MirrorError):
    """A build that found its content but did not publish it. `report` says what it found."""

    def __init__(self, message: str, report: BuildReport) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[type["BuildError"], tuple[str, BuildReport]]:
        return type(self), (str(self), self.report)


class BuildConfigError(BuildError, ConfigError):
    """A build that found its content, and then met a wrong setting."""


def note_unused_denylist_entries(
    report: BuildReport, configured: Iterable[str], denylist: Denylist, denied: Iterable[Identity]
) -> None:
    """Add a note for each entry of the denylist, or of its setting, that matches no record.

    That is routine for a paper which was never fetched, but not for what is no identifier.
    """
    note = "The denylist entry {!r} matches nothing in the content"
    used = {item for e in denied for item in denylist.naming(e.suffix, e.arxiv_id, e.version)}
    typed_as = {parse_identifier(typed): typed for typed in configured}
    for identifier in denylist.identifiers:
        if identifier not in used:
            report.note_routine(f"{note.format(typed_as.get(identifier, str(identifier)))}.")
    unread = (typed for typed in configured if not parse_identifier(typed))
    report.notes += [f"{note.format(typed)}: it {explain_refusal(typed)}." for typed in unread]
    report.notes += [f"{n.path} takes nothing down: {n.reason}." for n in denylist.unread]


def host_warnings(host: HostKind, files: int, size: int) -> list[str]:
    """Return a warning for each limit of the host that the site nears or exceeds."""
    return [
        f"The site {'is past' if used > limit else 'nears'} the limit of {host}: "
        f"{used:,} of {limit:,} {unit}. "
        'Set profile = "lean", turn search off, mirror fewer records or change host.'
        for used, limit, unit in (
            (files, _FILE_LIMITS.get(host), "files"),
            (size, _BYTE_LIMITS.get(host), "bytes"),
        )
        if limit and used >= WARNING_SHARE * limit
    ]


class Built(NamedTuple):
    """A build's report, with what other commands need to know of that build."""

    report: BuildReport
    # For each denylisted or revoked file, its record's suffix and a notice.
    withheld: list[tuple[str, Notice]]
    denylist: Denylist
    # If the content holds no record, the suffixes of those whose removal the log has.
    removed: set[str]
    totals: Totals
    # Why the content may not be published, or "".
    refusal: str
    # The published checkpoint if that log must stay as it is, and otherwise None. It is empty
    # where that log has no checkpoint that can be read.
    kept_checkpoint: bytes | None
