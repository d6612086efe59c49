"""All that is kept for the sake of what earlier releases stored in a content folder or a site.

Nothing is kept for their caches. A cache file that other code wrote is discarded.
"""

from msgspec import UNSET

from .format.log.entries import LogEntry
from .protocol.events import Event
from .protocol.findings import Finding, findings_of
from .protocol.merge import Merged

# Release 1.0 had its search index in this folder. A build owns these files, and so deletes them.
PAGEFIND = "pagefind"
PAGEFIND_FILES = r"""
    pagefind/((\w+/)?[\w.-]+\.pf_\w+|pagefind(-worker|-entry)?\.js(on)?|wasm\.[\w.-]+)"""

# Ends the key of a harvest whose category has other names. A harvest that is stored without it
# missed the papers under those names, so its key matches nothing and its list is read anew.
WITH_OTHER_NAMES = ",aliases"


def logged_evidence(entry: LogEntry, *, held: tuple[str, ...]) -> set[str]:
    """Return the older editions that an entry names. One without `editions` means those held."""
    return set(held if entry.editions is UNSET else entry.editions)


def subjects_of(entry: LogEntry, edition: Merged) -> tuple[list[Finding], list[Event]]:
    """Return the findings and corrections of its edition that an entry without `about` tells of.

    Releases up to 1.2 wrote such entries.
    """
    findings = [
        finding
        for finding in findings_of(edition)
        if ("finding-withdrawn" if finding.withdrawn else "finding-added") in entry.what
    ]
    return findings, list(edition.current("correction")) if "correction" in entry.what else []
