"""Parsing a record's page into its marks: the elements that show a fact of the signed file.

It also notes which of them a reader cannot see. static/marks.js does the same in a browser.
"""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from .shown_text import Formula

_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
_END_MAY_BE_OMITTED = frozenset("p li dt dd tr td th tbody thead option".split())
_BLOCKS = frozenset(
    "html body main article section header footer aside nav div p ul ol li dl dt dd h1 h2 h3 h4 h5 "
    "h6 table thead tbody tr td th figure figcaption blockquote pre details summary form br".split()
)
# Any other element may hide text, strike it out or stand in for it.
_PLAIN = _BLOCKS | frozenset("a span strong em b i code small time cite mark wbr math".split())
# The theme's style.css moves this class off the screen.
_HIDING_CLASS = "skip"
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility|opacity|clip|transparent|line-through|absolute|text-indent"
    r"|(?:font-size|height)\s*:\s*0(?!\.?\d)",
    re.IGNORECASE,
)


@dataclass
class Mark:
    """The content of an element with `data-fact`. `links` are those on, around and inside it."""

    name: str
    parts: list[str | Formula] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    # The source of each formula, with its MathML.
    drawings: list[tuple[str, Element]] = field(default_factory=list)
    # The value of `data-typed`: the text as its author typed it, where the page shows it changed.
    typed: str | None = None
    is_hidden: bool = False
    # True inside a closed <details>.
    is_folded: bool = False

    @property
    def text(self) -> str:
        """The text with single spaces, and with U+FFFC in place of each formula."""
        joined = "".join(part if isinstance(part, str) else "\ufffc" for part in self.parts)
        return " ".join(joined.split())


@dataclass
class MarkedPage:
    """Everything on a record's page that is compared with the signed file."""

    # The value of each `data-marks` attribute.
    versions: list[str] = field(default_factory=list)
    # The hashes that the page gives for its bundle and for its findings.json, where it gives any.
    bundle_sha256: str = ""
    findings_sha256: str = ""
    # The fingerprint that it gives for the key that signed its file, if any.
    signed_by: str = ""
    marks: list[Mark] = field(default_factory=list)
    # The content of each <meta> by its name, and the address of each <link> by its relation.
    tags: dict[str, list[str]] = field(default_factory=dict)
    # The file that each "check" button would verify.
    files: list[str] = field(default_factory=list)
    has_base: bool = False
    tab_titles: list[Mark] = field(default_factory=list)
    bibtex: list[Mark] = field(default_factory=list)


class _OpenElement(NamedTuple):
    """An element whose end tag is still to come, with the state that it inherits."""

    tag: str
    mark: Mark | None = None
    link: str | None = None
    is_hidden: bool = False
    is_folded: bool = False
    # The element's own copy, if it is a formula or a part of one.
    mathml: Element | None = None
    in_drawing: bool = False

    @property
    def in_formula(self) -> bool:
        return self.mathml is not None


def read_page(data: bytes) -> MarkedPage:
    """Parse a page's HTML. Raise ValueError for markup that the parser gives up on."""
    reader = _PageReader()
    try:
        reader.feed(re.sub("\r\n?", "\n", data.decode(errors="replace")))
        reader.close()
    except AssertionError as error:
        raise ValueError(str(error)) from None
    return reader.page


class _PageReader(HTMLParser):
    """An HTML parser that fills in a `MarkedPage`.

    Where tags do not pair, an element stays open, so that it cannot hide text unnoticed.
    """

    def __init__(self) -> None:
        super().__init__()
        self.page = MarkedPage()
        self._open = [_OpenElement("")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # A browser keeps the first of two attributes with one name.
        attributes = {name: value or "" for name, value in reversed(attrs)}
        self._read_page_details(tag, attributes)
        outer = self._open[-1]
        may_hide_text = tag not in _PLAIN and not outer.in_formula
        element = _OpenElement(
            tag,
            mark=self._new_mark(tag, attributes) or outer.mark,
            link=attributes.get("href", outer.link),
            is_hidden=outer.is_hidden or may_hide_text or _hides(attributes),
            is_folded=outer.is_folded or (tag == "details" and "open" not in attributes),
            mathml=_mathml_copy(tag, attributes, outer.mathml),
            in_drawing=outer.in_drawing or tag == "svg",
        )
        if mark := element.mark:
            if outer.mark and mark is not outer.mark:
                outer.mark.is_hidden = True  # Its text would be lost to the inner mark.
            mark.is_hidden |= element.is_hidden
            mark.is_folded |= element.is_folded
            if element.link is not None and element.link not in mark.links[-1:]:
                mark.links.append(element.link)
            if element.mathml is not None and not outer.in_formula:
                mark.parts.append(Formula(attributes.get("data-tex", "")))
                mark.drawings.append((attributes.get("data-tex", ""), element.mathml))
            elif tag in _BLOCKS:
                mark.parts.append(" ")
        if tag not in _VOID:
            self._open.append(element)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        # Elsewhere, HTML ignores the slash of <div/>.
        if tag not in _VOID and (self._open[-1].in_formula or self._open[-1].in_drawing):
            self._open.pop()

    def handle_endtag(self, tag: str) -> None:
        while self._open[-1].tag != tag and self._open[-1].tag in _END_MAY_BE_OMITTED:
            if self._open[-1].is_hidden or self._open[-1].mark:
                return
            self._open.pop()
        if self._open[-1].tag == tag and tag not in ("body", "html"):
            ended = self._open.pop()
            if ended.mark and tag in _BLOCKS:
                ended.mark.parts.append(" ")

    def handle_data(self, data: str) -> None:
        element = self._open[-1]
        if element.mathml is None:
            if element.mark:
                element.mark.parts.append(data)
        elif len(element.mathml):
            element.mathml[-1].tail = (element.mathml[-1].tail or "") + data
        else:
            element.mathml.text = (element.mathml.text or "") + data

    def handle_comment(self, data: str) -> None:
        # Parsers differ on where a comment ends, so a browser might show some of it.
        if mark := self._open[-1].mark:
            mark.is_hidden = True

    unknown_decl = handle_pi = handle_comment

    def _new_mark(self, tag: str, attributes: dict[str, str]) -> Mark | None:
        """Add a mark to the page and return it, if this element is one whose text is checked."""
        if "data-fact" in attributes:
            holder = self.page.marks
        elif attributes.get("id") == "bibtex":
            holder = self.page.bibtex
        elif tag == "title" and not self._open[-1].in_drawing:
            holder = self.page.tab_titles
        else:
            return None
        holder.append(Mark(attributes.get("data-fact", ""), typed=attributes.get("data-typed")))
        return holder[-1]

    def _read_page_details(self, tag: str, attributes: dict[str, str]) -> None:
        """Record what a tag says of the whole page, such as a <meta> value or the button's file."""
        page = self.page
        page.has_base |= tag == "base"
        if "data-marks" in attributes:
            if not page.versions:  # The button reads the first such element.
                page.bundle_sha256 = attributes.get("data-bundle-sha256", "")
                page.findings_sha256 = attributes.get("data-findings-sha256", "")
                page.signed_by = attributes.get("data-signed-by", "")
            page.versions.append(attributes["data-marks"])
        if attributes.get("id") == "check":
            page.files.append(attributes.get("data-file", ""))
        if tag == "meta":
            name = attributes.get("name", "").lower()
            page.tags.setdefault(name, []).append(attributes.get("content", ""))
        if tag == "link":
            for relation in attributes.get("rel", "").lower().split():
                page.tags.setdefault(relation, []).append(attributes.get("href", ""))


def _mathml_copy(tag: str, attributes: dict[str, str], outer: Element | None) -> Element | None:
    """Add an element to the copy of the formula that it lies in or begins. Return None if none."""
    if outer is not None:
        return SubElement(outer, tag, attributes)
    return Element(tag) if tag == "math" else None


def _hides(attributes: dict[str, str]) -> bool:
    """Return whether these attributes may hide an element from a reader."""
    return (
        "hidden" in attributes
        or "popover" in attributes
        or _HIDING_CLASS in attributes.get("class", "").split()
        or bool(_HIDING_STYLE.search(attributes.get("style", "")))
    )
