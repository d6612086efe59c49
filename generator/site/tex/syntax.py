"""The syntax that the TeX modules share: where a formula is, accents, signs and scripts."""

# ruff: noqa: RUF001
import re
import unicodedata
from collections.abc import Iterator

# A longer text or formula is not read as TeX, and stays as typed.
TEX_CHARACTERS = 20_000
FORMULA_CHARACTERS = 1000


def table_of(entries: str) -> dict[str, str]:
    """Parse a table such as "piπ muμ": each word is a key and then its one-character value."""
    return {entry[:-1]: entry[-1] for entry in entries.split()}


ACCENTS = table_of(
    "`\u0300 '\u0301 ^\u0302 ~\u0303 =\u0304 u\u0306 .\u0307 \"\u0308 r\u030a H\u030b v\u030c "
    "d\u0323 c\u0327 k\u0328 b\u0331"
)
LETTERS = table_of("ssß oø OØ lł LŁ aaå AAÅ aeæ AEÆ oeœ OEŒ iı")
SIGNS = table_of(
    "alphaα betaβ gammaγ deltaδ epsilonϵ varepsilonε zetaζ etaη thetaθ varthetaϑ iotaι kappaκ "
    "lambdaλ muμ nuν xiξ piπ rhoρ sigmaσ tauτ upsilonυ phiϕ varphiφ chiχ psiψ omegaω GammaΓ DeltaΔ "
    "ThetaΘ LambdaΛ XiΞ PiΠ SigmaΣ UpsilonΥ PhiΦ PsiΨ OmegaΩ le≤ leq≤ ge≥ geq≥ ne≠ neq≠ ll≪ gg≫ "
    "lesssim≲ gtrsim≳ sim∼ simeq≃ approx≈ equiv≡ pm± mp∓ times× in∈ notin∉ subset⊂ infty∞ neg¬ "
    "to→ rightarrow→"
)
SCRIPTS = {
    "^": table_of(
        "0⁰ 1¹ 2² 3³ 4⁴ 5⁵ 6⁶ 7⁷ 8⁸ 9⁹ +⁺ -⁻ =⁼ (⁽ )⁾ aᵃ bᵇ cᶜ dᵈ eᵉ fᶠ gᵍ hʰ iⁱ jʲ kᵏ lˡ mᵐ nⁿ oᵒ "
        "pᵖ rʳ sˢ tᵗ uᵘ vᵛ wʷ xˣ yʸ zᶻ Aᴬ Bᴮ Dᴰ Eᴱ Gᴳ Hᴴ Iᴵ Jᴶ Kᴷ Lᴸ Mᴹ Nᴺ Oᴼ Pᴾ Rᴿ Tᵀ Uᵁ Wᵂ"
    ),
    "_": table_of(
        "0₀ 1₁ 2₂ 3₃ 4₄ 5₅ 6₆ 7₇ 8₈ 9₉ +₊ -₋ =₌ (₍ )₎ aₐ eₑ hₕ iᵢ jⱼ kₖ lₗ mₘ nₙ oₒ pₚ rᵣ sₛ tₜ uᵤ "
        "vᵥ xₓ"
    ),
}

_END_OF_NAME = "(?![A-Za-z])"
MACRO = r"\\[A-Za-z]+"
STYLE = (
    r"\\(?:(?:text|math)(?:it|bf|tt|sc|sf|rm|sl|up|normal)|text|emph|[mh]box|underline|url"
    rf"|it|em|bf|tt|sc|sf|rm|sl|(?:it|sl|sc|up)shape|bfseries){_END_OF_NAME}"
)
_ACCENT_COMMAND = rf"""\\(?:['"`^~=.]|[uvHcdbkr]{_END_OF_NAME}) ?"""
_LETTER = rf"(?:[A-Za-z]|\\[ij]{_END_OF_NAME}(?:\{{\}}| (?=[a-z]))?)"
_ONE_ACCENT = rf"{_ACCENT_COMMAND}(?:{_LETTER}|\{{ ?{_LETTER} ?\}}|\{{\{{{_LETTER}\}}\}})"
# A letter with one or two accents, such as \"o or \~{\^e}.
ACCENTED = rf"(?:{_ONE_ACCENT}|{_ACCENT_COMMAND}(?:{_ONE_ACCENT}|\{{{_ONE_ACCENT}\}}))"
# Text in braces, nested up to three deep.
GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
FRACTION = rf"\\(?:[dtc]|nice)?frac{_END_OF_NAME}"
# A script of plain characters, which Unicode may be able to raise or lower.
_PLAIN = r"[A-Za-z0-9+=() -]+"
_STYLED = rf"{STYLE} ?\{{{_PLAIN}\}}"
PLAIN_SCRIPT = rf"[\^_] ?(?:[A-Za-z0-9+-]|{_STYLED}|\{{(?:(?:{STYLE})?{_PLAIN}|{_STYLED})\}})"
# A script whose sign is high or low by itself, as in 30° and M⊙.
SIGN_SCRIPT = (
    rf"[\^_](?= ?\{{? ?(?:\*|\\(?:prime|circ|dagger|ast|star|odot|oplus|sun){_END_OF_NAME}))"
)
# A macro with its arguments, which authors often type with no dollars around it.
BARE_FORMULA = (
    rf"(?!{STYLE}|{_ACCENT_COMMAND})"
    rf"(?:{MACRO}(?:\[[A-Za-z0-9~ .,]{{1,50}}\])?(?:\{{[^{{}}$]{{1,500}}\}}){{1,2}}"
    r"|\\(?:cal|mathcal|mathbb|bar|hat|tilde|vec|sqrt) (?:\{[A-Za-z]\}|[A-Za-z](?![A-Za-z])))"
)

_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]")
_INSIDE = r"(?:[^$\\]|\\.)"
_DELIMITED = re.compile(
    rf"\$\${_INSIDE}+\$\$|\${_INSIDE}+\$"
    r"|\\\((?:[^\\]|\\[^()])+\\\)|\\\[(?:[^\\]|\\[^\[\]])+\\\]"
    r"|\\begin\{(equation\*?|displaymath|math)\}(?:[^\\]|\\(?!begin\{\1\}).)+?\\end\{\1\}|\\."
)
# What lies between two dollars that are money: "$5 to $", "$ 5 for each of $".
_PROSE = re.compile(r"\$[^\\^_{=<>]*? (?:[a-z]{2,}[ ,.](?=(?:.*[ (])?\$$)|(?:[a-z]{2,} ){3})")
_PRICE = re.compile(r"\$ ?[0-9][^\\^_{=<>$]*\$[0-9]")


def without_controls(text: str) -> str:
    """Replace control characters with U+FFFD. A build does so too, since XML forbids them."""
    return _CONTROL.sub("\ufffd", text)


def split_at_formulas(text: str) -> Iterator[tuple[str, str]]:
    """Yield pairs of prose and the formula after it, with its delimiters. The last one is empty."""
    start = position = 0
    while match := _DELIMITED.search(text, position):
        position = match.end()
        if not 2 < len(match[0]) <= FORMULA_CHARACTERS:
            continue
        if _PROSE.match(match[0]) or _PRICE.match(text, match.start()):
            position = match.start() + 1
        else:
            yield text[start : match.start()], match[0]
            start = position
    yield text[start:], ""


def without_delimiters(formula: str) -> str:
    """Return a formula without the dollars, brackets or environment around it."""
    if formula.startswith("\\begin"):
        return formula[formula.index("}") + 1 : formula.rindex("\\")]
    width = 2 if formula.startswith(("$$", "\\")) else 1
    return formula[width:-width]


def with_script_signs(formula: str) -> str:
    r"""Replace \textsuperscript and \textsubscript with ^ and _."""
    return formula.replace("\\textsuperscript", "^").replace("\\textsubscript", "_")


def accented_letter(source: str) -> str:
    """Return the Unicode letter for a match of ACCENTED."""
    marks = [ACCENTS[mark[1]] for mark in re.findall(_ACCENT_COMMAND, source)]
    return unicodedata.normalize("NFC", source.rstrip("{} ")[-1] + "".join(reversed(marks)))


def script_characters(source: str) -> str:
    """Return the characters that a match of PLAIN_SCRIPT raises or lowers."""
    return re.sub(rf"{STYLE}|[{{}} ]", "", source[1:])


def in_script(position: str, characters: str) -> str | None:
    """Return the characters as superscripts (^) or subscripts (_), or None if Unicode lacks one."""
    table = SCRIPTS[position]
    return "".join(table[c] for c in characters) if set(characters) <= table.keys() else None
