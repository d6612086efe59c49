// The buttons of a record's page. The verifier is loaded on demand, since most readers only read.
import { banner, element, note } from "./common/page.js";

const TIME_LIMIT_SECONDS = 30;
const [button, copy, entry, outcome] = ["check", "copy", "bibtex", "outcome"].map((id) => document.getElementById(id));
const ownBanner = document.getElementById("banner");

let currentBanner = ownBanner;
let isChecking = false;

function showBanner(next) {
  currentBanner?.replaceWith(next);
  currentBanner = next;
}

/** Return the outcome of the check, which is "not-checked" if the verifier or a file does not arrive in time. */
async function outcomeInTime() {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Error(`The mirror did not answer within ${TIME_LIMIT_SECONDS} seconds.`)), 1000 * TIME_LIMIT_SECONDS);
  const timedOut = new Promise((_, reject) => { limit.signal.onabort = reject; });
  try {
    const checked = import("./outcome/record-outcome.js").then(({ recordOutcome }) => recordOutcome(button.dataset.file, limit.signal));
    return await Promise.race([checked, timedOut]);
  } catch {
    const cause = limit.signal.reason?.message ?? (navigator.onLine ? "The verifier could not be loaded." : "You are offline.");
    const doubt = banner("caution", "Not checked.", ` ${cause} Reload the page to try again.`);
    return { status: "not-checked", nodes: [doubt.cloneNode(true)], doubt };
  } finally {
    clearTimeout(timer);
  }
}

async function check() {
  if (isChecking) return;
  isChecking = true;
  delete outcome.dataset.status;
  outcome.replaceChildren(note("Checking…"));
  const { status, nodes, doubt } = await outcomeInTime();
  // The top banner must not go on vouching for files that the check could not confirm.
  doubt?.append(" ", element("a", { href: "#outcome" }, "See the check"));
  showBanner(doubt ? Object.assign(doubt, { id: "banner" }) : ownBanner);
  outcome.replaceChildren(...nodes);
  outcome.dataset.status = status;
  isChecking = false;
}

async function copyEntry() {
  const note = document.getElementById("copied");
  try {
    await navigator.clipboard.writeText(entry.textContent);
    note.textContent = "Copied.";
  } catch {
    // Browsers offer the clipboard only over HTTPS.
    getSelection().selectAllChildren(entry);
    note.textContent = "Selected. Copy it with your keyboard or menu.";
  }
}

for (const [control, action] of [[button, check], [copy, copyEntry]]) {
  control?.addEventListener("click", action);
  control?.removeAttribute("hidden");
}
