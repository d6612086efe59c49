"""The part of the content folder that sync writes, which only ever moves forward.

A file is sync's own if it lies in `synced/` under the name that its own hash gives. So the folder
needs no ledger, and nothing that an operator added or edited can be mistaken for ours.
"""

import math
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..catalog.file_rows import unreadable_paths
from ..catalog.queries import Choice, choice_among
from ..catalog.scan import OpenCatalog
from ..catalog.schema import StoredFile
from ..content.editions import Edition, Rank
from ..format.index import ContentKey
from ..protocol.canonical import sha256
from ..protocol.events import INTEGRITY
from ..protocol.identifiers import SUFFIX
from ..protocol.verdict import Accepted
from ..system.files import read_limited, write_atomically
from .results import Change

SYNCED = "synced"
# Waiting for the disk after each file slows a large sync, so the later ones wait together.
# Windows has no way to do that.
FLUSHED_SINGLY = math.inf if sys.platform == "win32" else 100
INCOMING = f"{SYNCED}/.incoming"
_OUR_NAME = re.compile(rf"{SYNCED}/([A-Z2-7]{{2}})/(?=\1)(?P<owner>{SUFFIX})-[0-9a-f]{{16}}\.json")


def path_for(edition: Edition) -> str:
    """Return the path in the content folder at which sync stores an edition."""
    suffix = edition.identity.suffix
    return f"{SYNCED}/{suffix[:2]}/{suffix}-{edition.sha256[:16]}.json"


def is_ours(file: StoredFile) -> bool:
    """Tell whether sync wrote this file, and so may delete it."""
    return file.path == path_for(file.edition).encode()


def change_by(held: Choice | None, rank: Rank, content_key: ContentKey) -> Change:
    """Return what taking an edition would do to a record, going by what an index says of it."""
    if held is None:
        return Change.ADDED
    winner = held.winner.edition
    is_news = rank > winner.rank and content_key != winner.content_key
    return Change.UPDATED if is_news else Change.UNCHANGED


def change_by_edition(held: Choice | None, edition: Edition) -> Change:
    """Return what taking an edition would do to a record, going by the edition itself.

    That also shows a new finding which enters no state, and so no index.
    """
    if held and edition.rank > held.winner.edition.rank:
        known = held.winner.edition.items
        if any(item.kind == INTEGRITY and item not in known for item in edition.items):
            return Change.UPDATED
    return change_by(held, edition.rank, edition.content_key)


def damaged_files(
    catalog: OpenCatalog, our_name: re.Pattern[str] = _OUR_NAME
) -> dict[str, list[str]]:
    """Return, by suffix, the files that sync wrote and that lack the hash in their name.

    For files of another kind, `our_name` matches their paths, and its group `owner` is the key.
    """
    found: dict[str, list[str]] = {}
    for name in map(our_name.fullmatch, catalog.unverified_paths()):
        # A whole file is rejected too while its key is not trusted.
        if name and lacks_hash_in_name(catalog.folder / name[0]):
            found.setdefault(name["owner"], []).append(name[0])
    return found


def unreadable_files(catalog: OpenCatalog, our_name: re.Pattern[str] = _OUR_NAME) -> dict[str, str]:
    """Return a file that sync wrote and that could not be read, for each owner that has one."""
    names = map(our_name.fullmatch, unreadable_paths(catalog.db))
    return {name["owner"]: name[0] for name in names if name}


def altered_files(catalog: OpenCatalog) -> Iterator[str]:
    """Yield the files that sync wrote and that still verify, though an unsigned part changed."""
    files = catalog.accepted_files(SYNCED)
    paths = (os.fsdecode(file.path) for file in files if not is_ours(file))
    return filter(_OUR_NAME.fullmatch, paths)


def lacks_hash_in_name(path: Path) -> bool:
    """Tell whether a file is known to lack the hash that ends its name, having been read."""
    try:
        return not path.stem.endswith(sha256(read_limited(path))[:16])
    except OSError:
        return False


class SyncedFolder:
    """Writes and deletes the files in `synced/`, and keeps the catalog in step.

    Storing deletes no edition, so that the history can still compare the new with the old.
    """

    def __init__(self, catalog: OpenCatalog, *, dry_run: bool) -> None:
        self._catalog = catalog
        self._folder = catalog.folder
        self.dry_run = dry_run
        self._written = 0
        self._damaged_files = damaged_files(catalog)
        # The records with a file that sync once wrote, and that did not verify as the run began.
        self.damaged = frozenset(self._damaged_files)
        self.unreadable = unreadable_files(catalog)

    def held(self, suffix: str) -> Choice | None:
        """Return a record's winner and evidence in all the content, or None if it has no file."""
        files = self._catalog.files_of(suffix)
        return choice_among(files) if files else None

    def store(self, edition: Edition, accepted: Accepted) -> list[Path]:
        """Write an edition, and return the damaged files that it replaces."""
        path, damaged = path_for(edition), self._damaged_files.pop(edition.identity.suffix, [])
        if path in damaged:
            self._damaged_files[edition.identity.suffix] = [
                other for other in damaged if other != path
            ]
            damaged = [path]
        if not self.dry_run:
            # They go first: after a kill, a record that is held would not be fetched again.
            for name in damaged:
                (self._folder / name).unlink(missing_ok=True)
                self._catalog.forget(name.encode())
            self._written += 1
            target, flush = self._folder / path, self._written <= FLUSHED_SINGLY
            write_atomically(
                target, accepted.published, incoming=self._folder / INCOMING, flush=flush
            )
            self._catalog.add(path, edition, accepted)
        return [self._folder / name for name in damaged]

    def flush(self) -> None:
        """Wait until all that was stored is on the disk.

        Call it before the history names those files, or anything is deleted.
        """
        if sys.platform != "win32" and self._written > FLUSHED_SINGLY:
            os.sync()

    def fetched(self) -> Iterator[Edition]:
        """Yield an edition of each record that is here only because sync fetched it."""
        for suffix in self._catalog.stored_suffixes():
            files = self._catalog.files_of(suffix)
            if all(map(is_ours, files)):
                yield files[0].edition

    def tidy(self, pruned: Iterable[str]) -> None:
        """Delete the pruned records, the editions that were replaced, and what a kill left."""
        if self.dry_run:
            return
        (self._folder / INCOMING).unlink(missing_ok=True)
        for suffix in pruned:
            # Oldest first, so that a kill cannot leave an older edition as the winner.
            for file in sorted(self._catalog.files_of(suffix), key=lambda file: file.edition.rank):
                self._delete(file)
        for suffix in self._catalog.stored_suffixes(at_least=2):
            winner, evidence = choice_among(files := self._catalog.files_of(suffix))
            needed = {file.edition.sha256 for file in (winner, *evidence)}
            for file in filter(is_ours, files):
                if file.edition.sha256 not in needed:
                    self._delete(file)

    def _delete(self, file: StoredFile) -> None:
        path = self._folder / path_for(file.edition)
        path.unlink(missing_ok=True)
        self._catalog.forget(file.path)
        with suppress(OSError):
            path.parent.rmdir()
