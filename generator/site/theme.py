"""Finding the theme's files: the packaged ones, which the mirror's own override by name."""

import os
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import MirrorError
from ..system.cache import checksum
from ..system.folders import require_target, walk

TEMPLATES = "templates"
STATIC = "static"
# base.html links this one if the operator has it.
CUSTOM_STYLESHEET = "custom.css"
ICON = "icon.svg"
# The names of a logo, in the order in which _masthead.html looks for them.
LOGOS = ("logo.svg", "logo.png", "logo.webp", "logo.jpg")
# The `data-marks` of a record's page. It goes up with any release that changes a mark's text.
MARKS = 3

# The templates that show a record's findings. Each states the number of its marks.
_RECORD_TEMPLATES = ("record.html", "_statements.html", "_findings.html", "_separate_findings.html")
_STATED_MARKS = re.compile(rb"\bset\s+marks\s*=\s*%d\b" % MARKS)
_LIKE_A_COPY = re.compile(rb"\{%-?\s*(?:extends|import|macro)\b")
_LIKE_A_LOGO = re.compile(r"(logo([-_ ]?dark)?|(fav)?icon)(\.\w+)+", re.IGNORECASE)
_PLAIN_NAME = re.compile(r'[^\x00-\x1f\\:*?"<>|\ud800-\udfff]+')


class Theme(NamedTuple):
    """The templates and static files in use, each by its name, with checksums of their contents."""

    templates: dict[str, Path]
    static: dict[str, Path]
    templates_checksum: bytes
    static_checksum: bytes


def packaged(kind: str) -> Path:
    """Return the package's own folder of templates or of static files."""
    return Path(str(files(f"pith_mirror.{kind}")))


def load_theme(project: Path) -> Theme:
    """Return a project's theme.

    Raise MirrorError for an outdated copy of a record's templates, and for a static file whose name
    hosts may refuse.
    """
    templates = _with_overrides(TEMPLATES, project)
    static = _with_overrides(STATIC, project)
    _refuse_outdated_copies(templates)
    seen: dict[str, str] = {}
    for name, path in static.items():
        if not is_plain_name(name):
            raise MirrorError(f"{path}: not every host can serve a file of this name. Rename it.")
        if seen.setdefault(name.lower(), name) != name:
            raise MirrorError(
                f"The static files {seen[name.lower()]} and {name} differ only in letter case, "
                "which some disks and hosts cannot tell apart. Rename one."
            )
    return Theme(templates, static, files_checksum(templates), files_checksum(static))


def _refuse_outdated_copies(templates: dict[str, Path]) -> None:
    sources = {
        name: templates[name].read_bytes() for name in _RECORD_TEMPLATES if name in templates
    }
    outdated = [
        f"{TEMPLATES}/{name}"
        for name, source in sources.items()
        if _LIKE_A_COPY.search(source) and not _STATED_MARKS.search(source)
    ]
    if outdated:
        raise MirrorError(
            f"{', '.join(outdated)}: a copy from another release would leave findings out. "
            f"Remove it, or copy it again from {packaged(TEMPLATES)} and redo your changes."
        )


def _with_overrides(kind: str, project: Path) -> dict[str, Path]:
    """Return the packaged files of one kind and the project's own, which win, sorted by name."""
    found = files_in(packaged(kind)) | files_in(project / kind)
    return dict(sorted(found.items()))


def unused_files(theme: Theme) -> Iterator[str]:
    """Yield a note for each added template or stylesheet that no other one refers to."""
    sheets = {name: path for name, path in theme.static.items() if name.lower().endswith(".css")}
    sources = [path.read_bytes() for path in (*theme.templates.values(), *sheets.values())]
    for kind, found in ((TEMPLATES, theme.templates), (STATIC, sheets)):
        known = sorted(files_in(packaged(kind)))
        for name in sorted(found.keys() - known):
            # One stylesheet names another by a relative path.
            written = os.fsencode(found[name].name if kind == STATIC else name)
            mention = re.compile(rb"""["'(/]%b["')?]""" % re.escape(written))
            if not any(map(mention.search, sources)):
                near = get_close_matches(name.lower(), known, 1)
                advice = [CUSTOM_STYLESHEET] if kind == STATIC else near
                yield (
                    f"{kind}/{name} is not used: the theme has no file of that name, and nothing "
                    "names it." + "".join(f" Did you mean {other}?" for other in advice)
                )


def unused_logos(theme: Theme, pages: Iterable[str]) -> Iterator[str]:
    """Yield a note for each image that is named like a logo or an icon, and that nothing shows."""
    light = [name for name in LOGOS if name in theme.static][:1]
    dark_names = (name.replace(".", "-dark.") for name in LOGOS)
    dark = [name for name in dark_names if name in theme.static][:1]
    used = {ICON, *light, *(dark if light else ())}
    sheets = (path for name, path in theme.static.items() if name.lower().endswith(".css"))
    own = (path for path in theme.templates.values() if path.parent != packaged(TEMPLATES))
    sources = [*pages, *(path.read_text("utf-8", "replace") for path in (*own, *sheets))]
    for name in theme.static:
        if (
            _LIKE_A_LOGO.fullmatch(name)
            and name not in used
            and not any(name in s for s in sources)
        ):
            yield (
                f"static/{name} is not used. The theme takes {ICON}, and the first of "
                f"{', '.join(LOGOS)}, with the likes of logo-dark.svg beside it, all in lower case."
            )


def is_plain_name(name: str) -> bool:
    """Return whether every host can serve a file of this name."""
    return _PLAIN_NAME.fullmatch(name) is not None


def files_in(folder: Path) -> dict[str, Path]:
    """Return the files under a folder by relative path, without clutter. It need not exist."""
    require_target(folder)
    if not folder.is_dir():
        return {}
    found = walk(folder, lambda path: is_clutter(PurePosixPath(path).name))
    return {path: Path(entry) for path, entry in found if entry.is_file()}


def files_checksum(files: dict[str, Path]) -> bytes:
    return checksum([(ascii(name), checksum(path.read_bytes())) for name, path in files.items()])


def is_clutter(name: str) -> bool:
    """Return whether this is a hidden file, or one that an editor or Python leaves in a folder."""
    is_editors = name.startswith((".", "#")) or name.endswith("~")
    return is_editors or name in ("__init__.py", "__pycache__")
