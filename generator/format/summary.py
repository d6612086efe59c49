"""A short summary of a bundle's findings, corrections and review, and the flags made from it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from ..protocol.canonical import digest
from ..protocol.documents import text_at
from ..protocol.findings import Integrity, SeparateEvent, about_version, findings_of, integrity_of
from ..protocol.merge import NO_EVENTS, Merged

_REVIEW_TEXTS = (
    "pith_extraction_headline",
    "one_line_summary",
    "strongest_claim",
    "weakest_assumption",
)
SEVERITIES = ("critical", "advisory", "informational")


class FindingsSummary(Struct, frozen=True, array_like=True):
    """What Pith says of a paper, in brief. `findings` has (key, severity) for each standing one."""

    integrity: Integrity = "not-checked"
    findings: tuple[tuple[str, str], ...] = ()
    corrections: int = 0
    review_sha256: str = ""
    withdrawn: int = 0

    @property
    def is_flagged(self) -> bool:
        return bool(self.findings or self.corrections)

    @property
    def label(self) -> str:
        """What a list says of the findings if none stands, in the words of the record's page."""
        if self.findings:
            return ""
        if self.withdrawn:
            return "No standing finding"
        return "No findings" if self.integrity == "clean" else "No signed result"


def summary_of(merged: Merged, separate: Iterable[SeparateEvent] = ()) -> FindingsSummary:
    """Summarize a record's events, with the separate ones that bear on its version.

    Of its review only a hash is kept, to tell when that changes.
    """
    findings = findings_of(merged, separate)
    review = [text_at(merged.snapshot, "verdict", field) for field in _REVIEW_TEXTS]
    review.append(text_at(merged.snapshot, "paper", "headline"))
    return FindingsSummary(
        integrity=integrity_of(merged, findings),
        findings=tuple((f.key, f.severity[:20]) for f in findings if not f.withdrawn),
        corrections=len(merged.current("correction")),
        review_sha256=digest(review) if any(review) else "",
        withdrawn=sum(finding.withdrawn for finding in findings),
    )


def flags_of(summary: FindingsSummary) -> list[str]:
    """Return the counts of standing findings and corrections, such as "1 advisory finding"."""
    counts = Counter(
        f"{severity} finding" if severity in SEVERITIES else "finding"
        for _, severity in summary.findings
    )
    counts["correction"] = summary.corrections
    kinds = (*(f"{severity} finding" for severity in SEVERITIES), "finding", "correction")
    return [f"{n:,} {kind}{'s' if n > 1 else ''}" for kind in kinds if (n := counts[kind])]


def flag_text(summary: FindingsSummary) -> str:
    """Return the sentence that flags a record's page, or "" if there is nothing to flag.

    It only counts what Pith lists, and makes no judgement.
    """
    if not summary.is_flagged:
        return ""
    return f"Pith lists for this paper: {', '.join(flags_of(summary))}."


def other_version_texts(events: Sequence[SeparateEvent], own_version: int) -> list[str]:
    """Return a sentence for each other version of a paper that its separate events flag."""
    others = {event.version for event in events if event.version} - {own_version}
    return [
        f"Pith lists for version {version}: {', '.join(flags)}."
        for version in sorted(others)
        if (flags := flags_of(summary_of(NO_EVENTS, about_version(events, version))))
    ]
