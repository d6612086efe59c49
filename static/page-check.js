// Comparing a marked page with its signed file, as in the generator's format/page/check.py.
import { singleSpaced } from "./canonical.js";
import { factsOf, signedFile } from "./facts.js";
import { readMarks, textOf } from "./marks.js";
import { groupedBy } from "./merge.js";
import { paperFacts } from "./paper-facts.js";
import { readsAs } from "./shown-text.js";

const MARKS_VERSION = "1";
const UNSIGNED = ["journal", "publisher-doi"];

// A build shows each control character as U+FFFD.
const asWritten = (text) => text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]/g, "\ufffd");
const signedText = ({ form, text }) => singleSpaced(form === "plain" ? asWritten(text) : text);
const failed = (name, detail, signed = "") => ({ name, outcome: "failed", detail, signed });

// The checks of this page, and whether they cover its text.
export async function checkPage(verdict, file) {
  const addressed = /\/pith\/([a-z2-7]{26})\/[^/]*$/i.exec(location.pathname)?.[1].toUpperCase() ?? verdict.suffix;
  const checks = [addressed === verdict.suffix
    ? { name: "this-record", outcome: "passed", detail: "The file is this page’s record" }
    : failed("this-record", "the file is another record’s")];
  if (!document.querySelector(`[data-marks="${MARKS_VERSION}"]`)) return { checks, isMarked: false };

  const marks = byName(readMarks());
  const expected = [...(await factsOf(verdict)), ...(await paperFacts(verdict, marks))];
  const facts = groupedBy(expected.filter(signedText), ({ name }) => name);
  const unsigned = verdict.merged ? UNSIGNED : [...UNSIGNED, "authors", "abstract"];
  const failures = [];
  for (const name of new Set([...facts.keys(), ...marks.keys()])) {
    const shown = marks.get(name) ?? [];
    const problem = firstProblem(facts.get(name) ?? [], shown);
    if (problem) failures.push(failed(`${name}-shown`, `${name.replaceAll("-", " ")}: ${problem.detail}`, problem.signed));
    if (!problem && unsigned.includes(name)) continue;
    for (const element of shown.flatMap(({ elements }) => elements)) element.dataset.compared = problem ? "differs" : "same";
  }
  if (file !== signedFile(verdict) || document.querySelector("base")) {
    failures.push(failed("signed-file-shown", "the button or the links do not lead to this record’s own files"));
  }
  const passed = { name: "page", outcome: "passed", detail: "The page’s marked text, now underlined, agrees with the file, and nothing is missing" };
  return { checks: [...checks, ...(failures.length ? failures : [passed])], isMarked: true };
}

function byName(pageMarks) {
  const marks = groupedBy(pageMarks.filter(textOf), ({ name }) => name);
  // A list of names may go on behind a fold, but it starts in view.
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
    if (fact && mark && readsAlike(fact, mark)) {
      if (mark.isHidden || mark.isFolded) return { detail: "the page hides or obscures it", signed };
      if (JSON.stringify(mark.links) !== JSON.stringify(fact.link ? [fact.link] : [])) {
        return { detail: "a link leads elsewhere", signed: `${signed}, with ${fact.link ? `a link to ${fact.link}` : "no link"}` };
      }
    } else if (marks.length > facts.length) {
      return { detail: `the page shows “${textOf(mark).slice(0, 200)}”, which the signed file lacks` };
    } else {
      return { detail: marks.length < facts.length ? "the page lacks what the file holds" : "the page differs from the file", signed };
    }
  }
  return null;
}

function readsAlike(fact, mark) {
  return fact.form === "plain" ? textOf(mark) === signedText(fact) : readsAs(fact.text, mark.parts, fact.form === "flat");
}
