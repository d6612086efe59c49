"""BibTeX values, through the real bibtex and pdflatex."""

import re
import subprocess

import pytest
from pith_mirror.site.tex import Prose
from pith_mirror.site.tex.macros import ALIASES
from pith_mirror.site.tex.standard_macros import ARGUMENT_COUNTS, FONTS, SYMBOLS

from ...support.project import tool

TITLES = {
    r"Lyman-{\alpha} at \odot": r"Lyman-{$\alpha$} at {$\odot$}",
    r"Sets of \aleph points": r"Sets of {$\aleph$} points",
    "β decay ≤ 5 m²": r"{$\beta$} decay {$\leq$} 5 m\textsuperscript{2}",
    r"On $\mathbbm{C}^n$ and $$\R$$": r"On $\mathbb{C}^n$ and ${\mathbb{R}}$",
    r"At 12 \kms -- ``fast''": "At 12 km/s -- ``fast''",
    r"On $\mine_2$": r"On \$\textbackslash{}mine\_2\$",
    r"The $x_\max$ of $10%$": r"The x\_max of 10\%",
    r"The $\{0$ of $α$": r"The \textbraceleft{}0 of {$\alpha$}",
    r"$\mathscr{A}$ and $\input{a}$": (
        r"$\mathcal{A}$ and \$\textbackslash{}input\textbraceleft{}a\textbraceright{}\$"
    ),
    "5% of R&D #1 <a_b>\x7f": r"5\% of R\&D \#1 \textless{}a\_b\textgreater{}\fbox{?}",
    r"Cut at $\frac{a": r"Cut at \$\textbackslash{}frac\textbraceleft{}a",
}
NAMES = [
    *(r"\'Author {\O}. W\k{a}\l{}", r"Author Mart\'\i{}\~n", r"Author Ng\~{\^e}\H{o}\ss"),
    *("Éauthor Çğıış", "Đauthor Þðęůž", "Author Ườngảệ", "Author Be\u0301’a", "Author Țăș"),
]


def run(folder, *command):
    done = subprocess.run(
        [tool(command[0]), *command[1:]], cwd=folder, capture_output=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout[-1500:]


def compile_document(folder, body):
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb}"
    (folder / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}")
    run(folder, "pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper")


@pytest.mark.parametrize(("typed", "value"), TITLES.items())
def test_a_title_is_spelled_in_standard_latex(typed, value):
    assert Prose(typed).bibtex == value


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_ascii_so_that_bibtex_can_take_its_initial(name):
    value = Prose(name).bibtex
    assert value.isascii()
    assert "textbackslash" not in value


def test_entries_compile(tmp_path):
    authors = " and ".join(Prose(name).bibtex for name in NAMES)
    entries = [
        f"@misc{{k{number}, author = {{{authors}}}, title = {{{{{Prose(title).bibtex}}}}}}}"
        for number, title in enumerate(TITLES)
    ]
    (tmp_path / "papers.bib").write_text("\n".join(entries))
    body = r"\nocite{*}\bibliographystyle{abbrv}\bibliography{papers}"
    compile_document(tmp_path, body)
    run(tmp_path, "bibtex", "paper")
    compile_document(tmp_path, body)
    assert len(re.findall(r"\\bibcite", (tmp_path / "paper.aux").read_text())) == len(TITLES)


def test_every_macro_that_may_enter_an_entry_compiles(tmp_path):
    formulas = [rf"$\hat\{name}^\{name}$" for name in SYMBOLS]
    formulas += [rf"$a^\{name}{{B}}$" for name in FONTS]
    for name in [*ARGUMENT_COUNTS, *ALIASES]:
        count = ARGUMENT_COUNTS.get(ALIASES.get(name, f"\\{name}")[1:], 0)
        formulas.append(f"$a\\{name} " + ("{B}" * count or "(") + "$")
    compile_document(tmp_path, "\n\n".join(Prose(formula).bibtex for formula in formulas))
