"""A project's configuration: `mirror.toml` and the flags, combined and checked."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from .. import limits
from ..errors import ConfigError
from ..format.log.notes import VerifierKey, parse_verifier_key
from ..format.log.tiles import CHECKPOINT
from ..protocol.canonical import parse
from ..protocol.identifiers import SHORT_LENGTH, Identifier, explain_refusal, parse_identifier
from ..protocol.keys import Key, Keyring
from ..system.program import command
from .locations import mirror_location, resolved, web_address
from .settings import DEFAULT_PRUNE_LIMIT, Settings, read_settings

CONFIG_NAME = "mirror.toml"

StrPath = str | os.PathLike[str]


class Partner(NamedTuple):
    """Another mirror whose log this one witnesses, with that log's public key."""

    location: str
    key: VerifierKey


class Config(Struct, frozen=True):
    """A project's checked settings and flags, with its keys loaded. Paths are absolute."""

    settings: Settings
    project: Path
    content: Path
    output: Path
    cache: Path
    # The checkpoint file of the real site, even when a preview builds into another folder.
    published_checkpoint: Path
    base_url: str
    key_files: tuple[Path, ...]
    log_key_file: Path | None
    watchlists: tuple[Path, ...]
    # Each collection's reading list, or None, in the order of the settings.
    collection_lists: tuple[Path | None, ...]
    prune_limit: int
    # The share of the log's records whose loss may be recorded. An entry cannot be taken back, so
    # only the flag can raise this, and then for one run.
    loss_limit: int
    keyring: Keyring
    # The takedowns of the settings alone. An open catalog adds those of the content folder.
    denylist: tuple[Identifier, ...]
    partners: tuple[Partner, ...]
    # The flags that another command needs, to see the same content as this one.
    flags: tuple[str, ...] = ()


def load_config(
    project: StrPath = ".",
    *,
    content: StrPath | None = None,
    output: StrPath | None = None,
    base_url: str | None = None,
    trust_keys: Iterable[StrPath] = (),
    prune_limit: int | None = None,
) -> Config:
    """Read a project's `mirror.toml`, and override it with the arguments that are given.

    Paths in the file are relative to the project. Paths passed here are relative to the working
    folder.
    """
    root = Path(project).resolve()
    settings = read_settings(root / CONFIG_NAME)

    def folder(name: str, flag: StrPath | None) -> Path:
        value = getattr(settings, name) if flag is None else os.fspath(flag)
        if not value.strip() or "\0" in value:
            raise ConfigError(f"The {name} folder is an empty or invalid path. Name a folder.")
        return Path(os.path.realpath(resolved(value, root if flag is None else Path())))

    def files(names: tuple[str, ...]) -> list[Path]:
        return [resolved(name, root) for name in names]

    def file(name: str) -> Path | None:
        return resolved(name, root) if name.strip() else None

    key_flags = [os.fspath(name) for name in trust_keys]
    flags = [] if content is None else [f"--content={os.fspath(content)}"]
    keys = [*files(settings.trust.keys), *(Path(name).absolute() for name in key_flags)]
    pith_keys = files(settings.trust.pith_keys)
    unattended = 0 if settings.history.strict else DEFAULT_PRUNE_LIMIT
    loss_limit = min(settings.sync.prune_limit, unattended)
    config = Config(
        settings=settings,
        project=root,
        content=folder("content", content),
        output=folder("output", output),
        published_checkpoint=folder("output", output) / CHECKPOINT,
        cache=folder("cache", None),
        base_url=web_address(settings.base_url if base_url is None else base_url, "The base URL"),
        key_files=(*keys, *pith_keys),
        log_key_file=file(settings.history.key),
        watchlists=tuple(files(settings.sync.watchlists)),
        collection_lists=tuple(file(item.watchlist) for item in settings.collection),
        prune_limit=settings.sync.prune_limit if prune_limit is None else prune_limit,
        loss_limit=loss_limit if prune_limit is None else prune_limit,
        keyring=Keyring(
            keys=map(_read_key, keys),
            revoked=map(fingerprint, settings.trust.revoked),
            pith_keys=list(map(_read_key, pith_keys)),
        ),
        denylist=tuple(filter(None, map(_parse_denylist_entry, settings.denylist))),
        partners=_partners(settings, root),
        flags=(*flags, *(f"--trust-key={name}" for name in key_flags)),
    )
    if config.content.is_relative_to(config.cache) or root.is_relative_to(config.cache):
        raise ConfigError(f"The cache {config.cache} holds the inputs. Give it its own folder.")
    return config


def fingerprint(typed: str) -> str:
    """Normalise a revoked key's fingerprint to 32 hex digits, or raise ConfigError."""
    digits = re.sub(r"[\s:]", "", typed).lower()
    if not re.fullmatch("[0-9a-f]{32}", digits):
        raise ConfigError(
            f"The revoked key {typed!r} is not a fingerprint. "
            "Use the 32 hex digits of its fingerprint_sha256_hex."
        )
    return digits


def verifier_key(typed: str, what: str) -> VerifierKey:
    """Parse a log's public key, or raise a ConfigError in which `what` names the setting."""
    try:
        return parse_verifier_key(typed)
    except ValueError as error:
        raise ConfigError(f"{what} is not usable: {error}.") from None


def _partners(settings: Settings, root: Path) -> tuple[Partner, ...]:
    by_origin: dict[str, Partner] = {}
    for item in settings.partner:
        key = verifier_key(item.log_key, f"The log_key of the partner {item.url}")
        if key.name in by_origin:
            raise ConfigError(f"{CONFIG_NAME}: two partners have the log {key.name}. Remove one.")
        by_origin[key.name] = Partner(mirror_location(item.url, root, "The partner"), key)
    return tuple(by_origin.values())


def _read_key(path: Path) -> Key:
    try:
        with path.open("rb") as file:
            return Key.from_object(parse(file.read(limits.FILE_BYTES + 1)))
    except OSError as error:
        raise ConfigError(f"The key file {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise ConfigError(f"The key file {path} is not usable: {error}.") from None


def _parse_denylist_entry(typed: str) -> Identifier | None:
    """Parse an entry of the denylist.

    One too short to name a record raises ConfigError. A title or a mistyped number gives None,
    since it must not stop the other takedowns.
    """
    identifier = parse_identifier(typed)
    if identifier or sum(map(str.isalnum, typed)) >= SHORT_LENGTH:
        return identifier
    raise ConfigError(f"{CONFIG_NAME}: the denylist entry {typed!r} {explain_refusal(typed)}.")


def require_content(config: Config) -> None:
    """Raise ConfigError unless the content folder exists."""
    if not config.content.is_dir():
        raise ConfigError(
            f"The content folder {config.content} does not exist. "
            f"Name one with --content, or start a mirror with {command('init', '.')}."
        )
