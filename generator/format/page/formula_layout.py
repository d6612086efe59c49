"""Checking that a formula's MathML keeps the scripts and fractions of its TeX.

docs/tex.md gives the rule, and static/formula-layout.js applies it in a browser.
"""

# ruff: noqa: RUF001
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from . import tex_syntax as tex

# MathML that is nested deeper counts as drawing nothing.
_DEEPEST = 100
_NOT_DRAWN = frozenset("mphantom annotation annotation-xml maction mspace semantics".split())
_WITH_TEXT = frozenset("mi mn mo mtext ms".split())
# The sign that TeX has before each child of these elements. A base has none, and stays on its line.
_CHILD_SIGNS = {
    "msub": ("", "_"),
    "munder": ("", "_"),
    "msup": ("", "^"),
    "mover": ("", "^"),
    "msubsup": ("", "_", "^"),
    "munderover": ("", "_", "^"),
    "mfrac": (" ", "/"),
    "mroot": (" ", " "),
}
_SET_APART = frozenset(("msqrt", "mtd"))
_NO_BAR = re.compile(r"\s*[0.]+[a-z%]*\s*", re.IGNORECASE)
_INVISIBLE = re.compile("[\\s\xad\u200b-\u200f\u2060-\u2064\ufeff]")

# These stack or bracket what they hold, or have arguments that are not drawn.
_NOT_COMPARED = re.compile(
    r"\\(?:choose|atop|brace|brack|above|[a-z]*withdelims|genfrac|[hv]?phantom|[hvm]space|[hm]skip"
    r"|m?kern|rule|raise|lower|tag|label|char|mathchoice|[a-z]*color|begin)"
)
_SIGNS = tex.SIGNS | tex.table_of("cdot⋅ div÷ ast∗ colon: mid∣ sqrt√")
_NUMERATOR = re.compile(rf"{tex.FRACTION} ?({tex.GROUP}|[A-Za-z0-9])")
# A script or a denominator, as far as its first letter or digit.
_PART = re.compile(r"([\^_/])\{*([+-]?)\{*([^\W_])")


def drawn_texts(node: Element, levels_left: int = _DEEPEST) -> Iterator[str]:
    """Yield the texts that some MathML draws, with its layout written between them as TeX would.

    So 10⁵ gives "10", "^{", "5" and "}", and a fraction "{", "1", "}", "/{", "2" and "}".
    """
    if node.tag in _NOT_DRAWN or not levels_left:
        return
    if node.tag in _WITH_TEXT:
        yield "".join(node.itertext())
        return
    yield from _stray_text(node.text)
    for child, sign in zip(node, _child_signs(node), strict=True):
        texts = list(drawn_texts(child, levels_left - 1))
        is_apart = sign or child.tag in _SET_APART
        if is_apart and _INVISIBLE.sub("", "".join(texts)):
            texts = [sign.strip() + "{", *texts, "}"]
        yield from texts
        yield from _stray_text(child.tail)


def _stray_text(text: str | None) -> list[str]:
    """Return a text that stands between elements. It may go undrawn, so it shows no layout."""
    return [re.sub(r"[\^_/{}]", "", text)] if text else []


def _child_signs(node: Element) -> list[str]:
    """Return the sign for each child of an element: "" on its line, and " " for any other place."""
    if node.tag == "mmultiscripts":
        places = [place for place, child in enumerate(node) if child.tag != "mprescripts"]
        signs = {place: "^_"[count % 2] for count, place in enumerate(places) if count}
        return [signs.get(place, "") for place in range(len(node))]
    if node.tag == "mfrac" and len(node) == 2 and _NO_BAR.fullmatch(node.get("linethickness", "")):
        return [" ", " "]
    # A browser sets an element with the wrong number of children on one line.
    usual = _CHILD_SIGNS.get(node.tag, ())
    return list(usual) if len(usual) == len(node) else [""] * len(node)


def keeps_layout(formula: str, drawing: str) -> bool:
    """Return whether a drawing has the scripts and fractions of its TeX, and the same numbers.

    `drawing` is the `drawn_texts` joined. A formula that cannot be compared passes.
    """
    source = " ".join(tex.with_script_signs(tex.without_delimiters(formula)).split())
    if _NOT_COMPARED.search(source):
        return True
    typed, drawn = _plain(_with_signs(source)), _plain(drawing)
    # Any macro that is left may draw nothing, and so may stand inside a number.
    typed_numbers = " ".join(re.findall(r"\d+", re.sub(r"\\;|[{}~]", "", typed)))
    if not all(number in typed_numbers for number in re.findall(r"\d+", drawn)):
        return False
    # Such a macro may also set two numbers above and below something.
    most_parts = len(re.findall(r"[\^_/]", typed)) + 2 * typed.count("\\;")
    numbered_parts = sum(part[-1].isdecimal() for part in _parts(drawn).elements())
    return numbered_parts <= most_parts and _parts(typed) <= _parts(drawn)


def _with_signs(source: str) -> str:
    r"""Write each fraction with a slash, each known macro as its sign, and any other as \;."""
    source = re.sub(r"\\[^A-Za-z]", r"\\;", source)  # An escaped brace closes no group.
    # Each pass reaches one level further into the numerators.
    for _ in range(3):
        source = _NUMERATOR.sub(r"\1/", source)
    source = re.sub(r"([\^_]) ?([+-])", r"\1{\2}", re.sub(tex.STYLE, "", source))

    def sign(macro: re.Match[str]) -> str:
        return "/" if macro[1] == "over" else _SIGNS.get(macro[1], "\\;")

    return re.sub(r"\\([A-Za-z]+|.)", sign, source)


def _plain(text: str) -> str:
    """Reduce a text to plain characters, with no spaces and no primes, which join a script."""
    with_scripts = re.sub("[⁰¹²³⁴-⁹₀-₉]", r"^{\g<0>}", text)
    plain = unicodedata.normalize("NFKD", with_scripts).replace("−", "-").replace("′", "")
    return _INVISIBLE.sub("", plain)


def _parts(text: str) -> Counter[str]:
    """Count the scripts and denominators by how they begin. All letters count as one."""
    return Counter(
        f"{place}{sign}{first if first.isdecimal() else 'x'}"
        for place, sign, first in _PART.findall(text)
    )
