"""What the manual of each release documented still works."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pith_mirror
import pytest

from .support.cases import CASES, OTHER, PAPER, STRANGER, TWINS
from .support.corpus import reviewed
from .support.findings import integrity_file, separate
from .support.history import FINDING, add_key, corrected, with_findings
from .support.project import BASE_URL, REPOSITORY, SAMPLES, Project, tree
from .support.released import RELEASED, RELEASES, released_json
from .support.signer import SIGNER, Paper, encoded

ARGUMENTS = {
    "sync": ["--from", SAMPLES],
    "verify": [SAMPLES],
    "build": [],
    "audit": ["_site"],
    "diff": ["_site", "content"],
    "history": [],
    "history seal": [],
    "status": [],
    "restore": ["_site"],
    "check": ["2402.13499", "--from", SAMPLES],
}
# Names that a later release might want for itself, and that 1.0 left to the operator.
PAGES = ("about", "changes", "collections", "feed", "findings", "history", "log", "search-index")
LOADED_BY_TEMPLATES = (
    "check-file.js check-record.js not-found.js resolve.js search.js icon.svg record.css style.css"
).split()
COLOURS_AND_FONTS = (
    "paper panel rule ink soft accent good caution bad good-wash caution-wash bad-wash "
    "serif sans mono"
).split()


@pytest.mark.parametrize("release", RELEASES)
def test_its_settings_still_build(mirror, release):
    shutil.copy(RELEASED / release / "mirror.toml", mirror.folder)
    mirror.write("watchlist.txt", "1803.04014")
    mirror.add_samples()
    assert mirror.build()["records"] == 5


def test_every_command_and_flag_is_still_there(mirror):
    for command, flags in released_json(RELEASES[-1], "flags.json").items():
        offered = re.findall(r"--[a-z-]+", mirror.run(command, "--help").stdout)
        assert set(flags.split()) <= set(offered), command


def test_the_json_fields_columns_and_python_names_of_each_release_are_still_there(mirror):
    found = {
        command: mirror.report(*command.split(), *arguments)
        for command, arguments in ARGUMENTS.items()
    }
    found["python"] = [name for name in pith_mirror.__all__ if hasattr(pith_mirror, name)]
    found["list"] = json.loads(mirror.run("list", "--format", "jsonl").stdout.splitlines()[0])
    found["check entry"] = found["check"]["entries"][0]
    mirror.run("export", "all.sqlite")
    for release in RELEASES:
        promised = released_json(release, "interface.json")
        with closing(sqlite3.connect(mirror.folder / "all.sqlite")) as db:
            for table, columns in promised.pop("export", {}).items():
                assert set(columns) <= {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
        for subject, names in promised.items():
            assert set(names) <= set(found[subject]), (release, subject)


def fields(value, path=""):
    """Every field of a JSON document at any depth, with the type of its value."""
    if isinstance(value, dict):
        return {f for key, item in value.items() for f in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}:list"} | {f for item in value for f in fields(item, f"{path}[]")}
    return {f"{path}:{type(value).__name__}"}


def fill_and_build(project, profile="full"):
    """Build a site with every kind of route. Return the verifier key of its log."""
    collection = '[[collection]]\nname = "All"\ncategories = ["cs"]'
    key = add_key(project, f'base_url = "{BASE_URL}"\nprofile = "{profile}"\n{collection}')
    project.add(
        corrected(with_findings(PAPER, FINDING)),
        SIGNER.bundle(more=[SIGNER.event(PAPER, "author_attestation", {"statement": "Mine"})]),
        SIGNER.record(OTHER),
        integrity_file(OTHER, separate(OTHER)),
        reviewed(Paper("2401.00003"), lambda: "A statement."),
    )
    project.run("history", "seal")
    project.run("build")
    return key


def reports(upstream, folder):
    """Yield a name and a JSON document, for runs that fill the nested fields of each report."""
    key, url, copy = fill_and_build(upstream), upstream.host.url, Project(folder)
    for route in ("mirror/index.json", "mirror/shards/*", "pith-*.json", "browse/**/papers.json"):
        for path in upstream.site.glob(route):
            yield route, json.loads(path.read_bytes())
    for route in ("pith/2401.00001/integrity.json", f"pith/{OTHER.arxiv_id}/findings.json"):
        yield route, upstream.json(route)

    papers = PAPER.arxiv_id, OTHER.arxiv_id, "2401.09999"
    yield "check", copy.report("check", *papers, "--from", url, expect=1)
    yield "check", copy.report("check", *papers, "--from", "absent", expect=1)
    yield "audit", copy.report("audit", url, "--log-key", key)
    yield "audit", copy.report("audit", "absent", expect=2)
    yield "restore", copy.report("restore", url, "--log-key", key)
    shutil.rmtree(copy.content / "history")
    copy.run("history", "keygen", "own.key", "--origin", "witness.example/log")
    copy.configure(f'history.key = "own.key"\n[[partner]]\nurl = "{url}"\nlog_key = "{key}"')
    yield "history seal", copy.report("history", "seal")
    copy.write("peer/newer.json", encoded(corrected(Paper("2401.00003"))))
    copy.write("peer/new.json", encoded(SIGNER.bundle(TWINS[0])))
    yield "diff", copy.report("diff", "content", "peer", expect=1)
    copy.write("peer/forged.json", encoded(STRANGER.bundle(TWINS[1])))
    yield "sync", copy.report("sync", "--from", "peer", expect=1)
    yield "history", copy.report("history")

    copy.write("content/warned.json", CASES["wrong year"].data)
    copy.write("content/other.json", "{}")
    yield "build", copy.build()
    copy.add(STRANGER.bundle(TWINS[1]))
    yield "verify", copy.report("verify", "content", expect=1)
    yield "status", copy.report("status", expect=1)
    copy.configure(f'denylist = ["{TWINS[0].number}"]')
    yield "build", copy.build(expect=1)
    (copy.site / f"pith/{PAPER.suffix}/state.json").unlink()
    yield "audit", copy.report("audit", "_site", expect=1)


def test_every_nested_json_field_keeps_its_name_and_type(upstream, tmp_path):
    lost = {name: set(found) for name, found in released_json("1.3", "fields.json").items()}
    for name, document in reports(upstream, tmp_path / "copy"):
        lost[name] -= fields(document)
    assert {name: missing for name, missing in lost.items() if missing} == {}


@pytest.mark.parametrize("profile", ["full", "lean"])
def test_every_route_is_still_there(mirror, profile):
    fill_and_build(mirror, profile)
    assert set(released_json("1.3", "routes.json")[profile]) <= set(tree(mirror.site))


def test_the_addresses_that_were_left_to_the_operator_still_are(mirror):
    for name in PAGES:
        mirror.write(f"content/pages/{name}.md", f"# The page called {name}")
    fill_and_build(mirror)
    for name in PAGES:
        assert f"The page called {name}</h1>" in mirror.text(f"{name}/index.html")


def test_the_files_ids_and_variables_that_themes_use_are_still_there(mirror):
    mirror.add(SIGNER.bundle())
    mirror.run("build")
    assert set(LOADED_BY_TEMPLATES) <= set(tree(mirror.site / "static"))
    variables = re.findall(r"--([a-z-]+):", mirror.text("static/style.css"))
    assert set(COLOURS_AND_FONTS) <= set(variables)
    for route, ids in {
        f"pith/{PAPER.suffix}": {"check", "outcome", "bibtex"},
        "verify": {"file", "outcome"},
        "search": {"q", "results"},
        "resolve": {"q"},
    }.items():
        assert ids <= set(re.findall(r' id="(\w+)"', mirror.text(f"{route}/index.html")))


def test_the_documented_names_of_a_template_keep_their_values(mirror):
    paper = Paper(title=r"On $\tau$")
    values = {
        "site.name, site.description, site.profile": "Ours Kept full",
        "site.contact, site.contact_url": "a@mirror.example mailto:a@mirror.example",
        "site.base_url, site.version": f"{BASE_URL} {pith_mirror.__version__}",
        "site.keys | length > 0, site.revoked | length": "True 0",
        "site.pages[0].label, site.pages[0].route, 'logo.svg' in site.static": "About about/ True",
        "root, route": f"../../ pith/{paper.suffix}/",
        "routes.BROWSE, routes.page('ID')": "browse/ pith/ID/",
        "part('_mine.html', word='given'), record.title.text": "given On τ",
        "'<math' in record.title.html, record.shown_abstract.text.text": f"True {paper.abstract}",
    }
    shown = "".join(f"<p>{{{{ [{names}] | join(' ') }}}}</p>" for names in values)
    template = (REPOSITORY / "templates/record.html").read_text(encoding="utf-8")
    main = "{% block main %}"
    mirror.write("templates/record.html", template.replace(main, main + shown))
    mirror.write("templates/_mine.html", "{{ word }}")
    mirror.write("static/logo.svg", "<svg/>")
    mirror.write("content/pages/about.md", "# About")
    mirror.configure('name = "Ours"\ndescription = "Kept"\ncontact = "a@mirror.example"')
    mirror.add(SIGNER.bundle(paper))
    mirror.build("--base-url", BASE_URL)
    for expected in values.values():
        assert f"<p>{expected}</p>" in mirror.page(paper.suffix)


def test_copies_of_the_frame_the_header_and_the_footer_still_build(mirror):
    names = "base.html", "_masthead.html", "_colophon.html"
    for name in names:
        copied = (RELEASED / "1.3/templates" / name).read_text(encoding="utf-8")
        mirror.write(f"templates/{name}", f"{copied}<!-- Our {name} -->")
    key = fill_and_build(mirror)
    for name in names:
        assert f"<!-- Our {name} -->" in mirror.page(PAPER.suffix)
    assert mirror.report("audit", "_site", "--log-key", key)["pages_checked"] == 3
