"""Verifying an integrity file: the findings that Pith signs one by one, apart from any bundle.

Only each event's payload is signed, so nothing else in the file is believed. A mirror's
findings.json holds such events too. static/verifier/integrity-file.js does the same in a browser.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from .. import limits
from .canonical import JsonObject, digest, with_sorted_keys
from .documents import ArxivId, at, list_at, text_at
from .events import INTEGRITY
from .findings import SeparateEvent
from .identifiers import plain_arxiv_id
from .keys import Keyring, RevokedError, UntrustedError
from .merge import Merged
from .verdict import Check, Verdict


class IntegrityFile(NamedTuple):
    """A judged integrity file. Each event stands alone, so a rejected file may have valid ones."""

    verdict: Verdict
    # The paper that the file says it is about, or "" if it names none.
    arxiv_id: str
    events: list[SeparateEvent]
    # Those that a revoked key signed, which are withheld.
    revoked: list[SeparateEvent]
    has_bad_event: bool = False


class _BadEventError(Exception):
    """An event is forged, signed by a key that is not trusted, or about another paper."""


def is_integrity_file(value: Any) -> bool:
    """Tell whether parsed JSON claims to hold signed findings. With no event, it holds none."""
    events = list_at(value, "events")
    has_envelope = any(at(event, "payload_sha256") is not None for event in events)
    return has_envelope or (bool(events) and {"arxiv_id", "integrity"} <= value.keys())


def paper_of(value: Any) -> str:
    """Return the arXiv id that a file or a payload names, or "" if that is no arXiv id."""
    try:
        return plain_arxiv_id(msgspec.convert(at(value, "arxiv_id"), ArxivId))
    except msgspec.ValidationError:
        return ""


def verify_integrity_file(value: JsonObject, keyring: Keyring) -> IntegrityFile:
    """Judge each event of a file that `is_integrity_file` accepts."""
    arxiv_id, bodies, checks = paper_of(value), value["events"], [Check("json", "passed")]
    if problem := _shape_problem(arxiv_id, bodies):
        verdict = Verdict("rejected", (*checks, Check("shape", "failed", problem)))
        return IntegrityFile(verdict, arxiv_id, [], [], has_bad_event=True)
    checks.append(Check("shape", "passed"))

    trusted, revoked, failures, warnings = [], [], [], []
    for number, body in enumerate(bodies, 1):
        try:
            event = _signed_event(body, arxiv_id, keyring)
        except _BadEventError as error:
            failures.append(f"event {number} is invalid: {error}")
            continue
        if (fingerprint := event.public_key_fingerprint) in keyring.revoked:
            revoked.append(event)
            warnings.append(f"event {number} is withheld: signed by the revoked key {fingerprint}")
            continue
        trusted.append(event)
        if event.event_type != INTEGRITY:
            warnings.append(f"event {number} is left out: its type is unknown")

    if failures or not trusted:
        verdict = Verdict(
            "rejected", (*checks, Check("events", "failed", (failures or warnings)[0]))
        )
    else:
        checks += [Check("events", "passed"), *(Check("events", "warning", w) for w in warnings)]
        verdict = Verdict("findings-only", tuple(checks), None, trusted[0].public_key_fingerprint)
    return IntegrityFile(verdict, arxiv_id, _findings(trusted), _findings(revoked), bool(failures))


def separate_events_in(merged: Merged) -> Iterator[SeparateEvent]:
    """Yield the events of a verified bundle that would be just as valid in an integrity file."""
    for event in merged.unmerged:
        if text_at(event.body, "payload", "event_type") == INTEGRITY:
            yield _kept_part(event.body, event.judgement.fingerprint)


def _shape_problem(arxiv_id: str, events: list[Any]) -> str:
    if not arxiv_id:
        return "arxiv_id is missing, or is no arXiv id"
    return f"more than the limit of {limits.EVENTS} events" if len(events) > limits.EVENTS else ""


def _signed_event(body: Any, arxiv_id: str, keyring: Keyring) -> SeparateEvent:
    """Return an event that a pinned or a revoked key signed. Raise _BadEventError for any other."""
    payload = at(body, "payload")
    if not isinstance(payload, dict) or body.get("payload_sha256") != digest(payload):
        raise _BadEventError("its content does not match its hash")
    try:
        fingerprint = keyring.signer(body["payload_sha256"], body).fingerprint
    except RevokedError as error:
        fingerprint = error.fingerprint
    except UntrustedError as error:
        raise _BadEventError(error) from None
    event = _kept_part(body, fingerprint)
    if event.event_type == INTEGRITY:
        version = payload.get("paper_version")
        if paper_of(payload) != arxiv_id:
            raise _BadEventError("it is about another paper")
        if version is not None and not (type(version) is int and 1 <= version <= 9999):
            raise _BadEventError("its paper_version is no version")
    return event


def _kept_part(body: JsonObject, fingerprint: str) -> SeparateEvent:
    """Return what is signed of an event, in one spelling for all copies of it."""
    return SeparateEvent(
        event_type=text_at(body, "payload", "event_type"),
        payload=with_sorted_keys(body["payload"]),
        payload_sha256=body["payload_sha256"],
        signature_b64=body["signature_b64"],
        public_key_fingerprint=fingerprint,
    )


def _findings(events: Iterable[SeparateEvent]) -> list[SeparateEvent]:
    return [event for event in events if event.event_type == INTEGRITY]
