// Runs the shared table of verdicts in any browser, and reports each result to the host by a request.
import { report as shown } from "./static/outcome/outcome.js";
import { verify } from "./static/verifier/verifier.js";

const root = new URL("./", import.meta.url);
const get = (route) => fetch(new URL(route, root));
const report = (result) => get(`result?${encodeURIComponent(JSON.stringify(result))}`);

async function verdictOn(route, keys) {
  const verdict = await verify(new Uint8Array(await (await get(route)).arrayBuffer()), keys);
  const checks = verdict.checks.map(({ name, outcome, detail }) => [name, outcome, outcome === "warning" ? detail : ""]);
  document.body.replaceChildren(...shown(verdict).nodes);
  return [verdict.status, checks, document.querySelector("details").open];
}

try {
  const { keys, files } = await (await get("tables.json")).json();
  for (const [name, route] of Object.entries(files)) await report(["files", name, await verdictOn(route, keys)]);
  await report(["end", "error", null]);
} catch (error) {
  await report(["end", "error", String(error)]);
}
