import re
import shutil

import pith_mirror
import pytest
from pith_mirror.audit.marks import read_page
from pith_mirror.audit.pages import PageChecker
from pith_mirror.config.project import load_config
from pith_mirror.format import routes
from pith_mirror.protocol.findings import findings_of
from pith_mirror.protocol.verdict import Identity
from pith_mirror.protocol.verify import examine
from pith_mirror.site.views.record import Paper

from ..support.doctored import (
    DOCTORED,
    DOCTORED_FILES,
    FAILURES,
    PAPERS,
    honest_project,
    integrity_files,
    swap,
)
from ..support.project import REPOSITORY, Project
from ..support.signer import SIGNER

FULL = PAPERS["full"].suffix


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return honest_project(tmp_path_factory.mktemp("pages"))


@pytest.fixture
def copy(project, tmp_path):
    """A few of the project's records, to change and build again."""
    copy = Project(tmp_path)
    for name in ("full", "warned", "receipt"):
        shutil.copy(signed_file(project, PAPERS[name].suffix), copy.content / f"{name}.json")
    return copy


def signed_file(project, suffix):
    is_bundle = project.statuses[suffix] == "verified"
    return project.site / (f"pith/{suffix}/bundle.json" if is_bundle else f"pith/{suffix}.json")


def problems(project, suffix, page):
    keyring = load_config(project.folder).keyring
    accepted = examine(signed_file(project, suffix).read_bytes(), keyring)
    findings = project.site / f"pith/{accepted.identity.arxiv_id}/findings.json"
    events = examine(findings.read_bytes(), keyring).events if findings.exists() else []
    held = [p for p in PAPERS.values() if p.arxiv_id == accepted.identity.arxiv_id]
    identities = [Identity.of(SIGNER.record(version)) for version in held] or [accepted.identity]
    paper = Paper(
        identities, events, findings_of([(accepted.identity.version, accepted.merged)], events)
    )
    checker = PageChecker(keyring)
    return dict(checker.problems(read_page(page), accepted, paper))


def test_every_honest_page_passes(project):
    report = project.report("audit", "_site")
    assert report["pages_checked"] == len(project.statuses)


@pytest.mark.parametrize("name", DOCTORED)
def test_a_doctored_page_fails(project, name):
    case = DOCTORED[name]
    found = problems(project, case.suffix, case.page_of(project))
    assert FAILURES.get(name, "") in found[case.fact]
    assert name not in FAILURES or len(found) == 1


@pytest.fixture(scope="module")
def flagged(project, tmp_path_factory):
    """Only the records with separate findings, so that a whole audit is quick."""
    flagged = Project(tmp_path_factory.mktemp("flagged"))
    for name in ("flagged", "flagged receipt"):
        shutil.copy(signed_file(project, PAPERS[name].suffix), flagged.content / f"{name}.json")
    flagged.add(*integrity_files())
    pith_mirror.build(flagged.folder, search=False)
    assert flagged.report("audit", "_site")["pages_checked"] == 2
    return flagged


def faults_with(project, files, folder):
    """The paths of the faults in a copy of the site that has these files."""
    site = shutil.copytree(project.site, folder / "site")
    for route, data in files.items():
        (site / routes.file_of(route)).unlink()
        if data:
            (site / routes.file_of(route)).write_bytes(data)
    return {fault["path"] for fault in project.report("audit", site, expect=1)["faults"]}


@pytest.mark.parametrize("name", DOCTORED_FILES)
def test_a_false_or_unfitting_file_is_a_fault(flagged, tmp_path, name):
    files = DOCTORED_FILES[name].files_of(flagged)
    assert faults_with(flagged, files, tmp_path) == {next(iter(files))}


def test_a_page_of_a_build_without_the_findings_is_a_fault(flagged, mirror, tmp_path):
    paper = PAPERS["flagged"]
    mirror.add(SIGNER.bundle(paper))
    mirror.build()
    files = {f"pith/{paper.suffix}/": mirror.page(paper.suffix).encode()}
    assert faults_with(flagged, files, tmp_path) == set(files)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<mi>τ</mi>", "\n  <mi> τ </mi>\n"),
        ("<main", '<svg><title>Logo</title><path d=""/></svg><ul><li>One<li>Two</ul><main'),
        ("Author B, ", "<em>Author\r\n  B</em>, "),
    ],
    ids=["indented MathML", "a theme's own markup", "other spacing"],
)
def test_another_honest_rendering_passes(project, old, new):
    page = swap(old, new)(project.page(FULL))
    assert page != project.page(FULL)
    assert problems(project, FULL, page.encode()) == {}


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_count_as_they_do_in_a_browser(project, line_end):
    assert problems(project, FULL, project.page(FULL).replace("\n", line_end).encode()) == {}


def test_a_fault_names_the_fact_and_quotes_the_signed_text(copy):
    pith_mirror.build(copy.folder, search=False)
    copy.write(f"_site/pith/{FULL}/index.html", DOCTORED["corrections deleted"].page_of(copy))
    [fault] = copy.report("audit", "_site", expect=1)["faults"]
    assert fault["path"] == f"pith/{FULL}/"
    assert fault["problem"].startswith("correction: the page lacks")
    assert "Statement 11 holds" in fault["problem"]


@pytest.mark.parametrize("attribute", ["", ' data-marks="2"'])
def test_an_unmarked_page_among_marked_ones_is_a_fault(copy, attribute):
    pith_mirror.build(copy.folder, search=False)
    copy.write(
        f"_site/pith/{FULL}/index.html", copy.page(FULL).replace(' data-marks="3"', attribute)
    )
    [fault] = copy.report("audit", "_site", expect=1)["faults"]
    assert (fault["path"], fault["problem"][:5]) == (f"pith/{FULL}/", "lacks")


def test_the_pages_of_another_release_are_not_compared_and_are_no_fault(copy):
    pith_mirror.build(copy.folder, search=False)
    for page in copy.site.glob("pith/*/index.html"):
        page.write_text(page.read_text().replace('data-marks="3"', 'data-marks="2"'))
    assert copy.report("audit", "_site")["pages_checked"] == 0
    assert "pages were not compared" in copy.run("audit", "_site").stdout.splitlines()[-1]


def test_a_theme_may_move_the_marks(copy):
    template = (REPOSITORY / "templates/record.html").read_text()
    facts = re.search(r'<section class="facts".*?</section>', template, re.DOTALL)[0]
    moved = template.replace(facts, "").replace("<header>", f"<aside>{facts}</aside><header>")
    copy.write("templates/record.html", moved.replace("<details", "<details open"))
    pith_mirror.build(copy.folder, search=False)
    assert copy.page(FULL).index("Pith Number</dt>") < copy.page(FULL).index("<h1")
    assert copy.report("audit", "_site")["pages_checked"] == 3


def test_a_sample_takes_all_the_versions_of_a_paper(mirror):
    mirror.add(*(SIGNER.bundle(PAPERS[name]) for name in ("flagged", "later version")))
    mirror.build()
    assert mirror.report("audit", "_site", "--sample", 1)["pages_checked"] == 2
