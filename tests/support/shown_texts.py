"""Signed texts and ways to show them, on which Python and the browser must agree."""

from xml.etree.ElementTree import fromstring

from pith_mirror.format.page.shown_text import Formula as F

HONEST = [
    ("", []),
    ("Plain  text,\n wrapped", [" Plain text, ", "wrapped\n"]),
    ("bell\x07 and\x0cfeed", ["bell\ufffd and feed"]),
    ("bell\x07 and\x0cfeed", ["bell\ufffd and\ufffdfeed"]),
    ("\x07 $x\x07$", ["\ufffd ", F("$x\ufffd$")]),
    ("😀 $x$ 😀 \\S 1", ["😀 ", F("$x$"), " 😀 § 1"]),
    (r"Schr\"odinger, Mart\'{\i}n, Truy\~{\^e}n", ["Schrödinger, Martín, Truyễn"]),
    (r"Schr\"odinger and G{\"o}del", [r"Schr\"odinger and Gödel"]),
    (r"S\o rensen and Wei{\ss}", ["Sørensen and Weiß"]),
    (r"\textit{In situ} {\bf and } 50\%", ["In situ and 50%"]),
    ("2--9 ``sleepy'' `cats' --- {QZT}", ["2–9 “sleepy” ‘cats’ — QZT"]),
    (
        r"at $7$~cm, \(x\) and $$y$$",
        ["at ", F("$7$"), "\xa0cm, ", F(r"\(x\)"), " and ", F("$$y$$")],
    ),
    (r"\begin{equation}x\end{equation}", [F(r"\begin{equation}x\end{equation}")]),
    ("$5 to $10 for $x$", ["$5 to $10 for ", F("$x$")]),
    (r"\bar p at 3\textsuperscript{2}", ["p\u0304 at 3²"]),
    (r"see \cite{a,b} on \mathbb{R}", ["see [a,b] on ℝ"]),
    # Another release may know more macros, or fewer.
    (r"$\unknown$ and $x$", [F(r"$\unknown$"), " and $x$"]),
    (r"12 \kms, \ie fast", ["12 km/s, i.e. fast"]),
    (r"12 \kms, \ie fast", [r"12 \kms, \ie fast"]),
    (r"\noindent 3 \Msun of \newsign", ["3 M☉ of ⨳"]),
    (r"\foo{in situ} \'e", [r"\foo{in situ} é"]),
]

FORGED = [
    ("It is safe", ["It is not safe"]),
    ("It is not safe", ["It is safe"]),
    ("It is safe", []),
    ("", ["Safe"]),
    ("now here", ["nowhere"]),
    ("nowhere", ["now here"]),
    ("resume", ["résumé"]),
    ("it's", ["it’s"]),
    ("Safe", ["safe"]),
    ("Safe", ["\u202eSafe"]),
    ("R", ["ℝ"]),
    ("about ~3", ["about 3"]),
    (r"\emph{At} 1.25", ["At 1.26"]),
    (r"\emph{At} 1.25", ["At 12.5"]),
    (r"\emph{At} -5", ["At 5"]),
    ("2--9", ["29"]),
    (r"\emph{5}", ["-5"]),
    (r"is \emph{safe}", ["is not safe"]),
    (r"is \emph{not} safe", ["is safe"]),
    (r"is \foo safe", ["is not safe"]),
    (r"is \foo safe", ["is 𝗇𝗈𝗍 safe"]),
    (r"is \foo safe", ["is не safe"]),
    (r"is \foo safe", ["is \u202e safe"]),
    (r"is \foo safe", ["is !!!!!! safe"]),
    (r"12\kms", ["120km/s"]),
    (r"12\kms", ["12³km/s"]),
    (r"e\foo", ["e\u0301"]),
    (r"G\"odel", ["Gódel"]),
    (r"G\"odel", ["Gädel"]),
    (r"G\"odel", ["Godel"]),
    (r"Lyman-\alpha", ["Lyman-β"]),
    (r"p \leq 1", ["p ≥ 1"]),
    (r"50\%", ["50"]),
    (r"see \cite{a}", ["see [b]"]),
    ("$x=1$", [F("$x=2$")]),
    ("$x$", [F("x")]),
    ("$x$", [F("$x$"), F("$x$")]),
    ("$x$ holds", [" holds"]),
    ("$x$", ["\0"]),
    ("holds", ["holds", F("")]),
    ("It is not safe", ["It is ", F("not"), " safe"]),
    ("$a$ is not $b$", [F("$a$ is not $b$")]),
    ("$a$ is not $b$", ["$a", F("$ is not $"), "b$"]),
    (r"\(a\) is not \(b\)", [F(r"\(a\) is not \(b\)")]),
    ("from $5 to $10", ["from ", F("$5 to $"), "10"]),
    (r"\$a is not b\$", ["\\", F(r"$a is not b\$")]),
    (r"\a" * 5000, ["a" * 2500 + "b"]),
    ("{" * 9000 + "\\(" * 5000, ["x"]),
]

HONEST_FLATTENED = [
    (r"$\beta$ decay of NH$_3$", "β decay of NH₃"),
    (r"$\beta$ decay of NH$_3$", r"β decay of NH$_3$"),
    (r"$1.5\times 10^{-3}$", "1.5×10⁻³"),
    (r"$1.5\times 10^{-3}$", "1.5 × 10^(-3)"),
    (r"$\frac{a+b}{2}$ and $\frac12 x$", "(a+b)/2 and (1/2)x"),
    (r"$\sqrt{s_{NN}}$ and $\sqrt[3]{x}$", "√(s_NN) and ³√x"),
    (r"${\cal M}=\mathbb Q$, $k\log k$", "ℳ=ℚ, k log k"),
    (r"$\bar{x}-30^\circ$", "x\u0304−30°"),
    (r"$a\not=b$", "a≠b"),
    (r"$z\sim 3$", "z~3"),
]

FORGED_FLATTENED = [
    ("$10^3$", "103"),
    ("$103$", "10³"),
    ("$10^{23}$", "10²3"),
    ("$10^{-3}$", "10³"),
    ("$x_2$", "x²"),
    ("$-1.5$", "1.5"),
    ("$1.5$", "15"),
    ("$15$", "1 5"),
    ("$a-b+c$", "a-(b+c)"),
    (r"$\frac{1}{2}$", "12"),
    (r"$\frac{1}{2}$", "2/1"),
    (r"$\sqrt{2}$", "2"),
    (r"$\log\log n$", "log n"),
    (r"$a\not=b$", "a=b"),
    (r"$a\not\subset b$", "a⊂b"),
    (r"$p\le 1$", "p≥1"),
    (r"$\beta$ decay", "α decay"),
    (r"$\beta$ decay", "β non-decay"),
    ("$5 to $10", "5 to 10"),
]

# Each is (signed, shown, flattened, whether it reads as signed).
SHOWN_TEXTS = [
    *((signed, shown, flat, True) for signed, shown in HONEST for flat in (False, True)),
    *((signed, shown, flat, False) for signed, shown in FORGED for flat in (False, True)),
    *((signed, [text], flat, flat) for signed, text in HONEST_FLATTENED for flat in (False, True)),
    *((signed, [text], True, False) for signed, text in FORGED_FLATTENED),
]

_FRAGMENTS = r"""
    $ $$ { } \ % & ^ _ x 1 2.5 km - -- + = ( ) , ' `` '' ` " ~ # <b> &#x3C; @misc{ é α \text{ \frac
    \frac{a}{b} \sqrt \sqrt[3] \'e \" \v{c} \i \ss \AA \emph{ {\it \rm \cal \mathbb \mathbb{R} \R
    \kms \alpha \le \not \log \left( \right) \over \bar \circ \cite{a} \foo \( \) \[ \] \{ \} \, \\
    \% \mbox{ \href{ \input \textsuperscript{2}
""".split()


def mixture(chance):
    """Random TeX, of which half is put between dollars."""
    typed = "".join(chance.choices(_FRAGMENTS + [" "] * 12, k=chance.randint(1, 8)))
    return chance.choice([typed, f"${typed}$"])


def shown_parts(html):
    paragraph = fromstring(f"<p>{html}</p>")
    parts = [paragraph.text or ""]
    for formula in paragraph:
        parts += [F(formula.get("data-tex")), formula.tail or ""]
    return parts
