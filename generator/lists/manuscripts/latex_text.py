"""The text of one LaTeX file: which parts of it LaTeX acts on, and its commands' arguments."""

import re
from collections.abc import Iterator

from ..mentions import only_line_ends
from .sources import SourceFile

# Whatever is never closed runs to the end, so no part of the text is searched twice.
_SPECIAL = re.compile(
    r"(?P<comment>%[^\n]*|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z))"
    r"|(?P<verbatim>\\begin\{verbatim\*?\}.*?(?:\\end\{verbatim\*?\}|\Z)"
    r"|\\(?:verb\*?|Verb|lstinline|path|url|mintinline(?:\[[^\[\]\n]*\])?\{\w+\})"
    r"(?:\[[^\[\]\n]*\])?(?P<mark>[^\w\s{}\[(<\\])[^\n]*?(?P=mark)"
    r"|\\verb\*?(?P<any_mark>[^\sa-zA-Z@])[^\n]*?(?:(?P=any_mark)|(?=\n)|\Z))"
    r"|(?P<listing>\\begin\{(?P<kind>[BL]?Verbatim\*?|lstlisting|minted|alltt)\}"
    r".*?(?:\\end\{(?P=kind)\}|\Z))"
    r"|\\begin\{filecontents\*?\}(?:\[[^\]\n]{0,99}\])?\{(?P<name>[^{}\n]+)\}"
    r"(?P<contents>.*?)(?:\\end\{filecontents\*?\}|\Z)"
    # A % starts no comment in a link or in code, nor when it is escaped.
    r"|\\(?:[a-z]{0,9}url|href|path|doi|lstinline|mintinline|Verb)(?:\[[^\[\]\n]*\])?"
    r"(?:\{\w+\})?\{(?:[^{}\n]|\{[^{}\n]*+\})*+\}|\\[\\%]"
    # The author's own commands for code, and short verbatim text, show by closing on the line.
    r"|\\[a-zA-Z]++\{[^{}\n,%\\]++%[^{}\n]*+\}|\|[^|{}$\n%\\]*+%[^|{}$\n\\]*+\|",
    re.DOTALL,
)
# A test of a package, such as \iftoggle{name}, has arguments and no \fi.
_CONDITIONAL = re.compile(
    r"\\(?:newif|endcsname|(?:let|ifx)\s*+\\[a-zA-Z@]++)[\s=]*+\\if[a-zA-Z@]++|\\iffalse\s*+\}"
    r"|\\(?P<word>iffalse|fi|else|if(?!f\b)[a-zA-Z@]*+(?!\s*\{))(?![a-zA-Z@])|\\\\"
)
# An end that closes a condition or a definition may never be reached.
_END = re.compile(
    r"^[ \t]*+\\(?:end\{document\}|endinput\b)(?![\s%]*+(?:\\fi\b|\\else\b|\}))", re.MULTILINE
)
# What leads up to an argument in braces: a star, options and spaces, but no blank line.
_GAP = r"(?:[ \t]*+%\n)*+[ \t]*+(?:\n(?:[ \t]*+%\n)*+[ \t]*+)?"
_OPTION = r"\[(?:[^\[\]{}]|\{[^{}]*+\})*+\]|\([^(){}]*+\)|<[^<>{}]*+>"
_BEFORE_ARGUMENT = re.compile(rf"\*?{_GAP}(?:(?:{_OPTION}){_GAP})*+(?=\{{)")
_BRACE = re.compile(r"\\.|[{}]")


class ActiveText:
    """What LaTeX acts on in a file, with every line in its place."""

    def __init__(self, file: SourceFile) -> None:
        # By name, each file that a `filecontents` environment writes.
        self.embedded: dict[str, SourceFile] = {}
        self._file, self._lines, self._counted = file, file.lines_before, 0
        self._includes_comments = "\\includecomment{comment}" in file.text
        text = _without_false_branches(_SPECIAL.sub(self._replacement, file.text))
        end = _END.search(text)
        self.text = text[: end.start()] if end else text
        self._closing: dict[int, int] = {}
        unclosed = []
        for brace in _BRACE.finditer(self.text):
            if brace[0] == "{":
                unclosed.append(brace.end())
            elif brace[0] == "}" and unclosed:
                self._closing[unclosed.pop()] = brace.start()

    def arguments(self, position: int) -> Iterator[slice]:
        """Yield the place of each argument in braces that follows, passing over the options."""
        while (gap := _BEFORE_ARGUMENT.match(self.text, position)) and (
            end := self._closing.get(gap.end() + 1)
        ):
            yield slice(gap.end() + 1, end)
            position = end + 1

    def _replacement(self, match: re.Match[str]) -> str:
        if match["name"]:
            self._lines += self._file.text.count("\n", self._counted, match.start())
            self._counted = match.start()
            self.embedded[match["name"]] = SourceFile(
                self._file.path, match["contents"], self._lines
            )
        is_included = self._includes_comments and match[0].startswith("\\begin{comment}")
        if match["name"] or (match["comment"] and not is_included):
            # The mark stays, since a line that holds only a comment is no blank line.
            return "%" + only_line_ends(match[0])
        if match["listing"]:
            # It may escape to LaTeX, so its arguments count, though its commands are not obeyed.
            return match[0].replace("\\", " ")
        return re.sub(r"[\\{}]", " ", match[0]) if match["verbatim"] else match[0]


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
