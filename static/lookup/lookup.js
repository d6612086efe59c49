// Looks up a typed identifier, and shows its record, near matches, or why there is none.
import { recognise } from "./grammar.js";
import { parseIdentifier } from "./identifiers.js";
import { oneSlipFrom, startingWith, withArxivId, withDoi } from "./tables.js";
import { mentionedDois, mentionedNumbers, mentions } from "./mentions.js";
import { element, fetchedPage } from "../common/page.js";

const ORIGIN = "https://pith.science";
const ARXIV_FORM = "An id looks like 2402.13499, or for an older paper like 1412.6980 or hep-th/9807195.";
const PITH_FORM = "A Pith Number has 8 to 26 of the letters A to Z and the digits 2 to 7.";
const MOST_TITLES = 10;
const MOST_MENTIONS = 10;
/** Whether the site can search for words, as the page's box says. */
export const HAS_SEARCH = !document.querySelector("[data-identifiers-only]");
const WHAT_WORKS = `Try the paper's arXiv id, such as 2402.13499${HAS_SEARCH ? ", or search for its title" : ""}.`;

let latestCall = 0;

/** Whether the reader came by Back, Forward or a reload, and so must not be redirected again. */
export function navigatedBack() {
  return ["back_forward", "reload"].includes(performance.getEntriesByType("navigation")[0]?.type);
}

/**
 * Look up an identifier and show the outcome in `answer`. Resolve to false, leaving `answer` alone, if the text
 * should be searched as words. With `leave`, go to a single match, and with `push`, let Back return from there. A
 * call that a newer one has overtaken does nothing, and resolves to true.
 */
export const answerIdentifier = (typed, answer, options) => show(outcomeOf(typed), answer, options);

/** Do the same for the identifiers among other words, on pages that cannot search those words. */
export const answerMention = (typed, answer) => show(outcomeOfMentions(typed), answer);

/**
 * Look up the Pith Numbers and DOIs among other words, which the search index does not hold. Return the arXiv `ids`
 * that they name, with the version for a Pith Number, and a sentence in `unknown` for each that names none.
 */
export async function mentionedPapers(typed) {
  const found = await Promise.all([
    ...mentionedNumbers(typed).slice(0, MOST_MENTIONS).map(async (number) => [await startingWith(number), `This mirror does not hold pith:${number}.`]),
    ...mentionedDois(typed).slice(0, MOST_MENTIONS).map(async (doi) => [await withDoi(doi), `This mirror knows no paper by the DOI ${doi}.`]),
  ]);
  return {
    ids: found.flatMap(([records]) => records.map(({ arxivId, version, doi }) => (doi ? arxivId : `${arxivId}v${version}`))),
    unknown: found.filter(([records]) => !records.length).map(([, sentence]) => sentence),
  };
}

async function show(pendingOutcome, answer, { leave = false, push = false } = {}) {
  latestCall += 1;
  const call = latestCall;
  const outcome = await pendingOutcome;
  if (call !== latestCall) return true;
  if (!outcome) return false;
  // Also when leaving, since Back may restore the page just as it was left.
  answer.replaceChildren(...outcome.nodes);
  if (leave && outcome.url && outcome.url !== location.origin + location.pathname) {
    if (push) await pageLoaded();
    if (call === latestCall) location[push ? "assign" : "replace"](outcome.url);
  } else {
    [...answer.querySelectorAll(".title")].slice(0, MOST_TITLES).forEach(showTitle);
  }
  return true;
}

/** Fetch a link's title from its page, or leave its id. The lookup files hold no titles, to stay small. */
async function showTitle(link) {
  const page = await fetchedPage(link.href);
  link.textContent = page?.querySelector('meta[name="citation_title"]')?.content || link.textContent;
}

/** Wait until the load event is over. A page that navigates sooner is replaced in the history. */
async function pageLoaded() {
  if (document.readyState !== "complete") await new Promise((resolve) => addEventListener("load", resolve));
  await new Promise((resolve) => setTimeout(resolve));
}

/** Return the {nodes} to show, with the {url} of a single match, or null if the text is just words. */
async function outcomeOf(typed) {
  const reading = recognise(typed);
  const isSeveralWords = /\S\s+\S/.test(typed);
  // A link or a file's name. Among several words an id may be part of a title, so those are searched.
  const named = reading?.isCertain || isSeveralWords ? [] : mentions(typed);
  if (named.length === 1 && reading?.kind !== "arxiv" && named[0] !== typed) return outcomeOf(named[0]);
  const isOtherLink = !named.length && /^\s*https?:\/\/\S+\s*$/i.test(typed);
  if (!reading) return isOtherLink ? notice(`That link holds no arXiv id, DOI or Pith Number. ${WHAT_WORKS}`) : null;
  try {
    const outcome = await { arxiv: arxivOutcome, pith: pithOutcome, doi: doiOutcome }[reading.kind](reading, parseIdentifier(typed));
    // A number may be typed in groups, so the grammar takes the words after one for more of it.
    const tookWordsAlong = isSeveralWords && reading.kind === "pith" && mentionedNumbers(typed).some((number) => number !== reading.text);
    return tookWordsAlong && !outcome?.url ? null : outcome;
  } catch (error) {
    if (isWord(reading)) return null;
    return { nodes: [element("p", { className: "verdict bad" }, `The lookup failed: ${error.message}`)] };
  }
}

/** Return the outcome of the first identifier that names a record, or else of the first, or null if there is none. */
async function outcomeOfMentions(typed) {
  const outcomes = await Promise.all(mentions(typed).slice(0, MOST_MENTIONS).map(outcomeOf));
  return outcomes.find((outcome) => outcome?.url) ?? outcomes[0] ?? null;
}

function isWord({ text, isCertain }) {
  return !isCertain && !/[0-9]/.test(text);
}

async function arxivOutcome({ text, isCertain }, identifier) {
  if (!identifier && !isCertain) return null;
  const completions = Array.from("0123456789", (digit) => text + digit);
  if (!identifier) return notice(`${text} is not a whole arXiv id. ${ARXIV_FORM}`, { near: await withArxivId(...completions) });

  const { arxivId, version } = identifier;
  // The grammar puts back a leading zero, but the digit that was lost may have been the last.
  const isShort = arxivId.length > text.length;
  const held = await withArxivId(arxivId, ...(isShort ? completions : []));
  if (isShort && (!held.length || held.some((record) => record.arxivId !== arxivId))) {
    const lack = held.some((record) => record.arxivId === arxivId) ? "" : `, and this mirror does not hold arXiv:${arxivId}`;
    return notice(`${text} is a digit short${lack}. ${ARXIV_FORM}`, { near: held });
  }
  const named = held.filter((record) => record.version === (version ?? held[0].version));
  if (named.length) return match(named);
  const versioned = version ? `${arxivId}v${version}` : arxivId;
  const hasDigitTooMany = /^(?:0[7-9]|1[0-4])[0-9]{2}\.[0-9]{5}|\.[0-9]{6}/.test(arxivId);
  return notice(`This mirror does not hold arXiv:${versioned}.${hasDigitTooMany ? ` That is a digit too long. ${ARXIV_FORM}` : ""}`, {
    atPith: `api/pith-number/resolve?arxiv=${versioned}`,
    near: held,
    nearHeading: "It holds other versions:",
  });
}

async function pithOutcome(reading, identifier) {
  const { text, isCertain } = reading;
  if (!isCertain && text.length < 8) return null;
  const held = await startingWith(text);
  if (identifier && held.length) return match(held);
  if (isWord(reading)) return null;
  const near = held.length ? held : await oneSlipFrom(text);
  if (!isCertain && !near.length) return null;
  if (!identifier) return notice(`${text} is not a Pith Number. ${PITH_FORM}`, { near });
  return notice(`This mirror does not hold pith:${text}.`, { atPith: `${text.length === 8 ? "paper" : "pith"}/${text}`, near });
}

async function doiOutcome({ text }) {
  const held = await withDoi(text);
  // Later versions come first, so this keeps the latest of each paper.
  const latest = held.filter((record) => record === held.find(({ arxivId }) => arxivId === record.arxivId));
  if (latest.length) return match(latest);
  return notice(`${text} is a publisher's DOI. Pith's records do not hold those, and this mirror knows no paper by it. ${WHAT_WORKS}`);
}

function match(records) {
  const heading = records.length > 1 ? "More than one record matches. Which do you mean?" : "This mirror holds the record:";
  return { nodes: list(heading, records), url: records.length === 1 ? records[0].url : null };
}

/** Return an outcome with a warning, a link to the route `atPith`, and the `near` records as suggestions. */
function notice(text, { atPith, near = [], nearHeading = `Did you mean ${near.length > 1 ? "one of these" : "this record"}?` } = {}) {
  const link = atPith ? [" ", element("a", { href: `${ORIGIN}/${atPith}` }, "Look for it at Pith")] : [];
  return { nodes: [element("p", { className: "verdict caution" }, text, ...link), ...(near.length ? list(nearHeading, near) : [])] };
}

function list(heading, records) {
  const items = records.map(({ suffix, arxivId, version, url }) => element(
    "li",
    {},
    element("a", { className: "title", href: url }, `arXiv:${arxivId}v${version}`),
    element("p", { className: "meta" }, `arXiv:${arxivId}v${version} · pith:${suffix}`),
  ));
  return [element("p", {}, heading), element("ul", { className: "records" }, ...items)];
}
