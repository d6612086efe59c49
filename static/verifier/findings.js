// A record's integrity findings, as in the generator's protocol/findings.py.
import { canonical } from "./canonical.js";
import { at, instant, listAt, textAt } from "./documents.js";
import { groupedBy, sortedBy } from "./merge.js";

/** What a record has in place of a bundle's events while only its receipt is held. */
export const NO_EVENTS = { valid: [], unmerged: [], superseded: new Set(), snapshot: new Map() };

/** Return those of a paper's separate events that bear on one version of it. */
export const aboutVersion = (events, version) => events.filter((event) => event.version === null || event.version === version);

const rescinds = (body) => at(body, "verdict_class") === "rescinded";

/** Return a key for what a finding is about. */
function subjectOf(body) {
  const locators = ["ref_index", "detected_doi", "detected_arxiv_id"].map((name) => at(body, name));
  const where = locators.every((locator) => locator === null) ? [at(body, "note")] : locators;
  return canonical([at(body, "detector"), at(body, "finding_type"), ...where]);
}

function finding(body, thread = []) {
  const last = thread.at(-1);
  if (last && rescinds(last.payload)) return { body, withdrawn: true, withdrawnAt: last.time };
  return { body, withdrawn: rescinds(body), withdrawnAt: "" };
}

/**
 * Return each finding once: the snapshot's in their order, then those that only events hold. A `separate` event that
 * the bundle holds too counts once, at the time that the bundle gives it.
 */
export function findingsOf({ valid, unmerged, superseded, snapshot }, separate = []) {
  const inBundle = [...valid, ...unmerged].filter((event) => event.isFinding);
  const held = new Set(inBundle.map(({ payload }) => canonical(payload)));
  const others = separate.filter(({ payload }) => !held.has(canonical(payload)));
  const events = sortedBy(
    [...inBundle, ...others.map(({ payload, hash }) => ({ payload, id: hash, time: instant(at(payload, "audited_at")) }))],
    ({ time, payload, id }) => `${time}${Number(rescinds(payload))}${id}`,
  );
  const hashed = events.filter(({ payload }) => textAt(payload, "evidence_hash"));
  const hashes = new Map(hashed.map(({ payload }) => [subjectOf(payload), payload.get("evidence_hash")]));
  const nameOf = (body) => textAt(body, "evidence_hash") || (hashes.get(subjectOf(body)) ?? subjectOf(body));
  const threads = groupedBy(events.filter(({ id }) => !superseded.has(id)), ({ payload }) => nameOf(payload));
  const listed = listAt(snapshot, "integrity", "findings");
  const findings = listed.map((body) => finding(body, threads.get(nameOf(body))));
  for (const body of listed) threads.delete(nameOf(body));
  for (const thread of threads.values()) {
    const stated = thread.findLast(({ payload }) => !rescinds(payload)) ?? thread.at(-1);
    findings.push(finding(stated.payload, thread));
  }
  return findings;
}

/** Whether detectors ran and found nothing. Pith writes `clean: true` before any has run. */
export function hasCleanRun(snapshot) {
  const runs = listAt(snapshot, "integrity", "detectors_run");
  return runs.length > 0 && runs.every((run) => at(run, "status") === "completed") && at(snapshot, "integrity", "clean") === true;
}
