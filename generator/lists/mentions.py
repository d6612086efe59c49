"""Finding the papers that a text mentions, whatever HTML, TeX or Markdown surrounds them."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..protocol.grammar import YEAR_MONTH, plain_text, recognise
from ..protocol.identifiers import Identifier, parse_identifier

# arXiv stopped giving ids of this style in 2007, so the list is complete.
_OLD_ARCHIVES = (
    "acc-phys|adap-org|alg-geom|ao-sci|astro-ph|atom-ph|bayes-an|chao-dyn|chem-ph|cmp-lg|comp-gas"
    "|cond-mat|cs|dg-ga|funct-an|gr-qc|hep-ex|hep-lat|hep-ph|hep-th|math|math-ph|mtrl-th|nlin"
    "|nucl-ex|nucl-th|patt-sol|physics|plasm-ph|q-alg|q-bio|quant-ph|solv-int|supr-con"
)
_FLAGS = re.ASCII | re.IGNORECASE
# A PDF's lines may break inside an id. Only right after a label can that be told from two numbers.
_MENTION = re.compile(
    rf"(?:(?P<old>\b(?:{_OLD_ARCHIVES})(?:\.[a-z-]{{2,12}})?/\s{{0,2}}\d{{7}})"
    rf"|(?<!\d)\d{{4}}\.\d{{4,6}}|(?:(?<=[:/.])|(?<=: )){YEAR_MONTH}\.\s{{1,2}}\d{{4,5}})"
    r"(?:v\d{1,4})?(?!\d)"
    r"|(?P<pith>pith:(?:\d{4}:)?[a-z2-7]{8,26}|pith\.science/(?:pith|paper)/[a-z2-7]{8,26}"
    r"|(?<=/)pith/[a-z2-7]{26})\b",
    _FLAGS,
)
# What must stand before a new-style id, which could otherwise be any number.
_LABEL = re.compile(
    r"(?:arxiv|\b_{0,2}(?:alphaxiv|corr|e-?print|pith\.science|huggingface\.co)|\babs(?=/))"
    r"(?:[\W_]{1,8}(?:preprint|e-?prints?|id|identifier|no|number)){0,2}"
    r"(?: ?\[[a-z.-]{2,20}\])?[\W_]{0,8}(?:[\w./-]{1,40}/\s{0,2})?$",
    _FLAGS,
)
# With no label, an id must have the digits of its year, and be no part of a DOI or a link.
BARE_ID = re.compile(
    rf"(?<![\w./-])(?={YEAR_MONTH})(?:(?:0[7-9]|1[0-4])\d\d\.\d{{4}}|(?:1[5-9]|[23]\d)\d\d\.\d{{5}})"
    r"(?:v\d{1,4})?(?!\w|\.\d)",
    _FLAGS,
)
_LABEL_CHARACTERS = 100
_LEAD_CHARACTERS = 300

# Word starts a new <span> wherever its language or its spelling check does, even inside an id.
_SPAN = r"</?span\b[^<>]{0,2000}>"
_SPLIT_ID = re.compile(rf"(?<![\d.])[\d.v]{{1,12}}+(?:(?:{_SPAN}){{1,9}}[\d.v]{{1,12}}+){{1,12}}")
_ENTITY = re.compile(r"&#?\w{1,32};?")
# An HTML tag, or a TeX command with a first argument that is not printed.
_HIDDEN = re.compile(
    r"</?[a-z][\w:-]{0,40}(?:\s[^<>]{0,2000})?/?>"
    r"|\\(?:href|bibinfo|bibfield)\s{0,9}\{[^{}]{0,2000}\}",
    _FLAGS,
)
_NAMES_ARXIV = re.compile("arxiv|eprint", _FLAGS)
_LABELLING_COMMAND = re.compile(r"\\[a-z]{0,8}(?:arxiv|eprint)(?:id|link)? ?(?=\{)", _FLAGS)
_PITH_COMMAND = re.compile(r"\\pith(?:number)? ?\{", _FLAGS)
# Braces alone do not part words, since BibTeX has them keep a letter's case: ar{X}iv.
_PARTING = re.compile(
    r"\\penalty\d{0,5}|\\(?!arxiv|eprint)[a-z@]+|\\[\\,;:! ]|\}\{|(?<=\d)[{}]{1,9}(?=\d)|%0a",
    _FLAGS,
)
# ADS names a preprint as 2011arXiv1107.1489E, 2017arXiv170603762V or 1998hep.th....7195W.
_ADS_LINK = re.compile(
    r"(?:abs/|bibcode=|link_gateway/)\d\d(?P<year>\d\d)"
    r"(?:arxiv(?P<month>\d{4})\.?(?P<number>\d{4,5})"
    r"|(?P<archive>[a-z]{1,8}(?:\.[a-z]{2,4})?)\.{1,9}(?P<old_number>\d{4,5}))(?=[a-z.])",
    _FLAGS,
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]+", re.ASCII)


class Mention(NamedTuple):
    """A paper that a text names."""

    identifier: Identifier
    # The text that leads up to its label or link.
    lead: str
    # How many lines of the text come before its own.
    lines_before: int


def mentions(marked_up: str, *, needs_label: bool = True) -> Iterator[Mention]:
    """Yield each identifier in a text that is labelled, linked, in brackets or of the old style."""
    text = words_of(marked_up)
    lines = counted = 0
    for match in _MENTION.finditer(text):
        lead = text[max(0, match.start() - _LEAD_CHARACTERS) : match.start()]
        label = _LABEL.search(lead, max(0, len(lead) - _LABEL_CHARACTERS))
        may_be_bare = not needs_label or lead.rfind("[") > lead.rfind("]")
        is_an_id = label or match["old"] or match["pith"]
        is_an_id = is_an_id or (BARE_ID.match(text, match.start()) if may_be_bare else None)
        if is_an_id and (identifier := parse_identifier(match[0])):
            lines, counted = lines + text.count("\n", counted, match.start()), match.start()
            lead = lead[: label.start()] if label else lead
            lead = re.sub(r"(?:https?://|www\.|doi\.org/|10\.48550/)\S*$", "", lead)
            yield Mention(identifier, lead, lines)


def journal_doi(typed: str) -> str:
    """Return the publisher's DOI that a text is, in lower case, or ""."""
    reading = recognise(typed)
    return reading.text if reading and reading.kind == "doi" else ""


def mentioned_doi(marked_up: str) -> str:
    """Return the first publisher's DOI in a text, in lower case, or ""."""
    return next(filter(None, map(journal_doi, _DOI.findall(words_of(marked_up)))), "")


def only_line_ends(text: str) -> str:
    """Return what must stay of a text that is cut out, so that later lines keep their numbers."""
    return "\n" * text.count("\n")


def words_of(text: str) -> str:
    """Return a text on the same lines, with a space wherever markup parts two words."""
    text = _HIDDEN.sub(_without_hidden_part, _SPLIT_ID.sub(_joined, text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", " "), text)
    text = _PITH_COMMAND.sub(" pith:", _LABELLING_COMMAND.sub(" arXiv:", text))
    text = _ADS_LINK.sub(_as_arxiv_id, plain_text(_PARTING.sub(" ", text)))
    return re.sub(r"[^\S\n]+", " ", text)


def _joined(pieces: re.Match[str]) -> str:
    whole = re.sub(_SPAN, "", pieces[0])
    return whole + only_line_ends(pieces[0]) if BARE_ID.match(whole) else pieces[0]


def _without_hidden_part(match: re.Match[str]) -> str:
    """Drop a tag or a link's target, which may stand between a label and its id.

    One that names a paper stays, and one such as <id type="arxiv"> is itself a label.
    """
    markup = match[0]
    if _DOI.search(markup) or any(mentions(markup[1:])):
        return f" {markup} "
    is_label = _NAMES_ARXIV.search(markup) and not markup.startswith("</")
    return only_line_ends(markup) + (" arXiv:" if is_label else " ")


def _as_arxiv_id(link: re.Match[str]) -> str:
    if link["month"]:
        return f"abs/{link['month']}.{link['number']} "
    archive = link["archive"].replace(".", "-")
    if not re.fullmatch(_OLD_ARCHIVES, archive):  # It is a journal.
        return link[0]
    return f"abs/{archive}/{link['year']}{link['old_number']:0>5} "
