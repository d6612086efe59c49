"""The one way from any source into the content folder, and the tally of what came along it."""

from ..content.editions import Edition, edition_of, lost_events, lost_proofs, missing_items
from ..content.paper import Paper
from ..protocol.canonical import compact
from ..protocol.identifiers import Identifier
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Bundle, Rejection, RejectionKind
from ..protocol.verify import examine
from ..remote.reader import BadDataError, DisagreementError
from ..system.files import shown
from ..system.progress import Progress
from .folder import Outcome, SyncedFolder, outcome_of_edition
from .plan import Filters, Wanted
from .report import Failure

_PRECEDENCE = ("unchanged", "updated", "added")

KIB = 1024
# Anyone who passes a file on can pad what no signature covers. In a bundle that is only
# `bundle_signature`, of some 400 bytes. A record's authors can be a collaboration's thousands.
BUNDLE_UNSIGNED_BYTES = 8 * KIB
RECORD_UNSIGNED_BYTES = 256 * KIB


class Intake:
    def __init__(
        self,
        folder: SyncedFolder,
        *,
        keyring: Keyring,
        wanted: Wanted,
        filters: Filters,
        concurrency: int,
        progress: Progress,
    ) -> None:
        self.folder = folder
        self.keyring = keyring
        self.wanted = wanted
        self.filters = filters
        self.concurrency = concurrency
        self.progress = progress
        self.outcomes: dict[str, Outcome] = {}
        # Of each updated record, the edition that was held when the run began.
        self.replaced: dict[str, Edition] = {}
        self.filtered: set[str] = set()
        # What the sources that are kept whole list.
        self.offered: set[str] = set()
        # Such sources that gave no index, and may only be out of order.
        self.unlisted: list[str] = []
        # The watched papers that came or failed, and those that were kept out, with the reason.
        self.found: set[Identifier] = set()
        self.left_out: dict[Identifier, str] = {}
        # The arXiv ids of which a source had any version.
        self.papers_seen: set[str] = set()
        self.failures: list[Failure] = []
        self.notes: list[str] = []

    def allows(self, paper: Paper) -> bool:
        if objection := self.filters.objection(paper):
            self.leave_out(paper, objection)
        return not objection

    def leave_out(self, paper: Paper, reason: str) -> None:
        self.filtered.add(paper.suffix)
        self.papers_seen.add(paper.arxiv_id)
        self.left_out |= dict.fromkeys(self.wanted.naming(paper), reason)

    def take(self, accepted: Accepted) -> None:
        edition = edition_of(accepted)
        # An index may have lied about what the filters look at.
        if not self.allows(paper := Paper.of(edition)):
            return
        held = self.folder.held(edition.suffix)
        outcome = outcome_of_edition(held, edition)
        self.count(paper, outcome)
        if outcome == "unchanged":
            return
        self.store(edition, accepted)
        if held:
            before = held.winner.edition
            self.replaced.setdefault(edition.suffix, before)
            if missing_items(before, edition):
                self.notes.append(_evidence_note(before, edition))

    def store(self, edition: Edition, accepted: Accepted) -> None:
        for path in self.folder.store(edition, accepted):
            done = "Would repair" if self.folder.dry_run else "Repaired"
            self.notes.append(
                f"{done} {edition.pith_number} with a fresh copy: "
                f"{shown(path)} was damaged on disk."
            )

    def count(self, paper: Paper, outcome: Outcome) -> None:
        self.papers_seen.add(paper.arxiv_id)
        self.found.update(self.wanted.naming(paper))
        if outcome == "added" and paper.suffix in self.folder.damaged:
            outcome = "updated"
        self.outcomes[paper.suffix] = max(
            outcome, self.outcomes.get(paper.suffix, outcome), key=_PRECEDENCE.index
        )


def _evidence_note(older: Edition, newer: Edition) -> str:
    losses = (lost_events(older, newer), "events"), (lost_proofs(older, newer), "timestamp proofs")
    lost = " and ".join(f"{count} of the {kind}" for count, kind in losses if count)
    edition = f"new edition of {newer.pith_number}"
    return (
        f"Warning: the {edition} lacks a valid copy of {lost} held here. "
        if lost
        else f"The {edition} replaces its graph snapshot. "
    ) + "The older bundle is kept as evidence."


def admit(data: bytes, keyring: Keyring) -> Accepted:
    accepted = _verified(data, keyring)
    if isinstance(accepted, Bundle):
        _require_unpadded(accepted.document["bundle_signature"], BUNDLE_UNSIGNED_BYTES)
    else:
        # The title counts too, since its hash ignores spacing.
        _require_unpadded([accepted.text, accepted.document["receipt"]], RECORD_UNSIGNED_BYTES)
        # A record is stored as we rebuild it, and a build will judge those bytes.
        _verified(accepted.published, keyring)
    return accepted


def _verified(data: bytes, keyring: Keyring) -> Accepted:
    result = examine(data, keyring)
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
