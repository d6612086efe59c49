"""Splitting prose into pieces of TeX, each with the text that a page shows for it.

The text is no TeX document: a plain %, & or ~ often means itself, braces may hold a set, and an
excerpt may stop anywhere. So only what is unmistakably TeX is changed, and the rest stays as typed.
"""

# ruff: noqa: RUF001
import re
from typing import NamedTuple

from . import syntax as tex
from .flat import flattened
from .mathml import characters_of

_SWITCH = (
    r"\\(?:it|em|bf|tt|sc|sf|rm|sl|(?:it|sl|sc|up)shape|bfseries|boldmath|small|[lL]arge)"
    r"(?![A-Za-z])[ ]?"
)
_TOKEN = re.compile(
    r"(?=[\\${}`'\"~:-])(?:"
    + "|".join(
        (
            r"(?P<address>://[^ \\{}]+|-{4,}|(?<![^ (])--(?=[A-Za-z]))",
            r"(?P<cut>(?:\$(?![\d ]|$)|\$\d(?=[^$ ]{0,100}\\)|\\[(\[]).*)",
            rf"(?P<accent>{tex.ACCENTED})",
            rf"(?P<style>{_SWITCH}\{{|{tex.STYLE} ?\{{|\{{ ?{_SWITCH})",
            rf"(?P<bare>{tex.BARE_FORMULA})",
            rf"(?P<switch>{_SWITCH})",
            # In "S\o rensen" the space only ends the macro. In "10 \AA wide" it is meant.
            r"(?P<macro>\\(?:ss|[oOlLi]|aa|ae|AE|oe|OE) (?=[a-z])|\\AA (?=ng)"
            rf"|{tex.MACRO}(?:\{{\}})?|\\[~^]\{{\}}|\\.)",
            r"(?P<open>\{)|(?P<close>\})|(?P<dash>---?)",
            r"(?P<quote>``?)|(?P<unquote>''|\"|'(?!\w))",
            # Between a quantity and a number, as in "z~3", a tilde means "about".
            r"(?P<tie>(?:(?<=[\d.,}$])|(?<=\w\w))~(?=[A-Za-z\\(\[]|$)|(?<=[A-Za-z]\.)~(?=\d))",
        )
    )
    + ")"
)
_SPELLED = {
    **tex.LETTERS,
    **{sign: sign for sign in "%&#$_{}"},
    **dict.fromkeys((*" ,;:\\", "quad", "qquad", "par", "newline", "smallskip", "medskip"), " "),
    **dict.fromkeys((*"/!-@", "noindent", "xspace", "protect", "relax"), ""),
    **{"~{}": "~", "^{}": "^", "LaTeX": "LaTeX", "TeX": "TeX", "etal": "et al."},
    **{"ie": "i.e.", "eg": "e.g.", "dots": "…", "ldots": "…", "copyright": "©", "euro": "€"},
    **{"textendash": "–", "textemdash": "—", "textquoteright": "’", "textquoteleft": "‘"},
    **{"textquotedblleft": "“", "textquotedblright": "”", "textquotesingle": "'"},
    **{"textdegree": "°", "textmu": "µ", "texttimes": "×", "textpm": "±", "textasciitilde": "~"},
    **{"textregistered": "®", "texttrademark": "™", "textless": "<", "textgreater": ">"},
    **{"dj": "đ", "DJ": "Đ", "dh": "ð", "DH": "Ð", "th": "þ", "TH": "Þ"},
}
_QUOTES = {"``": "“", "`": "‘", "''": "”", '"': "”", "'": "’"}
# Backticks that open a quotation, and not code as in Markdown.
_QUOTATION = re.compile(r"""(?<![\w`])(?:``(?![^`'"]{0,200}``)|`[^`]{1,200}'(?!\w))""")
_CLOSERS = {"``": ("''", '"'), "`": ("'",)}
# What braces hold when they only group, as in {B}ayes or {\alpha}, and are not a set like {0,1}.
_GROUPED = re.compile(r"(?:[A-Z\\]|[a-z]{3})[^,|=_^:;<>]*|\$[^$]*\$")
_CITATION = re.compile(r"\\(?:cite[a-z]*|(?:eq)?ref)((?:\[.*\])?)\{([^{}\\]+)\}")


class Piece(NamedTuple):
    """A stretch of prose: its source as typed, and the text that is shown for it."""

    source: str
    text: str
    is_formula: bool = False


def pieces_of(source: str) -> list[Piece]:
    """Split a text into pieces whose sources add up to all of it.

    A formula's text is its source, since HTML, plain text and BibTeX each write it differently.
    """
    splitter = _Splitter(source)
    for prose, formula in tex.split_at_formulas(source):
        splitter.add_prose(prose)
        if formula:
            splitter.add(Piece(formula, formula, is_formula=True))
    return splitter.pieces


class _OpenBrace(NamedTuple):
    """An opening brace that is not yet closed."""

    # The index of its piece, or -1 if it opens an argument and so must stay as typed.
    piece: int
    # The position in the source at which its content starts.
    end: int
    is_style: bool


class _Splitter:
    """Collects the pieces of a text from left to right, pairing its braces and quotation marks."""

    def __init__(self, source: str) -> None:
        self.pieces: list[Piece] = []
        self._source = source
        self._position = 0
        self._braces: list[_OpenBrace] = []
        self._quotes: list[str] = []
        self._argument_position = -1  # A brace here belongs to something that stayed as typed.

    def add(self, piece: Piece) -> None:
        if piece.source:
            self.pieces.append(piece)
            self._position += len(piece.source)

    def add_prose(self, prose: str) -> None:
        end = self._position + len(prose)
        for match in _TOKEN.finditer(self._source, self._position, end):
            self._add_as_typed(match.start())
            self.add(Piece(match[0], self._text(match.lastgroup, match[0])))
        self._add_as_typed(end)

    def _add_as_typed(self, end: int) -> None:
        typed = self._source[self._position : end]
        self.add(Piece(typed, typed))

    def _text(self, kind: str | None, typed: str) -> str:
        """Return the text to show for a token, given the name of its group in _TOKEN."""
        end = self._position + len(typed)
        match kind:
            case "accent":
                return tex.accented_letter(typed)
            case "switch":
                return ""
            case "dash":
                return "–" if typed == "--" else "—"
            case "tie" if end < len(self._source):
                return "\xa0"
            case "macro" | "bare":
                text = _symbol(typed) if kind == "macro" else _bare_formula(typed)
                if text is not None:
                    return text
                self._argument_position = end
            case "style" | "open":
                self._open(typed, is_style=kind == "style")
            case "close" if self._braces:
                return self._close()
            case "quote" if _QUOTATION.match(self._source, self._position):
                self._quotes.append(typed)
                return _QUOTES[typed]
            case "unquote" if self._quotes and typed in _CLOSERS[self._quotes[-1]]:
                self._quotes.pop()
                return _QUOTES[typed]
        return typed

    def _open(self, typed: str, is_style: bool) -> None:
        previous = self._source[self._position - 1 : self._position]
        is_argument = typed[0] == "{" and (
            self._position == self._argument_position or previous in ("^", "_")
        )
        piece = -1 if is_argument else len(self.pieces)
        self._braces.append(_OpenBrace(piece, self._position + len(typed), is_style))

    def _close(self) -> str:
        """Return the text for a closing brace. If the pair only groups or styles, hide both."""
        brace = self._braces.pop()
        if brace.piece < 0:
            self._argument_position = self._position + 1
        elif brace.is_style or _GROUPED.fullmatch(self._source, brace.end, self._position):
            self.pieces[brace.piece] = Piece(self.pieces[brace.piece].source, "")
            return ""
        return "}"


def _symbol(typed: str) -> str | None:
    """Return the text for a macro that has no arguments, or None if it is unknown."""
    name = typed[1:] if typed[1:] in _SPELLED else typed[1:].strip("{} ")
    if name in _SPELLED:
        return _SPELLED[name]
    if not name.isalpha():
        return None
    return flattened(f"\\{name}") or characters_of(rf"\text{{\{name}}}") or None


def _bare_formula(typed: str) -> str | None:
    """Return the text for a macro with arguments outside a formula, or None if it has none."""
    if citation := _CITATION.fullmatch(typed):
        return f"{citation[1]}[{citation[2]}]"
    return flattened(tex.with_script_signs(typed)) or None
