// Checks the findings.json that a record's page names.
import { sha256 } from "../verifier/canonical.js";
import { checkBytes } from "./outcome.js";
import { download } from "../common/page.js";

const OTHER_FINDINGS = "The mirror sent another file of findings than this page names, as can happen after an update.";

/**
 * Fetch and verify a paper's file. Return its `events` if they can be trusted, the `checks` to show, and
 * the `obstacle` if it is not the file that was named.
 */
export async function checkFindings(arxivId, namedHash, signal) {
  let hash;
  const verdict = await checkBytes(async () => {
    const bytes = await (await download(`pith/${arxivId}/findings.json`, "the file of findings that this page names", signal)).arrayBuffer();
    hash = await sha256(bytes);
    return bytes;
  });
  const events = verdict.arxivId === arxivId ? verdict.events : undefined;
  const obstacle = verdict.reason ?? (hash === namedHash ? "" : OTHER_FINDINGS);
  const problem = verdict.status === "rejected" ? verdict.checks.at(-1).detail : "it holds no findings of this paper";
  const check = events
    ? { name: "findings", outcome: "passed", detail: "A trusted key signed each finding that comes apart from the record" }
    : { name: "findings", outcome: "failed", detail: `the file of findings is rejected: ${problem}` };
  return { events, obstacle, checks: [check, ...verdict.checks.filter(({ outcome }) => outcome === "warning")] };
}
