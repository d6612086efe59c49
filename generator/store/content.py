"""Which files in a folder are content, and what each turns out to be."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from .. import limits
from ..protocol.keys import Keyring
from ..protocol.verdict import Check, Verdict
from ..protocol.verify import Passed, Refused, examine

PAGES = "pages"
BESIDE_ITS_BUNDLE = "a record whose bundle is here too"

Disposition = Literal["accepted", "rejected", "revoked", "skipped"]


class Notice(Struct, frozen=True):
    """Something to say about one file."""

    path: str
    reason: str


def walk(folder: Path) -> Iterator[tuple[str, str]]:
    """Each content file's relative path, with a stamp that changes when the file does."""
    visited: set[tuple[int, int]] = set()
    pending = [""]
    while pending:
        prefix = pending.pop()
        info = os.stat(folder / prefix)
        if (info.st_dev, info.st_ino) in visited:
            continue
        visited.add((info.st_dev, info.st_ino))
        with os.scandir(folder / prefix) as entries:
            for entry in entries:
                name = entry.name
                if name.startswith("."):
                    continue
                if _is_folder(entry):
                    if prefix or name != PAGES:
                        pending.append(f"{prefix}{name}/")
                elif name.lower().endswith((".json", ".txt")):
                    yield prefix + name, stamp(entry)


def read_limited(path: str | Path) -> bytes:
    """A file's bytes, or just enough of them to show that it is past the limit."""
    # Without O_NONBLOCK, opening a named pipe would wait for ever.
    with open(path, "rb", 0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as f:
        info = os.fstat(f.fileno())
        if not stat.S_ISREG(info.st_mode):
            raise OSError(0, "not a regular file", os.fspath(path))
        return f.read(min(info.st_size, limits.FILE_BYTES) + 1)


def examine_file(path: str | Path, keyring: Keyring) -> tuple[bytes, Passed | Refused]:
    try:
        data = read_limited(path)
    except OSError as error:
        verdict = Verdict("rejected", (Check("read", "failed", error.strerror or str(error)),))
        return b"", Refused(verdict, True, False, False, None, "")
    return data, examine(data, keyring)


def dispose(name: str, refused: Refused) -> tuple[Disposition, str]:
    """What becomes of a file that was found in a folder and did not verify."""
    if refused.is_other_json:
        return "skipped", "neither a Pith bundle nor a Pith record"
    if not refused.is_json and name.lower().endswith(".txt"):
        return "skipped", "not JSON"
    return "revoked" if refused.revoked else "rejected", refused.verdict.reason or ""


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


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
