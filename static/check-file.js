// Runs the /verify/ page: shows a verdict for each chosen file, and the worst of them overall.
import { FILE_BYTES } from "./verifier/limits.js";
import { checkBytes, notChecked, report } from "./outcome/outcome.js";
import { banner, element, note } from "./common/page.js";

const WORST_FIRST = { rejected: "rejected", "not-checked": "not checked", "receipt-only": "receipt only", "findings-only": "findings only", verified: "verified" };

const [input, outcome] = ["file", "outcome"].map((id) => document.getElementById(id));

let queue = Promise.resolve();

async function verdictOn(file, isFolder) {
  if (isFolder) return notChecked("This is a folder. Open it, and drop or choose the files in it.");
  const verdict = await checkBytes(() => file.slice(0, FILE_BYTES + 1).arrayBuffer());
  return verdict.isUnsigned ? notChecked(`${verdict.checks.at(-1).detail.replace("this", "This")}.`) : verdict;
}

/** Return the banner that sums up several files. */
function overall(statuses, tones) {
  const counts = Object.entries(WORST_FIRST).map(([status, label]) => [statuses.filter((one) => one === status).length, label]);
  const summary = counts.filter(([count]) => count).map((pair) => pair.join(" ")).join(", ");
  const tone = ["bad", "caution", "good"].find((one) => tones.includes(one));
  return banner(tone, `${statuses.length} files: ${summary}.`, tone === "good" ? "" : " Read what is said of each below.");
}

async function showVerdicts(files, folders) {
  delete outcome.dataset.status;
  outcome.replaceChildren(note("Checking…"));
  const verdicts = [];
  for (const [place, file] of files.entries()) verdicts.push(await verdictOn(file, folders[place]));
  // A record is shown with the findings of any integrity file of its paper that came with it.
  const eventsOf = (paper) => verdicts.filter(({ arxivId }) => arxivId === paper).flatMap(({ events }) => events ?? []);
  const reports = verdicts.map((verdict) => report(verdict, verdict.signed && eventsOf(verdict.arxivId)));
  const statuses = verdicts.map(({ status }) => status);
  const sections = reports.map(({ nodes }, place) => {
    const section = element("section", {}, element("h2", {}, files[place].name), ...nodes);
    section.dataset.verdict = statuses[place];
    return section;
  });
  const summary = files.length > 1 ? overall(statuses, reports.map(({ tone }) => tone)) : "";
  outcome.replaceChildren(summary, ...sections, note("This check leaves out timestamp proofs, and whether Pith has a newer edition."));
  outcome.dataset.status = Object.keys(WORST_FIRST).find((one) => statuses.includes(one));
}

/** Check some files after any earlier ones, so that a slow verdict cannot land last. `folders` says for each whether it is really a folder. */
function check(chosen, folders = []) {
  const files = [...chosen];
  const show = () => showVerdicts(files, folders);
  if (files.length) queue = queue.then(show, show);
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
