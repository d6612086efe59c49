"""A field from arXiv's metadata, fetched from a host that has only Pith's bundle routes."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest
from pith_mirror.sync.schedule import Urgency, turn

from ..support.arxiv import arxiv_service, snapshot_line, snapshot_of
from ..support.clock import SkippingClock
from ..support.project import modification_times, tree
from ..support.signer import SIGNER, Paper, encoded
from ..support.syncing import (
    TODAY,
    act_as_pith,
    build,
    counts,
    publish,
    route_of,
    run_sync,
    sync_report,
)

PAPERS = [Paper(f"2401.{number:05}", title=f"Study {number}") for number in range(1, 13)]
FIRST, SECOND, THIRD = PAPERS[:3]
MATH = Paper("2401.01000", categories=("math.AG",))
PRUNE = "--prune", "--prune-limit", 100


@pytest.fixture
def arxiv():
    with arxiv_service() as service:
        yield service


@pytest.fixture
def configure(mirror, upstream, arxiv):
    def write(more='categories = ["cs.DC"]'):
        mirror.configure(
            f'[sync]\nsources = ["{upstream.host.url}"]\narxiv = "{arxiv.url}"\n{more}'
        )

    write()
    return write


@pytest.fixture
def sync(mirror, upstream, arxiv, configure):
    """As in a fresh checkout, with no cache."""

    def run(*arguments, day=0, **options):
        shutil.rmtree(mirror.cache, ignore_errors=True)
        upstream.host.requests.clear()
        arxiv.queries.clear()
        return sync_report(mirror, *arguments, today=TODAY + timedelta(days=day), **options)

    return run


def kept_metadata(mirror):
    files = sorted(mirror.content.glob("arxiv/*.jsonl"))
    return [json.loads(line) for path in files for line in path.read_text().splitlines()]


def test_a_field_is_mirrored_and_then_only_changes_are_asked_for(mirror, upstream, arxiv, sync):
    old = Paper("hep-th/9807195", categories=("hep-th", "cs.DC"))
    earlier = Paper("1901.00001", submitted_at="2019-01-01T00:00:00Z")
    arxiv.page_size = 2
    arxiv.add(FIRST, SECOND, MATH, old, earlier)
    publish(upstream, FIRST, MATH, old, earlier)
    report = sync("--year", 2024)
    assert report["changes"] == {FIRST.suffix: "added", old.suffix: "added"}
    assert report["waiting"] == [{"item": "arXiv:2401.00002", "reason": "no source has it"}]
    assert (arxiv.queries[0]["set"], arxiv.queries[0]["from"]) == ("cs:cs:DC", "2024-01-01")
    assert [line["id"] for line in kept_metadata(mirror)] == [FIRST.arxiv_id, old.arxiv_id]
    assert b"Submitter" not in b"".join(tree(mirror.content).values())
    built = build(mirror)
    assert (built.warnings, built.skipped) == ([], [])
    assert "citation_author" in mirror.page(FIRST.suffix)

    before, arxiv.today = modification_times(mirror.content), "2026-08-15"
    assert counts(sync("--year", 2024, day=2)) == (0, 0, 2, 0)
    assert arxiv.queries[0]["from"] == "2026-08-13"
    assert modification_times(mirror.content) == before

    arxiv.add(THIRD)
    publish(upstream, SECOND, THIRD)
    assert sync("--year", 2024, day=2)["added"] == 2
    assert not (mirror.content / "arxiv/waiting").exists()
    sync("--year", 2024, day=3)
    assert arxiv.queries[0]["from"] == "2026-08-15"
    assert sync(day=3)["changes"] == {earlier.suffix: "added"}


def test_changes_to_other_papers_move_the_day_on_only_when_they_cost_requests(mirror, arxiv, sync):
    arxiv.add(*PAPERS)
    days = []
    for arxiv.today, arxiv.page_size in (("2026-08-13", 99), ("2026-09-01", 99), ("2026-09-02", 5)):
        sync("--year", 2020)
        days.append((mirror.content / "arxiv/harvests.tsv").read_text().split()[-1])
    assert days == ["2026-08-13", "2026-08-13", "2026-09-02"]


def test_the_latest_number_is_tried_then_earlier_ones_then_the_resolver(upstream, arxiv, sync):
    arxiv.add(replace(FIRST, version=3, title="Renamed"))
    act_as_pith(upstream, SIGNER.bundle(FIRST))
    assert sync()["added"] == 1
    assert upstream.host.requests[1:5] == [
        *(route_of(replace(FIRST, version=n, title="Renamed")) for n in (3, 2, 1)),
        "api/pith-number/resolve?arxiv=2401.00001&json=true",
    ]


def test_each_held_version_keeps_the_line_that_proves_its_abstract(mirror, upstream, arxiv, sync):
    versions = [replace(FIRST, version=n, abstract=f"Abstract {n}.") for n in (1, 2, 3)]
    for version, is_read in zip(versions, (True, False, True), strict=True):
        arxiv.add(version)
        publish(upstream, *[version] * is_read)
        report = sync()
    assert counts(report) == (1, 0, 1, 0)
    abstracts = [line["abstract"] for line in kept_metadata(mirror)]
    assert abstracts == ["Abstract 1.", "Abstract 3."]


def test_a_watched_paper_needs_no_resolver_and_its_new_version_is_noticed(
    mirror, upstream, arxiv, configure, sync
):
    mirror.write("list.txt", f"{FIRST.arxiv_id}\n{MATH.arxiv_id}\n2401.09999")
    configure('watchlists = ["list.txt"]\nmissing = "wait"')
    arxiv.add(FIRST, SECOND, MATH)
    publish(upstream, FIRST, SECOND)
    upstream.host.overrides[f"pith/{MATH.suffix}.json"] = encoded(SIGNER.record(MATH))
    assert set(sync()["changes"]) == {FIRST.suffix, MATH.suffix}
    arxiv.today = "2026-08-14"
    arxiv.add(second := replace(FIRST, version=2))
    publish(upstream, second)
    assert sync(day=1)["changes"] == {second.suffix: "added"}
    assert [q["identifier"][-5:] for q in arxiv.queries if "identifier" in q] == ["09999"]


def test_nothing_contacts_arxiv_unless_told_to(mirror, upstream, arxiv, configure, sync):
    act_as_pith(upstream, SIGNER.bundle(FIRST))
    assert sync(FIRST.arxiv_id, "--from", upstream.host.url)["added"] == 1
    configure("years = [2024]\nwatchlists = []")
    assert sync()["changes"] == {}
    assert "needs a category or a watchlist" in sync("--arxiv", arxiv.url, expect=2)["error"]
    assert arxiv.host.requests == []


def test_arxiv_is_asked_once_in_three_seconds(upstream, arxiv, configure, sync):
    configure('categories = ["cs.DC"]\nrate = 1000')
    arxiv.page_size = 4
    arxiv.add(*PAPERS)
    sync(clock=(clock := SkippingClock()))
    assert clock.pauses[:2] == pytest.approx([3, 3])


def test_an_expired_token_and_an_error_lose_no_paper(mirror, upstream, arxiv, sync):
    arxiv.page_size = 4
    for day, paper in enumerate(reversed(PAPERS), 1):
        arxiv.today = f"2026-08-{day:02}"
        arxiv.add(paper)
    publish(upstream, *PAPERS)
    arxiv.replies = [None, arxiv.error("badResumptionToken"), None, arxiv.error("busy")]
    report = sync(*PRUNE, expect=1)
    assert "arXiv answered busy" in report["failures"][0]["reason"]
    assert (report["added"], "Refused to prune" in report["notes"][0]) == (7, True)
    assert arxiv.queries[2]["from"] == "2026-08-04"
    assert sync()["added"] == 5
    assert arxiv.queries[0]["from"] == "2026-08-07"


def synced_and_metadata(mirror):
    return tree(mirror.content / "synced"), tree(mirror.content / "arxiv")


def test_a_budget_spreads_a_field_over_runs_and_new_papers_come_first(
    mirror, upstream, arxiv, sync
):
    arxiv.add(*PAPERS)
    publish(upstream, *PAPERS[4:])
    asked = []
    for _ in range(10):
        report = sync("--budget", 6, *PRUNE)
        assert len(upstream.host.requests) + len(arxiv.queries) == 6
        assert report["notes"] == ["Refused to prune: the budget of requests is spent."]
        asked += [paper.suffix for paper in PAPERS if route_of(paper) in upstream.host.requests]
    assert list(dict.fromkeys(asked)) == [paper.suffix for paper in PAPERS]
    assert report["waiting_count"] == 4

    before, asked = synced_and_metadata(mirror), set()
    for day in range(1, 13):
        sync("--budget", 10, day=day)
        asked.update(upstream.host.requests)
    assert asked >= set(map(route_of, PAPERS))
    assert synced_and_metadata(mirror) == before

    arxiv.add(new := Paper("2401.00099"))
    publish(upstream, new)
    assert sync("--budget", 3, day=13)["changes"] == {new.suffix: "added"}

    waits = 0
    for day in range(70, 80):
        sync("--budget", 1000, day=day)
        waits += route_of(FIRST) in upstream.host.requests
        assert route_of(new) in upstream.host.requests
    assert waits in (0, 1, 2)


def test_a_budget_remembers_watched_papers_without_arxiv(mirror, upstream):
    act_as_pith(upstream, SIGNER.bundle(PAPERS[-1]))
    arguments = "--from", upstream.host.url, "--budget", 15, *(p.arxiv_id for p in PAPERS)
    mirror.configure('sync.missing = "wait"')
    reasons = Counter(item["reason"] for item in sync_report(mirror, *arguments)["waiting"])
    assert reasons == {"no source has it": 7, "its turn has not come yet": 5}
    assert sync_report(mirror, *arguments)["added"] == 1


def test_turns_are_fair():
    names, days = [str(n) for n in range(200)], [TODAY + timedelta(days=n) for n in range(30)]
    served = Counter(
        name
        for day in days
        for name in sorted(names, key=lambda n: turn(n, today=day, waiting_since=None))[:20]
    )
    # Each paper's fair share is 3 turns. By pure chance, some would get none.
    assert set(served) == set(names)
    assert max(served.values()) <= 6


def test_a_waiting_paper_has_fewer_turns_but_one_in_every_30_days():
    for name in map(str, range(60)):
        turns = (turn(name, today=TODAY + timedelta(n), waiting_since=TODAY) for n in range(400))
        due = [day for day, (urgency, _) in enumerate(turns) if urgency == Urgency.DUE]
        assert due[:8] == list(range(8))
        assert max(later - earlier for earlier, later in pairwise([*due, 400])) <= 30
        assert len(due) < 42


def test_pruning_spares_a_configured_field_and_drops_the_rest_with_its_lines(
    mirror, upstream, arxiv, configure, sync
):
    own = mirror.write("content/arxiv/mine.jsonl", snapshot_line(MATH))
    collection = '[[collection]]\nname = "Maths"\ncategories = ["math"]'
    configure(f'categories = ["cs.DC"]\n{collection}')
    arxiv.add(FIRST, SECOND, MATH, replace(MATH, arxiv_id="2401.01001"))
    publish(upstream, FIRST, SECOND, MATH)
    assert sync()["added"] == 3
    del upstream.host.overrides[route_of(SECOND)]
    assert sync(FIRST.arxiv_id, *PRUNE)["pruned"] == 0
    assert sync(FIRST.number, *PRUNE, "--from", upstream.host.url)["pruned"] == 0
    assert "no longer has it" in sync(*PRUNE)["waiting"][0]["reason"]
    configure()
    assert sync(*PRUNE)["changes"] == {MATH.suffix: "pruned"}
    assert set(tree(own.parent)) == {"mine.jsonl", "synced-2401.00.jsonl", "harvests.tsv"}
    assert own.read_text() == snapshot_line(MATH)
    configure(f'categories = ["cs.DC"]\n{collection}')
    assert sync()["changes"] == {MATH.suffix: "added"}


def test_a_snapshot_is_read_and_thousands_wait_in_a_short_report(mirror, upstream, sync):
    many = [Paper(f"2402.{number:05}") for number in range(2000)]
    mirror.write("all.json", snapshot_of([FIRST, MATH, *many]) + "half a li")
    publish(upstream, FIRST, MATH)
    arguments = "--arxiv", "all.json", "--budget", 10
    assert sync(*arguments, "--dry-run")["changes"] == {FIRST.suffix: "added"}
    assert tree(mirror.content) == {}
    result = run_sync(mirror, *arguments)
    assert len(result.stdout.splitlines()) < 25
    assert "1 added, 0 updated, 0 unchanged, 0 failed, 2000 waiting" in result.stdout
    assert "all.json:2003" in result.stderr
    assert (
        "No such file"
        in sync("--arxiv", "absent", "--budget", 1, expect=1)["failures"][0]["reason"]
    )


def test_its_own_files_survive_line_ends_and_heal_from_damage(mirror, upstream, arxiv, sync):
    arxiv.add(FIRST, SECOND)
    publish(upstream, FIRST)
    sync()
    folder = mirror.content / "arxiv"
    clean = tree(folder)
    converted = {name: b"\xef\xbb\xbf" + d.replace(b"\n", b"\r\n") for name, d in clean.items()}
    for name, data in converted.items():
        (folder / name).write_bytes(data)
    assert (sync()["notes"], tree(folder)) == ([], converted)
    for name, data in clean.items():
        (folder / name).write_bytes(data if name == "harvests.tsv" else data[:50])
    assert "damaged line" in sync()["notes"][0]
    assert tree(folder) == clean
