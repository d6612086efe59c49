"""Gathering the values that record.html shows of a record.

A build and an audit both make the page from these, so they need no catalog.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from ... import limits
from ...content.editions import Edition, lost_events, lost_proofs
from ...format import routes
from ...format.findings_file import findings_key
from ...format.wording import moment_text
from ...protocol.arxiv import Supplement, names_in
from ...protocol.derived import ACTIONS
from ...protocol.findings import Finding, SeparateEvent
from ...protocol.identifiers import ORIGIN, doi_of
from ...protocol.keys import Key
from ...protocol.verdict import Accepted, Bundle, Check, Identity
from ..tex import Prose
from ..theme import MARKS
from .categories import category_name
from .citation import bibtex_entry
from .common import Site, title_of
from .findings import ShownFindings, findings_view
from .licences import licence_name, licence_url
from .names import citation_tag_names
from .paper import Abstract, Authors, abstract_view, authors_view
from .statements import Statements, statements_of

NEAR_VERSIONS = 20

# What each of the verifier's checks means when it passes.
_MEANINGS = {
    "json": "The file is strict JSON, within the limits",
    "shape": "It has the fields of a known version of the format",
    "bundle-hash": "The bundle matches its hash",
    "bundle-signature": "A trusted key signed that hash",
    "canonical-hash": "The canonical record matches its hash",
    "identifier": "The Pith Number follows from that hash",
    "record-created": "A trusted key signed the record's creation",
    "receipt": "A trusted key signed the receipt",
    "state-hash": "The state matches its hash",
    "copies": "All copies of the record's identity agree",
    "events": "Every event is valid and of a known type",
    "merge-version": "The merge rule is a known one",
    "replay": "Our replay of the events gives the same state",
    "year": "The year in the number is the year of submission",
    "title": "The title matches its signed hash",
    "abstract": "The abstract matches its signed hash",
    "snapshot-hashes": "The snapshot's blocks match their hashes",
}
_PASSED = {name: Check(name, "passed", meaning) for name, meaning in _MEANINGS.items()}
_ACTION_LABELS = {
    "attest_author": "attest authorship",
    "submit_replication": "report a replication",
    "sign_citation": "sign a citation",
}


class Paper(NamedTuple):
    """What a mirror holds of a whole paper. The lowest version comes first."""

    versions: Sequence[Identity]
    events: list[SeparateEvent]
    findings: list[Finding]


class VersionLink(NamedTuple):
    """A link to one version of the paper. `is_this` marks the version of the current page."""

    number: int
    route: str
    is_this: bool


class Category(NamedTuple):
    """An arXiv category: its code as `label`, the route of its listing, and its full name."""

    label: str
    route: str
    name: str


class Download(NamedTuple):
    """A file that the page offers, with the name under which a browser saves it."""

    label: str
    route: str
    file_name: str
    # What a signed file holds, or "" for one that only repeats part of another.
    description: str


class EvidenceLink(NamedTuple):
    """A link to an older edition, with counts of the events and proofs that the winner lacks."""

    route: str
    built: str
    lost_events: int
    lost_proofs: int

    @property
    def is_loss(self) -> bool:
        """Whether the winner lacks more than a snapshot, which Pith may replace."""
        return bool(self.lost_events or self.lost_proofs)


class RecordView(NamedTuple):
    """What record.html is given as `record`."""

    suffix: str
    pith_number: str
    verified: bool
    title: Prose
    names: Authors
    cited_names: list[str]
    shown_abstract: Abstract
    findings: ShownFindings
    # The attributes that say how the page is marked, and which files it shows.
    mark_attributes: Markup
    categories: list[Category]
    licence: str
    licence_url: str
    submitted: str
    built: str
    arxiv_id: str
    version: int
    arxiv: str
    doi: str
    # These two come from arXiv, and nobody signed them. Each DOI comes with its address.
    publisher_dois: list[tuple[str, str]]
    journal_reference: str
    # The pages of the record and of the paper on Pith's own site.
    origin_url: str
    paper_url: str
    versions: list[VersionLink]
    checks: tuple[Check, ...]
    passed_checks: tuple[Check, ...]
    warnings: tuple[str, ...]
    key: Key
    key_is_piths: bool
    replayed: bool | None
    state_sha256: str
    statements: Statements | None
    older_editions: list[EvidenceLink]
    document_route: str
    # The record's signed file is the first.
    downloads: list[Download]
    # The label and address of each thing that a reader can do on Pith's own site.
    actions: list[tuple[str, str]]
    bibtex: str


def record_view(
    accepted: Accepted,
    paper: Paper,
    site: Site,
    *,
    supplement: Supplement,
    published: Collection[str],
    older_editions: list[EvidenceLink],
) -> RecordView:
    """Return the values of a verified record's page.

    `published` holds the routes that the site gives the record, so that no link is dead.
    """
    identity, verdict, title = accepted.identity, accepted.verdict, title_of(accepted)
    suffix = identity.suffix
    bundle = accepted if isinstance(accepted, Bundle) else None
    [key] = (key for key in site.keys if key.fingerprint == verdict.key_fingerprint)
    names = authors_view(accepted.text, supplement)
    byline = names_in(names.byline)
    checks = tuple(check if check.detail else _PASSED[check.name] for check in verdict.checks)
    return RecordView(
        suffix=suffix,
        pith_number=identity.pith_number,
        verified=bool(bundle),
        title=title,
        names=names,
        cited_names=citation_tag_names(byline),
        shown_abstract=abstract_view(accepted.text, supplement),
        findings=findings_view(accepted, paper.findings, paper.versions),
        mark_attributes=_mark_attributes(accepted, paper.events),
        categories=_categories(identity),
        licence=licence_name(identity.licence),
        licence_url=licence_url(identity.licence),
        submitted=identity.submitted_at[:10],
        built=moment_text(bundle.built_at) if bundle else "",
        arxiv_id=identity.arxiv_id,
        version=identity.version,
        arxiv=identity.versioned_id,
        doi=doi_of(identity.arxiv_id),
        publisher_dois=[(doi, f"https://doi.org/{quote(doi)}") for doi in supplement.dois],
        journal_reference=supplement.journal_reference,
        origin_url=routes.at_pith(suffix),
        paper_url=f"{ORIGIN}/{routes.short(suffix)}".removesuffix("/"),
        versions=_versions_near(identity, paper.versions),
        checks=checks,
        passed_checks=tuple(check for check in checks if check.outcome == "passed"),
        warnings=verdict.warnings,
        key=key,
        key_is_piths=key in site.pith_keys,
        replayed=verdict.replayed,
        state_sha256=bundle.state_sha256 if bundle else "",
        statements=statements_of(bundle) if bundle else None,
        older_editions=older_editions,
        document_route=routes.bundle(suffix) if bundle else routes.record(suffix),
        downloads=_downloads(identity, published, is_bundle=bool(bundle)),
        actions=[
            (label, f"{ORIGIN}/{routes.action(suffix, ACTIONS[name])}")
            for name, label in _ACTION_LABELS.items()
        ],
        bibtex=bibtex_entry(identity, title=title, byline=byline),
    )


def evidence_link(older: Edition, winner: Edition) -> EvidenceLink:
    return EvidenceLink(
        routes.edition(older.identity.suffix, older.bundle_sha256),
        moment_text(older.built_at),
        lost_events(older, winner),
        lost_proofs(older, winner),
    )


def _mark_attributes(accepted: Accepted, events: list[SeparateEvent]) -> Markup:
    """Return the attributes that say how a page is marked, and which files it was made from."""
    values = {
        "data-marks": MARKS,
        "data-bundle-sha256": accepted.bundle_sha256 if isinstance(accepted, Bundle) else "",
        "data-findings-sha256": findings_key(accepted.identity.arxiv_id, events).sha256,
        # A receipt has no hash, and a bundle's leaves out its own signature.
        "data-signed-by": accepted.verdict.key_fingerprint,
    }
    return Markup(" ".join(f'{name}="{value}"' for name, value in values.items() if value))


def _categories(identity: Identity) -> list[Category]:
    """Return a record's categories. Those past the limit have no listing to link to."""
    return [
        Category(
            code,
            routes.category(code) if place < limits.LISTED_CATEGORIES else "",
            category_name(code),
        )
        for place, code in enumerate(identity.categories)
    ]


def _versions_near(own: Identity, versions: Sequence[Identity]) -> list[VersionLink]:
    """Return links to the first and last versions, and to those near the page's own.

    Linking all of them from every page would take quadratic space.
    """
    place = [version.suffix for version in versions].index(own.suffix)
    near = range(max(0, place - NEAR_VERSIONS), min(len(versions), place + NEAR_VERSIONS + 1))
    return [
        VersionLink(versions[index].version, routes.page(versions[index].suffix), index == place)
        for index in sorted({0, *near, len(versions) - 1})
    ]


def _downloads(
    identity: Identity, published: Collection[str], *, is_bundle: bool
) -> list[Download]:
    suffix, arxiv_id = identity.suffix, identity.arxiv_id
    receipt = (
        ("Record", "") if is_bundle else ("Signed receipt", "The identifiers that Pith signed")
    )
    files = (
        (routes.bundle(suffix), "bundle", "Signed bundle", "All that Pith signed in this edition"),
        (routes.record(suffix), "record", *receipt),
        (
            routes.findings(arxiv_id),
            "findings",
            "Signed findings",
            "What Pith signed apart from any bundle",
        ),
        (routes.well_known(suffix), "well-known-bundle", "Bundle at .well-known", ""),
        (routes.state(suffix), "state", "State", ""),
        (routes.graph(suffix), "graph", "Graph snapshot", ""),
        (routes.events(suffix), "events", "Events", ""),
        (routes.integrity(arxiv_id), "integrity", "Integrity", ""),
    )
    stem = f"{identity.versioned_id.replace('/', '-')}-{suffix}"
    return [
        Download(label, route, f"{stem}-{kind}.json", description)
        for route, kind, label, description in files
        if route in published
    ]
