// Runs the shared tables in any browser, and reports each result to the host by a request.
import { showRecordOutcome } from "./static/outcome/record-outcome.js";
import { verify } from "./static/verifier/verifier.js";

const root = new URL("./", import.meta.url);
const get = (route) => fetch(new URL(route, root));
const report = (result) => get(`result?${encodeURIComponent(JSON.stringify(result))}`);

async function verdictOn(route, keys) {
  const { status, checks } = await verify(new Uint8Array(await (await get(route)).arrayBuffer()), keys);
  return [status, checks.map(({ name, outcome, detail }) => [name, outcome, outcome === "warning" ? detail : ""])];
}

// Loading each page anew would take ten times as long.
async function outcomeOf(name, route) {
  await get(`serve?${encodeURIComponent(name)}`);
  history.replaceState(null, "", new URL(route, root));
  document.body.innerHTML = (await (await fetch(location.href, { cache: "no-store" })).text()).split("<body>")[1];
  await showRecordOutcome(document.getElementById("check").dataset.file);
  const outcome = document.getElementById("outcome");
  const failed = Array.from(outcome.querySelectorAll(".failed > code"), (code) => code.textContent);
  return [outcome.dataset.status, failed, outcome.querySelector("#signed") ? outcome.textContent.slice(0, 2000) : ""];
}

try {
  const { keys, files, pages } = await (await get("tables.json")).json();
  for (const [name, route] of Object.entries(files)) await report(["files", name, await verdictOn(route, keys)]);
  for (const [name, route] of Object.entries(pages)) await report(["pages", name, await outcomeOf(name, route)]);
  await report(["end", "error", null]);
} catch (error) {
  await report(["end", "error", String(error)]);
}
