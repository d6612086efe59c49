"""The log's private key: making it, reading it, and keeping it from being published."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from ..config.settings import HistorySettings
from ..errors import ConfigError
from ..format.log.notes import LogKey, parse_log_key
from ..system.files import read_text

KEY_VARIABLE = "PITH_MIRROR_LOG_KEY"


def read_log_key(settings: HistorySettings, project: Path) -> LogKey | None:
    """The environment wins. A secret that was never set arrives as an empty variable."""
    holder, text = KEY_VARIABLE, os.environ.get(KEY_VARIABLE, "").strip()
    if not text:
        if not (path := _key_file(settings, project)):
            return None
        holder, text = str(path), read_text(path)
    try:
        return parse_log_key(text)
    except ValueError as error:
        raise ConfigError(f"The log key in {holder} is not usable: {error}.") from None


def require_unpublished(
    settings: HistorySettings, *, project: Path, content: Path, output: Path
) -> None:
    if path := _key_file(settings, project):
        _require_outside(path, project=project, content=content, output=output)


def require_private(
    settings: HistorySettings, *, project: Path, content: Path, output: Path
) -> None:
    require_unpublished(settings, project=project, content=content, output=output)
    path = _key_file(settings, project)
    if path and _git(project, "--literal-pathspecs", "ls-files", "--", str(path)):
        raise ConfigError(
            f"The private key {path} is tracked by git. Take it out with `git rm --cached`. "
            "If it was ever pushed, make a new key."
        )


def generate_key(path: Path, origin: str, *, project: Path, content: Path, output: Path) -> LogKey:
    try:
        key = LogKey(origin, os.urandom(32))
    except ValueError as error:
        raise ConfigError(
            f"The origin {origin!r} is not usable: {error}. "
            "Use the mirror's address, such as example.org/mirror."
        ) from None
    _require_outside(path, project=project, content=content, output=output)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise ConfigError(f"{path} exists, and may be a key in use. Name a new file.") from None
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(f"{key.private_text()}\n")
    return key


def hide_from_git(path: Path) -> Path | None:
    """If `git add` would take the file, have this clone ignore it. Returns the list it is on."""
    listing = "--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard"
    if not (name := _git(path.parent, *listing, "--full-name", "--", path.name)):
        return None
    exclude = path.parent / _git(path.parent, "rev-parse", "--git-path", "info/exclude")
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("ab") as file:
        file.write(os.fsencode("\n/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name) + "\n"))
    return exclude.resolve()


def _key_file(settings: HistorySettings, project: Path) -> Path | None:
    return project / os.path.expanduser(settings.key) if settings.key.strip() else None


def _require_outside(path: Path, *, project: Path, content: Path, output: Path) -> None:
    # A link is judged both by where it lies and by where it leads.
    locations = path.resolve(), path.parent.resolve() / path.name
    for folder in (content, output, project / "static"):
        if any(location.is_relative_to(folder.resolve()) for location in locations):
            raise ConfigError(
                f"The private key {path} must not lie in {folder}, which others get to read. "
                "Keep it outside the project."
            )


def _git(folder: Path, *arguments: str) -> str:
    """What git prints. That is nothing outside a repository, or on a machine without git."""
    if not shutil.which("git"):
        return ""
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    return os.fsdecode(done.stdout).rstrip("\n\0")
