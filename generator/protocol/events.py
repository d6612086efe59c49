"""Judging each event of a bundle on its own."""

from typing import Any, NamedTuple

from msgspec import Struct

from .canonical import JsonObject, digest, digest_without
from .documents import at, instant, text_at
from .keys import Keyring, RevokedError, UntrustedError


class Judgement(Struct, frozen=True, array_like=True):
    """What was found of one event. `event_id` is recomputed, never taken from the event."""

    event_id: str
    fingerprint: str = ""
    problem: str = ""
    revoked: bool = False


class Event(NamedTuple):
    body: Any
    judgement: Judgement
    id: str
    type: str
    valid: bool

    @classmethod
    def of(cls, body: Any, judgement: Judgement) -> "Event":
        event_type = text_at(body, "event_type")
        return cls(body, judgement, judgement.event_id, event_type, not judgement.problem)

    @property
    def signer(self) -> tuple[str, str]:
        # One key may sign for several parties, so a signer is a key and a name.
        return self.judgement.fingerprint, text_at(self.body, "signer", "signer_id")


def judge(body: Any, pith_number: str, keyring: Keyring) -> Judgement:
    if not isinstance(body, dict):
        return Judgement(f"sha256:{digest(body)}", problem="it is not an object")
    content_sha256 = digest_without(body, "signature", "content_sha256", "event_id")
    event_id = f"sha256:{content_sha256}"
    if body.get("content_sha256") != content_sha256 or body.get("event_id") != event_id:
        return Judgement(event_id, problem="its content does not match its hash")
    if problem := _misfit(body, pith_number):
        return Judgement(event_id, problem=problem)
    try:
        key = keyring.signer(content_sha256, body.get("signature"))
    except UntrustedError as error:
        return Judgement(event_id, problem=str(error), revoked=isinstance(error, RevokedError))
    if at(body, "signer", "public_key_fingerprint") not in (None, key.fingerprint):
        return Judgement(event_id, problem="it names a signer other than the key that signed it")
    return Judgement(event_id, key.fingerprint)


def _misfit(body: JsonObject, pith_number: str) -> str:
    if body.get("subject_pith_number") != pith_number:
        return "it is about another record"
    if not text_at(body, "event_type") or not instant(body.get("created_at")):
        return "it lacks a type or a time"
    if text_at(body, "schema_version").partition(".")[0] not in ("", "1"):
        return "its schema_version is an unknown major version"
    return ""
