// Running the verifier for a page, and showing each step.
import { element } from "./page.js";
import { verify } from "./verifier.js";

const HEADLINES = {
  verified: ["good", "Verified in your browser."],
  "receipt-only": ["caution", "Receipt verified in your browser. The authors and abstract are unsigned."],
  rejected: ["bad", "Rejected. Do not rely on this file or on what is said of it."],
};

// The keys used are the ones that the page lists.
const trustedKeys = () => Array.from(document.querySelectorAll("[data-key]"), (item) => item.dataset.key);

// `furtherChecks` adds the page's own checks to a verdict that has passed so far.
export async function showOutcome(readBytes, furtherChecks = () => []) {
  const outcome = document.getElementById("outcome");
  outcome.replaceChildren(element("p", { className: "note" }, "Checking…"));
  delete outcome.dataset.status;
  try {
    const verdict = await verify(new Uint8Array(await readBytes()), trustedKeys());
    const checks = [...verdict.checks, ...(verdict.status === "rejected" ? [] : furtherChecks(verdict))];
    const status = checks.some((check) => check.outcome === "failed") ? "rejected" : verdict.status;
    const [tone, headline] = HEADLINES[status];
    outcome.replaceChildren(banner(tone, headline), element("ul", { className: "checks" }, ...checks.map(step)));
    if (verdict.status !== "rejected") outcome.append(signedFacts(verdict));
    outcome.dataset.status = status;
  } catch (error) {
    outcome.replaceChildren(banner("caution", "Not checked.", ` ${error.message}`));
    outcome.dataset.status = "not-checked";
  }
}

function banner(tone, headline, rest = "") {
  return element("p", { className: `verdict ${tone}` }, element("strong", {}, headline), rest);
}

function step({ name, outcome, detail }) {
  const lead = outcome === "failed" ? element("strong", {}, "Failed: ") : "";
  return element("li", { className: outcome }, lead, `${detail} `, element("code", {}, name));
}

function signedFacts({ title, arxiv, suffix, fingerprint, unusedEvents }) {
  const facts = {
    "Title as signed": title,
    Record: `arXiv:${arxiv}, pith:${suffix}`,
    "Signed by key": fingerprint,
    "Invalid events, not used": unusedEvents,
  };
  const rows = Object.entries(facts).filter(([, value]) => value);
  return element("dl", { className: "fields" }, ...rows.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]));
}
