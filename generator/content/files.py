"""Which files in a folder are content, and what each turns out to be."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from .. import limits
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Check, Rejection, RejectionKind, Verdict
from ..protocol.verify import examine
from ..system import folders

PAGES = "pages"
BESIDE_ITS_BUNDLE = "a record whose bundle is here too"

Disposition = Literal["accepted", "rejected", "revoked", "skipped"]

_ENDINGS = (".json", ".txt")
# Without O_NONBLOCK, opening a named pipe would wait for ever.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Notice(Struct, frozen=True):
    """Something to say about one file."""

    path: str
    reason: str


def walk(folder: Path) -> Iterator[tuple[str, str]]:
    """Each content file's relative path, with a stamp that changes when the file does."""

    def skip(path: str) -> bool:
        return path[0] == "." or "/." in path or path == f"{PAGES}/"

    for path, entry in folders.walk(folder, skip, keep_broken=_ENDINGS):
        if path.lower().endswith(_ENDINGS):
            yield path, stamp(entry)


def read_limited(path: str | Path) -> bytes:
    """A file's bytes, or just enough of them to show that it is past the limit."""
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise OSError(0, "not a regular file", os.fspath(path))
        return os.read(descriptor, min(info.st_size, limits.FILE_BYTES) + 1)
    finally:
        os.close(descriptor)


def examine_file(path: str | Path, keyring: Keyring) -> tuple[bytes, Accepted | Rejection]:
    try:
        data = read_limited(path)
    except OSError as error:
        verdict = Verdict("rejected", (Check("read", "failed", error.strerror or str(error)),))
        return b"", Rejection(verdict, RejectionKind.UNREADABLE)
    return data, examine(data, keyring)


def dispose(name: str, rejection: Rejection) -> tuple[Disposition, str]:
    """What becomes of a file that was found in a folder and did not verify."""
    if rejection.kind is RejectionKind.OTHER_JSON:
        return "skipped", "neither a Pith bundle nor a Pith record"
    if rejection.kind is RejectionKind.NOT_JSON and name.lower().endswith(".txt"):
        return "skipped", "not JSON"
    is_revoked = rejection.kind is RejectionKind.REVOKED
    return "revoked" if is_revoked else "rejected", rejection.verdict.reason or ""


def shown(path: Path) -> str:
    """A path for a message: relative where that is shorter, and always encodable."""
    near = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return os.fsencode(near).decode(errors="backslashreplace")


def stamp(file: os.DirEntry[str] | Path) -> str:
    try:
        info = file.stat()
    except OSError as error:
        return f"unreadable {error.errno}"
    # The change time catches an edit that keeps the size and restores the modification time.
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}"
