// Compares a byline with the signed authors, as in the generator's format/page/byline.py.
import { singleSpaced } from "../verifier/canonical.js";

const count = (text, sign) => text.split(sign).length;

/** How many signed names a byline has: "all", "some" (an affiliation may look like a name) or "none". */
export function signedNamesIn(byline, signedAuthors) {
  const pieces = singleSpaced(signedAuthors).split(/,| and /);
  const left = new Map();
  for (const key of nameKeys(pieces.map(outsideBrackets).join(", "))) left.set(key, (left.get(key) ?? 0) + 1);
  const inByline = nameKeys(byline);
  for (const key of inByline) left.set(key, (left.get(key) ?? 0) - 1);
  const counts = [...left.values()];
  if (!inByline.length || counts.some((number) => number < 0)) return "none";
  if (counts.every((number) => number === 0)) return "all";
  const hasSplitBrackets = pieces.some((piece) => count(piece, "(") !== count(piece, ")"));
  return hasSplitBrackets || /\(1\) ?[A-Z]/.test(signedAuthors) ? "some" : "none";
}

function outsideBrackets(piece) {
  let depth = 0;
  let outside = "";
  for (const part of piece.split(/([()])/)) {
    if (part === "(") depth += 1;
    else if (part !== ")") outside += depth ? "" : part;
    else if (depth) depth -= 1;
    else outside = "";
  }
  return outside;
}

function nameKeys(names) {
  const separateNames = singleSpaced(names.toLowerCase()).split(/[,;:&]| (?:and|for|on behalf of)(?= )| (?=et\.? ?al)/);
  return separateNames.map((name) => name.replace(/[^\p{L}\p{N}]/gu, "")).filter(Boolean);
}
