// Renders one search result, with the words that matched highlighted.
import { element, ROOT } from "../common/page.js";
import { termsOf } from "./terms.js";

const EXCERPT_LENGTH = 240;
const LEAD_IN = 60;
// Splits a word into its runs of letters and what stands between them.
const PARTS = /([\u3040-\u30ff\u3400-\u9fff]|(?:(?![\u3040-\u30ff\u3400-\u9fff])[\p{L}\p{N}\p{M}])+)/u;

/** Join words, each in quotes, with "and", or with "or" for the type "disjunction". */
export const quoted = (words, type = "conjunction") => new Intl.ListFormat("en", { type }).format(words.map((word) => `“${word}”`));

/** Return the <li> for a paper. `forms` are highlighted, and `leftOut` are the query's words that it lacks. */
export function result(row, forms, leftOut) {
  const isWanted = (held) => forms.some(({ term, isPrefix }) => (isPrefix ? held.startsWith(term) : held === term));
  const isWholeMatch = (text) => isWanted(termsOf(text).join(""));
  const isMatch = (text) => termsOf(text).some(isWanted) || isWholeMatch(text);
  const mark = (text) => element("mark", {}, text);
  const marked = (text) => text.split(/(\s+)/).flatMap((word) => {
    const parts = word.split(PARTS);
    if (!parts.some(isMatch)) return isWholeMatch(word) ? mark(word) : word;
    return parts.map((part) => (isMatch(part) ? mark(part) : part));
  });

  const href = new URL(`pith/${row.suffix}/`, ROOT);
  const order = row.hasByline ? "" : element("span", { className: "label" }, row.verified ? " (A–Z)" : " (A–Z, unverified)");
  const tags = [
    ...row.flags.map((flag) => [flag, flag.includes("critical") ? "bad" : flag.includes("correction") ? "corrected" : "caution"]),
    ...row.correctedEarlier.map((version) => [`Version ${version} is corrected`, "corrected"]),
    [row.standing, row.standing === "No signed result" ? "unknown" : "checked"],
    [row.verified ? "" : "Receipt only: authors and abstract unverified", "unknown"],
  ].flatMap(([text, tone]) => (text ? [element("span", { className: `tag ${tone}` }, text), " "] : []));
  const facts = [`arXiv:${row.arxiv}`, row.category, row.submitted].filter(Boolean).join(" · ");
  return element(
    "li",
    {},
    element("a", { className: "title", href }, ...marked(row.title)),
    row.authors ? element("p", {}, ...marked(row.authors), order) : "",
    element("p", { className: "excerpt" }, ...marked(excerpt(row.abstract, isMatch))),
    element("p", { className: "meta" }, ...tags, facts),
    leftOut.length ? element("p", { className: "meta left-out" }, `Left out: ${quoted(leftOut)}`) : "",
  );
}

/** Return part of an abstract, from a little before the longest word that matched. */
function excerpt(abstract, isMatch) {
  const [best] = [...abstract.matchAll(/\S+/g)].filter(([word]) => isMatch(word)).sort((a, b) => b[0].length - a[0].length);
  const isEarly = !best || best.index + best[0].length < EXCERPT_LENGTH;
  const start = isEarly ? 0 : abstract.lastIndexOf(" ", best.index - LEAD_IN) + 1;
  const end = abstract.indexOf(" ", start + EXCERPT_LENGTH);
  return `${start ? "… " : ""}${end < 0 ? abstract.slice(start).replace(/\.\.\.$/, "…") : `${abstract.slice(start, end)} …`}`;
}
