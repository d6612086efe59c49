// Finds the words of the index that a reader may have meant by a word that it lacks.
import { termCounts, wordsFiledUnder } from "./index.js";

// These two are also in the generator's site/search/segment.py.
const SHORTEST_WORD = 4;
const FIRST_LETTERS = 3;
const MOST_STAND_INS = 3;

const isWord = (term) => /^\p{L}+$/u.test(term);
const swappedAt = (text, place) => text.slice(0, place) + text.charAt(place + 1) + text.charAt(place) + text.slice(place + 2);

/** Whether a term is long enough to be a word with a slip in it. Among other words, a shorter one is likelier an abbreviation. */
export const mayBeSlip = (term, isAlone) => isWord(term) && term.length >= SHORTEST_WORD - (isAlone ? 1 : 0);

/** Whether two words differ by one wrong, lost or extra letter, or by one swap of neighbours. */
function areOneSlipApart(typed, held) {
  let place = 0;
  while (place < typed.length && typed[place] === held[place]) place += 1;
  const restsAgree = (skipTyped, skipHeld) => typed.slice(place + skipTyped) === held.slice(place + skipHeld);
  return restsAgree(1, 1) || restsAgree(0, 1) || restsAgree(1, 0) || swappedAt(typed, place) === held;
}

/**
 * Return {term, papers} for a segment's words that are one slip from a term. A slip spares either the first letters,
 * by which terms are filed, or the rest, by which words are, unless it swaps one of each.
 */
async function nearWordsIn(segment, typed) {
  const isNear = (held) => isWord(held) && held.length >= SHORTEST_WORD && areOneSlipApart(typed, held);
  const beginning = typed.slice(0, FIRST_LETTERS);
  const endings = [-1, 0, 1].map((extraLetters) => typed.slice(FIRST_LETTERS + extraLetters)).filter(Boolean);
  const [beginningAlike, ...endingAlike] = await Promise.all([
    termCounts(segment, { term: beginning, isPrefix: true }, isNear),
    ...endings.map((ending) => wordsFiledUnder(segment, ending)),
  ]);
  const others = [...new Set([swappedAt(typed, FIRST_LETTERS - 1), ...endingAlike.flat()])]
    .filter((term) => isNear(term) && !term.startsWith(beginning));
  return [beginningAlike, ...await Promise.all(others.map((term) => termCounts(segment, { term }, isNear)))].flat();
}

/** Return the few words in these segments that are one slip from a term, with the commonest first. */
export async function nearestWords(segments, typed) {
  const found = await Promise.all(segments.map((segment) => nearWordsIn(segment, typed)));
  const counts = new Map();
  for (const { term, papers } of found.flat()) counts.set(term, (counts.get(term) ?? 0) + papers);
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, MOST_STAND_INS);
}
