"""Which files in a folder are content, and what each turns out to be."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from ..protocol.integrity_file import IntegrityFile
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Check, Rejection, RejectionKind, Verdict
from ..protocol.verify import examine
from ..system import folders
from ..system.files import read_limited, stamp

PAGES = "pages"
HISTORY = "history"
DENYLIST = "denylist.txt"
BESIDE_ITS_BUNDLE = "a record whose bundle is here too"

# What a file counts as. "accepted" is a bundle or a record, and "findings" an integrity file.
Disposition = Literal["accepted", "rejected", "revoked", "skipped", "findings"]

_ENDINGS = (".json", ".txt")


def walk(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield each content file's relative path, with a stamp that changes when the file does.

    Hidden files, the operator's pages and the denylist are left out.
    """

    def skip(path: str) -> bool:
        return path[0] == "." or "/." in path or path in (f"{PAGES}/", DENYLIST)

    for path, entry in folders.walk(folder, skip, keep_broken=_ENDINGS):
        if path.lower().endswith(_ENDINGS):
            yield path, stamp(entry)


def log_files(content: Path) -> list[Path]:
    """Return the files of the log, in its order."""
    if not (folder := content / HISTORY).is_dir():
        return []
    names = (n for n in os.listdir(folder) if n.lower().endswith(".jsonl") and n[0] != ".")
    return [folder / name for name in sorted(names) if (folder / name).is_file()]


def examine_file(
    path: str | Path, keyring: Keyring
) -> tuple[bytes, Accepted | IntegrityFile | Rejection]:
    """Read and verify a file, and return its bytes with the result.

    A file that cannot be read gives a Rejection.
    """
    try:
        data = read_limited(path)
    except OSError as error:
        verdict = Verdict("rejected", (Check("read", "failed", error.strerror or str(error)),))
        return b"", Rejection(verdict, RejectionKind.UNREADABLE)
    return data, examine(data, keyring)


def classify_rejection(name: str, rejection: Rejection) -> tuple[Disposition, str]:
    """Decide whether a file in a folder that did not verify is skipped, revoked or rejected.

    Returns that with the reason.
    """
    if rejection.kind is RejectionKind.OTHER_JSON:
        return "skipped", "neither a Pith bundle nor a Pith record"
    if rejection.kind is RejectionKind.NOT_JSON and name.lower().endswith(".txt"):
        return "skipped", "not JSON"
    is_revoked = rejection.kind is RejectionKind.REVOKED
    return "revoked" if is_revoked else "rejected", rejection.verdict.reason or ""


def classify_integrity_file(file: IntegrityFile) -> tuple[Disposition, str]:
    """Decide what an integrity file in a folder counts as. Return that with any problem of it."""
    if file.verdict.reason:
        return "rejected" if file.has_bad_event else "revoked", file.verdict.reason
    return "findings", "; ".join(file.verdict.warnings)
