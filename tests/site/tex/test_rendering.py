import random
import re
import unicodedata
from string import ascii_letters
from xml.etree.ElementTree import fromstring

import bibtexparser
import pytest
from pith_mirror.site.tex import Prose
from pith_mirror.site.tex.macros import ALIASES
from pith_mirror.site.tex.standard_macros import ARGUMENT_COUNTS
from pith_mirror.site.tex.syntax import TEX_CHARACTERS


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        (r"Crist\'obal, Vrgo\v{c}, Tom\'a\v{s}", "Cristóbal, Vrgoč, Tomáš"),
        (
            r"Schr\"{o}dinger, G{\"o}del, Mart\'{\i}n, Gar\c con",
            "Schrödinger, Gödel, Martín, Garçon",
        ),
        (r"Wei{\ss}, S\o rensen, \L{}ukasz, Erd\H{o}s", "Weiß, Sørensen, Łukasz, Erdős"),
        (r"\textit{In \textbf{situ}} and {\it ab initio}", "In situ and ab initio"),
        (r"50\% of \LaTeX{} \& \$5", "50% of LaTeX & $5"),
        (r"{\it in situ\/}, \S 3, \copyright 2020, \pounds5", "in situ, § 3, © 2020, £5"),
        (r"89% of peak & beyond, ~3 \emph{times}", "89% of peak & beyond, ~3 times"),
        (r"Lyman-$\alpha$ at $\sim$10", "Lyman-α at ∼10"),
        ("from $5 to $10 a month, or $20", "from $5 to $10 a month, or $20"),
        (r"costs $5, says M\"uller", "costs $5, says Müller"),
        ("one\n  two", "one two"),
        (r"Ola Quor\'\i{}n, Teo Vel\^\i{}t", "Ola Quorín, Teo Velît"),
        (r"Ira Zumbi\' c, Pia Fl\" ugwort", "Ira Zumbić, Pia Flügwort"),
        (r"Lo Truy\~{\^e}x, An Bi\d{\^e}x", "Lo Truyễx, An Biệx"),
        ("Pebble survey -- II. Sorting", "Pebble survey – II. Sorting"),
        ("Kites stay up for 2--9 hours.", "Kites stay up for 2–9 hours."),
        ("$k$--partite---or not", "k–partite—or not"),
        ("We call these ``sleepy'' orbits.", "We call these “sleepy” orbits."),
        ("""`$x$' and ``it's 5" of 3''""", "‘x’ and “it's 5” of 3''"),
        ("A rod of $7$~cm bends.", "A rod of 7\xa0cm bends."),
        ("Soft modes in {QZT} lattices", "Soft modes in QZT lattices"),
        (r"{B}ayes at Lyman-{\alpha}", "Bayes at Lyman-α"),
        (r"as in~\cite{a,b} and \citep[p. 3]{c}", "as in\xa0[a,b] and [p. 3][c]"),
        (r"The cloud moves at 12 \kms.", "The cloud moves at 12 km/s."),
        (r"10 \AA wide, 3 \Msun", "10 Å wide, 3 M⊙"),
        (r"\mathbb{R}, \cal N, m\textsuperscript{2}", "ℝ, 𝒩, m²"),
    ],
)
def test_text_macros_become_unicode(typed, text):
    assert Prose(typed).text == text


@pytest.mark.parametrize(
    "typed",
    [
        r"cut at $\frac{a",
        r"cut at \(x + \alpha",
        r"cut at \textit{in the mid",
        r"cut at \frac{a",
        "cut at \\",
        r"$\frac{a}$ and $x^$ and $a}$",
        r"$\unknown{x}$ and \unknown{Key}{Word} on \today",
        r"$a % b$",
        r"$\href{javascript:alert(1)}{x}$",
        r"$\style{color:red}{x}$",
        r"$\hspace{9999em}x$",
        r"$\newcommand{\a}{\a\a}\a$",
        r"$\eqref{a}$ and $\text{a}\def\b{c}$",
        "$\u202e$",
        "{0,1} and {x} and 10^{Q}",
        "z~3 and T~T_c, `code` and ``code``",
        "run --fast at https://example.org/~a--b ----",
        r"\alpha " * (TEX_CHARACTERS // 6) + "x",
        "$" + r"\sqrt" * 100 + " x$",
        "$" + "{" * 400 + "x" + "}" * 400 + "$",
    ],
    ids=lambda typed: typed[:40],
)
def test_what_is_cut_or_not_understood_stays_as_typed(typed):
    assert Prose(typed).html == Prose(typed).text == typed


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        (
            "Pebbles at $2 < d < 7 $ roll downhill when $s$ grows.",
            "Pebbles at 2<d<7 roll downhill when s grows.",
        ),
        ("Tiling $3 $ boards with $k$ colours", "Tiling 3 boards with k colours"),
        ("$5 for $k$ and $3-$4", "$5 for k and $3-$4"),
        (r"Knots in $\mathbb Q$", "Knots in ℚ"),
        (r"Lattices with ${\cal M}=6$", "Lattices with ℳ=6"),
        (r"The algebra ${\mathfrak h}$ acts on ${\bf v}$.", "The algebra 𝔥 acts on 𝐯."),
        ("Frost of NH$_3$ on pebbles", "Frost of NH₃ on pebbles"),
        ("Counting $W^+W^-$ pairs", "Counting W⁺W⁻ pairs"),
        (r"Units of $\Z[i]$ are few.", "Units of ℤ[i] are few."),
        (r"A line near $4100\,\AA$ is faint.", "A line near 4100 Å is faint."),
        (r"Pebbles at $d\sim 4$ float.", "Pebbles at d∼4 float."),
        (r"It takes $k\log k$ steps.", "It takes k log k steps."),
        (r"$\frac{1}{2}$ of $10^3$", "1/2 of 10³"),
        (r"$\frac{a+b}{2c}$, $\frac12 x$, $1\frac12$", "(a+b)/(2c), (1/2) x, 1(1/2)"),
        (r"$\frac{1}{\frac{a}{b}}$, ${1\over 2}$", "1/(a/b), 1/2"),
        (r"$\sqrt{s_{NN}}$, $\sqrt{2}x$, $\sqrt[3]{x+1}$", "√(s_NN), √2 x, ³√(x+1)"),
        (r"$e^{2\pi}$, $2^{2^n}$, $T_c T$, $x^2_1$", "e^(2π), 2^(2ⁿ), T_c T, x²₁"),
        (r"$30^\circ$, $M_\odot$, $t\bar t$, $a\not=b$", "30°, M⊙, tt\u0304, a≠b"),
        (r"$\left< Q\right>\sim 10%$, $\mbox{\rm if }x$", "<Q>∼10%, if x"),
        (r"\begin{equation}x^2\end{equation}", "x²"),
    ],
)
def test_a_formula_is_drawn_on_the_page_and_flattened_in_plain_text(typed, text):
    assert Prose(typed).text == text
    assert "<math" in Prose(typed).html


@pytest.mark.parametrize(
    "typed",
    [
        r"$\binom{n}{k}$",
        r"$\overline{a+b}$",
        r"$a+b\over c$",
        r"$\begin{pmatrix}1&2\\3&4\end{pmatrix}$",
    ],
)
def test_plain_text_keeps_the_source_of_a_formula_that_cannot_be_flattened(typed):
    assert Prose(rf"\S {typed}").text == f"§ {typed}"
    assert "<math" in Prose(typed).html


def test_only_a_formula_carries_its_source():
    prose = Prose(r"\'E $\tau<1$")
    mathml = "<mi>τ</mi><mo>&lt;</mo><mn>1</mn>"
    assert prose.html == rf'É <math data-tex="$\tau&lt;1$">{mathml}</math>'
    assert "<mfrac>" in Prose(r"\(\frac{1}{2}\)").html
    assert "<msup>" in Prose("$2^n$ states").html


@pytest.mark.parametrize(
    "font", "mathbb mathbbm mathcal mathscr mathfrak frak mathbf bm mathsf textbf textit".split()
)
def test_every_letter_keeps_its_font(font):
    for letter in ascii_letters:
        drawn = Prose(rf"$\{font}{{{letter}}}$").html.striptags()
        assert drawn != letter == unicodedata.normalize("NFKC", drawn)


def test_every_common_macro_is_understood():
    for name, standard in ALIASES.items():
        typed = f"$a\\{name} " + "{b}" * ARGUMENT_COUNTS.get(standard[1:], 0) + "$"
        prose = Prose(typed)
        assert "<math" in prose.html, typed
        assert "\\" not in prose.text, typed
        assert prose.bibtex.startswith("$a"), typed


def test_markup_in_a_formula_stays_text():
    assert "&lt;script&gt;" in Prose(r"$\text{<script>alert(1)</script>}$").html
    assert fromstring(Prose('$a"onclick="b$').html).attrib == {"data-tex": '$a"onclick="b$'}


@pytest.mark.parametrize("typed", [r"$\color{red}x$", r"$a\!b$", r"$\begin{cases}a&b\end{cases}$"])
def test_a_formula_is_drawn_without_the_style_that_pages_forbid(typed):
    assert not any("style" in node.attrib for node in fromstring(Prose(typed).html).iter())


def test_a_bar_stands_clear_of_its_letter_and_a_scripted_bracket_keeps_its_size(page):
    page.set_content(Prose(r"$\overline{MS}$ $\Big(x\Big)^2$").html)
    letters, bar = (page.locator(f"mover > {tag}").bounding_box() for tag in ("mrow", "mo"))
    assert bar["y"] + bar["height"] < letters["y"] - 1
    opening, closing = (bracket.bounding_box() for bracket in page.locator("[minsize]").all())
    assert opening["height"] == closing["height"]


@pytest.mark.parametrize(
    ("formula", "drawn"),
    [
        (r"\Delta \geq 0.35", "Δ ≥ 0.35"),
        (r"\frac12 < 10^{-3}", "mfrac(1 2) < msup(10 − 3)"),
        (r"x^2_1 \ne \sqrt[3]{4}", "msubsup(x 1 2) ≠ mroot(4 3)"),
        (r"\mathbf{12} \not\leq 1", "𝟏𝟐 ≰ 1"),
        ("1/2 < 12", "1 / 2 < 12"),
        (r"{1 \over 2}", "mfrac(1 2)"),
        ("x^23", "msup(x 2) 3"),
        ("x^-2", "msup(x −) 2"),
        (r"x^{2\over3}", "msup(x mfrac(2 3))"),
        (r"\frac{\frac{1}{2}}{3}", "mfrac(mfrac(1 2) 3)"),
        (r"1\sqrt2", "1 msqrt(2)"),
        (r"\sum_1^n", "munderover(∑ 1 n)"),
    ],
)
def test_a_formula_keeps_its_numbers_relations_scripts_and_fractions(formula, drawn):
    def outline(node):
        inside = node.text or " ".join(filter(None, map(outline, node)))
        return f"{node.tag}({inside})" if len(node) and node.tag not in ("math", "mrow") else inside

    assert outline(fromstring(Prose(f"${formula}$").html)) == drawn


FRAGMENTS = r"""
    $ $$ { } \ % & ^ _ x 1 2.5 km - -- + = ( ) , ' `` '' ` " ~ # <b> &#x3C; @misc{ é α \text{ \frac
    \frac{a}{b} \sqrt \sqrt[3] \'e \" \v{c} \i \ss \AA \emph{ {\it \rm \cal \mathbb \mathbb{R} \R
    \kms \alpha \le \not \log \left( \right) \over \bar \circ \cite{a} \foo \( \) \[ \] \{ \} \, \\
    \% \mbox{ \href{ \input \textsuperscript{2}
""".split()


def mixture(chance):
    """Random TeX, of which half is put between dollars."""
    typed = "".join(chance.choices(FRAGMENTS + [" "] * 12, k=chance.randint(1, 8)))
    return chance.choice([typed, f"${typed}$"])


def digits_of(text):
    return sorted(re.findall(r"\d", unicodedata.normalize("NFKC", text)))


def test_any_mixture_is_safe_and_keeps_its_digits():
    chance = random.Random(1)
    for typed in (mixture(chance) for _ in range(2000)):
        prose = Prose(typed)
        for node in [*fromstring(f"<p>{prose.html}</p>").iter()][1:]:
            assert node.tag.startswith("m"), typed
            assert not {"href", "style", "class", "id"} & node.attrib.keys(), typed
        drawn = "".join(fromstring(f"<p>{prose.html}</p>").itertext())
        assert digits_of(drawn) == digits_of(prose.text) == digits_of(typed), typed
        library = bibtexparser.parse_string(f"@misc{{k, title = {{{{{prose.bibtex}}}}}, year = 1}}")
        assert [list(entry.fields_dict) for entry in library.entries] == [["title", "year"]], typed
        assert not re.search(r"\\(input|href)", prose.bibtex), typed


@pytest.mark.parametrize(
    "unit",
    [
        *("(", "[", r"\{", r"\langle ", r"\lvert ", r"\llbracket ", "⟨", r"\sin(", "{(}"),
        *("(x^)", r"(\sqrt)", r"(\frac a)", r"(\text{)}", r"(\left.x\right)", r"(\sqrt[3]x"),
        *(r"\bigl[", r"\Bigl|", r"\biggl)", r"(\bigr.", r"\pmod\overline", r"\ket{\hat}"),
    ],
)
def test_a_formula_with_many_unclosed_brackets_stays_as_typed(unit):
    typed = f"On ${unit * 45}x$"
    assert (Prose(typed).text, Prose(typed).html.unescape()) == (typed, typed)


@pytest.mark.parametrize(
    "unit", ["[0,1)", r"f(\mathbb{R})", r"\left(\frac12\right)", r"\langle\alpha\rangle "]
)
def test_any_number_of_closed_brackets_is_drawn(unit):
    assert Prose(f"${unit * 40}$").html.startswith("<math")
