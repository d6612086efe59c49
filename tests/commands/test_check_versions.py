"""`check` looks at every version of a cited paper, and at whether it is the right paper."""

from collections import Counter

import pytest

from ..support.field import checked, numbered
from ..support.findings import integrity_file, separate, withdrawal
from ..support.signer import SIGNER, encoded
from ..support.syncing import act_as_pith, offer, route_of

CORRECTION = {"statement": "A sign was wrong."}
# Paper 1 is flagged only in the second of three versions, and paper 2 is corrected in its second.
FIRST, SECOND, THIRD = checked(1), checked(1, "critical", version=2), checked(1, version=3)
CORRECTED = checked(2, version=2)
# Of paper 3 there is only a second version. Paper 4 has separate findings.
LATE, NUMBERED = checked(3, "advisory", version=2), checked(4, version=2)
DOCUMENTS = (
    *map(SIGNER.bundle, (FIRST, SECOND, THIRD, checked(2), LATE, NUMBERED)),
    SIGNER.bundle(CORRECTED, [SIGNER.event(CORRECTED, "correction", CORRECTION)]),
    integrity_file(
        NUMBERED,
        separate(numbered(4), ref=1),
        separate(numbered(4, version=3), ref=3),
        separate(numbered(4, version=4), ref=4),
        withdrawal(numbered(4, version=4), ref=4),
    ),
)
# For each item: its status, its other versions with a word on them, and whether `any` refuses it.
EXPECTED = {
    "2401.00001v1": ("clean", [2], True),
    "2401.00001v2": ("findings", [], True),
    "2401.00001v3": ("clean", [2], False),
    "2401.00001": ("clean", [2], True),
    FIRST.number: ("clean", [2], True),
    THIRD.suffix[:8]: ("clean", [2], False),
    "2401.00002v1": ("clean", [2], True),
    "2401.00003v1": ("absent", [2], True),
    "2401.00004v1": ("findings", [3], True),
    "2401.00004v2": ("clean", [1, 3], True),
    "2401.00004v4": ("absent", [1, 3], False),
}


@pytest.fixture(params=["pith", "mirror", "site", "folder"])
def source(request, upstream):
    if request.param == "pith":
        act_as_pith(upstream, *DOCUMENTS)
    elif request.param == "folder":
        upstream.add(*DOCUMENTS)
    else:
        offer(upstream, *DOCUMENTS)
    return {"site": upstream.site, "folder": upstream.content}.get(request.param, upstream.host.url)


def summary(entry):
    return entry["status"], [other["version"] for other in entry["other_versions"]]


def test_each_way_of_citing_is_told_of_the_other_versions(mirror, source):
    report = mirror.report("check", *EXPECTED, "--from", source, expect=1)
    entries = {entry["key"]: entry for entry in report["entries"]}
    assert {key: summary(entry) for key, entry in entries.items()} == {
        key: (status, others) for key, (status, others, _) in EXPECTED.items()
    }
    finding = {"severity": "critical", "detector": "doi_compliance", "note": "A note."}
    finding |= {"version": 2, "ref_index": 0, "excerpt": None}
    assert [entries[key]["other_versions"] for key in ("2401.00001v1", "2401.00002v1")] == [
        [{"version": 2, "findings": [finding], "corrections": []}],
        [{"version": 2, "findings": [], "corrections": [CORRECTION]}],
    ]
    assert report["failures"] == []


def test_one_item_alone_brings_the_other_versions(mirror, source):
    for item in (THIRD.number, "2401.00001v1", "2401.00001"):
        [entry] = mirror.report("check", item, "--from", source)["entries"]
        assert summary(entry) == ("clean", [2])


def test_fail_on_any_counts_later_versions_or_with_no_version_all(mirror, upstream):
    upstream.add(*DOCUMENTS)
    typed = "check", *EXPECTED, "--from", upstream.content, "--fail-on", "any"
    refused = [key for key, (*_, is_refused) in EXPECTED.items() if is_refused]
    mirror.run(*typed, *(f"--ignore={key}" for key in refused))
    for kept in refused:
        mirror.run(*typed, *(f"--ignore={key}" for key in refused if key != kept), expect=1)


def test_the_report_does_not_call_such_an_entry_clean_or_absent(mirror, upstream):
    upstream.add(*DOCUMENTS)
    printed = mirror.run("check", "2401.00002v1", "2401.00003v1", "--from", upstream.content).stdout
    assert "  In version 2:\n    Correction: A sign was wrong.\n" in printed
    assert "2401.00003v1: no source has the record of v1" in printed
    assert printed.endswith(
        "for 2 of 2 entries:\n"
        "     2 flagged or corrected only in another version: 2401.00002v1, 2401.00003v1\n"
    )
    alone = mirror.report("check", "2401.00003v1", "--from", upstream.content, expect=1)
    assert "in the version that is cited" in alone["error"]


def test_nothing_is_asked_twice_however_often_a_paper_is_named(mirror, upstream):
    act_as_pith(upstream, *DOCUMENTS)
    mirror.run("check", *EXPECTED, "--from", upstream.host.url, expect=1)
    asked = Counter(route for route in upstream.host.requests if "resolved/" not in route)
    assert set(asked.values()) == {1}
    assert sum(route.endswith("bundle.json") for route in asked) == 7


def test_a_later_version_that_cannot_be_read_fails_the_run(mirror, upstream):
    act_as_pith(upstream, *DOCUMENTS)
    upstream.host.overrides[route_of(SECOND)] = lambda request: request.answer(403)
    report = mirror.report("check", "2401.00001v1", "--from", upstream.host.url, expect=1)
    assert [failure["item"] for failure in report["failures"]] == ["arXiv:2401.00001v2"]


def test_a_resolver_that_ignores_the_version_is_no_failure(mirror, upstream):
    act_as_pith(upstream, SIGNER.bundle(THIRD))
    for version in (1, 2):
        route = f"api/pith-number/resolve?arxiv=2401.00001v{version}&json=true"
        upstream.host.overrides[route] = encoded({"pith_number": THIRD.number})
    [entry] = mirror.report("check", "2401.00001", "--from", upstream.host.url)["entries"]
    assert summary(entry) == ("clean", [])


def test_an_entry_whose_id_names_another_paper_shows_both_titles_and_passes(mirror):
    titles = "Benchmarking the Hopper GPU", "Dissecting tensor cores"
    mirror.add(*(SIGNER.bundle(checked(1, title=t, version=n)) for n, t in enumerate(titles, 1)))
    mirror.write(
        "refs.bib",
        "@misc{wrong, title={Attention Is All You {Need}}, eprint={2401.00001}}\n"
        "@misc{renamed, title={A Benchmark of {H}opper}, eprint={2401.00001}}\n"
        "@misc{untitled, eprint={2401.00001}}",
    )
    typed = "check", "refs.bib", "--from", "content", "--fail-on", "any"
    entries = mirror.report(*typed)["entries"]
    assert [entry["title_differs"] for entry in entries] == [True, False, False]
    assert mirror.run(*typed).stdout.startswith(
        "wrong: Dissecting tensor cores\n"
        "  The entry has another title, so check its id: Attention Is All You Need\n"
    )
