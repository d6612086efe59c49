"""Comparing two mirrors, sites or content folders, record by record."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec import Struct, msgpack
from msgspec.structs import replace

from ..catalog.queries import Catalog
from ..catalog.scan import open_catalog
from ..config.locations import existing_location, is_url
from ..config.project import Config
from ..errors import MirrorError
from ..format import routes
from ..format.index import Entry
from ..protocol.documents import instant
from ..remote.errors import HostDownError, SourceError
from ..remote.transport import Transport
from ..system.cache import checksum
from ..system.progress import Progress


class DiffReport(Struct):
    """The suffixes of the records that differ, by kind."""

    only_a: list[str] = []
    only_b: list[str] = []
    newer_in_a: list[str] = []
    newer_in_b: list[str] = []
    conflicting: list[str] = []
    same: int = 0
    taken_on_trust: list[str] = []
    notes: list[str] = []


class Comparison(NamedTuple):
    """The result of `diff`."""

    report: DiffReport
    # The arXiv id of each record that differs.
    papers: dict[str, str]


class _Compared(NamedTuple):
    """As little of a record as a comparison needs. It is held packed, since there may be many."""

    paper: str
    built_at: str | None
    content_key: bytes
    findings_sha256: str | None


_unpacked = msgpack.Decoder(_Compared).decode


def diff(a: str, b: str, *, config: Config, transport: Transport, progress: Progress) -> Comparison:
    """Compare two mirrors, built sites or content folders."""
    report, papers = DiffReport(), {}
    in_a, in_b = (
        _read_side(name, location, config, transport, report, progress)
        for name, location in (("A", existing_location(a)), ("B", existing_location(b)))
    )
    for suffix in sorted({*in_a, *in_b}):
        one, other = (_unpacked(side[suffix]) if suffix in side else None for side in (in_a, in_b))
        if not one or not other:
            (report.only_a if one else report.only_b).append(suffix)
        elif _is_same(one, other):
            report.same += 1
            continue
        elif _is_newer(one, than=other):
            report.newer_in_a.append(suffix)
        elif _is_newer(other, than=one):
            report.newer_in_b.append(suffix)
        else:
            report.conflicting.append(suffix)
        papers[suffix] = (one or _unpacked(in_b[suffix])).paper
    return Comparison(report, papers)


def _is_same(one: _Compared, other: _Compared) -> bool:
    return (one.content_key, one.findings_sha256) == (other.content_key, other.findings_sha256)


def _is_newer(one: _Compared, *, than: _Compared) -> bool:
    """Tell whether a record that differs is behind in neither its edition nor its findings.

    Hashes cannot show that one side's findings include the other's, unless the other has none.
    """
    is_later = instant(one.built_at) > instant(than.built_at)
    has_edition = is_later or one.content_key == than.content_key
    return has_edition and than.findings_sha256 in (None, one.findings_sha256)


def _read_side(
    name: str,
    location: str,
    config: Config,
    transport: Transport,
    report: DiffReport,
    progress: Progress,
) -> dict[str, bytes]:
    """Return the packed records of one side by suffix, and report how they were read."""
    if not is_url(location) and not os.path.lexists(Path(location, routes.INDEX)):
        held, left_out = _read_content(Path(location), config, progress)
        report.notes += [f"Left out of {name}: {notice}" for notice in left_out]
        return held
    report.taken_on_trust.append(
        f"{name}'s index: no bundle was fetched or verified, which `pith-mirror audit` does"
    )
    progress.stage(f"Reading the index of {name}")
    try:
        return asyncio.run(_read_index(location, transport))
    except (SourceError, HostDownError) as error:
        raise MirrorError(
            f"The index of {location} cannot be used: {error}. "
            "Check that this is the root of a whole pith-mirror site."
        ) from None


async def _read_index(location: str, transport: Transport) -> dict[str, bytes]:
    async with transport.open_mirror(location) as mirror:
        listing = await mirror.listing(await mirror.index())
    for error in listing.errors.values():
        raise error
    return {entry.id: _packed(entry) for entry in listing.entries}


def _read_content(
    folder: Path, config: Config, progress: Progress
) -> tuple[dict[str, bytes], list[str]]:
    """Return the records that a build would publish, and name the files that it would not."""
    with _catalog_of(folder, config, progress) as catalog:
        left_out = [*catalog.rejected(), *(notice for _, notice in catalog.withheld())]
        held = {entry.id: _packed(entry) for entry in catalog.entries()}
        return held, [f"{notice.path}: {notice.reason}" for notice in left_out]


@contextmanager
def _catalog_of(folder: Path, config: Config, progress: Progress) -> Iterator[Catalog]:
    """Open the catalog of any content folder, leaving no new cache folder behind."""
    is_ours = folder == config.content
    with TemporaryDirectory() as scratch:
        compared = replace(
            config,
            content=folder,
            cache=config.cache if is_ours and config.cache.is_dir() else Path(scratch),
            denylist=config.denylist if is_ours else (),
        )
        with open_catalog(compared, progress, lock="shared") as catalog:
            yield catalog


def _packed(entry: Entry) -> bytes:
    content_key = checksum((entry.state_sha256, entry.proofs_sha256))
    return msgpack.encode(
        (entry.identity.versioned_id, entry.built_at, content_key, entry.findings_sha256)
    )
