"""A paper's integrity findings as one list, and how two such lists differ.

Findings come from the snapshots and the `pith.integrity.v1` events of the paper's bundles, and from
the separate events that Pith signs apart from any bundle. A finding is known by its version and its
`evidence_hash`. A snapshot's has no hash, and is known by its subject. static/verifier/findings.js
has the same rules.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from .canonical import JsonObject, digest
from .documents import at, instant, list_at, text_at
from .merge import Merged

Integrity = Literal["not-checked", "clean", "findings"]
ChangeKind = Literal["finding-added", "finding-withdrawn", "finding-unlisted"]
# A version of a paper, with the events of a bundle of it.
HeldVersion = tuple[int, Merged]

SEVERITIES = ("critical", "advisory", "informational")

_LOCATORS = ("ref_index", "detected_doi", "detected_arxiv_id")


class Finding(NamedTuple):
    """A problem that one of Pith's detectors reported in a paper. `body` is Pith's own object."""

    body: Any
    # None if it names no version, and so bears on all of them.
    version: int | None
    # In a spelling that sorts as time does, or "" if it cannot be read.
    time: str
    # No bundle that is held has it.
    is_separate: bool = False
    withdrawn: bool = False
    # The time of the last withdrawal, even if the finding was issued again after that.
    withdrawn_at: str = ""

    @property
    def severity(self) -> str:
        return text_at(self.body, "severity")

    @property
    def gravity(self) -> int:
        """A number that is highest for a critical finding."""
        return -SEVERITIES.index(self.severity) if self.severity in SEVERITIES else -len(SEVERITIES)

    @property
    def evidence_hash(self) -> str:
        return text_at(self.body, "evidence_hash")

    @property
    def subject(self) -> str:
        """A hash of what it is about: its detector, its type and the reference or note it names."""
        locators = [at(self.body, name) for name in _LOCATORS]
        if all(locator is None for locator in locators):
            locators = [at(self.body, "note")]
        return digest([at(self.body, "detector"), at(self.body, "finding_type"), *locators])[:32]

    @property
    def ref_index(self) -> int | None:
        """The number of the reference that it is about."""
        index = at(self.body, "ref_index")
        return index if type(index) is int and abs(index) < 2**63 else None

    @property
    def excerpt(self) -> str:
        """The reference as the paper printed it."""
        return text_at(self.body, "snippet") or text_at(self.body, "evidence", "raw_excerpt")

    @property
    def note(self) -> str:
        """Pith's note or, where it gives none, the finding's type and what was detected."""
        kind = text_at(self.body, "finding_type").replace("_", " ")
        detected = text_at(self.body, "detected_doi") or text_at(self.body, "detected_arxiv_id")
        return text_at(self.body, "note") or ": ".join(filter(None, (kind, detected)))

    def bears_on(self, version: int) -> bool:
        return self.version in (None, version)

    def listed_under(self, held: Collection[int]) -> int:
        """Return the held version that answers for it: its own, or else the latest."""
        return self.version if self.version and self.version in held else max(held)

    def is_listed_under(self, version: int, held: Collection[int]) -> bool:
        """Tell whether a held version answers for it. All do for one that names no version."""
        return not self.version or self.listed_under(held) == version


class FindingChange(NamedTuple):
    """A finding that came, was withdrawn, or is no longer listed."""

    kind: ChangeKind
    finding: Finding


class SeparateEvent(NamedTuple):
    """A finding or a withdrawal of which Pith signed only the payload, as a mirror keeps it."""

    event_type: str
    payload: JsonObject
    payload_sha256: str
    signature_b64: str
    # That of the key which verified it.
    public_key_fingerprint: str

    @property
    def version(self) -> int | None:
        """The version of the paper that it is about, or None for every version."""
        return self.payload.get("paper_version")

    @property
    def audited_at(self) -> str:
        """The signed time, in a spelling that sorts as time does."""
        return instant(self.payload.get("audited_at"))


class _Statement(NamedTuple):
    """One entry of a snapshot's list, or one event."""

    said: Finding
    is_superseded: bool = False
    # How many earlier entries of the same list have its subject. Each is a finding of its own.
    repeat: int = 0


def in_fixed_order(events: Iterable[SeparateEvent]) -> list[SeparateEvent]:
    """Return separate events from the oldest on, in an order that depends on nothing unsigned."""
    return sorted(
        events,
        key=lambda e: (e.audited_at, _rescinds(e.payload), e.payload_sha256, e.signature_b64),
    )


def findings_of(held: Iterable[HeldVersion], separate: Iterable[SeparateEvent]) -> list[Finding]:
    """Return each finding of a paper once, withdrawn or not, by version and then by time."""
    statements = list(_statements(held, separate))
    threads = _threads([one for one in statements if not one.said.withdrawn])
    withdrawals = [one.said for one in statements if one.said.withdrawn and not one.is_superseded]
    by_name: dict[str, list[int]] = defaultdict(list)
    for number, thread in enumerate(threads):
        for name in {name for one in thread for name in (one.said.evidence_hash, one.said.subject)}:
            by_name[name].append(number)
    by_name.pop("", None)

    findings, withdrawn_at = [], dict[int, str]()
    current = [[one.said for one in thread if not one.is_superseded] for thread in threads]
    for withdrawal in sorted(withdrawals, key=_in_time):
        with_hash, with_subject = (
            [n for n in by_name[name] if withdrawal.version in (None, _version_of(threads[n]))]
            for name in (withdrawal.evidence_hash, withdrawal.subject)
        )
        withdrawn_at |= dict.fromkeys(ended := with_hash or with_subject, withdrawal.time)
        if not any(current[number] for number in ended):
            findings.append(withdrawal._replace(withdrawn_at=withdrawal.time))
    findings += [
        _finding(said, _version_of(threads[number]), withdrawn_at.get(number, ""))
        for number, said in enumerate(current)
        if said
    ]
    return sorted(findings, key=lambda f: (f.version or 0, f.time, f.ref_index or 0, _in_time(f)))


def every_wording(held: Iterable[HeldVersion], separate: Iterable[SeparateEvent]) -> list[Finding]:
    """Return all that Pith has ever said in these files, each statement as a finding of its own."""
    return [statement.said for statement in _statements(held, separate)]


def changes_between(
    were: Sequence[Finding], are: Sequence[Finding], completed: Collection[str] = ()
) -> list[FindingChange]:
    """Return the news in a paper's list of findings. A new severity counts as a new finding.

    One that is gone counts as withdrawn only if its detector is among those that have `completed`.
    """
    changes = []
    for old, new in _pairs(were, are):
        stood = old if old and not old.withdrawn else None
        if new and not new.withdrawn:
            if not stood or stood.severity != new.severity:
                changes.append(FindingChange("finding-added", new))
        elif stood and (new or text_at(stood.body, "detector") in completed):
            changes.append(FindingChange("finding-withdrawn", stood))
        elif stood:
            changes.append(FindingChange("finding-unlisted", stood))
    return sorted(changes, key=lambda c: (c.kind != "finding-added", -c.finding.gravity))


def standing(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if not finding.withdrawn]


def listed_findings(block: Any, version: int | None = None) -> list[Finding]:
    """Return the findings that an `integrity` block lists, with no regard to any event."""
    bodies = list_at(block, "findings")
    return [_said(body, version, instant(at(body, "audited_at"))) for body in bodies]


def completed_detectors(block: Any) -> list[str]:
    """Return the names of the detectors that an `integrity` block says have run to their end."""
    runs = (run for run in list_at(block, "detectors_run") if at(run, "status") == "completed")
    return list(dict.fromkeys(name for run in runs if (name := text_at(run, "name"))))


def has_clean_run(merged: Merged) -> bool:
    """Tell whether a bundle says that detectors ran, and found nothing.

    Pith writes `clean: true` before any detector has run, so that alone does not count.
    """
    runs = list_at(merged.snapshot, "integrity", "detectors_run")
    completed = bool(runs) and all(at(run, "status") == "completed" for run in runs)
    return completed and at(merged.snapshot, "integrity", "clean") is True


def _statements(
    held: Iterable[HeldVersion], separate: Iterable[SeparateEvent]
) -> Iterator[_Statement]:
    """Yield what the files say. A separate event that a bundle holds too has the bundle's time."""
    apart = {event.payload_sha256: event for event in separate}
    in_bundles = set()
    for version, merged in held:
        subjects = Counter[str]()
        for listed in listed_findings(merged.snapshot.get("integrity"), version):
            yield _Statement(listed, repeat=subjects[listed.subject])
            subjects[listed.subject] += 1
        for event in (event for event in merged.valid + merged.unmerged if event.is_finding):
            payload, time = event.body.get("payload"), instant(event.body["created_at"])
            in_bundles.add(payload_sha256 := digest(payload))
            named = apart[payload_sha256].version if payload_sha256 in apart else version
            yield _Statement(_said(payload, named, time), event.id in merged.superseded)
    for name, event_apart in apart.items():
        if name not in in_bundles:
            said = _said(event_apart.payload, event_apart.version, event_apart.audited_at)
            yield _Statement(said._replace(is_separate=True))


def _said(body: Any, version: int | None, time: str) -> Finding:
    return Finding(body, version, time, withdrawn=_rescinds(body))


def _threads(statements: list[_Statement]) -> list[list[_Statement]]:
    """Group statements by finding. One with no hash joins the latest that is about its subject."""
    in_time = sorted(statements, key=lambda statement: _in_time(statement.said))
    hashed = [statement.said for statement in in_time if statement.said.evidence_hash]
    latest = {(said.version, said.subject): said for said in hashed}
    threads: dict[object, list[_Statement]] = defaultdict(list)
    for statement in in_time:
        said = statement.said
        if not (said.evidence_hash or statement.repeat):
            subject = said.subject
            said = latest.get((said.version, subject)) or latest.get((None, subject), said)
        threads[said.version, said.evidence_hash or said.subject, statement.repeat].append(
            statement
        )
    return list(threads.values())


def _version_of(thread: list[_Statement]) -> int | None:
    return None if any(one.said.version is None for one in thread) else thread[0].said.version


def _finding(said: list[Finding], version: int | None, withdrawn_at: str) -> Finding:
    """Return the finding that some statements, oldest first, tell of."""
    # An event says more than a snapshot's entry, such as the reference as printed.
    fuller = [one for one in said if one.evidence_hash and one.severity == said[-1].severity]
    return (fuller or said)[-1]._replace(
        version=version,
        is_separate=all(one.is_separate for one in said),
        withdrawn=all(one.time and one.time <= withdrawn_at for one in said),
        withdrawn_at=withdrawn_at,
    )


def _pairs(
    were: Sequence[Finding], are: Sequence[Finding]
) -> Iterator[tuple[Finding | None, Finding | None]]:
    """Yield each finding of two lists beside itself in the other, or beside None."""
    by_hash = {(old.version, old.evidence_hash): old for old in were if old.evidence_hash}
    known = [(by_hash.pop((new.version, new.evidence_hash), None), new) for new in are]
    by_subject: dict[str, list[Finding]] = defaultdict(list)
    for unpaired in (*by_hash.values(), *(old for old in were if not old.evidence_hash)):
        by_subject[unpaired.subject].append(unpaired)
    for old, new in known:
        if not old and (old := next((o for o in by_subject[new.subject] if _may_be(o, new)), None)):
            by_subject[new.subject].remove(old)
        yield old, new
    yield from ((old, None) for left in by_subject.values() for old in left)


def _may_be(old: Finding, new: Finding) -> bool:
    """Tell whether two findings on one subject can be the same, though they share no hash."""
    if old.evidence_hash and new.evidence_hash:
        return new.withdrawn and old.version == new.version  # A withdrawal has its own hash.
    return old.version == new.version or None in (old.version, new.version)


def _in_time(said: Finding) -> tuple[str, int, str]:
    """Sort statements by time. Of two with one time the graver counts, whichever came first."""
    return said.time, said.gravity, digest(said.body)


def _rescinds(body: Any) -> bool:
    return bool(at(body, "verdict_class") == "rescinded")
