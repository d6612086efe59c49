"""Rendering each record's page and its JSON endpoints."""

from collections.abc import Iterable

from ...catalog.queries import Record
from ...catalog.schema import Changes
from ...format import routes
from ...format.endpoints import integrity_file, record_files
from ...format.findings_file import encode_findings
from ...protocol.arxiv import Supplement
from ...protocol.findings import SeparateEvent
from ...protocol.identifiers import ARXIV_ID, SUFFIX
from ...protocol.verdict import Bundle
from ..family import Family, Files
from ..views.history import record_history
from ..views.record import evidence_link, record_view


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
        versions = self.site.catalog.versions(unit)
        events = self.site.catalog.published_events(versions[0].identity.suffix) if versions else []
        if events:
            yield routes.findings(unit), encode_findings(unit, events)
        audited = [record for record in versions if record.edition.has_integrity]
        for record in versions:
            gives_integrity = bool(audited) and record is audited[-1]
            yield from self._render_record(record, versions, events, gives_integrity)

    def _render_record(
        self,
        record: Record,
        versions: list[Record],
        events: list[SeparateEvent],
        gives_integrity: bool,
    ) -> Files:
        """Yield the files of one of a paper's `versions`.

        A paper has one integrity.json, and `gives_integrity` says that it comes from this record.
        """
        catalog, site, suffix = self.site.catalog, self.site.values, record.identity.suffix
        winner, evidence = catalog.choice(suffix)
        accepted = catalog.accepted(winner, site.keys)
        files = record_files(accepted, site.profile)
        if gives_integrity and site.profile == "full" and isinstance(accepted, Bundle):
            files[routes.integrity(record.identity.arxiv_id)] = integrity_file(accepted)
        for older in evidence:
            route = routes.edition(suffix, older.edition.bundle_sha256)
            files[route] = catalog.read(older)
        # A worker takes one file from each record of a batch in turn. Yielding between the steps
        # makes it run each step for the whole batch, which is quicker.
        document, *endpoints = files.items()
        yield document
        view = record_view(
            accepted,
            site,
            versions=[version.identity for version in versions],
            events=events,
            supplement=record.supplement,
            published=[*files, routes.findings(record.identity.arxiv_id)] if events else files,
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
