"""A project's own catalog, for a command that needs nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..config.project import Config
from ..errors import explaining_os_errors
from ..system.cache import cache_folder
from ..system.locks import locked
from ..system.progress import Progress
from .scan import OpenCatalog, scanned


@contextmanager
def project_catalog(config: Config, progress: Progress, *, shared: bool) -> Iterator[OpenCatalog]:
    """With `shared`, others may read the content meanwhile, so the caller must not write to it."""
    with (
        explaining_os_errors(config.content),
        locked(config.content, progress, shared=shared),
        cache_folder(config.cache, progress),
        scanned(
            config.content,
            cache=config.cache,
            keyring=config.keyring,
            denylist=config.denylist,
            progress=progress,
        ) as catalog,
    ):
        yield catalog
