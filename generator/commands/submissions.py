"""Finding the manuscripts in a folder of submissions, for `check`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import ConfigError
from ..lists.entries import Unreadable, unmistakable_identifier
from ..lists.files import LATEX_ENDINGS, MARKUP_ENDINGS
from ..lists.formats.document import mentioned_entries
from ..lists.manuscripts.latex import scan_latex
from ..lists.manuscripts.latex_text import ActiveText
from ..lists.manuscripts.markup import scan_markup
from ..lists.manuscripts.sources import Files, Manuscript
from ..lists.watchlist import Submission
from ..system.files import display_path

_DOCUMENT = re.compile(r"\\document(?:class|style)|\\begin\s*\{document\}")
_PART = re.compile(r"\\documentclass\s*+(?:\[[^\[\]]*+\])?\s*+\{(?:standalone|subfiles)\}")


class CheckSubmission(NamedTuple):
    """A manuscript that was found in a folder, or with None a subfolder that has none."""

    folder: str
    manuscript: str | None = None
    # A part of it could not be read, or a source failed on one of its papers.
    failed: bool = False


def with_folders_opened(items: Sequence[str]) -> tuple[list[str], list[CheckSubmission]]:
    """Put the manuscripts of each folder in its place, and also return what the folders hold."""
    opened: list[str] = []
    submissions: list[CheckSubmission] = []
    for item in dict.fromkeys(items):
        # The name of a folder such as 2401.00001/ is an identifier only without the slash.
        if not os.path.isdir(item) or (unmistakable_identifier(item) and not os.path.dirname(item)):
            opened.append(item)
            continue
        found, without = _submissions_in(Path(item))
        opened += found
        submissions += (
            CheckSubmission(display_path(s.folder), display_path(Path(s))) for s in found
        )
        submissions += map(CheckSubmission, without)
    return opened, submissions


def _submissions_in(folder: Path) -> tuple[list[Submission], list[str]]:
    """Return the main files in a folder, and its subfolders that have none.

    Each subfolder is a submission, and so is the folder itself if a main file lies right in it.
    """
    _, subfolders, names = next(os.walk(folder), ("", [], []))
    mains, taken = _main_files([folder / name for name in sorted(names)], folder)
    found, without = [_submission(main, folder) for main in mains], []
    for subfolder in (folder / name for name in sorted(subfolders) if not name.startswith(".")):
        paths = [] if subfolder.is_symlink() else sorted(subfolder.rglob("*"))
        mains, _ = _main_files([path for path in paths if path not in taken], subfolder)
        found += (_submission(main, subfolder) for main in mains)
        if not mains and taken.isdisjoint(paths):
            without.append(display_path(subfolder))
    if not found:
        raise ConfigError(
            f"{str(folder)!r} is a folder with no manuscript. Name the files to check."
        )
    return found, without


def _submission(main: Path, folder: Path) -> Submission:
    submission = Submission(main)
    submission.folder = folder
    return submission


def _main_files(paths: list[Path], folder: Path) -> tuple[list[Path], set[Path]]:
    """Return the documents among some files that are no part of another, and all their parts."""
    documents = {path: found for path in paths if (found := _document(path, folder))}
    parts = {path: {file.path for file in found.texts} for path, found in documents.items()}
    mains = [
        path
        for path in documents
        if not any(path in parts[other] and other not in parts[path] for other in documents)
    ]
    # A cover letter has no references. A manuscript with none is taken only so that it fails.
    citing = [path for path in mains if _has_references(documents[path])]
    return citing or mains, set().union(*parts.values())


def _document(path: Path, folder: Path) -> Manuscript | None:
    """Scan a file if it is a whole document. One that cannot be read may be, so it counts."""
    ending, files, failures = path.suffix.lower(), Files(path, folder), list[Unreadable]()
    is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    if (
        ending not in (*LATEX_ENDINGS, *MARKUP_ENDINGS)
        or is_hidden
        or not files.find(path.name, "")
    ):
        return None
    if not (file := next(iter(files.read([path], failures)), None)):
        return Manuscript(unreadable=failures) if ending in LATEX_ENDINGS else None
    if ending in MARKUP_ENDINGS:
        return found if (found := scan_markup(file, files)).bib_files else None
    text = ActiveText(file).text
    return scan_latex([file], files) if _DOCUMENT.search(text) and not _PART.search(text) else None


def _has_references(found: Manuscript) -> bool:
    return (
        any((found.bib_files, found.lost, found.unreadable))
        or any(citation.is_certain for citation in found.citations)
        or any(any(mentioned_entries(file.text)) for file in found.texts)
    )
