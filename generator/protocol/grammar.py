"""What a typed or pasted text is meant to be, even if it is mistyped.

static/lookup/grammar.js is the same grammar. Each pattern has at most one unbounded part that can
backtrack, so matching takes linear time.
"""

import re
import unicodedata
from typing import Literal, NamedTuple
from urllib.parse import unquote

TYPED_CHARACTERS = 4000
YEAR_MONTH = "[0-9]{2}(?:0[1-9]|1[0-2])"

_FLAGS = re.ASCII | re.IGNORECASE
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_DASH = re.compile(r"[\u2010-\u2015\u2212]")
_LABELLING_MACRO = re.compile(r"\\(arxiv|pith)(?:number)? ?\{", _FLAGS)
_OTHER_TEX = re.compile(r"\\[a-z]{1,20} ?\{|[\\{}]", _FLAGS)
_PUNCTUATION = (
    " .,;:!?*_-|\"'`()[]<>\xab\xbb\u2018\u2019\u201c\u201d\u201e\u2022\u3001\u3002\u300c\u300d"
)

# The end of arXiv's margin stamp, or of a citation.
_DATE = re.compile(r"(?: [0-9]{1,2} [a-z]{3} |, ?| ?\()(?:19|20)[0-9]{2}$", _FLAGS)
_ARCHIVE = r"[a-z]{1,12}(?:-[a-z]{1,8})?(?:\.[a-z-]{2,12})?"
_ARXIV = re.compile(
    r"(?P<label>.*10\.48550/arxiv\."
    r"|(?:.*/)?(?:abs|pdf|html|src|ps|e-print|format|overview|arxiv(?:\.org)?"
    r"|pith|p|papers?|papers/[0-9]{4})/"
    r"|(?:(?:oai|arxiv(?:\.org)?|preprint|e-?prints?|corr|vol|abs|id)[:,./]{0,2}){0,5})"
    rf"(?:{_ARCHIVE}/(?=[0-9]{{4}}\.))?"
    rf"(?P<id>[0-9]{{3,5}}\.[0-9]{{1,8}}|(?!pith/|paper/){_ARCHIVE}/[0-9]{{6,8}})"
    r"(?:v(?P<version>[0-9]{1,4}))?"
    r"(?:\.pdf|/|/integrity\.json|[\[(][a-z.-]{1,30}[\])]?)?",
    _FLAGS,
)
_ARXIV_SIGN = re.compile(
    rf"xiv|abs/|pith|paper/|^{YEAR_MONTH}\.[0-9]{{3}}|^[0-9]{{3}}\.[0-9]{{5}}|^[0-9]{{5}}\.[0-9]{{4}}"
    r"|^(?:[a-z]{1,8}-[a-z]{2,4}|cs|math|nlin|physics)[./]",
    _FLAGS,
)
_PITH = re.compile(
    r"(?P<label>(?:(?:.*/)?(?:pith|paper|pith-number)/)?"
    r"(?:pithnumber:?)?(?:pith:(?:[0-9]{4}:)?)?)"
    r"(?P<id>[a-z0-9]{4,30})(?:\.json|/.*)?",
    _FLAGS,
)
_PITH_SIGN = re.compile(r"pith|^/?paper/", _FLAGS)
_ADDRESS_END = re.compile(r"/|.*\.json| ?#.*", _FLAGS)
_GROUPS = re.compile(r"(?:\w{4} )+\w{2,4}|(?:\w{8} )+\w{2,8}", _FLAGS)
_DIGITS_AMONG_LETTERS = re.compile(r"(?=.*\w[0-9][a-z])[a-z0-9 ]+")
_DOI = re.compile(
    r"(?:doi[:/]? ?)?(?:[^ ?#]*/)?(10\.[0-9]{4,9}/[^ ?#]{1,200}?)"
    r"(?:/(?:abstract|full|meta|pdf)|\.pdf|/)?(?:[?#].*)?",
    _FLAGS,
)


class Reading(NamedTuple):
    """The kind of identifier that a text seems to be, with the identifier's own characters."""

    kind: Literal["arxiv", "pith", "doi"]
    text: str
    # False if the text could as well be a word or a number.
    is_certain: bool
    version: int | None = None


def recognise(typed: str) -> Reading | None:
    """Guess which kind of identifier a text is meant to be, or return None.

    The identifier that it finds may still be invalid.
    """
    if len(typed) > TYPED_CHARACTERS:
        return None
    text = " ".join(plain_text(typed).split()).strip(_PUNCTUATION)
    return _read_arxiv(text) or _read_doi(text) or _read_pith(text)


def plain_text(typed: str) -> str:
    """Undo what a URL, a word processor, a PDF or TeX does to an identifier."""

    text = unquote(typed)
    if not text.isascii():
        # One character at a time, since normalising a long run of accents takes quadratic time.
        text = "".join(unicodedata.normalize("NFKC", character) for character in text)
        text = _DASH.sub("-", _INVISIBLE.sub("", text))
    return _OTHER_TEX.sub("", _LABELLING_MACRO.sub(r"\1:", text)).replace("~", " ")


def _before_query(text: str) -> str:
    """Cut off a URL's query and fragment, and any punctuation left at the end."""
    return re.split("[?#]", text, maxsplit=1)[0].rstrip(_PUNCTUATION)


def _read_arxiv(text: str) -> Reading | None:
    compact = _DATE.sub("", _before_query(text)).replace(" ", "")
    if not (match := _ARXIV.fullmatch(compact)):
        return None
    is_certain = bool(_ARXIV_SIGN.search(match["label"] + match["id"]))
    return Reading("arxiv", match["id"].lower(), is_certain, int(match["version"] or 0) or None)


def _read_doi(text: str) -> Reading | None:
    """Read a DOI. One of arXiv's that gets this far counts as a mistyped arXiv id."""
    match = _DOI.fullmatch(text)
    if not match:
        return None
    doi = match[1].lower()
    return Reading("arxiv" if doi.startswith("10.48550/") else "doi", doi, is_certain=True)


def _read_pith(text: str) -> Reading | None:
    """Read a Pith Number, unless the text looks more like ordinary words."""
    if not (match := _PITH.fullmatch(_before_query(text).replace(" ", ""))):
        return None
    label, number = match["label"], match["id"]
    offsets = [offset for offset, character in enumerate(text) if character != " "]
    end = offsets[len(label) + len(number) - 1] + 1
    written, rest = text[offsets[len(label)] : end], text[end:]

    # Most short titles fit the alphabet too, so the more a text looks like one, the more
    # signs of a number it must show.
    has_digit = not number.isalpha()
    is_code = bool(_GROUPS.fullmatch(written) or _DIGITS_AMONG_LETTERS.fullmatch(written))
    signs = has_digit + (number == number.upper()) + is_code
    if " " in written:
        needed = 1 if label else 2
    else:
        needed = 0 if label or not rest or _ADDRESS_END.fullmatch(rest) else 1
    if signs < needed:
        return None
    is_long = len(number) >= 24 and has_digit and " " not in written
    return Reading("pith", number.upper(), bool(_PITH_SIGN.search(label)) or is_long)
