"""The search index as files. tests/static/test_search.py reads it as a reader does."""

import pith_mirror
import pytest
from pith_mirror.site.families import search
from pith_mirror.site.search.terms import terms_of

from ...support.corpus import paper, write_corpus
from ...support.project import tree
from ...support.search_terms import TERMS
from ...support.signer import SIGNER, Paper


@pytest.mark.parametrize(("text", "terms"), TERMS.items())
def test_terms(text, terms):
    assert terms_of(text) == terms.split()


def segments(project):
    pith_mirror.build(project.folder, jobs=1)
    return project.json("search/data/index.json")["segments"]


def test_a_change_makes_only_its_own_segment_again(mirror, monkeypatch):
    monkeypatch.setattr(search, "SMALL_SEGMENT", 6)
    write_corpus(mirror.content, range(30))
    first, files = segments(mirror), tree(mirror.site / "search")
    assert len(first) > 5
    before, added = first, []
    # Enough in one month to split its segment.
    for day in range(10, 18):
        subject = Paper(f"2001.900{day}", submitted_at=f"2020-01-{day}T00:00:00Z")
        added += mirror.add(SIGNER.bundle(subject))
        after = segments(mirror)
        assert len(set(before) - set(after)) <= 1
        before = after
    assert len(before) > len(first)
    pith_mirror.build(mirror.folder, output=mirror.folder / "clean", jobs=1)
    assert tree(mirror.site) == tree(mirror.folder / "clean")
    for file in added:
        file.unlink()
    assert (segments(mirror), tree(mirror.site / "search")) == (first, files)


@pytest.mark.parametrize("profile", ["full", "lean"])
@pytest.mark.slow
def test_the_index_takes_under_a_twentieth_of_the_files(mirror, profile):
    mirror.configure(f'profile = "{profile}"')
    write_corpus(mirror.content, range(1000))
    files = mirror.report("build")["files"]
    assert 0 < len(tree(mirror.site / "search/data")) < files / 20


def test_a_version_with_an_earlier_date_moves_its_paper_and_leaves_no_copy(mirror, monkeypatch):
    monkeypatch.setattr(search, "SMALL_SEGMENT", 6)
    write_corpus(mirror.content, range(30))
    first = segments(mirror)
    earlier = Paper(paper(3).arxiv_id, 9, submitted_at="1999-01-01T00:00:00Z")
    [file] = mirror.add(SIGNER.bundle(earlier))
    segments(mirror)
    rows = b"".join(path.read_bytes() for path in mirror.site.glob("search/data/*/r*.json"))
    assert [rows.count(version.suffix.encode()) for version in (paper(3), earlier)] == [1, 1]
    file.unlink()
    assert segments(mirror) == first
