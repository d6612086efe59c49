"""SQLite files in the cache folder, which are believed only while their checksum holds."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from ..errors import MirrorError
from ..locks import locked
from ..progress import Progress

_LIBRARIES_THAT_SHAPE_OUTPUT = (
    "jinja2",
    "latex2mathml",
    "markdown_it",
    "markupsafe",
    "pagefind_bin",
    "pylatexenc",
)


def fingerprint(value: Any) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(value)).digest()[:16]


@cache
def program_fingerprint() -> bytes:
    """Changes with our code and with any library that could change a byte of the site."""
    package = Path(__file__).parent.parent
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    specs = filter(None, map(find_spec, _LIBRARIES_THAT_SHAPE_OUTPUT))
    installed = [Path(spec.origin).stat().st_ctime_ns for spec in specs if spec.origin]
    return fingerprint((sources, installed))


@contextmanager
def cache_folder(folder: Path, progress: Progress) -> Iterator[None]:
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_bytes(b"*\n")
    with locked(folder, progress):
        yield


@contextmanager
def database(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """One transaction. SQLite misses most damage to values, so a checksum is kept beside it."""
    seal = path.with_suffix(".sha256")
    try:
        if not _intact(path, seal, schema):
            for stale in (path, seal, Path(f"{path}-journal")):
                remove(stale)
        sealed = _header(path) if seal.exists() else None
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.executescript(
                "PRAGMA synchronous = OFF; PRAGMA cache_size = -16000; BEGIN;"
                "CREATE TABLE IF NOT EXISTS memo (name TEXT PRIMARY KEY, value);" + schema
            )
            yield connection
            connection.execute("COMMIT")
        if _header(path) != sealed:
            seal.write_bytes(_checksum(path, schema))
    except sqlite3.Error as error:
        raise MirrorError(
            f"{path}: {error}. Check the free space; the cache folder is safe to delete."
        ) from error


def recall(connection: sqlite3.Connection, name: str) -> Any:
    row = connection.execute("SELECT value FROM memo WHERE name = ?", (name,)).fetchone()
    return row[0] if row else None


def remember(connection: sqlite3.Connection, name: str, value: bytes | str | int) -> bool:
    """Store a value, and say whether it is new."""
    if recall(connection, name) == value:
        return False
    connection.execute("REPLACE INTO memo VALUES (?, ?)", (name, value))
    return True


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _intact(path: Path, seal: Path, schema: str) -> bool:
    with suppress(OSError, sqlite3.Error):
        # Reading rolls back what a killed run left half done.
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("SELECT count(*) FROM memo")
        return seal.read_bytes() == _checksum(path, schema)
    return False


def _header(path: Path) -> bytes:
    """It counts the commits that changed the file. `total_changes` counts temporary tables too."""
    with path.open("rb") as file:
        return file.read(100)


def _checksum(path: Path, schema: str) -> bytes:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(schema.encode())
    return digest.hexdigest().encode()
