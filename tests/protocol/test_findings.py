import random

import pytest
from pith_mirror.protocol.findings import changes_between, findings_of
from pith_mirror.protocol.keys import Key, Keyring
from pith_mirror.protocol.verify import examine

from ..support import finding_oracle as oracle
from ..support.findings import FINDING_CASES, LISTED, integrity_file, separate, withdrawal
from ..support.hosts import file_host
from ..support.project import REPOSITORY
from ..support.signer import SIGNER, Paper, encoded, integrity_block

KEYRING = Keyring([Key.from_object(SIGNER.key_object)])
PAPER = Paper()


@pytest.mark.parametrize("name", FINDING_CASES)
def test_each_finding_counts_once_and_stands_unless_rescinded(name):
    case = FINDING_CASES[name]
    bundle = examine(encoded(case.bundle), KEYRING)
    findings = findings_of([(1, bundle.merged)], ())
    withdrawn = sum(finding.withdrawn for finding in findings)
    warnings = [warning for warning in bundle.verdict.warnings if warning.startswith("events")]
    assert (len(findings) - withdrawn, withdrawn, len(warnings)) == case[1:]
    if "payload" in name:
        assert bundle.verdict.replayed


def verified(*events):
    return examine(encoded(integrity_file(PAPER, *events)), KEYRING).events if events else []


def test_each_change_is_what_an_oracle_says_in_any_order_of_arrival():
    kinds = set()
    for seed in range(150):
        chance = random.Random(seed)
        events = oracle.random_events(chance, PAPER, 12)
        signed, count = verified(*events), 0
        while count < len(events):
            start, count = count, count + chance.randint(1, 4)
            shuffled = chance.sample(signed[:count], len(signed[:count]))
            changes = changes_between(findings_of((), signed[:start]), findings_of((), shuffled))
            told = sorted((kind == "finding-added", f.version, f.note) for kind, f in changes)
            assert told == oracle.news(events[:start], events[:count]), seed
            kinds.update(change.kind for change in changes)
    assert kinds == {"finding-added", "finding-withdrawn"}


@pytest.mark.parametrize("version", [1, None])
def test_the_event_of_a_finding_that_a_snapshot_lists_is_no_news(version):
    paper = Paper(blocks={"integrity": integrity_block([LISTED])})
    held = [(1, examine(encoded(SIGNER.bundle(paper)), KEYRING).merged)]
    [finding] = are = findings_of(
        held, verified(separate(PAPER, paper_version=version, snippet="x"))
    )
    assert (finding.excerpt, finding.is_separate) == ("x", False)
    assert changes_between(findings_of(held, ()), are) == []


def test_a_finding_whose_time_cannot_be_read_stands():
    events = verified(separate(PAPER, audited_at="in May"), withdrawal(PAPER))
    assert [finding.withdrawn for finding in findings_of((), events)] == [False]


def test_the_browser_lets_the_same_findings_stand(page):
    script = """async ([files, key]) => {
        const { verify } = await import("./verifier/verifier.js");
        const { findingsOf } = await import("./verifier/findings.js");
        const standing = async (text) => {
            const verdict = await verify(new TextEncoder().encode(text), [key]);
            const findings = findingsOf(verdict).filter(({ withdrawal }) => !withdrawal);
            return findings.map(({ body }) => body.get("note")).sort();
        };
        return Promise.all(files.map(standing));
    }"""
    papers = [oracle.random_events(random.Random(seed), PAPER, 12) for seed in range(40)]
    files = [encoded(integrity_file(PAPER, *events)).decode() for events in papers]
    with file_host(REPOSITORY / "static") as host:
        page.goto(host.url + "icon.svg")
        found = page.evaluate(script, [files, SIGNER.key_object["public_key_hex"]])
    assert found == [
        sorted(p["note"] for p in oracle.standing(events).values()) for events in papers
    ]
