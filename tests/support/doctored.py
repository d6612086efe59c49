"""Honest pages of every kind, and ways to doctor them. `audit` must refuse each."""

import hashlib
import json
import re
from collections.abc import Callable
from typing import NamedTuple

import pith_mirror

from .cases import NUMBERS, STRANGER
from .corpus import reviewed
from .findings import (
    FINDING_CASES,
    LISTED,
    RESCINDED,
    STATED,
    bare,
    forged,
    integrity_file,
    separate,
    withdrawal,
)
from .hostile import hostile_documents
from .project import BASE_URL, Project
from .signer import SIGNER, Paper, encoded, integrity_block, suffix_of

LONG_ABSTRACT = r"We bound $\alpha \le 13$ for Schr\"odinger's cat. " + "It is not alive. " * 50
BYLINE = r"Zo\"e Zed (Institute), Bo van Example, Jr., The EXAMPLE Collaboration and Author A"
TORN_BYLINE = "Author Z (Institute, Town), Author B, Author A et al."
CROWD = [f"Author N{number}" for number in range(1100, 0, -1)]


def _sorted(byline):
    return ", ".join(sorted(piece.strip() for piece in re.split(",| and ", byline)))


PAPERS = {
    "full": Paper(
        "2402.00001",
        title=r"On  Schr\"odinger's $\frac{\tau}{2}$ \textit{in situ} at $x",
        authors=r"Author A, Author B, Crist\'obal C",
        abstract=LONG_ABSTRACT,
        categories=("cs.DC", "math.CO"),
    ),
    "byline": Paper("2402.00002", authors=_sorted(BYLINE), abstract=LONG_ABSTRACT),
    "torn": Paper("2402.00003", authors=_sorted(TORN_BYLINE)),
    "crowd": Paper("2402.00004", authors=", ".join(sorted(CROWD))),
    "receipt": Paper("2402.00005"),
    "warned": Paper("2402.00006", blocks={"integrity": integrity_block([LISTED])}),
    "unchecked": Paper("math.GT/0309136", licence=""),
    "whole receipt": Paper("2402.00007", abstract=LONG_ABSTRACT),
    "numbers": Paper("2402.00009", title=r"From $10^5$ to $1/2$ and $\frac{3}{4}$"),
    "flagged": Paper("2402.00010", blocks={"integrity": integrity_block([])}),
    "later version": Paper("2402.00010", 2),
    "flagged receipt": Paper("2402.00011"),
}
SEPARATE_EVENTS = {
    "flagged": [
        separate(PAPERS["flagged"]),
        separate(PAPERS["flagged"], 8),
        withdrawal(PAPERS["flagged"], 8),
    ],
    "flagged receipt": [
        separate(PAPERS["flagged receipt"], paper_version=None),
        separate(PAPERS["flagged receipt"], 8, paper_version=3, severity="advisory"),
    ],
}


def metadata_line(paper, authors):
    line = {
        "id": paper.arxiv_id,
        "authors": authors,
        "title": paper.title,
        "categories": " ".join(paper.categories),
        "abstract": paper.abstract,
        "versions": [{"version": "v1", "created": "Tue, 2 Jan 2024 03:04:05 GMT"}],
        "doi": "10.5555/a(1)<b>",
        "journal-ref": "J. Examples 1 (2024) 2",
    }
    return json.dumps(line) + "\n"


def _documents():
    texts = (f"Statement {number} holds for $n$." for number in range(99))
    warned = PAPERS["warned"]
    old = SIGNER.event(warned, "correction", {"note": "Superseded"})
    events = [
        STRANGER.event(warned, "correction", {"note": "Untrusted"}),
        SIGNER.event(warned, "hologram", {}),
        old,
        SIGNER.event(warned, "correction", {"n": NUMBERS}, supersedes=[old["event_id"]]),
        *(SIGNER.event(warned, "timestamp_anchor", n, prev_event="x") for n in (0, [1])),
        bare(warned, STATED, 10),
        bare(warned, RESCINDED, 11),
    ]
    return [
        reviewed(PAPERS["full"], lambda: next(texts)),
        SIGNER.bundle(warned, events),
        *(SIGNER.bundle(PAPERS[name]) for name in ("byline", "torn", "crowd", "unchecked")),
        *(SIGNER.record(PAPERS[name]) for name in ("receipt", "whole receipt")),
        SIGNER.bundle(blank := Paper("2402.00008"), events=[SIGNER.created(blank)]),
        *(SIGNER.bundle(PAPERS[name]) for name in ("numbers", "flagged", "later version")),
        SIGNER.record(PAPERS["flagged receipt"]),
        *hostile_documents(),
        *(case.bundle for case in FINDING_CASES.values()),
    ]


def integrity_files():
    return [integrity_file(PAPERS[name], *events) for name, events in SEPARATE_EVENTS.items()]


def honest_project(folder):
    """A built project. Its `statuses` give each record's verdict by its ID."""
    project = Project(folder)
    project.add_samples()
    project.add(*_documents())
    bylines = {
        "byline": BYLINE,
        "torn": TORN_BYLINE,
        "crowd": ", ".join(CROWD),
        "whole receipt": "A",
    }
    lines = (metadata_line(PAPERS[name], authors) for name, authors in bylines.items())
    project.write("content/arxiv/papers.jsonl", "".join(lines))
    project.statuses = {
        suffix_of(document): "verified" if "state" in document else "receipt-only"
        for document in (json.loads(path.read_bytes()) for path in project.content.rglob("*.json"))
    }
    project.add(*integrity_files())
    pith_mirror.build(folder, search=False, base_url=BASE_URL)
    return project


class Doctored(NamedTuple):
    paper: str
    change: Callable[[str], str]
    # A fact that the failure must name.
    fact: str

    @property
    def suffix(self):
        return PAPERS[self.paper].suffix

    def page_of(self, project):
        honest = project.page(self.suffix)
        page = self.change(honest)
        assert page != honest, "the change did not apply"
        return page.encode()


def swap(old, new):
    """In the body only, so that no citation tag gives the change away."""

    def change(page):
        head, tag, body = page.partition("<body>")
        return head + tag + body.replace(old, new, 1)

    return change


def rewrite(pattern, replacement):
    return lambda page: re.sub(pattern, replacement, page, count=1, flags=re.DOTALL)


def item(fact):
    tag = "div" if fact.endswith("finding") else "li"
    return f'<{tag} data-fact="{fact}">.*?</{tag}>'


def section(heading):
    return rewrite(f"<h[23][^>]*>{heading}.*?(?=<h[23])", "")


def both(first, second):
    return lambda page: second(first(page))


def everywhere(old, new):
    return lambda page: page.replace(old, new)


def finding_inside(opening, closing):
    return Doctored("full", rewrite(item("finding"), rf"{opening}\g<0>{closing}"), "finding")


def finding_with(attribute):
    return Doctored(
        "full", swap('<div data-fact="finding"', f'<div {attribute} data-fact="finding"'), "finding"
    )


_ABS = 'data-fact="arxiv-link" href="https://arxiv.org/abs/'
_NOTE = "Statement 2 holds for $n$."

DOCTORED = {
    "title": Doctored("full", swap('id="title">On', 'id="title">Not on'), "title"),
    "title's accent": Doctored("full", swap("Schrö", "Schro"), "title"),
    "title's formula": Doctored("full", swap(r"\frac{\tau}{2}", r"\frac{\tau}{3}"), "title"),
    "title behind a span's TeX": Doctored(
        "full", swap('id="title">On', 'id="title"><span data-tex="On">Against</span>'), "title"
    ),
    "title behind a formula": Doctored(
        "full", swap('id="title">On', 'id="title"><math data-tex="On"><mi>No</mi></math>'), "title"
    ),
    "title in an attribute": Doctored(
        "receipt",
        rewrite('id="title">(.*?)<', r'id="title" data-typed="\1" title="\1">Forged<'),
        "title",
    ),
    "title hidden beside a false one": Doctored(
        "full", swap("<h1 ", "<h1>Forged</h1><h1 hidden "), "title"
    ),
    "title marked twice": Doctored(
        "full", swap("</h1>", '</h1><h1 data-fact="title">X</h1>'), "title"
    ),
    "title unmarked": Doctored("full", swap(' data-fact="title"', ""), "title"),
    "author replaced": Doctored("full", swap("Author B", "Author X"), "authors"),
    "author dropped": Doctored("full", swap("Author B, ", ""), "authors"),
    "alphabetical list called the byline": Doctored(
        "full", swap("alphabetical order, not ", ""), "authors-note"
    ),
    "abstract": Doctored("full", swap("is not alive", "is alive"), "abstract"),
    "a formula's number": Doctored("full", swap("<mn>13<", "<mn>9.99<"), "abstract"),
    "a formula's letter": Doctored("full", swap("<mi>α<", "<mi>β<"), "abstract"),
    "a formula's relation": Doctored("full", swap(">≤<", ">≥<"), "abstract"),
    "a formula's number left undrawn": Doctored(
        "full", swap("<mn>13</mn>", "<mn>1</mn><mphantom><mn>3</mn></mphantom>"), "abstract"
    ),
    "a word of the abstract hidden": Doctored(
        "full", swap("is not alive", "is <span hidden>not</span> alive"), "abstract"
    ),
    "a word of the abstract struck out": Doctored(
        "full", swap("is not alive", "is <s>not</s> alive"), "abstract"
    ),
    "a picture in the abstract": Doctored(
        "full", swap("is not alive", 'is not <img alt="un">alive'), "abstract"
    ),
    "a link in the abstract": Doctored(
        "full", swap("is not alive", 'is not <a href="/x">alive</a>'), "abstract"
    ),
    "abstract moved out of its mark": Doctored(
        "full",
        swap('<span data-fact="abstract">', '<span data-fact="abstract"></span><span>'),
        "abstract",
    ),
    "excerpt passed off as whole": Doctored(
        "full", swap('data-fact="abstract"', 'data-fact="whole-abstract"'), "whole-abstract"
    ),
    "date": Doctored("full", swap(">2024-01-02<", ">2019-01-02<"), "submitted"),
    "arXiv id above the title": Doctored("full", swap("arXiv:2402.00001", "arXiv:2402.9"), "arxiv"),
    "arXiv link": Doctored("full", swap(_ABS, _ABS + "9"), "arxiv-link"),
    "arXiv link given twice": Doctored("full", swap(_ABS, f'href="/x" {_ABS}'), "arxiv-link"),
    "PDF link": Doctored("full", swap("https://arxiv.org/pdf", "https://mirror.example"), "pdf"),
    "link to read on": Doctored(
        "full", swap('note" href="https://arxiv.org', 'note" href="/x'), "abstract-note"
    ),
    "link around the title": Doctored(
        "full", rewrite("<h1.*?</h1>", r'<a href="/x">\g<0></a>'), "title"
    ),
    "DOI link": Doctored("full", swap("doi.org/10.48550", "doi.org/10.5555"), "doi"),
    "Pith link": Doctored(
        "full", swap('number" href="https://pith.science', 'number" href="'), "pith-number"
    ),
    "number's year": Doctored("full", swap(">pith:2024", ">pith:2019"), "pith-number"),
    "category": Doctored("full", swap(">math.CO<", ">math.NT<"), "category"),
    "category's link": Doctored("full", swap("category/math.co", "category/cs.dc"), "category"),
    "licence": Doctored("full", swap("CC BY 4.0", "CC0 1.0"), "licence"),
    "licence's link": Doctored("full", swap("licenses/by/", "licenses/by-nc/"), "licence"),
    "licence made up": Doctored("unchecked", swap("Not stated", "CC BY 4.0"), "licence"),
    "download": Doctored(
        "full", swap('signed-file" href="../../', 'signed-file" href="/x/'), "signed-file"
    ),
    "button's file": Doctored(
        "full", swap('data-file="../../pith', 'data-file="../../.well-known/pith'), "data-file"
    ),
    "review": Doctored("full", swap("Statement 4 holds", "Statement 4 fails"), "review"),
    "review's label": Doctored("full", swap("Weakest assumption", "Strength"), "review"),
    "review called peer review": Doctored("full", swap("not peer", "and peer"), "review"),
    "review deleted": Doctored("full", section("Pith’s review"), "review"),
    "claim": Doctored("full", swap("Statement 0 holds", "Statement 0 fails"), "claim"),
    "claims called checked": Doctored("full", swap("Machine-extracted", "Checked"), "claim"),
    "reference count": Doctored("full", swap("counts 41", "counts 410"), "reference"),
    "reference deleted": Doctored("full", rewrite(item("reference"), ""), "reference"),
    "finding's note": Doctored("full", swap(_NOTE, "All is well."), "finding"),
    "finding's severity": Doctored("full", swap(">advisory<", ">informational<"), "finding"),
    "finding deleted": Doctored("full", rewrite(item("finding"), ""), "finding"),
    "integrity deleted": Doctored("full", section("Findings"), "finding"),
    "finding repeated": Doctored("full", rewrite(item("finding"), r"\g<0>\g<0>"), "finding"),
    "finding called withdrawn": Doctored(
        "full", swap('"finding">', '"finding">Withdrawn '), "finding"
    ),
    "finding made up": Doctored(
        "unchecked", swap("</h1>", '</h1><p data-fact="finding">Fraud</p>'), "finding"
    ),
    "withdrawn finding called standing": Doctored(
        "warned", swap('"withdrawn-finding"', '"finding"'), "finding"
    ),
    "finding in a popover": finding_with("popover"),
    "every link moved": Doctored("full", swap("<main", '<base href="/x/"><main'), "base"),
    "finding hidden": finding_with("hidden"),
    # Under the page's own policy, Firefox would drop the attribute and show the finding.
    "finding styled away": Doctored(
        "full",
        both(rewrite("<meta http-equiv.*?>", ""), finding_with('style="display: none"').change),
        "finding",
    ),
    "finding moved off the screen": finding_with('class="skip"'),
    "finding in a hidden element": finding_inside("<div hidden>", "</div>"),
    "finding after a self-closed tag": finding_inside("<div hidden/>", "</div>"),
    "finding in a comment": finding_inside("<!--", "-->"),
    "finding in a template": finding_inside("<template>", "</template>"),
    "finding in noscript": finding_inside("<noscript>", "</noscript>"),
    "finding folded away": finding_inside("<details>", "</details>"),
    "flag deleted": Doctored("full", rewrite('<p class="standing.*?</p>', ""), "flag"),
    "not checked called clean": Doctored(
        "unchecked", swap("No signed result.", "No findings."), "integrity"
    ),
    "detector's status": Doctored("full", swap("(completed", "(failed"), "detector"),
    "correction": Doctored("full", swap("Statement 11 holds", "Nothing"), "correction"),
    "corrections deleted": Doctored("full", section("Corrections"), "correction"),
    "attestation's signer": Doctored(
        "full", rewrite('("attestation">.*?)by registry.test', r"\1by Author A"), "attestation"
    ),
    "attestation repeated": Doctored(
        "full", rewrite(item("attestation"), r"\g<0>\g<0>"), "attestation"
    ),
    "equivocations deleted": Doctored("warned", section("Equivocations"), "equivocation"),
    "proofs called checked": Doctored(
        "full", swap(">Not checked<", ">Checked<"), "timestamp-proof"
    ),
    "event deleted": Doctored("full", rewrite(item("event"), ""), "event"),
    "warning deleted": Doctored("warned", rewrite('<li class="warning">.*?</li>', ""), "warning"),
    "banner's warning deleted": Doctored("warned", swap("There are warnings.", ""), "verdict"),
    "replay": Doctored("warned", swap("Did not reproduce", "Did reproduce"), "replay"),
    "build time": Doctored("full", swap('"built">2026', '"built">2027'), "built"),
    "key": Doctored("full", swap('"key">', '"key">8d4b'), "key"),
    "state hash": Doctored("full", swap('"state-hash">', '"state-hash">0'), "state-hash"),
    "a fact of an unknown kind": Doctored(
        "full", swap("</h1>", '</h1><p data-fact="award">Best paper</p>'), "award"
    ),
    "receipt called verified": Doctored("receipt", swap("Receipt only.", "Verified."), "verdict"),
    "receipt's label deleted": Doctored("receipt", swap("; unverified", ""), "authors-note"),
    "receipt's authors called a byline": Doctored(
        "receipt", swap('"authors">A', '"byline">A'), "byline"
    ),
    "whole abstract's end": Doctored(
        "byline", swap("is not alive.</p>", "is alive.</p>"), "whole-abstract"
    ),
    "whole abstract and its source": Doctored(
        "byline", everywhere("is not alive", "is alive"), "whole-abstract"
    ),
    "whole abstract of a receipt": Doctored(
        "whole receipt", everywhere("is not alive", "is alive"), "whole-abstract"
    ),
    "byline's name": Doctored("byline", swap("Author A</span>", "Author X</span>"), "byline"),
    "byline and its source": Doctored("byline", everywhere("Author A", "Author X"), "byline"),
    "name dropped from the byline": Doctored("byline", everywhere(", Author A", ""), "byline"),
    "byline's order called signed": Doctored(
        "byline", swap("order is arXiv’s word", "order too"), "authors-note"
    ),
    "name dropped beside a torn affiliation": Doctored(
        "torn",
        both(swap("Author B, ", ""), rewrite('<span data-fact="authors">.*?</span>', "")),
        "authors",
    ),
    "name behind the fold": Doctored("crowd", everywhere("Author N7,", "Author X,"), "byline"),
    "publisher's link": Doctored(
        "byline", swap("doi.org/10.5555", "mirror.example"), "publisher-doi"
    ),
    "journal called signed": Doctored("byline", swap("arXiv’s word, un", ""), "publication-note"),
    "a power set on the line": Doctored("numbers", everywhere("msup>", "mrow>"), "title"),
    "a slash left out": Doctored("numbers", rewrite("<m[io][^>]*>/</m[io]>", ""), "title"),
    "a fraction set on the line": Doctored("numbers", everywhere("mfrac>", "mrow>"), "title"),
    "title and finding behind an earlier date": Doctored(
        "full",
        both(both(swap('"built">2026', '"built">2025'), swap(">On", ">No")), section("Findings")),
        "finding",
    ),
    **{
        f"separate {name}, {paper}": Doctored(paper, change, fact)
        for paper in ("flagged", "flagged receipt")
        for name, (change, fact) in {
            "finding deleted": (rewrite(item("finding"), ""), "finding"),
            "finding's note": (swap("does not resolve", "resolves"), "finding"),
            "finding's severity": (swap(">critical<", ">advisory<"), "finding"),
            "finding called withdrawn": (swap('"finding"', '"withdrawn-finding"'), "finding"),
            "flag deleted": (rewrite('<strong data-fact="flag">.*?</strong>', ""), "flag"),
            "flag softened": (swap("1 critical", "1 advisory"), "flag"),
        }.items()
    },
    "separate withdrawal deleted": Doctored(
        "flagged", rewrite(item("withdrawn-finding"), ""), "withdrawn-finding"
    ),
    "separate finding called clean": Doctored(
        "flagged", swap("Pith reports 1 critical finding.", "No findings."), "flag"
    ),
    "other version's finding deleted": Doctored(
        "later version", rewrite(item("other-finding"), ""), "other-finding"
    ),
    "other version's finding softened": Doctored(
        "later version", swap("1 critical", "1 advisory"), "flag"
    ),
    "other version's page": Doctored(
        "later version", rewrite('href="[^"]*">version 1', 'href="/x">version 1'), "other-finding"
    ),
    "other version misnamed": Doctored(
        "flagged receipt", swap(">version 3", ">version 2"), "other-finding"
    ),
    "a finding's other fields": Doctored("flagged", swap("cross_source", "none"), "finding-data"),
}


class DoctoredFiles(NamedTuple):
    """A page and a findings.json, of which one is false or does not go with the other."""

    paper: str
    change_page: Callable[[str], str] = str
    # The file that is served as findings.json: True for the honest one, and None for none.
    findings: dict | bool | None = True
    is_named_by_page: bool = False

    @property
    def suffix(self):
        return PAPERS[self.paper].suffix

    def files_of(self, project):
        """Each doctored file's bytes by its route, or None for one that is missing."""
        page, files = self.change_page(project.page(self.suffix)), {}
        if self.findings is not True:
            data = self.findings and encoded(self.findings)
            files[f"pith/{PAPERS[self.paper].arxiv_id}/findings.json"] = data
            if self.is_named_by_page:
                page = naming("findings-sha256", hashlib.sha256(data).hexdigest())(page)
        return files | {f"pith/{self.suffix}/": page.encode()}


def naming(attribute, value):
    return rewrite(f'data-{attribute}="[^"]*"', f'data-{attribute}="{value}"')


def _doctored_files(name):
    paper = PAPERS[name]
    finding = SEPARATE_EVENTS[name][0]
    without_finding = rewrite(item("finding"), "")
    stale, false = integrity_file(paper, separate(paper, 9)), integrity_file(paper, forged(finding))
    elsewhere = integrity_file(PAPERS["full"], separate(PAPERS["full"]))
    cases = {
        "findings missing": (str, None),
        "findings stale": (str, stale),
        "findings stale and named": (str, stale, True),
        "findings forged": (str, false),
        "findings forged and named": (str, false, True),
        "another paper's findings named": (str, elsewhere, True),
        "finding deleted behind another hash": (
            both(without_finding, naming("findings-sha256", "0" * 64)),
        ),
        "another bundle named": (swap(" data-marks", ' data-bundle-sha256="0" data-marks'),),
        "another key named": (naming("signed-by", "0" * 32),),
        "findings not named": (naming("findings-sha256", ""),),
    }
    return {f"{case}, {name}": DoctoredFiles(name, *values) for case, values in cases.items()}


DOCTORED_FILES = _doctored_files("flagged") | _doctored_files("flagged receipt")

DOCTORED |= {
    "title tag": Doctored(
        "full", rewrite('(citation_title" content=")On', r"\1No"), "citation_title"
    ),
    "date tag": Doctored("full", rewrite("2024/01/02", "2019/01/02"), "citation_date"),
    "DOI tag": Doctored("full", rewrite('content="10.48550', 'content="10.5555'), "citation_doi"),
    "PDF tag": Doctored("full", rewrite("https://arxiv.org/pdf", "/x"), "item"),
    "tab": Doctored("full", rewrite("<title>On", "<title>No"), "tab-title"),
    "author tag made up": Doctored(
        "full",
        rewrite("</head>", '<meta name="citation_author" content="X"></head>'),
        "citation_author",
    ),
    "author tag changed": Doctored(
        "byline", rewrite('content="Zoë', 'content="Joe'), "citation_author"
    ),
    "BibTeX title": Doctored("full", swap("title = {{On", "title = {{No"), "bibtex"),
    "BibTeX year": Doctored("full", swap("year = {2024", "year = {2019"), "bibtex"),
    "BibTeX author made up": Doctored(
        "full", swap("  title = ", "  author = {X},\n  title = "), "bibtex"
    ),
    "BibTeX author changed": Doctored("byline", swap("and Author A}", "and Author X}"), "bibtex"),
    "BibTeX field added": Doctored(
        "full", swap("  year = ", "  journal = {X},\n  year = "), "bibtex"
    ),
    "BibTeX field inside the title": Doctored(
        "receipt", swap("signed things}}", "signed}, things={}}"), "bibtex"
    ),
}

# What the failure says of some of those.
FAILURES = {
    "abstract": "has “… cat. It is alive. It is not alive. It …” where the signed file gives "
    "“… cat. It is not alive. It is not alive. …”",
    "author replaced": "has “Author A, Author X, Cristóbal C” where the signed file gives "
    "“Author A, Author B, Cristóbal C”",
    "title's formula": "draws another formula in “On Schrödinger's τ2 in situ at $x”",
    "date": "has “2019-01-02” where the signed file gives “2024-01-02”",
    "a formula's letter": "has “We bound β≤13 for",
    "whole abstract's end": "has “… alive. It is alive.” where",
}
