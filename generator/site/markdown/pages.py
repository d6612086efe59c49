"""Reading the operator's Markdown pages and the files beside them, and rendering the pages."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote

from markupsafe import Markup

from ...format import routes
from ...system.files import read_text, require_readable, stamp
from ...system.folders import noting_fault
from ..theme import files_in
from ..views.common import Link
from .addresses import PAGE_ENDING, attachment_routes, claim_route, name_parts, page_route
from .front_matter import PageSettings, is_draft, split_front_matter

if TYPE_CHECKING:
    from markdown_it.token import Token

# Nothing in a folder of this name is published.
DRAFTS = "_drafts"
# The ids of the templates that frame a page, which no heading may take.
TEMPLATE_IDS = ("main", "q")
# A cell this short is a date or a code, which must not break at a hyphen or a space.
SHORT_CELL_LENGTH = 12


class Attachment(NamedTuple):
    """A file in the pages folder that is not Markdown, such as an image."""

    path: Path
    # Changes when the file does, so that an idle build need not read it.
    stamp: str


class PageSources(NamedTuple):
    """The content of the pages folder, by file name: each page's Markdown, and the attachments."""

    texts: dict[str, str]
    attachments: dict[str, Attachment]
    # Each draft, with a note if it is only taken for one.
    drafts: dict[str, str]

    def routes(self) -> dict[str, str]:
        """Return the route of each page and attachment that can have one, by its file's name."""
        pages = {name: page_route(name) for name in sorted(self.texts, key=page_route)}
        return pages | attachment_routes(self.attachments, pages.values())

    def draft_routes(self) -> dict[str, str]:
        """Return the route that a link to each draft gets, by its file's name."""
        return {name: page_route(name) if _is_page(name) else name for name in self.drafts}


class Reference(NamedTuple):
    """A link or an image in a page: its target as typed, and the address that the HTML gets."""

    typed: str
    address: str
    is_image: bool


class Page(NamedTuple):
    """A rendered page. `name` is its file's, and `ids` are those that a link may point at."""

    name: str
    route: str
    title: str
    has_heading: bool
    body: Markup
    settings: PageSettings
    ids: list[str]
    references: list[Reference]
    problems: list[str]


def read_pages(folder: Path, faults: list[str]) -> PageSources:
    """Read the pages folder, without the files that cannot be used. `faults` gets the reasons."""
    sources, claimed = PageSources({}, {}, {}), dict[str, str]()
    for name, path in files_in(folder, faults).items():
        with noting_fault(path, faults):
            if DRAFTS in name.lower().split("/"):
                sources.drafts[name] = ""
            elif not _is_page(name):
                require_readable(path)
                sources.attachments[name] = Attachment(path, stamp(path))
            elif (note := _draft_note(text := read_text(path))) is not None:
                sources.drafts[name] = note
            else:
                claim_route(name, claimed)
                sources.texts[name] = text
    return sources


def _is_page(name: str) -> bool:
    return name.lower().endswith(PAGE_ENDING)


def _draft_note(text: str) -> str | None:
    """Return None for a page to publish, "" for a draft, and a note for what may be a draft."""
    try:
        return "" if is_draft(text) else None
    except ValueError as error:
        return f"it may be a draft, and its front matter cannot be read: {error}."


def render_pages(sources: PageSources) -> list[Page]:
    by_name = sources.routes()
    targets = {_composed(name): route for name, route in (sources.draft_routes() | by_name).items()}
    return [
        _render(name, route, sources.texts[name], targets)
        for name, route in by_name.items()
        if name in sources.texts
    ]


def navigation(pages: list[Page]) -> list[Link]:
    """Return the links of the site's menu: pages that set an order first, the rest by address."""
    listed = [page for page in pages if page.settings.nav and page.route != routes.HOME]
    listed.sort(key=lambda page: page.settings.order)
    return [Link(page.title, page.route) for page in listed]


def _render(name: str, route: str, text: str, targets: dict[str, str]) -> Page:
    """Render one page. `targets` has the route of each file that it may link to by name."""
    from .parsing import markdown_parser, without_comments

    settings, text, problems = split_front_matter(text)
    text, unclosed = without_comments(text)
    markdown = markdown_parser()
    tokens = markdown.parse(text)
    headings = [
        _Heading(opening=token, inline=tokens[position + 1], closing=tokens[position + 2])
        for position, token in enumerate(tokens)
        if _opens_heading(token)
    ]
    main_headings = [heading for heading in headings if heading.opening.tag == "h1"]
    if not main_headings and not settings.title and tokens and _opens_heading(tokens[0]):
        main_headings = headings[:1]
    for heading in main_headings:
        # The home page has the mirror's name as its own heading.
        heading.opening.tag = heading.closing.tag = "h2" if route == routes.HOME else "h1"
    titles = (
        settings.title.strip(),
        *(_text_of(h.inline) for h in main_headings),
        _title_from_file_name(name),
    )
    ids = _set_ids(headings)
    references = list(_rewrite_links(tokens, name, route, targets))
    _style_cells(tokens)
    # Raw HTML is escaped, so these tags can only be the renderer's.
    body = markdown.renderer.render(tokens, markdown.options, {})
    body = body.replace("<table>", '<div class="table" tabindex="0"><table>')
    return Page(
        name=name,
        route=route,
        title=next(filter(None, titles), ""),
        has_heading=bool(main_headings),
        body=Markup(body.replace("</table>", "</table></div>")),
        settings=settings,
        ids=ids,
        references=references,
        problems=problems + unclosed,
    )


class _Heading(NamedTuple):
    """The three tokens that the parser makes of a heading."""

    opening: "Token"
    inline: "Token"
    closing: "Token"


def _text_of(inline: "Token") -> str:
    """Return the text that a reader sees, which leaves out an image's description."""
    text_tokens = (token for token in inline.children or [] if token.type != "image")
    pieces = (" " if token.type.endswith("break") else token.content for token in text_tokens)
    return " ".join("".join(pieces).split())


def _opens_heading(token: "Token") -> bool:
    return token.type == "heading_open"


def _set_ids(headings: list[_Heading]) -> list[str]:
    """Give each heading a unique id, and return all the ids of the page.

    They are made as GitHub makes them, so that a link which works there works here.
    """
    taken = dict.fromkeys(TEMPLATE_IDS, 0)
    for heading in headings:
        text = _composed(_text_of(heading.inline)).lower()
        chosen = slug = re.sub(r"[^\w -]", "", text).replace(" ", "-") or "section"
        while chosen in taken:
            taken[slug] += 1
            chosen = f"{slug}-{taken[slug]}"
        taken[chosen] = 0
        heading.opening.attrs["id"] = chosen
    return list(taken)


def _style_cells(tokens: list["Token"]) -> None:
    """Give table cells the classes that align them, and that keep a short one on one line."""
    for cell, inline in pairwise(tokens):
        # The pages' policy would refuse a column's alignment as a style.
        if style := cell.attrs.pop("style", None):
            cell.attrJoin("class", str(style).replace("text-align:", "align-"))
        if cell.type in ("th_open", "td_open") and len(_text_of(inline)) <= SHORT_CELL_LENGTH:
            cell.attrJoin("class", "unbroken")


def _rewrite_links(
    tokens: list["Token"], name: str, route: str, targets: dict[str, str]
) -> Iterator[Reference]:
    """Rewrite the links and images in `tokens` as relative addresses, and yield each one.

    This makes `/path`, `other.md` and `figure.png` work wherever the mirror is served.
    """
    for token in (child for parent in tokens for child in parent.children or []):
        for attribute in {"href", "src"} & token.attrs.keys():
            address = typed = str(token.attrs[attribute])
            path = re.split("[?#]", typed)[0]
            sibling = posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(path)))
            if (target := targets.get(_composed(sibling.removeprefix("/")))) is not None:
                address = f"/{quote(target)}{typed[len(path) :]}"
            if address.startswith("/") and not address.startswith("//"):
                token.attrs[attribute] = address = routes.root_from(route) + address[1:]
            yield Reference(unquote(typed), address, is_image=attribute == "src")


def _title_from_file_name(name: str) -> str:
    stem = os.fsencode("".join(name_parts(name)[-1:])).decode(errors="replace")
    label = " ".join(re.sub("[-_]", " ", _composed(stem)).split())
    return label[:1].upper() + label[1:]


def _composed(text: str) -> str:
    """Normalize to NFC, since some disks store a name's accents as separate characters."""
    return unicodedata.normalize("NFC", text)
