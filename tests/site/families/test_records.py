"""What a record's page makes of findings and of arXiv's metadata."""

import html
import json
import re

import pytest
from pith_mirror.audit.marks import read_page
from pith_mirror.format.wording import fields
from pith_mirror.site.views.byline import signed_names_in

from ...support.doctored import PAPERS, honest_project
from ...support.findings import FINDING_CASES
from ...support.signer import suffix_of


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return honest_project(tmp_path_factory.mktemp("pages"))


def shown(project, suffix, fact):
    marks = read_page(project.page(suffix).encode()).marks
    return [mark.text for mark in marks if mark.name == fact]


def bibtex_authors(page):
    return html.unescape(re.search(r"  author = \{(.*)\},", page)[1])


def test_findings_are_shown_once_and_only_standing_ones_are_flagged(project):
    for name, case in FINDING_CASES.items():
        facts = ("finding", "withdrawn-finding", "flag")
        counts = [len(shown(project, suffix_of(case.bundle), fact)) for fact in facts]
        assert counts == [case.standing, case.withdrawn, bool(case.standing)], name


def test_the_flag_counts_in_piths_terms(project):
    assert shown(project, PAPERS["full"].suffix, "flag") == [
        "Pith reports 1 advisory finding, 1 correction."
    ]


def test_metadata_gives_the_byline_the_whole_abstract_and_a_real_citation(project):
    suffix = PAPERS["byline"].suffix
    page = project.page(suffix)
    assert shown(project, suffix, "byline") == [
        "Zoë Zed, Bo van Example, Jr., The EXAMPLE Collaboration, Author A"
    ]
    assert shown(project, suffix, "whole-abstract")[0].count("It is not alive.") == 50
    assert read_page(page.encode()).tags["citation_author"] == [
        "Zoë Zed",
        "van Example, Bo, Jr.",
        "The EXAMPLE Collaboration",
        "Author A",
    ]
    assert bibtex_authors(page) == (
        r"Zo{\"{e}} Zed and van Example, Jr., Bo and {The EXAMPLE Collaboration} and Author A"
    )
    assert "(Distributed, Parallel, and Cluster Computing)" in page


def test_et_al_is_no_author(project):
    page = project.page(PAPERS["torn"].suffix)
    assert bibtex_authors(page) == "Author Z and Author B and Author A and others"
    assert read_page(page.encode()).tags["citation_author"] == ["Author Z", "Author B", "Author A"]


def test_a_receipt_gains_a_whole_abstract_but_no_byline(project):
    suffix = PAPERS["whole receipt"].suffix
    assert shown(project, suffix, "whole-abstract")
    assert "unverified" in shown(project, suffix, "authors-note")[-1]
    assert "citation_author" not in project.page(suffix)


@pytest.mark.parametrize(
    ("byline", "signed", "held"),
    [
        ("Author B, Author A", "AUTHOR A (X), Author B (Y (Z))", "all"),
        (
            "The X Collaboration, Author B, Author A",
            "Author A, The X Collaboration: Author B",
            "all",
        ),
        ("Author A, the X Collaboration", "Author A for the X Collaboration", "all"),
        ("Author B, Author A", "Author A (X, Author B, Town, Y)", "some"),
        ("Author B", "Author A (X), Author B", "none"),
        ("Author A, Author A", "Author A", "none"),
        ("Author A, Author C", "Author A (X, Author B, Y)", "none"),
        ("", "", "none"),
    ],
)
def test_a_byline_is_compared_with_the_signed_names(byline, signed, held):
    assert signed_names_in(byline, signed) == held


def test_labelled_data_grows_no_faster_than_its_source():
    value = {"k" * 10_000: {"n" * 10_000: list(range(10_000))}}
    assert sum(len(label + text) for label, text in fields(value)) <= len(json.dumps(value))
