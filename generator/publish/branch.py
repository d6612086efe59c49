"""The branch as the remote holds it, and a new commit on top of that.

Publishing needs the names and ids of the branch's files, and the bytes of hardly any. So only that
listing is fetched, where the server can leave the rest out, and the cache keeps it for next time.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

from ..errors import MirrorError
from ..format import routes
from ..format.index import decode_file_list
from ..format.log.tiles import CHECKPOINT
from ..site.family import is_generated
from ..system.cache import checksum
from ..system.files import write_atomically
from ..system.git import Git
from .listing import Listing

# The scratch repository's name for the remote, from which git fetches a file when it is first read.
_REMOTE = "published"
_ALWAYS_READ = CHECKPOINT, routes.FILE_LIST


class Branch:
    """A remote branch, whose last commit is brought into a scratch repository if it exists.

    `head` is the id of that commit, or "".
    """

    def __init__(self, scratch: Git, address: str, name: str, head: str, cache: Path) -> None:
        self._git, self._address, self._reference = scratch, address, f"refs/heads/{name}"
        self._cached = cache / f"branch-{checksum(ascii((address, name))).hex()}.pack"
        self._head = head
        self.hash_name = scratch("rev-parse", "--show-object-format")
        self._is_cached = bool(self._head) and self._load_listing()
        scratch("config", f"remote.{_REMOTE}.url", address)
        scratch("config", f"remote.{_REMOTE}.promisor", "true")
        if self._head and not self._is_cached:
            self._fetch("--filter=blob:none")
            self._head = scratch("rev-parse", "FETCH_HEAD")
        self.files = Listing(self._ids() if self._head else ())

    @property
    def is_mirror(self) -> bool:
        """Whether a build's site was ever published to the branch."""
        return routes.INDEX in self.files or routes.FILE_LIST in self.files

    @property
    def has_earlier_commits(self) -> bool:
        # Git hides the parents of a commit that was fetched alone, so its own text is read.
        text = self._git.output("cat-file", "commit", self._head) if self._head else b""
        return b"\nparent " in text.partition(b"\n\n")[0]

    def read(self, path: str) -> bytes:
        """Return a file's bytes on the branch, or raise FileNotFoundError."""
        if path not in self.files:
            raise FileNotFoundError(path)
        with suppress(MirrorError):
            return self._git.output("cat-file", "blob", self.files[path])
        # A server that speaks git's first protocol may leave files out, yet refuse to send one.
        self._fetch("--refetch", "--no-filter")
        return self._git.output("cat-file", "blob", self.files[path])

    def foreign_files(self) -> Iterator[str]:
        """Yield the files that no build wrote. On a branch that is no mirror, that is all."""
        if not self.is_mirror:
            return iter(self.files)
        listed = {routes.FILE_LIST}
        with suppress(OSError, ValueError):
            listed.update(decode_file_list(self.read(routes.FILE_LIST)))
        return (path for path in self.files if not (path in listed or is_generated(path)))

    def suffixes(self) -> list[str]:
        """Return the suffixes of the records that have a page on the branch."""
        folders = {path.split("/")[1] for path in self.files if path.startswith("pith/")}
        return [name for name in folders if routes.file_of(routes.page(name)) in self.files]

    def commit(
        self,
        message: str,
        *,
        written: Iterable[tuple[str, bytes]],
        deleted: Iterable[str],
        keep_history: bool,
    ) -> str:
        """Make a commit of the branch's files with these changes, and return its id.

        This uses fast-import, which applies no ignore rule, filter or change of line ends.
        """
        committer = self._git.output("var", "GIT_COMMITTER_IDENT").strip()
        with TemporaryFile(dir=self._git.folder) as stream:
            stream.write(b"commit %b\ncommitter %b\n" % (os.fsencode(self._reference), committer))
            stream.write(_data_command(message.encode()))
            stream.write(f"from {self._head}\n".encode() if self._head else b"")
            stream.writelines(b"D %b\n" % _quoted(path) for path in deleted)
            for path, data in written:
                stream.write(b"M 100644 inline %b\n%b" % (_quoted(path), _data_command(data)))
            stream.seek(0)
            self._git.output("fast-import", "--quiet", stdin=stream)
        if keep_history:
            return self._git("rev-parse", self._reference)
        return self._git(
            "commit-tree", "--no-gpg-sign", "-m", message, f"{self._reference}^{{tree}}"
        )

    def push(self, commit: str) -> None:
        """Put a commit on the remote branch, provided that nobody has pushed since it was read."""
        # Otherwise git would download the old version of each changed file, to compare with.
        self._git("config", "--remove-section", f"remote.{_REMOTE}")
        lease = f"--force-with-lease={self._reference}:{self._head}"
        # The sparse walk may try to send a file that the remote has, and that was never fetched.
        push = "-c", "pack.useSparse=false", "push", "--quiet", "--no-follow-tags"
        self._git(*push, lease, self._address, f"{commit}:{self._reference}")
        self._head, self._is_cached = commit, False

    def save_listing(self) -> None:
        """Keep the last commit in the cache, with its folders and the files always read."""
        if self._is_cached:
            return
        root = self._head, self._git("rev-parse", f"{self._head}^{{tree}}")
        named = chain(self._ids("-d"), self._ids(*_ALWAYS_READ))
        with TemporaryFile(dir=self._git.folder) as stream:
            stream.writelines(f"{name}\n".encode() for name in root)
            stream.writelines(f"{name}\n".encode() for _, name in named)
            stream.seek(0)
            pack = self._git.output("pack-objects", "--stdout", "--window=0", stdin=stream)
        write_atomically(self._cached, pack, incoming=self._cached.with_name(".incoming-branch"))

    def _load_listing(self) -> bool:
        """Read what `save_listing` kept, and say whether it is whole and of the remote's commit."""
        with suppress(OSError), self._cached.open("rb") as pack:
            self._git.output("index-pack", "--stdin", stdin=pack, check=False)
        if self._git("cat-file", "-t", self._head, check=False) != "commit":
            return False
        (self._git.folder / "shallow").write_bytes(f"{self._head}\n".encode())
        return True

    def _fetch(self, *options: str) -> None:
        self._git("fetch", "--quiet", "--no-tags", "--depth=1", *options, _REMOTE, self._reference)

    def _ids(self, *selection: str) -> Iterator[tuple[str, str]]:
        """Yield the path and id of each file of the last commit, or of what `selection` names."""
        for entry in self._git.entries("ls-tree", "-z", "-r", self._head, *selection):
            details, _, path = entry.partition("\t")
            yield path, details.split()[2]


def _data_command(data: bytes) -> bytes:
    """Wrap bytes in fast-import's `data` command."""
    return b"data %d\n%b\n" % (len(data), data)


def _quoted(path: str) -> bytes:
    """Quote a path for fast-import."""
    return b'"%b"' % re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path))
