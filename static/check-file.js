// Runs the /verify/ page: shows a verdict for each chosen file, and the worst of them overall.
import { FILE_BYTES } from "./verifier/limits.js";
import { checkBytes, hasWarnings, report, whileChecking } from "./outcome/outcome.js";
import { banner, element, note } from "./common/page.js";

const WORST_FIRST = { rejected: "rejected", "not-checked": "not checked", "receipt-only": "receipt only", "findings-only": "findings only", verified: "verified" };

const input = document.getElementById("file");

async function verdictOn(file, isFolder) {
  if (isFolder) return { status: "not-checked", reason: "This is a folder. Open it, and drop or choose the files in it.", checks: [] };
  const verdict = await checkBytes(() => file.slice(0, FILE_BYTES + 1).arrayBuffer());
  return verdict.isUnsigned ? { status: "not-checked", reason: `${verdict.checks.at(-1).detail.replace("this", "This")}.`, checks: [] } : verdict;
}

/** Return the banner that sums up several files. */
function overall(statuses, worst, hasWarning) {
  const counts = Object.entries(WORST_FIRST).map(([status, label]) => [statuses.filter((one) => one === status).length, label]);
  const tone = worst === "rejected" ? "bad" : worst === "verified" && !hasWarning ? "good" : "caution";
  const summary = counts.filter(([count]) => count).map((pair) => pair.join(" ")).join(", ");
  return banner(tone, `${statuses.length} files: ${summary}.`, hasWarning ? " There are warnings." : "");
}

/** Show the verdicts on some files. `folders` says for each whether it is really a folder. */
function check(chosen, folders = []) {
  const files = [...chosen];
  if (!files.length) return;
  whileChecking(async () => {
    const nodes = [];
    const statuses = [];
    let hasWarning = false;
    for (const [place, file] of files.entries()) {
      const verdict = await verdictOn(file, folders[place]);
      const section = element("section", {}, element("h2", {}, file.name), ...report(verdict));
      section.dataset.verdict = verdict.status;
      nodes.push(section);
      statuses.push(verdict.status);
      hasWarning ||= hasWarnings(verdict);
    }
    const status = Object.keys(WORST_FIRST).find((one) => statuses.includes(one));
    if (files.length > 1) nodes.unshift(overall(statuses, status, hasWarning));
    return { status, nodes: [...nodes, note("This check leaves out timestamp proofs, and whether Pith has a newer edition.")] };
  });
}

input.addEventListener("change", () => {
  check(input.files);
  input.value = ""; // Or choosing the same file again would be no change.
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
  check(event.dataTransfer.files, items.map((item) => item.webkitGetAsEntry()?.isDirectory));
});
