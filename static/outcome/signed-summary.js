// Shows the title, findings and corrections of a signed file, for a reader whose page was not confirmed.
import { at, textAt } from "../verifier/documents.js";
import { aboutVersion, findingsOf, NO_EVENTS } from "../verifier/findings.js";
import { signedFacts } from "./outcome.js";
import { element, note } from "../common/page.js";
import { fields, findingFacts, momentText } from "./statements.js";

/** Return the section. `events` are the paper's separate events, and are missing if they could not be read. */
export function signedSummary(verdict, events) {
  const { signed, merged } = verdict;
  const version = at(signed, "canonical_record", "source", "version");
  const findings = findingsOf(merged ?? NO_EVENTS, aboutVersion(events ?? [], version));
  const corrections = merged?.current("correction") ?? [];
  const facts = [...findingFacts(findings, corrections.length, events ?? [], version)];
  const sentences = (name) => facts.filter((fact) => fact.name === name && fact.text).map(({ text }) => element("p", {}, text));
  const items = [
    ...findings.map(({ body, withdrawn }) => item(
      withdrawn ? "Withdrawn finding" : "Finding",
      [textAt(body, "severity"), textAt(body, "note")].filter(Boolean).join(": "),
      fields(body, "severity", "note", "event_type", "evidence", "evidence_hash"),
    )),
    ...corrections.map(({ time, payload }) => item("Correction", momentText(time), fields(payload))),
  ];
  return element(
    "section",
    { id: "signed" },
    element("h4", {}, "What the signed file says"),
    signedFacts(verdict),
    ...sentences("flag"),
    items.length ? element("ul", { className: "items" }, ...items) : "",
    ...sentences("other-version"),
    merged && !items.length ? note("The bundle lists no finding and no correction.") : "",
    merged ? "" : note("This file is a receipt, which says nothing of the findings or corrections that a bundle may hold."),
    events ? "" : note("The findings that Pith signed apart from this file could not be read, so there may be more."),
  );
}

function item(label, text, rows) {
  const terms = rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("li", {}, element("p", {}, element("strong", {}, label), text && `, ${text}`), element("dl", { className: "fields" }, ...terms));
}
