"""Random findings and withdrawals, and which of them stand. It shares no code with the product."""

from .findings import separate, withdrawal
from .signer import hashed


def random_events(chance, paper, count):
    """Findings, withdrawals and re-issues over three versions, with few references and times."""
    events = []
    for number in range(count):
        ref, day, evidence = chance.randint(1, 3), chance.randint(1, 4), chance.randint(1, 2)
        fields = {"paper_version": chance.randint(1, 3), "evidence_hash": hashed([ref, evidence])}
        if chance.random() < 0.35:
            # A real withdrawal may have a hash of its own.
            fields |= {"evidence_hash": hashed(["own", number])} if chance.random() < 0.5 else {}
            events.append(withdrawal(paper, ref, day, **fields))
        else:
            severity = chance.choice(["critical", "advisory"])
            note = f"Evidence {evidence} makes reference {ref} {severity}."
            events.append(separate(paper, ref, day, severity=severity, note=note, **fields))
    return events


def standing(events):
    """The payload of each finding that stands, by its version and hash."""
    payloads = [event["payload"] for event in events]
    stated = [p for p in payloads if p["verdict_class"] != "rescinded"]

    def is_withdrawn(finding):
        for other in payloads:
            if other in stated or other["paper_version"] != finding["paper_version"]:
                continue
            hashes = {
                p["evidence_hash"] for p in stated if p["paper_version"] == other["paper_version"]
            }
            field = "evidence_hash" if other["evidence_hash"] in hashes else "ref_index"
            if other[field] == finding[field] and other["audited_at"] >= finding["audited_at"]:
                return True
        return False

    in_order = sorted(stated, key=lambda p: (p["audited_at"], p["severity"] == "critical"))
    latest = {(p["paper_version"], p["evidence_hash"]): p for p in in_order}
    return {key: payload for key, payload in latest.items() if not is_withdrawn(payload)}


def news(earlier, later):
    """Whether it is new, the version and the note, for each change between two sets of events."""
    stood, stand = standing(earlier), standing(later)
    came = [p for key, p in stand.items() if p["severity"] != stood.get(key, {}).get("severity")]
    left = [p for key, p in stood.items() if key not in stand]
    return sorted((p in came, p["paper_version"], p["note"]) for p in came + left)
