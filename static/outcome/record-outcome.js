// The button of a record's page: fetches and verifies the record's signed file and its paper's findings.json.
// It does not judge the page, since a mirror's own script can prove nothing about that.
import { banner, element, fetched } from "../common/page.js";
import { sha256 } from "../verifier/canonical.js";
import { textAt } from "../verifier/documents.js";
import { checkBytes, notChecked, report } from "./outcome.js";

const RECORD = "the record’s signed file";
const FINDINGS = "the paper’s findings.json";

/** Return the `status`, the `nodes` that show it, and the banner of any `doubt` that the top of the page must show too. */
export async function recordOutcome(file, signal) {
  const named = document.querySelector("article.record")?.dataset ?? {};
  const record = await fetchAndVerify(new URL(file, location.href), RECORD, signal);
  if (!passes(record)) return failure(record);
  const number = document.getElementById("number").textContent.trim();
  requireThat(record, textAt(record.signed, "pith_number") === number, "this-record", `The file is of the record ${number}`, "it is not this record’s file");
  if (!passes(record)) return failure(record);

  // A page that names no findings may be out of date or false, so the file is always asked for.
  const findings = await fetchAndVerify(`pith/${record.arxivId}/findings.json`, FINDINGS, signal);
  if (passes(findings)) {
    const isOfThisPaper = findings.status === "findings-only" && findings.arxivId === record.arxivId;
    requireThat(findings, isOfThisPaper, "this-paper", "The separate findings are this paper’s", "it holds no findings of this paper");
  }
  if (findings.status === "rejected" || (named.findingsSha256 && !passes(findings))) return failure(findings);

  const cautions = [];
  if (!passes(findings) && findings.httpStatus !== 404) {
    cautions.push(banner("caution", "Separate findings could not be looked for.", ` There may be some. ${findings.reason}`));
  }
  const doubt = isNamedEdition(record, findings, named) ? null : otherEdition();
  if (doubt) cautions.push(withReloadButton(otherEdition()));
  const checks = [...record.checks, ...findings.checks.filter(({ name }) => !["json", "shape"].includes(name))];
  return { status: record.status, nodes: [...report({ ...record, checks }, findings.events, cautions).nodes, limitsNote()], doubt };
}

const passes = ({ status }) => !["rejected", "not-checked"].includes(status);

/** Return the verdict on a file of the mirror, with its `hash`. An answer that is not JSON is a host's fault, and no forgery. */
async function fetchAndVerify(address, fileName, signal) {
  let bytes;
  try {
    bytes = await (await fetched(address, signal)).arrayBuffer();
  } catch ({ status }) {
    const cause = status ? `The mirror answered with the error ${status} for ${fileName}.` : `The download of ${fileName} failed. You may be offline.`;
    return { ...notChecked(`${cause} Try again later.`), httpStatus: status };
  }
  const verdict = await checkBytes(() => bytes);
  if (verdict.isNotJson) return notChecked(`What the mirror sent for ${fileName} is cut short, or is not JSON. Try again later.`);
  return { ...verdict, fileName, hash: passes(verdict) && await sha256(bytes) };
}

/** Add a check to a verdict, and reject the file unless it holds. */
function requireThat(verdict, holds, name, meaning, problem) {
  verdict.checks.push({ name, outcome: holds ? "passed" : "failed", detail: holds ? meaning : problem });
  if (!holds) verdict.status = "rejected";
}

function failure(verdict) {
  const { nodes } = report(verdict);
  return { status: verdict.status, nodes, doubt: nodes[0].cloneNode(true) };
}

/** Whether the files have the hashes and the key that the page names. */
function isNamedEdition({ status, signed, fingerprint }, findings, { bundleSha256 = "", findingsSha256 = "", signedBy }) {
  const bundleHash = status === "verified" ? textAt(signed, "bundle_signature", "bundle_sha256") : "";
  return bundleHash === bundleSha256 && (findings.hash || "") === findingsSha256 && fingerprint === signedBy;
}

function otherEdition() {
  return banner("caution", "The signed files are of another edition than this page.", " That can happen after an update.");
}

function withReloadButton(node) {
  node.append(element("button", { className: "quiet", onclick: () => location.reload() }, "Reload the page"));
  return node;
}

function limitsNote() {
  return element(
    "p",
    { className: "note" },
    "This result is about the signed files alone, and leaves out timestamp proofs and whether Pith has a newer edition. To have a page checked, run ",
    element("code", {}, "pith-mirror audit"),
    " on the mirror’s address.",
  );
}
