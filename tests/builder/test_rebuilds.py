import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import markupsafe
import pith_mirror
import pytest
from pith_mirror.builder import update
from pith_mirror.catalog import queries, scan
from pith_mirror.catalog.queries import Catalog
from pith_mirror.catalog.scan import VERIFYING_CODE
from pith_mirror.commands import build as build_command
from pith_mirror.format import index
from pith_mirror.format.log.notes import LogKey
from pith_mirror.history.keys import KEY_VARIABLE
from pith_mirror.history.tables import HISTORY_CODE
from pith_mirror.site.families import changes as change_pages
from pith_mirror.site.families import lookup, search
from pith_mirror.site.inputs import RENDERING_CODE
from pith_mirror.site.views import paging
from pith_mirror.system import workers

from ..support.arxiv import snapshot_line
from ..support.cases import OTHER, PAPER, STRANGER
from ..support.corpus import document, paper, write_corpus
from ..support.findings import integrity_file, separate, withdrawal
from ..support.history import seal
from ..support.project import (
    BASE_URL,
    REPOSITORY,
    Project,
    modification_times,
    tree,
)
from ..support.signer import SIGNER, Paper, encoded, suffix_of


def clean_build(project, **options):
    """The same inputs, built with no cache into a new folder."""
    folder = project.folder.with_name("clean")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns("_site", ".pith-cache"))
    pith_mirror.build(folder, jobs=1, **options)
    return folder / "_site"


def rewritten(site, before):
    now = modification_times(site)
    return {path.relative_to(site).as_posix() for path in now if before.get(path) != now[path]}


def test_a_rebuild_verifies_and_writes_only_what_changed(mirror):
    write_corpus(mirror.content, range(30))
    mirror.run("build")
    before = modification_times(mirror.site)
    idle = mirror.report("build")
    assert (idle["files_verified"], idle["files_written"]) == (0, 0)
    assert modification_times(mirror.site) == before

    [added] = mirror.add(SIGNER.bundle())
    report = mirror.report("build")
    written = rewritten(mirror.site, before)
    assert (report["files_verified"], report["files_written"]) == (1, len(written))
    assert all(
        PAPER.suffix in name or PAPER.arxiv_id in name
        for name in written
        if "pith/" in name and "resolve" not in name
    )
    times = modification_times(mirror.site)
    assert times[mirror.site / "mirror/index.json"] == max(times.values())

    shutil.rmtree(mirror.cache)
    added.rename(added.with_name("renamed.json"))
    mirror.run("build")
    assert rewritten(mirror.site, times) == set()


def test_only_the_units_that_a_change_touches_are_rendered(mirror, monkeypatch):
    rendered = []
    real = update._render_units

    def recording(families, tree, units):
        rendered.extend(units)
        return real(families, tree, units)

    def units_of_a_build():
        rendered.clear()
        pith_mirror.build(mirror.folder, jobs=1)
        return {unit.family: [u.name for u in rendered if u[0] == unit[0]] for unit in rendered}

    monkeypatch.setattr(update, "_render_units", recording)
    write_corpus(mirror.content, range(10))
    units_of_a_build()
    mirror.add(SIGNER.bundle())
    units = units_of_a_build()
    assert (units["records"], units["short_links"]) == ([PAPER.arxiv_id], [PAPER.suffix[:8]])
    category = "browse/category/cs.dc/"
    assert units["listings"] == ["browse/", category, f"{category}2024/", "browse/year/2024/"]
    mirror.add(SIGNER.bundle(built_at="2027-01-01T00:00:00Z"))
    units = units_of_a_build()
    assert units["records"] == [PAPER.arxiv_id]
    assert not {"search", "listings", "lookup", "short_links", "pages"} & set(units)
    mirror.write("static/style.css", "")
    assert not {"records", "listings", "search", "mirror_index"} & set(units_of_a_build())
    mirror.add(SIGNER.bundle(Paper(authors="Author C"), built_at="2028-01-01T00:00:00Z"))
    assert "search" in units_of_a_build()


def test_a_file_swapped_between_the_passes_is_not_published(mirror, monkeypatch):
    [file] = mirror.add(SIGNER.bundle())
    real = build_command.load_theme
    swap = encoded(STRANGER.bundle())
    monkeypatch.setattr(
        build_command, "load_theme", lambda *a: (file.write_bytes(swap), real(*a))[1]
    )
    with pytest.raises(pith_mirror.BuildError, match="changed after it was verified"):
        pith_mirror.build(mirror.folder, search=False)
    assert tree(mirror.site) == {}


@pytest.mark.slow
def test_new_code_verifies_or_renders_again_only_if_it_could_change_the_result(mirror, tmp_path):
    package = tmp_path / "installed" / "pith_mirror"
    for name, folder in (("generator", ""), ("templates", "templates"), ("static", "static")):
        shutil.copytree(REPOSITORY / name, package / folder)
    shutil.copytree(Path(markupsafe.__file__).parent, package.with_name("markupsafe"))
    environment = os.environ | {"PYTHONPATH": str(package.parent), "PYTHONDONTWRITEBYTECODE": ""}
    mirror.add(SIGNER.bundle())

    def build_after_editing(name):
        with (package / name).open("a") as file:
            file.write("# The next release\n")
        before = modification_times(mirror.cache)
        report = json.loads(mirror.run("build", "--json", env=environment).stdout)
        return report["files_verified"], modification_times(mirror.cache) != before

    build_after_editing("version.py")
    assert build_after_editing("cli/run.py") == (0, False)
    assert build_after_editing("site/views/common.py") == (0, True)
    assert build_after_editing("../markupsafe/__init__.py") == (0, True)
    assert build_after_editing("protocol/verify.py") == (1, True)


@pytest.mark.parametrize(
    ("module", "covered"),
    [
        ("catalog.scan", VERIFYING_CODE),
        ("history.tables", VERIFYING_CODE + HISTORY_CODE),
        ("commands.build", VERIFYING_CODE + RENDERING_CODE),
    ],
)
def test_the_cache_knows_all_the_code_that_its_contents_depend_on(module, covered):
    script = f"import sys, pith_mirror.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    parts = {name.split(".")[1] for name in loaded if name.startswith("pith_mirror.")}
    # What these read is an input with a checksum of its own.
    inputs = {"config", "errors", "lists", "system", "version"}
    assert parts - inputs <= {part.removesuffix(".py").partition("/")[0] for part in covered}
    commands = {name for name in loaded if name.startswith("pith_mirror.commands.")}
    assert commands <= {"pith_mirror.commands.build"}


@pytest.mark.slow
def test_the_number_of_jobs_changes_nothing(mirror):
    write_corpus(mirror.content, range(230), varied=True)
    mirror.build("--jobs", 3, "--base-url", BASE_URL, env=None)
    assert tree(mirror.site) == tree(clean_build(mirror, search=False, base_url=BASE_URL))


def test_a_cache_from_another_content_or_output_folder_does_no_harm(mirror, tmp_path):
    mirror.add(SIGNER.bundle())
    mirror.write("content/pages/about.md", "# About")
    mirror.write("other/1.json", encoded(SIGNER.bundle(OTHER)))
    mirror.build("--content", "other", "--output", "second")
    mirror.write("second/about/index.html", "theirs")
    mirror.build()
    mirror.build("--content", "other", "--output", "second")
    assert (mirror.folder / "second/about/index.html").read_text() == "theirs"

    mirror.build()
    intruder = Project(tmp_path / "intruder")
    intruder.add(SIGNER.bundle(), SIGNER.bundle(OTHER))
    intruder.build("--output", mirror.site)
    mirror.build()
    assert tree(mirror.site) == tree(clean_build(mirror, search=False))


MAX_CHANGES, JOURNAL_REVISIONS = 8, 5


class Changes:
    """Each method is one thing that may happen between two builds."""

    def __init__(self, project, rng):
        self.project, self.rng, self.settings = project, rng, {"history.strict": "false"}
        project.configure("history.strict = false")

    def _pick(self, folder, pattern):
        found = sorted(path for path in folder.rglob(pattern) if path.is_file())
        return self.rng.choice(found) if found else self.project.write("unused", "")

    def _toggle_setting(self, name, value):
        if self.settings.pop(name, None) is None:
            self.settings[name] = value
        keys = '["key.json", "second.json"]' if self.settings.get("#second") else '["key.json"]'
        lines = [f"{name} = {value}" for name, value in self.settings.items()]
        self.project.write("mirror.toml", "\n".join([f"trust.keys = {keys}", *lines]))

    def _toggle_file(self, name, text):
        if (path := self.project.folder / name).exists() and self.rng.random() < 0.6:
            path.unlink()
        else:
            self.project.write(name, f"{text} {self.rng.random()}")

    def add_record(self):
        self.project.add(document(self.rng.randrange(14), varied=True))

    def add_version(self):
        subject = paper(self.rng.randrange(3))
        subject.version = self.rng.randrange(4, 7)
        self.project.add(self.rng.choice((SIGNER, STRANGER)).bundle(subject))

    def add_edition(self):
        built_at = f"{self.rng.randrange(2027, 2040)}-01-01T00:00:00Z"
        subject = paper(self.rng.randrange(3))
        subject.authors = f"Author {self.rng.randrange(3)}"
        self.project.add(SIGNER.bundle(subject, built_at=built_at))

    def add_correction(self):
        subject = paper(self.rng.randrange(3))
        correction = SIGNER.event(subject, "correction", {"statement": str(self.rng.random())})
        built_at = f"{self.rng.randrange(2027, 2040)}-01-01T00:00:00Z"
        self.project.add(SIGNER.bundle(subject, [correction], built_at=built_at))

    def add_separate_finding(self):
        subject, signer = paper(self.rng.randrange(3)), self.rng.choice((SIGNER, SIGNER, STRANGER))
        event = self.rng.choice((separate, separate, withdrawal))(
            subject,
            self.rng.randrange(2),
            signer=signer,
            paper_version=self.rng.choice((subject.version, 5, None)),
        )
        self.project.add(integrity_file(subject, event))

    def metadata(self):
        numbers = self.rng.sample(range(5), self.rng.randrange(3))
        doi = f"10.1000/{self.rng.randrange(3)}"
        lines = (snapshot_line(paper(number), doi=doi) for number in numbers)
        self.project.write("content/arxiv/mine.jsonl", "".join(lines))

    def seal(self):
        # It refuses while a file is broken, which is one more thing that may happen.
        with suppress(pith_mirror.MirrorError):
            seal(self.project, prune_limit=100)

    def add_many(self):
        write_corpus(self.project.content, self.rng.sample(range(14, 60), MAX_CHANGES + 1))

    def scan_often(self):
        for _ in range(JOURNAL_REVISIONS + 1):
            self.add_edition()
            list(pith_mirror.list_records(self.project.folder))

    def remove_file(self):
        self._pick(self.project.content, "*.json").unlink()

    def break_file(self):
        self._pick(self.project.content, "*.json").write_text("{")

    def page(self):
        self._toggle_file(f"content/pages/{self.rng.choice(('a', 'b/c', 'index'))}.md", "# Page")

    def template(self):
        self._toggle_file(f"templates/{self.rng.choice(('_honesty', 'short'))}.html", "Text")

    def static(self):
        self._toggle_file(f"static/{self.rng.choice(('style.css', 'fonts/a.txt'))}", "Text")

    def setting(self):
        choices = {
            "name": '"Renamed"',
            "base_url": f'"{BASE_URL}"',
            "profile": '"lean"',
            "search": "false",
            "collection": '[{name = "Recent", years = ["2020-2030"]}]',
            "denylist": f'["{paper(1).arxiv_id}", "{suffix_of(document(2))}"]',
        }
        self._toggle_setting(*self.rng.choice(list(choices.items())))

    def key(self):
        revocation = "trust.revoked", f'["{STRANGER.fingerprint}"]'
        self._toggle_setting(*self.rng.choice((("#second", "true"), revocation)))

    def lose_cache(self):
        shutil.rmtree(self.project.cache, ignore_errors=True)

    def corrupt_cache(self):
        path = self._pick(self.project.cache, "*.s*")
        data = path.read_bytes()
        path.write_bytes(self.rng.choice((data[:999], b"junk", data.replace(b"uthor", b"uxxor"))))

    def damage_site(self):
        self._pick(self.project.site, "index.html").write_text("defaced")
        self._pick(self.project.site, "bundle.json").unlink()


@pytest.fixture
def crossed(monkeypatch):
    """Makes every threshold small enough for a few records, and counts those that are passed."""
    for module, name, value in (
        (build_command, "FEW_RECORDS", 0),
        (update, "RECORDS_PER_BATCH", 4),
        (paging, "PAGE_SIZE", 2),
        (lookup, "SHARD_SIZE", 4),
        (search, "SMALL_SEGMENT", 4),
        (change_pages, "LATEST", 3),
        (change_pages, "ENTRIES_A_PAGE", 5),
        (index, "prefix_length", lambda records: int(records > 12)),
        (queries, "MAX_CHANGES", MAX_CHANGES),
        (scan, "JOURNAL_REVISIONS", JOURNAL_REVISIONS),
    ):
        monkeypatch.setattr(module, name, value)
    counts, changes_since, forked = Counter(), Catalog.changes_since, workers._forked

    def counting_changes(catalog, since):
        found, now = changes_since(catalog, since), catalog.revision
        if found is None and since and since.origin == now.origin:
            counts["journal" if now.number - since.number > JOURNAL_REVISIONS else "changes"] += 1
        return found

    def counting_forks():
        counts["jobs"] += 1
        return forked()

    monkeypatch.setattr(Catalog, "changes_since", counting_changes)
    monkeypatch.setattr(workers, "_forked", counting_forks)
    return counts


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_after_any_changes_a_rebuild_equals_a_clean_build(mirror, monkeypatch, crossed, seed):
    rng = random.Random(seed)
    monkeypatch.setenv(KEY_VARIABLE, LogKey("mirror.example/log", bytes(32)).private_text())
    mirror.write("second.json", encoded(STRANGER.key_object))
    mirror.write("content/anchor.txt", encoded(SIGNER.bundle()))
    write_corpus(mirror.content, range(4))
    changes = Changes(mirror, rng)
    names = [name for name in vars(Changes) if not name.startswith("_")]
    names += ["setting", "seal", "add_separate_finding"] * 2
    rng.shuffle(names)
    # The first three go alone, so that nothing else makes every unit due.
    steps = [("seal",), ("add_many",), ("scan_often",), *((n, rng.choice(names)) for n in names)]
    for step in steps:
        for name in step:
            getattr(changes, name)()
        pith_mirror.build(mirror.folder, keep_going=True, jobs=rng.choice((1, 2)))
        site = tree(mirror.site)
        assert site == tree(clean_build(mirror, keep_going=True)), step
        crossed["page"] += any("/page-2/" in path for path in site)
        crossed["shard"] += len(mirror.json("mirror/index.json")["shards"]) > 1
        crossed["segment"] += sum(path.endswith("/head.json") for path in site) > 1
        crossed["log"] += "mirror/log/checkpoint" in site
        crossed["findings"] += any(path.endswith("/findings.json") for path in site)
    expected = {"jobs", "page", "shard", "segment", "log", "changes", "journal", "findings"}
    assert set(+crossed) == expected


def test_records_too_large_to_render_ahead_give_the_same_site(mirror, monkeypatch):
    write_corpus(mirror.content, range(6))
    mirror.run("build")
    monkeypatch.setattr(update, "BYTES_AHEAD", 30_000)
    assert tree(clean_build(mirror)) == tree(mirror.site)
