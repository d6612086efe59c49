"""The public functions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .builder.pipeline import Options, build_site
from .builder.report import BuildReport
from .config.project import StrPath, fingerprint, load_config
from .config.scope import Scope
from .errors import ConfigError
from .inventory import Row, open_inventory, row_of
from .protocol.keys import Key, Keyring
from .protocol.verdict import Verdict
from .protocol.verify import examine
from .system.progress import Progress


def verify(
    data: bytes, *, trust_keys: Iterable[Mapping[str, Any]] = (), revoked: Iterable[str] = ()
) -> Verdict:
    """Judge a bundle or record. Bad data gives a `rejected` verdict, never an exception.

    `trust_keys` are key objects, as in a bundle's `public_keys`, to pin beside Pith's key.
    `revoked` are fingerprints.
    """
    try:
        keys = [Key.from_object(dict(key)) for key in trust_keys]
    except ValueError as error:
        raise ConfigError(f"A key in trust_keys is not usable: {error}.") from None
    return examine(data, Keyring(keys, map(fingerprint, revoked))).verdict


def build(
    project: StrPath = ".",
    *,
    content: StrPath | None = None,
    output: StrPath | None = None,
    base_url: str | None = None,
    trust_key_files: Iterable[StrPath] = (),
    keep_going: bool = False,
    search: bool = True,
    jobs: int | None = None,
) -> BuildReport:
    """Do what `pith-mirror build` does in the folder `project`, without printing."""
    if jobs is not None and jobs < 1:
        raise ConfigError("jobs must be at least 1.")
    config = load_config(
        project, content=content, output=output, base_url=base_url, trust_keys=trust_key_files
    )
    return build_site(config, Options(keep_going=keep_going, search=search, jobs=jobs), Progress())


def list_records(
    project: StrPath = ".",
    *,
    content: StrPath | None = None,
    collection: str | None = None,
    categories: str | Iterable[str] = (),
    years: int | str | Iterable[int | str] = (),
    findings: bool = False,
    trust_key_files: Iterable[StrPath] = (),
) -> Iterator[Row]:
    """The rows that `pith-mirror list` prints in the folder `project`.

    The content is read when the first row is asked for, and no lock is held after that.
    """
    with open_inventory(
        load_config(project, content=content, trust_keys=trust_key_files),
        collection=collection,
        scope=Scope.parse(
            [categories] if isinstance(categories, str) else categories,
            [years] if isinstance(years, int | str) else years,
        ),
        only_flagged=findings,
        progress=Progress(),
    ) as inventory:
        yield from map(row_of, inventory.records)
