"""Auditing one paper: its signed files, and every file that must follow from them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future

from msgspec.structs import replace

from ..content.editions import edition_of, entry_of
from ..format import routes
from ..format.endpoints import INTEGRITY_SCHEMA, integrity_file, record_files
from ..format.index import Entry, OlderEdition, Profile
from ..protocol.canonical import digest, parse, sha256
from ..protocol.documents import at, instant, list_at, object_at
from ..protocol.findings import SeparateEvent, findings_of
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Bundle, Rejection, RejectionKind
from ..protocol.verify import examine_record
from ..remote.errors import MissingError, SourceError
from ..remote.findings import read_mirrored_findings
from ..remote.mirror import document_route
from ..remote.reader import Reader
from ..site.views.record import Paper
from .faults import Cause, Fault, fault_of
from .pages import ServedPage

_ENDPOINTS = (
    routes.bundle,
    routes.well_known,
    routes.state,
    routes.record,
    routes.events,
    routes.graph,
)


class Inspector:
    """Checks records against a mirror's index, and appends what is wrong to `faults`."""

    def __init__(
        self,
        reader: Reader,
        keyring: Keyring,
        profile: Profile,
        faults: list[Fault],
        check_pages: Callable[[list[ServedPage]], Future[list[list[Fault] | None]]],
    ) -> None:
        self._reader = reader
        self._keyring = keyring
        self._profile = profile
        self._faults = faults
        self._check_pages = check_pages
        self.newest_built_at: str | None = None
        self.marked_pages = 0
        self.unmarked_pages: list[str] = []

    async def inspect(self, versions: list[Entry]) -> None:
        """Check each version of a paper: its signed file, endpoints, older editions and page."""
        versions = sorted(versions, key=lambda entry: (entry.version, entry.id))
        held = []
        for entry in versions:
            if accepted := await self.verified(entry):
                held.append(accepted)
                await self._inspect_endpoints(entry, accepted)
                for older in entry.editions:
                    await self._inspect_older(entry, older)
        # What follows speaks of all the paper's files, so it cannot be made without one of them.
        events = await self._verified_findings(versions)
        if events is None or len(held) < len(versions):
            return
        findings = findings_of([(one.identity.version, one.merged) for one in held], events)
        paper = Paper([accepted.identity for accepted in held], events, findings)
        await self._inspect_integrity_file(held, paper)
        for accepted in held:
            await self._inspect_page(accepted, paper)

    async def verified(self, entry: Entry) -> Accepted | None:
        """Return a record's signed file if it verifies, and compare it with its entry."""
        route = document_route(entry)
        data, accepted = await self._examine(route, entry.id)
        if not accepted:
            return None
        edition = edition_of(accepted)
        self.newest_built_at = max(self.newest_built_at, edition.built_at, key=instant)
        others = {"editions": entry.editions, "findings_sha256": entry.findings_sha256}
        if replace(entry_of(edition), sha256=sha256(data), **others) != entry:
            problem = "is signed, but is not the file that the index describes"
            self._faults.append(Fault(route, problem, Cause.OUT_OF_STEP))
        elif not isinstance(accepted, Bundle) and _has_extras(data, accepted):
            problem = "carries unsigned claims that a build would have left out"
            self._faults.append(Fault(route, problem, Cause.ALTERED))
        return accepted

    async def _inspect_endpoints(self, entry: Entry, accepted: Accepted) -> None:
        """Compare a record's JSON files with those that its signed file gives.

        The index says which files must be there. Any other that is there must be true too.
        """
        true_files, required = record_files(accepted, "full"), record_files(accepted, self._profile)
        for route in (route_of(entry.id) for route_of in _ENDPOINTS):
            if route != document_route(entry):
                await self._compare(route, true_files.get(route), is_required=route in required)

    async def _inspect_integrity_file(self, held: list[Accepted], paper: Paper) -> None:
        with_block = [one for one in held if object_at(one.merged.snapshot, "integrity")]
        true_file = None
        if with_block or paper.events:
            giver = (with_block or held)[-1]
            true_file = integrity_file(giver, paper.events, paper.findings, self._keyring.trusted)
        is_required = bool(paper.events or (with_block and self._profile == "full"))
        route = routes.integrity(held[0].identity.arxiv_id)
        await self._compare(route, true_file, is_required=is_required)

    async def _compare(self, route: str, true_file: bytes | None, *, is_required: bool) -> None:
        """Note a fault unless a JSON file is the true one, or is absent and may be."""
        if (found := await self._read(route, is_required)) is None:
            return
        if true_file is None:
            problem = "is served, though the record's signed file gives no such file"
            self._faults.append(Fault(route, problem, Cause.UNLISTED))
        elif not _same_value(found, true_file):
            problem = "does not agree with the signed bundle"
            self._faults.append(Fault(route, problem, Cause.OUT_OF_STEP))

    async def _verified_findings(self, versions: list[Entry]) -> list[SeparateEvent] | None:
        """Return the events in the findings.json that the index names, or None after a fault."""
        arxiv_id, listed = versions[0].arxiv_id, versions[0].findings_sha256
        if any(entry.findings_sha256 != listed for entry in versions):
            problem = f"the versions of arXiv:{arxiv_id} do not name the same findings.json"
            self._faults.append(Fault(routes.INDEX, problem, Cause.ALTERED))
            return None
        if not listed:
            return []
        try:
            findings = await read_mirrored_findings(self._reader, arxiv_id, listed, self._keyring)
        except SourceError as error:
            fault = fault_of(routes.findings(arxiv_id), error)
        else:
            if findings.events and not (findings.problem or findings.warnings):
                return findings.events
            reason = findings.problem or next(iter(findings.warnings), "it holds no event")
            fault = Fault(routes.findings(arxiv_id), f"rejected: {reason}", Cause.UNTRUSTED)
        self._faults.append(fault)
        return None

    async def _inspect_page(self, accepted: Accepted, paper: Paper) -> None:
        """Compare a record's page with the one that its paper's signed files give."""
        suffix = accepted.identity.suffix
        route = routes.page(suffix)
        if (data := await self._read(route)) is None:
            return
        if suffix.encode() not in data:
            self._faults.append(Fault(route, "is not this record's page", Cause.INCOMPLETE))
            return
        [faults] = await asyncio.wrap_future(self._check_pages([ServedPage(data, accepted, paper)]))
        if faults is None:
            self.unmarked_pages.append(route)
        else:
            self.marked_pages += all(fault.likely_cause is Cause.FALSE_PAGE for fault in faults)
            self._faults += faults

    async def _inspect_older(self, entry: Entry, older: OlderEdition) -> None:
        route = routes.edition(entry.id, older.bundle_sha256)
        data, accepted = await self._examine(route, entry.id)
        if accepted:
            edition = edition_of(accepted)
            if OlderEdition(edition.bundle_sha256, edition.state_sha256, sha256(data)) != older:
                problem = "is not the edition that the index describes"
                self._faults.append(Fault(route, problem, Cause.ALTERED))

    async def _examine(self, route: str, suffix: str) -> tuple[bytes, Accepted | None]:
        """Return the bytes at a route and, if they verify as this record, the result."""
        if (data := await self._read(route)) is None:
            return b"", None
        result = examine_record(data, self._keyring)
        if isinstance(result, Rejection):
            is_signature = result.kind in (RejectionKind.UNTRUSTED, RejectionKind.REVOKED)
            cause = Cause.UNTRUSTED if is_signature else Cause.ALTERED
            self._faults.append(Fault(route, f"rejected: {result.verdict.reason}", cause))
        elif result.identity.suffix != suffix:
            problem = f"is another record, {result.verdict.pith_number}"
            self._faults.append(Fault(route, problem, Cause.ALTERED))
        else:
            return data, result
        return data, None

    async def _read(self, route: str, is_required: bool = True) -> bytes | None:
        """Return the bytes at a route, or note a fault and return None."""
        try:
            return await self._reader.read(route)
        except SourceError as error:
            missing = Cause.DOT_PATHS if route.startswith(".") else Cause.INCOMPLETE
            if is_required or not isinstance(error, MissingError):
                self._faults.append(fault_of(route, error, missing))
            return None


def _same_value(found: bytes, wanted: bytes) -> bool:
    """Tell whether two JSON files have the same value, however they are spelled."""

    def hashed(data: bytes) -> str:
        value = parse(data)
        # Each operator names the keys that they pin.
        for event in list_at(value, "events") if at(value, "schema") == INTEGRITY_SCHEMA else ():
            if isinstance(event, dict):
                event.pop("signing_key_id", None)
        return digest(value)

    try:
        return found == wanted or hashed(found) == hashed(wanted)
    except ValueError:
        return False


def _has_extras(data: bytes, accepted: Accepted) -> bool:
    """Tell whether a served record holds more than the one that we rebuild from it."""
    served = parse(data)
    # Each operator names the keys that they pin.
    served["receipt"]["key_id"] = accepted.document["receipt"]["key_id"]
    return digest(served) != digest(accepted.document)
