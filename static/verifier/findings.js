// A paper's integrity findings, from a verified file and the paper's separate events. docs/reference/trust.md has the rules.
import { canonical } from "./canonical.js";
import { at, instant, listAt, textAt } from "./documents.js";
import { groupedBy, sortedBy } from "./merge.js";

const GRAVEST_LAST = ["informational", "advisory", "critical"];

const rescinds = ({ body }) => at(body, "verdict_class") === "rescinded";
const isCurrent = ({ isSuperseded }) => !isSuperseded;
const hashOf = ({ body }) => textAt(body, "evidence_hash");
const auditedAt = (body) => instant(at(body, "audited_at"));

/** Return a key for what a statement is about. */
function subjectOf({ body }) {
  const locators = ["ref_index", "detected_doi", "detected_arxiv_id"].map((name) => at(body, name));
  const where = locators.every((locator) => locator === null) ? [at(body, "note")] : locators;
  return canonical([at(body, "detector"), at(body, "finding_type"), ...where]);
}

/**
 * Return each finding once, by version with the file's own first, and withdrawn ones last. A finding has Pith's latest `body`
 * for it, that one's `time`, its `version` (null for every version), the reference as `printed`, and any `withdrawal` that ended it.
 */
export function findingsOf({ merged, version: ownVersion = null, events = [] }, separate = []) {
  const statements = statementsOf(merged, ownVersion, [...events, ...separate]);
  const withdrawals = statements.filter(rescinds).filter(isCurrent);
  const unmatched = new Set(withdrawals);
  // A finding that names no version may be the one that the snapshot of this version lists.
  const byVersion = groupedBy(statements.filter((statement) => !rescinds(statement)), ({ version }) => version ?? ownVersion);
  const findings = [];
  for (const [version, stated] of byVersion) {
    const threads = threadsOf(stated);
    const [byHash, bySubject] = [hashOf, subjectOf].map((keyOf) => groupedBy(threads, (thread) => keyOf(thread.findLast(hashOf) ?? thread[0])));
    const latestWithdrawal = new Map();
    for (const withdrawal of withdrawals.filter((one) => one.version === null || one.version === version)) {
      for (const thread of (hashOf(withdrawal) && byHash.get(hashOf(withdrawal))) || bySubject.get(subjectOf(withdrawal)) || []) {
        if (withdrawal.version !== null && thread.some((one) => one.version === null)) continue;
        latestWithdrawal.set(thread, withdrawal);
        if (thread.some(isCurrent)) unmatched.delete(withdrawal);
      }
    }
    for (const thread of threads.filter((one) => one.some(isCurrent))) findings.push(finding(thread.filter(isCurrent), latestWithdrawal.get(thread)));
  }
  // A withdrawal is shown even where its finding is not at hand.
  for (const withdrawal of unmatched) findings.push({ ...finding([withdrawal]), withdrawal });
  const ownFirst = sortedBy(findings, ({ version }) => (version === ownVersion ? 0 : Number(version)));
  return sortedBy(ownFirst, ({ withdrawal }) => Boolean(withdrawal));
}

/** Return all that is said of findings, oldest first, and of one time the gravest last. A separate event that the bundle holds too has the bundle's time. */
function statementsOf(merged, version, separate) {
  const listed = listAt(merged?.snapshot, "integrity", "findings");
  const inBundle = merged ? [...merged.valid, ...merged.unmerged].filter(({ isFinding }) => isFinding) : [];
  const held = new Set(inBundle.map(({ payload }) => canonical(payload)));
  const others = new Map(separate.filter(({ payload }) => !held.has(canonical(payload))).map((event) => [event.hash, event]));
  return sortedBy([
    ...listed.map((body) => ({ body, version, time: auditedAt(body), isListed: true })),
    ...inBundle.map(({ payload, time, id }) => ({ body: payload, version, time, isSuperseded: merged.superseded.has(id) })),
    ...sortedBy(others.values(), ({ hash }) => hash).map((event) => ({ body: event.payload, version: event.version, time: auditedAt(event.payload) })),
  ], ({ time, body }) => `${time}${GRAVEST_LAST.indexOf(at(body, "severity")) + 1}`);
}

/** Group one version's statements by finding. One with no hash joins the latest finding on its subject. */
function threadsOf(statements) {
  const hashes = new Map(statements.filter(hashOf).map((statement) => [subjectOf(statement), hashOf(statement)]));
  const listed = groupedBy(statements.filter(({ isListed }) => isListed), subjectOf);
  return [...groupedBy(statements, (statement) => {
    const subject = subjectOf(statement);
    // Two entries in a snapshot's list are two findings, even on one subject.
    if (statement.isListed && listed.get(subject)[0] !== statement) return statement;
    return hashOf(statement) || hashes.get(subject) || subject;
  }).values()];
}

/** Return the finding that a thread tells of. It stands if any statement is later than the withdrawal, or has no readable time. */
function finding(thread, withdrawal) {
  const { body, time, version } = thread.at(-1);
  const printed = thread.map((statement) => textAt(statement.body, "snippet")).findLast(Boolean);
  const isWithdrawn = withdrawal && thread.every((statement) => statement.time && statement.time <= withdrawal.time);
  return isWithdrawn ? { body, time, printed, version: version ?? withdrawal.version, withdrawal } : { body, time, printed, version };
}
