"""All that is kept for the sake of what earlier releases stored in a content folder or a site.

Nothing is kept for their caches. A cache file that other code wrote is discarded.
"""

from msgspec import UNSET

from .format.log.entries import HASH_DIGITS, LogEntry
from .protocol.events import Event
from .protocol.findings import Finding, FindingChange, SeparateEvent, findings_of
from .protocol.merge import Merged

# Release 1.0 had its search index in this folder. A build owns these files, and so deletes them.
PAGEFIND = "pagefind"
PAGEFIND_FILES = r"""
    pagefind/((\w+/)?[\w.-]+\.pf_\w+|pagefind(-worker|-entry)?\.js(on)?|wasm\.[\w.-]+)"""

# Ends the key of a harvest whose category has other names. A harvest that is stored without it
# missed the papers under those names, so its key matches nothing and its list is read anew.
WITH_OTHER_NAMES = ",aliases"

_LEFT = {"finding-withdrawn", "finding-unlisted"}


def logged_evidence(entry: LogEntry, *, held: tuple[str, ...]) -> set[str]:
    """Return the older editions that an entry names. One without `editions` means those held."""
    return set(held if entry.editions is UNSET else entry.editions)


def changes_of_old_entry(
    entry: LogEntry, edition: Merged, events: list[SeparateEvent], wordings: list[Finding]
) -> list[FindingChange]:
    """Return the findings that an entry of release 1.3 or before tells of, given its edition.

    Up to 1.2 an entry named none. In 1.3 it named their subjects, which `wordings` may still have.
    """
    if entry.about is UNSET:
        findings = findings_of([(entry.version, edition)], ())
    else:
        by_subject = {
            said.subject[:HASH_DIGITS]: said._replace(withdrawn=True) for said in wordings
        }
        for finding in findings_of([(entry.version, edition)], events):
            by_subject[finding.subject[:HASH_DIGITS]] = finding
        findings = [by_subject[key] for key in entry.about if key in by_subject]
    came, left = "finding-added" in entry.what, bool(_LEFT.intersection(entry.what))
    return [
        FindingChange(
            "finding-unlisted" if left and (f.withdrawn or not came) else "finding-added", f
        )
        for f in findings
        if entry.about or (left if f.withdrawn else came)
    ]


def corrections_of_old_entry(entry: LogEntry, edition: Merged) -> list[Event]:
    """Return the corrections of its edition that an entry of release 1.2 or before tells of."""
    is_old = entry.about is UNSET and "correction" in entry.what
    return list(edition.current("correction")) if is_old else []
