"""Converting one formula to MathML that is safe to put in a page."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape, unescape
from itertools import accumulate
from xml.etree.ElementTree import Element, ParseError, fromstring

from math_core import LatexError, LatexToMathML

from .brackets import unclosed_brackets
from .macros import in_standard_latex
from .syntax import ACCENTED, accented_letter

FORMULA_NESTING = 32
UNCLOSED_BRACKETS = 8

_TAGS = frozenset(
    "mrow mi mn mo mtext mspace mpadded mphantom msqrt mroot mfrac msub msup msubsup mover munder "
    "munderover mmultiscripts mprescripts mtable mtr mtd".split()
)
_ATTRIBUTES = frozenset(
    "accent accentunder displaystyle form largeop linethickness lspace mathvariant maxsize minsize "
    "movablelimits rspace scriptlevel stretchy symmetric width".split()
)
_SMALL_VALUE = re.compile(r"[a-z]+|[+-]?\d(\.\d+)?(r?em|ex|pt|px)?")
# The pages' policy forbids `style`. These only carry colour, alignment and fine spacing.
_DROPPED_ATTRIBUTES = ("style", "class")
# The library sets the fonts of \textbf and the like with HTML. Unicode has letters for them.
_TEXT_FONTS = {"b": "mathbf", "i": "mathit", "em": "mathit", "code": "mathtt", "span": "mathrm"}
# A comment would drop text, a definition would change it, and ^^ hides a character.
_REFUSED = re.compile(r"(?<!\d)%|\^\^|\\(re)?new|\\provide|\\[egx]?def|\\let\b|\\Declare")
# What authors type and the library refuses or mistakes, with what it needs in its place.
_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\\text ?\{ ?\\(rm|it|bf|sf|tt)\b ?", r"\\text\1{"),
    (r"(?<=\d)%|(?<!\\)#", r"\\\g<0>"),
    (r"\\(left|[bB]igg?l?) ?<", r"\\\1\\langle "),
    (r"\\(right|[bB]igg?r?) ?>", r"\\\1\\rangle "),
    (ACCENTED, lambda match: accented_letter(match[0])),
    # Release 0.9 draws a Fraktur I as a double-struck H.
    (r"\\mathfrak ?(?:I|\{[^{}\\]*\})", lambda match: match[0].replace("I", "\u2111")),
]
_NAMED_ENTITY = re.compile(r"&(?!amp;|lt;|gt;)\w+;")
_RAISED_MARKS = {"¯": "¯", "\u0332": "\u0332", "\u20d7": "→"}
# Few fonts have the two styles of script letter that these select.
_VARIATION_SELECTORS = re.compile("[\ufe00\ufe01]")
# \widetilde counts as unreliable because some fonts do not stretch it.
_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)


class _Refused(Exception):
    """Raised for MathML that has an element, an attribute or a depth that is not allowed."""


@lru_cache(maxsize=4096)
def to_mathml(formula: str) -> str | None:
    """Return the children of a <math> element, for a formula without its delimiters.

    Return None if any part of the formula is not understood or not allowed.
    """
    bare = re.sub(r"\\[\\{}%]", " ", formula)
    if _REFUSED.search(bare) or not formula.isprintable() or not balanced(bare):
        return None
    latex = in_standard_latex(formula)
    if re.search(r"[\\%#]", latex):
        for pattern, replacement in _REWRITES:
            latex = re.sub(pattern, replacement, latex)
    if len(latex) > UNCLOSED_BRACKETS and unclosed_brackets(latex) > UNCLOSED_BRACKETS:
        return None
    try:
        markup = _CONVERTER.convert_with_local_state(latex, displaystyle=False)
        markup = _NAMED_ENTITY.sub(lambda match: unescape(match[0]), markup)
        tree = fromstring(_VARIATION_SELECTORS.sub("", markup))
        for node in tree.iter():
            _work_around_chromium(node)
        return "".join(_serialized(child, FORMULA_NESTING) for child in tree) or None
    except (LatexError, ParseError, _Refused):
        return None


@lru_cache(maxsize=4096)
def characters_of(formula: str) -> str | None:
    """Return the characters that a formula draws, or None unless they all lie on one line."""
    mathml = to_mathml(formula)
    if mathml is None or re.search("<m(?!row|[ino][ >]|text|space)", mathml):
        return None
    return unescape(re.sub("<[^>]*>|[\u2061-\u2064]", "", mathml))


def in_font(font: str, text: str) -> str:
    """Replace ASCII letters and digits with their Unicode forms in a font such as "mathbb"."""
    return re.sub(
        "[A-Za-z0-9]", lambda match: characters_of(rf"\{font}{{{match[0]}}}") or match[0], text
    )


def balanced(text: str) -> bool:
    """Return whether the braces pair, and nest no deeper than the limit."""
    depths = [0, *accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", text))]
    return min(depths) == depths[-1] == 0 and max(depths) <= FORMULA_NESTING


def _work_around_chromium(node: Element) -> None:
    """Change an element that Chromium would draw badly.

    It draws some accents into their letter, and ignores the size of a bracket that has a script.
    """
    if node.tag == "mover" and node[1].text in _RAISED_MARKS:
        node.attrib.pop("accent", None)
        node[1].text = _RAISED_MARKS[node[1].text]
    elif node.tag in ("msub", "msup", "msubsup") and node[0].get("minsize"):
        row = Element("mrow")
        row.extend([node[0], Element("mi")])
        node[0] = row


def _serialized(node: Element, levels_left: int) -> str:
    """Write an element as markup. Raise _Refused unless all of it is allowed.

    The markup is written anew, so that none of the library's output reaches a page unchecked.
    """
    attributes = [item for item in node.items() if item[0] not in _DROPPED_ATTRIBUTES]
    if not levels_left or node.tag not in _TAGS:
        raise _Refused
    if not all(name in _ATTRIBUTES and _SMALL_VALUE.fullmatch(value) for name, value in attributes):
        raise _Refused
    if node.tag == "mtext":
        content = escape(_text_in_fonts(node), quote=False)
    else:
        content = escape(node.text or "", quote=False)
        content += "".join(_serialized(child, levels_left - 1) for child in node)
    opening = "".join(f' {name}="{value}"' for name, value in attributes)
    return f"<{node.tag}{opening}>{content}</{node.tag}>"


def _text_in_fonts(node: Element) -> str:
    """Return the text of an <mtext>, with Unicode letters in place of its HTML font tags."""
    text = node.text or ""
    for child in node:
        if child.tag not in _TEXT_FONTS:
            raise _Refused
        font = "mathsf" if "sans" in child.get("class", "") else _TEXT_FONTS[child.tag]
        text += in_font(font, _text_in_fonts(child)) + (child.tail or "")
    return text
