// The buttons of a record's page. The verifier is loaded on demand, since most readers only read.
import { banner, element, note } from "./common/page.js";

const TIME_LIMIT_SECONDS = 30;
const [button, copy, entry, outcome] = ["check", "copy", "bibtex", "outcome"].map((id) => document.getElementById(id));
const ownBanner = document.getElementById("banner") ?? document.querySelector("main .verdict");

let currentBanner = ownBanner;
let isChecking = false;

function showBanner(next) {
  currentBanner?.replaceWith(next);
  currentBanner = next;
}

/** Replace the page's top banner, which must not go on saying what the check could not confirm. */
function showDoubt({ tone, headline, reason }) {
  const doubt = banner(tone, headline, ` ${reason} `);
  doubt.append(element("a", { href: "#outcome" }, "See the check"));
  showBanner(Object.assign(doubt, { id: "banner" }));
}

async function check() {
  if (isChecking) return;
  isChecking = true;
  showBanner(ownBanner);
  delete outcome.dataset.status;
  outcome.replaceChildren(note("Checking…"));
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Error(`The mirror did not answer within ${TIME_LIMIT_SECONDS} seconds.`)), 1000 * TIME_LIMIT_SECONDS);
  const timedOut = new Promise((_, reject) => { limit.signal.onabort = reject; });
  try {
    const { showRecordOutcome } = await Promise.race([import("./outcome/record-outcome.js"), timedOut]);
    await Promise.race([showRecordOutcome(button.dataset.file, { signal: limit.signal, showDoubt }), timedOut]);
  } catch {
    const cause = limit.signal.reason?.message ?? (navigator.onLine ? "The verifier could not be loaded." : "You are offline.");
    const reason = `${cause} Reload the page to try again.`;
    showDoubt({ tone: "caution", headline: "Not confirmed.", reason });
    outcome.replaceChildren(banner("caution", "Not checked.", ` ${reason}`));
    outcome.dataset.status = "not-checked";
  }
  clearTimeout(timer);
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
