"""An alert says which findings it is about, and the critical ones are never those that are cut."""

import xml.etree.ElementTree as ElementTree
from datetime import timedelta
from unittest.mock import patch

import pytest
from pith_mirror.commands import sync as sync_command

from ..support.findings import integrity_file, separate
from ..support.history import FINDING, PAPER, build, log_lines, seal, with_findings
from ..support.project import BASE_URL
from ..support.signer import SIGNER, Paper
from ..support.syncing import TODAY, act_as_pith, offer, run_sync

LESSER = FINDING | {"severity": "informational", "ref_index": 4, "note": "A dead link"}


def edition(month, *findings, corrections=()):
    paper = with_findings(PAPER, *findings)
    events = [SIGNER.event(paper, "correction", {"note": note}) for note in corrections]
    return SIGNER.bundle(paper, events, built_at=f"2026-{month:02}-01T00:00:00Z")


def texts_in_feed(project):
    """The text of each entry, oldest first."""
    project.configure(f'base_url = "{BASE_URL}"')
    build(project)
    feed = ElementTree.fromstring(project.text("mirror/changes.xml"))
    return [entry.findtext("{*}summary") for entry in feed.findall("{*}entry")][::-1]


def test_a_follower_that_missed_a_night_is_told_of_both_findings(mirror, upstream):
    editions = edition(1), edition(2, FINDING), edition(3, FINDING, LESSER)
    offer(upstream, editions[0])
    run_sync(mirror, "--from", upstream.host.url)
    offer(upstream, *editions)
    mail = run_sync(mirror, "--from", upstream.host.url).stderr
    assert 0 < mail.index("Finding (critical): No DOI") < mail.index("A dead link")


def test_each_entry_shows_its_own_text_also_after_a_withdrawal(mirror):
    notes = "October's", "December's", "No DOI"
    for document in (
        edition(1, corrections=notes[:1]),
        edition(2, corrections=notes[:2]),
        edition(3, FINDING, corrections=notes[:2]),
        edition(4, corrections=notes[:2]),
    ):
        mirror.add(document)
        seal(mirror)
    texts = texts_in_feed(mirror)
    shown = [[note for note in notes if note in text] for text in texts]
    assert shown == [["October's"], ["December's"], ["No DOI"], ["No DOI"]]
    assert ["Former finding" in text for text in texts] == [False, False, False, True]


def test_an_entry_whose_text_is_not_held_shows_none(mirror):
    [first] = mirror.add(edition(1, FINDING))
    seal(mirror)
    first.unlink()
    mirror.add(edition(2, LESSER))
    seal(mirror, prune_limit=100)
    assert ["A dead link" in text for text in texts_in_feed(mirror)] == [False, True]


def test_a_critical_finding_goes_first_among_alerts_and_within_one(mirror, monkeypatch, tmp_path):
    papers = sorted((Paper(f"2402.{n:05}") for n in range(1, 26)), key=lambda paper: paper.suffix)
    mirror.write("watch.txt", papers[0].arxiv_id)
    mirror.configure('sync.watchlists = ["watch.txt"]')
    mirror.add(*(SIGNER.bundle(with_findings(paper, LESSER)) for paper in papers))
    lesser = [separate(papers[-1], ref, severity="advisory") for ref in range(12)]
    mirror.add(integrity_file(papers[-1], *lesser, separate(papers[-1], 99, day=30, note="Grave")))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    mail = mirror.run("history", "seal").stderr.splitlines()
    assert (mail[0].startswith(f"arXiv:{papers[-1].arxiv_id}"), mail[2]) == (
        True,
        "  Finding (critical): Grave [version 1, reference 99]",
    )
    assert all(line.startswith("  Finding") for line in mail[3:16])
    assert mail[17].startswith(f"arXiv:{papers[0].arxiv_id}")
    annotations = [line for line in mail if line.startswith("::warning")]
    assert (len(annotations), "Grave" in annotations[0]) == (10, True)
    assert "more alerts" in annotations[-1]


def test_what_a_killed_sync_stored_is_told_though_pith_has_withdrawn_it(mirror, upstream):
    typed = PAPER.arxiv_id, "--from", upstream.host.url
    act_as_pith(upstream, edition(1))
    run_sync(mirror, *typed)
    act_as_pith(upstream, edition(2, FINDING))
    with patch.object(sync_command, "judge_absences", side_effect=SystemExit(137)):
        run_sync(mirror, *typed, expect=137)
    assert len(log_lines(mirror)) == 1
    act_as_pith(upstream, edition(3))
    mail = run_sync(mirror, *typed).stderr
    assert 0 < mail.index("  Finding (critical): No DOI") < mail.index("Former finding")
    what = [entry["what"] for entry in mirror.report("history")["entries"]]
    assert what == [[], ["finding-added"], ["finding-withdrawn"]]


@pytest.mark.parametrize("source", ["Pith", "a mirror"])
def test_an_edition_that_loses_to_one_from_the_future_is_warned_of(mirror, upstream, source):
    def night(document, *flags):
        act_as_pith(upstream, document) if source == "Pith" else offer(upstream, document)
        return run_sync(mirror, PAPER.arxiv_id, "--from", upstream.host.url, *flags).stderr

    future = SIGNER.bundle(with_findings(PAPER), built_at="2062-01-01T00:00:00Z")
    assert (night(future), night(edition(2))) == ("", "")
    mail = night(edition(3, FINDING))
    assert ("dated in the future, 2062" in mail, "No DOI" in mail) == (True, False)
    (mirror.folder / mail.partition("move ")[2].partition(" out of")[0]).unlink()
    assert "No DOI" in night(edition(3, FINDING), "--prune-limit", 100)


def test_whether_an_edition_is_from_the_future_goes_by_its_day_in_utc(mirror, upstream):
    # In UTC this is tomorrow, which a clock that is a little fast explains.
    built_at = f"{TODAY + timedelta(days=2)}T00:30:00+14:00"
    for document in SIGNER.bundle(with_findings(PAPER), built_at=built_at), edition(3, FINDING):
        act_as_pith(upstream, document)
        assert run_sync(mirror, PAPER.arxiv_id, "--from", upstream.host.url).stderr == ""
