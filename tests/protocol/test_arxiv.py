"""What arXiv's metadata predicts, and what of it Pith's hashes let us show."""

import json

import msgspec
import pytest
from pith_mirror.protocol.arxiv import (
    Metadata,
    names_in,
    predicted_identity,
    submitted_at,
    supplement_of,
    version_numbers,
)

from ..support.arxiv import metadata_of
from ..support.project import REPOSITORY, SAMPLES
from ..support.signer import Paper, suffix_of, text_hash


def metadata(**changes):
    return msgspec.convert(metadata_of(Paper(), **changes), Metadata)


def supplement(signed_authors="", **changes):
    hashed = text_hash(Paper.abstract)
    return supplement_of(metadata(**changes), abstract_sha256=hashed, signed_authors=signed_authors)


def test_the_real_sample_gives_its_real_number():
    line = (REPOSITORY / "content/arxiv/2402.13499.jsonl").read_bytes()
    bundle = json.loads((SAMPLES / "bundle-2402.13499.json").read_bytes())
    assert predicted_identity(msgspec.json.decode(line, type=Metadata), 1).suffix == suffix_of(
        bundle
    )


def test_versions_come_latest_first_and_the_first_is_dated_in_utc():
    dates = {"v2": "", "v10": "", "v1": "Mon, 1 Jan 2024 22:04:05 -0500", "draft": ""}
    paper = metadata(versions=[{"version": v, "created": date} for v, date in dates.items()])
    assert (version_numbers(paper), submitted_at(paper)) == ([10, 2, 1], "2024-01-02T03:04:05Z")


@pytest.mark.parametrize(
    ("authors", "names"),
    [
        ("Author A and\n  Author B", "Author A|Author B"),
        ("Author A, Author B,and Author C", "Author A|Author B|Author C"),
        ("Author A; Author B & Author C", "Author A|Author B|Author C"),
        ("Author A (Lab, Town (Land)), Author B (Arts and Crafts)", "Author A|Author B"),
        ("Author A (1 and 2), Author B (2) ((1) Lab, (2) School)", "Author A|Author B"),
        ("Author A (1), Author B (2) (1) Lab, Town (2) School", "Author A|Author B"),
        ("Author (Nickname) A", "Author A"),
        ("Author A Jr., Author B, Jr., Author C, III", "Author A Jr.|Author B, Jr.|Author C, III"),
        ("Author A, et al", "Author A|et al"),
        ("Author A et al.", "Author A|et al."),
        ("X Collaboration: Author A, Author B", "X Collaboration|Author A|Author B"),
        ("Author A (for the X Collaboration)", "Author A"),
        ("Author A, for the X Collaboration", "Author A|the X Collaboration"),
        ("Author A on behalf of the X Collaboration", "Author A|the X Collaboration"),
        (r"Auth\'or\,A, Author Band, Author\;C", r"Auth\'or\,A|Author Band|Author\;C"),
        ("Author A (Lab, Author B", ""),
    ],
)
def test_a_byline_is_split_into_names(authors, names):
    assert "|".join(names_in(authors)) == names


@pytest.mark.parametrize(
    ("offered", "signed", "names"),
    [
        ("Author B, and\n Author A", "Author A, Author B", "Author B|Author A"),
        ("author de B, Author A", "Author A, Author De B", "author de B|Author A"),
        ("Author B (Lab, Town), Author A", "Author A, Author B (Lab, Town)", "Author B|Author A"),
        ("Author A (Z, Lab), Author B", "Author A (Z, Author B, Lab)", "Author A|Author B"),
        ("Author B, Jr., Author A", "Author A, Author B, Jr.", "Author B, Jr.|Author A"),
        ("(Author B), Author \u202eA \u2620", "Author A, Author B", "Author B|Author A"),
        ("Author B", "Author A, Author B", ""),
        ("Author B, Author A, Author A", "Author A, Author B", ""),
        ("Author B, Author C", "Author A, Author B", ""),
        ("Author A", "", ""),
    ],
)
def test_a_byline_holds_the_signed_names_and_nothing_else(offered, signed, names):
    assert "|".join(supplement(signed, authors=offered).byline) == names


def test_only_the_signed_abstract_is_kept():
    assert supplement().abstract == Paper.abstract
    assert supplement(abstract=Paper.abstract + " More.").abstract == ""


@pytest.mark.parametrize(
    ("typed", "dois"),
    [
        ("10.1000/a 10.1000/B, 10.1000/c,10.1000/a", ("10.1000/a", "10.1000/B", "10.1000/c")),
        (
            "https://doi.org/10.1000/(SICI)1:2<3::A>2.0.CO;2-X.",
            ("10.1000/(SICI)1:2<3::A>2.0.CO;2-X",),
        ),
        ("javascript:alert(1)", ()),
    ],
)
def test_dois_are_picked_out(typed, dois):
    assert supplement(doi=typed).dois == dois
