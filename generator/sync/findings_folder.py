"""The files in `synced/findings/`: each paper's separate events, which only ever accumulate."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress

from ..catalog import separate_events
from ..catalog.scan import OpenCatalog
from ..format.findings_file import encode_findings
from ..protocol.canonical import sha256
from ..protocol.findings import SeparateEvent, in_fixed_order
from ..protocol.integrity_file import IntegrityFile
from ..protocol.keys import Keyring
from ..protocol.verify import examine
from ..remote.errors import BadDataError
from ..system.files import write_atomically
from .folder import INCOMING, SYNCED, damaged_files, lacks_hash_in_name, unreadable_files

_FOLDER = f"{SYNCED}/findings"
_OUR_NAME = re.compile(rf"{_FOLDER}/(?P<owner>[^/]+)-[0-9a-f]{{16}}\.json")


def damaged_findings(catalog: OpenCatalog) -> dict[str, list[str]]:
    """Return, by arXiv id, the files of findings that sync wrote and that no longer verify."""
    found = damaged_files(catalog, _OUR_NAME)
    return {paper.replace("_", "/"): paths for paper, paths in found.items()}


def altered_findings(catalog: OpenCatalog) -> Iterator[str]:
    """Yield the files of findings that sync wrote and that no longer have their bytes."""
    names = (f"{_FOLDER}/{path.name}" for path in (catalog.folder / _FOLDER).glob("*.json"))
    ours = filter(_OUR_NAME.fullmatch, names)
    return (name for name in ours if lacks_hash_in_name(catalog.folder / name))


class FindingsFolder:
    """Writes and deletes one file for each paper, and keeps the catalog in step."""

    def __init__(self, catalog: OpenCatalog, keyring: Keyring, *, dry_run: bool) -> None:
        self._catalog = catalog
        self._keyring = keyring
        self._dry_run = dry_run
        self._damaged = damaged_findings(catalog)
        unreadable = unreadable_files(catalog, _OUR_NAME)
        self.unreadable = {paper.replace("_", "/"): path for paper, path in unreadable.items()}

    def held(self, arxiv_id: str) -> list[SeparateEvent]:
        """Return a paper's valid events in all the content, whichever file has them."""
        return separate_events.valid_events(self._catalog.db, arxiv_id, self._keyring)

    def signatures(self, arxiv_id: str) -> set[tuple[str, str]]:
        """Return the hash of each held event of a paper, once with each key that signed it."""
        return set(map(_signature, separate_events.every_copy(self._catalog.db, arxiv_id)))

    def needs(self, arxiv_id: str, events: list[SeparateEvent]) -> bool:
        """Tell whether these events would add one or its copy by a new key, or repair a file."""
        is_repair = bool(events) and arxiv_id in self._damaged
        return is_repair or not self.signatures(arxiv_id).issuperset(map(_signature, events))

    def store(self, arxiv_id: str, events: list[SeparateEvent]) -> list[str]:
        """Write a file with these events and those of the paper's earlier files.

        Return the damaged files that it replaces. `tidy` deletes the other earlier ones.
        """
        damaged = self._damaged.pop(arxiv_id, [])
        if self._dry_run:
            return damaged
        earlier = [event for path in self._own_files(arxiv_id) for event in self._events_in(path)]
        distinct = {event.signature_b64: event for event in (*earlier, *events)}
        data = encode_findings(arxiv_id, in_fixed_order(distinct.values()))
        if (
            not isinstance(file := examine(data, self._keyring), IntegrityFile)
            or file.has_bad_event
        ):
            raise BadDataError(f"its findings would not fit one file: {file.verdict.reason}")
        path = f"{_FOLDER}/{arxiv_id.replace('/', '_')}-{sha256(data)[:16]}.json"
        folder = self._catalog.folder
        write_atomically(folder / path, data, incoming=folder / INCOMING)
        self._catalog.forget(path.encode())
        self._catalog.add_findings(path, file)
        for other in set(damaged) - {path}:
            self._delete(other)
        return damaged

    def prune(self, pruned: list[str], watched: Container[str]) -> None:
        """Delete the files of the papers that are not watched, and are left with no record.

        Call it before the pruned records are deleted, so that a kill leaves no file behind.
        """
        if self._dry_run:
            return
        catalog, going = self._catalog, set(pruned)
        papers = {catalog.choice(suffix).winner.edition.identity.arxiv_id for suffix in going}
        # A file that does not verify may be the record of a paper that seems to have none.
        if not (catalog.rejected() or damaged_files(catalog)):
            papers.update(separate_events.papers_with_events(catalog.db))
        for arxiv_id in papers:
            if arxiv_id not in watched and going.issuperset(catalog.suffixes_of_paper(arxiv_id)):
                for path in self._own_files(arxiv_id):
                    self._delete(path)

    def tidy(self) -> None:
        """Delete the files that a later one replaced."""
        if self._dry_run:
            return
        for arxiv_id in separate_events.papers_in_several_files(self._catalog.db):
            signatures = {
                path: {event.signature_b64 for event in self._events_in(path)}
                for path in self._own_files(arxiv_id)
            }
            for path, own in signatures.items():
                if any(own < other for other in signatures.values()):
                    self._delete(path)

    def _own_files(self, arxiv_id: str) -> list[str]:
        paths = map(os.fsdecode, separate_events.files_of_paper(self._catalog.db, arxiv_id))
        return list(filter(_OUR_NAME.fullmatch, paths))

    def _events_in(self, path: str) -> list[SeparateEvent]:
        return separate_events.events_in(self._catalog.db, os.fsencode(path))

    def _delete(self, path: str) -> None:
        (self._catalog.folder / path).unlink(missing_ok=True)
        self._catalog.forget(os.fsencode(path))
        with suppress(OSError):
            (self._catalog.folder / _FOLDER).rmdir()


def _signature(event: SeparateEvent) -> tuple[str, str]:
    return event.payload_sha256, event.public_key_fingerprint
