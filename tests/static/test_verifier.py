import json
import random
import struct

import pytest
from playwright.sync_api import expect

from ..support.cases import CASES, OTHER, REAL_BUNDLE, REAL_RECORD, STRANGER, tampered
from ..support.findings import FINDING_CASES, LISTED, integrity_file, separate, withdrawal
from ..support.hostile import hostile_documents
from ..support.hosts import file_host
from ..support.project import Project
from ..support.signer import SIGNER, Paper, Signer, encoded, integrity_block, suffix_of
from ..support.typed import TYPED

ID = suffix_of(json.loads(REAL_BUNDLE))
TEX = Paper("2401.00003", title=r"On  Schr\"odinger's $\frac{\tau}{2}$ \textit{in situ} at $x")
REVISED = Paper("2401.00004", title="Revised")
DOCUMENTS = [
    *(SIGNER.bundle(TEX), json.loads(REAL_BUNDLE), json.loads(REAL_RECORD), *hostile_documents()),
    SIGNER.bundle(OTHER, events=[SIGNER.created(OTHER)]),
    SIGNER.bundle(
        REVISED,
        [
            SIGNER.snapshot(
                Paper("2401.00004", title="Later"),
                subject_pith_number=REVISED.number,
                created_at="2026-07-05T00:21:31.5Z",
            )
        ],
    ),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("verifier"))
    project.configure(f'trust.revoked = ["{STRANGER.fingerprint}"]')
    project.add(*DOCUMENTS)
    project.build()
    return project


@pytest.fixture
def host(project):
    with file_host(project.site) as host:
        yield host


def outcome(page):
    return page.wait_for_selector("#outcome[data-status]").get_attribute("data-status")


def check_record(page, host, suffix):
    page.goto(f"{host.url}pith/{suffix}/")
    page.click("#check")
    return outcome(page), page.locator("#outcome .failed code").all_inner_texts()


def test_canonical_json_matches_pythons_for_random_numbers_and_keys(page, host):
    rng = random.Random(1)
    floats = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(2000)]
    floats += [rng.random() * 10.0**power for power in range(-9, 25)] + [
        10.0**p for p in range(-9, 25)
    ]
    letters = "aZ9é\x7f\ud7ff\ue000\uffff😀𝒪"
    keys = {"".join(rng.choices(letters, k=rng.randint(0, 3))): 0 for _ in range(300)}
    value = [[x for x in floats if x - x == 0], keys, [rng.getrandbits(n) for n in range(1, 99)]]
    page.goto(host.url + "verify/")
    script = """async (text) => {
        const { canonical, parse } = await import("../static/verifier/canonical.js");
        return canonical(parse(new TextEncoder().encode(text)));
    }"""
    expected = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert page.evaluate(script, json.dumps(value)) == expected


def test_identifiers_are_read_as_python_reads_them(page, host):
    page.goto(host.url + "verify/")
    script = """async (all) => {
        const { parseIdentifier } = await import("../static/lookup/identifiers.js");
        return all.map(parseIdentifier).map((id) => id && (id.prefix
            ? `pith:${id.prefix}` : `arXiv:${id.arxivId}${id.version ? "v" + id.version : ""}`));
    }"""
    assert page.evaluate(script, list(TYPED)) == list(TYPED.values())


def test_the_button_verifies_each_kind_of_record(page, host):
    for document in DOCUMENTS:
        expected = "verified" if "events" in document and "state" in document else "receipt-only"
        assert check_record(page, host, suffix_of(document)) == (expected, [])
    expect(page.locator(".keys")).to_contain_text("8d4b5ee74e4693bcd1df2446408b0d54")
    expect(page.locator("main")).to_contain_text("only as honest as that mirror")


def test_a_chosen_or_dropped_file_is_checked(page, host):
    page.goto(host.url + "verify/")
    page.set_input_files("#file", {"name": "a.json", "mimeType": "", "buffer": REAL_BUNDLE})
    assert outcome(page) == "verified"
    expect(page.locator("#outcome")).to_contain_text("Nvidia Hopper")
    transfer = page.evaluate_handle(
        "(text) => { const t = new DataTransfer(); t.items.add(new File([text], 'b')); return t }",
        CASES["forger under Pith's id and fingerprint"].data.decode(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    expect(page.locator("#outcome")).to_have_attribute("data-status", "rejected")


def test_a_dropped_folder_is_called_a_folder(page, host, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "a.json").write_bytes(REAL_BUNDLE)
    page.goto(host.url + "verify/")
    dragged = {"items": [], "dragOperationsMask": 1}
    dragged["files"] = [str(tmp_path / name) for name in ("a.json", "folder")]
    browser = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": dragged})
    assert outcome(page) == "not-checked"
    expect(page.locator("#outcome section")).to_contain_text(["Bundle verified", "is a folder."])


def choose(page, host, **files):
    page.goto(host.url + "verify/")
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.set_input_files("#file", chosen)
    return outcome(page)


def test_each_file_gets_a_verdict_and_the_worst_stands_for_all(page, host):
    forged = CASES["title edited"].data
    assert choose(page, host, good=REAL_BUNDLE, forged=forged, receipt=REAL_RECORD) == "rejected"
    expect(page.locator("#outcome h2")).to_have_text(["good", "forged", "receipt"])
    expect(page.locator("#outcome .verdict")).to_contain_text(
        ["1 rejected, 1 receipt only, 1 verified", "Bundle verified", "Rejected", "Receipt"]
    )


def listed_findings(page):
    """The first line of each finding, by the name of its file."""
    script = """(sections) => Object.fromEntries(sections.map((section) => [
        section.querySelector("h2").textContent,
        Array.from(section.querySelectorAll(".items p"), (line) => line.textContent),
    ]))"""
    return page.locator("#outcome section").evaluate_all(script)


def test_a_bundles_findings_are_shown_and_none_that_stands_is_green(page, host):
    choose(page, host, **{name: encoded(case.bundle) for name, case in FINDING_CASES.items()})
    shown = listed_findings(page)
    green = page.locator("#outcome section:has(.good) h2").all_inner_texts()
    for name, case in FINDING_CASES.items():
        kinds = sorted(line.partition(",")[0] for line in shown[name])
        assert kinds == ["Finding"] * case.standing + ["Withdrawn finding"] * case.withdrawn, name
        assert all(line.endswith("version 1 · 2026-05-20") for line in shown[name]), name
        assert (name in green) == (not case.standing and not case.warnings), name
    expect(page.locator("#outcome > .verdict")).to_have_class("verdict caution")


def test_a_finding_is_known_by_its_version_and_its_evidence(page, host):
    cases, files = {}, {}

    def case(name, expected, *events, listed=None, in_bundle=False):
        """Each event is its maker and its changes. A record of version 1 is chosen with them."""
        paper = Paper(f"2405.{len(cases):05}", blocks={"integrity": integrity_block(listed)})
        signed = [make(paper, **changes) for make, changes in events]
        files[name] = encoded(SIGNER.bundle(paper, signed[:in_bundle]))
        files[f"{name}, apart"] = encoded(integrity_file(paper, *signed[in_bundle:]))
        cases[name] = expected

    found, withdrawn = (separate, {}), (withdrawal, {})
    second, unnamed = {"paper_version": 2}, {"paper_version": None}
    other = {"evidence_hash": "b" * 64}
    case("two versions", ["1", "2"], found, (separate, second))
    case("one version withdrawn", ["withdrawn 1", "2"], found, (separate, second), withdrawn)
    case("new evidence", ["1", "1"], found, (separate, other))
    case("withdrawn by hash", ["withdrawn 1", "1"], found, (separate, other), withdrawn)
    case("withdrawn by subject", ["withdrawn 1"], found, (withdrawal, other))
    case("withdrawn at once", ["withdrawn 1"], found, (withdrawal, {"day": 10}))
    case("found again", ["1"], found, withdrawn, (separate, {"day": 21}))
    case("no time", ["1"], (separate, {"audited_at": "soon"}), withdrawn)
    case("withdrawn at no time", ["1"], found, (withdrawal, {"audited_at": None}))
    case("only withdrawn", ["withdrawn 1"], withdrawn)
    case("no version", ["every"], (separate, unnamed))
    case("no version, withdrawn here", ["every", "withdrawn 1"], (separate, unnamed), withdrawn)
    case("all withdrawn", ["withdrawn 2"], (separate, second), (withdrawal, unnamed))
    case("in the snapshot too", ["1"], found, listed=[LISTED])
    case("twice in the snapshot", ["1", "1"], found, listed=[LISTED, LISTED | {"note": "Also"}])
    case("the snapshot's withdrawn", ["withdrawn 1"], withdrawn, listed=[LISTED])
    later = LISTED | {"audited_at": "2026-08-01T00:00:00Z"}
    case("the snapshot's is later", ["1"], found, withdrawn, listed=[later])
    earlier = (separate, second | {"day": 1})
    case("the bundle's own", ["withdrawn 1", "2"], (withdrawal, unnamed), earlier, in_bundle=True)

    assert choose(page, host, **files) == "findings-only"
    shown = listed_findings(page)

    def in_short(line):
        version = line.split(" · ")[1].removeprefix("version ").split()[0]
        return f"withdrawn {version}" if line.startswith("Withdrawn") else version

    assert {name: sorted(map(in_short, shown[name])) for name in cases} == {
        name: sorted(expected) for name, expected in cases.items()
    }


def test_a_file_chosen_again_is_checked_again(page, host, tmp_path):
    page.goto(host.url + "verify/")
    for data, status in ((REAL_BUNDLE, "verified"), (CASES["title edited"].data, "rejected")):
        (tmp_path / "same.json").write_bytes(data)
        page.set_input_files("#file", tmp_path / "same.json")
        expect(page.locator("#outcome")).to_have_attribute("data-status", status)
        assert page.input_value("#file") == ""


def test_a_verdict_says_what_lies_behind_it(page, host, project):
    review = tampered(REAL_RECORD, "graph_snapshot.verdict", {"one_line_summary": "Forged"})
    unknown = Signer("new key")
    for data, status, text in (
        (CASES["unknown event type"].data, "verified", "unknown event type 'hologram'"),
        (review, "receipt-only", "All else in the file is unsigned"),
        (encoded(STRANGER.bundle()), "rejected", "The key is revoked"),
        (encoded(STRANGER.record()), "rejected", "The key is revoked"),
        (encoded(unknown.bundle()), "rejected", f"claims the key {unknown.fingerprint}"),
        (CASES["other JSON"].data, "rejected", "neither a Pith bundle"),
        (b'{"paper": "A4", "integrity": "sha512-x"}', "rejected", "neither a Pith bundle"),
    ):
        assert choose(page, host, file=data) == status
        expect(page.locator("#outcome")).to_contain_text(text)
        expect(page.locator("#outcome .good")).to_have_count(0)


def test_a_mirrors_unsigned_files_are_named_and_not_called_forged(page, host, project):
    kinds = {
        f"pith/{ID}/state.json": "state",
        f"api/pith-number/{ID}/events.json": "list of events",
        f"api/pith-number/{ID}/graph.json": "graph snapshot",
        "pith/2402.13499/integrity.json": "integrity report with no signed finding",
        "mirror/index.json": "index",
        "pith-signing-key.json": "public key",
    }
    files = {f"file{n}": (project.site / route).read_bytes() for n, route in enumerate(kinds)}
    assert choose(page, host, **files) == "not-checked"
    expect(page.locator("#outcome section")).to_contain_text(list(kinds.values()))
    expect(page.locator("#outcome section").first).to_contain_text("bundle.json")
    for route, kind in kinds.items():
        printed = project.run("verify", project.site / route, expect=1).stdout
        assert f"{kind}, which is not signed by itself" in printed


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("SubtleCrypto.prototype.importKey = () => Promise.reject(new Error())", "Ed25519"),
        ("SubtleCrypto.prototype.verify = () => Promise.reject(new Error('refused'))", "refused"),
        ("delete Crypto.prototype.subtle", "HTTPS"),
    ],
)
def test_a_browser_that_cannot_check_says_so(page, host, script, message):
    page.add_init_script(script)
    assert check_record(page, host, ID) == ("not-checked", [])
    expect(page.locator("#outcome")).to_contain_text(message)
