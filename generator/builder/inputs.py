"""Reading all that a site is made from, beside the catalog."""

from functools import partial

from ..catalog.queries import Catalog, Totals
from ..config.project import Config
from ..content.files import PAGES
from ..lists.collections import read_collections, with_waiting
from ..site.inputs import SiteInputs
from ..site.markdown.pages import read_pages
from ..site.theme import load_theme
from ..site.views.common import Site


def read_inputs(config: Config, totals: Totals, *, search: bool) -> SiteInputs:
    settings, theme = config.settings, load_theme(config.project)
    return SiteInputs(
        configured=Site(
            name=settings.name,
            description=settings.description,
            contact=settings.contact.strip(),
            base_url=config.base_url,
            profile=settings.profile,
            keys=config.keyring.trusted,
            pith_keys=config.keyring.pith_keys,
            revoked=config.keyring.revoked,
            pages=[],
            static=tuple(theme.static),
        ),
        theme=theme,
        page_sources=read_pages(config.content / PAGES),
        collections=with_waiting(
            read_collections(settings.collection, config.project), config.content
        ),
        totals=totals,
        search=search,
        open_catalog=partial(Catalog.read_only, config.cache, config.content),
    )
