"""The takedowns: those in `content/denylist.txt`, and those in the settings."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..content.files import DENYLIST, log_files
from ..errors import Notice
from ..format.log.entries import decode_entry
from ..lists.entries import ListEntry
from ..lists.files import text_of
from ..lists.formats.text_list import read_text_list
from ..protocol.identifiers import Identifier, Selection
from ..protocol.verdict import Identity
from ..system.files import display_path, write_atomically

_HEADING = "# Takedowns: arXiv ids, DOIs or Pith Numbers, one a line. This list is not published.\n"


class Denylist(Selection):
    """The identifiers of what must stay off the site, and out of a sync."""

    def __init__(
        self,
        identifiers: Iterable[Identifier] = (),
        logged_versions: Iterable[tuple[str, int]] = (),
        unread: Sequence[Notice] = (),
    ) -> None:
        self.identifiers = tuple(dict.fromkeys(identifiers))
        super().__init__(self.identifiers)
        # The arXiv id and version that the log gives for each Pith Number among them.
        self.logged_versions = frozenset(logged_versions)
        # The lines of the file that name no paper. They must not stop the other takedowns.
        self.unread = unread

    def denies(self, identifier: Identifier) -> bool:
        """Tell whether the identifier alone shows that all which it names is denied."""
        return bool(self.naming(identifier.prefix, identifier.arxiv_id, identifier.version or 0))

    def denies_record(self, paper: Identity) -> bool:
        return bool(self.naming(paper.suffix, paper.arxiv_id, paper.version))

    def state(self) -> object:
        """Return all that decides what is denied, to tell when that has changed."""
        return sorted(map(str, self.identifiers)), sorted(self.logged_versions)


def read_denylist(content: Path, configured: Iterable[Identifier]) -> Denylist:
    """Return a folder's takedowns with those of the settings, or raise ConfigError."""
    identifiers, unread, path = list(configured), [], content / DENYLIST
    for item in read_text_list(_text(path)):
        if not isinstance(item, ListEntry):
            unread.append(Notice(f"{display_path(path)}:{item.line}", item.reason))
        elif item.identifier:
            identifiers.append(item.identifier)
    prefixes = [identifier.prefix for identifier in identifiers if identifier.prefix]
    return Denylist(identifiers, _logged_versions(content, prefixes) if prefixes else (), unread)


def add_to_denylist(content: Path, identifiers: Sequence[Identifier]) -> None:
    """Add to the file those identifiers that it lacks. The caller must have locked the folder."""
    if not identifiers:
        return
    text = _text(path := content / DENYLIST) or _HEADING
    listed = {item.identifier for item in read_text_list(text) if isinstance(item, ListEntry)}
    if new := [str(item) for item in dict.fromkeys(identifiers) if item not in listed]:
        write_atomically(path.resolve(), "\n".join([text.removesuffix("\n"), *new, ""]).encode())


def _text(path: Path) -> str:
    return text_of(path) if os.path.lexists(path) else ""


def _logged_versions(content: Path, prefixes: list[str]) -> Iterator[tuple[str, int]]:
    """Yield the arXiv id and version of each logged record whose suffix has one of the prefixes."""
    has_prefix = re.compile(f'"(?:{"|".join(prefixes)})'.encode()).search
    for data in filter(has_prefix, map(Path.read_bytes, log_files(content))):
        for line in filter(has_prefix, data.splitlines()):
            with suppress(ValueError):  # The history reports a damaged line.
                entry = decode_entry(line[line.index(b"{") :])
                yield entry.arxiv_id, entry.version
