// Reading the search index, which the generator's site/search/segment.py writes.
import { ROOT } from "../common/page.js";
import { crc32 } from "../lookup/tables.js";

const DATA = new URL("search/data/", ROOT);
const ROW = "suffix arxiv title authors hasByline abstract category submitted verified flags standing correctedEarlier".split(" ");
const BITS = [0, 1, 2, 3, 4, 5];

const loaded = new Map();

async function read(path, options) {
  const response = await fetch(new URL(path, DATA), options);
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return response.json();
}

/** Fetch a segment's file, which never changes, through a cache. A failure is not cached. */
function readOnce(path) {
  if (!loaded.has(path)) {
    loaded.set(path, read(path).catch((error) => {
      loaded.delete(path);
      throw error;
    }));
  }
  return loaded.get(path);
}

/** Fetch the names of the segments and the choices of the filters. */
export const readRoot = () => read("index.json", { cache: "no-cache" });

/** Fetch what a result shows of a paper. */
export async function rowOf({ segment, number }) {
  const { rows, standings } = await readOnce(`${segment}/head.json`);
  const row = (await readOnce(`${segment}/r${Math.floor(number / rows)}.json`))[number % rows];
  const values = Object.fromEntries(ROW.map((name, place) => [name, row[place]]));
  return { ...values, standing: standings[values.standing] };
}

/** Fetch a segment's entries for a term, or for every term that begins with it. */
async function entriesOf(segment, { term, isPrefix }) {
  const { starts } = await readOnce(`${segment}/head.json`);
  const fileOf = (text) => starts.findLastIndex((start) => start <= text);
  const [first, last] = [fileOf(term), fileOf(isPrefix ? `${term}\uffff` : term)];
  const files = await Promise.all(Array.from({ length: last - first + 1 }, (_, n) => readOnce(`${segment}/t${first + n}.json`)));
  return files.flat().filter(([held]) => (isPrefix ? held.startsWith(term) : held === term));
}

/** Fetch a segment's words that have this ending after their first three letters, among others. */
export async function wordsFiledUnder(segment, ending) {
  const { wordFiles } = await readOnce(`${segment}/head.json`);
  return readOnce(`${segment}/w${crc32(ending) % wordFiles}.json`);
}

/** Return {term, papers} for each of a segment's terms that a form stands for and that `isWanted`, with a count of its papers. */
export async function termCounts(segment, form, isWanted) {
  return (await entriesOf(segment, form)).filter(([term]) => isWanted(term))
    .map(([term, ...lists]) => ({ term, papers: new Set(lists.slice(0, 3).flatMap(papersIn)).size }));
}

/**
 * Return {number, field, held, position} for each paper and field that has the term, where `held` is the whole term. A
 * position is twice the word's place in the title, plus one for the title's last word, or 0 for no place.
 */
export async function occurrences(segment, { term, isPrefix }) {
  return (await entriesOf(segment, { term, isPrefix }))
    .flatMap(([held, abstract, facts = "", title = "", positions = ""]) => {
      const places = numbersIn(positions);
      return Object.entries({ abstract, facts, title }).flatMap(([field, list]) => papersIn(list).map((number, index) => (
        { number, field, held, position: field === "title" ? places[index] : 0 }
      )));
    });
}

/** Decode paper numbers: either the gaps between them, or "!" and then a bit for each paper. */
function papersIn(list) {
  if (list.startsWith("!")) {
    return numbersIn(list.slice(1)).flatMap((bits, group) => BITS.filter((bit) => bits >> bit & 1).map((bit) => group * BITS.length + bit));
  }
  let number = 0;
  return numbersIn(list).map((gap) => (number += gap));
}

/** Decode one number from each character. The codes start at 35 and skip the surrogates. */
function numbersIn(text) {
  return Array.from(text, (character) => character.codePointAt(0)).map((code) => code - (code < 0xd800 ? 35 : 35 + 0x800));
}
