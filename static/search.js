// Runs the search page, whose one box takes words and identifiers. The address holds the query, so a search can be
// shared.
import { answerIdentifier, answerMention, mentionedPapers, navigatedBack } from "./lookup/lookup.js";
import { mostExact } from "./lookup/mentions.js";
import { element, note } from "./common/page.js";
import { readRoot, rowOf } from "./search/index.js";
import { readQuery } from "./search/query.js";
import { search } from "./search/ranking.js";
import { quoted, result } from "./search/results.js";

const PAGE_SIZE = 20;
// Of papers that match only in part, the first few are the ones worth fetching.
const CLOSEST_AT_FIRST = 5;
const LONGER_WORDS_NAMED = 3;
const WAITING_NOTICE_MS = 300;
const TYPING_PAUSE_MS = 250;
const FILTER_SIGNS = { category: "#", year: "@" };
const [input, answer, results, more, filters] = ["q", "answer", "results", "more", "filters"]
  .map((id) => document.getElementById(id));
const selects = [...(filters?.querySelectorAll("select") ?? [])];
const asked = new URLSearchParams(location.search);
const say = (text, className = "meta") => answer.replaceChildren(element("p", { className }, text));
// The script adds this itself, since a theme's copy of the page may have no place for it.
const moreFailure = element("span", { className: "meta beside", role: "alert" });
more.after(moreFailure);

let latestRequest = 0;
let timer;

/** Fetch the root of the index, and fill the filters with its choices. */
async function loadRoot() {
  const root = await readRoot();
  for (const select of selects) {
    const { name, value: chosen } = select;
    const values = new Set([...root[name], chosen].filter(Boolean));
    if ([...values].join() === Array.from(select.options, ({ value }) => value).slice(1).join()) continue;
    select.replaceChildren(select.options[0], ...Array.from(values, (value) => element("option", { value }, value)));
    select.value = chosen;
  }
  filters.hidden = false;
  return root;
}

/**
 * Show the first `count` results. A deploy may replace the index at any time, so each search reads its root, and
 * reads it again if a file is missing.
 */
async function showResults(request, count) {
  const chosen = selects.filter(({ value }) => value).map(({ name, value }) => FILTER_SIGNS[name] + value.toLowerCase());
  const typed = input.value;
  const [root, mentioned] = await Promise.all([loadRoot(), mentionedPapers(typed)]);
  let query = readQuery(typed, { anyPrefix: root.segments.length === 1, categories: root.category });
  // A DOI or a Pith Number is in no title, so the words around it are only a reference to its paper.
  if (mentioned.ids.length) query = { ...query, words: [], ids: mostExact([...mentioned.ids, ...query.ids]) };
  const unknown = mentioned.unknown.map(note);
  if (!query.words.length && !query.ids.length && !chosen.length) {
    if (request === latestRequest && typed.trim()) answer.replaceChildren(...(unknown.length ? unknown : [note("Type a word, a name or an identifier.")]));
    return;
  }
  const find = async (current) => {
    const found = await search(current, query, chosen);
    const visibleHits = found.hits.slice(0, count || (found.isPartial ? CLOSEST_AT_FIRST : PAGE_SIZE));
    return { ...found, rows: await Promise.all(visibleHits.map(rowOf)) };
  };
  const found = await find(root).catch(() => loadRoot().then(find));
  if (request !== latestRequest) return;
  const { hits, rows, isPartial, standIns, unfiltered, lackedIds, forms } = found;
  const isAsTyped = hits.length && !isPartial && !standIns.length && !lackedIds.length;
  say([...standIns.map(standInSentence), summary(found, query, chosen)].join(" "), isAsTyped ? "meta" : "verdict caution");
  answer.append(...unknown, ...unfinishedNote(hits, query), ...archiveNote(query));
  if (unfiltered.length) answer.append(element("button", { className: "quiet", onclick: clearFilters }, "Search without the filters"));
  results.replaceChildren(...rows.map((row, place) => result(row, forms, hits[place].leftOut ?? [])));
  more.hidden = rows.length === hits.length;
}

function standInSentence({ typed, terms }) {
  return `The word “${typed}” was not found, so ${quoted(terms, "disjunction")} stands in for it.`;
}

/** Return a note, in a list, if the last word is only the start of longer words in every hit. */
function unfinishedNote(hits, { words }) {
  const longerWords = new Set(hits.map(({ matches }) => matches?.at(-1)?.longerWord));
  if (!hits.length || ![...longerWords].every(Boolean)) return [];
  const examples = quoted([...longerWords].slice(0, LONGER_WORDS_NAMED));
  return [note(`“${words.at(-1).typed}” was not found as a whole word. Words that begin with it stand in, such as ${examples}.`)];
}

/** Return a note, in a list, if the query was taken for an archive whose code is also a word. */
function archiveNote({ words: [first] }) {
  if (!first?.isCategory || /[.-]/.test(first.term)) return [];
  return [note(`These are the papers of arXiv's archive ${first.typed.toLowerCase()}. To search for the word, put it in quotation marks.`)];
}

function summary({ hits, isPartial, unfiltered, standIns, missing, lackedIds }, { phrases }, chosen) {
  const papers = ({ length }) => `${length.toLocaleString("en")} ${length === 1 ? "paper" : "papers"}`;
  const lack = lackedIds.map((id) => ` This mirror does not hold arXiv:${id}.`).join("");
  const noneHasAll = chosen.length ? "No paper here matches both the words and the filters." : "No paper here has all of these words.";
  if (isPartial) return `${noneHasAll} The closest leaves out ${quoted(hits[0].leftOut)}.`;
  if (hits.length && lack) return `${lack.trim()} What it does hold is below.`;
  if (hits.length) return standIns.length ? `That gives ${papers(hits)}.` : `${papers(hits)} found.`;
  if (unfiltered.length) return `${noneHasAll} ${papers(unfiltered)} ${unfiltered.length === 1 ? "matches" : "match"} without the filters.`;
  if (lack) return `Nothing found.${lack}`;
  if (missing.length) return `Nothing found. No paper here has the word ${quoted(missing, "disjunction")}.`;
  if (phrases.length && !chosen.length) return "Nothing found. No title here has that phrase. Try it without the quotation marks.";
  return `Nothing found. ${noneHasAll}`;
}

function clearFilters() {
  for (const select of selects) select.value = "";
  input.focus();
  runQuery(false);
}

/** Answer the box as an identifier, or else as words. `place` is a scroll position to return to. */
async function answerQuery(request, mayLeave, place) {
  const typed = input.value.trim();
  const chosen = selects.filter(({ value }) => value).map(({ name, value }) => [name, value]);
  history.replaceState(null, "", `?${new URLSearchParams([["q", input.value], ...chosen])}`);
  results.replaceChildren();
  answer.replaceChildren();
  if (await answerIdentifier(typed, answer, { leave: mayLeave, push: true }) || request !== latestRequest) return;
  if (filters) await showResults(request, place?.count);
  else if (typed && !(await answerMention(typed, answer))) say("That is not an identifier, and this mirror has no full-text search.");
  if (place && request === latestRequest) scrollTo(0, place.top);
}

/** Add a page of results. If that fails, those shown still stand, and so does the button. */
async function showMore(request) {
  const count = results.children.length;
  try {
    await showResults(request, count + PAGE_SIZE);
    if (request === latestRequest) results.children[count]?.querySelector("a").focus();
  } catch (error) {
    if (request !== latestRequest) return;
    moreFailure.textContent = `More results could not be loaded (${error.message}). Try again.`;
    more.hidden = false;
    more.focus();
  }
}

/** Save the scroll position, since a browser cannot return to results that are not there yet. It may refuse storage. */
function rememberPlace() {
  try {
    sessionStorage.setItem(location.href, JSON.stringify({ count: results.children.length, top: scrollY }));
  } catch { /* The reader then returns to the top. */ }
}

function rememberedPlace() {
  try {
    return JSON.parse(sessionStorage.getItem(location.href));
  } catch {
    return null;
  }
}

/** Run a step with a new request number, by which it can tell that a later request has overtaken it. */
async function run(step) {
  clearTimeout(timer);
  more.hidden = true;
  moreFailure.textContent = "";
  latestRequest += 1;
  const request = latestRequest;
  const waiting = element("div", { className: "meta" }, "Searching…");
  const showWaiting = () => request === latestRequest && (results.children.length ? results.after(waiting) : answer.append(waiting));
  const waitingTimer = setTimeout(showWaiting, WAITING_NOTICE_MS);
  try {
    await step(request);
  } catch (error) {
    if (request === latestRequest) say(`The search failed, so it says nothing of what this mirror holds: ${error.message}`, "verdict bad");
  }
  clearTimeout(waitingTimer);
  waiting.remove();
}

const runQuery = (mayLeave, place) => run((request) => answerQuery(request, mayLeave, place));

input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  runQuery(true);
});
input.addEventListener("input", () => {
  clearTimeout(timer);
  more.hidden = true;
  timer = setTimeout(runQuery, TYPING_PAUSE_MS, false);
});
filters?.addEventListener("change", () => runQuery(false));
more.addEventListener("click", () => run(showMore));
addEventListener("pagehide", rememberPlace);

input.value ||= asked.get("q") ?? "";
for (const select of selects) {
  const value = asked.get(select.name);
  if (value) select.append(element("option", { value, selected: true }, value));
}
runQuery(!navigatedBack(), navigatedBack() ? rememberedPlace() : null);
