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
from ..system.files import require_readable
from ..system.folders import noting_fault, require_target, walk
from ..system.leftovers import is_leftover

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


def load_theme(project: Path, faults: list[str]) -> Theme:
    """Return a project's theme, without the files that cannot be used. `faults` gets the reasons.

    Those are unreadable, outdated copies of a record's templates, or named as hosts may refuse.
    """
    templates, static = files_in(packaged(TEMPLATES)), files_in(packaged(STATIC))
    for name, path in files_in(project / TEMPLATES, faults).items():
        with noting_fault(path, faults):
            _refuse_outdated_copy(name, path.read_bytes())
            templates[name] = path
    by_lower_case = {name.lower(): name for name in static}
    for name, path in files_in(project / STATIC, faults).items():
        with noting_fault(path, faults):
            _require_servable(name, path, by_lower_case.setdefault(name.lower(), name))
            static[name] = path
    return _theme_of(templates, static)


def with_packaged_templates(theme: Theme) -> Theme:
    """Return the theme without the project's own templates."""
    return _theme_of(files_in(packaged(TEMPLATES)), theme.static)


def _theme_of(templates: dict[str, Path], static: dict[str, Path]) -> Theme:
    templates, static = dict(sorted(templates.items())), dict(sorted(static.items()))
    return Theme(templates, static, files_checksum(templates), files_checksum(static))


def _refuse_outdated_copy(name: str, source: bytes) -> None:
    is_copy = name in _RECORD_TEMPLATES and _LIKE_A_COPY.search(source)
    if is_copy and not _STATED_MARKS.search(source):
        raise MirrorError(
            f"{TEMPLATES}/{name}: a copy from another release would leave findings out. "
            f"Remove it, or copy it again from {packaged(TEMPLATES)} and redo your changes."
        )


def _require_servable(name: str, path: Path, first_spelling: str) -> None:
    """Raise unless a static file can be read, and every host can serve it under its name."""
    require_readable(path)
    if not is_plain_name(name):
        raise MirrorError(f"{path}: not every host can serve a file of this name. Rename it.")
    if first_spelling != name:
        raise MirrorError(
            f"The static files {first_spelling} and {name} differ only in letter case, "
            "which some disks and hosts cannot tell apart. Rename one."
        )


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


def files_in(folder: Path, faults: list[str] | None = None) -> dict[str, Path]:
    """Return the files under a folder by relative path, in order and without clutter.

    The folder need not exist. `faults` is as for `walk`.
    """
    files: dict[str, Path] = {}
    with noting_fault(folder, faults):
        require_target(folder)
        if folder.is_dir():
            found = walk(folder, lambda path: is_clutter(PurePosixPath(path).name), faults=faults)
            files = {path: Path(entry) for path, entry in found if entry.is_file()}
    return dict(sorted(files.items()))


def files_checksum(files: dict[str, Path]) -> bytes:
    return checksum([(ascii(name), checksum(path.read_bytes())) for name, path in files.items()])


def is_clutter(name: str) -> bool:
    """Return whether this is a hidden file, a leftover or a part of a Python package."""
    return name.startswith(".") or is_leftover(name) or name in ("__init__.py", "__pycache__")
