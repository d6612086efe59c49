"""Reading, writing and naming one file."""

import os
import shutil
import stat
from pathlib import Path

from .. import limits
from ..errors import ConfigError

# Without O_BINARY, Windows would change the line ends.
_BINARY: int = getattr(os, "O_BINARY", 0)
# Without O_NONBLOCK, opening a named pipe would wait for ever.
_READ_FLAGS = os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0)
_CREATE_FLAGS = os.O_WRONLY | _BINARY | os.O_CREAT | os.O_EXCL


def read_text(path: Path) -> str:
    """Read a UTF-8 file that the operator wrote, with or without a BOM, or raise ConfigError."""
    try:
        if "\0" not in (text := path.read_text(encoding="utf-8-sig")):
            return text
    except UnicodeDecodeError:
        pass
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.")


def require_readable(path: Path) -> None:
    """Raise OSError unless a file can be opened."""
    os.close(os.open(path, _READ_FLAGS))


def read_limited(path: str | Path) -> bytes:
    """Read a regular file, but no more than one byte past the limit on a file's size."""
    descriptor = os.open(path, _READ_FLAGS)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise OSError(0, "not a regular file", os.fspath(path))
        return os.read(descriptor, min(info.st_size, limits.FILE_BYTES) + 1)
    finally:
        os.close(descriptor)


def display_path(path: Path) -> str:
    """Format a path for a message: relative if it is in the working folder, and encodable."""
    near = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return os.fsencode(near.as_posix()).decode(errors="backslashreplace")


def stamp(file: os.DirEntry[str] | Path) -> str:
    """Return a string that changes whenever a file does, without reading the file."""
    try:
        info = os.stat(file)  # On Windows, a DirEntry's own status has no inode, and may lag.
    except OSError as error:
        return f"unreadable {error.errno}"
    # The change time catches an edit that keeps the size and restores the modification time.
    # Windows gives the time of creation instead, and so misses such an edit.
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}"


def write_new(path: str | Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file that does not exist yet, or raise FileExistsError."""
    descriptor = os.open(path, _CREATE_FLAGS, mode)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def write_atomically(
    target: Path, data: bytes, *, incoming: Path | None = None, flush: bool = True
) -> None:
    """Write a file under the name `incoming`, and then rename it to `target`.

    `incoming` must be a hidden name on the same disk, and by default is `.incoming` beside the
    target. Only a kill can leave it behind.
    """
    incoming = incoming or target.with_name(".incoming")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with incoming.open("wb") as file:
            file.write(data)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        incoming.replace(target)
    finally:
        incoming.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Delete a file, a link or a whole folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
