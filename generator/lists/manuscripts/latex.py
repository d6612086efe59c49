"""Following a LaTeX manuscript through its files, to learn what it cites and from where.

This is no TeX: it knows the commands that cite or read a file, and the macros that lead to them.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ...errors import ConfigError
from ..entries import Unreadable
from ..files import text_of
from .latex_macros import COMMAND, DEFINING_COMMANDS, Macros
from .latex_text import Arguments, active_text

# The commands of LaTeX, natbib, biblatex and csquotes whose first argument in braces holds keys.
_CITING = re.compile(
    r"[Cc]ite(?:t|p|alt|alp|num|[tp]alias|(?:full)?author|year(?:par)?|title|date|url|field|list)?"
    r"|(?:no|full|footfull|[pf]?note|paren|foot|text|smart|super|auto)cite|footcitetext"
    r"|(?:Paren|Foot|Text|Smart|Auto|Note|Pnote)cite|bibentry|(?:text|block)cquote"
    # These are what LaTeX writes into an .aux file.
    r"|citation"
)
# biblatex's commands with a list of keys in each argument, and those with a volume before each.
_CITING_SEVERAL = re.compile(r"(?i:(?:paren|foot|text|smart|super|auto)?cites|footcitetexts)")
_CITING_VOLUMES = re.compile(r"(?i:(?:[pfsta]|ft)?volcites?)")
# Other packages have many more. A key counts there only if the bibliography has it.
_PERHAPS_CITING = re.compile(r"(?!bibcite|defcitealias)[a-zA-Z]{0,20}[Cc]ite[a-zA-Z]{0,20}")

_BIBTEX_LISTS = ("bibliography", "nobibliography", "bibdata")
_BIBLATEX_FILES = ("addbibresource", "addglobalbib", "addsectionbib")
_INPUTS = ("input", "include", "subfile", "@input", "InputIfFileExists")
_IMPORTS = ("import", "subimport", "inputfrom", "subinputfrom", "includefrom", "subincludefrom")
_PACKAGES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls"}

# These come with TeX, or are written by a package during a run, and hold no paper.
_NOT_THE_AUTHORS = re.compile(
    r"(?:glyphtounicode|epsf|xy|xypic|amssym|pictex|pdfcolor|supp-pdf|insbox)(?:\.tex|\.def|\.sty)?"
    r"|(?:IEEEabrv|IEEEfull|.*-blx)(?:\.bib)?"
)
_OUTPUTS = (".aux", ".bcf")
_BARE_FILE_NAME = re.compile(r"[^\s{}%]+")
# Macros can use each other, and so double the work with each line.
_STEPS_BEYOND_THE_TEXT = 5_000_000
_STEPS_PER_CHARACTER = 20
_STEPS_PER_EXPANSION = 100


class Citation(NamedTuple):
    """A key that a manuscript cites, or * for every entry."""

    key: str
    file: Path
    line: int
    # False if the command only looks like one that cites.
    is_certain: bool = True


class SourceFile(NamedTuple):
    path: Path
    text: str


@dataclass
class Manuscript:
    """What a manuscript's files say of its references."""

    citations: list[Citation] = field(default_factory=list)
    # The .bib files of each of its bibliographies. A book may have one for each chapter.
    bibliographies: list[list[SourceFile]] = field(default_factory=list)
    # The keys that stand for several others, and have no entry of their own.
    sets: dict[str, list[str]] = field(default_factory=dict)
    # What LaTeX acts on in each of the author's files.
    texts: list[SourceFile] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)


@dataclass
class _Source:
    """A file that is being read, or the text of a macro that is used in one."""

    path: Path
    text: str
    # Where the files that it names are looked for, before the main file's folder.
    folder: Path
    is_package: bool = False
    # The macros of which it is the text, outermost first. Its line is then that of their use.
    macros: tuple[str, ...] = ()
    line: int = 1
    position: int = 0
    counted: int = 0


def scan_manuscript(path: Path, text: str) -> Manuscript:
    """Read a main .tex or .aux file, and every file that it inputs."""
    return _Scanner(path).scan(text)


def find_file(name: str, ending: str, main: Path, folders: Sequence[Path] = ()) -> Path | None:
    """Find a file as TeX would, with or without its ending: near `main`, or on the search path."""
    folders = [*folders, main.parent]
    # LaTeX ran in the folder above if it wrote into build/, or if names start as paper/ does.
    is_in_build_folder = not os.path.isfile(main.with_suffix(".tex")) and main.suffix in _OUTPUTS
    if is_in_build_folder or name.removeprefix("./").startswith(f"{main.resolve().parent.name}/"):
        folders.append(main.parent / "..")
    search_path = os.environ.get("BIBINPUTS" if ending == ".bib" else "TEXINPUTS", "")
    for folder in (*folders, *(main.parent / part for part in search_path.split(os.pathsep))):
        for path in (folder / f"{name}{ending}", folder / name):
            if os.path.isfile(path):
                return path
    return None


def source_file(path: Path) -> SourceFile:
    """Read a file that a manuscript names, or raise ConfigError."""
    return SourceFile(Path(os.path.normpath(path)), text_of(path))


def missing_file(name: str) -> str:
    """Say that a file which a manuscript names is not there, and what to do."""
    if "\\" in name or "#" in name:
        return f"only LaTeX can tell which file {name[:200]!r} is. Check the .aux file instead"
    return f"the file {name[:200]!r} is neither beside the main file nor on TEXINPUTS or BIBINPUTS"


def _is_known_to_cite(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_CITING, _CITING_SEVERAL, _CITING_VOLUMES))


def _is_of_interest(name: str) -> bool:
    reads_a_file = name in (*_BIBTEX_LISTS, *_BIBLATEX_FILES, *_INPUTS, *_IMPORTS)
    return reads_a_file or _is_known_to_cite(name) or bool(_PERHAPS_CITING.fullmatch(name))


class _Scanner:
    """Goes through the commands in LaTeX's order. The last of its sources is the one being read."""

    def __init__(self, main: Path) -> None:
        self._main = main
        self._found = Manuscript()
        self._macros = Macros(_is_of_interest)
        self._sources: list[_Source] = []
        self._files: dict[str, SourceFile] = {}
        self._embedded: dict[str, SourceFile] = {}
        self._optional_files: set[str] = set()
        self._biblatex_files: list[SourceFile] = []
        self._steps_left = _STEPS_BEYOND_THE_TEXT

    def scan(self, text: str) -> Manuscript:
        main = self._files[os.path.realpath(self._main)] = SourceFile(self._main, text)
        self._open(main, self._main.parent)
        while self._sources and self._steps_left > 0:
            self._take_next_command(self._sources[-1])
        if self._sources:
            reason = "its macros or unclosed braces take too long to follow. Check the .aux file"
            self._fail(self._sources[-1], reason)
        return self._found

    def _open(self, file: SourceFile, folder: Path, *, is_package: bool = False) -> None:
        """Go on reading in this file, and come back to the present one at its end."""
        text, embedded = active_text(file.text)
        for name, (lines_before, contents) in embedded.items():
            self._embedded[self._name(name)] = SourceFile(file.path, "\n" * lines_before + contents)
        if not is_package:
            self._found.texts.append(SourceFile(file.path, text))
        self._steps_left += _STEPS_PER_CHARACTER * len(text)
        self._sources.append(_Source(file.path, text, folder, is_package))

    def _take_next_command(self, source: _Source) -> None:
        if not (command := COMMAND.search(source.text, source.position)):
            self._sources.pop()
            return
        if not source.macros:
            source.line += source.text.count("\n", source.counted, command.start())
            source.counted = command.start()
        name, arguments = command[1] or "", Arguments(source.text, command.end())
        # The arguments of most commands are read as text, since they may hold citations.
        source.position = command.end()
        if name in DEFINING_COMMANDS:
            self._macros.define(name, arguments, is_from_package=source.is_package)
            source.position = arguments.position
        elif macro := self._macros.discarding(name):
            macro.expand(arguments)
            source.position = arguments.position
        else:
            self._obey(name, arguments, source)
        self._steps_left -= arguments.reach - command.start()

    def _obey(self, name: str, arguments: Arguments, source: _Source) -> None:
        if _is_known_to_cite(name):
            self._cite(name, arguments, source, is_certain=not source.is_package)
        elif name in _BIBTEX_LISTS:
            self._add_bibliography(arguments.group(), source)
        elif name in _BIBLATEX_FILES:
            arguments.skip_options()
            self._add_biblatex_file(arguments.group(), source)
        elif name == "newrefsection" or (name == "begin" and arguments.group() == "refsection"):
            self._add_bibliography(arguments.group("["), source)
        elif name == "defbibentryset":
            key = self._name(arguments.group() or "")
            self._found.sets[key] = self._names(arguments.group() or "")
        elif name in _INPUTS:
            file = arguments.group() or arguments.matching(_BARE_FILE_NAME)
            self._input(file, source, source.folder, is_optional=name == "InputIfFileExists")
        elif name in _IMPORTS:
            arguments.mark("*")
            folder = self._name(arguments.group() or "")
            base = source.folder if name.startswith("sub") else self._main.parent
            self._input(arguments.group() or "", source, base / folder)
        elif name in _PACKAGES:
            arguments.skip_options()
            self._load_packages(arguments.group() or "", _PACKAGES[name], source)
        elif name == "IfFileExists":
            self._optional_files.add(self._name(arguments.group() or "").removesuffix(".tex"))
        else:
            if _PERHAPS_CITING.fullmatch(name):
                self._cite(name, arguments, source, is_certain=False)
            self._expand(name, arguments, source)

    def _cite(self, name: str, arguments: Arguments, source: _Source, *, is_certain: bool) -> None:
        for keys in _lists_of_keys(name, arguments):
            # REVTeX has notes in brackets before a key, and a star to merge it with the last one.
            for typed in self._names(re.sub(r"\[[^\[\]]*\]", "", keys)):
                key = re.sub(r"^\*(?=.)", "", typed)
                self._found.citations.append(Citation(key, source.path, source.line, is_certain))

    def _expand(self, name: str, arguments: Arguments, source: _Source) -> None:
        """Go on reading in the text of a macro, if that may cite or read a file."""
        if name in source.macros:
            return
        for macro in self._macros.worth_expanding(name):
            arguments.position = source.position
            pieces = macro.expand(arguments)
            # The text may end in a command that takes the arguments which follow.
            end = arguments.position
            arguments.skip_options()
            arguments.group()
            pieces.append(source.text[end : arguments.position])
            self._steps_left -= sum(map(len, pieces)) + len(pieces)
            self._steps_left -= len(source.macros) + _STEPS_PER_EXPANSION
            if self._steps_left < 0:
                return
            is_package = source.is_package or macro.is_from_package
            inside = replace(source, text="".join(pieces), position=0, is_package=is_package)
            self._sources.append(replace(inside, macros=(*source.macros, name)))

    def _add_bibliography(self, names: str | None, source: _Source) -> None:
        if names is not None:
            files = [self._read(name, ".bib", source, source.folder) for name in self._names(names)]
            self._found.bibliographies.append(list(filter(None, files)))

    def _add_biblatex_file(self, name: str | None, source: _Source) -> None:
        """Add a file to the one bibliography that biblatex makes of them all."""
        if name is None:
            return
        if not any(files is self._biblatex_files for files in self._found.bibliographies):
            self._found.bibliographies.append(self._biblatex_files)
        self._biblatex_files += filter(None, [self._read(name, ".bib", source, source.folder)])

    def _input(
        self, name: str, source: _Source, folder: Path, *, is_optional: bool = False
    ) -> None:
        if file := self._read(name, ".tex", source, folder, is_optional=is_optional):
            self._open(file, folder, is_package=source.is_package and not source.macros)

    def _load_packages(self, names: str, ending: str, source: _Source) -> None:
        """Read the packages that lie beside the manuscript, for the macros that they define."""
        for name in reversed(self._names(names)):
            if file := self._read(name + ending, ending, source, source.folder, is_optional=True):
                self._open(file, source.folder, is_package=True)

    def _read(
        self, typed: str, ending: str, source: _Source, folder: Path, *, is_optional: bool = False
    ) -> SourceFile | None:
        """Return a file that a command names, or note why not. Only a .bib comes twice."""
        if not (name := self._name(typed)):
            return None
        take = self._embedded.get if ending == ".bib" else self._embedded.pop
        if embedded := take(name + ending, None) or take(name, None):
            return embedded
        folders = folder, self._main.parent, source.path.parent
        if not (path := find_file(name, ending, self._main, folders)):
            is_optional |= source.is_package or name.removesuffix(".tex") in self._optional_files
            if not (is_optional or _NOT_THE_AUTHORS.fullmatch(name)):
                self._fail(source, missing_file(name))
            return None
        if file := self._files.get(real_path := os.path.realpath(path)):
            return file if ending == ".bib" else None
        try:
            self._files[real_path] = source_file(path)
            return self._files[real_path]
        except ConfigError as error:
            self._fail(source, str(error).removesuffix("."))
            return None

    def _name(self, typed: str) -> str:
        """Return a key or a file's name as LaTeX takes it."""
        typed = re.sub(r"\\jobname(?![a-zA-Z]) ?", lambda _: self._main.stem, typed)
        name = self._macros.spelled_out(typed) if self._steps_left > 0 else typed
        self._steps_left -= len(name)
        return re.sub(r"%\n\s*|[{}\"]", "", name).strip()

    def _names(self, typed: str) -> list[str]:
        """Return the keys or names in a list with commas. One macro may stand for several."""
        names = ",".join(map(self._name, typed.split(","))).split(",")
        return list(filter(None, map(str.strip, names)))

    def _fail(self, source: _Source, reason: str) -> None:
        self._found.unreadable.append(Unreadable(source.line, reason, file=source.path))


def _lists_of_keys(name: str, arguments: Arguments) -> Iterator[str]:
    """Yield those arguments of a citing command that hold keys."""
    has_volumes = _CITING_VOLUMES.fullmatch(name)
    has_several = _CITING_SEVERAL.fullmatch(name) or (has_volumes and name.endswith("s"))
    while True:
        arguments.skip_options("[(" if has_several else "[<")
        if has_volumes:
            arguments.group()
            arguments.skip_options()
        if (keys := arguments.group()) is None:
            return
        yield keys
        if not has_several:
            return
