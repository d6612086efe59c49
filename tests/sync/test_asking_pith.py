"""What Pith's own host may answer, and what sync makes of the entries that it is given."""

import pytest

from ..support.arxiv import arxiv_service, snapshot_line
from ..support.cases import OTHER, PAPER
from ..support.signer import SIGNER, encoded
from ..support.syncing import act_as_pith, build, counts


def test_a_resolver_may_redirect_to_the_records_page(upstream, sync):
    def page(request):
        wants_json = request.headers["Accept"] == "application/ld+json"
        request.answer(200, encoded(SIGNER.record()) if wants_json else b"<!doctype html>")

    act_as_pith(upstream, SIGNER.bundle())
    upstream.host.overrides[f"resolved/{PAPER.suffix}"] = page
    assert counts(sync(PAPER.arxiv_id)) == (1, 0, 0, 0)


@pytest.mark.parametrize("body", [b"", b"<!doctype html><script></script>"])
def test_a_challenge_to_scripts_ends_the_asking_at_once(mirror, upstream, sync, body):
    mirror.configure("sync.concurrency = 1")
    upstream.host.overrides["mirror/index.json"] = lambda request: request.answer(404)
    upstream.host.on_missing = lambda r: r.answer(202, body, {"Content-Type": "text/html"})
    report = sync(PAPER.arxiv_id, OTHER.arxiv_id, expect=1)
    [failure] = report["failures"]
    for words in ("turns scripts away", "another mirror", "ask Pith for access"):
        assert words in failure["reason"]
    assert (len(upstream.host.requests), report["waiting"]) == (2, [])


@pytest.mark.parametrize("kind", ["service", "snapshot"])
def test_a_paper_that_is_watched_by_its_number_gets_arxivs_metadata(mirror, upstream, sync, kind):
    act_as_pith(upstream, SIGNER.bundle())
    snapshot = mirror.write("snapshot.json", snapshot_line(PAPER, doi="10.1000/journal"))
    with arxiv_service() as arxiv:
        arxiv.add(PAPER, doi="10.1000/journal")
        for _ in ("as its record comes", "and when it is held"):
            sync(PAPER.number, "--arxiv", arxiv.url if kind == "service" else snapshot)
            build(mirror)
            assert "10.1000/journal" in mirror.page(PAPER.suffix)
            next(mirror.content.glob("arxiv/*.jsonl")).unlink()


def test_an_entry_with_quite_another_title_is_warned_of_once(mirror, upstream, sync):
    act_as_pith(upstream, SIGNER.bundle(), SIGNER.bundle(OTHER))
    mirror.write(
        "refs.bib",
        f"@misc{{right, title = {{A Study of {{S}}igned Things}}, eprint = {{{PAPER.arxiv_id}}}}}\n"
        f"@misc{{slip, title = {{Quantum gravity}}, eprint = {{{OTHER.arxiv_id}}}}}\n",
    )
    [warning] = sync("refs.bib")["warnings"]
    assert all(words in warning for words in ("'slip'", "Quantum gravity", OTHER.title))
    assert sync("refs.bib")["warnings"] == []
