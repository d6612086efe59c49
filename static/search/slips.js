// Finds the words of the index that a reader may have meant by a word that it lacks.
import { termCounts } from "./index.js";

const SHORTEST_WORD = 5;
// Only words that begin alike are compared, since the index is fetched by the beginnings of its terms.
const SURE_LETTERS = 2;
const MOST_STAND_INS = 3;

const isWord = (term) => /^\p{L}+$/u.test(term);
const swappedAt = (text, place) => text.slice(0, place) + text.charAt(place + 1) + text.charAt(place) + text.slice(place + 2);

/** Whether a term is long enough to be a word with a slip in it. It may have lost a letter. */
export const mayBeSlip = (term) => isWord(term) && term.length >= SHORTEST_WORD - 1;

/** Whether two words differ by one wrong, lost or extra letter, or by one swap of neighbours. */
function areOneSlipApart(typed, held) {
  let place = 0;
  while (place < typed.length && typed[place] === held[place]) place += 1;
  const restsAgree = (skipTyped, skipHeld) => typed.slice(place + skipTyped) === held.slice(place + skipHeld);
  return restsAgree(1, 1) || restsAgree(0, 1) || restsAgree(1, 0) || swappedAt(typed, place) === held;
}

/** Return the few words in these segments that are one slip from a term, with the commonest first. */
export async function nearestWords(segments, typed) {
  const isNear = (held) => isWord(held) && Math.max(held.length, typed.length) >= SHORTEST_WORD && areOneSlipApart(typed, held);
  const beginning = typed.slice(0, SURE_LETTERS);
  const earlySwaps = [swappedAt(typed, 0), swappedAt(typed, 1)].filter((term) => !term.startsWith(beginning));
  const forms = [{ term: beginning, isPrefix: true }, ...earlySwaps.map((term) => ({ term }))];
  const found = await Promise.all(segments.flatMap((segment) => forms.map((form) => termCounts(segment, form, isNear))));
  const counts = new Map();
  for (const { term, papers } of found.flat()) counts.set(term, (counts.get(term) ?? 0) + papers);
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, MOST_STAND_INS);
}
