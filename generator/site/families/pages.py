"""Publishing the operator's Markdown pages with their attachments, and the static files."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from ...catalog.schema import Changes
from ...format import routes
from ..family import Family, Files
from ..markdown.links import LinkChecker, destination, references_in
from ..theme import unused_files, unused_logos


class Pages(Family):
    """The operator's pages, their attachments and the theme's static files, as one unit."""

    def depends_on(self) -> object:
        sources = ascii(self.site.page_sources)
        return super().depends_on(), self.site.theme.static_checksum, sources

    def units(self) -> Iterable[str]:
        return ["all"]

    def touched(self, changes: Changes) -> Iterable[str]:
        return ()

    def render(self, unit: str) -> Files:
        for page in self.site.pages:
            if page.route != routes.HOME:
                yield self.site.templates.page("page.html", page.route, page=page)
        for name, attachment in self.site.page_sources.attachments.items():
            if not self._reason_to_leave_out(name):
                yield self._routes[name], attachment.path.read_bytes()
        for name, path in self.site.theme.static.items():
            yield routes.STATIC + name, path.read_bytes()

    def notes(self, exists: Callable[[str], bool]) -> list[str]:
        drafts = self.site.page_sources.draft_routes().values()
        links = LinkChecker(self.site.pages, drafts, self.site.values.base_url, exists)
        notes = [*self._page_notes(links), *self._base_template_notes(links)]
        notes += unused_files(self.site.theme)
        notes += unused_logos(self.site.theme, self.site.page_sources.texts.values())
        # A file's name need not be UTF-8, but a note must be.
        return [n.encode(errors="surrogateescape").decode(errors="backslashreplace") for n in notes]

    def _page_notes(self, links: LinkChecker) -> Iterator[str]:
        """Yield a note for each problem in a page, and for each file left out by surprise."""
        for page in self.site.pages:
            for problem in (*page.problems, *links.problems(page.references, page.route)):
                yield f"pages/{page.name}: {problem}"
        sources = self.site.page_sources
        reasons = {name: self._reason_to_leave_out(name) for name in sources.attachments}
        for name, reason in (reasons | sources.drafts).items():
            if reason:
                yield f"pages/{name} is not published: {reason}"

    def _base_template_notes(self, links: LinkChecker) -> Iterator[str]:
        """Yield a note for each broken link in the head, masthead and colophon of base.html.

        It is rendered at a route whose page needs no values of its own.
        """
        _, frame = self.site.templates.page("base.html", routes.VERIFY)
        for problem in links.problems(references_in(frame.decode()), routes.VERIFY):
            yield f"templates/: on /{routes.VERIFY}, {problem}"

    def _reason_to_leave_out(self, name: str) -> str:
        """Return why an attachment is not published, or "" if it is."""
        if name not in self._routes:
            return "its address is taken, or not every host can serve it. Rename it."
        if self._routes[name] in self._linked:
            return ""
        return "no published page links to it. If it is meant as a page, its name must end in .md."

    @cached_property
    def _routes(self) -> dict[str, str]:
        return self.site.page_sources.routes()

    @cached_property
    def _linked(self) -> set[str]:
        """The routes that a published page links to."""
        found = (
            destination(reference, page.route, self.site.values.base_url)
            for page in self.site.pages
            for reference in page.references
        )
        return {target.route for target in found if target}
