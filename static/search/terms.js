// Splits text into the terms of the search index, as in the generator's site/search/terms.py.
const LONGEST_TERM = 40;
export const GREEK_NAMES = ("alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
  + "sigma sigma tau upsilon phi chi psi omega").split(" ");
const PLAIN = { ø: "o", ł: "l", ß: "ss", ı: "i", ȷ: "j", đ: "d", ð: "d", ħ: "h", æ: "ae", œ: "oe", þ: "th", ς: "σ" };
const TERM = /[\u3040-\u30ff\u3400-\u9fff]|(?:(?![\u3040-\u30ff\u3400-\u9fff])[\p{L}\p{N}])+/gu;

const spell = (letter) => ` ${GREEK_NAMES[letter.charCodeAt(0) - 0x3b1]} `;

/** Return the runs of letters and digits, in lower case and without accents. */
export function termsOf(text) {
  const folded = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[^\0-\x7f]/gu, (c) => PLAIN[c] ?? c);
  const spelled = folded.replace(/[α-ω]+/g, (run) => (run.length <= 3 ? Array.from(run, spell).join("") : run));
  const signed = spelled.replaceAll("++", " plusplus ").replaceAll("#", " sharp ");
  return (signed.match(TERM) ?? []).map((term) => Array.from(term).slice(0, LONGEST_TERM).join(""));
}
