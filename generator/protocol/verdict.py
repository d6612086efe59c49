"""What verification returns."""

from typing import Any, Literal

from msgspec import Struct

from .canonical import JsonObject
from .events import Event, Judgement
from .merge import Merged, merge

Status = Literal["verified", "receipt-only", "rejected"]


class Check(Struct, frozen=True):
    """One named check. A `failed` one rejects the document; a `warning` does not."""

    name: str
    outcome: Literal["passed", "warning", "failed"]
    detail: str = ""


class Verdict(Struct, frozen=True):
    """The result for one document.

    `pith_number` and `key_fingerprint` are None when it is rejected. `replayed` says whether
    our merge reproduced Pith's state, and is None where there is no state.
    """

    status: Status
    checks: tuple[Check, ...]
    pith_number: str | None = None
    key_fingerprint: str | None = None
    replayed: bool | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"{c.name}: {c.detail}" for c in self.checks if c.outcome == "warning")

    @property
    def reason(self) -> str | None:
        """The failed check and its cause, if the document is rejected."""
        return next((f"{c.name}: {c.detail}" for c in self.checks if c.outcome == "failed"), None)


class Accepted(Struct, frozen=True):
    """A document that passed, with all that was learned of it."""

    document: JsonObject
    verdict: Verdict
    merged: Merged

    @classmethod
    def restore(cls, document: Any, verdict: Verdict, judgements: list[Judgement]) -> "Accepted":
        """From bytes that are known, by their hash, to have had this verdict."""
        bodies = document["events"] if verdict.status == "verified" else []
        return cls(document, verdict, merge(map(Event.of, bodies, judgements)))

    @property
    def is_bundle(self) -> bool:
        return self.verdict.status == "verified"

    @property
    def suffix(self) -> str:
        return str(self.document["pith_number"]).rpartition(":")[2]
