// Comparing a marked page with its signed file, as in the generator's format/page/check.py.
import { singleSpaced } from "../verifier/canonical.js";
import { draws } from "./drawn-formula.js";
import { factsOf, signedFile } from "./facts.js";
import { keepsLayout } from "./formula-layout.js";
import { readMarks, textOf } from "./marks.js";
import { groupedBy } from "../verifier/merge.js";
import { paperFacts } from "./paper-facts.js";
import { readsAs, readSoFar } from "./shown-text.js";

const MARKS_VERSIONS = ["1", "2"];
const [WORDS_BEFORE, WORDS_AFTER] = [3, 6];
const UNSIGNED = ["journal", "publisher-doi"];

// A build shows each control character as U+FFFD.
const withoutControls = (text) => text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]/g, "\ufffd");
const signedText = ({ form, text }) => singleSpaced(form === "plain" ? withoutControls(text) : text);
const failed = (name, detail, signed = "") => ({ name, outcome: "failed", detail, signed });

export const hasFailure = (checks) => checks.some(({ outcome }) => outcome === "failed");
export const isMarked = (page) => MARKS_VERSIONS.some((version) => page.querySelector(`[data-marks="${version}"]`));

/** Return what a page says that it was made from: its `file`, the hashes of its `bundle` and `findings`, and the `key`. */
export function filesNamedBy(page) {
  const { bundleSha256, findingsSha256, signedBy } = (page.querySelector("[data-marks]") ?? page.querySelector("[data-findings-sha256]"))?.dataset ?? {};
  return { file: page.getElementById("check")?.dataset.file, bundle: bundleSha256, findings: findingsSha256, key: signedBy };
}

export const namesFiles = (page, named) => Object.entries(filesNamedBy(page)).every(([part, value]) => value === named[part]);

/** Check that the file is the record that the page's address names. */
export function recordCheck(verdict) {
  const addressed = /\/pith\/([a-z2-7]{26})\/[^/]*$/i.exec(location.pathname)?.[1].toUpperCase() ?? verdict.suffix;
  return addressed === verdict.suffix
    ? { name: "this-record", outcome: "passed", detail: "The file is this page’s record" }
    : failed("this-record", "the file is another record’s");
}

/** Compare each mark of a page with the signed file and its paper's separate `events`, set its data-compared, and return the checks. */
export async function checkPage(page, verdict, events) {
  const marks = groupByName(readMarks(page));
  const expected = [...(await factsOf(verdict, events)), ...(await paperFacts(verdict, marks))];
  const facts = groupedBy(expected.filter(signedText), ({ name }) => name);
  const unsigned = verdict.merged ? UNSIGNED : [...UNSIGNED, "authors", "abstract"];
  const failures = [];
  const isAbstractUnsigned = marks.has("whole-abstract") && !facts.has("whole-abstract");
  // A page with a whole abstract shows no excerpt.
  if (isAbstractUnsigned) for (const name of ["abstract", "abstract-note"]) facts.delete(name);
  for (const name of new Set([...facts.keys(), ...marks.keys()])) {
    const named = marks.get(name) ?? [];
    const problem = isAbstractUnsigned && name === "whole-abstract"
      ? describeUnsignedAbstract(verdict, named[0]) : firstProblem(facts.get(name) ?? [], named);
    if (problem) failures.push(failed(`${name}-shown`, `${name.replaceAll("-", " ")}: ${problem.detail}`, problem.signed));
    if (!problem && unsigned.includes(name)) continue;
    for (const element of named.flatMap(({ elements }) => elements)) element.dataset.compared = problem ? "differs" : "same";
  }
  if (filesNamedBy(page).file !== signedFile(verdict) || page.querySelector("base")) {
    failures.push(failed("signed-file-shown", "the button or the links do not lead to this record’s own files"));
  }
  const passed = { name: "page", outcome: "passed", detail: "The page’s marked text, now underlined, agrees with the file, and nothing is missing" };
  return failures.length ? failures : [passed];
}

export function clearUnderlines() {
  for (const mark of document.querySelectorAll("[data-compared]")) delete mark.dataset.compared;
}

function groupByName(pageMarks) {
  const marks = groupedBy(pageMarks.filter(textOf), ({ name }) => name);
  // A list of names may go on in a closed <details>, but it starts in view.
  ["byline", "authors"].filter((name) => marks.has(name)).forEach((name, position) => {
    const pieces = marks.get(name);
    marks.set(name, [{
      elements: pieces.flatMap(({ elements }) => elements),
      parts: pieces.flatMap(({ parts }) => [...parts, " "]),
      links: pieces.flatMap(({ links }) => links),
      typed: pieces[0].typed,
      isHidden: pieces.some(({ isHidden }) => isHidden),
      isFolded: position === 0 && pieces[0].isFolded,
    }]);
  });
  return marks;
}

function firstProblem(facts, marks) {
  for (let index = 0; index < Math.max(facts.length, marks.length); index++) {
    const [fact, mark] = [facts[index], marks[index]];
    const signed = fact && signedText(fact);
    if (fact && mark && textMatches(fact, mark)) {
      if (mark.isHidden || mark.isFolded) return { detail: "the page hides or obscures it", signed };
      if (JSON.stringify(mark.links) !== JSON.stringify(fact.link ? [fact.link] : [])) {
        return { detail: "a link leads elsewhere", signed: `${signed}, with ${fact.link ? `a link to ${fact.link}` : "no link"}` };
      }
      const misdrawn = mark.parts.find(({ source, texts }) => texts && !(draws(source, texts) && keepsLayout(source, texts.join(""))));
      if (misdrawn) return { detail: `the page draws “${misdrawn.texts.join("")}” for “${misdrawn.source}”` };
    } else if (marks.length > facts.length) {
      return { detail: `the page shows “${textOf(mark).slice(0, 200)}”, which the signed file lacks` };
    } else {
      return marks.length < facts.length ? { detail: "the page lacks what the file holds", signed } : describeDifference(fact, mark);
    }
  }
  return null;
}

/** Only an abstract's hash and excerpt are signed, so a difference can be located only in the excerpt. */
function describeUnsignedAbstract({ abstract }, mark) {
  const typed = singleSpaced(mark.typed || textOf(mark));
  if (typed.startsWith(singleSpaced(abstract))) return { detail: "the abstract lacks the signed hash, and differs after the excerpt in the file" };
  return describeDifference({ form: "plain", text: abstract }, { parts: [typed] });
}

function describeDifference(fact, mark) {
  const [start, ...rests] = fact.form === "plain" ? ["", signedText(fact), textOf(mark)] : readSoFar(fact.text, mark.parts, fact.form === "flat");
  const [signed, shown] = rests.map((rest) => singleSpaced(start + rest).split(" "));
  const unlike = signed.findIndex((word, place) => word !== shown[place]);
  const place = unlike < 0 ? signed.length : unlike;
  const [first, end] = [Math.max(place - WORDS_BEFORE, 0), place + WORDS_AFTER];
  const around = (words) => `“${first ? "… " : ""}${words.slice(first, end).join(" ")}${end < words.length ? " …" : ""}”`;
  return { detail: `the page has ${around(shown)} where the signed file has ${around(signed)}` };
}

function textMatches(fact, mark) {
  return fact.form === "plain" ? textOf(mark) === signedText(fact) : readsAs(fact.text, mark.parts, fact.form === "flat");
}
