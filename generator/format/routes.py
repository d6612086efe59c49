"""The addresses in a mirror that others rely on, relative to the mirror's root.

A page's address ends in a slash.
"""

import re
from functools import lru_cache

from ..protocol.canonical import sha256
from ..protocol.identifiers import ORIGIN, SHORT_LENGTH

HOME = ""
BROWSE = "browse/"
SEARCH = "search/"
RESOLVE = "resolve/"
VERIFY = "verify/"
STATUS = "status/"
STATIC = "static/"
NOT_FOUND = "404.html"
FEED = "feed.xml"
SITEMAP = "sitemap.xml"
SITEMAP_PART = r"sitemaps-[0-9]+\.xml"
ROBOTS = "robots.txt"
NOJEKYLL = ".nojekyll"
HEADERS = "_headers"
SIGNING_KEY = "pith-signing-key.json"
MIRRORS = "pith-mirrors.json"
INDEX = "mirror/index.json"
SHARDS = "mirror/shards/"
FILE_LIST = "mirror/files.json"
FINDINGS = "browse/findings/"
CHANGES = "status/changes/"
CHANGES_FEED = "mirror/changes.xml"
LOG = "mirror/log/"

# The folders that an operator's page may not use. A new kind of page goes inside one of them,
# since any other name may already be some operator's page.
RESERVED_NAMES = frozenset(
    "pith api paper browse resolve mirror pagefind sitemaps search verify status static".split()
)


def file_of(route: str) -> str:
    """Return the path of the file that serves a route: a page is its folder's index.html."""
    return f"{route}index.html" if route == HOME or route.endswith("/") else route


def root_from(route: str) -> str:
    """Return the relative link from a page to the root, so that a site works under any path."""
    return "../" * route.count("/") or "./"


def page(suffix: str) -> str:
    return f"pith/{suffix}/"


def at_pith(suffix: str) -> str:
    """Return the whole address of a record's page on Pith's own site."""
    return f"{ORIGIN}/pith/{suffix}"


def record(suffix: str) -> str:
    return f"pith/{suffix}.json"


def bundle(suffix: str) -> str:
    return f"pith/{suffix}/bundle.json"


def well_known(suffix: str) -> str:
    return f".well-known/pith/{suffix}/bundle.json"


def state(suffix: str) -> str:
    return f"pith/{suffix}/state.json"


def edition(suffix: str, bundle_sha256: str) -> str:
    return f"pith/{suffix}/editions/{bundle_sha256}.json"


def graph(suffix: str) -> str:
    return f"api/pith-number/{suffix}/graph.json"


def events(suffix: str) -> str:
    return f"api/pith-number/{suffix}/events.json"


def integrity(arxiv_id: str) -> str:
    return f"pith/{arxiv_id}/integrity.json"


def findings(arxiv_id: str) -> str:
    """Return the route of a paper's separate findings. Only a mirror serves it."""
    return f"pith/{arxiv_id}/findings.json"


def short(suffix: str) -> str:
    """Return the route of a record's short link."""
    return f"paper/{suffix[:SHORT_LENGTH]}/"


def action(suffix: str, event_type: str) -> str:
    """Return the route of Pith's form for adding an event to a record. No mirror serves it."""
    return f"pith/{suffix}/action/{event_type}"


def resolver(arxiv_id: str) -> str:
    """Return the route at which Pith looks up an arXiv id. No mirror serves it."""
    return f"api/pith-number/resolve?arxiv={arxiv_id}&json=true"


def shard(sha256_hex: str) -> str:
    return f"{SHARDS}{sha256_hex}.json"


def collection(slug: str) -> str:
    return f"{BROWSE}collection/{slug}/"


@lru_cache(maxsize=1024)
def category(name: str) -> str:
    """Return the route of a category's listing.

    The name comes from a bundle, so any but a plain name is replaced by its hash.
    """
    slug = name.lower()
    if len(slug) > 40 or not re.fullmatch(r"[a-z0-9]+([.-][a-z0-9]+)*", slug):
        slug = f"x-{sha256(name.encode())[:12]}"
    return f"{BROWSE}category/{slug}/"


def year(year: str, category_route: str = "") -> str:
    """Return the route of a year's listing, within a category if its route is given."""
    return f"{category_route or BROWSE + 'year/'}{year}/"


def numbered(route: str, number: int) -> str:
    """Return the route of one page of a listing. The first page has no number."""
    return route if number == 1 else f"{route}page-{number}/"
