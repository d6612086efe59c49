"""The text of one LaTeX file: which parts of it LaTeX acts on, and its commands' arguments."""

import re
from typing import NamedTuple

from ..mentions import only_line_ends

_VERBATIM = r"[BL]?[Vv]erbatim\*?|lstlisting|minted"
# Whatever is never closed runs to the end, so no part of the text is searched twice.
_SPECIAL = re.compile(
    r"(?P<comment>%[^\n]*|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z))"
    rf"|(?P<verbatim>\\begin\{{(?P<environment>{_VERBATIM})\}}.*?(?:\\end\{{(?P=environment)\}}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\sa-zA-Z{}\[\\])[^\n]*?(?:(?P=mark)|(?=\n)|\Z))"
    r"|\\begin\{filecontents\*?\}(?:\[[^\]\n]{0,99}\])?\{(?P<name>[^{}\n]+)\}"
    r"(?P<contents>.*?)(?:\\end\{filecontents\*?\}|\Z)"
    # A % in a link starts no comment, and neither does an escaped one.
    r"|\\(?:url|href)\{[^{}\s]*\}|\\[\\%]",
    re.DOTALL,
)
# A test of a package, such as \iftoggle{name}, has arguments and no \fi.
_CONDITIONAL = re.compile(
    r"\\(?:newif|let\s*+\\[a-zA-Z@]++)[\s=]*+\\[a-zA-Z@]++|\{\\iffalse\}"
    r"|\\(?P<word>iffalse|fi|else|if(?!f\b)[a-zA-Z@]*+(?!\s*\{))(?![a-zA-Z@])|\\\\"
)
# An end that closes a condition or a definition may never be reached.
_END = re.compile(
    r"^[ \t]*+\\(?:end\{document\}|endinput\b)(?![\s%]*+(?:\\fi\b|\\else\b|\}))", re.MULTILINE
)

# A blank line ends a command's arguments.
_GAP = re.compile(r"(?:[ \t]*+%\n)*+[ \t]*+(?:\n(?:[ \t]*+%\n)*+[ \t]*+)?")
_BRACKET = re.compile(r"\\.|[{}\])>]", re.DOTALL)
_CLOSING = {"{": "}", "[": "]", "(": ")", "<": ">"}
_COMMAND = re.compile(r"\\(?:[a-zA-Z@]+|.)")


class ActiveText(NamedTuple):
    """What LaTeX acts on in a file, with every line in its place."""

    text: str
    # By name, each file in a `filecontents` environment: how many lines precede it, and its text.
    embedded: dict[str, tuple[int, str]]


def active_text(source: str) -> ActiveText:
    """Drop the comments of a file and what it switches off. Verbatim text loses its commands."""
    embedded: dict[str, tuple[int, str]] = {}
    lines = counted = 0

    def replacement(match: re.Match[str]) -> str:
        nonlocal lines, counted
        if match["name"]:
            lines, counted = lines + source.count("\n", counted, match.start()), match.start()
            embedded[match["name"].strip()] = lines, match["contents"]
        if match["comment"] or match["name"]:
            # The mark stays, since a line that holds only a comment is no blank line.
            return "%" + only_line_ends(match[0])
        return re.sub(r"[\\{}]", " ", match[0]) if match["verbatim"] else match[0]

    text = _without_false_branches(_SPECIAL.sub(replacement, source))
    end = _END.search(text)
    return ActiveText(text[: end.start()] if end else text, embedded)


def _without_false_branches(text: str) -> str:
    r"""Drop what stands between each \iffalse and its \else or \fi."""
    kept: list[str] = []
    start = depth = kept_until = 0
    for match in _CONDITIONAL.finditer(text):
        word = match["word"]
        if word == "iffalse" and not depth:
            start, depth = match.start(), 1
        elif depth == 1 and word in ("else", "fi"):
            kept += text[kept_until:start], " ", only_line_ends(text[start : match.end()])
            depth, kept_until = 0, match.end()
        elif depth and word and word != "else":
            depth += -1 if word == "fi" else 1
    return "".join(kept) + text[kept_until:]


class Arguments:
    """Takes a command's arguments from the text after it, one by one."""

    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position
        # How far any search for a closing bracket has gone.
        self.reach = position

    def mark(self, character: str) -> bool:
        """Take this character, such as a star, if it comes next, and say whether it did."""
        if found := self.text.startswith(character, start := self._after_gap()):
            self.position = start + 1
        return found

    def group(self, openings: str = "{") -> str | None:
        """Take what stands in one of these kinds of bracket, or return None if none comes next."""
        start, depth = self._after_gap(), 0
        if not (opening := self.text[start : start + 1]) or opening not in openings:
            return None
        for bracket in _BRACKET.finditer(self.text, start + 1):
            self.reach = max(self.reach, bracket.end())
            if bracket[0] == _CLOSING[opening] and not depth:
                self.position = bracket.end()
                return self.text[start + 1 : bracket.start()]
            depth += {"{": 1, "}": -1}.get(bracket[0], 0)
            if depth < 0:
                return None
        self.reach = len(self.text)
        return None

    def skip_options(self, openings: str = "[") -> None:
        """Pass over a star and the optional arguments."""
        self.mark("*")
        while self.group(openings) is not None:
            pass

    def command(self) -> str:
        """Take the name of a command, with or without braces around it, or return ""."""
        if (braced := self.group()) is not None:
            return braced.strip().removeprefix("\\")
        return self.matching(_COMMAND).removeprefix("\\")

    def matching(self, pattern: re.Pattern[str]) -> str:
        """Take the text that comes next if it matches, or return ""."""
        if match := pattern.match(self.text, self._after_gap()):
            self.position = match.end()
        return match[0] if match else ""

    def _after_gap(self) -> int:
        gap = _GAP.match(self.text, self.position)
        assert gap
        return gap.end()
