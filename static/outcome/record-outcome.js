// The button of a record's page: the verdict on its file, and on the page itself. What only a doubt or a paper's
// separate findings need is loaded then.
import { textAt } from "../verifier/documents.js";
import { checkBytes, notChecked, report, whileChecking } from "./outcome.js";
import { download, fetchedPage, note } from "../common/page.js";
import { checkPage, clearUnderlines, filesNamedBy, hasFailure, isMarked, namesFiles, recordCheck } from "./page-check.js";

const LEFT_OUT = "Not checked: text that is not underlined, such as this mirror’s own notes and the publisher’s DOI; " +
  "how a formula is drawn, beyond its numbers, relations, scripts and fractions; the order of the authors; the citation " +
  "tags and the BibTeX, which pith-mirror audit checks; timestamp proofs; and whether Pith has a newer edition.";

/** Check the file and the page, and show the outcome. Unless both pass, call `showDoubt` with a banner's text. */
export function showRecordOutcome(file, { signal, showDoubt } = {}) {
  return whileChecking(async () => {
    clearUnderlines();
    const outcome = await outcomeOf(file, signal);
    if (outcome.status === "not-checked") clearUnderlines();
    if (outcome.doubt) showDoubt?.(outcome.doubt);
    return outcome;
  });
}

async function outcomeOf(file, signal) {
  const named = filesNamedBy(document);
  const verdict = await checkBytes(async () => (await download(new URL(file, location.href), "this record", signal)).arrayBuffer());
  if (verdict.status === "not-checked") return notChecked(verdict.reason);
  const findings = verdict.signed && named.findings
    ? await (await import("./named-findings.js")).checkFindings(verdict.arxivId, named.findings, signal)
    : { events: [], checks: [] };
  const record = recordCheck(verdict);
  const isComparable = verdict.signed && isMarked(document);
  const onScreen = isComparable ? await checkPage(document, verdict, findings.events ?? []) : [];
  const withFileChecks = (pageChecks) => [record, ...pageChecks, ...findings.checks, ...verdict.checks];
  const isSameEdition = isNamedEdition(verdict, named);
  const holds = isComparable && isSameEdition && !findings.obstacle && !hasFailure(withFileChecks(onScreen));
  if (holds && (verdict.merged || !await isReplaced(named, signal))) {
    return { status: verdict.status, nodes: [...report({ ...verdict, checks: withFileChecks(onScreen) }), note(LEFT_OUT)] };
  }
  const { outcomeInDoubt } = await import("./record-doubts.js");
  return outcomeInDoubt({ verdict, findings, named, isSameEdition, onScreen, withFileChecks, signal });
}

/** Whether the mirror now has another page here. A receipt's file cannot show that, since it stays when a bundle comes. */
async function isReplaced(named, signal) {
  const served = await fetchedPage(location.href, signal);
  return Boolean(served) && !namesFiles(served, named);
}

/** Whether a file has the hash and the key that the page names, where it names any. */
function isNamedEdition({ signed, fingerprint }, { bundle, key }) {
  return (!bundle || bundle === textAt(signed, "bundle_signature", "bundle_sha256")) && (!key || key === fingerprint);
}
