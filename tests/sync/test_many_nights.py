"""Seeded nights of faults, accidents, budgets, new versions and findings, and then good nights.

One mirror asks Pith, and publishes a signed log. Another follows it, and witnesses that log.
"""

import random
import re
import shutil
from dataclasses import replace
from datetime import timedelta
from unittest.mock import ANY, patch

import pytest
from pith_mirror.commands import sync as sync_command

from ..support import finding_oracle as oracle
from ..support.arxiv import arxiv_service
from ..support.clock import SkippingClock
from ..support.findings import integrity_file, separate, withdrawal
from ..support.history import add_key, build, log_lines
from ..support.hosts import file_host
from ..support.project import Project, tree
from ..support.signer import SIGNER, Paper, integrity_block
from ..support.syncing import TODAY, act_as_pith, held, route_of

CHECKPOINT = "mirror/log/checkpoint"
BAD_NIGHTS = 16
# A version that no list reports is asked for once in so many days.
GOOD_NIGHTS = 13
CATEGORIES = ("cs.DC", "math.NA", "q-alg", "hep-th")


class Pith:
    """The papers at arXiv, and what Pith has read and found of them."""

    def __init__(self, rng, upstream, arxiv, *, has_resolver):
        self.random, self.upstream, self.arxiv = rng, upstream, arxiv
        self.has_resolver = has_resolver
        self.papers = [Paper(f"2401.{n:05}", categories=(c,)) for n, c in enumerate(CATEGORIES, 1)]
        self.watched = [paper.arxiv_id for paper in self.papers]
        # The latest version of each paper, the notes in each record's snapshot, and each paper's
        # separate events.
        self.latest, self.notes, self.events = {}, {}, {}
        arxiv.page_size = 2
        arxiv.add(*self.papers)

    def change(self, today):
        """A paper is submitted, revised or left as it is. Pith may read it, and find something."""
        index = self.random.randrange(len(self.papers))
        paper, kind = self.papers[index], self.random.choice(("new", "revised", "revised", "same"))
        if kind == "new":
            paper = Paper(f"2402.{len(self.papers):05}", categories=("math.NA",))
            self.papers.append(paper)
        elif kind == "revised":
            moved = (self.random.choice(CATEGORIES),) * (paper.arxiv_id in self.watched)
            paper = replace(paper, version=paper.version + 1, categories=moved or paper.categories)
            self.papers[index] = paper
        if kind != "same":
            self.arxiv.add(paper)
        # Without a resolver, no metadata leads to an earlier version once its category has changed.
        if self.random.random() < 0.8 or not self.has_resolver:
            self.read(paper, today)
        if self.latest:
            self.sign_separately(self.random.choice(list(self.latest.values())))

    def read(self, paper, today):
        notes = self.notes.setdefault(paper.suffix, [])
        if self.random.random() < 0.6:
            notes.append(f"Reference {len(notes)} of {paper.suffix} is wrong.")
        findings = [{"detector": "d", "severity": "critical", "note": note} for note in notes]
        read = replace(paper, blocks={"integrity": integrity_block(findings)})
        act_as_pith(self.upstream, SIGNER.bundle(read, built_at=f"{today}T00:00:00Z"))
        self.latest[paper.arxiv_id] = paper
        overrides = self.upstream.host.overrides
        for route in [route for route in overrides if "resolve" in route and not self.has_resolver]:
            del overrides[route]

    def sign_separately(self, paper):
        """Pith withdraws a finding, or makes one, or a dozen."""
        events = self.events.setdefault(paper.arxiv_id, [])
        count = self.random.choice((0, 1, 1, 1, 12))
        if events and not count:
            stated = self.random.choice(events)["payload"]
            version = stated.get("paper_version")
            events.append(withdrawal(paper, stated["ref_index"], paper_version=version))
        for ref in range(len(events), len(events) + count):
            changes = {
                "note": f"DOI {ref} of {paper.arxiv_id} is wrong.",
                "severity": self.random.choice(("critical", "advisory")),
                "paper_version": self.random.choice((None, 1, paper.version)),
            }
            events.append(separate(paper, ref, **changes))
        act_as_pith(self.upstream, integrity_file(paper, *events))

    def standing_notes(self, documents):
        """The arXiv id and the note of each finding that stands against these bundles' papers."""
        for bundle in documents:
            arxiv_id = bundle["source"]["id"]
            yield from ((arxiv_id, note) for note in self.notes[bundle["pith_number"][-26:]])
            latest = {
                e["payload"]["ref_index"]: e["payload"] for e in self.events.get(arxiv_id, [])
            }
            standing = (p for p in latest.values() if p["verdict_class"] != "rescinded")
            yield from ((arxiv_id, payload["note"]) for payload in standing)


class World:
    """A mirror that watches some papers and has the field cs.NA, and its follower."""

    def __init__(self, seed, mirror, follower, upstream, arxiv):
        self.random = random.Random(seed)
        self.mirror, self.follower, self.upstream, self.arxiv = mirror, follower, upstream, arxiv
        self.pith = Pith(self.random, upstream, arxiv, has_resolver=seed % 2)
        self.today, self.mail = TODAY, {mirror: "", follower: ""}
        self.published, self.yesterdays_site = set(), {}
        mirror.write("list.txt", "\n".join(["2401.09998", "2401.09999", *self.pith.watched]))
        self.key = add_key(
            mirror,
            f'history.strict = true\n[sync]\nsources = ["{upstream.host.url}"]\n'
            f'arxiv = "{arxiv.url}"\nwatchlists = ["list.txt"]\nmissing = "wait"\n'
            'prune_limit = 100\n[[collection]]\nname = "Numerics"\ncategories = ["cs.NA"]',
        )
        follower.run("history", "keygen", "log.key", "--origin", "follower.example/log")
        follower.configure(
            f'history.key = "log.key"\nsync.mirrors = ["{mirror.host.url}"]\n'
            f'[[partner]]\nurl = "{mirror.host.url}"\nlog_key = "{self.key}"'
        )

    def run(self, project, *typed, expect=ANY):
        result = project.run(*typed, clock=SkippingClock(self.today), expect=expect)
        assert result.returncode != 2, result.stderr
        self.mail[project] += result.stderr
        return result

    def night(self, *, is_bad):
        self.today += timedelta(days=1)
        self.arxiv.today = str(self.today)
        if is_bad:
            self.pith.change(self.today)
        whole = dict(self.upstream.host.overrides)
        if is_bad:
            self.fault()
        budget = self.random.choice((4, 12, 30, 1000) if is_bad else (40, 60))
        self.results = [self.run(self.mirror, "sync", "--budget", budget)]
        self.upstream.host.overrides, self.arxiv.replies = whole, []
        self.publish()
        if not is_bad or self.random.random() < 0.7:
            self.follow(with_stale_cache=is_bad and self.random.random() < 0.5)
        self.yesterdays_site = tree(self.mirror.site)

    def publish(self):
        self.results.append(self.run(self.mirror, "build", "--no-search"))
        if (checkpoint := self.mirror.site / CHECKPOINT).exists():
            self.published.add(checkpoint.read_bytes())

    def follow(self, *, with_stale_cache):
        if with_stale_cache:
            old = self.yesterdays_site.items()
            self.mirror.host.overrides = {r: data for r, data in old if self.random.random() < 0.5}
        self.results.append(self.run(self.follower, "sync"))
        self.mirror.host.overrides = {}
        assert not list(self.follower.content.glob("partners/*/conflict"))

    def fault(self):
        content, overrides = self.mirror.content, self.upstream.host.overrides
        harvests, stored = content / "arxiv/harvests.tsv", sorted(content.glob("synced/*/*.json"))
        kind = self.random.randrange(8)
        if kind == 0:
            overrides.clear()
        elif kind == 1:
            overrides[route_of(self.random.choice(self.pith.papers))] = lambda r: r.answer(500)
        elif kind == 2:
            self.arxiv.replies = [None] * self.random.randrange(3) + [self.arxiv.error("busy")] * 2
        elif kind == 3:
            harvests.unlink(missing_ok=True)
        elif kind == 4 and harvests.exists():
            harvests.write_text(harvests.read_text().replace("\t2026-", "\t2062-"))
        elif kind == 5 and stored:
            self.random.choice(stored).write_bytes(b"")
        elif kind == 6:
            shutil.rmtree(self.mirror.cache, ignore_errors=True)


class Accidents:
    """Each method is an accident, the refusal that it must meet, and what the operator does."""

    def __init__(self, world):
        self.world, self.mirror, self.follower = world, world.mirror, world.follower

    def _signs_nothing(self, *typed):
        before = log_lines(self.mirror)
        self.world.run(self.mirror, *typed, expect=1)
        assert log_lines(self.mirror) == before

    def a_sync_is_killed_after_storing(self):
        self.world.pith.change(self.world.today)
        with patch.object(sync_command, "judge_absences", side_effect=SystemExit(137)):
            self.world.run(self.mirror, "sync", expect=137)
        self.world.publish()

    def a_sync_tool_copies_the_log(self):
        log = self.mirror.content / "history/000000000.jsonl"
        copy = shutil.copy(log, log.with_name("000000000 2.jsonl"))
        self._signs_nothing("sync")
        copy.unlink()

    def the_synced_files_are_lost(self):
        shutil.rmtree(self.mirror.content / "synced")
        self._signs_nothing("history", "seal")
        self.world.run(self.mirror, "restore", self.mirror.host.url, expect=0)

    def the_disk_is_lost_and_the_first_restore_fails(self):
        online = shutil.move(self.mirror.site, self.mirror.folder.with_name("online"))
        for folder in (self.mirror.content, self.mirror.cache):
            shutil.rmtree(folder)
        with file_host(online) as host:
            host.overrides[CHECKPOINT] = lambda request: request.answer(403)
            self.world.run(self.mirror, "restore", host.url, expect=1)
            self._signs_nothing("sync")
            host.overrides.clear()
            self.world.run(self.mirror, "restore", host.url, expect=0)
        self.world.publish()

    def the_checkpoint_gets_crlf_and_the_log_is_lost(self):
        checkpoint = self.mirror.site / CHECKPOINT
        checkpoint.write_bytes(checkpoint.read_bytes().replace(b"\n", b"\r\n"))
        shutil.rmtree(self.mirror.content / "history")
        self._signs_nothing("sync")
        self.world.run(self.mirror, "restore", self.mirror.site, expect=0)

    def the_witness_saved_checkpoint_rots(self):
        [saved] = self.follower.content.glob("partners/*/checkpoint")
        origin, size, root, rest = (whole := saved.read_bytes()).split(b"\n", 3)
        saved.write_bytes(b"\n".join((origin, size, root.swapcase(), rest)))
        assert "damaged" in self.world.run(self.follower, "sync", expect=1).stderr
        build(self.follower)
        assert not list(self.follower.site.glob("mirror/witness/*/conflict"))
        saved.write_bytes(whole)

    def the_witness_is_restored(self):
        build(self.follower)
        witnessed = tree(self.follower.content / "partners")
        shutil.rmtree(self.follower.content)
        self.world.run(self.follower, "restore", self.follower.site, expect=0)
        restored = tree(self.follower.content / "partners")
        assert all(restored[name] == witnessed[name] for name in witnessed if "checkpoint" in name)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.slow
def test_every_paper_arrives_every_finding_is_told_and_the_log_never_forks(mirror, upstream, seed):
    follower = Project(mirror.folder.with_name("follower"))
    with arxiv_service() as arxiv, file_host(mirror.site) as mirror.host:
        world = World(seed, mirror, follower, upstream, arxiv)
        accidents = [name for name in vars(Accidents) if not name.startswith("_")]
        world.random.shuffle(accidents)
        for night in range(BAD_NIGHTS + GOOD_NIGHTS):
            if BAD_NIGHTS - len(accidents) <= night < BAD_NIGHTS:
                world.night(is_bad=False)
                getattr(Accidents(world), accidents[BAD_NIGHTS - 1 - night])()
            world.night(is_bad=night < BAD_NIGHTS)
    assert [(result.returncode, result.stderr) for result in world.results] == [(0, "")] * 3

    for project in (mirror, follower):
        bundles = [document for document in held(project) if "state" in document]
        numbers = {bundle["pith_number"] for bundle in bundles}
        assert {paper.number for paper in world.pith.latest.values()} <= numbers
        standing = list(world.pith.standing_notes(bundles))
        assert {note[:3] for _, note in standing} == {"Ref", "DOI"}
        assert [note for _, note in standing if note not in world.mail[project]] == []
    mirror.run("diff", "content", follower.content)
    for checkpoint in world.published:
        mirror.run("build", "--no-search", "--floor", mirror.write("floor", checkpoint))
    mirror.run("audit", "_site", "--log-key", world.key)


@pytest.mark.parametrize(("seed", "has_log"), [(1, True), (2, True), (3, True), (4, False)])
def test_each_change_is_told_once_from_a_fresh_checkout_each_night(
    upstream, tmp_path, seed, has_log
):
    chance, paper = random.Random(seed), Paper()
    events = oracle.random_events(chance, paper, 24)
    # The paper has no record at first, and its versions get theirs in any order.
    numbered_on = dict(zip((2, 4, 5), chance.sample((1, 2, 3), 3), strict=True))
    mirror, held, lines = None, [], 0
    for night in range(8):
        last, mirror = mirror, Project(tmp_path / str(night))
        if last:
            shutil.copytree(last.content, mirror.content, dirs_exist_ok=True)
        mirror.write("list.txt", paper.arxiv_id)
        mirror.configure(
            f'history.enabled = {str(has_log).lower()}\n[sync]\nsources = ["{upstream.host.url}"]\n'
            'watchlists = ["list.txt"]\nmissing = "wait"'
        )
        earlier, later = events[: 3 * night], events[: 3 * night + 3]
        act_as_pith(upstream, integrity_file(paper, *later))
        if night in numbered_on:
            held.append(replace(paper, version=numbered_on[night]))
            act_as_pith(upstream, SIGNER.bundle(held[-1]))

        mail = mirror.run("sync").stderr
        found = re.findall(r"^  (Finding|Former finding) .*?: (.*) \[version (\d)", mail, re.M)
        told = sorted((label == "Finding", int(version), note) for label, note, version in found)
        assert told == oracle.news(earlier, later), night
        lines += len(told)

        mirror.build()
        standing = oracle.standing(later).values()
        for version in held:
            assert all(payload["note"] in mirror.page(version.suffix) for payload in standing)
        flagged = paper.arxiv_id in mirror.text("browse/findings/index.html")
        assert flagged == bool(held and standing)
        waiting = mirror.report("status")["flagged_without_record"]
        assert waiting == ([paper.arxiv_id] if standing and not held else [])
    assert lines > 8
    mirror.run("audit", "_site")
