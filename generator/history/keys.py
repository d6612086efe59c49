"""The log's keys: making the private one, keeping it private, and saving the public one."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from ..config.project import Config
from ..errors import ConfigError
from ..format.log.notes import LogKey, VerifierKey, parse_log_key, parse_verifier_key
from ..system.files import read_limited, read_text, write_atomically, write_new
from ..system.git import Git
from .files import FOLDER

KEY_VARIABLE = "PITH_MIRROR_LOG_KEY"
# The file in `content/history/` with the public key, which a build has no other way to learn.
VERIFIER = "verifier"


def read_log_key(config: Config) -> LogKey | None:
    """Return the private key from the environment or else from its file, or None if none is set.

    An empty variable counts as unset, since that is how a missing secret arrives.
    """
    holder, text = KEY_VARIABLE, os.environ.get(KEY_VARIABLE, "").strip()
    if not text:
        if not (path := config.log_key_file):
            return None
        holder, text = str(path), read_text(path)
    try:
        return parse_log_key(text)
    except ValueError as error:
        raise ConfigError(f"The log key in {holder} is not usable: {error}.") from None


def read_verifier(content: Path) -> VerifierKey | None:
    """Return the log's saved public key, or None if there is none. Raise ValueError if damaged."""
    if not (path := content / FOLDER / VERIFIER).exists():
        return None
    return parse_verifier_key(read_limited(path).decode("utf-8-sig"))


def usable_verifier(content: Path) -> VerifierKey | None:
    """Return the log's saved public key, or None if it is absent or damaged.

    This is for callers that leave the damage for `soundness.judge` to report.
    """
    with suppress(ValueError):
        return read_verifier(content)
    return None


def save_verifier(content: Path, key: VerifierKey) -> None:
    """Save the log's public key beside the log, unless it is there already."""
    if usable_verifier(content) != key:
        write_atomically(content / FOLDER / VERIFIER, f"{key}\n".encode())


def require_unpublished(config: Config) -> None:
    """Raise ConfigError if the private key lies in a folder that others get to read."""
    if config.log_key_file:
        _require_outside(config.log_key_file, config)


def require_private(config: Config) -> None:
    """Raise ConfigError if the private key would be published, or is tracked by git."""
    require_unpublished(config)
    path = config.log_key_file
    if path and _listed_by_git(config.project, "--", str(path)):
        raise ConfigError(
            f"The private key {path} is tracked by git. Take it out with `git rm --cached`. "
            "If it was ever pushed, make a new key."
        )


def generate_key(path: Path, origin: str, config: Config) -> LogKey:
    """Make a private key for the log named `origin`, and write it to a new file."""
    try:
        key = LogKey(origin, os.urandom(32))
    except ValueError as error:
        raise ConfigError(
            f"The origin {origin!r} is not usable: {error}. "
            "Use a name with no scheme, such as example.org/our-mirror."
        ) from None
    _require_outside(path, config)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        write_new(path, f"{key.private_text()}\n".encode(), mode=0o600)
    except FileExistsError:
        raise ConfigError(f"{path} exists, and may be a key in use. Name a new file.") from None
    return key


def hide_from_git(path: Path) -> Path | None:
    """Have this clone ignore a file that `git add` would take, and return the list it went on."""
    untracked = "--others", "--exclude-standard", "--full-name"
    if not (name := _listed_by_git(path.parent, *untracked, "--", path.name)):
        return None
    exclude = path.parent / Git(path.parent)("rev-parse", "--git-path", "info/exclude")
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("ab") as file:
        file.write(os.fsencode("\n/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) + "\n"))
    return exclude.resolve()


def _require_outside(path: Path, config: Config) -> None:
    # A link is judged both by where it lies and by where it leads.
    locations = path.resolve(), path.parent.resolve() / path.name
    for folder in (config.content, config.output, config.project / "static"):
        if any(location.is_relative_to(folder.resolve()) for location in locations):
            raise ConfigError(
                f"The private key {path} must not lie in {folder}, which others get to read. "
                "Keep it outside the project."
            )


def _listed_by_git(folder: Path, *arguments: str) -> str:
    """Return the file that `git ls-files` names, or "" outside a repository or with no git."""
    command = "--literal-pathspecs", "ls-files", "-z", *arguments
    return "".join(Git(folder).entries(*command, check=False)) if shutil.which("git") else ""
