"""The units that a site is made of.

A recipe names one unit and all that its files depend on, beyond the settings and the theme.
The `inputs` fields are only there to change when the records behind them do.
"""

from msgspec import Struct

from .views import Link


class _Recipe(Struct, array_like=True, tag=True):
    pass


class PaperRecipe(_Recipe):
    """Every version of one paper, since each page lists the others."""

    arxiv_id: str
    inputs: str


class ShortRecipe(_Recipe):
    prefix: str
    inputs: str


class ListingRecipe(_Recipe):
    """One page of a year or of a category's year, or a category's front page."""

    route: str
    category: Link | None
    year: str
    number: int
    page_count: int
    years: list[Link]
    suffixes: list[str]
    inputs: str


class ShardRecipe(_Recipe):
    prefix: str
    inputs: bytes


class LookupRecipe(_Recipe):
    route: str
    rows: list[tuple[str, str, int]]


class SitemapRecipe(_Recipe):
    route: str
    first_suffix: str
    records: int
    with_pages: bool
    inputs: bytes


class FrameRecipe(_Recipe):
    """The pages and files that exist once."""

    categories: list[Link]
    years: list[Link]
    sitemap_parts: list[str]
    inputs: bytes


class SearchRecipe(_Recipe):
    inputs: bytes


Recipe = (
    PaperRecipe
    | ShortRecipe
    | ListingRecipe
    | ShardRecipe
    | LookupRecipe
    | SitemapRecipe
    | FrameRecipe
    | SearchRecipe
)
