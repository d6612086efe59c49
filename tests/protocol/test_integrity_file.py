"""The verdicts on integrity files, by the library, the command and the page `/verify/`."""

import json

import pith_mirror
import pytest

from ..support.cases import PAPER, STRANGER
from ..support.findings import integrity_file, separate
from ..support.hosts import file_host
from ..support.integrity_cases import FINDING, INTEGRITY_CASES
from ..support.signer import SIGNER, encoded


def verdict_of(data, **options):
    return pith_mirror.verify(data, trust_keys=[SIGNER.key_object], **options)


@pytest.mark.parametrize("name", INTEGRITY_CASES)
def test_named_case(name):
    case = INTEGRITY_CASES[name]
    verdict = verdict_of(case.data)
    not_passed = " ".join(check.name for check in verdict.checks if check.outcome != "passed")
    assert (verdict.status, not_passed) == (case.status, case.checks)


def test_an_event_under_a_revoked_key_is_withheld_and_the_others_stand():
    keys = [SIGNER.key_object, STRANGER.key_object]
    data = encoded(integrity_file(PAPER, FINDING, separate(PAPER, 8, signer=STRANGER)))
    verdict = pith_mirror.verify(data, trust_keys=keys, revoked=[STRANGER.fingerprint])
    assert (verdict.status, verdict.key_fingerprint) == ("findings-only", SIGNER.fingerprint)
    assert "revoked key" in verdict.warnings[0]
    revoked = [STRANGER.fingerprint, SIGNER.fingerprint]
    assert pith_mirror.verify(data, trust_keys=keys, revoked=revoked).status == "rejected"


def test_the_command_counts_them_apart_from_records(mirror):
    mirror.write("good.json", INTEGRITY_CASES["one finding"].data)
    mirror.write("bad.json", INTEGRITY_CASES["payload edited"].data)
    assert "1 findings-only" in mirror.run("verify", "good.json").stdout
    report = mirror.report("verify", "good.json", "bad.json", expect=1)
    assert (report["verified"], report["findings_only"], report["rejected"]) == (0, 1, 1)


def test_the_browser_gives_the_same_verdicts_steps_and_warnings(mirror, page):
    mirror.add(SIGNER.bundle())
    mirror.build()
    script = """async ([bytes, keys]) => {
        const { verify } = await import("../static/verifier/verifier.js");
        const { status, checks } = await verify(new Uint8Array(bytes), keys);
        const warning = (check) => (check.outcome === "warning" ? check.detail : "");
        return [status, checks.map((check) => [check.name, check.outcome, warning(check)])];
    }"""
    with file_host(mirror.site) as host:
        page.goto(f"{host.url}verify/")
        for name, case in INTEGRITY_CASES.items():
            checks = [
                [check.name, check.outcome, check.detail if check.outcome == "warning" else ""]
                for check in verdict_of(case.data).checks
            ]
            keys = [SIGNER.key_object["public_key_hex"]]
            assert page.evaluate(script, [list(case.data), keys]) == [case.status, checks], name

        data = INTEGRITY_CASES["one finding"].data
        page.set_input_files("#file", {"name": "integrity.json", "mimeType": "", "buffer": data})
        outcome = page.wait_for_selector("#outcome[data-status]")
        assert outcome.get_attribute("data-status") == "findings-only"
        assert json.loads(data)["events"][0]["payload"]["note"] in outcome.inner_text()
