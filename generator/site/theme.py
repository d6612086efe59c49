"""The theme's files: the packaged ones, overridden by name from the mirror's own folders."""

import os
import re
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from ..errors import MirrorError

TEMPLATES = "templates"
STATIC = "static"

_PLAIN_NAME = re.compile(r'[^\x00-\x1f\\:*?"<>|\ud800-\udfff]+')


class Theme(NamedTuple):
    templates: dict[str, Path]
    static: dict[str, Path]


def packaged(kind: str) -> Path:
    return Path(str(files(f"pith_mirror.{kind}")))


def load_theme(project: Path) -> Theme:
    templates, static = (
        dict(sorted((files_in(packaged(kind)) | files_in(project / kind)).items()))
        for kind in (TEMPLATES, STATIC)
    )
    seen: dict[str, str] = {}
    for name, path in static.items():
        if not _PLAIN_NAME.fullmatch(name):
            raise MirrorError(f"{path}: not every host can serve a file of this name. Rename it.")
        if seen.setdefault(name.lower(), name) != name:
            raise MirrorError(
                f"The static files {seen[name.lower()]} and {name} differ only in letter case, "
                "which some disks and hosts cannot tell apart. Rename one."
            )
    return Theme(templates, static)


def files_in(folder: Path) -> dict[str, Path]:
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_clutter(name)]
        for path in (Path(parent, name) for name in names if not is_clutter(name)):
            if path.is_file():
                found[path.relative_to(folder).as_posix()] = path
    return found


def is_clutter(name: str) -> bool:
    """What editors and Python leave in a folder."""
    is_editors = name.startswith((".", "#")) or name.endswith("~")
    return is_editors or name in ("__init__.py", "__pycache__")
