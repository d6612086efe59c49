"""The settings of `mirror.toml`, as written. docs/reference/config.md describes each one."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..errors import ConfigError
from ..format.index import Profile
from ..system.files import read_text

HostKind = Literal["github-pages", "cloudflare-pages", "cloudflare-pages-paid", "other"]
DEFAULT_PRUNE_LIMIT = 25


class TrustSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[trust]` table: the keys to pin beside Pith's, and those to refuse."""

    keys: tuple[str, ...] = ()
    pith_keys: tuple[str, ...] = ()
    revoked: tuple[str, ...] = ()


class SyncSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[sync]` table: what to fetch, from where, and how fast."""

    enabled: bool = True
    watchlists: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    mirrors: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    years: tuple[int | str, ...] = ()
    concurrency: Annotated[int, Meta(ge=1, le=32)] = 4
    rate: Annotated[float, Meta(gt=0)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30
    prune_limit: Annotated[int, Meta(ge=0, le=100)] = DEFAULT_PRUNE_LIMIT
    missing: Literal["fail", "wait"] = "fail"
    arxiv: str = ""
    budget: Annotated[int, Meta(ge=1)] | None = None


class HistorySettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[history]` table: whether changes are logged, and the key that signs the log."""

    enabled: bool = True
    strict: bool = True
    key: str = ""


class CollectionSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[collection]]`: a named group of papers with pages of its own."""

    name: str
    description: str = ""
    watchlist: str = ""
    categories: tuple[str, ...] = ()
    years: tuple[int | str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.watchlist or self.categories or self.years):
            raise ValueError(f"the collection {self.name!r} needs a watchlist, categories or years")


class PartnerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[partner]]`: another mirror whose log this one witnesses."""

    url: str
    log_key: str


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """The whole of `mirror.toml`."""

    name: str = "Pith mirror"
    description: str = "Signed records of scientific papers, verified and open to checking."
    contact: str = ""
    base_url: str = ""
    content: str = "content"
    output: str = "_site"
    cache: str = ".pith-cache"
    profile: Profile = "full"
    host: HostKind = "other"
    search: bool = True
    search_limit: Annotated[int, Meta(ge=0)] = 200_000
    denylist: tuple[str, ...] = ()
    trust: TrustSettings = TrustSettings()
    sync: SyncSettings = SyncSettings()
    history: HistorySettings = HistorySettings()
    collection: tuple[CollectionSettings, ...] = ()
    partner: tuple[PartnerSettings, ...] = ()

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("name is empty. Name the mirror, or leave the setting out")


def read_settings(path: Path) -> Settings:
    """Read a settings file, or raise ConfigError. If there is no file, return the defaults."""
    if not os.path.lexists(path):
        return Settings()
    try:
        return msgspec.convert(_lower_names(tomllib.loads(read_text(path))), Settings)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ConfigError(
            f"{path}: {error}. The manual's config page lists every setting."
        ) from None


def _lower_names(table: dict[str, Any]) -> dict[str, Any]:
    """Put the names of settings, and the values that are fixed choices, in lower case."""
    lowered: dict[str, Any] = {}
    for typed, value in table.items():
        if (name := typed.lower()) in lowered:
            raise ValueError(f"{name} is set twice, in different letter case")
        if name in ("profile", "host", "missing") and isinstance(value, str):
            value = value.strip().lower()
        if isinstance(value, list):
            value = [_lower_names(item) if isinstance(item, dict) else item for item in value]
        lowered[name] = _lower_names(value) if isinstance(value, dict) else value
    return lowered
