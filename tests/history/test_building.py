"""The history on the site, and what it does to a build."""

import random
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from pith_mirror.commands.build import Options, build_site
from pith_mirror.config.project import load_config
from pith_mirror.errors import MirrorError
from pith_mirror.site.families.records import Records
from pith_mirror.system.progress import Progress

from ..support.history import (
    FINDING,
    LATER,
    PAPERS,
    add_key,
    build,
    corrected,
    log_lines,
    seal,
    synthetic_lines,
    with_findings,
)
from ..support.project import BASE_URL, Project, tree
from ..support.signer import SIGNER, Signer, encoded

ONLINE = f'base_url = "{BASE_URL}"\n'
LENIENT = "history.strict = false\n"
STRICT = "history.strict = true\n"


def feed(mirror):
    entries = ElementTree.parse(mirror.site / "mirror/changes.xml").findall("{*}entry")
    return [entry.findtext("{*}title") for entry in entries]


def test_a_finding_stays_in_the_feed_and_on_the_page_behind_many_other_changes(mirror):
    paper = replace(PAPERS[0], title="Less <script>x</script> & more")
    mirror.configure(ONLINE)
    mirror.add(SIGNER.bundle(paper))
    seal(mirror)
    mirror.add(corrected(with_findings(paper, FINDING)))
    seal(mirror)
    build(mirror)
    happenings = "New finding, correction", "Added"
    assert feed(mirror) == [f"{happening}: {paper.title}" for happening in happenings]
    mirror.write("content/history/000000002.jsonl", synthetic_lines(2, 600))
    build(mirror)
    assert feed(mirror)[-1] == f"New finding, correction: {paper.title}"
    page = mirror.text("status/changes/index.html")
    assert "Less &lt;script&gt;" in page
    assert "the mirror's own word" in page
    pages = [mirror.text(f"status/changes/{n}/index.html") for n in (1, 2, 3)]
    assert [page.count("recorded ") for page in pages] == [250, 250, 100]


@pytest.mark.parametrize("is_sealed", [True, False])
def test_a_record_that_was_taken_down_shows_no_title(mirror, is_sealed):
    mirror.configure(ONLINE)
    mirror.add(*map(SIGNER.bundle, PAPERS[2:4]))
    seal(mirror)
    mirror.write("content/history/000000002.jsonl", synthetic_lines(2, 49))
    mirror.add(corrected(PAPERS[2]), corrected(PAPERS[3]))
    seal(mirror)
    build(mirror)
    assert PAPERS[2].title in mirror.text("status/changes/1/index.html")
    mirror.configure(f'{ONLINE}{STRICT}denylist = ["{PAPERS[2].arxiv_id}"]')
    if is_sealed:
        seal(mirror)
    build(mirror)
    everything = b"".join(filter(None, [*tree(mirror.site).values(), *log_lines(mirror)]))
    assert PAPERS[2].title.encode() not in everything
    assert "Correction: arXiv:2401.00003v1" in feed(mirror)


def test_a_new_entry_renders_its_own_record_and_no_other(mirror, monkeypatch):
    add_key(mirror, ONLINE)
    mirror.add(*map(SIGNER.bundle, PAPERS))
    seal(mirror)
    mirror.add(corrected(PAPERS[0]))
    build(mirror)
    rendered, render = [], Records.render
    monkeypatch.setattr(Records, "render", lambda f, unit: rendered.append(unit) or render(f, unit))
    seal(mirror)
    build(mirror)
    assert rendered == [PAPERS[0].arxiv_id]
    for path in (mirror.content / "history").iterdir():
        path.touch()
    assert (build(mirror).files_written, rendered) == (0, [PAPERS[0].arxiv_id])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_any_rebuild_equals_a_clean_build(mirror, tmp_path, seed):
    choose, history = random.Random(seed).choice, mirror.content / "history"
    add_key(mirror, ONLINE + LENIENT)
    mirror.add(*map(SIGNER.bundle, PAPERS[:3]))
    seal(mirror)
    shutil.copytree(history, first := tmp_path / "first")

    def grow():
        size = len(log_lines(mirror))
        lines = synthetic_lines(size, size + choose([1, 47, 250]))
        mirror.write(f"content/history/{size:09}.jsonl", lines)

    def go_back():
        shutil.rmtree(history)
        shutil.copytree(first, history)
        (mirror.site / "mirror/log/checkpoint").unlink(missing_ok=True)  # It would be a floor.

    def drop():
        if len(files := sorted(mirror.content.glob("*.json"))) > 1:
            choose(files).unlink()

    steps = [
        lambda: mirror.add(choose([SIGNER.bundle, SIGNER.record, corrected])(choose(PAPERS[:5]))),
        lambda: seal(mirror, prune_limit=100),
        grow,
        drop,
    ]
    for number in range(10):
        for _ in range(3):
            choose([go_back, *steps * 3])()
        build(mirror)
        clean = Project(tmp_path / str(number))
        shutil.copy(mirror.folder / "mirror.toml", clean.folder)
        shutil.copytree(mirror.content, clean.content, dirs_exist_ok=True)
        # The advice after a loss names each project's own folders.
        notes = [[note.partition(" To get")[0] for note in build(p).notes] for p in (clean, mirror)]
        assert notes[0] == notes[1]
        assert tree(mirror.site) == tree(clean.site), number


@pytest.fixture
def checkout(mirror):
    """Sealed, and with no site or cache."""
    mirror.configure(STRICT)
    mirror.paths = mirror.add(*map(SIGNER.bundle, PAPERS[:3]), corrected(PAPERS[0]))
    seal(mirror)
    shutil.rmtree(mirror.cache)
    return mirror


@pytest.mark.parametrize(("lost", "fate"), [(1, "gone"), (3, "older")])
def test_strict_keeps_a_loss_offline_until_it_is_sealed(checkout, lost, fate):
    checkout.paths[lost].unlink()
    error = checkout.build("--keep-going", expect=1)["error"]
    assert f"is {fate}" in error
    assert "history seal" in error
    assert not checkout.site.exists()
    preview = build_site(
        load_config(checkout.folder), Options(search=False, preview=True), Progress()
    )
    assert any(f"is {fate}" in note for note in preview.notes)
    checkout.configure(LENIENT)
    assert any(f"is {fate}" in note for note in build(checkout).notes)
    checkout.configure(STRICT)
    seal(checkout)
    assert not any("history" in note for note in build(checkout).notes)


def test_strict_blocks_no_takedown_addition_or_update(checkout):
    other = Signer("other")
    checkout.write("other.json", encoded(other.key_object))
    checkout.configure(f'{STRICT}trust.pith_keys = ["other.json"]')
    checkout.add(other.bundle(PAPERS[5]), other.bundle(PAPERS[2], built_at=LATER))
    seal(checkout)
    checkout.paths[1].unlink()
    checkout.add(SIGNER.bundle(PAPERS[4]), corrected(PAPERS[0], "2028-01-01T00:00:00Z"))
    revoked = f'trust.revoked = ["{other.fingerprint}"]'
    checkout.configure(f'{STRICT}denylist = ["{PAPERS[1].arxiv_id}"]\n{revoked}')
    assert build(checkout).records == 3


def test_a_stranger_file_in_the_folder_stops_only_a_strict_build(mirror):
    mirror.configure(LENIENT)
    mirror.write("content/history/notes.jsonl", '{"note": "mine"}\n')
    mirror.write("content/history/bundle.json", encoded(SIGNER.bundle()))
    report = build(mirror)
    assert report.records == 1
    assert any("notes.jsonl: line 1" in note for note in report.notes)
    mirror.configure(STRICT)
    with pytest.raises(MirrorError, match=r"notes\.jsonl: line 1"):
        build(mirror)
