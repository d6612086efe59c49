"""What `check` reports of manuscripts and of many files, to people and to GitHub."""

import json
import shutil
import subprocess

import pytest
import yaml

from ..support.field import CLEAN, FLAGGED, checked, numbered
from ..support.findings import integrity_file, separate
from ..support.project import REPOSITORY, tool
from ..support.signer import SIGNER, Paper, integrity_block
from ..support.syncing import act_as_pith, route_of, sync_report
from ..test_manual import blocks

MANUSCRIPT = REPOSITORY / "tests/lists/manuscript"
BIB = "@misc{ref0, eprint={2401.00003}}\n@misc{ref1, eprint={2401.00002}}\n@book{ref2, year=1}\n"


@pytest.fixture
def check(mirror, upstream):
    act_as_pith(upstream, *map(SIGNER.bundle, (CLEAN, FLAGGED, checked(6, "advisory"))))

    def run(*arguments, **options):
        return mirror.run("check", "--from", upstream.host.url, *arguments, **options)

    return run


def test_a_manuscript_is_checked_and_watched_for_what_it_cites(mirror, upstream, check):
    shutil.copytree(MANUSCRIPT, mirror.folder / "paper")
    critical = {"integrity": integrity_block([{"severity": "critical"}])}
    cited, dropped = Paper("1810.04805", title="Three"), Paper("1107.1489", blocks=critical)
    act_as_pith(upstream, SIGNER.bundle(cited), SIGNER.bundle(dropped))
    for name, keys in json.loads((MANUSCRIPT / "expected.json").read_text()).items():
        entries = json.loads(check(f"paper/{name}", "--json").stdout)["entries"]
        assert [entry["key"] for entry in entries] == keys
        places = [(entry["listed_in"], entry["file"], entry["line"]) for entry in entries[2:]]
        assert places == [
            (f"paper/{name}", *p) for p in [("paper/lab.bib", 3), ("paper/extra.bib", 1)]
        ]

    mirror.configure(f'[sync]\nsources = ["{upstream.host.url}"]\nwatchlists = ["paper/main.tex"]')
    assert sync_report(mirror, expect=1)["changes"] == {cited.suffix: "added"}

    mirror.write("paper/sections/related.tex", "\\cite{third}\n\\cite{thrid}")
    report = json.loads(check("paper/main.tex", "--json", expect=1).stdout)
    assert [report["entries"][-1][name] for name in ("key", "status")] == ["thrid", "failed"]
    assert [failure["item"] for failure in report["failures"]] == ["paper/sections/related.tex:2"]


def test_a_bbl_that_hides_most_ids_gets_advice(mirror, check):
    mirror.write("main.bbl", r"\bibitem{a} arXiv:2401.00002 \bibitem{b} B. \bibitem{c} C.")
    assert "2 of its 3 entries show no arXiv id" in check("main.bbl").stderr
    mirror.write("main.bbl", r"\bibitem{a} arXiv:2401.00002 \bibitem{b} B.")
    assert check("main.bbl").stderr == ""


def test_every_entry_of_every_file_is_counted_and_each_paper_is_fetched_once(
    mirror, upstream, check
):
    files = [mirror.write(f"{name}.bib", BIB).name for name in "abc"]
    entries = json.loads(check(*files, "a.bib", "2401.00002", "--json", expect=1).stdout)["entries"]
    assert [(entry["file"], entry["line"]) for entry in entries] == [
        *((file, line) for file in files for line in (1, 2, 3)),
        (None, None),
    ]
    assert upstream.host.requests.count(route_of(FLAGGED)) == 1
    sections = check(*files, expect=1).stdout.split("== ")[1:]
    assert [section.partition("\n")[0] for section in sections] == [*files, "In all"]
    assert "  b.bib:1\n\nPith has a record or a finding for 2 of 3 entries:\n" in sections[1]
    assert sections[3].startswith(
        "In all\nPith has a record or a finding for 6 of 9 entries:\n"
        "     3 flagged or corrected\n     3 clean\n     3 without an identifier\n"
    )


def test_a_key_can_be_ignored_in_one_file_alone(mirror, check):
    files = [mirror.write(f"{name}.bib", BIB).name for name in "ab"]
    report = json.loads(check(*files, "--ignore", "a.bib:ref0", "--json", expect=1).stdout)
    assert [entry["file"] for entry in report["entries"] if entry["ignored"]] == ["a.bib"]
    check(*files, "--ignore", "ref0")


def test_github_is_told_the_lines_of_flagged_entries(mirror, check, monkeypatch):
    more = "@misc{100%, eprint={2401.00006}}\n@misc{read, eprint={2401.00003}}"
    mirror.write("a,b/refs.bib", BIB + more)
    typed = "a,b/refs.bib", "--ignore", "read", "--json"
    assert check(*typed, expect=1).stderr == ""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(mirror.folder.parent))
    error, warning = check(*typed, expect=1).stderr.splitlines()
    file = f"file={mirror.folder.name}/a%2Cb/refs.bib"
    assert error.startswith(f"::error {file},line=1,title=Pith::ref0: Paper 3%0A  Finding (")
    assert warning.startswith(f"::warning {file},line=4,title=Pith::100%25: Paper 6%0A")


def test_no_text_becomes_a_command_in_githubs_log(mirror, upstream, check, monkeypatch):
    note = "###[error]Forged\n::stop-commands::x"
    findings = [{"severity": "critical", "note": note}]
    paper = numbered(7, title="##[group]", blocks={"integrity": integrity_block(findings)})
    act_as_pith(upstream, SIGNER.bundle(paper))
    mirror.write("refs.bib", "@misc{::error::key, eprint={2401.00007}}")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    as_text, as_json = check("refs.bib", expect=1), check("refs.bib", "--json", expect=1)
    for result in (as_text, as_json):
        lines = (result.stdout + result.stderr).splitlines()
        assert not any("##[" in line for line in lines)
        [command] = [line for line in lines if line.lstrip().startswith("::")]
        assert command.startswith("::error file=refs.bib,")
    assert json.loads(as_json.stdout)["entries"][0]["findings"][0]["note"] == note


GUIDES_BIB = """@misc{hopper, title={Benchmarking the Hopper GPU}, eprint={2402.13499}}
@misc{attention, title={Attention Is All You Need}, eprint={2208.11174}}
@misc{luo2024, title={A study of signed things}, eprint={2401.00001}}
@misc{bounds, title={Bounds on small things}, eprint={2401.00002v1}}
@misc{survey, eprint={2401.00003}}
@misc{bert, eprint={1810.04805}}
@book{handbook, title={A handbook}}
@misc{uncited, eprint={1107.1489}}
"""


def test_the_guide_shows_a_real_report_and_its_workflow_gives_it(mirror):
    clean = {"integrity": integrity_block([])}
    first, second = (
        Paper("2401.00002", version, "Bounds on small things", blocks=clean) for version in (1, 2)
    )
    correction = SIGNER.event(second, "correction", {"statement": "Theorem 2 needs n > 3."})
    mirror.add_samples()
    mirror.add(SIGNER.bundle(), integrity_file(Paper(), separate(Paper())))
    mirror.add(SIGNER.bundle(first), SIGNER.bundle(second, [correction]))
    mirror.add(SIGNER.bundle(Paper("2401.00003", blocks=clean)))
    mirror.configure('sync.sources = ["content"]')
    mirror.write("refs.bib", GUIDES_BIB)
    cited = r"\cite{hopper,attention,luo2024,bounds,survey,bert,handbook}"
    mirror.write("main.tex", cited + r"\bibliography{refs}")
    [workflow] = blocks("docs/guides/checking-a-manuscript.md", "yaml")
    command = yaml.safe_load(workflow)["jobs"]["check"]["steps"][-1]["run"].split()
    assert [mirror.run(*command[1:], expect=1).stdout] == blocks(
        "docs/guides/checking-a-manuscript.md", "text"
    )


def test_the_guides_workflow_passes_actionlint(tmp_path):
    (path := tmp_path / "check.yml").write_text(
        *blocks("docs/guides/checking-a-manuscript.md", "yaml")
    )
    result = subprocess.run([tool("actionlint"), path], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
