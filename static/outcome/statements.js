// What a page must say of a bundle's snapshot and events, in the words of the generator's
// format/page/statements.py and format/page/facts.py.
import { pythonJson } from "../verifier/canonical.js";
import { at, firstCharacters, instant, isText, listAt, objectAt, textAt } from "../verifier/documents.js";
import { INTEGRITY } from "../verifier/events.js";
import { aboutVersion, findingsOf, hasCleanRun, NO_EVENTS } from "../verifier/findings.js";
import { KNOWN_TYPES } from "../verifier/merge.js";

const ATTESTATIONS = ["author_attestation", "replication_record", "citation_signature", "storage_attestation", "timestamp_anchor"];
const REVIEW_PARTS = { one_line_summary: "Summary", strongest_claim: "Strongest claim", weakest_assumption: "Weakest assumption" };
const SEVERITIES = ["critical", "advisory", "informational"];

/** Return what one mark must show. */
export const fact = (name, text, link = "") => ({ name, text, link, form: "plain" });
export const texFact = (name, text, form = "tex") => ({ name, text, link: "", form });
/** Format an instant as "2024-02-21 09:30 UTC". */
export const momentText = (exact) => `${exact.slice(0, 10)} ${exact.slice(11, 16)} UTC`;

const dayOf = (holder, field) => instant(at(holder, field)).slice(0, 10);
const spaced = (name) => firstCharacters(name, 100).replaceAll("_", " ");
const stripped = (text) => text.replace(/^[\p{White_Space}\x1c-\x1f]+|[\p{White_Space}\x1c-\x1f]+$/gu, "");
const isEmpty = (value) => value === null || value.length === 0 || value.size === 0;
const rowsText = (rows) => rows.flat().join(" ");
const signerText = ({ signerName, fingerprint }) => (signerName ? `${signerName} (key ${fingerprint.slice(0, 8)})` : `key ${fingerprint.slice(0, 8)}`);
const labelOf = ({ type }) => (type === INTEGRITY ? "integrity finding" : spaced(type)).replace(/^[a-z]/, (letter) => letter.toUpperCase());

/** Return JSON of any shape as rows of label and text. */
export function fields(value, ...shownElsewhere) {
  return [...(value instanceof Map ? value : [["value", value]])]
    .filter(([key, item]) => !shownElsewhere.includes(key) && !isEmpty(item))
    .map(([key, item]) => [stripped(spaced(key)) || "value", isText(item) ? item : pythonJson(item)]);
}

/** Yield the facts of a record's `findings`, and of the other versions that its paper's separate `events` flag. */
export function* findingFacts(findings, corrections, events, ownVersion) {
  yield fact("flag", flagText("this paper", findings, corrections));
  for (const { body, withdrawn, withdrawnAt } of findings) {
    const rows = fields(body, "severity", "finding_type", "audited_at", "note", "event_type");
    const text = [textAt(body, "severity"), spaced(textAt(body, "finding_type")), dayOf(body, "audited_at"), textAt(body, "note"), rowsText(rows)].join(" ");
    yield withdrawn ? fact("withdrawn-finding", `Withdrawn ${withdrawnAt.slice(0, 10)} ${text}`) : fact("finding", text);
  }
  const others = new Set(events.map(({ version }) => version).filter((version) => version && version !== ownVersion));
  for (const version of [...others].sort((one, other) => Number(one - other))) {
    yield fact("other-version", flagText(`version ${version}`, findingsOf(NO_EVENTS, aboutVersion(events, version)), 0));
  }
}

/** Yield the facts of a bundle's snapshot, events and proofs. `findings` only decide the words that sum them up. */
export function* statementFacts(bundle, merged, built, findings) {
  yield* reviewFacts(merged.snapshot);
  yield* claimsAndReferences(merged.snapshot);
  yield* integrityFacts(merged.snapshot, findings, built);
  yield* eventFacts(merged);
  const proofs = listAt(bundle, "timestamp_proofs");
  if (proofs.length) yield fact("timestamp-proof", "Not checked");
  for (const proof of proofs) yield fact("timestamp-proof", rowsText(fields(proof)));
}

function flagText(subject, findings, corrections) {
  const counts = new Map([...SEVERITIES.map((severity) => [`${severity} finding`, 0]), ["finding", 0], ["correction", corrections]]);
  for (const { body } of findings.filter(({ withdrawn }) => !withdrawn)) {
    const severity = textAt(body, "severity");
    const kind = SEVERITIES.includes(severity) ? `${severity} finding` : "finding";
    counts.set(kind, counts.get(kind) + 1);
  }
  const flags = [...counts].filter(([, count]) => count).map(([kind, count]) => `${count.toLocaleString("en-US")} ${kind}${count > 1 ? "s" : ""}`);
  return flags.length ? `Pith lists for ${subject}: ${flags.join(", ")}.` : "";
}

function* reviewFacts(snapshot) {
  const verdict = objectAt(snapshot, "verdict");
  const headline = textAt(snapshot, "paper", "headline") || textAt(verdict, "pith_extraction_headline");
  const parts = Object.entries(REVIEW_PARTS).filter(([field]) => textAt(verdict, field));
  if (!headline && !parts.length) return;
  yield texFact("review", headline);
  for (const [field, label] of parts) yield* [fact("review", `${label}:`), texFact("review", verdict.get(field))];
  const date = dayOf(verdict, "created_at");
  const models = fields(at(verdict, "model_set")).map(([role, model]) => `${model} (${role})`).join(", ");
  yield fact("review", `Pith’s own assessment${date && ` of ${date}`}, not peer review. ${models && `Models: ${models}.`}`);
}

function* claimsAndReferences(snapshot) {
  const claims = listAt(snapshot, "claims", "items");
  if (claims.length) yield fact("claim", "Machine-extracted");
  for (const claim of claims) {
    const text = textAt(claim, "text");
    yield texFact("claim", text);
    yield fact("claim", fields(claim, ...(text ? ["text", "claim_id"] : [])).map((row) => row.join(": ")).join(" · "));
  }
  const count = at(snapshot, "references", "count");
  if (typeof count === "bigint" && count > 0 && count < 1e9) yield fact("reference", `Pith counts ${count.toLocaleString("en-US")}.`);
  for (const reference of listAt(snapshot, "references", "sample")) yield fact("reference", rowsText(fields(reference)));
}

function* integrityFacts(snapshot, findings, built) {
  const runs = listAt(snapshot, "integrity", "detectors_run");
  const standing = findings.filter(({ withdrawn }) => !withdrawn).length;
  let result = runs.length ? "No result." : "Not checked.";
  if (hasCleanRun(snapshot)) result = "No findings.";
  if (findings.length) result = "No standing finding.";
  if (standing) result = standing === 1 ? "1 finding." : `${standing} findings.`;
  yield fact("integrity", `${result} As of the edition built ${built}.`);
  for (const run of runs) yield fact("detector", `${spaced(textAt(run, "name"))} (${textAt(run, "status")} ${dayOf(run, "ran_at")})`);
}

function* eventFacts({ valid, superseded, equivocations, current }) {
  for (const [name, types] of [["attestation", ATTESTATIONS], ["correction", ["correction"]]]) {
    for (const event of types.flatMap(current)) {
      yield fact(name, `${labelOf(event)} ${momentText(event.time)}, signed by ${signerText(event)} ${rowsText(fields(event.payload))}`);
    }
  }
  for (const fork of equivocations) {
    const branches = fork.map((event) => `${labelOf(event)}, ${momentText(event.time)} ${event.id.slice(0, 19)}`);
    yield fact("equivocation", `${signerText(fork[0])} ${branches.join(" ")}`);
  }
  for (const event of valid) {
    let remark = superseded.has(event.id) ? "superseded" : "";
    if (!KNOWN_TYPES.includes(event.type)) remark = "unknown type, not interpreted";
    yield fact("event", `${labelOf(event)} ${remark} ${momentText(event.time)} · ${signerText(event)}`);
  }
}
