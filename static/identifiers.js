// Identifiers as people type them, as in the generator's protocol/identifiers.py.
export const ARXIV_ID = "(?:[0-9]{4}\\.[0-9]{4,6}|[a-z]{1,12}(?:-[a-z]{1,8})?(?:\\.[A-Za-z-]{2,12})?/[0-9]{7})";

const PITH = /^(?:(?:.*\/)?(?:pith|paper|pith-number)\/)?(?:pith:(?:[0-9]{4}:)?)?([a-z2-7]{8,26})(?:\.json|\/.*)?$/;
const ARXIV = new RegExp(
  "^(?:.*10\\.48550/arxiv\\.|(?:.*/)?(?:abs|pdf|html|pith)/|arxiv:)?"
  + `(${ARXIV_ID})(?:v([0-9]{1,4}))?(?:\\.pdf|/|/integrity\\.json|\\[[a-z.-]+\\])?$`,
);

// Either {prefix} or {arxivId, version}, or null.
export function parseIdentifier(typed) {
  const unquoted = typed.replace(/%[0-7][0-9a-f]/gi, decodeURIComponent);
  const text = unquoted.replace(/\s/g, "").toLowerCase().split(/[?#]/)[0];
  const arxiv = ARXIV.exec(text);
  if (arxiv) return { arxivId: arxiv[1].replace(/\.[a-z-]+\//, "/"), version: Number(arxiv[2]) || null };
  const pith = PITH.exec(text);
  return pith && { prefix: pith[1].toUpperCase() };
}

export function suffixOf(sha256Hex) {
  const digits = (BigInt(`0x${sha256Hex}`) >> 126n).toString(32).padStart(26, "0");
  return Array.from(digits, (digit) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[parseInt(digit, 32)]).join("");
}
