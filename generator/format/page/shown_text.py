"""Checking that the text which a page shows is a faithful rendering of the signed TeX.

The signed text is walked piece by piece, keeping each offset in the shown text that the pieces so
far can account for. docs/tex.md gives the rule, and static/shown-text.js applies it in a browser.
"""

# ruff: noqa: RUF001
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from . import tex_syntax as tex
from .bibtex_text import as_printed, split_bibtex

# A text with more possible offsets than this at one point fails, which keeps the time linear.
MAX_READINGS = 64
# What a macro may show besides the letters of its name, such as the stops of "i.e.".
SIGNS_PER_MACRO = 3

# Takes the place of a <math> element in the shown text.
_FORMULA_MARK = "\0"
_FONT_VARIANT = re.compile("[\U0001d400-\U0001d7ff\u2100-\u214fϵϕϑµ−∗′∣]")
_MATH_SIGNS = {"−": "-", "∗": "*", "′": "'", "∣": "|"}
_MATH_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0305\u0306\u0307\u0308\u030c\u20d7"
# This table and the next three give the forms in which a piece of TeX may be shown.
_FIXED_MACROS = {
    **{name: (sign,) for name, sign in (tex.LETTERS | tex.SIGNS).items()},
    **{name: (name,) for name in "log ln exp sin cos tan min max".split()},
    **{"sim": ("∼", "~"), "sqrt": ("√",), "over": ("/",), "not": ()},
}
_PROSE_FORMS = {
    **{f"\\{sign}": (sign,) for sign in "%&#$_{}^~"},
    **{f"\\{sign}": ("", " ") for sign in " ,;:!/-@\\"},
    **{"{": ("",), "}": ("",), "--": ("–",), "---": ("—",), "``": ("“",), "''": ("”",)},
    **{"`": ("‘",), "\\|": ("‖", "∥")},
}
_CLOSING_QUOTES = {"'": ("’",), '"': ("”", "''")}
_FORMULA_FORMS = {
    **_PROSE_FORMS,
    **{"{": ("", "(", "["), "}": ("", ")", "]"), " ": ("",), "~": ("",)},
    **{"\\left.": ("",), "\\right.": ("",), "\\not=": ("≠",), "\\not\\in": ("∉",)},
}
_PROSE_PIECE = re.compile(
    rf"(?P<accent>{tex.ACCENTED})|(?P<bare>{tex.BARE_FORMULA})|(?P<macro>{tex.MACRO} ?)"
    r"""|\\.|---?|``|''|(?P<tie>~)|[^\\{}`'"~ -]+(?: [^\\{}`'"~ -]+)*|."""
)
_FORMULA_PIECE = re.compile(
    rf"(?P<accent>{tex.ACCENTED})|(?P<script>{tex.PLAIN_SCRIPT})|(?P<sign>{tex.SIGN_SCRIPT})"
    r"|(?P<root>\\sqrt\[[0-9a-z]\])|\\(?:left|right)\.|\\not(?:=|\\in(?![A-Za-z]))"
    rf"|(?P<macro>{tex.MACRO})|\\.|[0-9.]+|."
)
_NUMERATOR = re.compile(rf"{tex.FRACTION}(?=( ?(?:{tex.GROUP}|{tex.MACRO}|.)))")
_STYLE = re.compile(tex.STYLE)


class Formula(NamedTuple):
    """A <math> element. `source` is its data-tex attribute: the typed TeX with its delimiters."""

    source: str


def reads_as(signed: str, shown: Sequence[str | Formula], flattened: bool = False) -> bool:
    """Return whether `shown` is a faithful rendering of the TeX in `signed`.

    With `flattened`, a formula may also be spelled in plain text, as in a tab's title.
    """
    return _Matcher(shown, flattened).matches(signed)


def read_so_far(signed: str, shown: Sequence[str | Formula], flattened: bool) -> tuple[str, ...]:
    """Split two texts where they stop matching.

    Return the signed text up to there, the rest of the signed text, and the rest of the shown text.
    """
    matcher, source = _Matcher(shown, flattened), _normalized(signed)
    matcher.matches(signed)
    position, offset = matcher.signed_reached, matcher.shown_reached
    rest = (matcher.formulas.get(n, sign) for n, sign in enumerate(matcher.text[offset:], offset))
    return source[:position], source[position:], "".join(rest)


def bibtex_reads_as(signed: str, bibtex_value: str) -> bool:
    """Return whether a BibTeX value, with or without its outer braces, prints the signed text."""
    shown: list[str | Formula] = []
    for text, source in split_bibtex(as_printed(bibtex_value)):
        shown.append(text)
        if source:
            shown.append(Formula(source))
    return _BibtexMatcher(shown, flattened=True).matches(as_printed(signed))


def _normalized(text: str) -> str:
    return tex.without_controls(" ".join(text.split()))


def _without_fonts(text: str) -> str:
    """Replace mathematical letters and signs with their plain forms, keeping the text's length."""

    def plain(match: re.Match[str]) -> str:
        letter = _MATH_SIGNS.get(match[0]) or unicodedata.normalize("NFKC", match[0])
        return letter if len(letter) == 1 else match[0]

    return _FONT_VARIANT.sub(plain, text)


def _macro_ends(name: str, text: str, start: int) -> Iterator[int]:
    """Yield each offset at which the text shown for an unknown macro may end.

    That text may have letters of the macro's name, in order, and a few signs.
    """
    letters, signs, has_own_letter = name.lower(), 0, False
    yield start
    for offset in range(start, len(text)):
        character = text[offset]
        category = unicodedata.category(character)[0]
        if character.isascii() and category == "L":
            _, found, letters = letters.partition(character.lower())
            if not found:
                return
        else:
            signs += 1
            if signs > SIGNS_PER_MACRO or category in "CMN" or (category == "L" and has_own_letter):
                return
            has_own_letter |= category == "L"
        yield offset + 1


class _Matcher:
    """Matches one shown text against a signed text.

    Each `_after_…` method takes the offsets in the shown text at which a piece of TeX may start,
    and returns those at which it may end. An empty set means that the match has failed.
    """

    def __init__(self, shown: Sequence[str | Formula], flattened: bool) -> None:
        marked = "".join(
            _FORMULA_MARK if isinstance(part, Formula) else tex.without_controls(part)
            for part in shown
        )
        self.text = " ".join(marked.split())
        self.fontless = _without_fonts(self.text)
        offsets = (match.start() for match in re.finditer(_FORMULA_MARK, self.text))
        sources = (_normalized(part.source) for part in shown if isinstance(part, Formula))
        self.formulas = dict(zip(offsets, sources, strict=True))
        self.flattened = flattened
        # How far into each text the match got.
        self.signed_reached = self.shown_reached = 0

    def matches(self, signed: str) -> bool:
        """Return whether the pieces of the signed text account for all of the shown text."""
        source = _normalized(signed)
        # Some controls are also white space, and a page may have taken them as either.
        if self.text in (source, _normalized(tex.without_controls(signed))):
            return True
        if len(source) > tex.TEX_CHARACTERS:
            return False
        forms = _PROSE_FORMS | _CLOSING_QUOTES if "`" in source else _PROSE_FORMS
        offsets = {0}
        for prose, formula in tex.split_at_formulas(source):
            for piece in _PROSE_PIECE.finditer(prose):
                offsets = self._after_piece(offsets, piece, forms, self.text)
                self._note_progress(piece[0], offsets)
            if formula:
                offsets = self._after_formula(offsets, formula)
                self._note_progress(formula, offsets)
        return len(self.text) in offsets

    def _note_progress(self, source: str, offsets: set[int]) -> None:
        if offsets:
            self.signed_reached += len(source)
            self.shown_reached = max(offsets)

    def is_same_formula(self, shown_source: str, formula: str) -> bool:
        return shown_source == formula

    def _after_formula(self, offsets: set[int], formula: str) -> set[int]:
        """Step over a formula that is shown as typed, as a <math> element, or as plain text."""
        ends = self._after_any(offsets, [formula], self.text)
        for offset in offsets & self.formulas.keys():
            if self.is_same_formula(self.formulas[offset], formula):
                ends.add(offset + 1)
        if self.flattened:
            ends |= self._after_flattened(offsets, tex.without_delimiters(formula))
        return ends

    def _after_flattened(self, offsets: set[int], formula: str) -> set[int]:
        """Step over a formula that is spelled in plain text, with a slash in each fraction."""
        formula = tex.with_script_signs(formula)
        slashes = sorted(match.end(1) for match in _NUMERATOR.finditer(formula))
        for position in reversed(slashes):
            formula = f"{formula[:position]}/{formula[position:]}"
        extras = " " + (_MATH_ACCENTS if "\\" in formula else "") + (")" if slashes else "")
        for piece in _FORMULA_PIECE.finditer(formula):
            offsets = self._after_piece(offsets, piece, _FORMULA_FORMS, self.fontless)
            for _ in range(SIGNS_PER_MACRO):
                offsets |= {o + 1 for o in offsets if o < len(self.text) and self.text[o] in extras}
        return offsets

    def _after_piece(
        self, offsets: set[int], piece: re.Match[str], table: dict[str, tuple[str, ...]], text: str
    ) -> set[int]:
        """Step over one piece, shown as typed, in a form from `table`, or as its kind allows."""
        if not 0 < len(offsets) <= MAX_READINGS:
            return set()
        source = piece[0]
        forms = [source, *table.get(source, ())]
        ends: set[int] = set()
        match piece.lastgroup:
            case "accent":
                forms.append(tex.accented_letter(source))
            case "tie":  # Only a space of its own will do, so "about ~3" cannot lose its sign.
                ends = {offset + 1 for offset in offsets if text.startswith(" ", offset)}
            case "sign":
                forms.append("")
            case "script":
                sign, characters = source[0], tex.script_characters(source)
                forms += [sign + characters, f"{sign}({characters})"]
                forms.append(tex.in_script(sign, characters) or source)
            case "root":
                forms.append((tex.in_script("^", source[-2]) or source) + "√")
            case "bare":
                ends = self._after_flattened(offsets, source)
            case "macro":
                ends = self._after_macro(offsets, source.strip("\\ "))
                if source.endswith(" "):
                    ends |= self._after_any(ends, [" "], text)
        if table is _FORMULA_FORMS:
            forms = [_without_fonts(form) for form in forms]
        return ends | self._after_any(offsets, forms, text)

    def _after_macro(self, offsets: set[int], name: str) -> set[int]:
        """Step over a macro: a style shows nothing, and a well-known macro shows its own sign."""
        if _STYLE.match(f"\\{name}"):
            return set(offsets)
        if name in _FIXED_MACROS:
            return self._after_any(offsets, map(_without_fonts, _FIXED_MACROS[name]), self.fontless)
        return {end for offset in offsets for end in _macro_ends(name, self.fontless, offset)}

    def _after_any(self, offsets: set[int], forms: Iterable[str], text: str) -> set[int]:
        """Return the offsets in `text` that follow any of these strings, from any of `offsets`."""
        ends = set()
        for form in forms:
            for offset in offsets:
                if text.startswith(form, offset):
                    ends.add(offset + len(form))
                # Spaces that meet, or stand at either end, are shown as one or none.
                elif form == " " and (offset in (0, len(text)) or text[offset - 1] == " "):
                    ends.add(offset)
        return ends


class _BibtexMatcher(_Matcher):
    """Matches a BibTeX value, which holds its formulas as TeX."""

    _TOKEN = re.compile(rf"{tex.MACRO}|\\.|[^ ]")
    _REPLACEMENT = re.compile(rf" ?((?:\\operatorname)?{tex.GROUP}|{tex.MACRO}|[<>])")

    def is_same_formula(self, shown_source: str, formula: str) -> bool:
        """Compare token by token, letting a standard macro replace one from a package."""
        shown = tex.without_delimiters(shown_source)
        offset = 0
        for token in self._TOKEN.findall(tex.without_delimiters(formula)):
            same = self._TOKEN.search(shown, offset)
            if same and same[0] == token:
                offset = same.end()
                continue
            other = self._REPLACEMENT.match(shown, offset)
            name = token[1:]
            if not other or not name.isalpha() or name in _FIXED_MACROS.keys() - tex.LETTERS:
                return False
            plain = re.sub(rf"{tex.MACRO}|[{{}}^_]", "", other[1])
            if other[1].count("\\") > 2 or len(plain) not in _macro_ends(name, plain, 0):
                return False
            offset = other.end()
        return not shown[offset:].strip()
