// Finds identifiers among other text, as in a reference, a file's name or a link.
import { recognise, unquote, YEAR_MONTH } from "./grammar.js";

const PUBLISHERS_DOI = /\b10\.(?!48550\/)[0-9]{4,9}\/\S+/g;
// A DOI may hold brackets, so only what closes a BibTeX value or a Markdown label ends it early.
const DOI_MENTION = /\b10\.[0-9]{4,9}\/(?:(?!\]\()[^\s"},])+/g;
const PITH_MENTION = /(?:\bpith(?: ?number[ {]|: ?(?:[0-9]{4}:)?|\/)|\bpapers?\/|(?<![a-z0-9])(?=[a-z2-7]{26}))([a-z2-7]{8,26})(?![a-z0-9])/gi;
const MODERN_ID = `(?=0[7-9]|1[0-4])${YEAR_MONTH}\\.[0-9]{4}|(?=1[5-9]|[2-8])${YEAR_MONTH}\\.[0-9]{5}`;
const OLD_ARCHIVE = "[a-z]{1,8}-(?:ph|th|ex|lat|qc|mat|bio|alg|lg|org|gas|dyn|int|sol|geom|ga|an|con|phys|sci)|cs|math|nlin|physics";
const ID_MENTION = new RegExp(`(?:(?<![0-9])(${MODERN_ID})|(?<![a-z])(${OLD_ARCHIVE})(?:\\.[a-z-]{2,12})?[/_]?(${YEAR_MONTH}[0-9]{3}))(?![0-9])(?: ?(v[1-9][0-9]{0,3})(?![0-9]))?`, "g");

export const withoutVersion = (id) => id.replace(/v[0-9]+$/, "");

/** Return each arXiv id once, and without a version only if none of them gives its version. */
export const mostExact = (ids) => [...new Set(ids)].filter((id) => !ids.some((other) => other !== id && withoutVersion(other) === id));

/** Return the arXiv ids among other text, each with any version that it is given. */
export function mentionedIds(typed) {
  const text = unquote(typed).toLowerCase().replace(PUBLISHERS_DOI, " ");
  return mostExact(Array.from(text.matchAll(ID_MENTION), ([, modern, archive, number, version = ""]) => (modern ?? `${archive}/${number}`) + version));
}

/** Return the publishers' DOIs among other text, in lower case. */
export function mentionedDois(typed) {
  const readings = (unquote(typed).match(DOI_MENTION) ?? []).map(recognise);
  return [...new Set(readings.filter((reading) => reading?.kind === "doi").map(({ text }) => text))];
}

/** Return the Pith Numbers among other text: those with a label or in a link, and any whole one. */
export function mentionedNumbers(typed) {
  const isNoWord = ([mention, number]) => /[0-9]/.test(number) || number === number.toUpperCase() || /^pith:\S/.test(mention);
  const found = [...unquote(typed).replace(PUBLISHERS_DOI, " ").matchAll(PITH_MENTION)].filter(isNoWord);
  return [...new Set(found.map(([, number]) => number.toUpperCase()))];
}

/** Return every identifier among other text with its label, the most exact kind first. */
export function mentions(typed) {
  const labelled = (label, found) => found.map((text) => `${label}:${text}`);
  return [...labelled("pith", mentionedNumbers(typed)), ...labelled("arXiv", mentionedIds(typed)), ...labelled("doi", mentionedDois(typed))];
}
