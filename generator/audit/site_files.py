"""Auditing what belongs to no listed record: the key, the manifest, and files left unlisted."""

import re
from collections.abc import Callable, Collection, Iterator
from glob import iglob
from pathlib import Path
from typing import Any

from ..format import routes
from ..format.index import Entry
from ..protocol.canonical import parse
from ..protocol.documents import at, list_at, text_at
from ..protocol.identifiers import ARXIV_ID, ORIGIN, SUFFIX
from ..protocol.keys import Key, Keyring
from ..remote.errors import MissingError, SourceError
from ..remote.reader import Reader
from .faults import Cause, Fault, fault_of

_PATTERNS = {
    "bundle_pattern": routes.bundle("{suffix}"),
    "state_pattern": routes.state("{suffix}"),
    "well_known_pattern": routes.well_known("{suffix}"),
}
_RECORD_FOLDERS = ("pith", ".well-known/pith", "api/pith-number")
_RECORD_NAME = re.compile(rf"({SUFFIX})(\.json|\.html)?")


async def site_file_faults(reader: Reader, keyring: Keyring) -> tuple[list[Fault], str]:
    """Check the key file and the manifest, of which a site need have neither.

    Return the faults, and the address that the site gives as its own.
    """
    faults: list[Fault] = []

    async def read(route: str) -> list[Any]:
        try:
            return [parse(await reader.read(route))]
        except MissingError:
            pass
        except SourceError as error:
            faults.append(fault_of(route, error))
        except ValueError as error:
            faults.append(Fault(route, str(error), Cause.ALTERED))
        return []

    address = ""
    for key_object in await read(routes.SIGNING_KEY):
        faults += _key_faults(routes.SIGNING_KEY, key_object, keyring)
    for manifest in await read(routes.MIRRORS):
        faults += dict.fromkeys(_manifest_faults(manifest, keyring))
        address = next(map(_base_of, list_at(manifest, "mirrors")), "")
    return faults, address


def _key_faults(route: str, key_object: Any, keyring: Keyring) -> Iterator[Fault]:
    """Yield a fault unless a served key is a trusted one.

    A key that a site serves confers no trust, but a false one would mislead other readers.
    """
    try:
        key = Key.from_object(key_object)
    except ValueError as error:
        yield Fault(route, str(error), Cause.ALTERED)
        return
    if key.raw not in (trusted.raw for trusted in keyring.trusted):
        problem = f"holds the key {key.fingerprint}, which you do not trust"
        yield Fault(route, problem, Cause.UNTRUSTED)


def _manifest_faults(manifest: Any, keyring: Keyring) -> Iterator[Fault]:
    mirrors = list_at(manifest, "mirrors")
    if not mirrors:
        yield Fault(routes.MIRRORS, "lists no mirror", Cause.ALTERED)
    for position, mirror in enumerate(mirrors):
        base = _base_of(mirror)
        if at(mirror, "public_key") is not None:
            yield from _key_faults(routes.MIRRORS, mirror["public_key"], keyring)
        # The first entry is the site's own, which its operator may call anything.
        has_piths_name = position > 0 and text_at(mirror, "name").strip().lower() == "pith"
        if (has_piths_name or at(mirror, "status") == "primary") and base != f"{ORIGIN}/":
            yield Fault(routes.MIRRORS, f"gives {base[:200]} as Pith's address", Cause.ALTERED)
        for name, route in _PATTERNS.items():
            if at(mirror, name) != base + route:
                problem = f"the {name} of {base[:200]} does not follow from that base URL"
                yield Fault(routes.MIRRORS, problem, Cause.ALTERED)


def unlisted_faults(folder: Path, entries: Collection[Entry]) -> Iterator[Fault]:
    """Yield a fault for each record's file in a built site that its index does not list.

    A host would serve these like any record, and nothing else would look at them.
    """
    listed = {name for entry in entries for name in (entry.id, entry.arxiv_id)}
    with_findings = {entry.arxiv_id for entry in entries if entry.findings_sha256}
    problem = "belongs to a record that the index does not list"
    for parent in _RECORD_FOLDERS:
        # Path.glob would take several times the memory.
        for path in (folder / parent / name for name in iglob("*", root_dir=folder / parent)):
            match = _RECORD_NAME.fullmatch(path.name)
            if match and match[1] not in listed and (path.is_file() or any(path.glob("*"))):
                yield Fault(f"{parent}/{path.name}", problem, Cause.UNLISTED)
    for paper in _papers_with(routes.integrity, folder) - listed:
        yield Fault(routes.integrity(paper), problem, Cause.UNLISTED)
    for paper in _papers_with(routes.findings, folder) - with_findings:
        yield Fault(routes.findings(paper), "holds findings that the index omits", Cause.UNLISTED)


def _papers_with(route_of: Callable[[str], str], folder: Path) -> set[str]:
    """Return the arXiv ids for which a built site has a file at this route."""
    paths = (path for name in ("*", "*/*") for path in iglob(route_of(name), root_dir=folder))
    names = (Path(path).parent.relative_to("pith").as_posix() for path in paths)
    return {name for name in names if re.fullmatch(ARXIV_ID, name)}


def _base_of(mirror: Any) -> str:
    return text_at(mirror, "base_url").removesuffix("/") + "/"
