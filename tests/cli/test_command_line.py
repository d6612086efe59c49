import contextlib
import json
import os
import pty
import re
import subprocess

import pith_mirror
import pytest

from ..support.cases import CASES, REAL_BUNDLE, with_event
from ..support.corpus import write_corpus
from ..support.project import SAMPLES
from ..support.signer import SIGNER, Signer


def test_verify_reports_the_samples(mirror):
    assert "4 verified, 1 receipt-only, 0 rejected" in mirror.run("verify", SAMPLES).stdout
    report = mirror.report("verify", SAMPLES / "bundle-2402.13499.json")
    [file] = report["files"]
    assert (report["ok"], file["status"], file["warnings"]) == (True, "verified", [])
    assert {"name": "bundle-signature", "outcome": "passed", "detail": ""} in file["checks"]


def test_verify_rejects_a_named_stray_file_and_skips_one_that_it_finds(mirror):
    stray = mirror.write("content/package.json", "{}")
    assert mirror.report("verify", "content")["skipped"][0]["path"] == "content/package.json"
    assert "neither a Pith bundle" in mirror.run("verify", stray, expect=1).stdout
    assert "No such file" in mirror.run("verify", "absent.json", expect=1).stdout


def test_a_pipe_or_a_broken_link_is_rejected_without_hanging(mirror):
    os.mkfifo(mirror.content / "pipe.json")
    (mirror.content / "link.json").symlink_to("nowhere")
    (mirror.content / "loop").symlink_to(".")
    assert mirror.report("verify", "content", expect=1)["rejected"] == 2
    assert len(mirror.build(expect=1)["rejected"]) == 2


def test_trust_key_adds_to_the_pinned_keys(mirror):
    other = Signer("other")
    key = mirror.write("other.json", json.dumps(other.key_object, indent=2).encode("utf-16"))
    mirror.add(other.bundle(), SIGNER.bundle(), json.loads(REAL_BUNDLE))
    assert mirror.report("verify", "content", expect=1)["verified"] == 2
    assert mirror.report("verify", "content", "--trust-key", key, SAMPLES)["verified"] == 7


def test_bundle_text_and_file_names_cannot_drive_the_terminal(mirror):
    mirror.write("content/\x1b[2J\udcff.json", with_event(kind="\x1b]0;owned\x07\u202e"))
    for command in (["verify", "content"], ["build", "--no-search"]):
        result = mirror.run(*command)
        assert "owned" in result.stdout + result.stderr
        assert not re.search("[\x1b\x07\u202e]", result.stdout + result.stderr)


@pytest.mark.parametrize("arguments", ["", "nonsense", "build --jobs 0", "verify", "audit absent"])
def test_wrong_usage_exits_2(mirror, arguments):
    assert mirror.run(*arguments.split(), expect=2).stderr


@pytest.mark.slow
def test_progress_shows_on_a_terminal_and_not_in_a_log(mirror, monkeypatch):
    write_corpus(mirror.content, range(600))
    reading, terminal = pty.openpty()
    options = {"stdout": subprocess.DEVNULL, "env": os.environ | {"TERM": "xterm"}}
    with mirror.start("build", stderr=terminal, **options), open(reading, "rb", 0) as screen:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := screen.read(4096):
                shown += chunk
    assert re.search(rb"Verifying|Rendering", shown)
    # With no patience, even this short build would show its progress on a terminal.
    monkeypatch.setattr("pith_mirror.cli.terminal.BAR_DELAY_SECONDS", 0)
    write_corpus(mirror.folder / "few", range(3))
    few = "--content", "few", "--output", "small", "--base-url", "https://mirror.example"
    assert mirror.run("build", *few).stderr == ""


def test_the_python_api_builds_and_raises_what_it_documents(mirror):
    mirror.add_samples()
    report = pith_mirror.build(mirror.folder, search=False)
    assert (report.verified, report.receipt_only) == (4, 1)
    mirror.write("content/bad.json", CASES["title edited"].data)
    with pytest.raises(pith_mirror.BuildError) as raised:
        pith_mirror.build(mirror.folder)
    assert raised.value.report.rejected[0].reason.startswith("bundle-hash")
    with pytest.raises(pith_mirror.ConfigError):
        pith_mirror.build(mirror.folder, output="")
