"""The facts that a record's page must state, worked out from its signed file.

static/facts.js and static/outcome/paper-facts.js list the same facts in a browser.
"""

# ruff: noqa: RUF001
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from urllib.parse import quote

from ... import limits
from ...protocol.canonical import text_digest
from ...protocol.documents import EXCERPT_LENGTH
from ...protocol.findings import SeparateEvent, about_version
from ...protocol.identifiers import ORIGIN, doi_of
from ...protocol.verdict import Accepted, Bundle, Identity
from .. import routes
from .byline import signed_names_in
from .marks import Mark
from .statements import (
    Fields,
    ShownFinding,
    ShownIntegrity,
    Statements,
    moment_text,
    shown_integrity,
    statements_of,
)
from .summary import flag_text, other_version_texts, summary_of

# The values of `data-marks` on the pages that these facts describe. A site with any findings.json
# has the second on every page, so that releases which do not read that file leave its pages alone.
MARKS_VERSIONS = MARKS_OF_BUNDLES_ALONE, MARKS_WITH_FINDINGS_FILES = "1", "2"
# The relative path from a record's page to the root of the site.
ROOT = routes.root_from(routes.page("ID"))

# A page's marks, by the name of the fact that they show.
Marks = dict[str, list[Mark]]
_CREATIVE_COMMONS = re.compile(r"https?://creativecommons\.org/licenses/([a-z-]+)/([0-9]\.[0-9])/?")
_LICENCE_NAMES = {
    "arxiv.org/licenses/nonexclusive-distrib/1.0/": "arXiv non-exclusive licence",
    "creativecommons.org/publicdomain/zero/1.0/": "CC0 1.0",
}


class Fact(NamedTuple):
    """What one mark must show: its text, and the target of its link if it has one.

    `form` is "plain" for text that is shown as it is, "tex" for TeX whose formulas a page may draw,
    and "flat" for TeX whose formulas it may also spell out as plain text.
    """

    name: str
    text: str
    link: str = ""
    form: Literal["plain", "tex", "flat"] = "plain"


def doi_url(doi: str) -> str:
    return f"https://doi.org/{quote(doi)}"


def category_routes(identity: Identity) -> dict[str, str]:
    """Return the route of each category's listing, or "" for one past the limit, which has none."""
    return {
        code: routes.category(code) if position < limits.LISTED_CATEGORIES else ""
        for position, code in enumerate(identity.categories)
    }


def origin_url(suffix: str) -> str:
    """Return the address of a record's page on Pith's own site."""
    return f"{ORIGIN}/{routes.page(suffix).removesuffix('/')}"


def licence_url(licence: str) -> str:
    """Return the licence if it is a web address that is safe to link to, or "" if not."""
    return licence if re.fullmatch(r"https?://[\w./-]+", licence, re.ASCII) else ""


def licence_name(url: str) -> str:
    """Return the short name of a well-known licence, such as "CC BY 4.0", or else its address."""
    if match := _CREATIVE_COMMONS.fullmatch(url):
        return f"CC {match[1].upper()} {match[2]}"
    return _LICENCE_NAMES.get(url.partition("://")[2], url)


def signed_title(accepted: Accepted) -> str:
    """Return the title in the signed file, or the arXiv id if the title is blank."""
    identity, title = accepted.identity, accepted.text.title
    return title if title.split() else f"arXiv:{identity.versioned_id}"


def signed_file(accepted: Accepted) -> str:
    """Return the relative link from a record's page to its bundle, or to its receipt's file."""
    route_of = routes.bundle if isinstance(accepted, Bundle) else routes.record
    return ROOT + route_of(accepted.identity.suffix)


def facts_of(accepted: Accepted, events: Sequence[SeparateEvent]) -> Iterator[Fact]:
    """Yield the facts that follow from the signed file and its paper's separate events.

    The authors and the abstract are left to `paper_facts`, since a page may show them in more than
    one way.
    """
    identity = accepted.identity
    arxiv, doi = identity.versioned_id, doi_of(identity.arxiv_id)
    yield Fact("title", signed_title(accepted), form="tex")
    yield Fact("pith-number", identity.pith_number, origin_url(identity.suffix))
    yield Fact("arxiv", f"arXiv:{arxiv}")
    yield Fact("arxiv", arxiv, f"https://arxiv.org/abs/{arxiv}")
    yield Fact("arxiv", "PDF", f"https://arxiv.org/pdf/{arxiv}")
    yield Fact("doi", doi, f"https://doi.org/{doi}")
    for code, route in category_routes(identity).items():
        yield Fact("category", code, route and ROOT + route)
    yield Fact("submitted", identity.submitted_at[:10])
    licence = identity.licence
    yield Fact("licence", licence_name(licence) or "Not stated", licence_url(licence))
    yield Fact("key", accepted.verdict.key_fingerprint or "")
    separate = about_version(events, identity.version)
    yield Fact("flag", flag_text(summary_of(accepted.merged, separate)))
    for text in other_version_texts(events, identity.version):
        yield Fact("other-version", text)
    if isinstance(accepted, Bundle):
        yield from _bundle_facts(accepted, separate)
    else:
        yield from _finding_facts(shown_integrity(accepted.merged, separate))
        yield Fact("verdict", "Receipt only.")
        yield Fact("integrity", "Not known.")
        yield Fact("signed-file", "Record", signed_file(accepted))


def _bundle_facts(bundle: Bundle, separate: list[SeparateEvent]) -> Iterator[Fact]:
    """Yield the facts that a bundle has and a receipt lacks."""
    built, statements = moment_text(bundle.built_at), statements_of(bundle, separate, str)
    warnings = [check.detail for check in bundle.verdict.checks if check.outcome == "warning"]
    yield Fact("verdict", "Verified.")
    if warnings:
        yield Fact(
            "verdict", "There is a warning." if len(warnings) == 1 else "There are warnings."
        )
    for warning in warnings:
        yield Fact("warning", f"Warning: {warning.partition(': ')[0]}")
    yield Fact("signed-file", "Signed bundle", signed_file(bundle))
    yield Fact("built", built)
    yield Fact("state-hash", bundle.state_sha256)
    if bundle.verdict.replayed:
        yield Fact("replay", "Reproduced the signed state")
    else:
        yield Fact("replay", "Did not reproduce the signed state, which is published as signed")
    yield Fact("integrity", f"{statements.integrity.result} As of the edition built {built}.")
    yield from _snapshot_facts(statements)
    yield from _event_facts(statements)


def _snapshot_facts(statements: Statements[str]) -> Iterator[Fact]:
    """Yield the facts of the review, the claims, the references and the integrity findings."""
    if review := statements.review:
        yield Fact("review", review.headline, form="tex")
        for label, text in review.parts:
            yield Fact("review", f"{label}:")
            yield Fact("review", text, form="tex")
        date = review.date and f" of {review.date}"
        models = ", ".join(f"{model} ({role})" for role, model in review.models)
        models = models and f"Models: {models}."
        yield Fact("review", f"Pith’s own assessment{date}, not peer review. {models}")
    if statements.claims:
        yield Fact("claim", "Machine-extracted")
    for claim in statements.claims:
        yield Fact("claim", claim.text, form="tex")
        yield Fact("claim", " · ".join(f"{label}: {value}" for label, value in claim.fields))
    if statements.reference_count:
        yield Fact("reference", f"Pith counts {statements.reference_count}.")
    for rows in statements.references:
        yield Fact("reference", _rows_text(rows))
    yield from _finding_facts(statements.integrity)


def _finding_facts(integrity: ShownIntegrity) -> Iterator[Fact]:
    for finding in integrity.findings:
        yield Fact("finding", _finding_text(finding))
    for finding in integrity.withdrawn:
        yield Fact(
            "withdrawn-finding", f"Withdrawn {finding.withdrawn_on} {_finding_text(finding)}"
        )
    for run in integrity.detectors:
        yield Fact("detector", f"{run.name} ({run.status} {run.date})")


def _event_facts(statements: Statements[str]) -> Iterator[Fact]:
    """Yield the facts of attestations, corrections, equivocations, proofs and the timeline."""
    lists = {"attestation": statements.attestations, "correction": statements.corrections}
    for name, items in lists.items():
        for label, date, signer, rows in items:
            yield Fact(name, f"{label} {date}, signed by {signer} {_rows_text(rows)}")
    for fork in statements.equivocations:
        branches = " ".join(f"{one.label}, {one.date} {one.event_id[:19]}" for one in fork)
        yield Fact("equivocation", f"{fork[0].signer} {branches}")
    if statements.proofs:
        yield Fact("timestamp-proof", "Not checked")
    for rows in statements.proofs:
        yield Fact("timestamp-proof", _rows_text(rows))
    for event in statements.timeline:
        yield Fact("event", f"{event.label} {event.remark} {event.date} · {event.signer}")


def _finding_text(finding: ShownFinding) -> str:
    heading = f"{finding.severity} {finding.kind} {finding.date}"
    return f"{heading} {finding.note} {_rows_text(finding.fields)}"


def _rows_text(rows: Fields) -> str:
    return " ".join(f"{label} {value}" for label, value in rows)


def proven_byline(accepted: Accepted, marks: Marks) -> str:
    """Return the page's byline as typed if its names are the signed ones, or "" if not."""
    typed = _typed_text(marks, "byline") if isinstance(accepted, Bundle) else ""
    return typed if typed and signed_names_in(typed, accepted.text.authors) != "none" else ""


def paper_facts(accepted: Accepted, marks: Marks) -> Iterator[Fact]:
    """Yield the facts that depend on what the page took from arXiv's metadata.

    A byline or a whole abstract that a page adds counts only if the signed file confirms it.
    """
    yield from _author_facts(accepted, marks)
    yield from _abstract_facts(accepted, marks)
    # Nobody signed these, so only their label and the target of a link can be wrong.
    if "journal" in marks or "publisher-doi" in marks:
        yield Fact("publication-note", "Published as (arXiv’s word, unsigned)")
    for mark in marks.get("journal", ()):
        yield Fact("journal", mark.text)
    for mark in marks.get("publisher-doi", ()):
        yield Fact("publisher-doi", mark.text, doi_url(mark.text))


def _author_facts(accepted: Accepted, marks: Marks) -> Iterator[Fact]:
    """Yield the facts of the authors: a byline if the page has one, or else Pith's sorted list."""
    signed = accepted.text.authors
    if "byline" in marks and isinstance(accepted, Bundle):
        byline = proven_byline(accepted, marks)
        yield Fact("authors-note", "Authors (the names are signed, the order is arXiv’s word):")
        yield Fact("byline", byline or signed, form="flat")
        if byline and signed_names_in(byline, signed) == "some":
            yield Fact("authors", signed, form="flat")
    elif signed.split():
        yield Fact("authors-note", "Authors, in alphabetical order (not the byline):")
        yield Fact("authors", signed, form="flat")
        if not isinstance(accepted, Bundle):
            yield Fact("authors-note", "Unverified")


def _abstract_facts(accepted: Accepted, marks: Marks) -> Iterator[Fact]:
    """Yield the page's whole abstract if it has the signed hash, or else the signed excerpt."""
    identity, excerpt = accepted.identity, accepted.text.abstract
    whole = _typed_text(marks, "whole-abstract")
    if whole and text_digest(whole) == identity.abstract_sha256:
        yield Fact("whole-abstract", whole, form="tex")
    elif excerpt.split():
        yield Fact("abstract", excerpt, form="tex")
        if not isinstance(accepted, Bundle):
            yield Fact("abstract-note", "Unverified")
        if len(excerpt) >= EXCERPT_LENGTH:
            address = f"https://arxiv.org/abs/{identity.versioned_id}"
            yield Fact("abstract-note", "Read on at arXiv", address)


def _typed_text(marks: Marks, name: str) -> str:
    """Return the text of the first mark of this name as its author typed it, or "" if none."""
    return next((mark.typed or mark.text for mark in marks.get(name, ())), "")
