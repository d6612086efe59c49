"""Finding what others have left in the folders of a record that the site does not have.

A sync tool's `index 2.html` would otherwise keep a paper online after its takedown.
"""

import os
import re
from collections.abc import Callable, Iterator

from ..format import routes
from ..protocol.identifiers import ARXIV_ID, SHORT_LENGTH, SUFFIX
from ..system.folders import walk_with_slashes
from .output import Output

_TOPS = ("pith", ".well-known/pith", "api/pith-number", "paper")
# A suffix may be followed by anything, as in the copy `SUFFIX 2.json`.
_OF_A_RECORD = re.compile(
    rf"(?:pith|\.well-known/pith|api/pith-number)/(?P<suffix>{SUFFIX})"
    rf"|pith/(?P<paper>{ARXIV_ID})/|paper/(?P<short>[A-Z2-7]{{{SHORT_LENGTH}}})/"
)


def own_files(path: str) -> tuple[str, ...]:
    """Return the files of which a site has one if the record's folder at `path` belongs in it.

    There are none for a path outside the records' folders.
    """
    if not (match := _OF_A_RECORD.match(path)):
        return ()
    if paper := match["paper"]:
        return routes.integrity(paper), routes.findings(paper)
    page = routes.page(match["suffix"]) if match["suffix"] else routes.short(match["short"])
    return (routes.file_of(page),)


def is_stray(path: str, site_has: Callable[[str], bool]) -> bool:
    """Say whether a file lies in a folder of a record that the site does not have."""
    expected = own_files(path)
    return bool(expected) and not any(map(site_has, expected))


def record_folders(output: Output) -> Iterator[str]:
    """Yield the path of each file and folder at the level where the records' own lie."""
    tops = (t for t in _TOPS if os.path.isdir(output.root + t) and not _is_linked(output, t))
    return (f"{top}/{name}" for top in tops for name in os.listdir(output.root + top))


def strays_in(output: Output) -> Iterator[str]:
    """Yield the stray files and links in the records' folders, and beside them."""
    for folder in record_folders(output):
        if any(map(output.has, own_files(f"{folder}/"))):
            continue
        paths = [folder]
        if not os.path.islink(output.root + folder):
            for parent, inner, names in walk_with_slashes(output.root + folder):
                paths += (f"{parent}/{name}".removeprefix(output.root) for name in inner + names)
        # The deepest come first, so that a folder is empty by its turn.
        yield from (path for path in reversed(paths) if is_stray(path, output.has))


def _is_linked(output: Output, folder: str) -> bool:
    return (output.folder / folder).resolve() != output.folder / folder
