"""Which files in a folder are content, and what each turns out to be."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ..errors import Notice, explaining_os_errors
from ..protocol.keys import Keyring
from ..protocol.verdict import Accepted, Check, Receipt, Rejection, RejectionKind, Verdict
from ..protocol.verify import examine
from ..system import folders
from ..system.files import read_limited, shown, stamp
from ..system.workers import batched, core_count, in_parallel

PAGES = "pages"
BESIDE_ITS_BUNDLE = "a record whose bundle is here too"

Disposition = Literal["accepted", "rejected", "revoked", "skipped"]

_ENDINGS = (".json", ".txt")


def walk(folder: Path) -> Iterator[tuple[str, str]]:
    """Each content file's relative path, with a stamp that changes when the file does."""

    def skip(path: str) -> bool:
        return path[0] == "." or "/." in path or path == f"{PAGES}/"

    for path, entry in folders.walk(folder, skip, keep_broken=_ENDINGS):
        if path.lower().endswith(_ENDINGS):
            yield path, stamp(entry)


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


class Verified(NamedTuple):
    verdicts: list[tuple[str, Verdict]]
    skipped: list[Notice]


class _Examined(NamedTuple):
    path: str
    verdict: Verdict
    skipped_because: str = ""
    # The suffix of a record found in a folder, which a bundle of it makes redundant.
    spare_record: str = ""


def verify_paths(paths: Iterable[Path], keyring: Keyring) -> Verified:
    batches = in_parallel(partial(_examine, keyring), batched(_files(paths), 64), core_count())
    # Most files pass the same checks, which would otherwise be most of the memory.
    shared = cache(lambda checks: checks)
    files = sorted(
        (
            file._replace(verdict=replace(file.verdict, checks=shared(file.verdict.checks)))
            for file in chain.from_iterable(batches)
        ),
        key=lambda file: file.path,
    )
    bundles = {
        str(file.verdict.pith_number).rpartition(":")[2]
        for file in files
        if file.verdict.status == "verified"
    }
    result = Verified([], [])
    for path, verdict, reason, spare_record in files:
        if reason or spare_record in bundles:
            result.skipped.append(Notice(path, reason or BESIDE_ITS_BUNDLE))
        else:
            result.verdicts.append((path, verdict))
    return result


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    for path in paths:
        with explaining_os_errors(path):
            if path.is_dir():
                yield from ((path / name, False) for name, _ in walk(path))
            else:
                yield path, True


def _examine(keyring: Keyring, file: tuple[Path, bool]) -> _Examined:
    path, was_named = file
    result = examine_file(path, keyring)[1]
    examined = _Examined(shown(path), result.verdict)
    if isinstance(result, Receipt) and not was_named:
        return examined._replace(spare_record=result.identity.suffix)
    if isinstance(result, Rejection) and not was_named:
        disposition, reason = dispose(path.name, result)
        return examined._replace(
            skipped_because=reason if disposition == "skipped" else "",
            spare_record=result.claimed_suffix if result.claimed_type == "record" else "",
        )
    return examined
