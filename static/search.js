// One box for words and identifiers. The address holds the query, so a search can be shared.
import { parseIdentifier } from "./identifiers.js";
import { find, lookUp } from "./lookup.js";
import { element, ROOT } from "./page.js";

const PAGE_SIZE = 20;
const TYPING_PAUSE_MS = 250;
const [input, answer, results, more, filters] = ["q", "answer", "results", "more", "filters"]
  .map((id) => document.getElementById(id));
const selects = [...(filters?.querySelectorAll("select") ?? [])];
const asked = new URLSearchParams(location.search);
const say = (text, className = "meta") => answer.replaceChildren(element("p", { className }, text));

let latest = 0;
let waiting = [];
let timer;

async function loadPagefind() {
  const pagefind = await import(new URL("pagefind/pagefind.js", ROOT));
  await pagefind.options({ baseUrl: ROOT.pathname });
  const known = await pagefind.filters();
  for (const select of selects) {
    const values = Object.keys(known[select.name] ?? {}).sort();
    if (select.name === "year") values.reverse();
    select.append(...values.map((value) => element("option", { value, selected: value === asked.get(select.name) }, value)));
  }
  filters.hidden = false;
  return pagefind;
}

const engine = filters && loadPagefind();

// Pagefind's excerpt is markup. Only its <mark> tags are honoured.
function excerpt(markup) {
  const plain = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">");
  return markup.split(/<\/?mark>/).map((text, place) => (place % 2 ? element("mark", {}, plain(text)) : plain(text)));
}

function result({ url, meta, excerpt: markup }) {
  const title = element("a", { className: "title", href: `${url}/` }, meta.title);
  const label = element("span", { className: "label" }, "Authors, A–Z:");
  const authors = meta.authors ? element("p", { className: "one-line" }, label, ` ${meta.authors}`) : "";
  const facts = element("p", { className: "meta" }, `arXiv:${meta.arxiv} `);
  if (meta.signed !== "1") {
    facts.append(element("span", { className: "tag caution" }, "Receipt only: authors and abstract unverified"));
  }
  return element("li", {}, title, authors, element("p", { className: "excerpt" }, ...excerpt(markup), "…"), facts);
}

async function showMore(turn) {
  const found = await Promise.all(waiting.splice(0, PAGE_SIZE).map((hit) => hit.data()));
  if (turn !== latest) return;
  results.append(...found.map(result));
  more.hidden = !waiting.length;
}

async function search(submitted) {
  const turn = ++latest;
  const typed = input.value.trim();
  const identifier = parseIdentifier(typed);
  results.replaceChildren();
  answer.replaceChildren();
  more.hidden = true;
  if (identifier) {
    // "transformers" has the form of a Pith Number too, so bare letters count only if they are held.
    const isCertain = /[:/.]/.test(typed) || /^[A-Z2-7]{26}$/.test(identifier.prefix) && !/\s/.test(typed);
    if (isCertain || !engine || (await find(identifier)).named.length) {
      if (turn === latest) await lookUp(identifier, answer, () => submitted);
      return;
    }
  }
  if (!engine) {
    if (typed) say("That is not an identifier, and this mirror has no full-text search.");
    return;
  }
  const pagefind = await engine;
  const chosen = Object.fromEntries(selects.filter((select) => select.value).map(({ name, value }) => [name, value]));
  if (turn !== latest) return;
  history.replaceState(null, "", `?${new URLSearchParams({ q: typed, ...chosen })}`);
  if (!typed && !Object.keys(chosen).length) return;
  const found = await pagefind.search(typed || null, { filters: chosen });
  if (turn !== latest) return;
  waiting = found.results;
  if (identifier && /\d/.test(typed) && !/\s/.test(typed) && !waiting.length) await lookUp(identifier, answer);
  else say(waiting.length === 1 ? "1 record found." : `${waiting.length.toLocaleString("en")} records found.`);
  await showMore(turn);
}

function run(submitted) {
  clearTimeout(timer);
  search(submitted).catch((error) => say(`The search failed: ${error.message}`, "verdict bad"));
}

input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  run(true);
});
input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(run, TYPING_PAUSE_MS, false);
});
filters?.addEventListener("change", () => run(false));
more.addEventListener("click", () => showMore(latest));
input.value ||= asked.get("q") ?? "";
run(true);
