"""Verifying the files and folders that a person names, with no cache and no output."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import explaining_os_errors
from ..protocol.keys import Keyring
from ..protocol.verdict import Verdict
from ..protocol.verify import Refused
from ..workers import core_count, in_parallel
from . import content
from .content import Notice


class Survey(NamedTuple):
    verdicts: list[tuple[str, Verdict]]
    skipped: list[Notice]


class _Looked(NamedTuple):
    path: str
    verdict: Verdict
    skipped_because: str
    # The suffix of a record found in a folder, which a bundle of it makes redundant.
    spare_record: str


def survey(paths: Iterable[Path], keyring: Keyring) -> Survey:
    found = in_parallel(partial(_look, keyring), _files(paths), core_count())
    looked = sorted(found, key=lambda file: file.path)
    bundles = {
        str(file.verdict.pith_number).rpartition(":")[2]
        for file in looked
        if file.verdict.status == "verified"
    }
    result = Survey([], [])
    for path, verdict, reason, spare_record in looked:
        if reason or spare_record in bundles:
            result.skipped.append(Notice(path, reason or content.BESIDE_ITS_BUNDLE))
        else:
            result.verdicts.append((path, verdict))
    return result


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    for path in paths:
        with explaining_os_errors(path):
            if path.is_dir():
                yield from ((path / name, False) for name, _ in content.walk(path))
            else:
                yield path, True


def _look(keyring: Keyring, file: tuple[Path, bool]) -> _Looked:
    path, was_named = file
    result = content.examine_file(path, keyring)[1]
    if was_named:
        return _Looked(content.shown(path), result.verdict, "", "")
    if isinstance(result, Refused):
        disposition, reason = content.dispose(path.name, result)
        reason = reason if disposition == "skipped" else ""
        spare_record = result.claimed_suffix if result.claimed_kind == "record" else ""
    else:
        reason, spare_record = "", "" if result.accepted.is_bundle else result.accepted.suffix
    return _Looked(content.shown(path), result.verdict, reason, spare_record)
