"""The output folder: whose it is, and what it holds.

A file is ours if a family's pattern matches its address, or if the site's own file list names it.
"""

import os
import posixpath
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from ..errors import ConfigError
from ..format import routes
from ..format.index import decode_file_list
from ..site.family import generated_folders, is_generated
from ..site.theme import STATIC, TEMPLATES, packaged
from ..system.cache import checksum
from ..system.folders import walk_with_slashes
from ..system.leftovers import is_leftover
from .manifest import Stamped

STAGING = ".pith-mirror-staging"
_NOT_CONTENTS = (STAGING, "lost+found")
# Some disks on Windows have longer inodes than a checksum can take.
_INODE_BITS = 2**64 - 1


class Output:
    """The folder that a site is built into.

    Paths in it are relative strings, for speed. Creating one raises ConfigError if the folder
    overlaps anything that a build reads.
    """

    def __init__(self, folder: Path, *, project: Path, inputs: Iterable[Path]) -> None:
        self.folder = folder
        self.root = f"{folder.as_posix()}/"
        needed = [*inputs, Path(__file__).parent.parent]
        for kind in (TEMPLATES, STATIC):
            needed += [project / kind, packaged(kind)]
        for path in map(Path, map(os.path.realpath, needed)):
            if path.is_relative_to(folder) or folder.is_relative_to(path):
                raise ConfigError(
                    f"The output folder {folder} overlaps {path}, which a build needs. "
                    "Choose a folder of its own, such as _site."
                )

    def require_ours(self) -> None:
        """Raise ConfigError unless the folder is missing, is empty or was made by a build."""
        if os.path.lexists(self.folder) and not self.folder.is_dir():
            raise ConfigError(f"The output {self.folder} is not a folder. Choose another path.")
        if self.listed_files() is None and any(self.files()):
            raise ConfigError(
                f"The output folder {self.folder} is not empty, and pith-mirror did not make it "
                f"(it has no valid {routes.FILE_LIST}). Choose another folder, or empty this one."
            )

    def files(self) -> Iterator[str]:
        """Yield every file and link, ours or not, apart from leftovers. Folders are left out."""
        for parent, folders, names in walk_with_slashes(self.root):
            folders[:] = [name for name in folders if name not in _NOT_CONTENTS]
            links = [name for name in folders if os.path.islink(posixpath.join(parent, name))]
            paths = (posixpath.join(parent, n).removeprefix(self.root) for n in names + links)
            yield from filterfalse(is_leftover, paths)

    def listed_files(self) -> list[str] | None:
        """Return the paths in the site's file list, or None for a folder that no build made."""
        with suppress(OSError, ValueError):
            return decode_file_list(self.read(routes.FILE_LIST))
        with suppress(OSError):
            return [] if b'"pith-mirror-index"' in self.read(routes.INDEX) else None
        return None

    def generated_files(self) -> Iterator[str]:
        """Yield each file that a family's pattern matches, and each empty folder among them."""
        for top in generated_folders():
            yield from self._generated_in(self.root + top, into_links=True)

    def read(self, path: str) -> bytes:
        with open(self.root + path, "rb", buffering=0) as file:
            return file.read()

    def has(self, path: str) -> bool:
        return os.path.isfile(self.root + path)

    def holds(self, suffix: str) -> bool:
        """Say whether the record with this suffix has a page here."""
        return self.has(routes.file_of(routes.page(suffix)))

    def suffixes(self) -> Iterator[str]:
        """Yield the suffixes of the records that have a page here."""
        with suppress(FileNotFoundError, NotADirectoryError):
            yield from filter(self.holds, os.listdir(self.root + "pith"))

    def folder_stamp(self) -> str:
        """Return a string that changes whenever any build stages files in this folder.

        That includes a build with another cache, and one that did not finish.
        """
        info = os.stat(self.folder)
        return f"{self.folder!r} {info.st_ino} {info.st_ctime_ns} {info.st_mtime_ns}"

    def damaged(self, units: list[Stamped], *, by_content: bool) -> list[int]:
        """Return the rowids of the units with a file that was edited or deleted since its build.

        With `by_content`, the bytes are checked as well as the stamps.
        """
        # Starting from the open folder is quicker, where the system can do that.
        folder = os.open(self.folder, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
        prefix, lstat = os.fsencode(self.root) if folder is None else b"", os.lstat

        def is_intact(joined: bytes, stamp: bytes, crc: int) -> bool:
            paths = joined.split(b"\n")
            try:
                if stamp_of([lstat(prefix + path, dir_fd=folder) for path in paths]) != stamp:
                    return False
                contents = (self.read(path.decode()) for path in paths)
                return not by_content or zlib.crc32(b"".join(contents)) == crc
            except OSError:
                return False

        try:
            return [row for row, paths, stamp, crc in units if not is_intact(paths, stamp, crc)]
        finally:
            if folder is not None:
                os.close(folder)

    def _generated_in(self, top: str, *, into_links: bool) -> Iterator[str]:
        for parent, folders, names in walk_with_slashes(top):
            prefix = parent.removeprefix(self.root) + "/"
            yield from filter(is_generated, (prefix + name for name in names))
            if not folders and not names:
                yield prefix
            # What a link keeps online must be found, so that the commit can refuse it.
            for link in filter(os.path.islink, (f"{parent}/{n}" for n in folders if into_links)):
                yield from self._generated_in(link, into_links=False)


def stamp_of(infos: list[os.stat_result]) -> bytes:
    """Hash the sizes, modification times and inodes of a unit's files."""
    # A rename keeps these three, so a staged file's stamp still holds after the commit.
    return checksum([(i.st_size, i.st_mtime_ns, i.st_ino & _INODE_BITS) for i in infos])
