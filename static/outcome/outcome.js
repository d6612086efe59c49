// Running the verifier for a page, and showing each step.
import { textAt } from "../verifier/documents.js";
import { findingsOf, NO_EVENTS } from "../verifier/findings.js";
import { banner, element, note } from "../common/page.js";
import { verify } from "../verifier/verifier.js";

const listed = (name) => Array.from(document.querySelectorAll(`[data-${name}]`), (item) => item.dataset[name]);

let queue = Promise.resolve();

/**
 * Show "Checking…", then the {status, nodes} that `run` gives. One runs at a time, so that a slow verdict cannot
 * land after a later one.
 */
export function whileChecking(run) {
  const outcome = document.getElementById("outcome");
  const show = async () => {
    delete outcome.dataset.status;
    outcome.replaceChildren(note("Checking…"));
    const { status, nodes } = await run();
    outcome.replaceChildren(...nodes);
    outcome.dataset.status = status;
  };
  queue = queue.then(show, show);
  return queue;
}

/** Verify a file with the keys that the page lists. An error becomes the verdict "not-checked". */
export async function checkBytes(readBytes) {
  try {
    return await verify(new Uint8Array(await readBytes()), listed("key"), listed("revoked"), listed("withheld"));
  } catch (error) {
    return { status: "not-checked", reason: error.message, checks: [] };
  }
}

/** Return the nodes that show a verdict. */
export function report(verdict, headline = headlineOf(verdict)) {
  const nodes = [headline];
  if (verdict.status !== "not-checked") nodes.push(steps(verdict.checks));
  if (verdict.signed) nodes.push(signedFacts(verdict));
  if (verdict.events) nodes.push(signedFindings(verdict));
  return nodes;
}

export const steps = (checks) => element("ul", { className: "checks" }, ...checks.map(step));
export const hasWarnings = ({ checks }) => checks.some(({ outcome }) => outcome === "warning");

export const unconfirmed = (reason) => ({ tone: "caution", headline: "Not confirmed.", reason });

/** Return the outcome for a record's page of which nothing could be decided. */
export function notChecked(reason, ...offers) {
  const headline = banner("caution", "Not checked.", ` ${reason} `);
  headline.append(...offers);
  return { status: "not-checked", nodes: [headline], doubt: unconfirmed(reason) };
}

function headlineOf(verdict) {
  const { status, reason, revokedKey } = verdict;
  if (status === "not-checked") return banner("caution", "Not checked.", ` ${reason}`);
  if (revokedKey) {
    return banner("bad", "The key is revoked.", ` This file names the key ${revokedKey}, which this mirror no longer trusts. ` +
      "Its signature proves nothing either way. Look for an edition under a newer key.");
  }
  if (status === "rejected") return banner("bad", "Rejected. Do not rely on this file or on what is said of it.");
  if (status === "receipt-only") {
    return banner("caution", "Receipt verified in your browser.", " It covers the identifiers, categories, date, licence and the " +
      "title’s words. All else in the file is unsigned: the authors, the abstract, and any review, finding, status or link.");
  }
  if (status === "findings-only") {
    return banner("caution", "Findings verified in your browser.", " Each finding below is signed. All else in the file is unsigned, " +
      "and nothing shows that its list of findings is whole.");
  }
  return hasWarnings(verdict) ? banner("caution", "Verified in your browser, with warnings.") : banner("good", "Verified in your browser.");
}

function step({ name, outcome, detail, signed }) {
  const lead = outcome === "passed" ? "" : element("strong", {}, outcome === "failed" ? "Failed: " : "Warning: ");
  return element("li", { className: outcome }, lead, `${detail} `, element("code", {}, name), signed ? fields({ "It should read": signed }) : "");
}

/** Return the list of a verified file's title, record and key. */
export function signedFacts({ title, arxiv, suffix, fingerprint }) {
  return fields({
    "Title as signed": title,
    Record: `arXiv:${arxiv}, pith:${suffix}`,
    "Signed by key": fingerprint,
  });
}

function signedFindings({ arxivId, fingerprint, events }) {
  const rows = findingsOf(NO_EVENTS, events).map(({ body, withdrawn }, index) => [
    `${withdrawn ? "Withdrawn finding" : "Finding"} ${index + 1}`,
    [textAt(body, "severity"), textAt(body, "note")].filter(Boolean).join(": ") || "It has no note.",
  ]);
  return fields({ Paper: `arXiv:${arxivId}`, "Signed by key": fingerprint, ...Object.fromEntries(rows) });
}

function fields(values) {
  const rows = Object.entries(values).filter(([, value]) => value);
  return element("dl", { className: "fields" }, ...rows.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]));
}
