// Finding a record by identifier, through the shards under resolve/.
import { element, fetched, ROOT } from "./page.js";

const ORIGIN = "https://pith.science";

function crc32(text) {
  let crc = -1;
  for (const character of text) {
    crc ^= character.charCodeAt(0);
    for (let bit = 0; bit < 8; bit += 1) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

// The records that the identifier names, and the other versions of its paper.
export async function find({ prefix, arxivId, version }) {
  const { shards } = await (await fetched("resolve/index.json")).json();
  const [kind, key] = prefix ? ["pith", prefix.slice(0, 8)] : ["arxiv", arxivId];
  const rows = await (await fetched(`resolve/${kind}/${crc32(key) % shards}.json`)).json();
  const near = rows
    .map(([suffix, id, number]) => ({ suffix, id, number, url: new URL(`pith/${suffix}/`, ROOT).href }))
    .filter((row) => (prefix ? row.suffix.startsWith(prefix) : row.id === arxivId))
    .sort((a, b) => b.number - a.number);
  const named = prefix ? near : near.filter((row) => row.number === (version ?? near[0].number));
  return { named, near };
}

// Goes to the record if there is just one and `leave` allows it. Otherwise says what is here.
export async function lookUp(identifier, answer, leave = () => true) {
  try {
    const { named, near } = await find(identifier);
    if (named.length === 1 && leave(named[0].url)) location.replace(named[0].url);
    else answer.replaceChildren(...(named.length ? choice(named) : absence(identifier, near)));
  } catch (error) {
    answer.replaceChildren(element("p", { className: "verdict bad" }, `The lookup failed: ${error.message}`));
  }
}

export function choice(rows) {
  const words = rows.length > 1 ? "More than one record matches. Which do you mean?" : "This mirror holds the record:";
  return [element("p", {}, words), list(rows)];
}

function absence({ prefix, arxivId, version }, others) {
  const versioned = version ? `${arxivId}v${version}` : arxivId;
  const href = prefix
    ? `${ORIGIN}/${prefix.length === 8 ? "paper" : "pith"}/${prefix}`
    : `${ORIGIN}/api/pith-number/resolve?arxiv=${versioned}`;
  const name = prefix ? `pith:${prefix}` : `arXiv:${versioned}`;
  const link = element("a", { href }, "Look for it at Pith");
  const notice = element("p", { className: "verdict caution" }, `This mirror does not hold ${name}. `, link);
  return others.length ? [notice, element("p", {}, "It holds other versions:"), list(others)] : [notice];
}

function list(rows) {
  return element("ul", { className: "records" }, ...rows.map(({ suffix, id, number, url }) => element(
    "li",
    {},
    element("a", { className: "title", href: url }, `arXiv:${id}v${number}`),
    element("p", { className: "meta" }, `pith:${suffix}`),
  )));
}
