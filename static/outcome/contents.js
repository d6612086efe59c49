// Shows what verified files say: the title, the authors, each finding and each correction.
import { element, note } from "../common/page.js";
import { canonical } from "../verifier/canonical.js";
import { at, instant, isText, textAt } from "../verifier/documents.js";
import { findingsOf } from "../verifier/findings.js";

const SEVERITIES = ["critical", "advisory", "informational"];
// What it means that a file lists nothing, by its verdict.
const NOTHING_LISTED = {
  verified: "No finding or correction was found in what was verified. That does not show that Pith examined the paper, or has signed none elsewhere.",
  "receipt-only": "A receipt says nothing of the findings or corrections that the record’s bundle may hold.",
  "findings-only": "The file holds no finding of a known type.",
};

const asText = (value) => (isText(value) ? value : value === null ? "" : canonical(value));
const dayOf = (time) => time.slice(0, 10);

/** Return the `node` that shows a verified file with its paper's `separate` events, and what stands as `flags`, such as "1 correction". */
export function contentsOf(verdict, separate) {
  const findings = findingsOf(verdict, separate);
  const corrections = verdict.merged?.current("correction") ?? [];
  const items = [...findings.map((finding) => findingItem(finding, verdict.version)), ...corrections.map(correctionItem)];
  const node = element("div", { className: "signed" }, identity(verdict));
  if (items.length) node.append(element("ul", { className: "items" }, ...items));
  if (!items.length || verdict.status === "receipt-only") node.append(note(NOTHING_LISTED[verdict.status]));
  return { node, flags: flagsOf(findings.filter(({ withdrawal }) => !withdrawal), corrections, verdict.version) };
}

function flagsOf(standing, corrections, ownVersion) {
  const own = standing.filter(({ version }) => !isOther(version, ownVersion));
  const severities = own.map(({ body }) => textAt(body, "severity"));
  const counted = (count, noun, rest = "") => count && `${count} ${noun}${count > 1 ? "s" : ""}${rest}`;
  const flags = [
    ...SEVERITIES.map((severity) => counted(severities.filter((one) => one === severity).length, `${severity} finding`)),
    counted(severities.filter((one) => !SEVERITIES.includes(one)).length, "finding"),
    counted(corrections.length, "correction"),
    counted(standing.length - own.length, "finding", " in another version"),
  ];
  return new Intl.ListFormat("en-GB").format(flags.filter(Boolean));
}

function isOther(version, ownVersion) {
  return Boolean(version && ownVersion) && version !== ownVersion;
}

function identity({ status, title, authors, arxivId, version, signed, fingerprint }) {
  const isReceipt = status === "receipt-only";
  return fields([
    [isReceipt ? "Title (capitals unsigned)" : "Title", title],
    [isReceipt ? "Authors (alphabetical, unsigned)" : "Authors (alphabetical)", authors],
    ["Paper", `arXiv:${arxivId}${version ? `v${version}` : ""}`],
    ["Pith Number", textAt(signed, "pith_number")],
    ["Edition built", status === "verified" ? dayOf(instant(signed.get("built_at"))) : ""],
    ["Signed by key", fingerprint],
  ]);
}

function findingItem({ body, version, time, printed, withdrawal }, ownVersion) {
  const name = `${withdrawal ? "Withdrawn finding" : "Finding"}, ${textAt(body, "severity") || "severity not stated"}`;
  const where = version ? `version ${version}${isOther(version, ownVersion) ? ` (this record is version ${ownVersion})` : ""}` : "every version";
  const date = dayOf(instant(at(body, "audited_at")) || time) || "no date";
  const locators = ["ref_index", "detected_doi", "detected_arxiv_id"].map((field) => asText(at(body, field)));
  return item(withdrawal ? "withdrawn" : "caution", name, [where, date], [
    ["Withdrawn", withdrawal && dayOf(withdrawal.time)],
    ["Reference", locators.filter(Boolean).join(" · ")],
    ["As printed", printed],
    ["Note", asText(body instanceof Map ? at(body, "note") : body)],
  ]);
}

/** Return a correction with every field that it has, since Pith has published no form for one. */
function correctionItem({ time, payload }) {
  const entries = payload instanceof Map ? [...payload] : [["value", payload]];
  return item("caution", "Correction", [dayOf(time)], entries.map(([key, value]) => [key.replaceAll("_", " "), asText(value)]));
}

function item(className, name, details, rows) {
  const parts = details.flatMap((detail) => [" · ", element("span", {}, detail)]);
  return element("li", { className }, element("p", {}, element("strong", {}, name), ...parts), fields(rows));
}

/** Return a list of those rows of label and text that have a text. */
function fields(rows) {
  const terms = rows.filter(([, text]) => text).flatMap(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]);
  return element("dl", { className: "fields" }, ...terms);
}
