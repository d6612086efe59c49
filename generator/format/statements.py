"""What the valid events of a bundle say, as typed values for the record's page.

An audit expects these words, so a change to them needs a new `data-marks` number.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from ..protocol.canonical import JsonObject
from ..protocol.documents import at, instant, list_at, object_at, text_at
from ..protocol.events import INTEGRITY, Event
from ..protocol.findings import Finding, SeparateEvent, findings_of, integrity_of
from ..protocol.merge import KNOWN_TYPES, Merged
from ..protocol.verdict import Bundle

# Rows of a label and a value.
Fields = list[tuple[str, str]]
# Text that may hold TeX. A check takes it as typed, and a page in a form that it can draw.
Text = TypeVar("Text")

ATTESTATIONS = (
    "author_attestation",
    "replication_record",
    "citation_signature",
    "storage_attestation",
    "timestamp_anchor",
)
_REVIEW_PARTS = {
    "one_line_summary": "Summary",
    "strongest_claim": "Strongest claim",
    "weakest_assumption": "Weakest assumption",
}


class Review(NamedTuple, Generic[Text]):
    """Pith's own assessment of a paper. `models` has the role and name of each model used."""

    headline: Text
    parts: list[tuple[str, Text]]
    date: str
    models: Fields


class Claim(NamedTuple, Generic[Text]):
    """A claim that Pith extracted from a paper, with its other fields."""

    text: Text
    fields: Fields


class ShownFinding(NamedTuple):
    """An integrity finding as the page displays it."""

    severity: str
    kind: str
    date: str
    note: str
    fields: Fields
    withdrawn_on: str


class DetectorRun(NamedTuple):
    """One run of one of Pith's integrity detectors."""

    name: str
    status: str
    date: str


class ShownIntegrity(NamedTuple):
    """The integrity section of the page. `findings` are those that are not withdrawn."""

    detectors: list[DetectorRun]
    findings: list[ShownFinding]
    withdrawn: list[ShownFinding]
    clean: bool

    @property
    def result(self) -> str:
        """The sentence that sums up the section."""
        if self.findings:
            return "1 finding." if len(self.findings) == 1 else f"{len(self.findings)} findings."
        if self.withdrawn:
            return "No standing finding."
        if self.clean:
            return "No findings."
        return "No result." if self.detectors else "Not checked."


class Statement(NamedTuple):
    """A signed attestation or correction."""

    label: str
    date: str
    signer: str
    fields: Fields


class TimelineEvent(NamedTuple):
    """An event as the page lists it. `remark` says if it is superseded or of an unknown type."""

    label: str
    date: str
    signer: str
    event_id: str
    remark: str


class Statements(NamedTuple, Generic[Text]):
    """Everything that a record's page shows of a bundle's snapshot, events and proofs."""

    review: Review[Text] | None
    claims: list[Claim[Text]]
    reference_count: str
    references: list[Fields]
    integrity: ShownIntegrity
    attestations: list[Statement]
    corrections: list[Statement]
    # Each is a group of events in which one signer names the same previous event.
    equivocations: list[list[TimelineEvent]]
    timeline: list[TimelineEvent]
    # The id of each invalid event, and what is wrong with it.
    unused_events: list[tuple[str, str]]
    proofs: list[Fields]


def statements_of(
    bundle: Bundle, separate: Iterable[SeparateEvent], as_text: Callable[[str], Text]
) -> Statements[Text]:
    """Return what a bundle says, with the separate events that bear on its version.

    Each text that may hold TeX is passed through `as_text`.
    """
    merged, snapshot = bundle.merged, bundle.merged.snapshot
    count = at(snapshot, "references", "count")
    return Statements(
        review=_review(snapshot, as_text),
        claims=[_claim(item, as_text) for item in list_at(snapshot, "claims", "items")],
        reference_count=f"{count:,}" if type(count) is int and 0 < count < 10**9 else "",
        references=[fields(item) for item in list_at(snapshot, "references", "sample")],
        integrity=shown_integrity(merged, separate),
        attestations=[_statement(e) for kind in ATTESTATIONS for e in merged.current(kind)],
        corrections=[_statement(event) for event in merged.current("correction")],
        equivocations=[[_timeline_event(e, merged) for e in fork] for fork in merged.equivocations],
        timeline=[_timeline_event(event, merged) for event in merged.valid],
        unused_events=[(event.id, event.judgement.problem) for event in merged.invalid],
        proofs=[fields(proof) for proof in bundle.proofs],
    )


def moment_text(timestamp: Any) -> str:
    """Format a timestamp as "2024-02-21 09:30 UTC". Return "" for anything that is not one."""
    exact = instant(timestamp)
    return f"{exact[:10]} {exact[11:16]} UTC" if exact else ""


def fields(value: Any, *shown_elsewhere: str) -> Fields:
    """Return JSON of any shape as rows of label and text, without empty values and the keys given.

    The text is never a link and never markup.
    """
    named = value if isinstance(value, dict) else {"value": value}
    return [
        (_as_words(key).strip() or "value", item if isinstance(item, str) else _as_json(item))
        for key, item in named.items()
        if key not in shown_elsewhere and item not in (None, "", [], {})
    ]


def _as_json(value: Any) -> str:
    """Write a value as JSON, which spells each key once, so it grows no faster than the data."""
    return json.dumps(value, ensure_ascii=False)


def _label(event: Event) -> str:
    """Return an event's type in words, such as "Author attestation"."""
    name = "integrity finding" if event.type == INTEGRITY else _as_words(event.type)
    return name[0].upper() + name[1:] if name[0].isascii() else name


def _as_words(name: str) -> str:
    """Turn a name such as "ref_index" into words, cut to a length that suits a label."""
    return name[:100].replace("_", " ")


def _review(snapshot: JsonObject, as_text: Callable[[str], Text]) -> Review[Text] | None:
    verdict = object_at(snapshot, "verdict")
    headline = text_at(snapshot, "paper", "headline") or text_at(
        verdict, "pith_extraction_headline"
    )
    parts = [
        (label, as_text(text))
        for field, label in _REVIEW_PARTS.items()
        if (text := text_at(verdict, field))
    ]
    if not headline and not parts:
        return None
    date = instant(verdict.get("created_at"))[:10]
    return Review(as_text(headline), parts, date, fields(verdict.get("model_set")))


def _claim(item: Any, as_text: Callable[[str], Text]) -> Claim[Text]:
    text = text_at(item, "text")
    other_fields = fields(item, "text", "claim_id") if text else fields(item)
    return Claim(as_text(text), other_fields)


def shown_integrity(merged: Merged, separate: Iterable[SeparateEvent]) -> ShownIntegrity:
    """Return the integrity section of a record's page."""
    detectors = [
        DetectorRun(
            name=_as_words(text_at(run, "name")),
            status=text_at(run, "status"),
            date=instant(at(run, "ran_at"))[:10],
        )
        for run in list_at(merged.snapshot, "integrity", "detectors_run")
    ]
    findings = findings_of(merged, separate)
    return ShownIntegrity(
        detectors,
        findings=[_finding(finding) for finding in findings if not finding.withdrawn],
        withdrawn=[_finding(finding) for finding in findings if finding.withdrawn],
        clean=integrity_of(merged, findings) == "clean",
    )


def _finding(finding: Finding) -> ShownFinding:
    body = finding.body
    return ShownFinding(
        severity=finding.severity,
        kind=_as_words(text_at(body, "finding_type")),
        date=instant(at(body, "audited_at"))[:10],
        note=text_at(body, "note"),
        fields=fields(body, "severity", "finding_type", "audited_at", "note", "event_type"),
        withdrawn_on=finding.withdrawn_at[:10],
    )


def _statement(event: Event) -> Statement:
    date = moment_text(event.body["created_at"])
    return Statement(_label(event), date, _signer(event), fields(event.body.get("payload")))


def _timeline_event(event: Event, merged: Merged) -> TimelineEvent:
    remark = "superseded" if event.id in merged.superseded else ""
    if event.type not in KNOWN_TYPES:
        remark = "unknown type, not interpreted"
    date = moment_text(event.body["created_at"])
    return TimelineEvent(_label(event), date, _signer(event), event.id, remark)


def _signer(event: Event) -> str:
    fingerprint, name = event.signer
    return f"{name} (key {fingerprint[:8]})" if name else f"key {fingerprint[:8]}"
