// Finds the papers that answer a query, and ranks them. docs/reference/search.md gives the rules.
import { withoutVersion } from "../lookup/mentions.js";
import { rowOf } from "./index.js";
import { withStandIns } from "./query.js";
import { longestFirst, phraseStarts, Segment, sum, WEIGHTS } from "./segment.js";
import { mayBeSlip, nearestWords } from "./slips.js";

// A paper is close if it has this share of the query's words, and this share of the best score.
const SHARE_OF_WORDS = 0.25;
const SHARE_OF_BEST = 0.5;
// A long query reads only its longest words in every segment, and the rest where those did best.
const FIRST_PASS_WORDS = 8;
const SEGMENTS_READ_WHOLE = 4;
// Each costs many files, and a query with more absent words than this is about some other paper.
const MOST_SLIPS = 3;
// Having only these makes no paper close.
const STOP_WORDS = new Set("an and are as at by for from in is of on or the to via we with".split(" "));

// Segments and their papers are oldest first, and the sort keeps the order of equals.
const bestFirst = (hits) => hits.flat().reverse().sort((a, b) => b.score - a.score);
const typedAt = ({ words }, places) => [...new Set(places.map((place) => words[place].typed))];

/**
 * Search every segment. `hits` are the papers named by id and those with every word, or else the closest, each with
 * the words that it `leftOut`. `unfiltered` are those with every word, where the filters exclude them all. `standIns`
 * has each `typed` word that no paper has, with the `terms` that matched in its place. With no hit, `missing` has the
 * words that no paper has. `forms` are those that were looked up.
 */
export async function search(root, query, filters) {
  const segmentsFor = (asked) => root.segments.map((name) => new Segment(name, asked, filters));
  const segments = segmentsFor(query);
  const nothing = { hits: [], unfiltered: [], standIns: [], missing: [], lackedIds: [], forms: query.forms };
  if (query.ids.length) return { ...nothing, ...await withIds(segments, query) };
  const asTyped = { ...nothing, ...await withWords(segments, query, filters) };
  if (asTyped.unfiltered.length || (asTyped.hits.length && !asTyped.isPartial)) return asTyped;

  const absent = await absentPlaces(segments, query, asTyped.hits[0]);
  const slips = absent.filter((place) => mayBeSlip(query.words[place].term, query.words.length === 1));
  const nearest = new Map(await Promise.all((slips.length > MOST_SLIPS ? [] : slips).map(async (place) => (
    [place, await nearestWords(root.segments, query.words[place].term)]
  ))));
  if ([...nearest.values()].flat().length) {
    const mended = withStandIns(query, nearest);
    const found = { ...nothing, ...await withWords(segmentsFor(mended), mended, filters), forms: mended.forms };
    const standIns = standInsOf([...found.hits, ...found.unfiltered], query, nearest);
    if (standIns.length) return { ...found, standIns };
  }
  return { ...asTyped, missing: asTyped.hits.length ? [] : typedAt(query, absent) };
}

/** Return the papers that the query's ids name, and then any with all its words. An id says which is meant, so no other is close. */
async function withIds(segments, query) {
  const byId = await Promise.all(query.ids.map((id) => withId(segments, id)));
  const whole = query.words.length ? await withEveryWord(segments) : [];
  const hits = new Map([...byId.flatMap((found) => found.hits), ...whole].map((hit) => [`${hit.segment}/${hit.number}`, hit]));
  return { hits: [...hits.values()], lackedIds: query.ids.filter((_, place) => !byId[place].isHeld) };
}

/** Return whether what an id names `isHeld`, and its `hits`. For a version that is not, those are of the newest. */
async function withId(segments, id) {
  const filedAs = async (term) => (await Promise.all(segments.map((segment) => segment.withId(term)))).flat();
  const [hits, newest] = await Promise.all([id, withoutVersion(id)].map(filedAs));
  // The newest version is filed under the bare id alone.
  const isHeld = hits.length > 0 || (await Promise.all(newest.map(rowOf))).some(({ arxiv }) => arxiv === id);
  return { hits: hits.length ? hits : newest, isHeld };
}

/** Return the papers with every word, or else those that have them all but fail the filters, or else the closest. */
async function withWords(segments, query, filters) {
  const hits = await withEveryWord(segments);
  if (hits.length || !query.words.length) return { hits };
  const unfiltered = filters.length ? await withEveryWord(segments.map(({ name }) => new Segment(name, query, []))) : [];
  if (unfiltered.length) return { unfiltered };
  // No paper is close to one word, or to one phrase.
  const isOneWordOrPhrase = new Set(query.words.map(({ chunk }) => chunk.quotation || chunk)).size < 2;
  const close = isOneWordOrPhrase ? [] : await closest(segments, query);
  return { hits: close, isPartial: close.length > 0 };
}

async function withEveryWord(segments) {
  return bestFirst(await Promise.all(segments.map((segment) => segment.withEveryWord())));
}

/** Return the places of the words that no paper has, among the longest that the closest hit, if any, leaves out. */
async function absentPlaces(segments, query, closestHit) {
  const suspects = longestFirst(query).filter((place) => !closestHit?.matches[place]).slice(0, FIRST_PASS_WORDS);
  const isAbsent = (place) => segments.every(({ papers }) => !papers[place]?.size);
  await Promise.all(segments.map((segment) => segment.read(suspects.filter(isAbsent))));
  return suspects.filter(isAbsent).sort((a, b) => a - b);
}

/** Return each absent word as `typed`, with those of its `nearest` words that these hits have. */
function standInsOf(hits, query, nearest) {
  return [...nearest]
    .map(([place, terms]) => ({ typed: query.words[place].typed, terms: terms.filter((term) => hits.some(({ matches }) => matches[place]?.standIn === term)) }))
    .filter(({ terms }) => terms.length);
}

/** Return the papers that have enough of the query's words, best first. */
async function closest(segments, query) {
  const places = longestFirst(query);
  const firstPass = await partialMatches(segments, places.slice(0, FIRST_PASS_WORDS));
  const best = new Set([...new Set(firstPass.map(({ segment }) => segment))].slice(0, SEGMENTS_READ_WHOLE));
  const scored = places.length > FIRST_PASS_WORDS ? await partialMatches(segments.filter(({ name }) => best.has(name)), places) : firstPass;

  const significant = places.filter((place) => query.words[place].term.length > 1 && !STOP_WORDS.has(query.words[place].term));
  const fewest = Math.max(1, significant.length * SHARE_OF_WORDS);
  const enough = scored.filter(({ matches }) => significant.filter((place) => matches[place]).length >= fewest);
  const withPhrases = enough.filter(({ matches }) => query.phrases.every((phrase) => phraseStarts(matches, phrase).length));
  const hits = withPhrases.length ? withPhrases : enough;
  return hits.filter(({ score }) => score >= hits[0].score * SHARE_OF_BEST).map((hit) => ({ ...hit, leftOut: leftOut(query, hit.matches) }));
}

/**
 * Rank the papers with any of the words at these places in the query. Rare words count most, and more in a title or
 * a name, and more again next to each other in a title.
 */
async function partialMatches(segments, places) {
  await Promise.all(segments.map((segment) => segment.read(places)));
  const counts = new Map(places.map((place) => [place, sum(segments.map(({ papers }) => papers[place].size))]));
  const most = sum(segments.map(({ size }) => size));
  const worth = (matches, place) => {
    const isInOrder = phraseStarts(matches, { from: place, to: place + 2 }).length || phraseStarts(matches, { from: place - 1, to: place + 1 }).length;
    return Math.log(1 + most / counts.get(place)) * (matches[place].weight + (isInOrder ? WEIGHTS.title / 2 : 0));
  };
  return bestFirst(segments.map((segment) => (
    segment.hits(places.flatMap((place) => [...segment.papers[place].keys()]), (matches) => (
      sum(places.filter((place) => matches[place]).map((place) => worth(matches, place)))
    ))
  )));
}

/** Return the typed words that a paper lacks, or else the phrases. */
function leftOut(query, matches) {
  const words = typedAt(query, [...query.words.keys()].filter((place) => !matches[place]));
  if (words.length) return words;
  const broken = query.phrases.filter((phrase) => !phraseStarts(matches, phrase).length);
  return broken.map(({ from, to }) => typedAt(query, [...query.words.keys()].slice(from, to)).join(" "));
}
