"""The log's key, its checkpoints, and the audit that holds a mirror to them."""

import base64
import shutil

import pytest
from pith_mirror.errors import ConfigError, MirrorError
from pith_mirror.format.log.notes import LogKey

from ..support.history import (
    ORIGIN,
    PAPERS,
    add_key,
    audit_log,
    build,
    corrected,
    seal,
    synthetic_lines,
)
from ..support.project import Project, git, modification_times, tree
from ..support.signer import SIGNER

KEY, STRANGER = LogKey(ORIGIN, b"1" * 32), LogKey(ORIGIN, b"2" * 32)
VERIFIER = str(KEY.verifier)
LOG_FILE = "content/history/000000000.jsonl"


@pytest.fixture
def signed(mirror):
    """Four records, sealed and built, with the checkpoint saved as an auditor would."""
    mirror.write("log.key", KEY.private_text())
    mirror.configure('history.key = "log.key"')
    mirror.paths = mirror.add(*map(SIGNER.bundle, PAPERS[:4]))
    seal(mirror)
    build(mirror)
    mirror.saved = mirror.write("saved", (mirror.site / "mirror/log/checkpoint").read_bytes())
    return mirror


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def problems(mirror, key=VERIFIER):
    return [fault.problem for fault in audit_log(mirror, key, since=mirror.saved)]


def test_keygen_prints_only_the_verifier_key_and_keeps_the_other_from_git(mirror):
    git(mirror.folder, "init")
    name = "keys/my [log].key"
    done = mirror.run("history", "keygen", name, "--origin", ORIGIN)
    origin, key_id, public = done.stdout.removesuffix("\n").split("+", 2)
    assert (origin, len(key_id), len(base64.b64decode(public))) == (ORIGIN, 8, 33)
    private = (mirror.folder / name).read_text()
    assert private.strip()[-40:] not in done.stdout + done.stderr
    assert (mirror.folder / name).stat().st_mode & 0o777 == 0o600
    git(mirror.folder, "add", "-A")
    assert git(mirror.folder, "ls-files").split() == ["key.json", "mirror.toml"]
    assert "exists" in mirror.run("history", "keygen", name, "--origin", "a", expect=2).stderr
    assert (mirror.folder / name).read_text() == private
    git(mirror.folder, "--literal-pathspecs", "add", "--force", name)
    mirror.configure(f'history.key = "{name}"')
    with pytest.raises(ConfigError, match="tracked by git"):
        seal(mirror)


@pytest.mark.parametrize("name", ["content/log.key", "_site/log.key", "static/log.key"])
def test_a_key_may_not_lie_where_it_would_be_published(mirror, name):
    mirror.run("history", "keygen", name, "--origin", ORIGIN, expect=2)
    assert not (mirror.folder / name).exists()
    mirror.write(name, KEY.private_text())
    mirror.configure(f'history.key = "{name}"')
    for command in (seal, build):
        with pytest.raises(ConfigError, match="must not lie in"):
            command(mirror)


@pytest.mark.parametrize(
    "text", ["", VERIFIER, KEY.private_text()[:-1], KEY.private_text().replace("mirror", "m")]
)
def test_an_unusable_key_records_nothing_and_is_never_shown(mirror, text):
    mirror.write("log.key", text)
    mirror.configure('history.key = "log.key"')
    mirror.add(SIGNER.bundle())
    with pytest.raises(ConfigError, match=r"log\.key is not usable") as refusal:
        seal(mirror)
    assert KEY.private_text()[-30:-5] not in str(refusal.value)
    assert not (mirror.content / "history").exists()


def test_the_key_can_come_from_the_environment_and_a_build_needs_none(signed, monkeypatch):
    (signed.folder / "log.key").unlink()
    assert not any("ahead" in note for note in build(signed).notes)
    signed.configure()
    signed.add(corrected(PAPERS[0]))
    assert any("ahead of the signed log" in note for note in build(signed).notes)
    monkeypatch.setenv("PITH_MIRROR_LOG_KEY", "")
    assert "not signed" in signed.run("history", "seal").stderr
    assert any("ahead of the signed log" in note for note in build(signed).notes)
    assert (signed.site / "mirror/log/checkpoint").read_bytes() == signed.saved.read_bytes()
    assert not (signed.site / "mirror/log/tile/entries/000.p/5").exists()
    monkeypatch.setenv("PITH_MIRROR_LOG_KEY", f" {KEY.private_text()}\r\n")
    assert seal(signed) == []
    assert not any("ahead" in note for note in build(signed).notes)
    assert problems(signed) == []


DAMAGE = {
    "edited": lambda m: edit(m.folder / LOG_FILE, b'"at":"2', b'"at":"1'),
    "cut": lambda m: m.write(LOG_FILE, (m.folder / LOG_FILE).read_bytes()[:-50]),
    "gone": lambda m: (m.folder / LOG_FILE).unlink(),
    "preceded": lambda m: m.write("content/history/0.jsonl", synthetic_lines(0, 1)),
    "no checkpoint": lambda m: m.write("content/history/checkpoint", "<<<<<<< HEAD\n"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_history_that_does_not_extend_its_checkpoint_is_neither_signed_nor_built(signed, damage):
    DAMAGE[damage](signed)
    before = tree(signed.content), tree(signed.site)
    for command in (seal, build):
        with pytest.raises(MirrorError, match="history/checkpoint: "):
            command(signed)
    assert (tree(signed.content), tree(signed.site)) == before
    signed.configure('history.key = "log.key"\nhistory.strict = false')
    assert any("history/checkpoint: " in note for note in build(signed, keep_going=True).notes)
    assert (signed.site / "mirror/log/checkpoint").read_bytes() == signed.saved.read_bytes()


def test_another_key_signs_only_once_the_old_checkpoint_is_deleted(signed):
    signed.write("log.key", STRANGER.private_text())
    with pytest.raises(ConfigError, match="was not signed by the key"):
        seal(signed)
    (signed.content / "history/checkpoint").unlink()
    seal(signed)
    build(signed)
    assert audit_log(signed, str(STRANGER.verifier)) == []
    assert problems(signed) == [f"not signed by {VERIFIER}"]


def test_a_checkpoint_that_the_saved_verifier_key_does_not_verify_is_never_published(signed):
    assert (signed.content / "history/verifier").read_text() == f"{VERIFIER}\n"
    note = signed.saved.read_bytes()
    signed.write("content/history/checkpoint", note[:-10] + note[-10:-2][::-1] + note[-2:])
    assert "its signature is damaged" in signed.run("build", expect=1).stderr
    signed.configure('history.key = "log.key"\nhistory.strict = false')
    build(signed, keep_going=True)
    assert (signed.site / "mirror/log/checkpoint").read_bytes() == note
    signed.run("clean")
    build(signed, keep_going=True)
    assert not (signed.site / "mirror/log").exists()


@pytest.mark.parametrize("text", ["", VERIFIER[:-1], str(STRANGER.verifier)])
def test_a_wrong_verifier_file_stops_a_build_until_a_seal_mends_it(signed, text):
    signed.write("content/history/verifier", text)
    signed.run("build", expect=1)
    assert seal(signed) == []
    build(signed)
    assert VERIFIER in signed.text("status/index.html")


def test_the_status_page_says_whether_the_log_is_signed(signed, tmp_path):
    (signed.content / "history/verifier").unlink()
    build(signed)
    page = signed.text("status/index.html")
    assert "The log is signed" in page
    assert signed.saved.read_text().strip() in page
    assert "Verifier key" not in page
    (unsigned := Project(tmp_path / "unsigned")).add(SIGNER.bundle())
    seal(unsigned)
    build(unsigned)
    assert "The log is not signed" in unsigned.text("status/index.html")


def test_line_ends_from_git_and_an_editor_change_no_leaf(signed):
    site = tree(signed.site)
    for path in (*(signed.content / "history").iterdir(), signed.saved, signed.folder / "log.key"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    times = modification_times(signed.content)
    assert (seal(signed), modification_times(signed.content)) == ([], times)
    shutil.rmtree(signed.cache)
    build(signed)
    assert tree(signed.site) == site
    signed.add(corrected(PAPERS[0]))
    seal(signed)
    build(signed)
    assert problems(signed) == []


def test_a_partial_tile_stays_for_each_signed_size_until_it_is_full(signed):
    def tiles_at(start, stop):
        signed.write(f"content/history/{start:09}.jsonl", synthetic_lines(start, stop))
        seal(signed)
        build(signed)
        return sorted(tree(signed.site / "mirror/log/tile"))

    assert tiles_at(4, 7) == ["0/000.p/4", "0/000.p/7", "entries/000.p/4", "entries/000.p/7"]
    assert tiles_at(7, 256) == ["0/000", "1/000.p/1", "entries/000"]
    assert [name for name in tiles_at(256, 513) if ".p" in name] == [
        "0/002.p/1",
        "1/000.p/1",
        "1/000.p/2",
        "entries/002.p/1",
    ]


def test_audit_finds_each_change_that_was_not_sealed(signed):
    signed.configure('history.key = "log.key"\nhistory.strict = false')
    signed.paths[0].unlink()
    signed.add(corrected(PAPERS[1]), SIGNER.bundle(PAPERS[4]))
    build(signed)
    assert sorted(problems(signed)) == [
        "the signed log holds another edition of arXiv:2401.00002v1",
        "the signed log holds arXiv:2401.00001v1, and the site does not",
        "the site holds arXiv:2401.00005v1, and the signed log does not",
    ]
    seal(signed)
    build(signed)
    assert problems(signed) == []


@pytest.mark.parametrize(
    ("added", "problem"), [(0, "shrank from 4"), (1, "does not begin"), (3, "does not begin")]
)
def test_only_a_saved_checkpoint_shows_a_rewritten_history(signed, added, problem):
    signed.paths[0].unlink()
    signed.add(*map(SIGNER.bundle, PAPERS[4 : 4 + added]))
    shutil.rmtree(signed.content / "history")
    signed.run("clean")
    seal(signed)
    build(signed)
    assert audit_log(signed, VERIFIER) == []
    [found] = problems(signed)
    assert problem in found


@pytest.mark.parametrize(
    ("route", "change", "problem"),
    [
        ("checkpoint", lambda data: data.replace(b"\n4\n", b"\n3\n"), "not signed by"),
        ("checkpoint", lambda data: b"<html>", "is not an origin"),
        ("checkpoint", lambda data: b"\xff", "decode"),
        ("checkpoint", None, "missing"),
        ("tile/0/000.p/4", lambda data: data[::-1], "does not hold the hashes"),
        ("tile/0/000.p/4", None, "missing"),
        ("tile/entries/000.p/4", lambda data: data.replace(b'"at":"2', b'"at":"1'), "root hash"),
        ("tile/entries/000.p/4", lambda data: data[:-1], "exactly 4 entries"),
        ("tile/entries/000.p/4", lambda data: data + b"\0\0", "exactly 4 entries"),
        ("tile/entries/000.p/4", lambda data: data.replace(b"added", b"other"), "not a list"),
    ],
)
def test_audit_finds_a_doctored_file_of_the_log(signed, route, change, problem):
    path = signed.site / "mirror/log" / route
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    [found] = problems(signed)
    assert problem in found


def test_a_witness_may_add_its_signature(signed):
    witness = LogKey("witness.example", b"3" * 32).sign(4, b"0" * 32).splitlines(keepends=True)[-1]
    signed.write("_site/mirror/log/checkpoint", signed.saved.read_bytes() + witness)
    assert problems(signed) == []


def test_an_auditor_is_told_of_a_wrong_key_or_checkpoint(signed):
    def refusal(key, *more):
        return signed.run("audit", "_site", "--log-key", key, *more, expect=2).stderr

    for typed in (KEY.private_text(), VERIFIER[:-1], VERIFIER.replace("log", "gol"), "log.key"):
        assert "--log-key is not usable" in refusal(typed)
    assert "was not signed by" in refusal(STRANGER.verifier, "--since", signed.saved)
    assert "is not a checkpoint" in refusal(VERIFIER, "--since", "mirror.toml")


def test_a_note_is_read_as_c2sp_says(signed):
    def with_lines(*lines):
        signed.write("_site/mirror/log/checkpoint", signed.saved.read_bytes() + b"".join(lines))
        return problems(signed)

    large = base64.b64encode(b"s" * 4631)
    assert with_lines(*(b"\xe2\x80\x94 w%d %b\n" % (n, large) for n in range(15))) == []
    [bad] = with_lines(KEY.sign(99, b"0" * 32).splitlines(keepends=True)[-1])
    assert "not signed by" in bad
    [control] = with_lines(b"\xe2\x80\x94 w\x01 %b\n" % large)
    assert "control character" in control


def test_the_full_tile_serves_where_a_partial_one_has_gone(signed):
    signed.write("content/history/000000099.jsonl", synthetic_lines(0, 300))
    seal(signed)
    build(signed)
    assert not list(signed.site.glob("mirror/log/tile/*/000.p/*"))[1:]
    signed.write("_site/mirror/log/checkpoint", signed.saved.read_bytes())
    assert problems(signed) == []


def test_an_empty_mirror_has_a_log_that_can_be_audited(tmp_path):
    key = add_key(mirror := Project(tmp_path))
    seal(mirror)
    build(mirror)
    assert audit_log(mirror, key) == []
