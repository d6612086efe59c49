"""The commands that a manuscript defines for itself, as far as they can hide a citation."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .latex_text import Arguments

COMMAND = re.compile(r"\\([a-zA-Z@]+)|\\.")

_LATEX_STYLE = "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd".split()
_XPARSE_STYLE = [f"{verb}DocumentCommand" for verb in ("New", "Renew", "Provide", "Declare")]
_TEX_STYLE = ["def", "gdef", "edef", "xdef"]
DEFINING_COMMANDS = frozenset((*_LATEX_STYLE, *_XPARSE_STYLE, *_TEX_STYLE, "let"))

_PARAMETER_TEXT = re.compile(r"[^{}\n]{0,99}")
_XPARSE_PARAMETER = re.compile(r"O\{([^{}]*)\}|[mos]")
_PLAIN_COMMAND = re.compile(r"\\([a-zA-Z@]+)(?:\{\}| *)")
_DEFINITIONS_KEPT = 5
_MACROS_IN_A_NAME = 20


class Parameter(NamedTuple):
    """How an argument starts, which is {, [ or a star, and its value if it is left out."""

    opening: str
    default: str = ""


class Macro(NamedTuple):
    """One definition of a command."""

    parameters: tuple[Parameter, ...]
    body: str
    # A package or a class made it, whose inner workings are too intricate to follow for certain.
    is_from_package: bool

    def expand(self, arguments: Arguments) -> list[str]:
        """Take the arguments of one use, and return the pieces of the text that it stands for."""
        values = {}
        for number, (opening, default) in enumerate(self.parameters, 1):
            value = arguments.mark("*") and "*" if opening == "*" else arguments.group(opening)
            values[f"#{number}"] = value or default
        return [values.get(piece, piece) for piece in re.split("(#[1-9])", self.body)]


class Macros:
    """The definitions met so far. No condition is evaluated, so a name keeps its last few."""

    def __init__(self, is_of_interest: Callable[[str], bool]) -> None:
        self._is_of_interest = is_of_interest
        self._by_name: dict[str, list[Macro]] = {}
        # For each command, the macros that use it.
        self._users: dict[str, set[str]] = {}
        self._leading_somewhere: set[str] = set()
        # The names that some definition gives a meaning, or that had one before.
        self._in_use: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def define(self, command: str, arguments: Arguments, *, is_from_package: bool) -> None:
        """Take the arguments of one of DEFINING_COMMANDS, and keep the definition."""
        arguments.mark("*")
        name = arguments.command()
        parameters = _parameters(command, arguments)
        body = f"\\{arguments.command()}" if command == "let" else arguments.group() or ""
        earlier = self._by_name.get(name, [])[1 - _DEFINITIONS_KEPT :]
        self._by_name[name] = [*earlier, Macro(parameters, body, is_from_package)]
        if command != "newcommand" or body.strip("% \n") or is_from_package:
            self._in_use.add(name)
        for used in filter(None, COMMAND.findall(body)):
            self._users.setdefault(used, set()).add(name)
            if used in self._leading_somewhere or self._is_of_interest(used):
                self._mark(name)

    def worth_expanding(self, name: str) -> list[Macro]:
        """Return a name's definitions if any leads to a command of interest, and otherwise none."""
        return self._by_name[name] if name in self._leading_somewhere else []

    def discarding(self, name: str) -> Macro | None:
        """Return a definition if the author made this command only to hide its arguments."""
        return self._by_name[name][-1] if name in self and name not in self._in_use else None

    def spelled_out(self, text: str) -> str:
        r"""Return a key or a file's name, with commands such as \folder replaced by their text."""
        for _ in range(_MACROS_IN_A_NAME):
            command = _PLAIN_COMMAND.search(text)
            macros = self._by_name.get(command[1]) if command else None
            if not command or not macros or macros[-1].parameters:
                break
            text = text[: command.start()] + macros[-1].body + text[command.end() :]
        return text

    def _mark(self, name: str) -> None:
        """Note that a macro leads to a command of interest, and so do all that use it."""
        pending = {name} - self._leading_somewhere
        while pending:
            self._leading_somewhere.add(name := pending.pop())
            pending |= self._users.get(name, set()) - self._leading_somewhere


def _parameters(command: str, arguments: Arguments) -> tuple[Parameter, ...]:
    """Take the part of a definition that says which arguments the new command has."""
    if command == "let":
        arguments.mark("=")
        return ()
    if command in _TEX_STYLE:
        return (Parameter("{"),) * arguments.matching(_PARAMETER_TEXT).count("#")
    if command in _XPARSE_STYLE:
        return tuple(
            Parameter({"m": "{", "s": "*"}.get(match[0], "["), match[1] or "")
            for match in _XPARSE_PARAMETER.finditer((arguments.group() or "")[:99])
        )
    count = re.search("[1-9]", arguments.group("[") or "")
    parameters = [Parameter("{")] * int(count[0] if count else 0)
    if parameters and (default := arguments.group("[")) is not None:
        parameters[0] = Parameter("[", default)
    return tuple(parameters)
