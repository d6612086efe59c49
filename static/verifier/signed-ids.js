// Identifiers as signed files have them, as in the generator's protocol/identifiers.py.
export const ARXIV_ID = "(?:[0-9]{4}\\.[0-9]{4,6}|[a-z]{1,12}(?:-[a-z]{1,8})?(?:\\.[A-Za-z-]{2,12})?/[0-9]{7})";

/** Return a Pith Number's suffix: the first 130 bits of the record's hash in base 32. */
export function suffixOf(sha256Hex) {
  const digits = (BigInt(`0x${sha256Hex}`) >> 126n).toString(32).padStart(26, "0");
  return Array.from(digits, (digit) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[parseInt(digit, 32)]).join("");
}
