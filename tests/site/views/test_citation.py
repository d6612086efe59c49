"""Authors' names and bibliographies, as the real BibTeX reads them."""

import html
import re

import pytest

from ...support.arxiv import snapshot_line
from ...support.field import numbered
from ...support.project import Project
from ...support.signer import SIGNER
from ..tex.test_bibtex import compile_document, run

FAMILIES = {
    "Ada Van Example, Bo De Sample": ["Van Example", "De Sample"],
    "Ada Van der Example, Bo van der Sample": ["Van der Example", "van der Sample"],
    "Yu-ting Example, Di Sample, Cy al-Instance": ["Example", "Sample", "al-Instance"],
    "Ana Example y Sample, Bo Le Sample, Jr.": ["Example y Sample", "Le Sample"],
    r"\v{Z}. \.{Z}ample and K.-i. Example et al.": [r"\.Zample", "Example", "others"],
    r"A.B.Example, C.-D.Sample, E.\"Ost": ["Example", "Sample", r"\"Ost"],
    "Jo Example, for the ABC collaboration": ["Example", "the ABC collaboration"],
    "Jo Example on behalf of ABC Collaboration": ["Example", "ABC Collaboration"],
    "A. Example, et al, the ABC Collaboration": ["Example", "the ABC Collaboration", "others"],
    "The ABC and XYZ Collaborations: A. Example": ["The ABC and XYZ Collaborations", "Example"],
    "A. Example, ABC, DEF and XYZ Collaborations": ["Example", "ABC, DEF and XYZ Collaborations"],
}
STYLE = """ENTRY { author } {} {} INTEGERS { n }
FUNCTION {misc} { #0 'n := { n author num.names$ < }
  { n #1 + 'n := author n "{vv }{ll}" format.name$ "|" * write$ } while$ newline$ }
READ ITERATE {call.type$}
"""


def signed(byline):
    """As Pith sorts a byline."""
    pieces = (piece.strip() for piece in re.split(",| and ", byline))
    return ", ".join(sorted(pieces, key=lambda piece: re.sub(r"\W", "", piece.lower())))


PAPERS = {byline: numbered(n, authors=signed(byline)) for n, byline in enumerate(FAMILIES, 1)}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("names"))
    project.add(*map(SIGNER.bundle, PAPERS.values()))
    lines = (snapshot_line(paper, authors=byline) for byline, paper in PAPERS.items())
    project.write("content/arxiv/a.jsonl", "".join(lines))
    project.build("--no-search")
    return project


def families(folder, bibliography):
    (folder / "papers.bib").write_text(bibliography)
    (folder / "names.bst").write_text(STYLE)
    (folder / "paper.aux").write_text("\\citation{*}\n\\bibstyle{names}\n\\bibdata{papers}\n")
    run(folder, "bibtex", "paper")
    lines = re.sub("[{}]", "", (folder / "paper.bbl").read_text()).replace("~", " ").splitlines()
    return [line.split("|")[:-1] for line in lines]


def test_bibtex_reads_each_family_name_from_an_export(project, tmp_path):
    printed = project.run("list", "--format", "bibtex").stdout
    assert families(tmp_path, printed) == list(FAMILIES.values())


def test_bibtex_reads_each_family_name_from_a_page(project, tmp_path):
    pages = (project.page(PAPERS[byline].suffix) for byline in FAMILIES)
    entries = (re.search(r'id="bibtex".*?>(.*?)</pre>', page, re.S)[1] for page in pages)
    bibliography = html.unescape(re.sub("<.*?>", "", "\n".join(entries)))
    assert families(tmp_path, bibliography) == list(FAMILIES.values())


def test_an_audit_accepts_those_pages(project):
    assert project.report("audit", "_site")["pages_checked"] == len(PAPERS)


@pytest.mark.parametrize("style", ["plain", "alpha", "apalike"])
def test_a_printed_reference_shows_its_arxiv_id(project, tmp_path, style):
    (tmp_path / "papers.bib").write_text(project.run("list", "--format", "bibtex").stdout)
    (tmp_path / "a.aux").write_text(
        f"\\citation{{*}}\n\\bibstyle{{{style}}}\n\\bibdata{{papers}}\n"
    )
    run(tmp_path, "bibtex", "a")
    references = (tmp_path / "a.bbl").read_text()
    assert all(f"arXiv:{paper.arxiv_id}v1" in references for paper in PAPERS.values())
    compile_document(tmp_path, references)


def test_a_collections_own_authors_are_used_if_they_are_the_signed_ones(mirror):
    def build(fields):
        entries = (
            f"@misc{{k{n}, eprint={{{papers[n].arxiv_id}}}, author={{{field}}}}}\n"
            for n, field in enumerate(fields)
        )
        mirror.write("ours.bib", "".join(entries))
        mirror.build("--no-search")
        return mirror.text("browse/collection/x/papers.bib")

    names = r"Ana Garc\'ia Sample, Bo Example, Jr., The ABC Collaboration"
    ours = "Example, Jr., Bo AND García Sample, Ana and {The ABC Collaboration}"
    papers = [numbered(number, authors=names) for number in range(1, 6)]
    mirror.add(*map(SIGNER.bundle, papers[:4]), SIGNER.record(papers[4]))
    mirror.configure('[[collection]]\nname = "x"\nwatchlist = "ours.bib"')
    wrong = ["Example, Jr., Bo and others", f"{ours} and Cy Stranger", ours.replace("Bo", "B.")]
    bibliography = build([ours, *wrong, ours])
    assert re.findall("author = {(.*)},", bibliography) == [
        r"Example, Jr., Bo and Garc{\'{\i}}a Sample, Ana and {The ABC Collaboration}"
    ]
    assert bibliography.count("% The next entry names no authors") == 4
    assert "4 entries name no authors" in mirror.text("browse/collection/x/index.html")
    assert (
        mirror.run("list", "--format", "bibtex", "--collection", "x").stdout == bibliography + "\n"
    )
    assert build([ours] * 5).count("author = ") == 4
    assert "1 entry names no authors" in mirror.text("browse/collection/x/index.html")
