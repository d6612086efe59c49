"""Turning a record into a row of data, for `list`, `export` and a collection's `papers.json`."""

from ...catalog.queries import Record
from ...format.row import Row
from .common import authors_of, title_of


def row_of(record: Record) -> Row:
    edition, summary = record.edition, record.summary
    return Row(
        id=edition.identity.suffix,
        pith_number=edition.identity.pith_number,
        arxiv_id=edition.identity.arxiv_id,
        version=edition.identity.version,
        title=title_of(record).text,
        authors=authors_of(record),
        categories=edition.identity.categories,
        submitted_at=edition.identity.submitted_at,
        verdict=edition.verdict,
        built_at=edition.built_at,
        integrity=summary.integrity,
        critical=summary.findings.count("critical"),
        advisory=summary.findings.count("advisory"),
        corrections=summary.corrections,
        reviewed=bool(summary.review_sha256),
        findings_in_other_versions=len(summary.elsewhere),
    )
