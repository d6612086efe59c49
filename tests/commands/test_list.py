"""`pith-mirror list`, and its rows in Python."""

import csv
import html
import json
import re

import pith_mirror
import pytest

from ..support import field
from ..support.arxiv import snapshot_line
from ..support.field import CLEAN, CORRECTED, FLAGGED, RECEIPT, SECOND_VERSION, UNCHECKED, numbered
from ..support.project import Project
from ..support.signer import BUILT_AT, SIGNER

ALL = [CORRECTED, UNCHECKED, CLEAN, SECOND_VERSION, FLAGGED, RECEIPT]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = field.fill(Project(tmp_path_factory.mktemp("list")))
    project.write("content/arxiv/a.jsonl", snapshot_line(FLAGGED, authors="Author B and Author A"))
    return project


def test_json_lines_hold_the_same_rows_as_python_gets(project):
    rows = list(map(json.loads, project.run("list", "--format", "jsonl").stdout.splitlines()))
    assert [tuple(row.values()) for row in rows] == [
        row._replace(categories=list(row.categories))
        for row in pith_mirror.list_records(project.folder)
    ]
    assert rows[4] == {
        "id": FLAGGED.suffix,
        "pith_number": FLAGGED.number,
        "arxiv_id": "2401.00003",
        "version": 1,
        "title": "Paper 3",
        "authors": "Author B, Author A",
        "categories": ["math.CO", "cs.DC"],
        "submitted_at": "2024-01-03T00:00:00Z",
        "verdict": "verified",
        "built_at": BUILT_AT,
        "integrity": "findings",
        "critical": 1,
        "advisory": 2,
        "corrections": 0,
        "reviewed": False,
        "findings_in_other_versions": 0,
    }
    assert [(row["integrity"], row["corrections"], row["reviewed"]) for row in rows[:3]] == [
        ("not-checked", 1, False),
        ("not-checked", 0, False),
        ("clean", 0, True),
    ]
    assert not project.site.exists()


@pytest.mark.parametrize(
    ("filters", "papers"),
    [
        ({}, ALL),
        ({"findings": True}, [CORRECTED, FLAGGED]),
        ({"categories": "MATH"}, [FLAGGED, RECEIPT]),
        ({"categories": ["hep-th", "math.CO"], "years": 2023}, [CORRECTED]),
        ({"years": ["2019-2022"]}, []),
        ({"collection": "our PAPERS <&>"}, [CLEAN, SECOND_VERSION, FLAGGED]),
        ({"collection": "grossere-mathematik", "findings": True}, [FLAGGED]),
    ],
)
def test_filters_narrow_each_other(project, filters, papers):
    rows = pith_mirror.list_records(project.folder, **filters)
    assert [row.id for row in rows] == [paper.suffix for paper in papers]


def test_the_table_shows_flags(project):
    arguments = ("--findings", "--category", "cs", "--year", "2024")
    _, row = project.run("list", *arguments).stdout.splitlines()
    assert " ".join(row.split()) == (
        f"{FLAGGED.suffix[:8]} 2401.00003v1 2024-01-03 verified findings "
        "[1 critical finding, 2 advisory findings] Paper 3"
    )


def test_bibtex_is_that_of_the_site(project, tmp_path):
    printed = project.run("list", "--format", "bibtex", "--collection", "our-papers").stdout
    pith_mirror.build(project.folder, output=tmp_path / "site", search=False)
    bibliography = (tmp_path / "site/browse/collection/our-papers/papers.bib").read_text()
    assert printed.strip() == bibliography.strip()
    page = (tmp_path / f"site/pith/{CLEAN.suffix}/index.html").read_text()
    remark, _, entry = printed.partition("  howpublished")[0].partition("\n")
    assert remark.startswith("% The next entry names no authors")
    assert entry in html.unescape(re.sub("<.*?>", "", page))
    assert "author = {Author B and Author A}" in printed


def test_text_from_a_bundle_stays_text_in_a_spreadsheet_and_a_terminal(mirror):
    titles = ['=HYPERLINK("x"), y', "+1", " -1", "@SUM(A1)", "Red \x1b[31m\u202e", "Plain"]
    papers = [numbered(n, title=title, authors="=A") for n, title in enumerate(titles, 1)]
    mirror.add(*map(SIGNER.bundle, papers), SIGNER.record(numbered(9, categories=("=a\nb", "c"))))
    printed = {
        name: mirror.run("list", "--format", name).stdout
        for name in ("csv", "table", "jsonl", "bibtex")
    }
    assert not {"\x1b", "\u202e"} & set("".join(printed.values()))
    *rows, receipt = csv.DictReader(printed["csv"].splitlines())
    assert [row["title"] for row in rows[:4]] == [f"'{title.strip()}" for title in titles[:4]]
    assert (rows[5]["title"], rows[5]["authors"], rows[5]["reviewed"]) == ("Plain", "'=A", "false")
    assert (receipt["categories"], receipt["built_at"]) == ("'=a\\nb c", "")
    assert json.loads(printed["jsonl"].splitlines()[0])["title"] == titles[0]


def test_what_is_withheld_is_not_listed_and_what_is_rejected_is_named(mirror):
    mirror.add(SIGNER.bundle(CLEAN), SIGNER.bundle(FLAGGED))
    mirror.write("content/broken.json", "{")
    mirror.configure(f'denylist = ["{FLAGGED.arxiv_id}"]')
    result = mirror.run("list", "--format", "jsonl")
    assert json.loads(result.stdout)["id"] == CLEAN.suffix
    assert "Left out content/broken.json" in result.stderr


def test_an_unknown_collection_is_an_error_that_names_the_known_ones(project):
    assert "'Größere Mathematik'" in project.run("list", "--collection", "x", expect=2).stderr


def test_a_slow_reader_holds_up_no_build_and_keeps_its_rows(mirror):
    rows = pith_mirror.list_records(field.fill(mirror).folder)
    assert next(rows).id == ALL[0].suffix
    mirror.add(SIGNER.bundle(numbered(9)))
    assert "Waiting" not in mirror.run("build", "--no-search").stderr
    assert [row.id for row in rows] == [paper.suffix for paper in ALL[1:]]
