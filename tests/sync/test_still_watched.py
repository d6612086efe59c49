"""No paper stops being watched, or is deleted, in silence."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from ..support.arxiv import RETIRED, TWO_NAMES, arxiv_service, snapshot_of
from ..support.project import tree
from ..support.signer import SIGNER, Paper, encoded
from ..support.syncing import TODAY, act_as_pith, held, publish, route_of, sync_report

PAPERS = [Paper(f"2401.{number:05}") for number in range(1, 13)]
FIRST, SECOND = PAPERS[:2]
PRUNE = "--prune", "--prune-limit", 100


@pytest.fixture
def arxiv():
    with arxiv_service() as service:
        yield service


@pytest.fixture
def watch(mirror, upstream, arxiv):
    def write(*papers, more=""):
        mirror.write("list.txt", "\n".join(paper.arxiv_id for paper in papers))
        mirror.configure(
            f'[sync]\nsources = ["{upstream.host.url}"]\narxiv = "{arxiv.url}"\n'
            f'watchlists = ["list.txt"]\nmissing = "wait"\n{more}'
        )

    write()
    return write


@pytest.fixture
def night(mirror, upstream, arxiv, watch):
    def run(day, *arguments, **options):
        arxiv.today = str(today := TODAY + timedelta(days=day))
        upstream.host.requests.clear()
        arxiv.queries.clear()
        return sync_report(mirror, *arguments, today=today, **options)

    return run


def arrives(paper, night, days):
    return any(paper.suffix in night(day)["changes"] for day in days)


@pytest.mark.parametrize("wanted", ["", 'categories = ["cs.DC"]'], ids=["watched", "a field"])
def test_a_source_that_loses_many_held_papers_has_failed(upstream, arxiv, watch, night, wanted):
    watch(*() if wanted else PAPERS, more=wanted)
    arxiv.add(*PAPERS)
    publish(upstream, *PAPERS)
    night(0)
    del upstream.host.overrides[route_of(FIRST)]
    assert night(0)["waiting_count"] == 1
    upstream.host.overrides.clear()
    [failure] = night(0, expect=1)["failures"]
    assert failure["reason"].startswith("12 of the 12 that were asked for have vanished")
    assert "have vanished" in night(0, "--budget", 16, expect=1)["failures"][0]["reason"]
    assert night(0, "--prune-limit", 100)["waiting_count"] == 12


@pytest.mark.parametrize("watchlists", ["[]", '["list.txt"]'])
def test_asking_one_mirror_prunes_nothing_that_a_configured_mirror_lists(mirror, watchlists):
    for name, paper in zip("abb", PAPERS, strict=False):
        mirror.write(f"{name}/{paper.suffix}.json", encoded(SIGNER.bundle(paper)))
    mirror.write("list.txt", SECOND.arxiv_id)
    settings = f'[sync]\nsources = ["b"]\nwatchlists = {watchlists}\nmirrors = '
    mirror.configure(settings + '["a", "b"]')
    sync_report(mirror)
    assert "copies a whole" in sync_report(mirror, "--from", "b", *PRUNE)["notes"][0]
    mirror.configure(settings + '["b"]')
    assert sync_report(mirror, "--from", "b", *PRUNE)["changes"] == {FIRST.suffix: "pruned"}


def test_the_resolver_brings_a_version_that_the_metadata_lacks(mirror, upstream, watch, night):
    watch(FIRST)
    mirror.write("old.json", snapshot_of([FIRST]))
    act_as_pith(upstream, SIGNER.bundle(FIRST))
    night(0, "--arxiv", "old.json")
    act_as_pith(upstream, SIGNER.bundle(second := replace(FIRST, version=2)))
    assert night(1, "--arxiv", "old.json")["changes"] == {second.suffix: "added"}


def test_a_broken_resolver_fails_no_paper_that_came_without_it(upstream, arxiv, watch, night):
    watch(FIRST)
    arxiv.add(FIRST)
    publish(upstream, FIRST)
    upstream.host.overrides[f"api/pith-number/resolve?arxiv={FIRST.arxiv_id}&json=true"] = b"[]"
    assert night(0)["added"] == 1


def test_a_version_that_no_list_reports_arrives_without_a_resolver(upstream, arxiv, watch, night):
    watch(FIRST)
    arxiv.add(FIRST)
    publish(upstream, FIRST)
    night(0)
    arxiv.add(moved := replace(FIRST, version=2, categories=("math.CO",)))
    publish(upstream, moved)
    assert arrives(moved, night, range(1, 14))


@pytest.mark.parametrize("as_fields", [False, True])
def test_lists_take_turns_and_leave_half_the_budget(upstream, arxiv, watch, night, as_fields):
    papers = [replace(p, categories=(f"cs.A{chr(65 + n)}",)) for n, p in enumerate(PAPERS)]
    fields = f"categories = {[paper.categories[0] for paper in papers]}"
    watch(*() if as_fields else papers, more=fields * as_fields)
    arxiv.add(*papers)
    publish(upstream, *papers)
    night(0)
    listed = set()
    for day in range(1, 7):
        assert night(day, "--budget", 12)["unchanged"] >= 2
        assert len(arxiv.queries) == 6
        listed.update(query["set"] for query in arxiv.queries if "set" in query)
    assert len(listed) == 12


def test_a_paper_that_takes_the_whole_budget_has_had_its_turn(upstream, arxiv, watch, night):
    watch(costly := replace(FIRST, version=7), SECOND)
    arxiv.add(costly, SECOND)
    publish(upstream, SECOND)
    assert "did not cover even the first paper" in night(0, "--budget", 20)["notes"][0]
    assert night(1, "--budget", 20)["changes"] == {SECOND.suffix: "added"}
    publish(upstream, FIRST)
    assert night(2, "--budget", 20)["changes"] == {FIRST.suffix: "added"}


def test_ids_that_arxiv_lacks_leave_the_others_their_turn(upstream, arxiv, watch, night):
    watch(*PAPERS, more="budget = 20")
    arxiv.add(*PAPERS[10:])
    publish(upstream, *PAPERS[10:])
    assert sum(night(day)["added"] for day in range(4)) == 2


def test_a_day_later_than_the_services_own_is_damage(mirror, upstream, arxiv, watch, night):
    watch(more='categories = ["cs.DC"]')
    arxiv.add(FIRST)
    publish(upstream, FIRST)
    mirror.write("content/arxiv/harvests.tsv", "cs.dc\tall\t2062-08-13\n")
    report = night(0)
    assert (report["added"], "harvests.tsv has a damaged line" in report["notes"][0]) == (1, True)
    assert night(0)["notes"] == []


def test_a_run_that_dropped_damaged_metadata_prunes_nothing(mirror, upstream, arxiv, watch, night):
    watch(FIRST, SECOND)
    arxiv.add(FIRST, SECOND)
    publish(upstream, FIRST, SECOND)
    night(0)
    watch(FIRST)
    mirror.write("content/arxiv/synced-2401.00.jsonl", "{")
    assert "metadata was damaged" in night(0, *PRUNE)["notes"][1]
    assert len(held(mirror)) == 2
    assert night(0, *PRUNE)["changes"] == {SECOND.suffix: "pruned"}


def test_years_before_the_service_began_or_still_to_come(upstream, arxiv, watch, night):
    watch(more='categories = ["cs.DC"]')
    arxiv.add(FIRST)
    publish(upstream, FIRST)
    assert night(0, "--year", 2027)["notes"] == []
    assert night(0, "--year", "2000-2024")["added"] == 1
    arxiv.today = "2027-01-02"
    arxiv.add(new := Paper("2701.00001", submitted_at="2027-01-02T00:00:00Z"))
    publish(upstream, new)
    assert night(150, "--year", 2027)["added"] == 1


def test_a_paper_of_a_retired_archive_is_watched_in_its_successor(upstream, arxiv, watch, night):
    watch(*(papers := [Paper(f"{name}/9709040", categories=(name,)) for name in RETIRED]))
    arxiv.add(*papers)
    night(0)
    arxiv.add(*(revised := [replace(paper, version=2) for paper in papers]))
    publish(upstream, *revised)
    assert night(1)["added"] == len(RETIRED)


@pytest.mark.parametrize("side", [0, 1])
def test_filters_list_and_collections_know_both_names(mirror, upstream, arxiv, watch, night, side):
    names = [pair[side] for pair in TWO_NAMES]
    papers = [
        replace(paper, categories=(pair[1 - side],))
        for paper, pair in zip(PAPERS[1:], TWO_NAMES, strict=False)
    ]
    arxiv.add(FIRST, *papers)
    publish(upstream, FIRST, *papers)
    # An earlier release left these papers out of lists that it had read to this day.
    days = "".join(f"{name.lower()}\tall\t2026-08-14\n" for name in names)
    mirror.write("content/arxiv/harvests.tsv", days)
    watch(more=f"categories = {names}")
    assert set(night(1)["changes"]) == {paper.suffix for paper in papers}
    mirror.add(SIGNER.bundle(FIRST))
    mirror.configure(f'[[collection]]\nname = "Both"\ncategories = {names}')
    for narrowing in (("--category", ",".join(names)), ("--collection", "Both")):
        rows = mirror.run("list", "--format", "jsonl", *narrowing).stdout.splitlines()
        assert [json.loads(row)["id"] for row in rows] == [paper.suffix for paper in papers]


def test_a_list_fails_alone_and_by_name(mirror, upstream, arxiv, watch, night):
    watch(more='categories = ["cs.AI", "cs.DC"]')
    arxiv.add(FIRST)
    publish(upstream, FIRST)
    arxiv.replies = [arxiv.error("badArgument", "Set does not exist")]
    report = night(0, expect=1)
    assert ([f["item"] for f in report["failures"]], report["added"]) == (["the list of cs.AI"], 1)
    assert tree(mirror.content)["arxiv/harvests.tsv"] == b"cs.dc\tall\t2026-08-13\n"
