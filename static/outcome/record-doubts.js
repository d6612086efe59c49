// Decides what a doubt about a record's page comes to. A page is rejected only for what the mirror serves, with page and
// file of one edition. Whatever the outcome, the reader is shown what was signed, so a trick gains nothing by passing for
// an accident.
import { notChecked, report, steps, unconfirmed } from "./outcome.js";
import { banner, download, element } from "../common/page.js";
import { checkPage, hasFailure, isMarked, namesFiles, recordCheck } from "./page-check.js";
import { withPageLaidOut } from "./served-page.js";
import { signedSummary } from "./signed-summary.js";

const UNMARKED = "It has no marks that this script knows.";
const TWO_EDITIONS = "This page and the signed file that the mirror sent are of two editions, as can happen after an update.";
const OTHER_KEY = "The mirror sent a file under a key that this page does not trust. It may be of another edition, and it proves nothing.";
const OTHER_PAGE = "The mirror now serves another edition of this page.";
const ALTERED = "The text on your screen is not what the mirror serves now, which agrees with the signed file. " +
  "A translator, an extension or an update may have changed it.";
const REJECTED = { tone: "bad", headline: "Rejected in your browser.", reason: "Do not rely on this page." };

/** Return the outcome for what record-outcome.js has found of a page that it could not confirm. */
export async function outcomeInDoubt(found) {
  const { verdict, findings, named } = found;
  if (!verdict.signed) return withoutSignedFile(verdict, named);
  const outcome = await withSignedFile(found);
  outcome.nodes.splice(1, 0, signedSummary(verdict, findings.events));
  return outcome;
}

/** Return the outcome where the mirror sent no bundle or receipt that holds. */
function withoutSignedFile(verdict, named) {
  if (verdict.status !== "rejected") return rejected([recordCheck(verdict)]);
  const statedKey = verdict.unknownKey || verdict.revokedKey;
  if (statedKey && named.key && statedKey !== named.key) return notChecked(OTHER_KEY, reloadButton());
  return { status: "rejected", nodes: report(verdict), doubt: REJECTED };
}

async function withSignedFile({ verdict, findings, named, isSameEdition, onScreen, withFileChecks, signal }) {
  if (hasFailure([recordCheck(verdict)])) return rejected(withFileChecks(onScreen));
  if (!isMarked(document)) return unmarked(verdict);
  if (!isSameEdition) return notChecked(TWO_EDITIONS, reloadButton());
  if (findings.obstacle) return notChecked(findings.obstacle, reloadButton());
  if (!findings.events) return rejected(withFileChecks([]));
  try {
    const html = await (await download(location.href, "this page", signal)).text();
    const served = new DOMParser().parseFromString(html, "text/html");
    if (!namesFiles(served, named)) return notChecked(OTHER_PAGE, reloadButton());
    const asServed = await withPageLaidOut(served, signal, (page) => checkPage(page, verdict, findings.events));
    return hasFailure(asServed) ? rejected(withFileChecks(asServed)) : notChecked(ALTERED, reloadButton());
  } catch (error) {
    return notChecked(error.message);
  }
}

function rejected(checks) {
  return { status: "rejected", nodes: [banner("bad", "Rejected. This page does not say what its file says."), steps(checks)], doubt: REJECTED };
}

/** Return the outcome for a page with no marks, which keeps its file's verdict. */
function unmarked({ status, merged, checks }) {
  const signature = merged ? "The file’s signatures hold." : "The file’s receipt holds, and all else in it is unsigned.";
  const finding = `${signature} This page’s text was not checked.`;
  const headline = banner("caution", finding, ` ${UNMARKED} Only what follows is proven.`);
  return { status, nodes: [headline, steps(checks)], doubt: unconfirmed(`${finding} ${UNMARKED}`) };
}

function reloadButton() {
  return element("button", { className: "quiet", onclick: () => location.reload() }, "Reload the page");
}
