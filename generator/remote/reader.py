"""Reading routes from a site, wherever it is, and the two ways in which that fails."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Protocol, TypeVar

from .. import limits
from ..format import routes
from ..system.files import read_limited

Item = TypeVar("Item")


class SourceError(Exception):
    """A source did not give what was asked of it."""


class TransportError(SourceError):
    """The bytes did not arrive."""


class MissingError(TransportError):
    """There is no such file there."""


class RefusedError(MissingError):
    """HTTP 403, or a web page. S3 and some other hosts say "no such file" so, as does a block."""


class HostDownError(TransportError):
    """Asking this host for anything else is pointless for now."""


class BadDataError(SourceError):
    """The bytes arrived, and are wrong."""


class DisagreementError(BadDataError):
    """An index and a file disagree, as they may in the middle of a deploy."""


class Reader(Protocol):
    async def read(self, route: str, limit: int = limits.FILE_BYTES) -> bytes: ...


class FolderReader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def read(self, route: str, limit: int = limits.FILE_BYTES) -> bytes:
        await asyncio.sleep(0)  # Ctrl-C only takes effect where a task yields.
        try:
            data = read_limited(self._folder / routes.file_of(route))
        except (FileNotFoundError, NotADirectoryError):
            raise MissingError("no such file") from None
        except OSError as error:
            raise TransportError(error.strerror) from None
        if len(data) > limit:
            raise too_large(limit)
        return data


def too_large(limit: int) -> BadDataError:
    return BadDataError(f"larger than the limit of {limit // limits.MIB} MiB")


async def for_each(
    items: Iterable[Item], action: Callable[[Item], Awaitable[None]], concurrency: int
) -> None:
    remaining = iter(items)

    async def work() -> None:
        for item in remaining:
            await action(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(concurrency):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
