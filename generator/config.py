"""Settings, from `mirror.toml` and from flags."""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlsplit

import msgspec
from msgspec import Meta, Struct

from . import limits
from .errors import ConfigError
from .protocol.canonical import parse
from .protocol.identifiers import Identifier, parse_identifier
from .protocol.keys import Key, Keyring

CONFIG_NAME = "mirror.toml"

Profile = Literal["full", "lean"]
Host = Literal["github-pages", "cloudflare-pages", "cloudflare-pages-paid", "other"]
StrPath = str | os.PathLike[str]


class TrustSettings(Struct, frozen=True, forbid_unknown_fields=True):
    keys: tuple[str, ...] = ()
    revoked: tuple[str, ...] = ()


class SyncSettings(Struct, frozen=True, forbid_unknown_fields=True):
    watchlists: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    mirrors: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    years: tuple[int | str, ...] = ()
    concurrency: Annotated[int, Meta(ge=1, le=32)] = 4
    rate: Annotated[float, Meta(gt=0)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30
    prune_limit: Annotated[int, Meta(ge=0, le=100)] = 25


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """`mirror.toml`, as written."""

    name: str = "Pith mirror"
    description: str = "Signed records of scientific papers, verified and open to checking."
    contact: str = ""
    base_url: str = ""
    content: str = "content"
    output: str = "_site"
    cache: str = ".pith-cache"
    profile: Profile = "full"
    host: Host = "other"
    search: bool = True
    search_limit: Annotated[int, Meta(ge=0)] = 50_000
    denylist: tuple[str, ...] = ()
    trust: TrustSettings = TrustSettings()
    sync: SyncSettings = SyncSettings()

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("name is empty. Name the mirror, or leave the setting out")


class Config(Struct, frozen=True):
    """Settings and flags together, checked, with absolute paths."""

    settings: Settings
    project: Path
    content: Path
    output: Path
    cache: Path
    base_url: str
    key_files: tuple[Path, ...]
    keyring: Keyring
    denylist: tuple[Identifier, ...]


def load_config(
    project: StrPath = ".",
    *,
    content: StrPath | None = None,
    output: StrPath | None = None,
    base_url: str | None = None,
    trust_keys: Iterable[StrPath] = (),
) -> Config:
    """Paths in the file are relative to the project; those passed here, to the working folder."""
    root = Path(project).resolve()
    settings = _read_settings(root / CONFIG_NAME)

    def folder(name: str, flag: StrPath | None) -> Path:
        value = getattr(settings, name) if flag is None else os.fspath(flag)
        if not value.strip() or "\0" in value:
            raise ConfigError(f"The {name} folder is an empty or invalid path. Name a folder.")
        return Path(
            os.path.realpath((root if flag is None else Path()) / os.path.expanduser(value))
        )

    key_files = (
        *(root / os.path.expanduser(name) for name in settings.trust.keys),
        *(Path(name).absolute() for name in trust_keys),
    )
    config = Config(
        settings,
        root,
        folder("content", content),
        folder("output", output),
        folder("cache", None),
        web_address(settings.base_url if base_url is None else base_url, "The base URL"),
        key_files,
        Keyring(map(_read_key, key_files), map(fingerprint, settings.trust.revoked)),
        tuple(map(_denied, settings.denylist)),
    )
    if config.content.is_relative_to(config.cache) or root.is_relative_to(config.cache):
        raise ConfigError(f"The cache {config.cache} holds the inputs. Give it its own folder.")
    return config


def web_address(url: str, what: str) -> str:
    """An http(s) address that ends in a slash, or "" for none."""
    if not (url := url.strip()):
        return ""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[?#\\]", url) or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc):
        raise ConfigError(
            f"{what} {url!r} is not usable. Write it like https://example.org/mirror/, "
            "with no query or password."
        )
    path = "".join(f"/{quote(part, safe='%~@+')}" for part in parts.path.split("/") if part)
    return f"{parts.scheme}://{parts.netloc.lower()}{path}/"


def fingerprint(typed: str) -> str:
    digits = re.sub(r"[\s:]", "", typed).lower()
    if not re.fullmatch("[0-9a-f]{32}", digits):
        raise ConfigError(
            f"The revoked key {typed!r} is not a fingerprint. "
            "Use the 32 hex digits of its fingerprint_sha256_hex."
        )
    return digits


def read_text(path: Path) -> str:
    """A text file that the operator wrote."""
    try:
        if "\0" not in (text := path.read_text(encoding="utf-8-sig")):
            return text
    except UnicodeDecodeError:
        pass
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.")


def _read_settings(path: Path) -> Settings:
    if not os.path.lexists(path):
        return Settings()
    try:
        return msgspec.convert(_lower_names(tomllib.loads(read_text(path))), Settings)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ConfigError(
            f"{path}: {error}. The manual's config page lists every setting."
        ) from None


def _lower_names(table: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for typed, value in table.items():
        if (name := typed.lower()) in lowered:
            raise ValueError(f"{name} is set twice, in different letter case")
        if name in ("profile", "host") and isinstance(value, str):
            value = value.strip().lower()
        lowered[name] = _lower_names(value) if isinstance(value, dict) else value
    return lowered


def _read_key(path: Path) -> Key:
    try:
        with path.open("rb") as file:
            return Key.from_object(parse(file.read(limits.FILE_BYTES + 1)))
    except OSError as error:
        raise ConfigError(f"The key file {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise ConfigError(f"The key file {path} is not usable: {error}.") from None


def _denied(typed: str) -> Identifier:
    if identifier := parse_identifier(typed):
        return identifier
    raise ConfigError(
        f"{CONFIG_NAME}: the denylist entry {typed!r} is not a Pith Number, an arXiv id, "
        "an arXiv DOI or a URL of one."
    )
