"""What a night mails, whom a small budget serves first, and a mirror whose sources are gone."""

import shutil
from datetime import timedelta

import pytest

from ..support.arxiv import snapshot_of
from ..support.cases import STRANGER
from ..support.history import add_key, log_lines, seal
from ..support.project import tree
from ..support.signer import SIGNER, Paper, encoded
from ..support.syncing import TODAY, act_as_pith, offer, publish, route_of, run_sync, sync_report

PAPERS = [Paper(f"2401.{number:05}") for number in range(1, 61)]


@pytest.fixture
def configure(mirror, upstream):
    def write(more="", *, watched=(), top=""):
        mirror.write("list.txt", "\n".join(paper.arxiv_id for paper in watched))
        lists = '["list.txt"]' if watched else "[]"
        sources = f'sources = ["{upstream.host.url}"]'
        mirror.configure(f"{top}\n[sync]\n{sources}\nwatchlists = {lists}\n{more}")

    return write


def test_a_takedown_and_the_other_choices_of_the_operator_mail_nothing(mirror, upstream, configure):
    offer(upstream, *map(SIGNER.bundle, PAPERS[:3]))
    configure()
    run_sync(mirror)
    configure(top=f'denylist = ["{PAPERS[0].arxiv_id}", "2401.09999"]\nsearch_limit = 1')
    for command in (["sync"], ["history", "seal"], ["build"], ["build"], ["status"]):
        assert mirror.run(*command).stderr == "", command
    printed = mirror.run("build").stdout
    assert ("Withheld" in printed, "'2401.09999' matches nothing" in printed) == (True, True)
    configure(top='denylist = ["The title of a paper"]')
    assert "matches nothing" in mirror.run("build").stderr


def test_a_warning_about_a_bundle_is_not_mailed_again_by_an_idle_build(mirror):
    mirror.add(SIGNER.bundle(PAPERS[0], [SIGNER.event(PAPERS[0], "hologram", {})]))
    assert "hologram" in mirror.run("build").stderr
    idle = mirror.run("build")
    assert (idle.stderr, "hologram" in idle.stdout) == ("", True)


def test_a_new_key_at_pith_is_one_line_of_mail(mirror, upstream, configure):
    act_as_pith(upstream, *map(STRANGER.bundle, PAPERS[:30]))
    configure(watched=PAPERS[:30])
    [line] = run_sync(mirror, expect=1).stderr.splitlines()
    assert ("and 27 more" in line, STRANGER.fingerprint in line) == (True, True)
    assert len(sync_report(mirror, expect=1)["failures"]) == 30


def test_failures_of_many_kinds_are_capped(mirror):
    for number in range(30):
        mirror.write(f"peer/{number}.json", encoded(SIGNER.bundle())[: 100 + number])
    mirror.write("peer/good.json", encoded(SIGNER.bundle()))
    assert len(run_sync(mirror, "--from", "peer", expect=1).stderr.splitlines()) <= 21


@pytest.fixture
def field(mirror, upstream, configure):
    """Gives the papers that one night with a budget asks for. The first 30 are held."""
    settings = 'arxiv = "arxiv.jsonl"\ncategories = ["cs.DC"]\nmissing = "wait"'
    mirror.write("arxiv.jsonl", snapshot_of(PAPERS[:30]))
    publish(upstream, *PAPERS)
    configure(settings)
    run_sync(mirror)

    def night(day, budget, *, watched=()):
        configure(settings, watched=watched)
        upstream.host.requests.clear()
        run_sync(mirror, "--budget", budget, today=TODAY + timedelta(days=day))
        assert len(upstream.host.requests) == budget
        by_route = {route_of(paper): paper for paper in PAPERS}
        return [by_route[route] for route in upstream.host.requests if route in by_route]

    return night


def test_watched_papers_are_asked_for_first_every_night_while_a_field_fills(mirror, field):
    mirror.write("arxiv.jsonl", snapshot_of(PAPERS))
    held, new = PAPERS[20:23], PAPERS[50]
    asked = field(1, 20, watched=[*held, new])
    assert (asked[0], {paper.suffix for paper in asked[1:4]}) == (new, {p.suffix for p in held})
    for day in (2, 3, 4):
        asked = field(day, 20, watched=held)
        assert {paper.suffix for paper in asked[:3]} == {paper.suffix for paper in held}


def test_watched_papers_take_turns_where_the_budget_is_too_small_for_them_all(field):
    asked = {p.suffix for day in range(10) for p in field(day, 7, watched=PAPERS[:10])}
    assert asked == {paper.suffix for paper in PAPERS[:10]}


def test_a_fields_fill_takes_half_and_status_says_what_share_was_looked_at(mirror, field):
    mirror.write("arxiv.jsonl", snapshot_of(PAPERS))
    # One request shows that the host has no index, and each paper takes two.
    asked = field(1, 25)
    assert [paper in PAPERS[:30] for paper in asked] == [False] * 6 + [True] * 6
    assert mirror.report("status")["last_sync"]["asked"] == 6
    assert "again at 6 of the 30 papers that were held (20%)" in mirror.run("status").stdout


def test_the_fill_gets_what_the_held_papers_do_not_need(mirror, field):
    mirror.write("arxiv.jsonl", snapshot_of(PAPERS))
    assert len(field(1, 113)) == 56
    mirror.write("arxiv.jsonl", snapshot_of(Paper(f"2402.{n:05}") for n in range(1, 300)))
    assert len(field(2, 300)) == 60


@pytest.mark.parametrize("missing", ["fail", "wait"])
@pytest.mark.parametrize("reply", [404, 503])
def test_when_pith_is_gone_the_failure_points_to_an_archive(
    mirror, upstream, configure, missing, reply
):
    act_as_pith(upstream, *map(SIGNER.bundle, PAPERS[:8]))
    configure(f'missing = "{missing}"', watched=PAPERS[:8])
    run_sync(mirror)
    upstream.host.overrides.clear()
    upstream.host.on_missing = lambda request: request.answer(reply)
    mail = run_sync(mirror, expect=1).stderr
    assert (mail.count("`enabled = false` under [sync]"), "prune" in mail) == (1, False)


def test_an_archive_fetches_nothing_and_still_seals(mirror, upstream, configure):
    add_key(mirror)
    offer(upstream, *map(SIGNER.bundle, PAPERS[:2]))
    configure(top='history.key = "log.key"')
    run_sync(mirror)
    upstream.host.overrides["mirror/index.json"] = lambda request: request.answer(500)
    run_sync(mirror, expect=1)
    upstream.host.requests.clear()

    configure("enabled = false", top=f'history.key = "log.key"\ndenylist = ["{PAPERS[0].number}"]')
    before = tree(mirror.content / "synced")
    result = run_sync(mirror, "--prune")
    assert (result.stderr, "an archive" in result.stdout) == ("", True)
    assert (len(log_lines(mirror)), tree(mirror.content / "synced")) == (3, before)
    assert "an archive" in run_sync(mirror, PAPERS[5].arxiv_id, expect=2).stderr
    assert upstream.host.requests == []
    mirror.run("status", "--max-age", "1s")
    mirror.run("check", PAPERS[1].arxiv_id, "--from", "content")


def test_only_the_flag_lets_a_large_loss_be_signed(mirror, upstream, configure):
    offer(upstream, *map(SIGNER.bundle, PAPERS[:20]))
    configure("prune_limit = 100")
    run_sync(mirror)
    offer(upstream, SIGNER.bundle(PAPERS[0]))
    shutil.rmtree(mirror.content / "synced")
    assert "19 of 20" in run_sync(mirror, expect=1).stderr
    assert "--prune-limit 100" in mirror.run("history", "seal", expect=1).stderr
    assert len(log_lines(mirror)) == 20
    assert len(seal(mirror, prune_limit=100)) == 19


def test_only_a_good_sync_of_the_own_sources_notes_its_day(mirror, upstream, configure):
    checked = mirror.content / "history/checked"
    offer(upstream, SIGNER.bundle(PAPERS[0]))
    configure(watched=PAPERS[:2])
    run_sync(mirror, expect=1)
    configure(watched=PAPERS[:1])
    for typed in ([PAPERS[0].arxiv_id], ["--from", upstream.host.url], ["--dry-run"]):
        run_sync(mirror, *typed)
    assert not checked.exists()
    run_sync(mirror)
    assert checked.read_text() == f"{TODAY}\n"
