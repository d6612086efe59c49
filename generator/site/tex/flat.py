"""Writing a formula as one line of plain text, where that does not change its meaning.

It is read from the TeX and not from the MathML, since the check of a page expects the signs in the
order in which they were typed.
"""

# ruff: noqa: RUF001
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from . import syntax as tex
from .macros import ALIASES
from .mathml import characters_of, in_font, to_mathml

_TOKEN = re.compile(
    rf"(?P<accented>{tex.ACCENTED})|(?P<plain_script>{tex.PLAIN_SCRIPT})"
    rf"|(?P<sign_script>{tex.SIGN_SCRIPT})|(?P<script>[\^_])|(?P<root>\\sqrt(?:\[[0-9a-z]\])?)"
    r"|(?P<blank>\\(?:left|right)\.|\\!)|(?P<negated>\\not(?:=|\\in\b))"
    rf"|(?P<gap>~|\\[ ,:;\\]|\\q?quad\b)|(?P<macro>{tex.MACRO}|\\.)|(?P<space> )|."
)
_ACCENTS = {
    **dict.fromkeys(("bar", "overline"), "\u0304"),
    **dict.fromkeys(("hat", "widehat"), "\u0302"),
    **dict.fromkeys(("tilde", "widetilde"), "\u0303"),
    **dict.fromkeys(("vec", "overrightarrow"), "\u20d7"),
    **{"grave": "\u0300", "acute": "\u0301", "breve": "\u0306", "check": "\u030c"},
    **{"dot": "\u0307", "ddot": "\u0308"},
}
# Fonts that tell one symbol from another. Text in the others is left plain, to be searchable.
_FONTS = {
    **{name: name for name in ("mathbb", "mathcal", "mathfrak", "mathbf")},
    **{"boldsymbol": "mathbf", "bf": "mathbf", "cal": "mathcal"},
}
_SWITCHES = ("bf", "cal", "rm", "it", "sf", "tt")
_TEXT = re.compile(r"text(?:rm|it|bf|sf|tt|sc|up|normal)?|emph")
_PLAIN_FONT = re.compile(r"math(?:rm|it|sf|tt|normal|op|rel|bin|ord)|operatorname")
_SILENT = re.compile(
    r"left|right|middle|[bB]igg?[lrm]?|(?:display|text|(?:script)+)style|\w*limits"
)
_LOWERED = frozenset(tex.SCRIPTS["_"].values())
_HIGH_SIGNS = str.maketrans({"∘": "°", "∗": "*", "⋆": "*"})
_OPERATOR = re.compile(r"[-+±∓ /=<>,×⋅]")
_AFTER_TERM = ("", *"+-±=<>≤≥≠∼≈≡→∈,.;:)]}")


class _NotFlat(Exception):
    """Raised for a formula that one line of text would misstate."""


class _Part(NamedTuple):
    """The plain text of part of a formula. `kind` decides how it is joined to its neighbours."""

    text: str
    # A "group" was typed in braces, a "word" wants spaces around it, an "open" part would swallow
    # a letter after it, and a "fraction" needs brackets next to a factor.
    kind: str = ""

    def bracketed_if(self, needed: object) -> str:
        """Return the text, in brackets if they are needed and allowed.

        The check of a page allows brackets only around a fraction, or where braces were typed.
        """
        return f"({self.text})" if needed and self.kind in ("group", "fraction") else self.text


@lru_cache(maxsize=4096)
def flattened(formula: str) -> str | None:
    """Return a formula, given without delimiters, as plain text, or None if it has no such form."""
    if to_mathml(formula) is None:
        return None
    try:
        return " ".join(_Reader(formula).group(font="").text.split())
    except _NotFlat:
        return None


class _Reader:
    """A recursive parser that turns a formula's tokens into plain text."""

    def __init__(self, formula: str) -> None:
        # Reversed, so that `pop` gives the next token.
        self._tokens = list(_TOKEN.finditer(formula))[::-1]

    def group(self, font: str) -> _Part:
        """Read up to the closing brace, or to the end of the formula."""
        parts: list[_Part] = []
        while self._tokens and (token := self._tokens.pop())[0] != "}":
            if token[0].startswith("\\") and token[0][1:] in _SWITCHES:
                font = font if font == "text" else _FONTS.get(token[0][1:], "")
                self._skip_space()
            elif token[0] == r"\over":
                return _over(parts, self.group(font))
            elif token.lastgroup != "space" or font == "text" or _is_between_words(token):
                parts.append(self._part(token, font))
        is_fraction = len(parts) == 1 and parts[0].kind == "fraction"
        return parts[0] if is_fraction else _Part(_joined(parts), "group")

    def _argument(self, font: str) -> _Part:
        """Read a macro's argument: one token, or a group in braces."""
        self._skip_space()
        if not self._tokens:
            raise _NotFlat
        return self._part(self._tokens.pop(), font)

    def _skip_space(self) -> None:
        if self._tokens and self._tokens[-1].lastgroup == "space":
            self._tokens.pop()

    def _part(self, token: re.Match[str], font: str) -> _Part:
        """Read the part that starts with this token, with any arguments that it takes."""
        source = token[0]
        match token.lastgroup:
            case "accented":
                return _Part(tex.accented_letter(source))
            case "plain_script":
                characters = tex.script_characters(source)
                moved = tex.in_script(source[0], characters)
                return _Part(moved) if moved else _script(source[0], _Part(characters, "group"))
            case "script" | "sign_script":
                content = self._argument(font)
                signs = "∘*∗⋆′†" if source == "^" else "⊙⊕"
                if token.lastgroup == "sign_script" and not content.text.strip(signs):
                    return _Part(content.text.translate(_HIGH_SIGNS))
                return _script(source, content)
            case "root":
                degree = source.removeprefix(r"\sqrt").strip("[]")
                return self._root(degree, font)
            case "negated":
                return _Part("≠" if source.endswith("=") else "∉")
            case "blank":
                return _Part("")
            case "gap":
                return _Part(" ")
            case "macro":
                return self._macro(source[1:], font)
        if source == "{":
            return self.group(font)
        return _Part(in_font(font, source) if font in _FONTS else source)

    def _root(self, degree: str, font: str) -> _Part:
        content, raised = self._argument(font), tex.in_script("^", degree)
        if content.text == "[" or raised is None:
            raise _NotFlat
        text = content.bracketed_if(not _is_one_symbol(content.text))
        return _Part(f"{raised}√{text}", "" if text.endswith(")") else "open")

    def _macro(self, name: str, font: str) -> _Part:
        alias = ALIASES.get(name, f"\\{name}")
        if name in ALIASES and not re.fullmatch(tex.MACRO, alias):
            text = tex.LETTERS.get(name) or flattened(alias) or ""
            return _Part(text, "word" if len(text) > 1 and text.isascii() else "")
        name = alias[1:]
        if re.fullmatch(tex.FRACTION, alias):
            return _fraction(self._argument(font), self._argument(font))
        if name in _ACCENTS:
            return _Part(_with_accent(self._argument(font).text, _ACCENTS[name]))
        if name in _FONTS or _PLAIN_FONT.fullmatch(name) or _TEXT.fullmatch(name):
            content = self._argument("text" if _TEXT.fullmatch(name) else _FONTS.get(name, ""))
            return content._replace(kind="word") if name == "operatorname" else content
        if name in ("pmod", "bmod", "mod"):
            return _Part(" mod ")
        if _SILENT.fullmatch(name):
            return _Part("")
        symbol = characters_of(alias)
        if not symbol:
            raise _NotFlat
        return _Part(symbol, "word" if len(symbol) > 1 and symbol[0].isalpha() else "")


def _is_between_words(space: re.Match[str]) -> bool:
    """Return whether to keep a space. TeX drops it, but "10 GeV" and "a, b" read better with it."""
    before, after = space.string[: space.start()], space.string[space.end() :]
    ends_a_word = re.search(r",$|(?<![\\A-Za-z])[A-Za-z0-9]+$", before[-30:])
    return bool(ends_a_word and (after[:1].isalnum() or before.endswith(",")))


def _is_one_symbol(text: str) -> bool:
    """Return whether the text is a number, or one letter with its accents and subscripts."""
    letters = [c for c in text if not unicodedata.combining(c) and c not in _LOWERED]
    return len(letters) == 1 or bool(re.fullmatch(r"[0-9.]+", text))


def _script(position: str, content: _Part) -> _Part:
    """Write a script that Unicode cannot raise or lower, as in T_c or e^(2π)."""
    is_label = position == "_" and content.text.isalnum()
    is_closed = _is_one_symbol(content.text) or re.fullmatch(r"\([^()]*\)", content.text)
    text = content.bracketed_if(not is_label and not is_closed)
    return _Part(position + text, "" if text.endswith(")") else "open")


def _fraction(above: _Part, below: _Part) -> _Part:
    top = above.bracketed_if(_OPERATOR.search(above.text))
    return _Part(f"{top}/{below.bracketed_if(not _is_one_symbol(below.text))}", "fraction")


def _over(above: list[_Part], below: _Part) -> _Part:
    r"""Write {a \over b} as a fraction. Raise _NotFlat if either side would need brackets."""
    top = _Part(_joined(above))
    if _OPERATOR.search(top.text) or not _is_one_symbol(below.text):
        raise _NotFlat
    return _fraction(top, below)


def _with_accent(text: str, mark: str) -> str:
    """Put an accent on each letter. Raise _NotFlat for a sum or a function's value.

    An accent over the whole of those means something else than an accent on each letter.
    """
    marked = "".join(c + mark if unicodedata.category(c) in ("Lu", "Ll") else c for c in text)
    if marked == text or re.search("[(^_]", text) or _OPERATOR.search(text):
        raise _NotFlat
    return marked


def _joined(parts: list[_Part]) -> str:
    """Join parts, adding the spaces and brackets that keep them apart."""
    parts = [part for part in parts if part.text]
    text = ""
    for part, after in zip(parts, [*parts[1:], _Part("")], strict=False):
        following = after.text[:1]
        if part.kind == "fraction":
            is_factor = text[-1:].isalnum() or text.endswith("/") or following not in _AFTER_TERM
            text += part.bracketed_if(is_factor)
            continue
        if part.kind == "word" and text[-1:].isalnum():
            text += " "
        text += part.text
        is_letter = following and unicodedata.category(following) in ("Lu", "Ll", "Nd")
        if part.kind in ("word", "open") and is_letter:
            text += " "
    return text
