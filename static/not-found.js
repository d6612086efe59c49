// Runs the 404 page: redirects a slightly wrong address to the right one, or looks it up as an identifier.
import { unquote, withoutClosingPunctuation } from "./lookup/grammar.js";
import { answerIdentifier } from "./lookup/lookup.js";
import { mentionedNumbers } from "./lookup/mentions.js";
import { fetchedPage, ROOT } from "./common/page.js";

const path = withoutClosingPunctuation(unquote(location.pathname.slice(ROOT.pathname.length)));

// A link in a sentence often takes the full stop or bracket after it along, and a category is
// typed as arXiv writes it.
const route = path.startsWith("browse/") ? path.toLowerCase() : path;

/** Return the cleaned-up address if it differs and the site has it, or else null. */
async function tidiedAddress() {
  const address = new URL(location);
  address.pathname = ROOT.pathname + route;
  if (unquote(address.pathname) === unquote(location.pathname)) return null;
  const response = await fetch(address).catch(() => null);
  return response?.ok ? address : null;
}

/** Return the last page of a list that has grown shorter, or null. A list's first page links to its last. */
async function nearestPage() {
  const [, list, number] = /^((?:browse|status)\/[\w./-]*\/)page-([0-9]+)\/?(?:index\.html)?$/.exec(route) ?? [];
  const page = list && await fetchedPage(list);
  if (!page) return null;
  const first = new URL(list, ROOT);
  const numbers = Array.from(page.links, (link) => new URL(link.getAttribute("href"), first).href)
    .map((href) => Number(/^page-([0-9]+)\/$/.exec(href.replace(first.href, ""))?.[1]));
  const nearest = Math.max(...numbers.filter((linked) => linked < Number(number)));
  return nearest > 0 ? new URL(`page-${nearest}/`, first) : first;
}

// A host that redirects a missing page to its lower-case address sends the reader back here.
const cameFromHere = document.referrer === location.href;
const repaired = !cameFromHere && (await tidiedAddress() ?? await nearestPage());
const askedOfPith = /^api\/pith-number\/resolve\/?$/.test(path) && new URLSearchParams(location.search).get("arxiv");
// A whole Pith Number names its record under any folder, and with any ending.
const wholeNumber = mentionedNumbers(path.toUpperCase()).find(({ length }) => length === 26);
const identifier = askedOfPith || (wholeNumber ? `pith:${wholeNumber}` : path);

if (repaired) location.replace(repaired);
// Whoever asked for a file is offered the record's page, and not sent there.
else answerIdentifier(identifier, document.getElementById("answer"), { leave: !cameFromHere && !path.endsWith(".json") });
