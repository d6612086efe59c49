"""Choosing the address in the site of each file in `content/pages/`."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

from ...errors import MirrorError
from ...format import routes
from ...protocol.canonical import sha256
from ..theme import is_plain_name

PAGE_ENDING = ".md"

_ROOT_FILES = (
    routes.NOT_FOUND,
    routes.FEED,
    routes.SITEMAP,
    routes.ROBOTS,
    routes.HEADERS,
    routes.SIGNING_KEY,
    routes.MIRRORS,
)


def page_route(name: str) -> str:
    """Return the route that a page's file name gives."""
    return "".join(f"{_slug(part) or _hashed(part)}/" for part in name_parts(name))


def claim_route(name: str, claimed: dict[str, str]) -> None:
    """Enter a page's name in `claimed` under its route. Raise MirrorError if that is taken."""
    route = page_route(name)
    if route.partition("/")[0] in routes.RESERVED_NAMES:
        raise MirrorError(f"pages/{name}: the mirror itself uses /{route}. Rename the page.")
    if claimed.setdefault(route, name) != name:
        raise MirrorError(f"pages/{claimed[route]} and {name} are both /{route}. Rename one.")


def attachment_routes(names: Iterable[str], pages: Iterable[str]) -> dict[str, str]:
    """Return the route of each attachment by its file's name, given the routes of the pages.

    An attachment keeps its name, in the folder that a page beside it would get. One whose address
    is taken, in any letter case, or would not suit every host, gets no route.
    """
    wanted = {}
    for name in names:
        *folders, file = name.split("/")
        wanted[name] = "/".join([*(_slug(folder) or folder for folder in folders), file])
    files = {*_ROOT_FILES, *map(routes.file_of, (routes.HOME, *pages))}
    paths = [PurePosixPath(path.lower()) for path in (*files, *wanted.values())]
    taken = files | {str(folder) for path in paths for folder in path.parents}
    granted = {}
    for name, route in wanted.items():
        is_reserved = route.lower().partition("/")[0] in (*routes.RESERVED_NAMES, *_ROOT_FILES)
        is_reserved |= bool(re.fullmatch(routes.SITEMAP_PART, route.lower()))
        if is_plain_name(route) and not is_reserved and route.lower() not in taken:
            taken.add(route.lower())
            granted[name] = route
    return granted


def name_parts(name: str) -> list[str]:
    """Split a page's file name into its folders and its stem. A stem of `index` is dropped."""
    parts = name[: -len(PAGE_ENDING)].split("/")
    return parts[:-1] if parts[-1].lower() == "index" else parts


def _hashed(text: str) -> str:
    """Make a slug for a name with no Latin letter or digit, the same on every kind of disk."""
    spelling = unicodedata.normalize("NFC", text).lower().encode(errors="surrogateescape")
    return f"page-{sha256(spelling)[:8]}"


def _slug(text: str) -> str:
    """Reduce a name to lower-case ASCII letters, digits and hyphens."""
    # Readers have these addresses, so the rule stays, though it drops letters such as ß.
    unaccented = unicodedata.normalize("NFKD", text).lower().encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", unaccented).strip("-")
