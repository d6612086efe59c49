"""Parsing a record's page into its marks: the elements that show a fact of the signed file.

It also notes which of them a reader cannot see.
"""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple

# These say how a page is marked, and which files it was made from.
PAGE_ATTRIBUTES = frozenset(
    ("data-marks", "data-bundle-sha256", "data-findings-sha256", "data-signed-by")
)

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
    # The value of `data-typed`: the text as its author typed it, where the page shows it changed.
    typed: str = ""
    parts: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    # The tags and texts of its formulas, in order.
    mathml: list[object] = field(default_factory=list)
    is_hidden: bool = False
    # True inside a closed <details>.
    is_folded: bool = False

    @property
    def text(self) -> str:
        """The text with single spaces, the characters of its formulas included."""
        return " ".join("".join(self.parts).split())


@dataclass
class MarkedPage:
    """Everything on a record's page that an audit compares."""

    marks: list[Mark] = field(default_factory=list)
    # What a page says outside its text: the content of each <meta> by its name, the address of each
    # <link> by its relation, the button's file, and each of `PAGE_ATTRIBUTES`.
    tags: dict[str, list[str]] = field(default_factory=dict)
    tab_titles: list[Mark] = field(default_factory=list)


class _OpenElement(NamedTuple):
    """An element whose end tag is still to come, with the state that it inherits."""

    tag: str
    mark: Mark | None = None
    link: str | None = None
    is_hidden: bool = False
    is_folded: bool = False
    in_formula: bool = False
    in_drawing: bool = False


def read_page(data: bytes) -> MarkedPage:
    """Parse a page's HTML. Raise ValueError for markup that the parser gives up on."""
    reader = _PageReader()
    try:
        reader.feed(data.decode(errors="replace"))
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
        self._read_tags(tag, attributes)
        outer = self._open[-1]
        may_hide_text = tag not in _PLAIN and not outer.in_formula
        element = _OpenElement(
            tag,
            mark=self._new_mark(tag, attributes) or outer.mark,
            link=attributes.get("href", outer.link),
            is_hidden=outer.is_hidden or may_hide_text or _hides(attributes),
            is_folded=outer.is_folded or (tag == "details" and "open" not in attributes),
            in_formula=outer.in_formula or tag == "math",
            in_drawing=outer.in_drawing or tag == "svg",
        )
        if mark := element.mark:
            if outer.mark and mark is not outer.mark:
                outer.mark.is_hidden = True  # Its text would be lost to the inner mark.
            mark.is_hidden |= element.is_hidden
            mark.is_folded |= element.is_folded
            if element.link is not None and element.link not in mark.links[-1:]:
                mark.links.append(element.link)
            if element.in_formula:
                mark.mathml.append((tag, attributes))
            elif tag in _BLOCKS:
                mark.parts.append(" ")
        if tag not in _VOID:
            self._open.append(element)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        # Elsewhere, HTML ignores the slash of <div/>.
        if tag not in _VOID and (self._open[-1].in_formula or self._open[-1].in_drawing):
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        while self._open[-1].tag != tag and self._open[-1].tag in _END_MAY_BE_OMITTED:
            if self._open[-1].is_hidden or self._open[-1].mark:
                return
            self._open.pop()
        if self._open[-1].tag == tag and tag not in ("body", "html"):
            ended = self._open.pop()
            if ended.mark and ended.in_formula:
                ended.mark.mathml.append((tag, "end"))
            elif ended.mark and tag in _BLOCKS:
                ended.mark.parts.append(" ")

    def handle_data(self, data: str) -> None:
        element = self._open[-1]
        if element.mark and not element.in_formula:
            element.mark.parts.append(data)
        elif element.mark and (drawn := " ".join(data.split())):
            element.mark.parts.append(drawn)
            element.mark.mathml.append(drawn)

    def handle_comment(self, data: str) -> None:
        # Parsers differ on where a comment ends, so a browser might show some of it.
        if mark := self._open[-1].mark:
            mark.is_hidden = True

    unknown_decl = handle_pi = handle_comment

    def updatepos(self, i: int, j: int) -> int:
        return j  # Counting lines would take an eighth of the time, and nothing reads the count.

    def _new_mark(self, tag: str, attributes: dict[str, str]) -> Mark | None:
        """Add a mark to the page and return it, if this element is one whose text is checked."""
        if "data-fact" in attributes:
            holder = self.page.marks
        elif tag == "title" and not self._open[-1].in_drawing:
            holder = self.page.tab_titles
        else:
            return None
        holder.append(Mark(attributes.get("data-fact", ""), attributes.get("data-typed", "")))
        return holder[-1]

    def _read_tags(self, tag: str, attributes: dict[str, str]) -> None:
        """Record what an element says of the whole page, such as a <meta> value."""
        said = [(name, attributes[name]) for name in PAGE_ATTRIBUTES & attributes.keys()]
        if attributes.get("id") == "check":
            said.append(("data-file", attributes.get("data-file", "")))
        if tag == "meta":
            said.append((attributes.get("name", "").lower(), attributes.get("content", "")))
        elif tag in ("link", "base"):
            relations = attributes.get("rel", "").lower().split() if tag == "link" else [tag]
            said += [(relation, attributes.get("href", "")) for relation in relations]
        for name, value in said:
            self.page.tags.setdefault(name, []).append(" ".join(value.split()))


def _hides(attributes: dict[str, str]) -> bool:
    """Return whether these attributes may hide an element from a reader."""
    return (
        "hidden" in attributes
        or "popover" in attributes
        or _HIDING_CLASS in attributes.get("class", "").split()
        or bool(_HIDING_STYLE.search(attributes.get("style", "")))
    )
