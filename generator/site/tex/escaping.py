"""Escaping plain text as TeX that pdflatex compiles."""

# ruff: noqa: RUF001
import re
import unicodedata

from . import syntax as tex

_ACCENT_NAMES = {mark: name for name, mark in tex.ACCENTS.items()}
# Vietnamese has a horn and a hook that LaTeX lacks without a package, so they are imitated.
_IMITATED = {"\u031b": r"\kern-.1em\textquoteright", "\u0309": r"\llap{\raisebox{1.2ex}{\tiny?}}"}
_OGONEK = "\u0328"
# Unicode's combining class for an accent that sits on top of its letter.
_ABOVE_THE_LETTER = 230


def _in_t1_encoding(command: str) -> str:
    """Wrap a command in the T1 font encoding.

    LaTeX's default encoding lacks some letters, and stops with an error at them.
    """
    return rf"{{\fontencoding{{T1}}\selectfont{command}}}"


def _with_accents(character: str) -> str:
    """Spell an accented Latin letter with TeX's accent commands. Return any other unchanged."""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    is_latin = letter.isascii() and letter.isalpha()
    if not is_latin or not marks or not set(marks) <= {*_ACCENT_NAMES, *_IMITATED}:
        return character
    is_dotless = letter == "i" and unicodedata.combining(marks[0]) == _ABOVE_THE_LETTER
    command = r"\i" if is_dotless else letter
    for mark in marks:
        if mark in _ACCENT_NAMES:
            command = rf"\{_ACCENT_NAMES[mark]}{{{command}}}"
    command += "".join(_IMITATED.get(mark, "") for mark in marks)
    return _in_t1_encoding(command) if _OGONEK in marks else f"{{{command}}}"


_HOOKED_OR_HORNED = "ảẩẳẻểỉỏổủỷơớờởỡợưứừửữự"
_MORE_SIGNS = tex.table_of("surd√ odot⊙ oplus⊕ otimes⊗ ellℓ hbarℏ partial∂ nabla∇ sum∑ int∫ cdot⋅")
# The TeX for each character that has a fixed spelling.
_SPELLINGS = {
    **{character: f"\\{character}" for character in "%&#$_"},
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{sign: rf"{{$\{name}$}}" for name, sign in tex.SIGNS.items()},
    **{sign: rf"{{$\{name}$}}" for name, sign in _MORE_SIGNS.items()},
    **{sign: rf"{{$\mathbb{{{c}}}$}}" for c, sign in zip("CHNPQRZ", "ℂℍℕℙℚℝℤ", strict=True)},
    "−": "{$-$}",
    "′": "{$'$}",
    **{letter: rf"{{\{name}}}" for name, letter in tex.LETTERS.items()},
    **{
        letter: _in_t1_encoding(f"\\{name}")
        for letter, name in zip("đĐðÐþÞŋŊ", "dj DJ dh DH th TH ng NG".split(), strict=True)
    },
    **{letter: _with_accents(letter) for letter in _HOOKED_OR_HORNED + _HOOKED_OR_HORNED.upper()},
    **{s: rf"{{\textcommabelow{{{c}}}}}" for c, s in zip("sStT", "șȘțȚ", strict=True)},
    "\ufffd": r"\fbox{?}",
    "«": _in_t1_encoding(r"\guillemotleft"),
    "»": _in_t1_encoding(r"\guillemotright"),
    **{raised: rf"\textsuperscript{{{plain}}}" for plain, raised in tex.SCRIPTS["^"].items()},
    **{lowered: rf"\textsubscript{{{plain}}}" for plain, lowered in tex.SCRIPTS["_"].items()},
}
_PUNCTUATION = {"–": "--", "—": "---", "“": "``", "”": "''", "‘": "`", "’": "'", "\xa0": " "}
# LaTeX reads these from UTF-8 by itself.
_KNOWN_TO_LATEX = str.maketrans("", "", "°µ§¶©®™£€¥†‡…·•¡¿")
# What may need escaping: a letter with combining accents, non-ASCII, or one of TeX's own signs.
_SPECIAL = re.compile(r"[A-Za-z][\u0300-\u0331]{1,2}|[^ -~\t\n\r]|[%&#$_\\{}~^<>|]")


def escape_bibtex(text: str) -> str:
    """Return plain text as TeX that prints it, for a BibTeX field.

    A character that TeX has no name for, as in Chinese, stays as it is.
    """
    return _SPECIAL.sub(lambda match: _escape_character(match[0]), text)


def is_compilable(text: str) -> bool:
    """Return whether pdflatex can print every character of the text, once it is escaped."""
    return escape_bibtex(text).translate(_KNOWN_TO_LATEX).isascii()


def _escape_character(character: str) -> str:
    composed = unicodedata.normalize("NFC", tex.without_controls(character))
    return _SPELLINGS.get(composed) or _PUNCTUATION.get(composed) or _with_accents(character)
