// Turns what a reader typed into the terms of the index that would answer it.
import { mentionedIds } from "../lookup/mentions.js";
import { GREEK_NAMES, termsOf } from "./terms.js";

const TYPED_CHARACTERS = 4000;
const MOST_WORDS = 60;
// Shorter beginnings would fetch much of a large index.
const SHORTEST_PREFIX = 3;
// A formula that is copied from a page comes in pieces of at most this length, as in "Fe 2 O 3".
const PIECE_LENGTH = 2;
const MOST_PIECES = 8;
// As in "P. A. M. Dirac" and "J. van der Waals".
const INITIAL_TO_NAME = 3;
// The endings of a singular and of its plural.
const ENDINGS = [
  ["", "s"], ["y", "ies"], ["s", "ses"], ["x", "xes"], ["z", "zes"], ["ch", "ches"], ["sh", "shes"], ["o", "oes"], ["f", "ves"],
  ["sis", "ses"], ["ix", "ices"], ["ex", "ices"], ["um", "a"], ["us", "i"], ["on", "a"], ["a", "ae"],
];
const SHORTEST_SINGULAR = 3;
// These are written as a sign or a letter, and any other macro leaves no word that is sure.
const LETTER_MACROS = { ell: "l", hbar: "h", aa: "a", ...Object.fromEntries("ss o l i j ae oe".split(" ").map((name) => [name, name])) };
const QUOTATION = /["“„]([^"“”]*)["“”]/;

/**
 * Parse a query into {words, forms, phrases, ids}. `words` are in the order typed, each with its `term` and what
 * was `typed` for it. A form is a term of the index that answers the words `from` one place and up `to` another. A
 * phrase is such a span, typed in quotes. `ids` are arXiv ids, with any version.
 * `categories` are the codes that the mirror has.
 */
export function readQuery(typed, { anyPrefix = false, categories = [] } = {}) {
  const text = withoutTex(typed.slice(0, TYPED_CHARACTERS).replace(/\bet\.? al\b\.?|\b(?:https?:\/\/|(?:doi: ?)?10\.[0-9]{4,9}\/)\S+/gi, " "));
  const all = text.split(QUOTATION).flatMap((part, index) => (part.match(/\S+/g) ?? []).flatMap((written) => {
    const chunk = { written: written.replace(/^[\p{Ps}\p{Pi}'`]+|[.,;:?!\p{Pe}\p{Pf}']+$/gu, ""), quotation: index % 2 ? index : 0 };
    const code = chunk.written.toLowerCase();
    const isCode = categories.some((held) => `${held.toLowerCase()}.`.startsWith(`${code}.`));
    // A code such as "math" is also a word. It is only the archive if alone, and only the word if in quotes.
    const isCategory = isCode && (/[.-]/.test(code) || text.trim() === written);
    if (isCategory) return [{ term: `#${code}`, typed: chunk.written, chunk, isCategory }];
    return termsOf(written).map((term) => ({ term, typed: chunk.written, chunk, mayBeArchive: isCode && !chunk.quotation }));
  }));
  // A long list of authors must not crowd out the title after it.
  const kept = new Set([...all].sort((a, b) => b.term.length - a.term.length).slice(0, MOST_WORDS));
  const words = all.filter((word) => kept.has(word));
  const forms = words.flatMap((_, place) => formsAt(words, place));
  const last = forms.find(({ from }) => from === words.length - 1);
  if (last && !last.isCategory && /[\p{L}\p{N}]$/u.test(typed)) last.isPrefix ||= anyPrefix || last.term.length >= SHORTEST_PREFIX;
  return { words, forms, phrases: phrasesOf(words), ids: mentionedIds(typed.slice(0, TYPED_CHARACTERS)) };
}

/** Return the query with further forms, in which other terms stand in for some words. `standIns` maps places to those. */
export function withStandIns(query, standIns) {
  const forms = [...standIns].flatMap(([place, terms]) => terms.flatMap((term) => {
    const words = query.words.map((word, other) => (other === place ? { ...word, term, typed: term } : word));
    const initialled = words.flatMap((_, other) => initials(words, other)).filter((form) => form.term.startsWith(`${term} `));
    return [...spellings(words, place).map((form) => ({ ...form, standIn: term })), ...initialled];
  }));
  return { ...query, forms: [...query.forms, ...forms] };
}

/** Return the forms of a category, and of those within it: "#math" finds math.CO, but not math-ph. */
function categoryForms(term, from) {
  const form = { from, to: from + 1, isCategory: true };
  return [{ ...form, term }, { ...form, term: `${term}.`, isPrefix: true }];
}

function formsAt(words, place) {
  const { term, isCategory, mayBeArchive } = words[place];
  if (isCategory) return categoryForms(term, place);
  const archive = mayBeArchive ? categoryForms(`#${term}`, place) : [];
  return [...spellings(words, place), ...joinedForms(words, place), ...initials(words, place), ...archive];
}

function withoutTex(text) {
  const plain = text
    .replace(/\\['"`^~=.]|\\[bcdHkruv](?: |(?=\{))/g, "")
    .replace(/\\(?:var|up(?!silon))?([A-Za-z]+)( ?)/g, (_, name, space) => {
      const lower = name.toLowerCase();
      if (GREEK_NAMES.includes(lower)) return ` ${lower} `;
      return Object.hasOwn(LETTER_MACROS, lower) ? LETTER_MACROS[lower] : /^(?:math|text|emph$)/.test(name) ? "" : ` ${space}`;
    })
    .replace(/[${}]/g, "");
  return termsOf(plain).length ? plain : text;
}

/** Return the forms of one word: itself first, then with umlauts spelled out, then singulars and plurals. */
function spellings(words, from) {
  const { term, typed } = words[from];
  const spelledOut = termsOf(typed.normalize("NFC").replace(/[äöü]/gi, "$&e"))[termsOf(typed).indexOf(term)] ?? term;
  return [...new Set([term, spelledOut, ...singularsAndPlurals(term)])].map((form) => ({ term: form, from, to: from + 1, isLoose: form !== term }));
}

function singularsAndPlurals(term) {
  return ENDINGS.flatMap(([one, many]) => {
    const swapped = (ending, other) => (term.endsWith(ending) ? [term.slice(0, term.length - ending.length) + other] : []);
    // Latin endings would pair short words that have nothing in common, such as "sum" and "sa".
    const shortest = many.endsWith("s") ? SHORTEST_SINGULAR : SHORTEST_SINGULAR + 2;
    const singulars = swapped(many, one).filter(({ length }) => length >= shortest);
    return term.length >= shortest ? [...swapped(one, many), ...singulars] : [];
  });
}

/** Yield forms that join the parts of one typed word, such as non-linear or R^n, or the pieces of a formula. */
function* joinedForms(words, from) {
  let term = words[from].term;
  for (let to = from + 1; to < Math.min(words.length, from + MOST_PIECES); to += 1) {
    const [before, word] = [words[to - 1], words[to]];
    const arePieces = before.term.length <= PIECE_LENGTH && word.term.length <= PIECE_LENGTH;
    const isNumbered = /^[0-9]$/.test(word.term) && /\p{Lu}/u.test(before.typed) && before.term.length <= 2 * PIECE_LENGTH;
    if (before.chunk !== word.chunk && !arePieces && !isNumbered) return;
    term += word.term;
    for (const form of word.term.length > PIECE_LENGTH ? [term, ...singularsAndPlurals(term)] : [term]) {
      yield { term: form, from, to: to + 1, isLoose: true };
    }
  }
}

/**
 * If a word may be initials, as in "E. Noether" and "Ward BC", return forms that read it so for each name near it.
 * A paper must `alsoHave` the terms of the further initials.
 */
function initials(words, from) {
  const { term, typed } = words[from];
  const areInitials = /^\p{L}$/u.test(term) || /^\p{Lu}{2,3}$/u.test(typed) || (words.length === 2 && /^\p{L}{2}$/u.test(term));
  if (!areInitials) return [];
  // Longer words are fetched first, so trying only those as names costs no file.
  const mayBeName = (word) => !word.isCategory && word.term.length > (words.length === 2 ? 1 : term.length);
  const near = words.filter((word, place) => place !== from && Math.abs(place - from) <= INITIAL_TO_NAME && mayBeName(word));
  const names = near.flatMap((name) => spellings([name], 0).slice(0, /[äöü]/i.test(name.typed) ? 2 : 1));
  return names.flatMap((name) => {
    const [first, ...alsoHave] = Array.from(term, (letter) => `${name.term} ${letter}`);
    const form = { term: first, from, to: from + 1 };
    // Many bylines leave out a middle name.
    return [{ ...form, alsoHave, isInitial: true }, ...(alsoHave.length === 1 ? [{ ...form, isLoose: true }] : [])];
  });
}

function phrasesOf(words) {
  const quotations = words.map(({ chunk }) => chunk.quotation);
  return [...new Set(quotations)].filter(Boolean)
    .map((quotation) => ({ from: quotations.indexOf(quotation), to: quotations.lastIndexOf(quotation) + 1 }))
    .filter(({ from, to }) => to - from > 1);
}
