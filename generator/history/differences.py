"""How the content differs from the log, as the entries that would make them agree."""

from collections import Counter
from collections.abc import Collection, Iterator

from ..catalog.scan import OpenCatalog
from ..content.editions import Edition, lost_events
from ..format.log.entries import EditionKey, LogEntry
from ..format.page.summary import FindingsSummary
from ..protocol.documents import instant
from .tables import Compared, History, edition_key

_ATTESTATIONS = {
    "author_attestation",
    "citation_signature",
    "replication_record",
    "storage_attestation",
    "timestamp_anchor",
}


def due_entries(
    catalog: OpenCatalog, *, at: str, pruned: Collection[str] = ()
) -> Iterator[LogEntry]:
    """`pruned` names records whose files are still there, and about to go."""
    history, going = History(catalog), set(pruned)
    for suffix, entry, edition in history.unrecorded():
        if suffix in going:
            continue
        if edition:
            logged = entry.edition_key if entry else None
            yield LogEntry(
                at=at,
                id=suffix,
                source=edition.identity.versioned_id,
                change="updated" if logged else "added",
                built_at=edition.built_at,
                state_sha256=edition.state_sha256,
                proofs_sha256=edition.proofs_sha256,
                what=what_changed(catalog, logged, edition) if logged else (),
            )
        elif entry:
            yield _removal(catalog, entry, at=at, otherwise="missing")
    for suffix in sorted(going):
        if (entry := history.last_entry(suffix)) and entry.edition_key:
            yield _removal(catalog, entry, at=at, otherwise="pruned")


def losses(catalog: OpenCatalog) -> list[Compared]:
    """The records that the log holds, and that are gone or older without having been withheld."""
    history = History(catalog)
    return [
        Compared(suffix, entry, edition)
        for suffix, entry, edition in history.unrecorded_with_entry()
        if entry and entry.edition_key and not _withheld_as(catalog, entry)
        if not edition or _is_older(edition, entry.edition_key)
    ]


def _is_older(edition: Edition, logged: EditionKey) -> bool:
    return instant(edition.built_at) < instant(logged[0])


def what_changed(catalog: OpenCatalog, logged: EditionKey, after: Edition) -> tuple[str, ...]:
    built_at, substance = logged[0], logged[1:]
    if _is_older(after, logged):
        return ("older",)
    if built_at is None:
        # A receipt signs nothing that Pith says of the paper, so all that the bundle says is news.
        corrections = ["correction"] if after.summary.corrections else []
        return (*_findings(FindingsSummary(), after.summary), *corrections, "bundle")
    files = catalog.files_of(after.identity.suffix)
    alike = [file for file in files if file.edition.substance == substance]
    if not alike:
        return ("other",)
    before = max(alike, key=lambda file: (edition_key(file.edition) == logged, file.edition.rank))
    if changes := tuple(_compare(before.edition, after)):
        return changes
    # A state names the key of each event, so a new key alone gives a new state.
    pair = (file for file in files if file is before or file.edition == after)
    keys = {catalog.cached_verdict(file).verdict.key_fingerprint for file in pair}
    has_only_new_key = len(keys) > 1 and set(before.edition.items) == set(after.items)
    return ("re-signed",) if after.substance == substance or has_only_new_key else ("other",)


def _compare(before: Edition, after: Edition) -> Iterator[str]:
    gained = {kind for kind, _ in set(after.items).difference(before.items)}
    yield from _findings(before.summary, after.summary)
    changes = {
        "correction": "correction" in gained,
        "review": before.summary.review_sha256 != after.summary.review_sha256,
        "attestation": gained & _ATTESTATIONS,
        "timestamp-proof": before.proofs_sha256 != after.proofs_sha256,
        "event-lost": lost_events(before, after),
    }
    yield from (name for name, has_changed in changes.items() if has_changed)


def _findings(before: FindingsSummary, after: FindingsSummary) -> Iterator[str]:
    """A finding whose severity changed counts as new, and not as withdrawn."""
    if Counter(after.findings) - Counter(before.findings):
        yield "finding-added"
    if Counter(key for key, _ in before.findings) - Counter(key for key, _ in after.findings):
        yield "finding-withdrawn"


def _removal(catalog: OpenCatalog, last: LogEntry, *, at: str, otherwise: str) -> LogEntry:
    reason = _withheld_as(catalog, last) or otherwise
    return LogEntry(at=at, id=last.id, source=last.source, change="removed", what=(reason,))


def _withheld_as(catalog: OpenCatalog, last: LogEntry) -> str:
    """The denylist counts even if the record's file is gone."""
    if last.named_by(catalog.denylist):
        return "denylisted"
    return "revoked" if catalog.is_revoked(last.id) else ""
