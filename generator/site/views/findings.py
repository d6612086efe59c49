"""A paper's findings, as the page of one of its records shows them."""

from collections.abc import Sequence
from typing import NamedTuple

from ...format import routes
from ...format.summary import flags_of, summary_of
from ...format.wording import Fields, as_words, fields
from ...protocol.documents import at, instant, text_at
from ...protocol.findings import SEVERITIES, Finding
from ...protocol.verdict import Accepted, Identity


class ShownFinding(NamedTuple):
    """One finding. `fields` are its other signed fields, which the page folds away."""

    severity: str
    # The severity if it is a known one, and so may be used as a class, or else "".
    known_severity: str
    # Which reference it is about, or else its type.
    subject: str
    version: int | None
    # The page of its version, if that is another record which the mirror holds.
    route: str
    date: str
    note: str
    excerpt: str
    withdrawn_on: str
    fields: Fields


class ShownFindings(NamedTuple):
    """What Pith has against a paper. `own` stand on the page's version, and `others` on another."""

    # All that stands, as in ["1 critical finding", "1 correction"].
    flags: list[str]
    own: list[ShownFinding]
    others: list[ShownFinding]
    withdrawn: list[ShownFinding]
    has_own_withdrawn: bool
    # Detectors ran on the page's version, and nothing stands on it.
    is_clean: bool

    @property
    def is_critical(self) -> bool:
        return any(finding.severity == "critical" for finding in self.own + self.others)


def findings_view(
    accepted: Accepted, findings: Sequence[Finding], versions: Sequence[Identity]
) -> ShownFindings:
    """Sort a paper's findings for one record's page, the gravest first. `versions` are held."""
    version = accepted.identity.version
    summary = summary_of(version, accepted.merged, findings)
    view = ShownFindings(
        flags_of(summary), [], [], [], summary.withdrawn > 0, summary.integrity == "clean"
    )
    pages = {held.version: routes.page(held.suffix) for held in versions if held.version != version}
    for finding in sorted(findings, key=lambda f: (-f.gravity, f.version or 0, f.ref_index or 0)):
        standing = view.own if finding.bears_on(version) else view.others
        shown = _shown(finding, pages.get(finding.version or 0, ""))
        (view.withdrawn if finding.withdrawn else standing).append(shown)
    return view


def _shown(finding: Finding, route: str) -> ShownFinding:
    body, index = finding.body, finding.ref_index
    kind = as_words(text_at(body, "finding_type")).capitalize()
    evidence = fields(at(body, "evidence"))
    return ShownFinding(
        severity=finding.severity,
        known_severity=finding.severity if finding.severity in SEVERITIES else "",
        subject=kind if index is None else f"Reference {index}",
        version=finding.version,
        route=route,
        date=(instant(at(body, "audited_at")) or finding.time)[:10],
        note=finding.note,
        excerpt=finding.excerpt,
        withdrawn_on=finding.withdrawn_at[:10],
        fields=fields(body, "evidence", *_shown_elsewhere(finding))
        + [(f"evidence: {label}", text) for label, text in evidence],
    )


def _shown_elsewhere(finding: Finding) -> list[str]:
    """Return the fields that a finding's own lines show. One of an odd type is not among them."""
    lines = {
        "severity": finding.severity,
        "ref_index": finding.ref_index,
        "paper_version": finding.version,
        "note": finding.note,
        "snippet": finding.excerpt,
    }
    return [name for name, value in lines.items() if at(finding.body, name) == value]
