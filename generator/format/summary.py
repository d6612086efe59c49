"""What Pith says of a record in brief, and the words for it in lists."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from ..protocol.canonical import digest
from ..protocol.documents import text_at
from ..protocol.findings import SEVERITIES, Finding, Integrity, has_clean_run, standing
from ..protocol.merge import Merged

_REVIEW_TEXTS = (
    "pith_extraction_headline",
    "one_line_summary",
    "strongest_claim",
    "weakest_assumption",
)


class FindingsSummary(Struct, frozen=True, array_like=True):
    """What Pith says of one version of a paper."""

    integrity: Integrity = "not-checked"
    # The severity of each standing finding.
    findings: tuple[str, ...] = ()
    corrections: int = 0
    review_sha256: str = ""
    withdrawn: int = 0
    # The version and severity of each finding that stands on another version.
    elsewhere: tuple[tuple[int, str], ...] = ()

    @property
    def is_flagged(self) -> bool:
        """Whether a list must show a flag for it, which may be for another version."""
        return bool(self.findings or self.corrections or self.elsewhere)

    @property
    def label(self) -> str:
        """What a list says of the findings if none stands on any version."""
        if self.findings or self.elsewhere:
            return ""
        if self.withdrawn:
            return "No standing finding"
        return "No findings" if self.integrity == "clean" else "No signed result"


def summary_of(version: int, merged: Merged, findings: Sequence[Finding]) -> FindingsSummary:
    """Summarize a record, given its paper's findings. Of its review only a hash is kept."""
    own = [finding for finding in findings if finding.bears_on(version)]
    severities = tuple(finding.severity[:20] for finding in standing(own))
    review = [text_at(merged.snapshot, "verdict", field) for field in _REVIEW_TEXTS]
    review.append(text_at(merged.snapshot, "paper", "headline"))
    return FindingsSummary(
        integrity="findings" if severities else "clean" if has_clean_run(merged) else "not-checked",
        findings=severities,
        corrections=len(merged.current("correction")),
        review_sha256=digest(review) if any(review) else "",
        withdrawn=len(own) - len(severities),
        elsewhere=tuple(
            (finding.version, finding.severity[:20])
            for finding in standing(findings)
            if finding.version and finding.version != version
        ),
    )


def flags_of(summary: FindingsSummary) -> list[str]:
    """Return what stands, such as "1 advisory finding" and "2 critical findings in version 1"."""
    flags = _counted(summary.findings)
    if count := summary.corrections:
        flags.append(f"{count:,} correction{'s' if count > 1 else ''}")
    for version in sorted({version for version, _ in summary.elsewhere}):
        severities = (severity for other, severity in summary.elsewhere if other == version)
        flags += (f"{flag} in version {version}" for flag in _counted(severities))
    return flags


def _counted(severities: Iterable[str]) -> list[str]:
    counts = Counter(severity if severity in SEVERITIES else "" for severity in severities)
    return [
        f"{count:,} {severity + ' ' if severity else ''}finding{'s' if count > 1 else ''}"
        for severity in (*SEVERITIES, "")
        if (count := counts[severity])
    ]
