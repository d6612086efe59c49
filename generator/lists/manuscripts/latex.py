"""Following a LaTeX manuscript through its files, to learn what it may cite and from where.

This is no TeX. Any argument may be a key or a file's name, so that no command needs to be known.
The commands that are known only show which keys and files must be there.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..entries import Unreadable
from .latex_text import ActiveText
from .sources import Citation, Files, Manuscript, SourceFile

_TOKEN = re.compile(
    r"\\(?:(?P<definer>[gex]?def|let|(?:new|renew|provide|DeclareRobust|[A-Za-z]+Document)"
    r"(?:[cC]ommand|[eE]nvironment|robustcmd))(?![a-zA-Z@])\*?\s*+"
    r"(?:\{\s*+\\?(?P<braced>[a-zA-Z@]++)\*?\s*+\}|\\(?P<bare>[a-zA-Z@]++))(?:#\d)*+"
    r"(?:[ =]*+\\[a-zA-Z@]++)?"
    r"|(?:begin|end)\s*+\{(?P<environment>[^{}]*+)\}|(?P<command>[a-zA-Z@]++)|.)"
    r"|\{(?=(?P<argument>[^{}]*+)\})|\[(?=(?P<option>[^\[\]{}]*+)\])"
)
_LABELLING = re.compile(r"label|(?:eq|page|auto|name|sub|[cCvV]|[cC]page)?ref|externaldocument")
# The commands of LaTeX, natbib and biblatex whose first argument holds keys, and that of an .aux.
_CITING = re.compile(
    r"[Cc]ite(?:t|p|s|alt|alp|num|(?:full)?author|year(?:par)?|title|date|url)?|nocite[a-zA-Z]*"
    r"|(?i:(?:full|footfull|paren|foot|text|smart|super|auto)cites?)|bibentry|citation"
)
_IMPORTS = ("import", "subimport", "inputfrom", "subinputfrom", "includefrom", "subincludefrom")
# The commands whose first argument names a file, with that file's ending.
_READING = {
    **dict.fromkeys(("input", "include", "subfile", "@input", "InputIfFileExists"), ".tex"),
    **dict.fromkeys(_IMPORTS, ".tex"),
    **dict.fromkeys(("bibliography", "nobibliography", "bibdata", "addbibresource"), ".bib"),
    **dict.fromkeys(("usepackage", "RequirePackage"), ".sty"),
    **dict.fromkeys(("documentclass", "LoadClass"), ".cls"),
}
# These come with TeX, or are written by a package during a run, and hold no paper.
_NOT_THE_AUTHORS = re.compile(
    r"(?:glyphtounicode|epsf|xy|xypic|amssym|pictex|pdfcolor|supp-pdf|insbox)(?:\.tex|\.def|\.sty)?"
    r"|(?:IEEEabrv|IEEEfull|.*-blx)(?:\.bib)?"
)
# \input takes its argument with no braces too, and so may a macro that \def has made.
_BARE_ARGUMENT = re.compile(r"[\s(<]{0,9}((?:[^\s{}%()<>;.]|\.(?=[\w./])){0,200})")
_INPUT_PATH = re.compile(r"\\input@path\}?\s*+\{((?:\s*+\{[^{}]*+\})++)")
_MACRO = re.compile(r"\\([a-zA-Z@]++)(?:\{\}| *+)")
_PARAMETER = re.compile(r"#+([1-9])")
# A name with a place for a macro's argument, such as chapters/#1.
_PATTERN = re.compile(r"[\w./:+#-]++")
_SPELLINGS_OF_A_NAME = 100
# A limit on the characters that macros and nested arguments may stand for.
_CHARACTERS = 20_000_000


class _TooIntricateError(Exception):
    """A manuscript's macros stand for more text than any real one's do."""


class _Place(NamedTuple):
    """Where an argument stands."""

    path: Path
    line: int
    # Where the files that it names are looked for, before the main file's folder.
    folder: Path
    is_in_package: bool = False
    # False where LaTeX may never come, so that nothing that is missing there is a failure.
    is_certain: bool = True


_Input = tuple[SourceFile, _Place]


def scan_latex(roots: list[SourceFile], files: Files) -> Manuscript:
    """Read some .tex or .aux files, and every file that they name."""
    scanner, known = _Scanner(files), -1
    try:
        # A macro may be used before its definition is read, so another pass may find more.
        while known < len(scanner.active):
            known = len(scanner.active)
            scanner.scan(roots)
    except _TooIntricateError:
        reason = "its macros or nested braces take too long to follow. Check the .aux file"
        scanner.found.unreadable.append(Unreadable(None, reason))
    return scanner.found


class _Scanner:
    """Goes through a manuscript in LaTeX's order, and keeps what it learns of macros."""

    def __init__(self, files: Files) -> None:
        self.found = Manuscript()
        self.active: dict[SourceFile, ActiveText] = {}
        self._files = files
        self._find = cache(files.find)
        self._guessed: set[tuple[str, Path, Path]] = set()
        self._embedded: dict[str, SourceFile] = {}
        self._input_path: dict[Path, None] = {}
        self._optional_files: set[str] = set()
        # No condition is evaluated, so a macro has the text of each of its definitions.
        self._macros: dict[str, dict[str, None]] = {"jobname": {files.main.stem: None}}
        # For each macro, whether all its definitions only hide an argument.
        self._hides: dict[str, bool] = {}
        self._used: set[str] = set()
        # The macros that take an argument with no braces around it.
        self._delimited: set[str] = set()
        # The arguments of each use of the manuscript's own macros.
        self._uses: dict[tuple[str, ...], None] = {}
        self._characters_left = _CHARACTERS

    def scan(self, roots: list[SourceFile]) -> None:
        self.found, self._guessed, seen = Manuscript(), set(), set[SourceFile]()
        pending = [iter([(root, _Place(root.path, 1, root.path.parent)) for root in roots])]
        while pending:
            if not (named := next(pending[-1], None)):
                pending.pop()
            elif named[0] not in seen:
                seen.add(named[0])
                pending.append(self._read(*named))

    def _open(self, file: SourceFile) -> ActiveText:
        active = self.active[file] = self.active.get(file) or ActiveText(file)
        for typed, embedded in active.embedded.items():
            self._embedded |= dict.fromkeys(self._spellings(typed), embedded)
        for folder in re.findall(r"\{([^{}]*)\}", "".join(_INPUT_PATH.findall(active.text))):
            self._input_path |= {self._files.main.parent / f: None for f in self._spellings(folder)}
        return active

    def _read(self, file: SourceFile, start: _Place) -> Iterator[_Input]:
        """Go through one file, and yield each file that it names where it does so."""
        active = self._open(file)
        text, line, counted = active.text, file.lines_before + 1, 0
        if not start.is_in_package:
            self.found.texts.append(file._replace(text=text))
        skipped_until = unused_until = 0
        for token in _TOKEN.finditer(text):
            if token.start() < skipped_until or not token.lastgroup:
                continue
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            is_certain = start.is_certain and token.start() >= unused_until
            place = _Place(file.path, line, start.folder, start.is_in_package, is_certain)
            name = token[token.lastgroup]
            if token.lastgroup in ("argument", "option"):
                yield from self._guess(name, place)
                continue
            spans = list(islice(active.arguments(token.end()), 9))  # TeX allows no more.
            if token["definer"]:
                self._define(name, token, spans)
                if spans and name not in self._used:
                    unused_until = max(unused_until, spans[-1].stop)
                continue
            self._used.add(name)
            bare = word[1] if (word := _BARE_ARGUMENT.match(text, token.end())) else ""
            if self._hides.get(name, _LABELLING.fullmatch(name)) and token["command"]:
                skipped_until = spans[0].stop if spans else 0
            elif token["command"] and (name in _READING or _CITING.fullmatch(name)):
                arguments = [self._spend(text[span]) for span in spans[:2]]
                yield from self._obey(name, arguments or ([bare] if name == "input" else []), place)
                skipped_until = spans[0].stop if spans and name in _READING else 0
            else:
                self._note(name, [text[s] for s in spans if s.stop - s.start < 200], place)
                if name in self._delimited:
                    yield from self._guess(bare, place)

    def _define(self, name: str, header: re.Match[str], spans: list[slice]) -> None:
        body = header.string[spans[0]] if spans and spans[0].stop - spans[0].start < 2000 else "\\"
        has_one_argument = header.string.startswith("[1]", header.end())
        hides = header["definer"] == "newcommand" and has_one_argument and not body.strip("% \n")
        self._hides[name] = hides and self._hides.get(name, True)
        if header["definer"].endswith("def") and not header.string.startswith("{", header.end()):
            self._delimited.add(name)
        self._macros.setdefault(name, {})[body] = None

    def _note(self, command: str, arguments: list[str], place: _Place) -> None:
        """Keep what some other command shows of the keys and files."""
        if command in ("btPrintAll", "btPrintNotCited"):
            self.found.citations.append(Citation("*", place.path, place.line))
        elif command == "defbibentryset":
            self.found.sets.update(arguments[:1])
        elif command == "IfFileExists":
            self._optional_files.update(name.removesuffix(".tex") for name in arguments[:1])
        elif command in self._macros and not place.is_in_package:
            self._uses[tuple(filter(_PATTERN.fullmatch, map(str.strip, arguments)))] = None

    def _guess(self, argument: str, place: _Place) -> Iterator[_Input]:
        """Take any argument for keys, and for the names of .tex and .bib files."""
        # An .aux file shows just what LaTeX saw cited, and a package's macros are too many.
        is_skipped = place.path.suffix == ".aux" or (place.is_in_package and "\\" in argument)
        if is_skipped or (argument, place.path, place.folder) in self._guessed:
            return
        self._guessed.add((argument, place.path, place.folder))
        guess, words = place._replace(is_certain=False), _MACRO.sub("", argument)
        fills = not place.is_in_package and bool(re.search("[a-zA-Z/]", words))
        for name, _ in self._names(argument.replace("=", ","), fills=fills):
            if key := name.lstrip("*"):
                self.found.citations.append(Citation(key, place.path, place.line))
            if not place.is_in_package and "\\" not in name:
                self.found.bib_files += self._named(name, ".bib", guess)
                for file in self._named(name.removesuffix(".tex") + ".tex", "", guess):
                    yield file, place._replace(folder=file.path.parent)

    def _obey(self, command: str, arguments: list[str], place: _Place) -> Iterator[_Input]:
        """Follow a command that is known to cite, or to read a file."""
        ending = _READING.get(command)
        typed = "/".join(arguments[: 2 if command in _IMPORTS else 1]).replace("//", "/")
        # REVTeX has notes in brackets before a key, and a star to merge it with the last one.
        typed = typed if ending else re.sub(r"\[[^\[\]]*\]|\*(?=\w)", "", typed)
        is_optional = command == "InputIfFileExists" or ending in (".sty", ".cls")
        for name, is_exact in self._names(typed):
            here = place._replace(is_certain=place.is_certain and is_exact and not is_optional)
            if not ending:
                self.found.citations.append(Citation(name, here.path, here.line, here.is_certain))
            elif ending == ".bib":
                self.found.bib_files += self._named(name, ending, here)
            elif ending != ".tex":
                package = here._replace(is_in_package=True)
                yield from ((file, package) for file in self._named(name + ending, "", here))
            else:
                moves = command == "subfile" or command in _IMPORTS
                for file in self._named(name, ending, here):
                    yield file, place._replace(folder=file.path.parent if moves else place.folder)

    def _named(self, name: str, ending: str, place: _Place) -> list[SourceFile]:
        """Return the files that a name stands for. If there must be one and is not, note that."""
        whole = name if name.endswith(ending) else name + ending
        if file := self._embedded.get(whole) or (ending == ".tex" and self._embedded.get(name)):
            return [file]
        folders = place.folder, self._files.main.parent, *self._input_path, place.path.parent
        paths = [self._find(name, ending, tuple(dict.fromkeys(folders)))]
        if ending == ".bib" and place.is_certain and not any(paths):
            paths = [*self._files.matching(name)]
        is_optional = name.removesuffix(".tex") in self._optional_files
        if place.is_certain and not (any(paths) or is_optional or _NOT_THE_AUTHORS.fullmatch(name)):
            lost = Unreadable(place.line, self._files.why_not_found(name, ending), file=place.path)
            (self.found.lost if ending == ".bib" else self.found.unreadable).append(lost)
        # A name that was made from a macro's arguments may as well be a picture's.
        may_be_no_text = ending == ".tex" and not place.is_certain
        return self._files.read(paths, [] if may_be_no_text else self.found.unreadable)

    def _names(self, typed: str, *, fills: bool = True) -> Iterator[tuple[str, bool]]:
        """Yield each name that a list with commas may hold, and whether it has no other reading."""
        for spellings in map(self._spellings, typed.split(",")):
            for name in filter(None, map(str.strip, ",".join(spellings).split(","))):
                if "#" not in name:
                    yield name, len(spellings) == 1 or "\\" in name
                elif fills and _PATTERN.fullmatch(name):
                    yield from ((filled, False) for filled in self._filled(name))

    def _spellings(self, typed: str) -> list[str]:
        r"""Return what a name may stand for, with macros such as \folder replaced by their text."""
        pending, spellings, steps_left = [typed], [], _SPELLINGS_OF_A_NAME
        while pending and (steps_left := steps_left - 1):
            macro = _MACRO.search(text := pending.pop())
            if macro and macro[1] in self._macros and len(text.split()) <= 9:
                before, after = text[: macro.start()], text[macro.end() :]
                pending += (self._spend(before + body + after) for body in self._macros[macro[1]])
            else:
                spellings.append(text)
        return [re.sub(r"%\n\s*|[{}\"]", "", text).strip() for text in (*spellings, *pending)]

    def _filled(self, pattern: str) -> Iterator[str]:
        """Yield a name such as chapters/#1 with the arguments of any of the author's macros."""
        pieces = _PARAMETER.split(pattern)
        numbers = sorted(set(pieces[1::2]))
        for use in list(self._uses) if numbers else ():
            self._spend(pattern)
            for start in range(len(use) - len(numbers) + 1):
                values = dict(zip(numbers, use[start:], strict=False))
                yield self._spend("".join(values[p] if n % 2 else p for n, p in enumerate(pieces)))

    def _spend(self, text: str) -> str:
        self._characters_left -= len(text) + 1
        if self._characters_left < 0:
            raise _TooIntricateError
        return text
