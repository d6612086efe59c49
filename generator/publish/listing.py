"""The files of a branch or a site with git's ids for them, which may be too many for memory."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from weakref import finalize


class Listing(Mapping[str, str]):
    """A mapping from paths to git's ids of their bytes, in a temporary database. It is sorted."""

    def __init__(self, files: Iterable[tuple[str, str]] = ()) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        finalize(self, self._db.close)
        self._db.execute("CREATE TABLE files (path BLOB PRIMARY KEY, id TEXT) WITHOUT ROWID")
        rows = ((os.fsencode(path), blob) for path, blob in files)
        self._db.executemany("REPLACE INTO files VALUES (?, ?)", rows)

    def __getitem__(self, path: str) -> str:
        for (blob,) in self._db.execute("SELECT id FROM files WHERE path = ?", [os.fsencode(path)]):
            return str(blob)
        raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return (path for path, _ in self._files())

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM files").fetchone()[0])

    def differing_from(self, other: "Listing") -> Iterator[str]:
        """Yield the paths that the other listing lacks, or has with other bytes."""
        return (path for path, blob in self._files() if other.get(path) != blob)

    def _files(self) -> Iterator[tuple[str, str]]:
        rows = self._db.execute("SELECT path, id FROM files ORDER BY path")
        return ((os.fsdecode(path), blob) for path, blob in rows)


def blob_id(data: bytes, hash_name: str) -> str:
    """Return the id of a file with these bytes, in a repository that uses this hash."""
    blob = b"blob %d\0%b" % (len(data), data)
    return hashlib.new(hash_name, blob, usedforsecurity=False).hexdigest()
