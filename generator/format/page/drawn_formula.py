"""Checking that a formula's MathML draws the same numbers and relations as its TeX.

docs/tex.md gives the rule, and static/drawn-formula.js applies it in a browser.
"""

# ruff: noqa: RUF001
import re
import unicodedata
from collections import Counter

from . import tex_syntax as tex
from .shown_text import SIGNS_PER_MACRO

_SIGNS = tex.SIGNS | tex.table_of(
    "lt< gt> leqslant⩽ geqslant⩾ leqq≦ geqq≧ lessapprox⪅ gtrapprox⪆ cong≅ propto∝ prec≺ succ≻ "
    "preceq⪯ succeq⪰ ni∋ supset⊃ subseteq⊆ supseteq⊇ subsetneq⊊ supsetneq⊋ nleq≰ ngeq≱ nless≮ "
    "ngtr≯ nsim≁ ncong≇ nsubseteq⊈ nsupseteq⊉ lsim≲ simlt≲ ltsim≲ gsim≳ simgt≳ gtsim≳ gets← "
    "leftarrow← leftrightarrow↔ Rightarrow⇒ Leftarrow⇐ Leftrightarrow⇔"
)
# The signs that are compared. Unicode decomposes a negated relation into a relation and a stroke.
_COMPARED = re.compile(r"[\d.+±∓-]|[=<>≤≥⩽⩾≦≧≪≫≲≳⪅⪆∼≃≈≅≡∝≺≻⪯⪰∈∋⊂⊃⊆⊇⊊⊋→←↔⇒⇐⇔]\u0338?")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_ADDS_NO_SIGN = re.compile(
    rf"{tex.STYLE}|{tex.FRACTION}|\\(?:math(?:bb|cal|frak|scr)|sqrt|left|right|log)$"
)
_NOT_A_SIGN = re.compile(
    r"\\(?:left|right|middle|[bB]igg?[lrm]?) ?(?:[.<>]|\\[lg]t(?![A-Za-z]))|\\[^A-Za-z]"
)
_NEGATION = re.compile(rf"\\not(?![A-Za-z])[ {{]*({tex.MACRO}|.)")
# Lengths, colours and labels have numbers that are not drawn, and the rest alter what they hold.
_NOT_COMPARED = re.compile(
    r"\\(?:[hvm]space|[hm]skip|m?kern|[a-z]*color[^}]*[0-9]|[hv]?phantom|genfrac|above|rule|raise"
    r"|lower|tag|label|char|mathchoice|slashed|not ?\\(?:math|not(?!in))|\\\*? ?\["
    r"|begin ?\{(?:align(?!ed\})|equation|gather\}|multline))"
)
# MathML has these parts in another order than TeX.
_REORDERED = re.compile(
    rf"\^(?:.*\}}|(?: ?(?:{tex.MACRO}|.)){{1,3}}) ?_|\\(?:sqrt ?\[|root|stackrel|prescript|vec"
    r"|(?:[Oo]ver|under|side)(?:set|left|right)|x[A-Za-z]*(?:[Ll]eft|[Rr]ight|mapsto))"
)


def draws(formula: str, texts: list[str]) -> bool:
    """Return whether a <math> element draws the digits and relations of the TeX in `formula`.

    `texts` are those of the elements inside it, in order. A formula that cannot be compared passes.
    """
    source = " ".join(tex.without_delimiters(formula).split())
    if _NOT_COMPARED.search(source):
        return True
    drawing, runs = _plain_signs(" ".join(texts)), _split_at_unknown_macros(source)
    typed_numbers = " ".join(_NUMBER.findall(re.sub("[ {}]", "", "|".join(runs))))
    # This tells 103 from 10³. One typed number may be drawn as two, as in \frac12.
    if not all(number in typed_numbers for number in _NUMBER.findall(drawing)):
        return False
    drawn, typed = _COMPARED.findall(drawing), [_COMPARED.findall(run) for run in runs]
    if _REORDERED.search(source):
        return _matches_in_any_order(drawn, typed)
    return _matches_in_order(drawn, typed)


def _matches_in_any_order(drawn: list[str], typed: list[list[str]]) -> bool:
    """Return whether every typed sign is drawn, with only a few others and no other digit."""
    extra = Counter(drawn)
    extra.subtract(sign for run in typed for sign in run)
    is_all_drawn = min(extra.values(), default=0) >= 0
    has_new_digit = any(sign.isdecimal() for sign, count in extra.items() if count > 0)
    unknown_macros = len(typed) - 1
    return is_all_drawn and not has_new_digit and extra.total() <= SIGNS_PER_MACRO * unknown_macros


def _matches_in_order(drawn: list[str], typed: list[list[str]]) -> bool:
    """Return whether the typed runs of signs are drawn in order.

    Between two runs was an unknown macro, which may draw a few signs, but no digit.
    """
    ends = starts = {0}
    for run in typed:
        ends = {start + len(run) for start in starts if drawn[start : start + len(run)] == run}
        starts = {
            end + count
            for end in ends
            for count in range(SIGNS_PER_MACRO + 1)
            if not any(map(str.isdecimal, drawn[end : end + count]))
        }
    return len(drawn) in ends


def _split_at_unknown_macros(source: str) -> list[str]:
    """Replace known macros with their signs, and split at each macro that may draw other signs."""

    def sign(macro: re.Match[str]) -> str:
        return _SIGNS.get(macro[0][1:], " " if _ADDS_NO_SIGN.match(macro[0]) else "\0")

    negated = _NEGATION.sub("\\1\u0338", _NOT_A_SIGN.sub(" ", source))
    return _plain_signs(re.sub(tex.MACRO, sign, negated)).split("\0")


def _plain_signs(text: str) -> str:
    return unicodedata.normalize("NFKD", text).replace("−", "-")
