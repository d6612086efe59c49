"""What a manuscript's files say of its references, and finding the files that it may read."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...errors import ConfigError
from ..entries import Unreadable
from ..files import BIBTEX_ENDINGS, text_of


class Citation(NamedTuple):
    """A word that may be a key, or * for every entry."""

    key: str
    file: Path
    line: int
    # A command that is known to cite has it, so it is a failure if no entry does.
    is_certain: bool = False


class SourceFile(NamedTuple):
    """A file's text, or that of a file which is written out inside it after some lines."""

    path: Path
    text: str
    lines_before: int = 0


@dataclass
class Manuscript:
    """What a manuscript's files say of its references."""

    citations: list[Citation] = field(default_factory=list)
    bib_files: list[SourceFile] = field(default_factory=list)
    # The keys that stand for several others, and have no entry of their own.
    sets: set[str] = field(default_factory=set)
    # The author's own files, without their comments.
    texts: list[SourceFile] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    # The .bib files that are named but not there, for which a .bbl file may stand in.
    lost: list[Unreadable] = field(default_factory=list)


class Files:
    """Finds and reads a manuscript's files, each once. With a `boundary`, none outside that."""

    def __init__(self, main: Path, boundary: Path | None = None) -> None:
        self.main = main
        self._boundary = boundary and os.path.realpath(boundary)
        self._read: dict[str, SourceFile] = {}
        self._own_folder = f"{main.resolve().parent.name}/"
        is_output = main.suffix in (".aux", ".bcf")
        self._is_in_build_folder = is_output and not os.path.isfile(main.with_suffix(".tex"))

    def find(self, name: str, ending: str, folders: Sequence[Path] = ()) -> Path | None:
        """Find a file as TeX would, with or without its ending. A .bib file must really be one."""
        home = self.main.parent
        variable = os.environ.get("BIBINPUTS" if ending == ".bib" else "TEXINPUTS", "")
        # LaTeX ran in the folder above if it wrote into build/, or if names start as paper/ does.
        ran_above = self._is_in_build_folder or name.removeprefix("./").startswith(self._own_folder)
        above = [home / ".."] if ran_above else []
        search_path = [home / part for part in variable.split(os.pathsep) if part]
        for folder in (*folders, home, *above, *search_path):
            for path in (os.path.join(folder, name + ending), os.path.join(folder, name)):
                if os.path.isfile(path) and self._may_read(path, ending):
                    return Path(path)
        return None

    def matching(self, pattern: str) -> list[Path]:
        """Return the .bib files that a name stands for, which may have wildcards."""
        folder, base = os.path.split(pattern)
        # Wildcards in a folder's name could walk through a whole disk, by way of a link.
        safe = os.path.join(glob.escape(folder), base) if self._boundary else pattern
        names = sorted(glob.glob(safe, root_dir=self.main.parent)) or [pattern]
        return list(filter(None, (self.find(name, ".bib") for name in names)))

    def companions(self, ending: str) -> list[Path]:
        """Return the files with an ending that lie beside the main one and are no other job's."""
        paths = sorted(self.main.parent.glob("*"))
        jobs = {path.stem for path in paths if path.suffix in (".tex", ".log")}
        own = (path for path in paths if path.suffix == ending and path.stem not in jobs)
        return [path for path in own if self.find(path.name, "")]

    def add(self, path: Path, text: str) -> SourceFile:
        """Keep a file's text, so that every name for that file gives the same."""
        return self._read.setdefault(os.path.realpath(path), SourceFile(path, text))

    def read(self, paths: Iterable[Path | None], failures: list[Unreadable]) -> list[SourceFile]:
        """Return the files that were found, and add to `failures` why any cannot be read."""
        files = []
        for path in filter(None, paths):
            try:
                known = self._read.get(os.path.realpath(path))
                files.append(known or self.add(Path(os.path.normpath(path)), text_of(path)))
            except ConfigError as error:
                failures.append(Unreadable(None, str(error).removesuffix(".")))
        return files

    def why_not_found(self, name: str, ending: str) -> str:
        """Say that a file which the manuscript names is not there, and what to do."""
        shown = repr(name[:200])
        if "\\" in name:
            return f"only LaTeX can tell which file {shown} is. Check the .aux file instead"
        file = f"{ending} file" if ending == ".bib" else "file"
        if self._boundary:
            return f"{shown} is no {file} in this submission's folder, and no other is read"
        return f"{shown} is no {file} beside the main file, or on TEXINPUTS or BIBINPUTS"

    def _may_read(self, path: str, ending: str) -> bool:
        real_path = Path(os.path.realpath(path))
        is_inside = not self._boundary or real_path.is_relative_to(self._boundary)
        return is_inside and (ending != ".bib" or real_path.suffix.lower() in BIBTEX_ENDINGS)
