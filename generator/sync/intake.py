"""The one way from any source into the content folder."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path

from ..catalog.queries import Choice
from ..catalog.scan import OpenCatalog
from ..content.editions import Edition, lost_events, lost_proofs, missing_items
from ..format.index import ContentKey
from ..protocol.canonical import compact
from ..protocol.documents import instant
from ..protocol.findings import SeparateEvent
from ..protocol.identifiers import Identifier
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Bundle, Identity, Rejection, RejectionKind
from ..protocol.verify import examine_record
from ..remote.errors import BadDataError, DisagreementError, TransportError
from ..remote.findings import Findings
from ..system.files import display_path
from .findings_folder import FindingsFolder
from .folder import SyncedFolder, change_by_edition
from .plan import DENIED, Plan
from .results import Change, Results

KIB = 1024
# Anyone who passes a file on can pad what no signature covers. In a bundle that is only
# `bundle_signature`, of some 400 bytes. A record's authors can be a collaboration's thousands.
BUNDLE_UNSIGNED_BYTES = 8 * KIB
RECORD_UNSIGNED_BYTES = 256 * KIB


class Intake:
    """Verifies what a source sent, stores it if it is news, and notes the result."""

    def __init__(
        self, catalog: OpenCatalog, plan: Plan, keyring: Keyring, results: Results, today: date
    ) -> None:
        self.folder = SyncedFolder(catalog, dry_run=plan.dry_run)
        self.findings_folder = FindingsFolder(catalog, keyring, dry_run=plan.dry_run)
        self._catalog = catalog
        self._filters = plan.filters
        self._keyring = keyring
        self._results = results
        self._tomorrow = str(today + timedelta(days=1))
        self._tells_left_out_events = plan.tells_left_out_events
        # By arXiv id. A Pith Number on the denylist shows its version in the log, or its record.
        self._denied_versions: dict[str, set[int]] = defaultdict(set)
        for arxiv_id, version in catalog.denylist.logged_versions:
            self._denied_versions[arxiv_id].add(version)

    def verify(self, data: bytes) -> Accepted:
        """Return a downloaded bundle or record. Raise BadDataError if it may not be stored."""
        return storable(_verified(data, self._keyring), self._keyring)

    def allows(self, paper: Identity) -> bool:
        """Tell whether the filters and the denylist let a record in, and note it if they do not."""
        if is_denied := self._catalog.denylist.denies_record(paper):
            self._denied_versions[paper.arxiv_id].add(paper.version)
        if objection := DENIED if is_denied else self._filters.objection(paper):
            self._results.left_out(paper, objection)
        return not objection

    def take(self, edition: Edition, accepted: Accepted) -> None:
        """Store an edition if it is allowed, and says something that the held one does not."""
        # An index may have lied about what the filters look at.
        if not self.allows(paper := edition.identity):
            return
        held = self.folder.held(paper.suffix)
        self.count(paper, change := change_by_edition(held, edition))
        if change is Change.UNCHANGED:
            self.warn_if_blocked(held, edition.content_key)
            return
        self.store(edition, accepted)
        if self._tells_left_out_events:
            checks = (check for check in accepted.verdict.checks if check.name == "events")
            details = (check.detail for check in checks if check.outcome == "warning")
            self._note_left_out_events(paper.versioned_id, details)
        if held and missing_items(held.winner.edition, edition):
            self._note_evidence(held.winner.edition, edition)

    def take_findings(self, arxiv_id: str, findings: Findings) -> None:
        """Store a paper's new separate events. Then raise BadDataError if any other was invalid."""
        events = [event for event in findings.events if not self._is_denied(arxiv_id, event)]
        self.store_findings(arxiv_id, events)
        self._note_left_out_events(arxiv_id, findings.warnings)
        findings.require_valid()

    def store(self, edition: Edition, accepted: Accepted) -> None:
        """Write an edition whether or not it is news, and warn if that repairs a damaged file."""
        _require_readable(self.folder.unreadable.get(edition.identity.suffix))
        for path in self.folder.store(edition, accepted):
            self._note_repair(edition.identity.pith_number, path)

    def store_findings(self, arxiv_id: str, events: list[SeparateEvent]) -> None:
        """Write a paper's separate events if any is new, whether or not they are allowed."""
        if self.findings_folder.needs(arxiv_id, events):
            _require_readable(self.findings_folder.unreadable.get(arxiv_id))
            for suffix in self._catalog.suffixes_of_paper(arxiv_id):
                self._results.gained_findings(suffix)
            for path in self.findings_folder.store(arxiv_id, events):
                self._note_repair(f"the findings of arXiv:{arxiv_id}", self._catalog.folder / path)

    def count(self, paper: Identity, change: Change) -> None:
        """Note that a record came. One that replaces a damaged file counts as updated."""
        if change is not Change.UNCHANGED:
            _require_readable(self.folder.unreadable.get(paper.suffix))
        is_repair = change is Change.ADDED and paper.suffix in self.folder.damaged
        self._results.came(paper, Change.UPDATED if is_repair else change)

    def warn_if_blocked(self, held: Choice | None, offered: ContentKey) -> None:
        """Warn if an edition that says something new loses to a held one from the future."""
        if not held or instant(held.winner.edition.built_at)[:10] <= self._tomorrow:
            return
        if all(file.edition.content_key != offered for file in (held.winner, *held.evidence)):
            edition, path = held.winner.edition, Path(self._catalog.location(held.winner))
            self._results.warnings.append(
                f"Warning: another edition of {edition.identity.pith_number} is ignored, since the "
                f"one that is held is dated in the future, {edition.built_at}. If this machine's "
                f"clock is right, move {display_path(path)} out of the content, and sync again "
                "with --prune-limit 100, which accepts its loss."
            )

    def _is_denied(self, arxiv_id: str, event: SeparateEvent) -> bool:
        """Tell whether the denylist keeps out an event's version, or all that an event is about."""
        if self._catalog.denylist.denies(Identifier(arxiv_id=arxiv_id, version=event.version)):
            return True
        denied = self._denied_versions.get(arxiv_id, ())
        if event.version is None:
            return bool(denied) and not self._catalog.suffixes_of_paper(arxiv_id)
        return event.version in denied

    def _note_left_out_events(self, paper: str, reasons: Iterable[str]) -> None:
        results = self._results
        notes = results.warnings if self._tells_left_out_events else results.routine_notes
        notes += [note for text in reasons if (note := f"arXiv:{paper}: {text}") not in notes]

    def _note_repair(self, name: str, damaged: Path) -> None:
        done = "Would repair" if self.folder.dry_run else "Repaired"
        self._results.warnings.append(
            f"{done} {name} with a fresh copy: {display_path(damaged)} was damaged on disk."
        )

    def _note_evidence(self, older: Edition, newer: Edition) -> None:
        """Say why the older edition stays: the newer one lost something, or has a new snapshot."""
        counts = {
            "events": lost_events(older, newer),
            "timestamp proofs": lost_proofs(older, newer),
        }
        lost = " and ".join(f"{count} of the {kind}" for kind, count in counts.items() if count)
        edition = f"new edition of {newer.identity.pith_number}"
        kept = "The older bundle is kept as evidence."
        if lost:
            warning = f"Warning: the {edition} lacks a valid copy of {lost} held here. {kept}"
            self._results.warnings.append(warning)
        else:
            self._results.routine_notes.append(f"The {edition} replaces its graph snapshot. {kept}")


def storable(accepted: Accepted, keyring: Keyring) -> Accepted:
    """Return a verified file, unless its unsigned parts were padded: that is a BadDataError."""
    if isinstance(accepted, Bundle):
        _require_unpadded(accepted.document["bundle_signature"], BUNDLE_UNSIGNED_BYTES)
    else:
        # The title counts too, since its hash ignores spacing.
        _require_unpadded([accepted.text, accepted.document["receipt"]], RECORD_UNSIGNED_BYTES)
        # A record is stored as we rebuild it, and a build will judge those bytes.
        _verified(accepted.published, keyring)
    return accepted


def _require_readable(unreadable_path: str | None) -> None:
    """Raise an error for a held file that could not be read, since it may hold more than came."""
    if unreadable_path:
        raise TransportError(
            f"nothing was stored, since the content's own {unreadable_path} cannot be read. "
            "Make it readable, or remove it to have it fetched again"
        )


def _verified(data: bytes, keyring: Keyring) -> Accepted:
    result = examine_record(data, keyring)
    if isinstance(result, Rejection):
        # What is not even JSON may be an upload or a download that stopped half way.
        kind = DisagreementError if result.kind is RejectionKind.NOT_JSON else BadDataError
        raise kind(f"rejected: {result.verdict.reason}")
    return result


def _require_unpadded(unsigned: object, limit: int) -> None:
    if (size := len(compact(unsigned))) > limit:
        raise BadDataError(
            f"its unsigned fields take {size:,} bytes, past the limit of {limit // KIB} KiB"
        )
