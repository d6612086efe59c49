"""How the content differs from the log, as the entries that would make them agree."""

import os
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from msgspec import UNSET

from ..catalog.queries import Catalog
from ..catalog.scan import OpenCatalog
from ..config.project import Config
from ..content.files import DENYLIST
from ..format import routes
from ..format.index import EditionKey
from ..format.log.entries import HASH_DIGITS, LogEntry
from ..old_data import logged_evidence
from ..protocol.canonical import parse
from ..protocol.documents import text_at
from ..system.files import display_path, read_limited
from ..system.program import command
from .event_sets import has_lost_events, hashes_of, logged_set
from .files import UNKNOWN_SITE
from .news import is_older, news_of
from .tables import Compared, History

LOSSES_NAMED = 5
# The name of the workflow that a project carries, and the label of its box.
WORKFLOW, BOX = "Pages", "Accept the loss of records"


class LossKind(StrEnum):
    """What the content lacks of a record, as a phrase with a place for the record's name."""

    GONE = "{} is gone"
    OLDER = "{} is older"
    EVIDENCE = "an older edition of {} is gone"
    FINDINGS = "a signed finding of {} is gone"


class Loss(NamedTuple):
    """Something that a record's last entry holds, and the content does not."""

    entry: LogEntry
    kind: LossKind


def due_entries(
    catalog: OpenCatalog, *, at: str, pruned: Collection[str] = ()
) -> Iterator[LogEntry]:
    """Yield the entries that would make the log agree with the content, dated `at`.

    `pruned` names records whose files are still there, and about to go.
    """
    history, going = History(catalog), set(pruned)
    for record in history.unrecorded():
        if record.suffix in going:
            continue
        if record.edition:
            before = record.entry.edition_key if record.entry else None
            # A record that is new to the log has no news of what its paper's others have told.
            last = (
                record.entry if before else history.last_of_paper(record.edition.identity.arxiv_id)
            )
            yield _entry_for(catalog, record, before, logged_set(catalog, last) or (), at=at)
        elif record.entry:
            yield _removal(catalog, record.entry, at=at, otherwise="missing")
    for suffix in sorted(going):
        if (entry := history.last_entry(suffix)) and entry.edition_key:
            yield _removal(catalog, entry, at=at, otherwise="pruned")


def entries_since_noted(
    catalog: OpenCatalog, earlier_events: Mapping[str, set[str]], *, at: str
) -> Iterator[LogEntry]:
    """Yield the entries that a log would get for the changes since `catalog.note_published`.

    `earlier_events` has the hashes of the separate events that each paper had then.
    """
    history = History(catalog)
    for suffix, file in catalog.changed_since_noted():
        record = history.compared(suffix)._replace(entry=None)
        earlier = earlier_events.get(catalog.record(suffix).identity.arxiv_id, ())
        yield _entry_for(catalog, record, file.edition.key if file else None, earlier, at=at)


def _entry_for(
    catalog: OpenCatalog,
    record: Compared,
    before: EditionKey | None,
    earlier_events: Collection[str],
    *,
    at: str,
) -> LogEntry:
    """Return the entry for a published record, whose edition was `before` if it had one."""
    after = record.edition
    assert after
    what, about = news_of(catalog, after, before, earlier_events)
    if record.entry and has_lost_events(catalog, record.entry):
        what.append("findings-lost")
    elif before and set(earlier_events) - hashes_of(
        catalog.published_events(after.identity.arxiv_id)
    ):
        what.append("findings-withheld")
    what += ["evidence-lost"] if _lacks_evidence(catalog, record) else []
    if before == after.key and record.entry:
        has_more = set(record.evidence).difference(record.entry.editions or ())
        what += ["evidence-added"] if has_more else []
    return LogEntry(
        at=at,
        id=record.suffix,
        source=after.identity.versioned_id,
        change="updated" if before else "added",
        built_at=after.built_at,
        state_sha256=after.state_sha256,
        proofs_sha256=after.proofs_sha256,
        editions=record.evidence,
        what=tuple(what or (["other"] if before else [])),
        findings_sha256=record.findings.sha256 or UNSET,
        findings_count=record.findings.event_count or UNSET,
        about=about or UNSET,
    )


def losses(catalog: OpenCatalog) -> list[Loss]:
    """Return what the log holds and the content lacks, though it was not withheld."""
    lost = []
    for record in History(catalog).unrecorded_with_entry():
        entry = record.entry
        if not (entry and entry.edition_key):
            continue
        is_behind = not record.edition or is_older(record.edition, entry.edition_key)
        if is_behind and not _withheld_as(catalog, entry):
            lost.append(Loss(entry, LossKind.OLDER if record.edition else LossKind.GONE))
        elif record.edition and _lacks_evidence(catalog, record):
            lost.append(Loss(entry, LossKind.EVIDENCE))
        elif record.edition and has_lost_events(catalog, entry):
            lost.append(Loss(entry, LossKind.FINDINGS))
    return lost


def loss_message(lost: list[Loss], config: Config) -> str:
    """Say what the log holds and the content lacks, and the ways out. With no loss, return ""."""
    if not lost:
        return ""
    named = [loss.kind.format(loss.entry.record_name) for loss in lost[:LOSSES_NAMED]]
    more = f", and so are {len(lost) - len(named):,} more" if len(lost) > len(named) else ""
    output = config.published_checkpoint.parents[2]  # A preview's own folder lacks the files.
    is_built = os.path.exists(output / routes.INDEX)
    site = display_path(output) if is_built else config.base_url or UNKNOWN_SITE
    restore = f"run {command('restore', site, *config.flags)}"
    accept = f"run {command('history', 'seal', '--prune-limit', '100', *config.flags)}"
    if os.environ.get("GITHUB_WORKFLOW") == WORKFLOW:
        restore = "revert the commit that removed them"
        accept = f'start this workflow under Actions > Run workflow, and tick "{BOX}"'
    return (
        f"The content lacks what the history holds: {', '.join(named)}{more}. To get the files "
        f"back, {restore}. To take a paper down, add it to "
        f"{display_path(config.content / DENYLIST)}. To accept the loss for good, {accept}."
    )


def _lacks_evidence(catalog: Catalog, record: Compared) -> bool:
    """Tell whether the file of an older edition that the log names has gone.

    An edition that is no longer needed, or whose key was revoked, still has its file.
    """
    logged = logged_evidence(record.entry, held=record.evidence) if record.entry else set()
    if not (dropped := logged.difference(record.evidence)):
        return False
    revoked = (parse(read_limited(path)) for path in catalog.revoked_files(record.suffix))
    hashes = [text_at(bundle, "bundle_signature", "bundle_sha256") for bundle in revoked]
    hashes += (file.edition.bundle_sha256 for file in catalog.files_of(record.suffix))
    return bool(dropped.difference(digest[:HASH_DIGITS] for digest in hashes))


def _removal(catalog: OpenCatalog, last: LogEntry, *, at: str, otherwise: str) -> LogEntry:
    """Return the entry for a record that left. `otherwise` is the reason unless it was withheld."""
    reason = _withheld_as(catalog, last) or otherwise
    return LogEntry(at=at, id=last.id, source=last.source, change="removed", what=(reason,))


def _withheld_as(catalog: OpenCatalog, last: LogEntry) -> str:
    """Return "denylisted" or "revoked" if the operator withheld a record, and otherwise "".

    The denylist counts even if the record's file is gone.
    """
    if last.named_by(catalog.denylist):
        return "denylisted"
    return "revoked" if catalog.revoked_files(last.id) else ""
