"""The inputs from which every family renders its files."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..catalog.queries import Catalog, Totals
from ..config.project import Partner
from ..format.log.notes import VerifierKey
from ..history.partners import Witnessed
from ..history.tables import History
from ..lists.collections import Collection
from ..system.cache import checksum, code_checksum
from .markdown.pages import Page, PageSources, navigation, render_pages
from .theme import Theme
from .views.common import Site

if TYPE_CHECKING:
    from .templating import Templates

# The code that any byte of the site depends on, apart from the code that the catalog depends on.
RENDERING_CODE = (
    "site",
    "site/views/categories.tsv",
    "builder",
    "history",
    "commands/build.py",
    "config/scope.py",
    "version.py",
)
RENDERING_LIBRARIES = tuple(
    "jinja2 linkify_it markdown_it markupsafe math_core mdit_py_plugins yaml".split()
)


class KeptLog(NamedTuple):
    """A published log that is left as it is, because the mirror's history does not extend it.

    `checkpoint` is empty if it has none that can be read. `site` is the folder that may hold it.
    """

    checkpoint: bytes
    site: Path


@dataclass
class SiteInputs:
    """The settings, theme, pages and catalog of one build. Costly values are made on first use."""

    # The value of `site` in a template, without the navigation, which needs the pages parsed.
    configured: Site
    theme: Theme
    page_sources: PageSources
    collections: list[Collection]
    partners: dict[Partner, Witnessed]
    kept_log: KeptLog | None
    log_key: VerifierKey | None
    # The mirror asked its sources on this day, and perhaps since.
    checked_on: date | None
    totals: Totals
    search: bool
    open_catalog: Callable[[], Catalog]

    def __getstate__(self) -> dict[str, object]:
        """Have a worker open its own catalog, and compile its own templates."""
        return {name: v for name, v in vars(self).items() if name not in ("catalog", "templates")}

    @cached_property
    def catalog(self) -> Catalog:
        return self.open_catalog()

    @property
    def signed_note(self) -> bytes:
        """The checkpoint that the site serves for its own log, or nothing if it has none."""
        return self.kept_log.checkpoint if self.kept_log else History(self.catalog).signing().note

    @property
    def code(self) -> bytes:
        """A checksum of the code and the libraries that render the site."""
        return code_checksum(RENDERING_CODE, RENDERING_LIBRARIES)

    @cached_property
    def checksum(self) -> bytes:
        """A checksum of every input but the catalog.

        It is cheap to make, since a build with nothing to do needs no more than this.
        """
        theme = self.theme.templates_checksum, self.theme.static_checksum
        history = self.partners, self.kept_log, self.log_key, self.checked_on
        written = ascii((self.page_sources, self.collections, history))
        return checksum((self.code, self.configured, self.search, theme, written))

    @cached_property
    def pages(self) -> list[Page]:
        return render_pages(self.page_sources)

    @cached_property
    def values(self) -> Site:
        """What templates get as `site`: the settings, with the navigation."""
        return self.configured._replace(pages=navigation(self.pages), search=self.search)

    @cached_property
    def templates(self) -> "Templates":
        from .templating import Templates  # Slow to import, and an idle build needs none of it.

        return Templates(self.theme.templates, self.values)

    @cached_property
    def appearance(self) -> bytes:
        """A checksum of what every page depends on: the templates and the values of `site`."""
        return checksum((self.theme.templates_checksum, self.values))
