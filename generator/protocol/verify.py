"""Verifying a bundle or record. static/verifier/ makes the same required checks in a browser."""

from typing import Any, TypeVar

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
    parse_compact,
    text_digest,
)
from .derived import derive_record
from .documents import BundleShape, IdentifyingShape, RecordShape, at, type_of
from .events import Event, Judgement, judge
from .identifiers import short_number, suffix_of
from .integrity_file import IntegrityFile, is_integrity_file, verify_integrity_file
from .keys import Key, Keyring, RevokedError, UnknownKeyError, UntrustedError
from .merge import CREATED, SNAPSHOT, Merged, merge, replay
from .verdict import Accepted, Bundle, Check, Identity, Receipt, Rejection, RejectionKind, Verdict

# The required checks, in the order in which they are made. The first that fails rejects.
BUNDLE_STEPS = (
    "json",
    "shape",
    "bundle-hash",
    "bundle-signature",
    "canonical-hash",
    "identifier",
    "record-created",
    "receipt",
    "state-hash",
    "copies",
)
RECORD_STEPS = ("json", "shape", "canonical-hash", "identifier", "receipt", "title", "copies")

# A mirror's other files, each by fields that it has. None has a signature over the whole.
_UNSIGNED_FILES = {
    "a record's state": {"state_type", "state_sha256", "pith_number"},
    "a record's list of events": {"event_type", "subject_pith_number"},
    "a record's graph snapshot": {"paper", "source", "claims", "verdict"},
    "an integrity report with no signed finding": {"integrity", "arxiv_id", "pith_number"},
    "a list of mirrors": {"manifest_type", "mirrors"},
    "a mirror's index": {"root_digest", "shards"},
    "a public key": {"public_key_hex", "fingerprint_sha256_hex"},
}

Shape = TypeVar("Shape", BundleShape, IdentifyingShape, RecordShape)


class _FailedError(Exception):
    """A required check failed. `step` is its name."""

    def __init__(self, step: str, detail: str, kind: RejectionKind = RejectionKind.ALTERED) -> None:
        super().__init__(detail)
        self.step = step
        self.kind = kind


def examine(data: bytes, keyring: Keyring) -> Accepted | IntegrityFile | Rejection:
    """Verify a bundle, a record or an integrity file. Bad data never raises an exception."""
    value = None
    try:
        value, published = _parse_json(data)
        match type_of(value):
            case "bundle":
                return _verify_bundle(value, published, keyring)
            case "record":
                return _verify_record(value, keyring)
        if is_integrity_file(value):
            return verify_integrity_file(value, keyring)
        raise _FailedError("shape", _describe_other_json(value), RejectionKind.OTHER_JSON)
    except _FailedError as error:
        steps = BUNDLE_STEPS if type_of(value) == "bundle" else RECORD_STEPS
        passed = _passed(steps[: steps.index(error.step)])
        return Rejection(
            Verdict("rejected", (*passed, Check(error.step, "failed", str(error)))),
            error.kind,
            claimed_type=type_of(value) or "",
            claimed_suffix=_claimed_suffix(value),
            claimed_paper=_claimed_paper(value),
        )


def examine_record(data: bytes, keyring: Keyring) -> Accepted | Rejection:
    """Verify bytes that must be a bundle or a record, and so reject an integrity file too."""
    if isinstance(result := examine(data, keyring), IntegrityFile):
        failed = Check("shape", "failed", "an integrity file, and not a bundle or a record")
        return Rejection(Verdict("rejected", (failed,)), RejectionKind.OTHER_JSON)
    return result


def rebuild_accepted(
    published: bytes, verdict: Verdict, judgements: list[Judgement], key: Key
) -> Accepted:
    """Recreate what `examine` returned for an accepted file, without checking signatures again.

    `published` is the file's compact JSON, and the other arguments are what verifying it found.
    """
    document = parse_compact(published)
    if verdict.status == "receipt-only":
        rebuilt = derive_record(document, key)
        return Receipt.of(rebuilt, compact(rebuilt), verdict)
    merged = merge(map(Event.of, document["events"], judgements))
    return Bundle.of(
        document, published=published, verdict=verdict, merged=merged, judgements=judgements
    )


def _verify_bundle(bundle: JsonObject, published: bytes, keyring: Keyring) -> Bundle:
    """Make the checks of BUNDLE_STEPS that follow parsing, and then those that only warn."""
    shape = _check_shape(bundle, BundleShape)
    if len(shape.events) > limits.EVENTS:
        detail = f"more than the limit of {limits.EVENTS} events"
        raise _FailedError("shape", detail, RejectionKind.MALFORMED)

    bundle_sha256 = digest_without(bundle, "bundle_signature")
    if shape.bundle_signature.get("bundle_sha256") != bundle_sha256:
        detail = "the content does not match bundle_sha256, so it was changed after signing"
        raise _FailedError("bundle-hash", detail)
    key = _require_signer("bundle-signature", keyring, bundle_sha256, shape.bundle_signature)
    _check_identity(bundle)

    judgements = [judge(body, bundle, keyring) for body in shape.events]
    merged = merge(map(Event.of, shape.events, judgements))
    creations = _require_creations(merged)
    for event in creations:
        _check_receipt(at(event.body, "payload", "receipt"), shape.canonical_sha256, keyring)
    if digest_without(bundle["state"], "state_sha256") != shape.state.state_sha256:
        raise _FailedError("state-hash", "the state does not match state_sha256")
    _check_copies(bundle, creations, merged)

    replayed = digest(replay(bundle, merged)) == shape.state.state_sha256
    checks = (*_passed(BUNDLE_STEPS), *advise(bundle, merged, replayed))
    verdict = Verdict("verified", checks, shape.pith_number, key.fingerprint, replayed)
    return Bundle.of(
        bundle, published=published, verdict=verdict, merged=merged, judgements=judgements
    )


def _verify_record(record: JsonObject, keyring: Keyring) -> Receipt:
    """Make the checks of RECORD_STEPS that follow parsing."""
    shape = _check_shape(record, RecordShape)
    _check_identity(record)
    key = _check_receipt(shape.receipt, shape.canonical_sha256, keyring)
    signed_title = shape.canonical_record.metadata.title_canon_sha256
    for title in (at(record, "paper", "title"), at(record, SNAPSHOT, "paper", "title")):
        if not isinstance(title, str) or text_digest(title) != signed_title:
            raise _FailedError("title", "a copy of the title does not match the signed title hash")
    source = record["canonical_record"]["source"]
    _require_same("source", record.get("source"), source)
    _require_same("graph_snapshot.source", at(record, SNAPSHOT, "source"), source)

    rebuilt = derive_record(record, key)
    checks = _passed(RECORD_STEPS)
    verdict = Verdict("receipt-only", checks, rebuilt["pith_number"], key.fingerprint)
    return Receipt.of(rebuilt, compact(rebuilt), verdict)


def _describe_other_json(value: Any) -> str:
    """Say what JSON that is neither a bundle nor a record seems to be."""
    first = value[0] if isinstance(value, list) and value else value
    for kind, fields in _UNSIGNED_FILES.items():
        if isinstance(first, dict) and fields <= first.keys():
            return (
                f"this looks like {kind}, which is not signed by itself. "
                'Check a record\'s bundle.json, which its page offers as "Signed bundle"'
            )
    return "neither a Pith bundle nor a Pith record"


def _parse_json(data: bytes) -> tuple[Any, bytes]:
    try:
        return parse_and_compact(data)
    except NotJsonError as error:
        raise _FailedError("json", str(error), RejectionKind.NOT_JSON) from None
    except BadJsonError as error:
        raise _FailedError("json", str(error), RejectionKind.MALFORMED) from None


def _check_shape(value: JsonObject, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise _FailedError("shape", str(error)[:400], RejectionKind.MALFORMED) from None


def _check_identity(document: JsonObject) -> None:
    """Check that the canonical record gives the stated hash and Pith Number."""
    canonical_sha256 = digest(document["canonical_record"])
    if document["canonical_sha256"] != canonical_sha256:
        raise _FailedError("canonical-hash", "the canonical record does not match canonical_sha256")
    if _claimed_suffix(document) != suffix_of(canonical_sha256):
        detail = "the Pith Number is not the one that the canonical record gives"
        raise _FailedError("identifier", detail)


def _require_creations(merged: Merged) -> list[Event]:
    """Return the valid `record_created` events, and fail if there are none."""
    if creations := [event for event in merged.valid if event.type == CREATED]:
        return creations
    detail, kind = "there is no record_created event", RejectionKind.UNTRUSTED
    if invalid := next((event for event in merged.invalid if event.type == CREATED), None):
        detail = f"the record_created event is invalid: {invalid.judgement.problem}"
        kind = RejectionKind.REVOKED if invalid.judgement.revoked else kind
    raise _FailedError("record-created", detail, kind)


def _check_receipt(receipt: Any, canonical_sha256: str, keyring: Keyring) -> Key:
    """Check that a receipt is for this record, and return the trusted key that signed it."""
    if at(receipt, "canonical_sha256") != canonical_sha256:
        detail = "the receipt is missing or is for another record"
        raise _FailedError("receipt", detail, RejectionKind.UNTRUSTED)
    return _require_signer("receipt", keyring, canonical_sha256, receipt)


def _check_copies(bundle: JsonObject, creations: list[Event], merged: Merged) -> None:
    """Check that each place where a bundle repeats its identity agrees with the original."""
    canonical = bundle["canonical_record"]
    source = canonical["source"]
    short = short_number(_claimed_suffix(bundle))
    _require_same("short_pith_number", bundle.get("short_pith_number"), short)
    _require_same("source", bundle.get("source"), source)
    _require_same("state.pith_number", at(bundle, "state", "pith_number"), bundle["pith_number"])
    in_state = at(bundle, "state", "current", "canonical_record")
    _require_same("state.current.canonical_record", in_state, canonical)
    expected = {
        "canonical_record": canonical,
        "canonical_sha256": bundle["canonical_sha256"],
        "source_kind": source["kind"],
        "source_id": source["id"],
        "source_version": source["version"],
    }
    for event in creations:
        for field, original in expected.items():
            _require_same(f"record_created.{field}", at(event.body, "payload", field), original)
    for event in merged.valid:
        copy = at(event.body, "payload", SNAPSHOT, "source")
        if event.type == SNAPSHOT and copy is not None:
            _require_same("graph_snapshot.source", copy, source)


def _require_same(where: str, copy: Any, original: Any) -> None:
    # Python holds 1, 1.0 and true equal. Their hashes differ.
    if copy != original or not (isinstance(copy, str) or digest(copy) == digest(original)):
        raise _FailedError("copies", f"{where} disagrees with the signed original")


def _require_signer(step: str, keyring: Keyring, digest_hex: str, signature: Any) -> Key:
    """Return the trusted key that made a signature, or fail the check named `step`."""
    try:
        return keyring.signer(digest_hex, signature)
    except RevokedError as error:
        raise _FailedError(step, str(error), RejectionKind.REVOKED) from None
    except UnknownKeyError as error:
        raise _FailedError(step, f"{error}. {error.advice}", RejectionKind.UNTRUSTED) from None
    except UntrustedError as error:
        raise _FailedError(step, str(error), RejectionKind.UNTRUSTED) from None


def _passed(steps: tuple[str, ...]) -> tuple[Check, ...]:
    return tuple(Check(step, "passed") for step in steps)


def _claimed_suffix(value: Any) -> str:
    """Return the suffix of the Pith Number that a document states, unverified, or ""."""
    number = at(value, "pith_number")
    suffix = number.rpartition(":")[2] if isinstance(number, str) else ""
    return suffix if suffix.isascii() else ""


def _claimed_paper(value: Any) -> Identity | None:
    """Return the paper that a rejected document is about, if its identifying parts hold."""
    try:
        _check_shape(value, IdentifyingShape)
        _check_identity(value)
    except _FailedError:
        return None
    return Identity.of(value)
