"""What the valid events of a bundle say, as typed values for the record's page.

An audit expects these words, so a change to them needs a new `data-marks` number.
"""

from typing import Any, NamedTuple

from ...format.wording import Fields, as_words, fields, moment_text
from ...protocol.canonical import JsonObject
from ...protocol.documents import at, instant, list_at, object_at, text_at
from ...protocol.events import INTEGRITY, Event
from ...protocol.merge import ATTESTATIONS, KNOWN_TYPES, Merged
from ...protocol.verdict import Bundle
from ..tex import Prose

_REVIEW_PARTS = {
    "one_line_summary": "Summary",
    "strongest_claim": "Strongest claim",
    "weakest_assumption": "Weakest assumption",
}


class Review(NamedTuple):
    """Pith's own assessment of a paper. `models` has the role and name of each model used."""

    headline: Prose
    parts: list[tuple[str, Prose]]
    date: str
    models: Fields


class Claim(NamedTuple):
    """A claim that Pith extracted from a paper, with its other fields."""

    text: Prose
    fields: Fields


class DetectorRun(NamedTuple):
    """One run of one of Pith's integrity detectors."""

    name: str
    status: str
    date: str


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


class Statements(NamedTuple):
    """Everything that a record's page shows of a bundle's snapshot, events and proofs."""

    review: Review | None
    claims: list[Claim]
    reference_count: str
    references: list[Fields]
    detectors: list[DetectorRun]
    attestations: list[Statement]
    corrections: list[Statement]
    # Each is a group of events in which one signer names the same previous event.
    equivocations: list[list[TimelineEvent]]
    timeline: list[TimelineEvent]
    # The id of each invalid event, and what is wrong with it.
    unused_events: list[tuple[str, str]]
    proofs: list[Fields]


def statements_of(bundle: Bundle) -> Statements:
    """Return what a bundle says, apart from its findings."""
    merged, snapshot = bundle.merged, bundle.merged.snapshot
    count = at(snapshot, "references", "count")
    return Statements(
        review=_review(snapshot),
        claims=[_claim(item) for item in list_at(snapshot, "claims", "items")],
        reference_count=f"{count:,}" if type(count) is int and 0 < count < 10**9 else "",
        references=[fields(item) for item in list_at(snapshot, "references", "sample")],
        detectors=list(map(_detector_run, list_at(snapshot, "integrity", "detectors_run"))),
        attestations=[_statement(e) for kind in ATTESTATIONS for e in merged.current(kind)],
        corrections=[_statement(event) for event in merged.current("correction")],
        equivocations=[[_timeline_event(e, merged) for e in fork] for fork in merged.equivocations],
        timeline=[_timeline_event(event, merged) for event in merged.valid],
        unused_events=[(event.id, event.judgement.problem) for event in merged.invalid],
        proofs=[fields(proof) for proof in bundle.proofs],
    )


def _label(event: Event) -> str:
    """Return an event's type in words, such as "Author attestation"."""
    name = "integrity finding" if event.type == INTEGRITY else as_words(event.type)
    return name[0].upper() + name[1:] if name[0].isascii() else name


def _review(snapshot: JsonObject) -> Review | None:
    verdict = object_at(snapshot, "verdict")
    headline = text_at(snapshot, "paper", "headline") or text_at(
        verdict, "pith_extraction_headline"
    )
    parts = [
        (label, Prose(text))
        for field, label in _REVIEW_PARTS.items()
        if (text := text_at(verdict, field))
    ]
    if not headline and not parts:
        return None
    date = instant(verdict.get("created_at"))[:10]
    return Review(Prose(headline), parts, date, fields(verdict.get("model_set")))


def _claim(item: Any) -> Claim:
    text = text_at(item, "text")
    other_fields = fields(item, "text", "claim_id") if text else fields(item)
    return Claim(Prose(text), other_fields)


def _detector_run(run: Any) -> DetectorRun:
    date = instant(at(run, "ran_at"))[:10]
    return DetectorRun(as_words(text_at(run, "name")), text_at(run, "status"), date)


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
