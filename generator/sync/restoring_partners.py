"""Getting back from our own site what this mirror has witnessed of its partners' logs.

A witness that forgot a checkpoint would cosign a log that contradicts it. The site is not trusted:
a checkpoint that the partner did not sign accuses nobody, and replaces none that it did.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from ..config.project import Config
from ..format import routes
from ..format.log.notes import Checkpoint, VerifierKey, parse_saved_note
from ..format.log.tiles import WITNESS, origin_hash
from ..history.files import read_note
from ..history.partners import CHECKPOINT, CONFLICT, FIRST_SEEN, origin_folder, write_witnessed
from ..remote.errors import HostDownError, MissingError, SourceError
from ..remote.log import LOG_FILE_BYTES
from ..remote.reader import Reader
from ..system.clock import utc_text

# Only relative links count, since the page also links to the partners' own sites.
_LINK = re.compile(rf"\.\./({WITNESS}[0-9a-f]{{64}}/(?:{CHECKPOINT}|{CONFLICT}))")


class _Kept(NamedTuple):
    """The two files of one partner, on the site or in the content folder."""

    checkpoint: Checkpoint | None = None
    conflict: Checkpoint | None = None


class PartnerRestorer:
    """Copies the partners' checkpoints and conflicts that a site serves.

    The partners are those of the settings and, since settings get lost too, those that the site's
    `/status/` links to. `own_key` is the key of the site's own log.
    """

    def __init__(self, site: Reader, own_key: VerifierKey | None, config: Config) -> None:
        self._site = site
        self._own_key = own_key
        self._content = config.content
        self._keys = {partner.key.name: partner.key for partner in config.partners}
        self._linked: set[str] = set()
        # By route, why a file could not be read.
        self.problems: dict[str, str] = {}
        # The logs that the site witnesses and the settings do not name.
        self.unlisted: list[str] = []

    async def restore_all(self) -> None:
        """Restore each partner, and fill `problems` and `unlisted`."""
        try:
            with suppress(MissingError):
                page = await self._site.read(routes.STATUS)
                self._linked.update(_LINK.findall(page.decode(errors="replace")))
        except (SourceError, HostDownError) as error:
            self.problems[routes.STATUS] = str(error)
        folders = {f"{WITNESS}{origin_hash(origin)}/" for origin in self._keys}
        folders.update(route.rpartition("/")[0] + "/" for route in self._linked)
        for folder in sorted(folders):
            try:
                served = _Kept(
                    await self._read(folder, CHECKPOINT), await self._read(folder, CONFLICT)
                )
                if note := served.checkpoint or served.conflict:
                    self._restore(note.origin, served)
            except (SourceError, HostDownError, ValueError) as error:
                self.problems[folder] = f"a partner's checkpoint cannot be read: {error}"

    async def _read(self, folder: str, name: str) -> Checkpoint | None:
        """Return a served checkpoint. A missing one is absent only if nothing links to it."""
        try:
            note = parse_saved_note(await self._site.read(folder + name, LOG_FILE_BYTES))
        except MissingError:
            if folder + name in self._linked:
                raise
            return None
        if folder != f"{WITNESS}{origin_hash(note.origin)}/":
            raise ValueError("it is of another log")
        return note

    def _restore(self, origin: str, served: _Kept) -> None:
        """Replace a partner's files with the served ones, unless those here say as much."""
        if origin not in self._keys:
            self.unlisted.append(origin)
        folder, held = origin_folder(self._content, origin), _Kept()
        with suppress(ValueError):
            held = _Kept(read_note(folder / CHECKPOINT), read_note(folder / CONFLICT))
        if self._weight(served) <= self._weight(held):
            return
        if served.conflict:
            write_witnessed(self._content, origin, CONFLICT, served.conflict.note)
        else:
            (folder / CONFLICT).unlink(missing_ok=True)
        if checkpoint := served.checkpoint:
            seconds = self._own_key.cosigned_at(checkpoint) if self._own_key else None
            seen = f"{utc_text(seconds)}\n" if seconds else ""
            write_witnessed(self._content, origin, FIRST_SEEN, seen.encode())
            write_witnessed(self._content, origin, CHECKPOINT, checkpoint.note)

    def _weight(self, kept: _Kept) -> tuple[bool, bool, int]:
        """Rank a partner's files: a genuine checkpoint first, then a conflict, then the size."""
        checkpoint, conflict = kept
        if not checkpoint:
            return False, bool(conflict), -1
        key = self._keys.get(checkpoint.origin)
        is_signed = bool(key and key.has_signed(checkpoint))
        is_cosigned = bool(self._own_key and self._own_key.cosigned_at(checkpoint))
        has_conflict = bool(conflict and (not key or key.has_signed(conflict)))
        return is_signed or is_cosigned, has_conflict, checkpoint.size
