"""Rendering each record's page and its JSON endpoints."""

from collections.abc import Iterable

from ...catalog.queries import Record
from ...catalog.schema import Changes
from ...format import routes
from ...format.endpoints import integrity_file, record_files
from ...format.findings_file import encode_findings
from ...protocol.arxiv import Supplement
from ...protocol.identifiers import ARXIV_ID, SUFFIX
from ..family import Family, Files
from ..views.history import record_history
from ..views.record import Paper, evidence_link, record_view


class Records(Family):
    """The files of the records. A unit is one paper, since its versions link to each other."""

    pattern = rf"""
        pith/{SUFFIX}(\.json|/(index\.html|bundle\.json|state\.json|editions/[0-9a-f]{{64}}\.json))
        |pith/{ARXIV_ID}/(integrity|findings)\.json
        |\.well-known/pith/{SUFFIX}/bundle\.json
        |api/pith-number/{SUFFIX}/(graph|events)\.json"""
    folders = ("pith", ".well-known/pith", "api/pith-number")
    per_record = True

    def units(self) -> Iterable[str]:
        return self.site.catalog.arxiv_ids()

    def touched(self, changes: Changes) -> Iterable[str]:
        return (record_stamp.identity.arxiv_id for record_stamp in changes.record_stamps())

    def render(self, unit: str) -> Files:
        catalog = self.site.catalog
        versions, events = catalog.versions(unit), catalog.published_events(unit)
        paper = Paper([record.identity for record in versions], events, catalog.findings(unit))
        if events:
            yield routes.findings(unit), encode_findings(unit, events)
        with_block = [record for record in versions if record.edition.has_integrity]
        if not (events or self.site.values.profile == "full"):
            with_block = []
        givers = with_block or (versions if events else [])
        for record in versions:
            yield from self._render_record(record, paper, gives_integrity=record in givers[-1:])

    def _render_record(self, record: Record, paper: Paper, *, gives_integrity: bool) -> Files:
        """Yield the files of one record. One of a paper's records gives its integrity.json."""
        catalog, site, suffix = self.site.catalog, self.site.values, record.identity.suffix
        arxiv_id = record.identity.arxiv_id
        winner, evidence = catalog.choice(suffix)
        accepted = catalog.accepted(winner, site.keys)
        files = record_files(accepted, site.profile)
        if gives_integrity:
            data = integrity_file(accepted, paper.events, paper.findings, site.keys)
            files[routes.integrity(arxiv_id)] = data
        for older in evidence:
            route = routes.edition(suffix, older.edition.bundle_sha256)
            files[route] = catalog.read(older)
        # A worker takes one file from each record of a batch in turn. Yielding between the steps
        # makes it run each step for the whole batch, which is quicker.
        document, *endpoints = files.items()
        yield document
        view = record_view(
            accepted,
            paper,
            site,
            supplement=record.supplement,
            published=[*files, routes.findings(arxiv_id)] if paper.events else files,
            older_editions=[evidence_link(older.edition, record.edition) for older in evidence],
        )
        history = record_history(catalog, suffix)
        yield from endpoints
        yield self.site.templates.page(
            "record.html",
            routes.page(suffix),
            record=view,
            history=history,
            thanks_arxiv=record.supplement != Supplement(),
        )
