// Runs the verifier for a page and shows its verdict, in one way for a record's button and for /verify/.
import { banner, element } from "../common/page.js";
import { verify } from "../verifier/verifier.js";
import { contentsOf } from "./contents.js";

// For each verdict that passes, its headline and how far the signatures reach.
const PASSES = {
  verified: ["Bundle verified", "That shows who signed it, and not that the paper is sound."],
  "receipt-only": ["Receipt verified", "The receipt covers the identifiers, categories, date, licence and the title’s words. " +
    "All else in the file is unsigned: the authors, the abstract, and any review, finding, status or link."],
  "findings-only": ["Findings verified", "Each finding below is signed. All else in the file is unsigned, " +
    "and nothing shows that its list of findings is whole."],
};

const listed = (name) => Array.from(document.querySelectorAll(`[data-${name}]`), (item) => item.dataset[name]);
const isPassed = ({ outcome }) => outcome === "passed";

export const notChecked = (reason) => ({ status: "not-checked", reason, checks: [] });

/** Verify a file with the keys that the page lists. An error becomes the verdict "not-checked". */
export async function checkBytes(readBytes) {
  try {
    return await verify(new Uint8Array(await readBytes()), listed("key"), listed("revoked"), listed("withheld"));
  } catch (error) {
    return notChecked(error.message);
  }
}

/**
 * Return the `nodes` that show a verdict, and the `tone` of the first, which is its banner. `separate` are the paper's
 * verified events from other files. Each of the `cautions` is a node that says what the verdict leaves in doubt.
 */
export function report(verdict, separate = [], cautions = []) {
  const { status, reason, checks } = verdict;
  if (status === "not-checked") return { tone: "caution", nodes: [banner("caution", "Not checked.", ` ${reason}`)] };
  if (status === "rejected") return { tone: "bad", nodes: [rejection(verdict), checkList(checks)] };
  const { flags, node } = contentsOf(verdict, separate);
  const [passed, reach] = PASSES[status];
  const hasWarning = !checks.every(isPassed);
  const tone = status === "verified" && !flags && !hasWarning && !cautions.length ? "good" : "caution";
  const headline = `${flags && `Flagged: ${flags}. `}${passed}${hasWarning ? ", with warnings" : ""}.`;
  return { tone, nodes: [banner(tone, headline, ` ${reach}`), ...cautions, node, checkList(checks)] };
}

function rejection({ revokedKey, fileName = "this file" }) {
  if (!revokedKey) return banner("bad", "Rejected.", ` Do not rely on ${fileName}, or on what is said of it.`);
  return banner("bad", "The key is revoked.", ` This mirror no longer trusts the key ${revokedKey}, which ${fileName} names. ` +
    "Its signature proves nothing either way. Look for an edition under a newer key.");
}

/** Return the list of checks, which is folded unless one warns or fails. */
function checkList(checks) {
  const summary = element("summary", {}, `${checks.filter(isPassed).length} of ${checks.length} checks passed`);
  return element("details", { open: !checks.every(isPassed) }, summary, element("ul", { className: "checks" }, ...checks.map(checkItem)));
}

function checkItem({ name, outcome, detail }) {
  const lead = outcome === "passed" ? "" : element("strong", {}, outcome === "failed" ? "Failed: " : "Warning: ");
  return element("li", { className: outcome }, lead, `${detail} `, element("code", {}, name));
}
