"""From bytes to a verdict. static/verifier.js makes the same required checks in a browser."""

from typing import Any, NamedTuple, TypeVar

import msgspec

from .. import limits
from .advisories import advise
from .canonical import (
    BadJsonError,
    JsonObject,
    NotJsonError,
    compact,
    digest,
    digest_without,
    parse_and_compact,
    text_digest,
)
from .derived import derive_record
from .documents import Bundle, Record, at, kind_of
from .events import Event, Judgement, judge
from .identifiers import short_number, suffix_of
from .keys import Key, Keyring, RevokedError, UntrustedError
from .merge import CREATED, SNAPSHOT, Merged, merge, replay
from .verdict import Accepted, Check, Verdict

Shape = TypeVar("Shape", Bundle, Record)


class Passed(NamedTuple):
    accepted: Accepted
    judgements: list[Judgement]
    published: bytes

    @property
    def verdict(self) -> Verdict:
        return self.accepted.verdict


class Refused(NamedTuple):
    """A rejection, with what a caller needs to tell a stray or withheld file from a bad one."""

    verdict: Verdict
    is_json: bool
    is_other_json: bool
    revoked: bool
    claimed_kind: str | None
    claimed_suffix: str


class _FailedError(Exception):
    def __init__(self, detail: str, revoked: bool = False) -> None:
        super().__init__(detail)
        self.revoked = revoked


class _Checks:
    """The names of the checks begun so far. A failure belongs to the last one."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def begin(self, name: str) -> None:
        self.names.append(name)

    def require(self, name: str, holds: bool, detail: str) -> None:
        self.begin(name)
        _require(holds, detail)

    def passed(self) -> list[Check]:
        return [Check(name, "passed") for name in self.names]

    def failed(self, detail: str) -> Verdict:
        return Verdict("rejected", (*self.passed()[:-1], Check(self.names[-1], "failed", detail)))


def examine(data: bytes, keyring: Keyring) -> Passed | Refused:
    checks = _Checks()
    value = None
    try:
        checks.begin("json")
        value, published = parse_and_compact(data)
        checks.begin("shape")
        kind = kind_of(value)
        _require(kind is not None, "neither a Pith bundle nor a Pith record")
        if kind == "bundle":
            return _bundle(value, published, keyring, checks)
        return _record(value, keyring, checks)
    except (BadJsonError, _FailedError) as error:
        return Refused(
            checks.failed(str(error)),
            is_json=not isinstance(error, NotJsonError),
            is_other_json=checks.names[-1] == "shape" and kind_of(value) is None,
            revoked=isinstance(error, _FailedError) and error.revoked,
            claimed_kind=kind_of(value),
            claimed_suffix=_claimed_suffix(value),
        )


def _bundle(bundle: JsonObject, published: bytes, keyring: Keyring, checks: _Checks) -> Passed:
    shape = _shape(bundle, Bundle)
    _require(len(shape.events) <= limits.EVENTS, f"more than the limit of {limits.EVENTS} events")
    bundle_sha256 = digest_without(bundle, "bundle_signature")
    checks.require(
        "bundle-hash",
        shape.bundle_signature.get("bundle_sha256") == bundle_sha256,
        "the content does not match bundle_sha256, so it was changed after signing",
    )
    checks.begin("bundle-signature")
    key = _signer(keyring, bundle_sha256, shape.bundle_signature)
    _identity(bundle, checks)

    judgements = [judge(body, shape.pith_number, keyring) for body in shape.events]
    merged = merge(map(Event.of, shape.events, judgements))
    checks.begin("record-created")
    creations = _creations(merged)
    checks.begin("receipt")
    for event in creations:
        _receipt(at(event.body, "payload", "receipt"), shape.canonical_sha256, keyring)
    checks.require(
        "state-hash",
        digest_without(bundle["state"], "state_sha256") == shape.state.state_sha256,
        "the state does not match state_sha256",
    )
    checks.begin("copies")
    _bundle_copies(bundle, creations, merged)

    replayed = digest(replay(bundle, merged)) == shape.state.state_sha256
    made = (*checks.passed(), *advise(bundle, merged, replayed))
    verdict = Verdict("verified", made, shape.pith_number, key.fingerprint, replayed)
    return Passed(Accepted(bundle, verdict, merged), judgements, published)


def _record(record: JsonObject, keyring: Keyring, checks: _Checks) -> Passed:
    shape = _shape(record, Record)
    _identity(record, checks)
    checks.begin("receipt")
    key = _receipt(shape.receipt, shape.canonical_sha256, keyring)
    titles = (at(record, "paper", "title"), at(record, SNAPSHOT, "paper", "title"))
    signed_title = shape.canonical_record.metadata.title_canon_sha256
    checks.require(
        "title",
        all(isinstance(title, str) and text_digest(title) == signed_title for title in titles),
        "a copy of the title does not match the signed title hash",
    )
    checks.begin("copies")
    source = record["canonical_record"]["source"]
    _agree("source", record.get("source"), source)
    _agree("graph_snapshot.source", at(record, SNAPSHOT, "source"), source)

    # Only the rebuilt record goes on, so no unsigned field can reach a later step by accident.
    rebuilt = derive_record(record, key)
    verdict = Verdict(
        "receipt-only", tuple(checks.passed()), rebuilt["pith_number"], key.fingerprint
    )
    return Passed(Accepted(rebuilt, verdict, merge([])), [], compact(rebuilt))


def _identity(document: JsonObject, checks: _Checks) -> None:
    canonical_sha256 = digest(document["canonical_record"])
    checks.require(
        "canonical-hash",
        document["canonical_sha256"] == canonical_sha256,
        "the canonical record does not match canonical_sha256",
    )
    checks.require(
        "identifier",
        _claimed_suffix(document) == suffix_of(canonical_sha256),
        "the Pith Number is not the one that the canonical record gives",
    )


def _creations(merged: Merged) -> list[Event]:
    if creations := [event for event in merged.valid if event.type == CREATED]:
        return creations
    for event in merged.invalid:
        if event.type == CREATED:
            raise _FailedError(
                f"the record_created event is invalid: {event.judgement.problem}",
                event.judgement.revoked,
            )
    raise _FailedError("there is no record_created event")


def _receipt(receipt: Any, canonical_sha256: str, keyring: Keyring) -> Key:
    _require(
        at(receipt, "canonical_sha256") == canonical_sha256,
        "the receipt is missing or is for another record",
    )
    return _signer(keyring, canonical_sha256, receipt)


def _bundle_copies(bundle: JsonObject, creations: list[Event], merged: Merged) -> None:
    canonical = bundle["canonical_record"]
    source = canonical["source"]
    short = short_number(_claimed_suffix(bundle))
    _agree("short_pith_number", bundle.get("short_pith_number"), short)
    _agree("source", bundle.get("source"), source)
    _agree("state.pith_number", at(bundle, "state", "pith_number"), bundle["pith_number"])
    in_state = at(bundle, "state", "current", "canonical_record")
    _agree("state.current.canonical_record", in_state, canonical)
    expected = {
        "canonical_record": canonical,
        "canonical_sha256": bundle["canonical_sha256"],
        "source_kind": source["kind"],
        "source_id": source["id"],
        "source_version": source["version"],
    }
    for event in creations:
        for field, original in expected.items():
            _agree(f"record_created.{field}", at(event.body, "payload", field), original)
    for event in merged.valid:
        copy = at(event.body, "payload", SNAPSHOT, "source")
        if event.type == SNAPSHOT and copy is not None:
            _agree("graph_snapshot.source", copy, source)


def _agree(where: str, copy: Any, original: Any) -> None:
    # Python holds 1, 1.0 and true equal. Their hashes differ.
    same = copy == original and (isinstance(copy, str) or digest(copy) == digest(original))
    _require(same, f"{where} disagrees with the signed original")


def _signer(keyring: Keyring, digest_hex: str, signature: Any) -> Key:
    try:
        return keyring.signer(digest_hex, signature)
    except UntrustedError as error:
        raise _FailedError(str(error), isinstance(error, RevokedError)) from None


def _shape(value: JsonObject, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise _FailedError(str(error)[:400]) from None


def _claimed_suffix(value: Any) -> str:
    number = at(value, "pith_number")
    suffix = number.rpartition(":")[2] if isinstance(number, str) else ""
    return suffix if suffix.isascii() else ""


def _require(holds: bool, detail: str) -> None:
    if not holds:
        raise _FailedError(detail)
