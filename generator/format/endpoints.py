"""The JSON files of one record. The build writes these, and an audit expects them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..protocol.canonical import JsonObject, compact, digest
from ..protocol.derived import record_of_bundle
from ..protocol.documents import at, list_at, text_at
from ..protocol.findings import SEVERITIES, Finding, SeparateEvent, standing
from ..protocol.identifiers import ORIGIN
from ..protocol.keys import Key
from ..protocol.merge import MERGE_VERSION
from ..protocol.verdict import Accepted, Bundle
from . import routes
from .index import Profile

INTEGRITY_SCHEMA = f"{ORIGIN}/schemas/pith-integrity/v1.json"

# What Pith's `integrity` block gives of each finding.
_LISTED_FIELDS = (
    "detector finding_type severity verdict_class note detected_doi detected_arxiv_id ref_index "
    "audited_at"
).split()


def record_files(accepted: Accepted, profile: Profile) -> dict[str, bytes]:
    """Return a record's JSON files by route. The lean profile leaves some of them out."""
    suffix, published = accepted.identity.suffix, accepted.published
    if not isinstance(accepted, Bundle):
        return {routes.record(suffix): published}
    bundle, merged = accepted.document, accepted.merged
    files = {
        routes.bundle(suffix): published,
        routes.well_known(suffix): published,
        routes.state(suffix): compact(bundle["state"]),
    }
    if profile == "full":
        files[routes.record(suffix)] = compact(record_of_bundle(bundle, merged))
        files[routes.events(suffix)] = compact([event.body for event in merged.valid])
        if snapshot := merged.snapshot:
            files[routes.graph(suffix)] = compact(snapshot)
    return files


def integrity_file(
    accepted: Accepted,
    events: Sequence[SeparateEvent],
    findings: Sequence[Finding],
    keys: Sequence[Key],
) -> bytes:
    """Return a paper's integrity.json, given its last record with such a block, or its latest.

    For a paper with separate events it is what a client of Pith's expects, with all that stands.
    """
    source, block = (
        accepted.document["canonical_record"]["source"],
        accepted.merged.snapshot.get("integrity"),
    )
    file = {
        "arxiv_id": source["id"],
        "version": source["version"],
        "pith_number": accepted.identity.pith_number,
        "built_at": accepted.built_at if isinstance(accepted, Bundle) else None,
        "integrity": block,
    }
    if events:
        names = {key.fingerprint: key.key_id for key in keys}
        file["integrity"] = _block(accepted.identity.arxiv_id, standing(findings), block)
        file["events"] = [
            {
                "event_id": number,
                **event._asdict(),
                "signing_key_id": names[event.public_key_fingerprint],
                "created_at": event.payload.get("audited_at"),
            }
            for number, event in enumerate(events, 1)
        ]
        file = {"schema": INTEGRITY_SCHEMA, **file}
    return compact(file)


def _block(arxiv_id: str, findings: list[Finding], signed_block: Any) -> JsonObject:
    """Return an `integrity` block in Pith's form that lists and counts these findings."""

    def counts(some: list[Finding]) -> JsonObject:
        found = Counter(finding.severity for finding in some)
        return {severity: found[severity] for severity in SEVERITIES}

    by_detector: dict[str, list[Finding]] = {}
    for finding in findings:
        by_detector.setdefault(text_at(finding.body, "detector"), []).append(finding)
    runs = list_at(signed_block, "detectors_run")
    listed = [
        {name: at(finding.body, name) for name in _LISTED_FIELDS}
        | {"paper_version": finding.version}
        for finding in findings
    ]
    return {
        "available": True,
        "endpoint": f"/{routes.integrity(arxiv_id)}",
        "summary": counts(findings)
        | {
            "by_detector": {
                name: {"total": len(its)} | counts(its) for name, its in by_detector.items()
            }
        },
        "clean": not findings,
        "detectors_run": runs,
        "findings": listed,
        "snapshot_sha256": digest({"payload": {"detectors": runs, "findings": listed}}),
    }


def mirror_manifest(
    name: str, base_url: str, key: JsonObject | None, newest: str | None
) -> JsonObject:
    """Return the content of pith-mirrors.json, which lists this mirror and Pith itself.

    `newest` is the time of the newest edition, so that the file does not depend on the clock.
    """

    def listed(label: str, base: str, status: str) -> dict[str, Any]:
        return {
            "name": label,
            "mirror_type": base.partition(":")[0],
            "base_url": base.removesuffix("/"),
            "bundle_pattern": base + routes.bundle("{suffix}"),
            "state_pattern": base + routes.state("{suffix}"),
            "well_known_pattern": base + routes.well_known("{suffix}"),
            "public_key": key,
            "status": status,
        }

    return {
        "manifest_type": "pith_mirror_manifest",
        "manifest_version": "1.0",
        "generated_at": newest,
        "merge_version": MERGE_VERSION,
        "mirrors": [listed(name, base_url, "mirror"), listed("Pith", f"{ORIGIN}/", "primary")],
        "notes": "An independent mirror, not run by Pith. Pin Pith's key yourself: "
        "a key that a mirror lists proves nothing.",
    }
