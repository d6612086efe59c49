"""Telling a follower, once, of each record that the mirrors which it follows have dropped.

The record stays, since no source decides what this mirror holds.
"""

from collections.abc import Collection

from ..content.files import DENYLIST, HISTORY
from ..protocol.identifiers import short_number
from ..system.files import display_path, write_atomically
from .folder import SYNCED
from .run import Run

# The suffixes that have been told. A fresh checkout has no cache, so this is part of the content.
_TOLD = f"{HISTORY}/dropped"


def find_dropped(run: Run, *, has_other_sources: bool) -> list[str]:
    """Return the published records that sync fetched, and that no source lists.

    With `has_other_sources`, the wanted papers need be in no list.
    """

    def is_dropped(suffix: str) -> bool:
        winner = run.catalog.choice(suffix).winner
        is_from_elsewhere = has_other_sources and run.plan.wanted.has(winner.edition.identity)
        return winner.path.startswith(f"{SYNCED}/".encode()) and not is_from_elsewhere

    return [s for s in run.catalog.suffixes() if s not in run.listed_records and is_dropped(s)]


def tell_of_dropped(run: Run, pruned: Collection[str]) -> None:
    """Add a message for each dropped record that stays, unless an earlier run has told of it."""
    if run.dropped is None:
        return
    path, dropped = run.config.content / _TOLD, set(run.dropped).difference(pruned)
    told = set(path.read_text("ascii", "replace").split()) if path.exists() else set()
    for suffix in sorted(dropped - told):
        paper = run.catalog.choice(suffix).winner.edition.identity
        run.results.dropped.append(
            f"No mirror that you follow lists arXiv:{paper.versioned_id} ({short_number(suffix)}), "
            "which may have been taken down. It stays on your site, unless you add it to "
            f"{display_path(run.config.content / DENYLIST)}."
        )
    if dropped != told and not run.plan.dry_run:
        write_atomically(path, "".join(f"{suffix}\n" for suffix in sorted(dropped)).encode())
