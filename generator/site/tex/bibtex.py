"""Writing a piece of prose as TeX that pdflatex compiles with only amsmath and amssymb."""

import re

from . import syntax as tex
from .escaping import escape_bibtex, is_compilable
from .flat import flattened
from .macros import in_standard_latex
from .mathml import balanced, to_mathml
from .pieces import Piece
from .standard_macros import ARGUMENT_COUNTS, FONTS, SYMBOLS

_COMMAND = re.compile(r"\\([A-Za-z]+|.)|[\^_]")
_SIGNS = frozenset(" ,;:!{}|%&#_")
_ARGUMENT = re.compile(rf" ?(?:\[\w\] ?)?(?:{tex.GROUP}|\\([A-Za-z]+)|[A-Za-z0-9*+(/=<>|,.-])")


def bibtex_of(piece: Piece) -> str:
    """Return a piece as it goes into a BibTeX field.

    That is a formula's own TeX if it compiles, or else its plain text, or else its escaped source.
    """
    if piece.text == piece.source and not piece.is_formula:
        return escape_bibtex(piece.text)
    formula = tex.without_delimiters(piece.source) if piece.is_formula else piece.source
    if piece.is_formula and _compiles(formula):
        return f"${in_standard_latex(formula)}$"
    text = flattened(formula) if piece.is_formula else piece.text
    if text is not None and is_compilable(text):
        return escape_bibtex(text)
    if re.fullmatch(tex.MACRO, formula) and formula[1:] in ARGUMENT_COUNTS and _compiles(formula):
        return f"{{${formula}$}}"
    return escape_bibtex(piece.source)


def _compiles(formula: str) -> bool:
    """Return whether a formula is sure to compile once its macros are made standard."""
    latex = in_standard_latex(formula)
    return (
        to_mathml(formula) is not None
        and not re.search(r"[^ -~]|(?<!\\)[%#]", latex)
        and balanced(latex)  # BibTeX counts \{ as a brace too.
        and all(_is_standard(command) for command in _COMMAND.finditer(latex))
    )


def _is_standard(command: re.Match[str]) -> bool:
    """Return whether a command is standard LaTeX, and has arguments that TeX accepts.

    TeX is stricter than the MathML library about an argument that has no braces.
    """
    name, position = command[1], command.end()
    if name and name not in ARGUMENT_COUNTS:
        return name in _SIGNS
    for _ in range(ARGUMENT_COUNTS[name] if name else 1):
        argument = _ARGUMENT.match(command.string, position)
        if not argument:
            return False
        if argument[1] and argument[1] not in SYMBOLS and (name or argument[1] not in FONTS):
            return False
        position = argument.end()
    return True
